use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::options::{FailOn, Shared};
use super::session::Session;
use super::terminal;
use super::workspace::Workspace;
use crate::analysis::Analyzer;
use crate::forecast::Forecaster;
use crate::forecast::record::{Words, record};
use crate::model::{Analysis, Purpose};
use crate::output::{escape, failure, gap};
use crate::registry::snapshot::Snapshot;
use crate::text::wording::{code, count};

#[derive(Args)]
#[command(after_help = "\
Example:
  would-deploy snapshot --output registry.json
  would-deploy check --snapshot registry.json")]
pub struct Arguments {
    /// Files or folders, or - for standard input [default: the repository]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<u8> {
    let file = shared
        .output
        .as_deref()
        .context("`snapshot` needs `--output FILE`")?;
    ensure!(
        shared.at.is_none(),
        "`snapshot` records the present. Pass `--at` when you read it."
    );
    ensure!(!shared.offline, "`snapshot` cannot run with `--offline`");
    let workspace = Workspace::open(&arguments.paths, shared)?;
    let session = Session::new(shared)?;

    // The recording reads more than any pick would, so the analysis asks no registry.
    let forecaster = &Forecaster::new(None)?;
    let analysis = Analyzer {
        forecaster,
        ..session.analyzer(Purpose::Check, FailOn::Never)
    }
    .run(&workspace.revision);
    let words = Words {
        for_registry: failure::registry,
        for_push_times: failure::push_times,
    };
    let snapshot = Snapshot::new(
        session.now(),
        record(
            &session.forecaster,
            analysis.subscriptions(),
            analysis.pinned.iter().map(|build| &build.deployed),
            words,
        ),
    );
    let unread = unread(&analysis, &snapshot);
    if !unread.is_empty() && file.is_file() && !shared.allow_incomplete {
        unread
            .iter()
            .for_each(|gap| terminal::say("incomplete", gap));
        terminal::say(
            "kept",
            &format!(
                "{} is left as it was. `--allow-incomplete` replaces it all the same.",
                code(file.display())
            ),
        );
        return Ok(3);
    }
    terminal::stream(Some(file), &|out| escape::json(&snapshot, out))?;

    for (name, recorded) in snapshot
        .packages
        .iter()
        .filter(|(name, _)| name.starts_with("ghcr.io/"))
    {
        if let Some(reason) = &recorded.versions_failure {
            terminal::say(
                "note",
                &format!("{} has no push times: {reason}", code(name)),
            );
        }
    }
    let unresolved = analysis
        .unresolved
        .iter()
        .map(|item| format!("{}: {}", code(&item.at), gap::words(&item.gap)));
    let gaps: Vec<String> = unresolved.chain(unread).collect();
    for gap in &gaps {
        terminal::say("incomplete", gap);
    }
    let tags = snapshot
        .packages
        .values()
        .map(|recorded| recorded.tags.len())
        .sum();
    terminal::say(
        "recorded",
        &format!(
            "{} of {}",
            count(tags, "tag"),
            count(snapshot.packages.len(), "package")
        ),
    );
    Ok(if gaps.is_empty() || shared.allow_incomplete {
        0
    } else {
        3
    })
}

/// Why the snapshot lacks something that an earlier one may hold.
fn unread(analysis: &Analysis, snapshot: &Snapshot) -> Vec<String> {
    let mut gaps = Vec::from_iter(analysis.gaps.iter().map(gap::words));
    // A package that is only pinned counts for nothing in a plain check either.
    let tracked: HashSet<String> = analysis
        .subscriptions()
        .filter_map(|subscription| Some(subscription.image().package()?.to_string()))
        .collect();
    for (name, recorded) in snapshot
        .packages
        .iter()
        .filter(|(name, _)| tracked.contains(*name))
    {
        gaps.extend(
            recorded
                .failure
                .iter()
                .map(|failure| failure.reason.clone()),
        );
        if let Some((_, first)) = recorded.failures.first_key_value() {
            let tags = count(recorded.failures.len(), "tag");
            gaps.push(format!(
                "{tags} of {} not read: {}",
                code(name),
                first.reason
            ));
        }
    }
    gaps
}
