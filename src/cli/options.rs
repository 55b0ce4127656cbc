//! The options that commands share.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use jiff::Timestamp;
use jiff::tz::Offset;
use url::Url;

use crate::analysis::Gate;
use crate::model::{Image, Level, Release};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Markdown,
    Html,
    Sarif,
    Github,
    Digests,
    Regex,
}

impl Format {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum FailOn {
    Error,
    Warning,
    Never,
}

#[derive(Args)]
#[command(next_help_heading = "Shared options")]
pub struct Shared {
    /// The format of the output
    #[arg(long, global = true, default_value = "text")]
    pub format: Format,
    /// Write to this file instead of standard output
    #[arg(long, short, global = true, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Also write another format to a file, as in json=result.json
    #[arg(long, global = true, value_name = "FORMAT=FILE", value_parser = parse_save)]
    pub save: Vec<(Format, PathBuf)>,
    /// The branch that may deploy, for every Application; repeat it, or use a glob, for several
    #[arg(long, global = true, value_name = "NAME", value_delimiter = ',')]
    pub deploy_branch: Vec<String>,
    /// A JSON or YAML file of tags that a rollback script has saved as good
    #[arg(long, global = true, value_name = "FILE")]
    pub rollback_state: Vec<PathBuf>,
    /// The version of Argo CD Image Updater [default: detected, else assumed]
    #[arg(long, global = true, value_name = "X.Y.Z")]
    pub controller_version: Option<Release>,
    /// Answer as of this time, when later pushes were unseen; UTC unless it has an offset
    #[arg(long, global = true, value_name = "TIME", value_parser = parse_time)]
    pub at: Option<Timestamp>,
    /// How many of the newest package versions count as recent
    #[arg(long, global = true, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    pub recent: u32,
    /// Answer from a recorded snapshot instead of the registries
    #[arg(long, global = true, value_name = "FILE", conflicts_with = "offline")]
    pub snapshot: Option<PathBuf>,
    /// Check settings alone, without asking any registry
    #[arg(long, global = true)]
    pub offline: bool,
    /// Read every candidate tag, and lift the request budgets
    #[arg(long, global = true)]
    pub exhaustive: bool,
    /// Exit 0 instead of 3 where something is unknown or unresolved
    #[arg(long, global = true)]
    pub allow_incomplete: bool,
    /// Let helm and kustomize download chart dependencies and remote bases
    #[arg(long, global = true)]
    pub allow_remote: bool,
    /// A checkout of another repository that Applications use
    #[arg(long, global = true, value_name = "URL=DIR", value_parser = parse_source)]
    pub source: Vec<(String, PathBuf)>,

    /// Reach HOST, with its credentials, at URL
    #[arg(long, global = true, value_name = "HOST=URL", value_parser = parse_registry)]
    pub registry: Vec<(String, Url)>,
    /// Where to keep image metadata and the results of renders between runs [default: the user's cache folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    /// Neither read nor write the cache
    #[arg(long, global = true)]
    pub no_cache: bool,
    /// The configuration file [default: would-deploy.toml in the repository's root]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Show every image and every finding in full, and not only what needs action
    #[arg(long, global = true)]
    pub details: bool,

    /// Log requests, renders and their times to standard error
    #[arg(long, short, global = true)]
    pub verbose: bool,
}

/// What holds beyond the repository and the registries.
#[derive(Debug, Default, Args)]
pub struct Present {
    /// The output of `kubectl get applications,pods -A -o json`, or - for standard input
    #[arg(long, value_name = "FILE")]
    pub running: Option<PathBuf>,

    /// Answer as if this tag had just been built and pushed; those of one image share a digest
    #[arg(long, value_name = "IMAGE:TAG", value_parser = parse_pushes)]
    pub push: Vec<Pushed>,
}

/// Which Applications to show.
#[derive(Debug, Args)]
pub struct Which {
    /// Only the Applications whose name matches; repeat it for several
    #[arg(long, value_name = "GLOB")]
    pub app: Vec<String>,
    /// Only the Applications with this label; repeat it for several
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_label)]
    pub label: Vec<(String, String)>,
    /// Only the Applications that deploy to, or live in, this namespace; repeat it for several
    #[arg(long, value_name = "NAME")]
    pub namespace: Vec<String>,
}

fn parse_label(text: &str) -> Result<(String, String)> {
    let (key, value) = text.split_once('=').context("write it like env=prod")?;
    Ok((key.to_owned(), value.to_owned()))
}

/// One argument may hold several, one a line.
#[derive(Debug, Clone)]
pub struct Pushed(pub Vec<Image>);

pub fn parse_pushes(text: &str) -> Result<Pushed> {
    let images = text
        .split_whitespace()
        .map(|line| Image::strict(line).filter(|image| image.tag.is_some()));
    images
        .collect::<Option<_>>()
        .map(Pushed)
        .context("write it like ghcr.io/acme/web:main-1a2b3c4")
}

impl Shared {
    pub fn gate(&self, fail_on: FailOn) -> Gate {
        let fail_on = match fail_on {
            FailOn::Error => Some(Level::Error),
            FailOn::Warning => Some(Level::Warning),
            FailOn::Never => None,
        };
        Gate {
            fail_on,
            allows_incomplete: self.allow_incomplete,
        }
    }

    /// `None` where there is to be no cache.
    pub fn cache_folder(&self) -> Option<PathBuf> {
        let usual = || Some(dirs::cache_dir()?.join("would-deploy"));
        self.cache_dir
            .clone()
            .or_else(usual)
            .filter(|_| !self.no_cache)
    }

    pub fn writes(&self, format: Format) -> bool {
        self.format == format || self.save.iter().any(|(saved, _)| *saved == format)
    }
}

pub fn parse_time(text: &str) -> Result<Timestamp> {
    let in_utc = || Offset::UTC.to_timestamp(text.parse().ok()?).ok();
    text.parse()
        .ok()
        .or_else(in_utc)
        .context("write it like 2026-08-20T10:00:00Z or 2026-08-20")
}

fn parse_save(text: &str) -> Result<(Format, PathBuf)> {
    let parse =
        |(format, file): (&str, &str)| Some((Format::from_str(format, true).ok()?, file.into()));
    text.split_once('=')
        .and_then(parse)
        .context("write it like json=result.json")
}

fn parse_source(text: &str) -> Result<(String, PathBuf)> {
    let (url, folder) = text
        .split_once('=')
        .context("write it like https://github.com/acme/charts=../charts")?;
    Ok((url.to_owned(), folder.into()))
}

fn parse_registry(text: &str) -> Result<(String, Url)> {
    let parse = |(host, url): (&str, &str)| {
        let any_image = Image {
            registry: host.to_owned(),
            name: "any".to_owned(),
            ..Image::default()
        };
        let url = Url::parse(&format!(
            "{}/",
            url.trim_end_matches('/').trim_end_matches("/v2")
        ))
        .ok()?;
        ["http", "https"]
            .contains(&url.scheme())
            .then_some((any_image.package()?.host, url))
    };
    text.split_once('=')
        .and_then(parse)
        .context("write it like ghcr.io=https://mirror.example.com")
}
