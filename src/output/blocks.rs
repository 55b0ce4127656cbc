//! A page that text and Markdown both show, each in its own way.

use super::cause::Batch;
use crate::model::Health;

pub enum Block<'a> {
    Title(String),
    /// The verdict, where a format leads with it.
    Verdict,
    Heading(String),
    /// Literals stand between backticks.
    Paragraph(String),
    Table(Table),
    Causes(Vec<Batch<'a>>),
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
