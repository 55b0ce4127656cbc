//! Markdown, for a check run, a job summary and the report issue.

mod check;
mod page;
mod parts;
mod query;

use self::page::Section;
use super::blocks::Block;
use super::escape::markdown_message;
use super::{keep, notes, report, status, verdict, whereabouts};
use crate::model::{Analysis, Purpose};

pub fn render(analysis: &Analysis, byte_limit: usize) -> String {
    let notes = || Block::Notes(notes::all(analysis));
    let (sections, blocks) = match analysis.purpose {
        Purpose::Check => (
            check::sections(analysis),
            vec![notes(), Block::Closing(verdict::last_line(analysis))],
        ),
        Purpose::Query { explains } => (query::sections(analysis, explains), vec![notes()]),
        Purpose::Status => (Vec::new(), status::blocks(analysis)),
        Purpose::Where => (Vec::new(), whereabouts::blocks(analysis)),
        Purpose::Keep => (Vec::new(), keep::blocks(analysis)),
        Purpose::Report(_) => (Vec::new(), report::blocks(analysis)),
    };
    let all = sections
        .into_iter()
        .chain(blocks.iter().map(|block| section(analysis, block)));
    page::assemble(&all.flatten().collect::<Vec<_>>(), byte_limit)
}

fn section(analysis: &Analysis, block: &Block<'_>) -> Option<Section> {
    let line = |start: &str, text: &str, end: &str| {
        Some(Section::fixed(format!(
            "{start}{}{end}",
            markdown_message(text)
        )))
    };
    match block {
        Block::Title(text) => line("## ", text, ""),
        Block::Verdict => parts::heading(analysis),
        Block::Heading(text) => line("### ", text, ""),
        Block::Paragraph(text) => line("", text, ""),
        Block::Table(table) => parts::table(table),
        Block::Causes(batches) => Section::list("", parts::batches(batches)),
        Block::Unknowns => parts::unknowns(analysis),
        Block::Notes(notes) => Section::list(
            "---\n",
            notes
                .iter()
                .map(|note| format!("<sub>{}</sub>", markdown_message(note))),
        ),
        Block::Closing(text) => line("**", text, "**"),
    }
}
