//! The result of a run, which each format words for itself.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::change::Change;
use super::cluster::Observed;
use super::commit::Whereabouts;
use super::delivery::{Delivery, Workload};
use super::deployed::{AssessedBuild, Deployed, SavedTag};
use super::finding::{Finding, Level};
use super::forecast::Forecast;
use super::gap::{Gap, Unresolved};
use super::ids::SubscriptionId;
use super::policy::Policy;
use super::replay::{Period, Recorded, ScopeSummary};
use super::retention::PackageSummary;
use super::state::{Health, State};
use super::subscription::Subscription;
use crate::text::{FileTexts, Location};

#[derive(Debug)]
pub struct Analysis {
    pub purpose: Purpose,
    /// The tag that a query asks about.
    pub asked_tag: Option<String>,
    /// Nothing is to be folded away.
    pub wants_details: bool,
    /// The commit that `where` asks about.
    pub asked_commit: Option<String>,
    /// For a report, the strictest first.
    pub scopes: Vec<ScopeSummary>,
    /// The time that the answer is for.
    pub now: Timestamp,
    /// In file order.
    pub assessments: Vec<Assessment>,
    /// Subscriptions outside the paths asked for.
    pub neighbours: Vec<Subscription>,
    /// Our images that Applications run without tracking them.
    pub pinned: Vec<AssessedBuild>,
    /// Other builds that Applications run beside the current tag of an image that they track.
    pub beside: Vec<Deployed>,
    /// For `keep` and a report.
    pub packages: Vec<PackageSummary>,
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
    Where,
    Keep,
    Query { explains: bool },
    Report(Period),
}

/// Everything that was worked out for one subscription.
#[derive(Clone, Debug)]
pub struct Assessment {
    pub subscription: Subscription,
    pub forecast: Forecast,
    pub delivery: Delivery,
    /// Present if a dump of the cluster was given.
    pub observed: Option<Observed>,
    /// The current tag is from a branch outside the policy.
    pub is_forbidden: bool,
    /// Present for `where`.
    pub whereabouts: Option<Whereabouts>,
    /// Present for `status` and `report`.
    pub state: Option<State>,
    /// For a report: the current tag over the period, where git's log holds it.
    pub recorded: Option<Recorded>,
    /// The same subscription in the base revision.
    pub before: Option<Arc<Assessment>>,
    /// Always true without a base.
    pub is_changed: bool,
    pub health: Health,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
        matches!(self, Self::Status | Self::Where | Self::Report(_))
    }
}

impl Assessment {
    /// The current tag, and any others that run beside it.
    pub fn current_tags(&self) -> BTreeSet<&str> {
        self.observed
            .iter()
            .flat_map(Observed::tags)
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
        self.forecast.pick.written(self.subscription.strategy())
    }

    /// What one of the delivery's workloads would get.
    pub fn after(&self, workload: &Workload) -> Option<String> {
        Some(self.delivery.after(workload, &self.written_tag()?))
    }
}

impl Analysis {
    /// Whether a check would say more if a policy were stated.
    pub fn lacks_policy(&self) -> bool {
        self.purpose == Purpose::Check
            && !self.assessments.is_empty()
            && self
                .subscriptions()
                .all(|subscription| subscription.policy.is_none())
    }

    pub fn has_nothing_to_check(&self) -> bool {
        self.gaps
            .iter()
            .any(|gap| matches!(gap, Gap::NoSettings { .. }))
    }

    pub fn selects_nothing(&self) -> bool {
        self.gaps.iter().any(|gap| matches!(gap, Gap::NoneSelected))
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
            .filter_map(|assessment| Some((&assessment.subscription, assessment.open_question()?)))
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
        self.assessments.iter().map(move |assessment| {
            let findings = by_subscription.remove(&Some(assessment.subscription.id));
            (assessment, findings.unwrap_or_default())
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
                .filter(|assessment| assessment.forecast.pick.is_skipped())
                .count(),
            silenced: self.silenced.len(),
        }
    }

    pub fn totals(&self) -> Totals {
        let count = |test: fn(&Subscription) -> bool| {
            self.subscriptions()
                .filter(|subscription| test(subscription))
                .count()
        };
        let mut totals = Totals {
            with_strategy: count(|subscription| subscription.settings.strategy.is_some()),
            with_filter: count(|subscription| subscription.allow_tags().is_some()),
            unfiltered: count(|subscription| {
                subscription.strategy().ranks_every_tag() && subscription.selector.filter.is_open()
            }),
            pushes: 0,
            changes: 0,
            crossings: 0,
        };
        let mut pushes_by_package = HashMap::new();
        for assessment in &self.assessments {
            let Some(replay) = assessment.forecast.replayed() else {
                continue;
            };
            pushes_by_package.insert(
                assessment.subscription.image().package(),
                replay.pushes.values().sum::<usize>(),
            );
            totals.changes += replay.changes.len();
            totals.crossings += replay.crossings();
        }
        totals.pushes = pushes_by_package.values().sum();
        totals
    }
}
