//! One image's picks, families and explanation.

use super::style::{BOLD, DIM, WIDTH, paint, wrapped};
use crate::model::{Assessment, by_size};
use crate::output::escape::plain;
use crate::output::{answer, phrases};
use crate::text::wording::{code, count, shorten, unquoted};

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

pub fn picks(assessment: &Assessment) -> String {
    let Assessment {
        subscription,
        forecast,
        before,
        is_changed,
        ..
    } = assessment;
    let mut all = Vec::from_iter(subscription.current_tag().map(|tag| ("current", code(tag))));
    if let Some(before) = before.as_ref().filter(|_| *is_changed) {
        all.push(("before", phrases::pick(&before.forecast.pick)));
    }
    all.push((
        assessment.delivery.verb(),
        phrases::pick_with_reason(&forecast.pick),
    ));
    if forecast.evidence.is_some() && subscription.allow_tags().is_some() {
        all.push((
            "without filter",
            phrases::pick_with_reason(&forecast.unfiltered),
        ));
    }
    rows(&all)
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

pub fn explanation(assessment: &Assessment) -> String {
    let funnel = answer::funnel(assessment)
        .into_iter()
        .map(|step| format!("{:>6} {}", step.tags_left, step.label));
    let rivals = answer::rivals(&assessment.forecast)
        .into_iter()
        .map(|(tag, reason)| plain(&format!("{} {reason}", code(tag))));
    let settings = answer::effective_settings(&assessment.subscription)
        .into_iter()
        .map(|setting| {
            let from = setting
                .at
                .map_or_else(|| "(default)".to_owned(), |at| format!("({at})"));
            format!(
                "{:LABEL$} {}  {}",
                setting.name,
                plain(&setting.value),
                paint(DIM, &from)
            )
        });
    section("Tags", funnel) + &section("Why others lost", rivals) + &section("Settings", settings)
}

fn section(heading: &str, lines: impl Iterator<Item = String>) -> String {
    let body: String = lines.map(|line| format!("    {line}\n")).collect();
    if body.is_empty() {
        body
    } else {
        format!("  {}\n{body}", paint(BOLD, heading))
    }
}
