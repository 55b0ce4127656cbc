//! What needs action first, then the rest in a few lines, and last the verdict.

use super::style::{BOLD, DIM, GREEN, YELLOW, labelled};
use super::{image, parts, snippet};
use crate::model::Analysis;
use crate::output::cause::Cause;
use crate::output::{cause, merging, notes, phrases};
use crate::text::wording::{code, count, series};

/// Past this many kinds of change, the others are counted.
const MOST_CHANGES: usize = 8;

pub fn blocks(analysis: &Analysis) -> Vec<String> {
    let (faults, mut notices): (Vec<_>, Vec<_>) =
        cause::of(analysis).into_iter().partition(Cause::is_fault);
    // The list of what merging changes says as much.
    notices.retain(|cause| !cause.only_changes_pick());

    let faults = cause::batches(faults, analysis.wants_details);
    let mut blocks = parts::batches(&faults, |cause| snippet::cause(cause, &analysis.texts));
    blocks.extend(parts::unknowns(analysis));
    blocks.extend(changes(analysis));
    blocks.push(
        parts::batches(
            &cause::batches(notices, analysis.wants_details),
            snippet::brief,
        )
        .concat(),
    );
    if analysis.wants_details {
        blocks.extend(each_image(analysis));
    }

    let mut closing = comparison(analysis);
    if !analysis.wants_details && analysis.comparison.is_none() {
        closing.extend(
            phrases::sound(analysis.assessments.iter())
                .map(|sound| labelled(GREEN, "sound", &sound)),
        );
    }
    closing += &parts::notes(analysis);

    blocks.push(closing + &parts::last_line(analysis));
    blocks
}

fn changes(analysis: &Analysis) -> Vec<String> {
    let block = |change: &merging::Row| {
        let mut rows: Vec<_> = change
            .settings
            .iter()
            .map(|(name, before, after)| (*name, format!("{before} > {after}")))
            .collect();
        rows.extend(
            change
                .picks
                .as_ref()
                .map(|(before, after)| match before == after {
                    true => ("pick", format!("{after}, as before")),
                    false => ("pick", format!("{before} > {after}")),
                }),
        );
        rows.extend(change.origin.clone().map(|origin| ("origin", origin)));
        rows.extend(change.commits.clone().map(|url| ("commits", url)));
        rows.push(("restarts", change.restarts.clone()));
        labelled(
            BOLD,
            "merging changes",
            &series(change.names.iter().map(code), "and"),
        ) + &image::rows(&rows)
    };
    let all = merging::rows(analysis);
    let (shown, rest) = all.split_at(if analysis.wants_details {
        all.len()
    } else {
        all.len().min(MOST_CHANGES)
    });
    let others = series(
        rest.iter().flat_map(|change| &change.names).map(code),
        "and",
    );
    let others = (!rest.is_empty()).then(|| labelled(BOLD, "merging also changes", &others));
    shown.iter().map(block).chain(others).collect()
}

fn each_image(analysis: &Analysis) -> Vec<String> {
    let shown = analysis
        .assessments
        .iter()
        .filter(|assessment| phrases::is_shown(assessment));
    let (unpredicted, predicted): (Vec<_>, Vec<_>) =
        shown.partition(|assessment| assessment.forecast.pick.is_skipped());
    let in_full = predicted.into_iter().map(|assessment| {
        image::title(assessment) + &image::picks(assessment) + &image::chart(assessment)
    });
    in_full
        .chain([unpredicted.into_iter().map(image::title).collect()])
        .collect()
}

/// What only a base can tell.
fn comparison(analysis: &Analysis) -> String {
    let Some(comparison) = &analysis.comparison else {
        return String::new();
    };
    let mut lines: String = notes::loosenings(analysis)
        .iter()
        .map(|line| labelled(YELLOW, "loosened", line))
        .collect();
    if !comparison.removed.is_empty() {
        lines += &labelled(BOLD, "no longer tracked", &merging::removed(analysis));
    }
    if !analysis.wants_details {
        let untouched = analysis
            .assessments
            .iter()
            .filter(|assessment| !assessment.is_changed);
        lines
            .extend(phrases::sound(untouched).map(|sound| labelled(GREEN, "no new fault", &sound)));
    }
    lines + &old_items(analysis)
}

fn old_items(analysis: &Analysis) -> String {
    let causes = cause::group(analysis.old_findings());
    let findings = causes.iter().map(|cause| {
        format!(
            "{} {} at {}",
            cause.lead.level.name(),
            cause.lead.rule,
            cause.place()
        )
    });
    let unresolved = analysis.unresolved.iter().filter(|item| !item.is_new);
    let lines: Vec<String> = findings
        .chain(unresolved.map(|item| format!("unresolved at {}", code(&item.at))))
        .collect();
    match lines.len() {
        0 => String::new(),
        _ if analysis.wants_details => lines
            .iter()
            .map(|line| labelled(DIM, "from before", line))
            .collect(),
        number => labelled(
            DIM,
            "from before",
            &format!(
                "{}, not counted. `--details` lists them.",
                count(number, "finding")
            ),
        ),
    }
}
