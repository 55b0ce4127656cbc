//! The answer to a reviewer's question: if I merge this, what deploys?

use std::iter::once;

use super::blocks::{Block, Cell, Row, Table};
use super::cause::{self, Cause};
use super::{gap, merging, notes, phrases, verdict};
use crate::model::{Analysis, Assessment, Level, Unresolved};
use crate::text::gather;
use crate::text::wording::{code, count};

pub fn blocks(analysis: &Analysis) -> Vec<Block<'_>> {
    let (faults, mut notices): (Vec<_>, Vec<_>) =
        cause::of(analysis).into_iter().partition(Cause::is_fault);
    // The list of what merging changes says as much.
    notices.retain(|cause| !cause.only_changes_pick());

    let mut blocks = vec![Block::Verdict, Block::Changes(merging::rows(analysis))];
    blocks
        .extend(merging::removed(analysis).map(|names| Block::Remark("no longer tracked", names)));
    blocks.extend([
        Block::Loosenings(notes::loosenings(analysis)),
        Block::Faults(cause::batches(faults, analysis.wants_details)),
        Block::Unknowns,
        Block::Folded {
            summary: count(notices.len(), "notice"),
            is_open: true,
            blocks: vec![Block::Causes(cause::batches(
                notices,
                analysis.wants_details,
            ))],
        },
        Block::Overview(images(analysis), images_in_lines(analysis)),
    ]);
    blocks.extend(from_before(analysis));
    blocks.extend([
        Block::Notes(notes::all(analysis)),
        Block::Closing(verdict::last_line(analysis)),
    ]);
    blocks
}

/// Worst first. Images with one cause share a row, and so do all that are sound.
fn images(analysis: &Analysis) -> Table {
    let is_shown = |assessment: &Assessment| {
        phrases::is_shown(assessment)
            && (analysis.wants_details || assessment.forecast.evidence.is_some())
    };
    let mut shown: Vec<_> = analysis
        .with_findings()
        .filter(|(assessment, _)| is_shown(assessment))
        .collect();
    shown.sort_by_key(|(assessment, _)| assessment.health);
    let groups = gather(shown, |(assessment, findings)| {
        let worst = findings
            .first()
            .filter(|finding| finding.level >= Level::Warning);
        (
            assessment.health,
            worst.map(|finding| finding.at.clone()),
            analysis.wants_details.then_some(assessment.subscription.id),
        )
    });
    let row = |group: &Vec<(&Assessment, _)>| {
        let images = || group.iter().map(|(assessment, _)| *assessment);
        let all_facts: Vec<Vec<String>> = images().map(facts).collect();
        let cells = all_facts[0].iter().enumerate().map(|(column, first)| {
            let is_shared = all_facts.iter().all(|facts| facts[column] == *first);
            Cell::prose(first.clone() + if is_shared { "" } else { ", …" })
        });
        Row {
            health: Some(group[0].0.health),
            cells: once(Cell::prose(phrases::names(images())))
                .chain(cells)
                .collect(),
        }
    };
    Table {
        columns: &["Image", "Current", "Pick", "Without filter", "Tags"],
        rows: groups.iter().map(row).collect(),
    }
}

fn facts(
    Assessment {
        subscription,
        forecast,
        ..
    }: &Assessment,
) -> Vec<String> {
    let families = forecast.inventory().map(|inventory| {
        match inventory
            .recent
            .as_ref()
            .filter(|recent| !recent.families.is_empty())
        {
            Some(recent) => format!(
                "{} in the newest {}",
                phrases::families(&recent.families, 3),
                recent.versions
            ),
            None => phrases::families(&inventory.families, 3),
        }
    });
    let facts = [
        subscription.current_tag().map(code),
        Some(phrases::pick(&forecast.pick)),
        Some(phrases::pick(&forecast.unfiltered)),
        families,
    ];
    facts
        .into_iter()
        .map(|fact| fact.unwrap_or_else(|| "–".to_owned()))
        .collect()
}

/// Those that no other block names, in one sentence. With `--details`, each in full.
fn images_in_lines(analysis: &Analysis) -> Vec<Block<'_>> {
    let all = analysis.assessments.iter();
    if analysis.wants_details {
        let shown = all.filter(|assessment| phrases::is_shown(assessment));
        return shown
            .map(|assessment| Block::Image(assessment, picks(assessment)))
            .collect();
    }
    let (label, sentence) = match analysis.comparison {
        Some(_) => (
            "no new fault",
            phrases::sound(all.filter(|assessment| !assessment.is_changed)),
        ),
        None => ("sound", phrases::sound(all)),
    };
    Vec::from_iter(sentence.map(|sentence| Block::Remark(label, sentence)))
}

fn picks(assessment: &Assessment) -> Vec<(&'static str, String)> {
    let Assessment {
        subscription,
        forecast,
        before,
        is_changed,
        ..
    } = assessment;
    if forecast.pick.is_skipped() {
        return Vec::new();
    }
    let mut all = Vec::from_iter(subscription.current_tag().map(|tag| ("current", code(tag))));
    if let Some(before) = before.as_ref().filter(|_| *is_changed) {
        all.push(("before", phrases::pick(&before.forecast.pick)));
    }
    all.push((
        assessment.delivery.verb(),
        phrases::pick_with_reason(&forecast.pick),
    ));
    if forecast.evidence.is_some() && subscription.allow_tags().is_some() {
        all.push((
            "without filter",
            phrases::pick_with_reason(&forecast.unfiltered),
        ));
    }
    all
}

/// What the base had too.
fn from_before(analysis: &Analysis) -> Option<Block<'_>> {
    let causes = cause::group(analysis.old_findings());
    let unread = |item: &Unresolved| {
        Block::Remark(
            "unresolved",
            format!("{}: {}", code(&item.at), gap::words(&item.gap)),
        )
    };
    let mut blocks: Vec<_> = analysis
        .unresolved
        .iter()
        .filter(|item| !item.is_new)
        .map(unread)
        .collect();
    let findings = causes.len() + blocks.len();
    blocks.insert(
        0,
        Block::Causes(cause::batches(causes, analysis.wants_details)),
    );
    // Without a base, the only findings that do not count are those beside a push.
    let (which, heading) = match analysis.comparison {
        Some(_) => ("from before this change", "From before this change"),
        None => ("that this push does not cause", "Not caused by this push"),
    };
    let summary = format!("{} {which}, not counted", count(findings, "finding"));
    if analysis.wants_details {
        blocks.insert(0, Block::Heading(heading.to_owned()));
    }
    (findings > 0).then_some(Block::Folded {
        summary,
        is_open: analysis.wants_details,
        blocks,
    })
}
