use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::analysis::Analysis;
use super::options::{FailOn, Format, Shared};
use super::session::Session;
use super::terminal;
use super::workspace::Workspace;
use crate::config::Level;
use crate::disk;
use crate::fix::{self, Refusals, Trial, edit};
use crate::output::model::Purpose;
use crate::output::text::fix::{Fixed, render};
use crate::review::{self, Comparison, Side};
use crate::rules::{Edit, Finding};
use crate::source::encoding;
use crate::source::wording::code;

/// One repair can reveal another: a renamed key may hold a filter that lacks its `regexp:`.
const MOST_ROUNDS: usize = 5;

#[derive(Args)]
#[command(after_help = "\
Examples:
  would-deploy fix --deploy-branch main --dry-run
  would-deploy fix apps/shop.yaml")]
pub struct Arguments {
    /// Files or folders [default: the repository]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print the diff and each pick before and after, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<u8> {
    shared.accept_formats("fix", &[Format::Text])?;
    let mut workspace = Workspace::open(&arguments.paths, shared)?;
    ensure!(
        workspace.request.piped.is_empty(),
        "`fix` edits the files of one repository, so it takes no piped input and no file from elsewhere"
    );
    let session = Session::new(shared)?;
    let before = analyse(&session, &workspace);
    let mut refusals = Refusals::new();
    // Each pass that does not settle refuses at least one more fix, so this ends.
    let after = loop {
        workspace.tree.overlay.clear();
        let Some((mut after, applied)) = edit_in_memory(&session, &mut workspace, &before, &mut refusals) else {
            break None;
        };
        let comparison = compare(&workspace, &before, &mut after);
        let objections = Trial {
            discovery: &after.discovery,
            forecasts: &after.forecasts,
            findings: &after.findings,
            comparison: &comparison,
        }
        .objections(&applied);
        if objections.is_empty() {
            break Some((after, comparison));
        }
        refusals.extend(objections);
    };

    let picks = after.iter().flat_map(|(after, comparison)| changed_picks(&before, after, comparison)).collect();
    let result = after.map_or(before, |(after, _)| after);
    let files = commit(&mut workspace, arguments.dry_run)?;
    let emptiness = workspace.emptiness(&result.discovery);
    let left = left_alone(&result, &refusals).chain(emptiness.clone()).collect();
    terminal::deliver(&render(&Fixed { files, picks, left, is_dry_run: arguments.dry_run }), shared.output.as_deref())?;
    let mut outcome = result.into_outcome(&session, Purpose::Check, shared.gate(FailOn::Error));
    outcome.emptiness = emptiness;
    outcome.findings.iter_mut().for_each(|finding| finding.is_new = true);
    outcome.unresolved.iter_mut().for_each(|item| item.is_new = true);
    Ok(outcome.exit_code())
}

fn analyse(session: &Session<'_>, workspace: &Workspace) -> Analysis {
    Analysis::new(session, &workspace.config, workspace.discover(), &session.options(&workspace.config))
}

/// Applies fixes to the tree's overlay until none is left. `None` if there was none to apply.
fn edit_in_memory(
    session: &Session<'_>,
    workspace: &mut Workspace,
    before: &Analysis,
    refusals: &mut Refusals,
) -> Option<(Analysis, Vec<Finding>)> {
    let mut latest: Option<Analysis> = None;
    let mut applied: Vec<Finding> = Vec::new();
    for _ in 0..MOST_ROUNDS {
        let state = latest.as_ref().unwrap_or(before);
        let tried: HashSet<_> = applied.iter().map(fix::identity).collect();
        let untried: Vec<Finding> =
            state.findings.iter().filter(|finding| !tried.contains(&fix::identity(finding))).cloned().collect();
        let planned = fix::plan(&untried, &state.discovery, refusals);
        if planned.is_empty() {
            break;
        }
        let refused = apply(workspace, planned.iter().map(|(_, edit)| *edit));
        let applied_before = applied.len();
        for (finding, edit) in planned {
            match refused.iter().find(|(refused, _)| *refused == edit) {
                Some((_, reason)) => drop(refusals.insert(fix::identity(finding), (*reason).to_owned())),
                None => applied.push(finding.clone()),
            }
        }
        if applied.len() > applied_before {
            latest = Some(analyse(session, workspace));
        }
    }
    Some((latest?, applied))
}

/// The edits that could not be made, and why.
fn apply<'a>(workspace: &mut Workspace, edits: impl Iterator<Item = &'a Edit>) -> Vec<(&'a Edit, &'static str)> {
    let mut by_file: BTreeMap<&str, Vec<&Edit>> = BTreeMap::new();
    let mut seen = HashSet::new();
    edits.filter(|edit| seen.insert(*edit)).for_each(|edit| by_file.entry(&edit.at().file).or_default().push(edit));
    let mut refused = Vec::new();
    for (file, edits) in by_file {
        let Ok(bytes) = workspace.tree.read(file) else {
            refused.extend(edits.into_iter().map(|edit| (edit, "the file cannot be read")));
            continue;
        };
        let (edited, reasons) = edit::apply(file, &bytes, &edits);
        refused.extend(edits.into_iter().zip(reasons).filter_map(|(edit, reason)| Some((edit, reason?))));
        if edited != bytes {
            workspace.tree.overlay.insert(file.to_owned(), edited);
        }
    }
    refused
}

fn compare(workspace: &Workspace, before: &Analysis, after: &mut Analysis) -> Comparison {
    let config = &workspace.config;
    let comparison =
        review::compare(Side { discovery: &before.discovery, config }, Side { discovery: &after.discovery, config });
    review::mark_old_findings(&mut after.findings, &before.findings, &comparison);
    for item in &mut after.discovery.unresolved {
        item.is_new = !before.discovery.unresolved.iter().any(|known| known.at.file == item.at.file);
    }
    comparison
}

fn changed_picks(
    before: &Analysis,
    after: &Analysis,
    comparison: &Comparison,
) -> Vec<(String, crate::forecast::Pick, crate::forecast::Pick)> {
    let changed = (0..after.forecasts.len()).filter(|index| comparison.is_changed[*index]);
    let picks = |index: usize| {
        Some((
            after.discovery.entries[index].name(),
            before.forecasts[comparison.counterparts[index]?].pick.clone(),
            after.forecasts[index].pick.clone(),
        ))
    };
    changed.filter_map(picks).collect()
}

/// Writes the overlay out, and gives each file's text before and after.
fn commit(workspace: &mut Workspace, is_dry_run: bool) -> Result<Vec<(String, String, String)>> {
    let mut files = Vec::new();
    for (file, bytes) in std::mem::take(&mut workspace.tree.overlay) {
        let before = workspace.tree.text(&file)?;
        if !is_dry_run {
            disk::write_atomically(&workspace.tree.root.join(&file), &bytes)
                .with_context(|| format!("could not write {}", code(&file)))?;
        }
        files.push((file, before, encoding::text(&bytes)));
    }
    Ok(files)
}

fn left_alone<'a>(result: &'a Analysis, refusals: &'a Refusals) -> impl Iterator<Item = String> {
    let describe = |finding: &Finding| {
        let is_unsimulated = finding.rule.id == "missing-allow-tags"
            && finding.image.is_some_and(|index| !result.forecasts[index].pick.is_settled());
        let why = match refusals.get(&fix::identity(finding)) {
            Some(reason) => format!("Not edited, because {reason}."),
            None if is_unsimulated => {
                "Not edited, because a filter cannot be tried without the registry's tags.".to_owned()
            }
            None => finding.message.clone(),
        };
        format!(
            "{} for {} at {}. {why} {}",
            finding.rule.id,
            code(finding.subject()),
            code(&finding.at),
            finding.remedy
        )
    };
    let findings = result
        .findings
        .iter()
        .filter(|finding| finding.level >= Level::Warning && finding.silenced.is_none())
        .map(describe);
    findings.chain(result.discovery.unresolved.iter().map(|item| format!("{}: {}", code(&item.at), item.reason)))
}
