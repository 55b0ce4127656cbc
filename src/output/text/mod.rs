//! For a terminal.

mod check;
pub mod fix;
mod image;
mod parts;
mod query;
mod snippet;
mod style;
mod table;

use self::style::{BOLD, DIM, WIDTH, labelled, paint, wrapped};
use super::blocks::Block;
use super::{keep, report, status, whereabouts};
use crate::model::{Analysis, Purpose};

pub fn render(analysis: &Analysis) -> String {
    match analysis.purpose {
        Purpose::Check => style::page(check::blocks(analysis)),
        Purpose::Query { explains } => style::page(query::blocks(analysis, explains)),
        Purpose::Status => page(analysis, &status::blocks(analysis)),
        Purpose::Where => page(analysis, &whereabouts::blocks(analysis)),
        Purpose::Keep => page(analysis, &keep::blocks(analysis)),
        Purpose::Report(_) => page(analysis, &report::blocks(analysis)),
    }
}

fn page(analysis: &Analysis, blocks: &[Block<'_>]) -> String {
    let shown = |block: &Block<'_>| match block {
        Block::Verdict => Vec::new(),
        Block::Title(text) | Block::Heading(text) => vec![paint(BOLD, text) + "\n"],
        Block::Paragraph(text) => vec![wrapped(text, WIDTH) + "\n"],
        Block::Table(table) => vec![table::render(table)],
        Block::Causes(batches) => parts::batches(batches, snippet::brief),
        Block::Unknowns => parts::unknowns(analysis),
        Block::Notes(notes) => vec![
            notes
                .iter()
                .map(|note| labelled(DIM, "note", note))
                .collect(),
        ],
        Block::Closing(text) => vec![paint(parts::verdict_style(analysis), text) + "\n"],
    };
    style::page(blocks.iter().flat_map(shown).collect())
}
