//! The result of a run, which each format words for itself.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::change::Change;
use super::delivery::{Delivery, Workload};
use super::deployed::AssessedBuild;
use super::finding::{Finding, Level};
use super::forecast::Forecast;
use super::gap::{Gap, Unresolved};
use super::ids::SubscriptionId;
use super::policy::{Policy, Starter};
use super::replay::{Period, Replay};
use super::saved_tag::SavedTag;
use super::state::State;
use super::strategy::Strategy;
use super::subscription::Subscription;
use crate::text::{FileTexts, Location};

#[derive(Debug)]
pub struct Analysis {
    pub purpose: Purpose,
    /// The tag that a query asks about.
    pub asked_tag: Option<String>,
    /// Nothing is to be folded away.
    pub wants_details: bool,
    /// A policy to start from, where none is stated.
    pub starter: Option<Starter>,
    /// The time that the answer is for.
    pub now: Timestamp,
    /// In file order.
    pub assessments: Vec<Assessment>,
    /// Subscriptions outside the paths asked for.
    pub neighbours: Vec<Subscription>,
    /// Our images that Applications run without tracking them.
    pub pinned: Vec<AssessedBuild>,
    pub saved_tags: Vec<SavedTag>,
    /// Worst first.
    pub findings: Vec<Finding>,
    pub silenced: Vec<Finding>,
    pub unresolved: Vec<Unresolved>,
    /// What else the verdict needs and lacks: the base, a render, or anything at all to check.
    pub gaps: Vec<Gap>,
    /// Gaps that do not count against the run.
    pub notes: Vec<Gap>,
    pub comparison: Option<Comparison>,
    pub texts: FileTexts,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Check,
    Status,
    Query { explains: bool },
    Report(Period),
}

/// Everything that was worked out for one subscription.
#[derive(Clone, Debug)]
pub struct Assessment {
    pub subscription: Subscription,
    pub forecast: Forecast,
    pub delivery: Delivery,
    /// The tags that a dump of the cluster shows, if one was given.
    pub running: Option<BTreeSet<String>>,
    /// Present for `status` and `report`.
    pub state: Option<State>,
    /// For a report: the current tag over the period, where git's log holds it.
    pub recorded: Option<Replay>,
    /// The same subscription in the base revision.
    pub before: Option<Arc<Assessment>>,
    /// Always true without a base.
    pub is_changed: bool,
    pub health: Health,
}

/// One image's standing, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Health {
    Wrong,
    AtRisk,
    Unknown,
    Sound,
    Skipped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Passed,
    Failed,
    Incomplete,
}

/// What only a comparison with a base can tell.
#[derive(Debug)]
pub struct Comparison {
    pub commit: String,
    /// Worst first.
    pub changes: Vec<Change>,
    pub loosenings: Vec<Loosening>,
    /// The names of the subscriptions that the change removes.
    pub removed: Vec<String>,
}

/// A way in which a change relaxes the check itself.
#[derive(Debug)]
pub enum Loosening {
    Policy {
        from: Policy,
        to: Option<Policy>,
        applications: Vec<String>,
    },
    Level {
        rule: &'static str,
        from: Level,
        to: Level,
    },
    Excluded(String),
    SettingsOnly(String),
    RollbackStateDropped(String),
    NewFamily(String),
    Fetched(String),
    Silenced {
        at: Location,
        rule: &'static str,
        subject: String,
    },
}

/// What counts towards the verdict: with a base, only what is new.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Tally {
    pub images: usize,
    pub errors: usize,
    pub warnings: usize,
    pub notices: usize,
    pub unknown: usize,
    pub unresolved: usize,
    pub skipped: usize,
    pub silenced: usize,
}

/// A report's figures for the whole repository.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Totals {
    pub with_strategy: usize,
    pub with_filter: usize,
    pub unfiltered: usize,
    pub pushes: usize,
    pub changes: usize,
    pub crossings: usize,
}

impl Purpose {
    pub fn shows_state(self) -> bool {
        matches!(self, Self::Status | Self::Report(_))
    }
}

impl Assessment {
    /// The current tag, and any others that run beside it.
    pub fn current_tags(&self) -> BTreeSet<&str> {
        self.running
            .iter()
            .flatten()
            .map(String::as_str)
            .chain(self.subscription.current_tag())
            .collect()
    }

    /// Why the pick is unknown, if that counts. A template that the change leaves alone does not.
    pub fn open_question(&self) -> Option<&Gap> {
        let gap = self.forecast.pick.gap().filter(|_| self.is_changed)?;
        let is_as_before = self.before.as_ref().is_some_and(|before| {
            before.forecast.pick.gap() == Some(gap)
                && before.subscription.selection() == self.subscription.selection()
        });
        (*gap != Gap::TemplatedSettings || !is_as_before).then_some(gap)
    }

    /// What the controller would write for the pick.
    pub fn written_tag(&self) -> Option<String> {
        let winner = self.forecast.pick.winner()?;
        Some(match &winner.digest {
            Some(digest) if self.subscription.strategy() == Strategy::Digest => {
                format!("{}@{digest}", winner.tag)
            }
            _ => winner.tag.to_string(),
        })
    }

    /// What one of the delivery's workloads would get.
    pub fn after(&self, workload: &Workload) -> Option<String> {
        Some(self.delivery.after(workload, &self.written_tag()?))
    }
}

impl Analysis {
    pub fn has_nothing_to_check(&self) -> bool {
        self.gaps
            .iter()
            .any(|gap| matches!(gap, Gap::NoSettings { .. }))
    }

    pub fn period(&self) -> Option<Period> {
        match self.purpose {
            Purpose::Report(period) => Some(period),
            _ => None,
        }
    }

    pub fn subscriptions(&self) -> impl Iterator<Item = &Subscription> + Clone {
        self.assessments
            .iter()
            .map(|assessment| &assessment.subscription)
    }

    pub fn new_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_new())
    }

    pub fn old_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.is_new())
    }

    pub fn new_unresolved(&self) -> impl Iterator<Item = &Unresolved> {
        self.unresolved.iter().filter(|item| item.is_new)
    }

    /// The changed subscriptions whose pick is unknown, and why.
    pub fn unknown_picks(&self) -> impl Iterator<Item = (&Subscription, &Gap)> {
        self.assessments
            .iter()
            .filter_map(|one| Some((&one.subscription, one.open_question()?)))
    }

    /// Each assessment with its new findings, worst first.
    pub fn with_findings(&self) -> impl Iterator<Item = (&Assessment, Vec<&Finding>)> {
        let mut by_subscription: HashMap<Option<SubscriptionId>, Vec<&Finding>> = HashMap::new();
        for finding in self.new_findings() {
            by_subscription
                .entry(finding.subscription)
                .or_default()
                .push(finding);
        }
        self.assessments.iter().map(move |one| {
            let findings = by_subscription.remove(&Some(one.subscription.id));
            (one, findings.unwrap_or_default())
        })
    }

    pub fn tally(&self) -> Tally {
        let at = |level: Level| {
            self.new_findings()
                .filter(|finding| finding.level == level)
                .count()
        };
        Tally {
            images: self.assessments.len(),
            errors: at(Level::Error),
            warnings: at(Level::Warning),
            notices: at(Level::Notice),
            unknown: self.unknown_picks().count(),
            unresolved: self.new_unresolved().count(),
            skipped: self
                .assessments
                .iter()
                .filter(|one| one.forecast.pick.is_skipped())
                .count(),
            silenced: self.silenced.len(),
        }
    }

    pub fn totals(&self) -> Totals {
        let count =
            |test: fn(&Subscription) -> bool| self.subscriptions().filter(|one| test(one)).count();
        let mut totals = Totals {
            with_strategy: count(|one| one.settings.strategy.is_some()),
            with_filter: count(|one| one.allow_tags().is_some()),
            unfiltered: count(|one| {
                one.strategy().ranks_every_tag() && one.selector.filter.is_open()
            }),
            pushes: 0,
            changes: 0,
            crossings: 0,
        };
        let mut pushes_by_package = HashMap::new();
        for one in &self.assessments {
            let Some(replay) = one.forecast.replayed() else {
                continue;
            };
            pushes_by_package.insert(
                one.subscription.image().package(),
                replay.pushes.values().sum::<usize>(),
            );
            totals.changes += replay.changes.len();
            totals.crossings += replay.crossings();
        }
        totals.pushes = pushes_by_package.values().sum();
        totals
    }
}
