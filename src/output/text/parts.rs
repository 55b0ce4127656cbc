//! The pieces that the commands' texts share.

use anstyle::Style;

use super::snippet;
use super::style::{DIM, GREEN, RED, WIDTH, YELLOW, labelled, paint, wrapped};
use crate::model::{Analysis, Health, Purpose, Verdict};
use crate::output::cause::{Batch, Cause};
use crate::output::unknowns::Unknown;
use crate::output::{gap, notes, unknowns, verdict};

/// Each cause as `show` has it, and after a batch the places of those that it leaves out.
pub fn batches(batches: &[Batch<'_>], show: impl Fn(&Cause<'_>) -> String) -> Vec<String> {
    let mut blocks = Vec::new();
    for batch in batches {
        let mut shown: Vec<String> = batch.in_full.iter().map(&show).collect();
        if let (Some(last), Some(places)) = (shown.last_mut(), batch.other_places()) {
            *last += &textwrap::indent(&(wrapped(&places, WIDTH - 2) + "\n"), "  ");
        }
        blocks.extend(shown);
    }
    blocks
}

/// What could not be checked.
pub fn unknowns(analysis: &Analysis) -> Vec<String> {
    let gaps = analysis
        .gaps
        .iter()
        .map(|cause| labelled(YELLOW, "incomplete", &gap::words(cause)));
    let block = |unknown: Unknown<'_>| {
        if unknown.is_pick {
            labelled(YELLOW, "unknown", &unknown.text)
        } else {
            snippet::unresolved(&unknown, &analysis.texts)
        }
    };
    // A query says why its pick is unknown in the answer itself.
    let is_said = |unknown: &Unknown<'_>| {
        unknown.is_pick && matches!(analysis.purpose, Purpose::Query { .. })
    };
    unknowns::all(analysis)
        .into_iter()
        .filter(|unknown| !is_said(unknown))
        .map(block)
        .chain(gaps)
        .collect()
}

pub fn notes(analysis: &Analysis) -> String {
    notes::all(analysis)
        .iter()
        .map(|note| labelled(DIM, "note", note))
        .collect()
}

pub fn last_line(analysis: &Analysis) -> String {
    paint(verdict_style(analysis), &verdict::last_line(analysis)) + "\n"
}

pub fn verdict_style(analysis: &Analysis) -> Style {
    match analysis.verdict {
        Verdict::Passed => GREEN,
        Verdict::Failed => RED,
        Verdict::Incomplete => YELLOW,
    }
}

pub fn health_style(health: Health) -> Style {
    match health {
        Health::Wrong => RED,
        Health::AtRisk | Health::Unknown => YELLOW,
        Health::Sound => GREEN,
        Health::Skipped => DIM,
    }
}
