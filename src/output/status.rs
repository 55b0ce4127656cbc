//! One row an image: what runs, what should, where each came from, and how they stand.

use super::phrases;
use crate::model::{Analysis, Assessment, Forecast, Health, Origin, State, Strategy};
use crate::text::wording::{count, series};

pub const COLUMNS: [&str; 5] = ["Image", "Current", "Pick", "Origin", "State"];

pub struct Row {
    pub health: Health,
    /// Plain text, with no literals marked.
    pub cells: [String; 5],
}

/// Worst first.
pub fn rows(analysis: &Analysis) -> Vec<Row> {
    let mut all: Vec<&Assessment> = analysis.assessments.iter().collect();
    all.sort_by_key(|one| (one.health.min(Health::AtRisk), one.state, one.health));
    all.into_iter().map(row).collect()
}

fn row(one: &Assessment) -> Row {
    let pick = match one.written_tag() {
        Some(written) => short_digest(&written),
        None => phrases::pick(&one.forecast.pick),
    };
    let state = one.state.unwrap_or(State::Unknown).name().to_owned();
    Row {
        health: one.health,
        cells: [
            one.subscription.name(),
            current(one),
            pick,
            origin(&one.forecast),
            state,
        ],
    }
}

/// A question mark follows a tag that the controller may have replaced in the cluster.
fn current(assessment: &Assessment) -> String {
    let subscription = &assessment.subscription;
    let Some(current) = &subscription.current else {
        return "-".to_owned();
    };
    let mut text = Vec::from_iter(assessment.current_tags()).join(", ");
    if let Some(digest) = current
        .digest
        .as_ref()
        .filter(|_| text.is_empty() || subscription.strategy() == Strategy::Digest)
    {
        text = short_digest(&format!("{text}@{digest}"));
    }
    if subscription.certain_current().is_none() {
        text.push('?');
    }
    text
}

fn short_digest(reference: &str) -> String {
    match reference.split_once("@sha256:") {
        Some((tag, digest)) => format!("{tag}@{}", digest.get(..7).unwrap_or(digest)),
        None => reference.to_owned(),
    }
}

/// The current tag's branch, and then the pick's where that is another.
fn origin(forecast: &Forecast) -> String {
    let branches = |origin: &Option<Origin>| match origin {
        Some(origin) if origin.branches.is_empty() => "no allowed branch".to_owned(),
        Some(origin) => series(origin.branches.iter().cloned(), "and"),
        None => "-".to_owned(),
    };
    match (
        branches(&forecast.current_origin),
        branches(&forecast.pick_origin),
    ) {
        (current, pick) if current == pick => pick,
        (current, pick) => format!("{current} > {pick}"),
    }
}

/// The step that would settle the states that are unknown only for want of a sure current tag.
pub fn advice(analysis: &Analysis) -> Option<String> {
    let lacks_current =
        |one: &&Assessment| one.state == Some(State::Unknown) && one.forecast.pick.is_settled();
    let unsure: Vec<&Assessment> = analysis.assessments.iter().filter(lacks_current).collect();
    let images = count(unsure.len(), "image");
    Some(match unsure.first()?.running {
        Some(_) => format!("The dump shows no Pod or status for {images}."),
        None => format!(
            "Git does not hold the current tag of {images} (`?` or `-`). Pass the output of \
             `kubectl get applications,pods -A -o json` as `--running`."
        ),
    })
}
