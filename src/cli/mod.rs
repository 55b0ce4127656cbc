//! The command line: one file a command, wiring only.

mod check;
mod explain;
mod fix;
mod init;
mod inputs;
mod keep;
mod migrate;
mod options;
mod query;
mod report;
mod session;
mod snapshot;
mod status;
mod terminal;
mod usage;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use options::Shared;

const COULD_NOT_RUN: u8 = 2;

/// Tells you which tag Argo CD Image Updater would deploy, before it does.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 110,
    after_help = "\
Examples:
  would-deploy init
  would-deploy check
  would-deploy where 434765d
  would-deploy query shop/web --explain
  would-deploy report --format html --output report.html

Exit codes: 0 passed, 1 a finding at or above --fail-on, 2 could not run, 3 something is unknown or unresolved.
Environment: GITHUB_TOKEN, GHCR_TOKEN (for packages), SOURCE_TOKEN (for private sources), GITHUB_API_URL."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    shared: Shared,
}

#[derive(Subcommand)]
enum Command {
    /// Find faulty settings, and show what each image would deploy
    Check(check::Arguments),
    /// Show what runs, what should, and where each came from
    Status(status::Arguments),
    /// Say whether a commit is in each environment, and if not, what stops it
    #[command(after_help = status::WHERE_EXAMPLES)]
    Where(status::WhereArguments),
    /// Show what would deploy for an Application or an image, and why
    Query(query::Arguments),
    /// Report on what needs action, and on what deployed in a period
    Report(report::Arguments),
    /// Edit the manifests to clear the findings that have one sure remedy
    Fix(fix::Arguments),
    /// Write a branch policy and the pull request workflow
    Init(init::Arguments),
    /// List the package versions that a clean-up of GHCR must leave
    Keep(keep::Arguments),
    /// Turn annotations into ImageUpdater resources, and prove that they do the same
    Migrate(migrate::Arguments),
    /// Record what the registries hold, for --snapshot
    Snapshot(snapshot::Arguments),
    /// Describe a rule, or list them all
    Explain(explain::Arguments),
    /// Print a completion script
    #[command(
        after_help = "Example:\n  would-deploy completions bash > ~/.local/share/bash-completion/completions/would-deploy"
    )]
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    crate::repo::exit_cleanly_on_interrupt();
    ExitCode::from(
        run(&usage::with_own_options(Cli::command()).get_matches()).unwrap_or_else(|error| {
            terminal::say("error", &format!("{error:#}"));
            COULD_NOT_RUN
        }),
    )
}

fn run(matches: &ArgMatches) -> Result<u8> {
    let Cli { command, shared } = Cli::from_arg_matches(matches)?;
    usage::accept_formats(matches.subcommand_name().unwrap_or_default(), &shared)?;
    if shared.verbose {
        terminal::start_logging();
    }
    match command {
        Command::Check(arguments) => check::run(&arguments, &shared),
        Command::Status(arguments) => status::run(&arguments, &shared),
        Command::Where(arguments) => status::run_where(&arguments, &shared),
        Command::Init(arguments) => init::run(&arguments, &shared),
        Command::Keep(arguments) => keep::run(&arguments, &shared),
        Command::Migrate(arguments) => migrate::run(&arguments, &shared),
        Command::Query(arguments) => query::run(&arguments, &shared),
        Command::Report(arguments) => report::run(&arguments, &shared),
        Command::Fix(arguments) => fix::run(&arguments, &shared),
        Command::Snapshot(arguments) => snapshot::run(&arguments, &shared),
        Command::Explain(arguments) => explain::run(&arguments, &shared),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "would-deploy", &mut script);
            terminal::print(&String::from_utf8_lossy(&script)).map(|()| 0)
        }
    }
}
