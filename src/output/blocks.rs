//! A page that text and Markdown both show, each in its own way. Each command lays its page out once.

use super::cause::Batch;
use super::merging;
use crate::model::{Assessment, Health};

/// In every text here, literals stand between backticks.
pub enum Block<'a> {
    Title(String),
    /// The verdict, where a format leads with it.
    Verdict,
    Heading(String),
    Paragraph(String),
    /// One line, after a label in lower case.
    Remark(&'static str, String),
    Table(Table),
    /// A table where there is room for one, and in a terminal the blocks that say the same.
    Overview(Table, Vec<Block<'a>>),
    /// One image, with labelled facts and its tags by family.
    Image(&'a Assessment, Vec<(&'static str, String)>),
    /// What merging a change does.
    Changes(Vec<merging::Row>),
    /// The ways in which a change weakens the check itself.
    Loosenings(Vec<String>),
    /// What needs an edit. A terminal shows each one's line.
    Faults(Vec<Batch<'a>>),
    /// The same in brief.
    Causes(Vec<Batch<'a>>),
    /// Markdown folds the blocks away under the summary. A terminal shows them if `is_open`, and else the summary.
    Folded {
        summary: String,
        is_open: bool,
        blocks: Vec<Block<'a>>,
    },
    /// What could not be checked.
    Unknowns,
    Notes(Vec<String>),
    /// What was found, and what to do next.
    Closing(String),
}

pub struct Table {
    pub columns: &'static [&'static str],
    pub rows: Vec<Row>,
}

pub struct Row {
    pub health: Option<Health>,
    pub cells: Vec<Cell>,
}

pub enum Cell {
    Literal(String),
    /// Literals stand between backticks. In a terminal, it wraps where it is the last of its row.
    Prose(String),
    /// The address holds nothing that needs escaping.
    Link {
        text: String,
        address: String,
    },
}

impl Cell {
    pub fn literal(text: impl ToString) -> Self {
        Self::Literal(text.to_string())
    }

    pub fn prose(text: impl ToString) -> Self {
        Self::Prose(text.to_string())
    }
}

impl From<Vec<Cell>> for Row {
    fn from(cells: Vec<Cell>) -> Self {
        Self {
            health: None,
            cells,
        }
    }
}
