//! The pieces that the Markdown pages share.

use super::page::Section;
use crate::model::{Analysis, Finding, Health, Level, Unresolved, Verdict};
use crate::output::blocks::{Cell, Row, Table};
use crate::output::cause::{Batch, Cause};
use crate::output::escape::{markdown_code, markdown_message};
use crate::output::unknowns::Unknown;
use crate::output::{cause, gap, unknowns, verdict};
use crate::text::wording::{code, count, shorten};

pub fn name(text: impl ToString) -> String {
    markdown_code(&shorten(&text.to_string(), 200))
}

fn mark(level: Level) -> &'static str {
    match level {
        Level::Error => "❌",
        Level::Warning => "⚠️",
        Level::Notice | Level::Off => "ℹ️",
    }
}

pub fn sign(health: Health) -> String {
    let sign = match health {
        Health::Wrong => "❌",
        Health::AtRisk => "⚠️",
        Health::Unknown => "❓",
        Health::Sound => "✅",
        Health::Skipped => "➖",
    };
    sign.to_owned()
}

pub fn heading(analysis: &Analysis) -> Option<Section> {
    let sign = match analysis.verdict {
        Verdict::Passed => "✅",
        Verdict::Failed => "❌",
        Verdict::Incomplete => "❓",
    };
    Some(Section::fixed(format!(
        "## {sign} {}",
        verdict::headline(analysis)
    )))
}

pub fn batches(batches: &[Batch<'_>]) -> impl Iterator<Item = String> {
    batches.iter().flat_map(|batch| {
        let others = batch.other_places().map(|places| markdown_message(&places));
        batch.in_full.iter().map(cause).chain(others)
    })
}

pub fn cause(cause: &Cause<'_>) -> String {
    let Finding {
        level,
        title,
        rule,
        at,
        ..
    } = cause.lead;
    let mut text = format!("{} **{title}** ({rule})", mark(*level));
    if at.is_in_file() {
        text += &format!(" at {}", markdown_message(&cause.place()));
    }
    for sentence in cause.sentences() {
        text += &format!("<br>{}", markdown_message(&sentence));
    }
    text
}

pub fn unresolved(item: &Unresolved) -> String {
    format!(
        "❓ {}: {}",
        name(&item.at),
        markdown_message(&gap::words(&item.gap))
    )
}

pub fn unknowns(analysis: &Analysis) -> Option<Section> {
    let sentence = |unknown: Unknown<'_>| {
        if unknown.is_pick {
            unknown.text
        } else {
            format!("{}: {}", code(unknown.at), unknown.text)
        }
    };
    let sentences = analysis
        .gaps
        .iter()
        .map(gap::words)
        .chain(unknowns::all(analysis).into_iter().map(sentence));
    Section::list(
        "### Could not check\n\n",
        sentences.map(|sentence| format!("❓ {}", markdown_message(&sentence))),
    )
}

/// The faults, what could not be checked, and folded away the notices.
pub fn findings(analysis: &Analysis) -> Vec<Option<Section>> {
    let (faults, mut notices): (Vec<_>, Vec<_>) =
        cause::of(analysis).into_iter().partition(Cause::is_fault);
    // The table of what merging changes says as much.
    notices.retain(|cause| !cause.only_changes_pick());
    let notice_count = count(notices.len(), "notice");
    let [faults, notices] =
        [faults, notices].map(|causes| cause::batches(causes, analysis.wants_details));
    vec![
        Section::list("### Findings\n\n", batches(&faults)),
        unknowns(analysis),
        Section::list("", batches(&notices)).map(|list| list.folded(|_| notice_count.clone())),
    ]
}

pub fn table(table: &Table) -> Option<Section> {
    let has_signs = table.rows.iter().any(|row| row.health.is_some());
    let cell = |cell: &Cell| match cell {
        Cell::Literal(text) => name(text),
        Cell::Prose(text) => markdown_message(text),
        Cell::Link { text, address } => format!("[{}]({address})", name(text)),
    };
    let row = |row: &Row| {
        has_signs
            .then(|| row.health.map(sign).unwrap_or_default())
            .into_iter()
            .chain(row.cells.iter().map(cell))
            .collect()
    };
    let columns: Vec<&str> = has_signs
        .then_some("")
        .into_iter()
        .chain(table.columns.iter().copied())
        .collect();
    Section::table("", &columns, table.rows.iter().map(row))
}
