//! One image's labelled facts, and a chart of its tags by family.

use super::style::{BOLD, DIM, WIDTH, paint, wrapped};
use crate::model::{Assessment, by_size};
use crate::output::escape::plain;
use crate::output::phrases;
use crate::text::wording::{count, shorten, unquoted};

const LABEL: usize = 16;
const LONGEST_BAR: usize = 24;
const MOST_FAMILIES: usize = 6;

pub fn title(Assessment { subscription, .. }: &Assessment) -> String {
    let (name, image) = (subscription.name(), subscription.image().identity());
    let settings = unquoted(&phrases::settings(subscription));
    let details = if image == name {
        settings
    } else {
        format!("{image}, {settings}")
    };
    format!("{}  {}\n", paint(BOLD, &name), paint(DIM, &details))
}

pub fn rows(rows: &[(&str, String)]) -> String {
    rows.iter()
        .map(|(label, value)| row(label, value))
        .collect()
}

fn row(label: &str, value: &str) -> String {
    // A value that is one literal needs no quotes.
    let value = match value.split('`').collect::<Vec<_>>()[..] {
        ["", literal, ""] if label == "would deploy" => paint(BOLD, literal),
        ["", literal, ""] => plain(literal),
        _ => wrapped(value, WIDTH - LABEL - 2).replace('\n', &format!("\n  {:LABEL$}", "")),
    };
    format!("  {:LABEL$}{value}\n", format!("{label} "))
}

pub fn chart(assessment: &Assessment) -> String {
    let Some(inventory) = assessment.forecast.inventory() else {
        return String::new();
    };
    let families = by_size(&inventory.families);
    let largest = families.first().map_or(1, |(_, tags)| *tags);
    let digits = largest.to_string().len();
    let mut chart = String::new();
    for (position, (name, tags)) in families.iter().take(MOST_FAMILIES).enumerate() {
        let label = plain(&shorten(name, 14));
        let bar = "█".repeat((tags * LONGEST_BAR).div_ceil(largest));
        let noun = if *tags == 1 { "tag " } else { "tags" };
        chart += &format!("  {label:<15} {bar:LONGEST_BAR$} {tags:>digits$} {noun}");
        if let Some(recent) = &inventory.recent {
            let mut text = format!("  {:>digits$}", recent.families.get(*name).unwrap_or(&0));
            if position == 0 {
                text += &format!(" in the newest {}", count(recent.versions, "version"));
            }
            chart += &paint(DIM, &text);
        }
        chart.push('\n');
    }
    if families.len() > MOST_FAMILIES {
        chart += &format!(
            "  and {}\n",
            count(families.len() - MOST_FAMILIES, "smaller family")
        );
    }
    chart.extend(
        phrases::artifacts(&inventory.families)
            .map(|others| format!("  {}\n", paint(DIM, &others))),
    );
    chart
}
