//! The weekly report's content: what needs action, what changed, and the rest.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::cause::{Batch, Cause, gather};
use super::{cause, gap, phrases};
use crate::model::{
    Analysis, Assessment, Finding, Health, Level, Replay, SubscriptionId, Tag, TagPeriod, Totals,
};
use crate::text::wording::{code, count, duration, moment, series};

pub const REPLAY_LIMITS: &str = "Replay runs today's settings over the versions that still exist. \
    It cannot see deleted versions, tags that have moved, or settings that have since changed.";
/// Of one image's changes of tag, the latest this many that matter are listed.
const MOST_EVENTS: usize = 3;
/// Past this many images that changed, or groups of them, the calm ones are only counted.
pub const MOST_ROWS: usize = 12;

pub fn health_label(health: Health) -> &'static str {
    match health {
        Health::Wrong => "wrong",
        Health::AtRisk => "at risk",
        Health::Unknown => "unknown",
        Health::Sound => "sound",
        Health::Skipped => "not predicted",
    }
}

pub struct Row<'a> {
    pub assessment: &'a Assessment,
    /// Errors and warnings.
    pub findings: Vec<&'a Finding>,
}

impl Row<'_> {
    pub fn replay(&self) -> Option<&Replay> {
        self.assessment.forecast.replayed()
    }

    fn histories(&self) -> impl Iterator<Item = &Replay> {
        self.assessment.recorded.iter().chain(self.replay())
    }

    pub fn needs_attention(&self) -> bool {
        self.assessment.health < Health::Sound
    }

    pub fn has_changed(&self) -> bool {
        self.histories()
            .any(|history| !history.changes.is_empty() || !history.time_forbidden().is_zero())
    }

    /// What did deploy, what today's settings would have done, and where the two part.
    pub fn story(&self, wants_details: bool) -> Vec<(&'static str, String)> {
        let mut story = Vec::new();
        let mut tell = |label, history: &Replay| {
            story.push((label, summary(history)));
            story.extend(
                events(history, wants_details)
                    .into_iter()
                    .map(|event| ("", event)),
            );
        };
        self.assessment
            .recorded
            .iter()
            .for_each(|recorded| tell("did deploy", recorded));
        self.replay()
            .into_iter()
            .for_each(|replay| tell("replay", replay));
        if let Some(Err(cause)) = self
            .assessment
            .forecast
            .replay
            .as_ref()
            .filter(|_| wants_details)
        {
            story.push(("no replay", gap::words(cause)));
        }
        story.extend(self.parting().map(|parting| ("they part", parting)));
        story
    }

    pub fn parting(&self) -> Option<String> {
        let (recorded, replay) = (self.assessment.recorded.as_ref()?, self.replay()?);
        let has = |history: &Replay, tag: &Tag| {
            history
                .tag_periods()
                .any(|tag_period| tag_period.tag == *tag)
        };
        if let Some(stray) = recorded
            .changes
            .iter()
            .find(|tag_period| !has(replay, &tag_period.tag))
        {
            return Some(format!(
                "at {} git has {}, which today's settings would not pick",
                moment(stray.from),
                code(&stray.tag)
            ));
        }
        let due = replay
            .changes
            .last()
            .filter(|last| !has(recorded, &last.tag))?;
        Some(format!(
            "from {} the pick is {}, which git never got",
            moment(due.from),
            code(&due.tag)
        ))
    }

    fn urgency(&self) -> impl Ord + use<> {
        let has_live_fault = self
            .findings
            .iter()
            .any(|finding| finding.topic.harms_now());
        let activity = self
            .histories()
            .map(|history| (history.time_forbidden(), history.crossings()))
            .max();
        (
            self.assessment.health,
            !has_live_fault,
            Reverse(activity.unwrap_or_default()),
        )
    }
}

/// "3 changes, ending on `main-32e4b43`; 1 crossing between branches; 13 h 18 min on a forbidden branch"
pub fn summary(history: &Replay) -> String {
    let mut text = match history.changes.last() {
        None => "no change".to_owned(),
        Some(last) => format!(
            "{}, ending on {}",
            count(history.changes.len(), "change"),
            code(&last.tag)
        ),
    };
    if history.crossings() > 0 {
        text += &format!(
            "; {} between branches",
            count(history.crossings(), "crossing")
        );
    }
    if !history.time_forbidden().is_zero() {
        text += &format!(
            "; {} on a forbidden branch",
            duration(history.time_forbidden())
        );
    }
    text
}

/// Each change with its time, or only the latest crossings.
pub fn events(history: &Replay, wants_all: bool) -> Vec<String> {
    let mut shown: Vec<&TagPeriod> = history
        .changes
        .iter()
        .filter(|tag_period| wants_all || tag_period.crosses)
        .collect();
    if !wants_all {
        shown.drain(..shown.len().saturating_sub(MOST_EVENTS));
    }
    shown.into_iter().map(event).collect()
}

/// "2026-08-20 10:42 UTC `develop-71ce7d9` (crosses to `develop`, forbidden)"
fn event(tag_period: &TagPeriod) -> String {
    let mut remarks = Vec::new();
    if tag_period.crosses {
        remarks.push(format!(
            "crosses to {}",
            series(tag_period.branches.iter().map(code), "and")
        ));
    }
    if tag_period.is_forbidden {
        remarks.push("forbidden".to_owned());
    }
    let remarks = if remarks.is_empty() {
        String::new()
    } else {
        format!(" ({})", remarks.join(", "))
    };
    format!(
        "{} {}{remarks}",
        moment(tag_period.from),
        code(&tag_period.tag)
    )
}

pub struct Report<'a> {
    pub analysis: &'a Analysis,
    /// Worst first.
    pub rows: Vec<Row<'a>>,
}

impl<'a> Report<'a> {
    pub fn of(analysis: &'a Analysis) -> Self {
        let rows = analysis.with_findings().map(|(assessment, findings)| Row {
            assessment,
            findings: findings
                .into_iter()
                .filter(|finding| finding.level >= Level::Warning)
                .collect(),
        });
        let mut rows: Vec<Row<'a>> = rows.collect();
        rows.sort_by_cached_key(Row::urgency);
        Self { analysis, rows }
    }

    /// What needs action.
    pub fn faults(&self) -> Vec<Batch<'a>> {
        let faults = cause::of(self.analysis).into_iter().filter(Cause::is_fault);
        cause::batches(faults.collect(), self.analysis.wants_details)
    }

    /// The images that changed, those with the same story together. With `--details`, each image alone.
    pub fn changed(&self) -> Vec<Vec<&Row<'a>>> {
        if self.analysis.wants_details {
            return self.rows.iter().map(|row| vec![row]).collect();
        }
        let changed = self.rows.iter().filter(|row| row.has_changed());
        let mut groups = gather(changed, |row| (row.assessment.health, row.story(false)));
        groups.truncate(MOST_ROWS);
        groups
    }

    /// The images that [`Self::changed`] leaves out.
    pub fn remainder(&self) -> Vec<String> {
        if self.analysis.wants_details {
            return Vec::new();
        }
        let listed: HashSet<SubscriptionId> = self
            .changed()
            .into_iter()
            .flatten()
            .map(|row| row.assessment.subscription.id)
            .collect();
        let standing = |row: &&Row<'_>| match &row.assessment.forecast.replay {
            _ if row.has_changed() => "Also changed".to_owned(),
            Some(Err(_)) | None if row.assessment.recorded.is_none() => "No history".to_owned(),
            _ => "Unchanged".to_owned(),
        };
        let sentence = |group: Vec<&Row<'_>>| {
            let cause = group[0]
                .assessment
                .forecast
                .replay
                .as_ref()
                .and_then(|replay| replay.as_ref().err());
            let why = cause
                .map(|cause| format!(" No replay, as {}", gap::words(cause)))
                .unwrap_or_default();
            format!(
                "{}: {}.{why}",
                standing(&group[0]),
                phrases::names(group.iter().map(|row| row.assessment))
            )
        };
        let others = self
            .rows
            .iter()
            .filter(|row| !listed.contains(&row.assessment.subscription.id));
        gather(others, standing).into_iter().map(sentence).collect()
    }

    pub fn period(&self) -> String {
        let period = self.analysis.period();
        period
            .map(|period| format!("{} to {}", moment(period.start), moment(period.end)))
            .unwrap_or_default()
    }

    pub fn changes_heading(&self) -> String {
        let start = self.analysis.period().map(|period| moment(period.start));
        format!("What changed since {}", start.unwrap_or_default())
    }

    /// "2 of 5 images need attention"
    pub fn headline(&self) -> String {
        let images = count(self.rows.len(), "image");
        let is_other_fault =
            |finding: &&Finding| finding.subscription.is_none() && finding.level >= Level::Warning;
        let others = cause::group(self.analysis.findings.iter().filter(is_other_fault)).len()
            + self.analysis.unresolved.len();
        let some_are_skipped = self
            .rows
            .iter()
            .any(|row| row.assessment.health == Health::Skipped);
        match self.rows.iter().filter(|row| row.needs_attention()).count() {
            _ if self.analysis.has_nothing_to_check() => "No updater settings found".to_owned(),
            0 if others > 0 => format!(
                "{images} checked; {} to look at",
                count(others, "other item")
            ),
            0 if some_are_skipped => format!("Nothing found in {images}, not all predicted"),
            0 => format!("Nothing wrong in {images}"),
            1 => format!("1 of {images} needs attention"),
            troubled => format!("{troubled} of {images} need attention"),
        }
    }

    pub fn totals(&self) -> [(&'static str, usize); 6] {
        let Totals {
            with_strategy,
            with_filter,
            unfiltered,
            pushes,
            changes,
            crossings,
        } = self.analysis.totals();
        [
            (
                "image with a strategy",
                "images with a strategy",
                with_strategy,
            ),
            ("image with a filter", "images with a filter", with_filter),
            (
                "needs a filter and lacks one",
                "need a filter and lack one",
                unfiltered,
            ),
            ("tag pushed", "tags pushed", pushes),
            ("change of pick", "changes of pick", changes),
            (
                "crossing between branches",
                "crossings between branches",
                crossings,
            ),
        ]
        .map(|(one, many, number)| (if number == 1 { one } else { many }, number))
    }
}
