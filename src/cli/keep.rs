use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::options::{FailOn, Present, Shared};
use super::session::Session;
use super::terminal;
use super::workspace::Workspace;
use crate::model::{Image, PackageName, Purpose};
use crate::{keep, output};

#[derive(Args)]
#[command(after_help = "\
Examples:
  would-deploy keep
  would-deploy keep ghcr.io/acme/web --format digests

It never deletes. If anything that bears on a package is unknown, it exits 3 and gives no list.")]
pub struct Arguments {
    /// Packages on GHCR [default: those of the repository's owner that it uses]
    #[arg(value_name = "IMAGE", value_parser = parse_package)]
    packages: Vec<PackageName>,
    /// How many earlier tags of each Application to keep, from git's log
    #[arg(long, value_name = "N", default_value_t = keep::USUAL_ROLLBACKS)]
    rollbacks: usize,
    /// The output of `kubectl get applications,pods -A -o json`, or - for standard input
    #[arg(long, value_name = "FILE")]
    running: Option<PathBuf>,
}

fn parse_package(text: &str) -> Result<PackageName> {
    Image::parse(&text.to_lowercase())
        .package()
        .filter(PackageName::is_ghcr)
        .context("write it like ghcr.io/acme/web")
}

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<u8> {
    if shared.offline || shared.snapshot.is_some() {
        terminal::say(
            "incomplete",
            "a list for another time would delete what runs now. Run `keep` without `--offline` \
             and `--snapshot`.",
        );
        return Ok(3);
    }
    let revision = &Workspace::open(&[], shared)?.revision;
    let present = Present {
        running: arguments.running.clone(),
        ..Present::default()
    };
    let session = Session::new(shared)?.with_present(&present, &[])?;
    let mut analyzer = session.analyzer(Purpose::Keep, FailOn::Never);
    // The picks must be today's, whatever `--at` says.
    analyzer.options.at = None;
    let mut analysis = analyzer.run(revision);
    let packages = if arguments.packages.is_empty() {
        keep::own_packages(revision, &analysis)
    } else {
        arguments.packages.clone()
    };
    ensure!(
        !packages.is_empty(),
        "this repository uses no package on GHCR that its own account holds. Name one, as in \
         `would-deploy keep ghcr.io/acme/web`."
    );
    let request = keep::Request {
        revision,
        analysis: &analysis,
        cluster: analyzer.cluster,
        rollbacks: arguments.rollbacks,
    };
    analysis.packages = keep::summarise(&session.forecaster, &request, &packages);
    let doubts = output::keep::doubts(&analysis);
    if !doubts.is_empty() {
        doubts
            .iter()
            .for_each(|doubt| terminal::say("incomplete", doubt));
        terminal::print_to_stderr("No list is given, since a short one would delete what runs.\n");
        return Ok(3);
    }
    terminal::show(&analysis, &[], shared).map(|()| 0)
}
