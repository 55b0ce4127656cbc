//! For a terminal.

pub mod fix;
mod image;
mod snippet;
mod style;
mod table;

use anstyle::Style;

use self::style::{BOLD, DIM, GREEN, RED, WIDTH, YELLOW, labelled, paint, wrapped};
use super::blocks::Block;
use super::cause::{Batch, Cause};
use super::unknowns::{self, Unknown};
use super::{gap, merging};
use crate::model::{Analysis, Verdict};
use crate::text::wording::{code, series};

/// Past this many kinds of change, the others are counted.
const MOST_CHANGES: usize = 8;

pub fn render(analysis: &Analysis) -> String {
    style::page(all_paragraphs(analysis, &super::page(analysis)))
}

fn all_paragraphs(analysis: &Analysis, blocks: &[Block<'_>]) -> Vec<String> {
    blocks
        .iter()
        .flat_map(|block| paragraphs(analysis, block))
        .collect()
}

fn paragraphs(analysis: &Analysis, block: &Block<'_>) -> Vec<String> {
    let lines = |style, label, texts: &[String]| {
        vec![
            texts
                .iter()
                .map(|text| labelled(style, label, text))
                .collect(),
        ]
    };
    match block {
        Block::Verdict => Vec::new(),
        Block::Title(text) | Block::Heading(text) => vec![paint(BOLD, text) + "\n"],
        Block::Paragraph(text) => vec![wrapped(text, WIDTH) + "\n"],
        Block::Remark(label, text) => vec![labelled(BOLD, label, text)],
        Block::Table(table) => vec![table::render(table)],
        Block::Overview(_, blocks)
        | Block::Folded {
            is_open: true,
            blocks,
            ..
        } => all_paragraphs(analysis, blocks),
        Block::Folded { summary, .. } => {
            vec![paint(DIM, &format!("{summary}. `--details` lists them.")) + "\n"]
        }
        Block::Image(assessment, rows) => {
            vec![image::title(assessment) + &image::rows(rows) + &image::chart(assessment)]
        }
        Block::Changes(rows) => changes(rows, analysis.wants_details),
        Block::Loosenings(texts) => lines(YELLOW, "loosened", texts),
        Block::Faults(all) => batches(all, |cause| snippet::cause(cause, &analysis.texts)),
        Block::Causes(all) => batches(all, snippet::brief),
        Block::Unknowns => unknowns(analysis),
        Block::Notes(notes) => lines(DIM, "note", notes),
        Block::Closing(text) => vec![paint(verdict_style(analysis), text) + "\n"],
    }
}

fn changes(all: &[merging::Row], wants_details: bool) -> Vec<String> {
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
    let (shown, rest) = all.split_at(if wants_details {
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

/// Each cause as `show` has it, and after a batch the places of those that it leaves out.
fn batches(batches: &[Batch<'_>], show: impl Fn(&Cause<'_>) -> String) -> Vec<String> {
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
fn unknowns(analysis: &Analysis) -> Vec<String> {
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
    unknowns::listed(analysis).map(block).chain(gaps).collect()
}

fn verdict_style(analysis: &Analysis) -> Style {
    match analysis.verdict {
        Verdict::Passed => GREEN,
        Verdict::Failed => RED,
        Verdict::Incomplete => YELLOW,
    }
}
