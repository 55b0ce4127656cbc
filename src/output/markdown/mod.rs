//! Markdown, for a check run, a job summary and the report issue.

mod page;

use self::page::Section;
use super::blocks::{Block, Cell, Row, Table};
use super::cause::{Batch, Cause};
use super::escape::{markdown_code, markdown_message};
use super::unknowns::{self, Unknown};
use super::{gap, merging, phrases, verdict};
use crate::model::{Analysis, Assessment, Finding, Health, Level, Verdict};
use crate::text::wording::{code, count, series, shorten};

/// Past this many rows, the rest of a pull request's table is folded away.
const IN_VIEW: usize = 15;
const CHANGE_COLUMNS: [&str; 8] = [
    "Image",
    "Setting",
    "Before",
    "After",
    "Pick before",
    "Pick after",
    "Origin",
    "Restarts",
];

pub fn render(analysis: &Analysis, byte_limit: usize) -> String {
    page::assemble(&all_sections(analysis, &super::page(analysis)), byte_limit)
}

fn all_sections(analysis: &Analysis, blocks: &[Block<'_>]) -> Vec<Section> {
    blocks
        .iter()
        .flat_map(|block| sections(analysis, block))
        .collect()
}

fn sections(analysis: &Analysis, block: &Block<'_>) -> Vec<Section> {
    let line = |start: &str, text: &str, end: &str| {
        Some(Section::fixed(format!(
            "{start}{}{end}",
            markdown_message(text)
        )))
    };
    let section = match block {
        Block::Title(text) => line("## ", text, ""),
        Block::Verdict => heading(analysis),
        Block::Heading(text) => line("### ", text, ""),
        Block::Paragraph(text) => line("", text, ""),
        Block::Remark(label, text) => Some(Section::block(format!(
            "**{label}:** {}",
            markdown_message(text)
        ))),
        Block::Table(table) => {
            let (columns, rows) = cells(table);
            Section::table("", &columns, rows.into_iter())
        }
        Block::Overview(table, _) => {
            let (columns, rows) = cells(table);
            return long_table("", &columns, rows);
        }
        Block::Image(assessment, rows) => image(assessment, rows),
        Block::Changes(rows) => {
            return long_table(
                "### What merging changes\n\n",
                &CHANGE_COLUMNS,
                rows.iter().map(change).collect(),
            );
        }
        Block::Loosenings(texts) => Section::list(
            "**⚠️ This change loosens the check itself:**\n\n",
            texts.iter().map(|text| markdown_message(text)),
        ),
        Block::Faults(all) => Section::list("### Findings\n\n", batches(all)),
        Block::Causes(all) => Section::list("", batches(all)),
        Block::Folded {
            summary, blocks, ..
        } => Section::fold(summary, all_sections(analysis, blocks)),
        Block::Unknowns => unknowns(analysis),
        Block::Notes(notes) => Section::list(
            "---\n",
            notes
                .iter()
                .map(|note| format!("<sub>{}</sub>", markdown_message(note))),
        ),
        Block::Closing(text) => line("**", text, "**"),
    };
    Vec::from_iter(section)
}

fn long_table(heading: &str, columns: &[&str], mut rows: Vec<Vec<String>>) -> Vec<Section> {
    let rest = rows.split_off(rows.len().min(IN_VIEW));
    let summary = count(rest.len(), "more row");
    let rest = Section::fold(
        &summary,
        Vec::from_iter(Section::table("", columns, rest.into_iter())),
    );
    Section::table(heading, columns, rows.into_iter())
        .into_iter()
        .chain(rest)
        .collect()
}

fn cells(table: &Table) -> (Vec<&'static str>, Vec<Vec<String>>) {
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
    (columns, table.rows.iter().map(row).collect())
}

fn change(change: &merging::Row) -> Vec<String> {
    let each = |part: fn(&(&str, String, String)) -> String| match change.settings.as_slice() {
        [] => "–".to_owned(),
        settings => settings
            .iter()
            .map(|setting| markdown_message(&part(setting)))
            .collect::<Vec<_>>()
            .join("<br>"),
    };
    vec![
        markdown_message(&series(change.names.iter().map(code), "and")),
        each(|(name, ..)| (*name).to_owned()),
        each(|(_, before, _)| before.clone()),
        each(|(.., after)| after.clone()),
        change
            .picks
            .as_ref()
            .map_or("–".to_owned(), |(before, _)| markdown_message(before)),
        change.picks.as_ref().map_or("–".to_owned(), |(_, after)| {
            format!("**{}**", markdown_message(after))
        }),
        // The address is made of a checked repository name and two hashes.
        markdown_message(change.origin.as_deref().unwrap_or("–"))
            + &change
                .commits
                .as_ref()
                .map(|url| format!(" ([commits]({url}))"))
                .unwrap_or_default(),
        markdown_message(&change.restarts),
    ]
}

fn image(assessment: &Assessment, rows: &[(&'static str, String)]) -> Option<Section> {
    let Assessment {
        subscription,
        forecast,
        ..
    } = assessment;
    let verb = if forecast.pick.is_settled() {
        format!(" {}", assessment.delivery.verb())
    } else {
        ":".to_owned()
    };
    let pick = markdown_message(&phrases::pick(&forecast.pick));
    let heading = format!("## {}{verb} {pick}\n\n", name(subscription.name()));
    let mut rows = rows.to_vec();
    rows.push(("settings", phrases::settings(subscription)));
    rows.extend(
        forecast
            .inventory()
            .map(|inventory| ("families", phrases::families(&inventory.families, 8))),
    );
    let rows = rows
        .into_iter()
        .map(|(label, value)| vec![label.to_owned(), markdown_message(&value)]);
    Section::table(
        &heading,
        &["image", &name(subscription.image().identity())],
        rows,
    )
}

fn heading(analysis: &Analysis) -> Option<Section> {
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

fn batches(batches: &[Batch<'_>]) -> impl Iterator<Item = String> {
    batches.iter().flat_map(|batch| {
        let others = batch.other_places().map(|places| markdown_message(&places));
        batch.in_full.iter().map(cause).chain(others)
    })
}

fn cause(cause: &Cause<'_>) -> String {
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

fn unknowns(analysis: &Analysis) -> Option<Section> {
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
        .chain(unknowns::listed(analysis).map(sentence));
    Section::list(
        "### Could not check\n\n",
        sentences.map(|sentence| format!("❓ {}", markdown_message(&sentence))),
    )
}

fn name(text: impl ToString) -> String {
    markdown_code(&shorten(&text.to_string(), 200))
}

fn mark(level: Level) -> &'static str {
    match level {
        Level::Error => "❌",
        Level::Warning => "⚠️",
        Level::Notice | Level::Off => "ℹ️",
    }
}

fn sign(health: Health) -> String {
    let sign = match health {
        Health::Wrong => "❌",
        Health::AtRisk => "⚠️",
        Health::Unknown => "❓",
        Health::Sound => "✅",
        Health::Skipped => "➖",
    };
    sign.to_owned()
}
