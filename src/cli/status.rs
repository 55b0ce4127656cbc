//! `status`, and `where`, which asks the same of one commit.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::options::{FailOn, Present, Shared, Which};
use super::session::Session;
use super::terminal;
use super::workspace::Workspace;
use crate::model::Purpose;
use crate::model::commit::is_commit;
use crate::output::annotation;

#[derive(Debug, Args)]
#[command(after_help = "\
Examples:
  would-deploy status --app '*-prod'
  kubectl get applications,pods -A -o json | would-deploy status --running -")]
pub struct Arguments {
    /// Files or folders, or - for standard input [default: the repository]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    present: Present,
    /// The lowest level of finding that exits 1
    #[arg(long, value_name = "LEVEL", default_value = "error")]
    fail_on: FailOn,
}

#[derive(Debug, Args)]
pub struct WhereArguments {
    /// A commit of a service's source, as a hash of seven digits or more
    #[arg(value_parser = parse_commit)]
    commit: String,
    #[command(flatten)]
    status: Arguments,
}

pub const WHERE_EXAMPLES: &str = "\
Examples:
  would-deploy where 434765d
  would-deploy where 434765d --app '*-prod' --running pods.json";

fn parse_commit(text: &str) -> Result<String> {
    ensure!(
        is_commit(text),
        "write it like 434765d, as `git rev-parse --short HEAD` prints it"
    );
    Ok(text.to_lowercase())
}

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<u8> {
    answer(arguments, None, shared)
}

pub fn run_where(arguments: &WhereArguments, shared: &Shared) -> Result<u8> {
    answer(&arguments.status, Some(&arguments.commit), shared)
}

fn answer(arguments: &Arguments, commit: Option<&str>, shared: &Shared) -> Result<u8> {
    let session = Session::new(shared)?.with_present(&arguments.present, &arguments.paths)?;
    let workspace = Workspace::open(&arguments.paths, shared)?.narrowed(&arguments.which)?;
    let mut analyzer = session.analyzer(
        commit.map_or(Purpose::Status, |_| Purpose::Where),
        arguments.fail_on,
    );
    analyzer.options.asked_commit = commit.map(str::to_owned);
    let analysis = analyzer.run(&workspace.revision);
    terminal::show(&analysis, &annotation::all(&analysis), shared)?;
    Ok(analyzer.gate.exit_code(&analysis))
}
