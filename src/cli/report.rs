use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

use super::options::{FailOn, Present, Shared, Which, parse_time};
use super::session::Session;
use super::terminal;
use super::workspace::Workspace;
use crate::github::{Writer, event, issue, lacks_permission};
use crate::keep;
use crate::model::{Period, Purpose};

#[derive(Args)]
#[command(after_help = "\
Examples:
  would-deploy report --since 1d --app '*-prod'
  would-deploy report --since 30d --format html --output report.html")]
pub struct Arguments {
    /// Files or folders, or - for standard input [default: the repository]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    which: Which,
    /// The period's length, such as 36h, 7d or 2w, or the time at which it starts
    #[arg(long, value_name = "WHEN", default_value = "7d", value_parser = parse_since)]
    since: Since,
    /// The output of `kubectl get applications,pods -A -o json`, or - for standard input
    #[arg(long, value_name = "FILE")]
    running: Option<PathBuf>,

    /// Keep one GitHub issue up to date with the report
    #[arg(long)]
    post: bool,
}

#[derive(Clone, Copy)]
enum Since {
    Length(SignedDuration),
    Time(Timestamp),
}

fn parse_since(text: &str) -> Result<Since> {
    if let Ok(span) = text.parse::<Span>()
        && let Ok(length) = span.to_duration(SpanRelativeTo::days_are_24_hours())
    {
        return Ok(Since::Length(length.abs()));
    }
    parse_time(text)
        .ok()
        .map(Since::Time)
        .context("write it like 36h, 7d, 2w or 2026-08-20")
}

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<u8> {
    let repository = arguments
        .post
        .then(event::required_repository)
        .transpose()?;
    let workspace = Workspace::open(&arguments.paths, shared)?.narrowed(&arguments.which)?;
    let present = Present {
        running: arguments.running.clone(),
        ..Present::default()
    };
    let session = Session::new(shared)?.with_present(&present, &arguments.paths)?;
    let end = session.now();
    let start = match arguments.since {
        Since::Length(length) => end.saturating_sub(length)?,
        Since::Time(start) => start,
    };
    ensure!(
        start < end,
        "`--since` must lie before the end of the period"
    );

    let analyzer = session.analyzer(Purpose::Report(Period { start, end }), FailOn::Error);
    let revision = &workspace.revision;
    let mut analysis = analyzer.run(revision);
    // What could go depends on every Application, and on the registry as it is now.
    if revision.scope.is_whole()
        && shared.snapshot.is_none()
        && !shared.offline
        && analyzer.options.at.is_none()
    {
        let request = keep::Request {
            revision,
            analysis: &analysis,
            cluster: analyzer.cluster,
            rollbacks: keep::USUAL_ROLLBACKS,
        };
        analysis.packages = keep::summarise(
            &session.forecaster,
            &request,
            &keep::own_packages(revision, &analysis),
        );
    }
    terminal::show(&analysis, &[], shared)?;
    if let Some(repository) = repository {
        let posting = async { issue::post(&Writer::new(repository)?, &analysis).await };
        let address = session.block_on(posting).map_err(|cause| {
            let need = if lacks_permission(&cause) {
                ", which needs `issues: write` and issues switched on"
            } else {
                ""
            };
            cause.context(format!("the report was not posted{need}"))
        })?;
        terminal::say("posted", address.as_str());
    }
    Ok(analyzer.gate.exit_code(&analysis))
}
