//! One row an image: what runs, what should, where each came from, and how they stand.

use itertools::Itertools;

use super::blocks::{Block, Cell, Row, Table};
use super::{cause, notes, phrases, verdict};
use crate::model::{
    Analysis, AssessedBuild, Assessment, Forecast, Health, Origin, Outcome, State, Strategy, Topic,
};
use crate::text::wording::{count, series};

pub fn blocks(analysis: &Analysis) -> Vec<Block<'_>> {
    let mut causes = cause::of(analysis);
    causes.retain(|cause| {
        cause.is_fault() || analysis.wants_details || cause.lead.topic == Topic::Current
    });
    vec![
        Block::Verdict,
        Block::Table(table(analysis)),
        Block::Causes(cause::batches(causes, analysis.wants_details)),
        Block::Unknowns,
        Block::Notes(
            unseen_in_cluster(analysis)
                .into_iter()
                .chain(notes::all(analysis))
                .collect(),
        ),
        Block::Closing(verdict::last_line(analysis)),
    ]
}

/// Worst first.
fn table(analysis: &Analysis) -> Table {
    let tracked = analysis.assessments.iter().map(|assessment| {
        (
            (
                !assessment.is_forbidden,
                assessment.health.min(Health::AtRisk),
                assessment.state,
                assessment.health,
            ),
            tracked_row(assessment),
        )
    });
    let pinned = analysis.pinned.iter().map(|build| {
        (
            (
                !build.is_forbidden,
                build.health.min(Health::AtRisk),
                Some(State::UpToDate),
                build.health,
            ),
            pinned_row(build),
        )
    });
    Table {
        columns: &["Image", "Current", "Pick", "Origin", "State"],
        rows: tracked
            .chain(pinned)
            .sorted_by_key(|(urgency, _)| *urgency)
            .map(|(_, row)| row)
            .collect(),
    }
}

/// The images that are set by hand, for a page that shows the others in another way.
pub fn pinned_table(analysis: &Analysis) -> Table {
    let row = |build: &AssessedBuild| Row {
        health: Some(build.health),
        cells: vec![
            Cell::literal(build.deployed.name()),
            Cell::literal(short_digest(&build.deployed.current.version())),
            Cell::prose(forbidden_first(
                build.is_forbidden,
                &branches(build.lookup.origin.as_ref()).unwrap_or("-".to_owned()),
            )),
            Cell::literal(&build.deployed.current.at),
        ],
    };
    Table {
        columns: &["Image", "Current", "Origin", "Set by hand at"],
        rows: analysis
            .pinned
            .iter()
            .sorted_by_key(|build| build.health)
            .map(row)
            .collect(),
    }
}

fn tracked_row(assessment: &Assessment) -> Row {
    let pick = assessment.written_tag().map_or_else(
        || phrases::pick(&assessment.forecast.pick),
        |written| short_digest(&written),
    );
    Row {
        health: Some(assessment.health),
        cells: vec![
            Cell::literal(assessment.subscription.name()),
            Cell::literal(current(assessment)),
            Cell::literal(pick),
            Cell::literal(origin(&assessment.forecast)),
            Cell::prose(forbidden_first(
                assessment.is_forbidden,
                assessment.state.unwrap_or(State::Unknown).name(),
            )),
        ],
    }
}

fn pinned_row(build: &AssessedBuild) -> Row {
    let state = if build.deployed.current.failure.is_some() {
        State::Failing.name()
    } else {
        "set by hand"
    };
    Row {
        health: Some(build.health),
        cells: vec![
            Cell::literal(build.deployed.name()),
            Cell::literal(short_digest(&build.deployed.current.version())),
            Cell::literal("-"),
            Cell::literal(branches(build.lookup.origin.as_ref()).unwrap_or("-".to_owned())),
            Cell::prose(forbidden_first(build.is_forbidden, state)),
        ],
    }
}

pub fn forbidden_first(is_forbidden: bool, text: &str) -> String {
    if is_forbidden {
        format!("forbidden, {text}")
    } else {
        text.to_owned()
    }
}

/// A question mark follows a tag that the controller may have replaced in the cluster.
fn current(assessment: &Assessment) -> String {
    let subscription = &assessment.subscription;
    let Some(current) = &subscription.current else {
        return "-".to_owned();
    };
    let mut text = assessment.current_tags().iter().join(", ");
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

pub fn short_digest(reference: &str) -> String {
    match reference.split_once("sha256:") {
        Some((tag, digest)) => format!("{}@{digest:.7}", tag.trim_end_matches('@')),
        None => reference.to_owned(),
    }
}

fn branches(origin: Option<&Origin>) -> Option<String> {
    let branches = &origin?.branches;
    Some(if branches.is_empty() {
        "no allowed branch".to_owned()
    } else {
        series(branches.iter().cloned(), "and")
    })
}

/// The current tag's branch, and the pick's where that is another.
fn origin(forecast: &Forecast) -> String {
    match (
        branches(forecast.current_origin.as_ref()),
        branches(forecast.pick_origin.as_ref()),
    ) {
        (Some(current), Some(pick)) if current != pick => format!("{current}, next {pick}"),
        (Some(current), _) => current,
        (None, Some(pick)) => format!("next {pick}"),
        (None, None) => "-".to_owned(),
    }
}

/// The images of which the cluster's tag is not known, where that matters to the reader.
pub fn unseen_in_cluster(analysis: &Analysis) -> Option<String> {
    let is_unseen = |assessment: &&Assessment| match &assessment.observed {
        Some(observed) => {
            observed.builds.is_empty()
                && !matches!(assessment.delivery.outcome, Outcome::NotLive(_))
        }
        None => assessment.state == Some(State::Unknown) && assessment.forecast.pick.is_settled(),
    };
    let unseen: Vec<&Assessment> = analysis.assessments.iter().filter(is_unseen).collect();
    Some(match unseen.first()?.observed {
        Some(_) => format!(
            "The dump shows no Pod or status for {}, so only git was read. Pass the dump of the \
             cluster that runs it.",
            phrases::names(unseen)
        ),
        None => format!(
            "Git does not hold the current tag of {} (`?` or `-`). Pass the output of `kubectl \
             get applications,pods -A -o json` as `--running`.",
            count(unseen.len(), "image")
        ),
    })
}
