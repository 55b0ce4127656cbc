use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use super::options::{FailOn, Present, Pushed, Shared, parse_pushes};
use super::session::Session;
use super::terminal;
use super::workspace::Workspace;
use crate::analysis::{Analyzer, Query};
use crate::model::{Analysis, Current, Gap, Purpose, Settings};
use crate::output::gap;
use crate::text::wording::{code, count};
use crate::text::{Located, Location, Partial};

#[derive(Args)]
#[command(after_help = "\
Examples:
  would-deploy query shop/web --explain
  would-deploy query shop/web --allow-tags 'regexp:^main-' --at 2026-08-20T10:00:00Z
  would-deploy query ghcr.io/acme/web --update-strategy newest-build")]
pub struct Arguments {
    /// APP, APP/ALIAS, or an image reference whose first segment is a host
    target: String,
    /// Where to look for the Application [default: the repository]
    #[arg(long, value_name = "DIR")]
    path: Vec<PathBuf>,
    /// Show the tags left after each step, why rivals lost, and where each setting came from
    #[arg(long)]
    explain: bool,
    /// Say why this tag, or the build of this commit, is or is not the pick
    #[arg(long, value_name = "TAG")]
    tag: Option<String>,

    /// Answer as if this tag had just been built and pushed; those of one image share a digest
    #[arg(long, value_name = "IMAGE:TAG", value_parser = parse_pushes)]
    push: Vec<Pushed>,

    /// What if the strategy were semver, newest-build, alphabetical or digest
    #[arg(long, value_name = "NAME")]
    update_strategy: Option<String>,
    /// What if the filter were this; '' removes it
    #[arg(long, value_name = "FILTER")]
    allow_tags: Option<String>,
    /// What if these globs were ignored
    #[arg(long, value_name = "GLOBS", value_delimiter = ',')]
    ignore_tags: Option<Vec<String>>,
    /// What if the constraint were this range or, for digest, this tag
    #[arg(long, value_name = "RANGE")]
    semver_constraint: Option<String>,
    /// What if these platforms were wanted
    #[arg(long, value_name = "OS/ARCH", value_delimiter = ',')]
    platforms: Option<Vec<String>>,
    /// What if this tag were running
    #[arg(long, value_name = "TAG")]
    current: Option<String>,
}

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<u8> {
    let workspace = Workspace::open(&arguments.path, shared)?;
    let present = Present {
        push: arguments.push.clone(),
        ..Present::default()
    };
    let session = Session::new(shared)?.with_present(&present, &arguments.path)?;
    let mut analyzer = Analyzer {
        query: Some(arguments.to_query(workspace.git.is_some())),
        ..session.analyzer(
            Purpose::Query {
                explains: arguments.explain,
            },
            FailOn::Never,
        )
    };
    analyzer.options.asked_tag.clone_from(&arguments.tag);
    let analysis = analyzer.run(&workspace.revision);
    if let Some(cause) = analysis.gaps.first() {
        bail!(not_found(cause, &analysis));
    }
    terminal::show(&analysis, &[], shared)?;
    Ok(analyzer.gate.exit_code(&analysis))
}

fn not_found(cause: &Gap, analysis: &Analysis) -> String {
    let mut message = gap::words(cause);
    if let Some(first) = analysis.unresolved.first() {
        let files = count(analysis.unresolved.len(), "file");
        message += &format!(
            " {files} could not be read in full, such as {}.",
            code(&first.at)
        );
    }
    message
}

impl Arguments {
    fn to_query(&self, is_in_checkout: bool) -> Query {
        let text = |value: &Option<String>, flag: &str| {
            Some(Located::new(value.as_deref()?, &Location::flag(flag)))
        };
        let list = |items: &Option<Vec<String>>, flag: &str| {
            let filled = items
                .as_ref()?
                .iter()
                .map(|item| item.trim())
                .filter(|item| !item.is_empty());
            Some(Located::new(
                filled.map(Partial::from).collect::<Vec<_>>(),
                &Location::flag(flag),
            ))
        };
        Query {
            target: self.target.clone(),
            has_repository: is_in_checkout || !self.path.is_empty(),
            settings: Settings {
                strategy: text(&self.update_strategy, "--update-strategy"),
                allow_tags: text(&self.allow_tags, "--allow-tags"),
                ignore_tags: list(&self.ignore_tags, "--ignore-tags"),
                platforms: list(&self.platforms, "--platforms"),
                ..Settings::default()
            },
            constraint: self.semver_constraint.clone(),
            current: self.current.as_ref().map(|tag| Current {
                tag: Some(tag.clone()).filter(|tag| !tag.is_empty()),
                at: Location::flag("--current"),
                ..Current::default()
            }),
        }
    }
}
