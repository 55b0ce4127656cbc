//! Aligned columns that fit a terminal.

use anstyle::Style;
use itertools::Itertools;

use super::style::{BOLD, DIM, GREEN, RED, YELLOW, paint, wrapped};
use crate::model::Health;
use crate::output::blocks::{Cell, Row, Table};
use crate::output::escape::plain;
use crate::text::wording::unquoted;

const WIDEST: usize = 120;
/// A last column that wraps gives way first, down to this width.
const NARROWEST_WRAPPED: usize = 36;

pub fn render(table: &Table) -> String {
    let texts = table
        .rows
        .iter()
        .map(|row| row.cells.iter().map(text_of).collect_vec())
        .collect_vec();
    let wraps = |row: &Row| matches!(row.cells.last(), Some(Cell::Prose(_)));
    let widths = widths(table.columns, &texts, table.rows.iter().all(wraps));
    let indent = " ".repeat(
        widths
            .iter()
            .rev()
            .skip(1)
            .map(|width| width + 2)
            .sum::<usize>()
            + 2,
    );
    let line = |cells: &[String], wraps: bool| {
        let padded = cells
            .iter()
            .zip(&widths)
            .enumerate()
            .map(
                |(column, (cell, &width))| match wraps && column + 1 == widths.len() {
                    true => wrapped(cell, width).replace('\n', &format!("\n{indent}")),
                    false => format!("{:width$}", fitted(cell, width)),
                },
            );
        padded.collect_vec().join("  ").trim_end().to_owned()
    };
    let head = paint(
        BOLD,
        &line(
            &table
                .columns
                .iter()
                .map(|column| column.to_uppercase())
                .collect_vec(),
            false,
        ),
    );
    let rows = table
        .rows
        .iter()
        .zip(&texts)
        .map(|(row, cells)| format!("{} {}\n", sign(row.health), line(cells, wraps(row))));
    if table.rows.is_empty() {
        String::new()
    } else {
        format!("  {head}\n{}", rows.collect::<String>())
    }
}

fn text_of(cell: &Cell) -> String {
    match cell {
        Cell::Literal(text) | Cell::Link { text, .. } => plain(text),
        Cell::Prose(text) => plain(&unquoted(text)),
    }
}

fn sign(health: Option<Health>) -> String {
    let sign = match health {
        Some(Health::Wrong) => "x",
        Some(Health::AtRisk) => "!",
        Some(Health::Unknown) => "?",
        Some(Health::Sound | Health::Skipped) | None => " ",
    };
    paint(health_style(health.unwrap_or(Health::Skipped)), sign)
}

/// The widest column gives way until all fit.
fn widths(columns: &[&str], rows: &[Vec<String>], last_wraps: bool) -> Vec<usize> {
    let room = WIDEST - 2 * columns.len();
    let widest = |(column, name): (usize, &&str)| {
        rows.iter()
            .map(|cells| cells[column].chars().count())
            .fold(name.len(), usize::max)
            .min(room)
    };
    let mut widths = columns.iter().enumerate().map(widest).collect_vec();
    let excess = widths.iter().sum::<usize>().saturating_sub(room);
    if let Some(last) = widths.last_mut().filter(|_| last_wraps) {
        *last = last
            .saturating_sub(excess)
            .max(NARROWEST_WRAPPED.min(*last));
    }
    while widths.iter().sum::<usize>() > room {
        widths
            .iter_mut()
            .max()
            .into_iter()
            .for_each(|widest| *widest -= 1);
    }
    widths
}

/// Cut in the middle, since names differ at either end.
fn fitted(cell: &str, width: usize) -> String {
    let characters: Vec<char> = cell.chars().collect();
    if characters.len() <= width {
        return cell.to_owned();
    }
    let (start, end) = (width / 2, characters.len() - (width - 1) / 2);
    characters[..start]
        .iter()
        .chain(&['…'])
        .chain(&characters[end..])
        .collect()
}

fn health_style(health: Health) -> Style {
    match health {
        Health::Wrong => RED,
        Health::AtRisk | Health::Unknown => YELLOW,
        Health::Sound => GREEN,
        Health::Skipped => DIM,
    }
}
