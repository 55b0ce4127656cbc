//! An aligned table, and below it what to do.

use super::style::{BOLD, DIM, labelled, paint};
use super::{parts, snippet};
use crate::model::Topic;
use crate::model::{Analysis, Health};
use crate::output::cause;
use crate::output::escape::plain;
use crate::output::status::{self, COLUMNS};

/// 120 columns, less the sign before each row and the gaps between cells.
const ROOM: usize = 120 - 2 - 2 * (COLUMNS.len() - 1);

pub fn blocks(analysis: &Analysis) -> Vec<String> {
    let mut causes = cause::of(analysis);
    causes.retain(|cause| {
        cause.is_fault() || analysis.wants_details || cause.lead.topic == Topic::Current
    });
    let mut blocks = vec![table(analysis)];
    blocks.extend(parts::batches(
        &cause::batches(causes, analysis.wants_details),
        snippet::brief,
    ));
    blocks.extend(parts::unknowns(analysis));
    let advice = status::advice(analysis).map(|advice| labelled(DIM, "note", &advice));
    blocks.push(advice.unwrap_or_default() + &parts::notes(analysis) + &parts::last_line(analysis));
    blocks
}

fn table(analysis: &Analysis) -> String {
    let mut rows = status::rows(analysis);
    if rows.is_empty() {
        return String::new();
    }
    for row in &mut rows {
        row.cells = row.cells.each_ref().map(|cell| plain(cell));
    }
    let widths = widths(&rows);
    let line = |cells: &[String; 5]| {
        let padded = cells
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{:width$}", fitted(cell, width)));
        padded.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    let mut table = format!(
        "  {}\n",
        paint(BOLD, &line(&COLUMNS.map(str::to_uppercase)))
    );
    for row in &rows {
        let sign = match row.health {
            Health::Wrong => "x",
            Health::AtRisk => "!",
            Health::Unknown => "?",
            Health::Sound | Health::Skipped => " ",
        };
        table += &format!(
            "{} {}\n",
            paint(parts::health_style(row.health), sign),
            line(&row.cells)
        );
    }
    table
}

/// The widest column gives way until all fit.
fn widths(rows: &[status::Row]) -> [usize; 5] {
    let mut widths = COLUMNS.map(str::len);
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(&row.cells) {
            *width = cell.chars().count().clamp(*width, ROOM);
        }
    }
    while widths.iter().sum::<usize>() > ROOM {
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
