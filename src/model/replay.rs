//! The tags that led over a period: under today's settings, or as git recorded them.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::image::Tag;
use super::inventory::{Counts, Inventory};
use super::policy::Policy;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub start: Timestamp,
    pub end: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Replay {
    /// The pick as the period began.
    pub opening: Option<TagPeriod>,
    pub changes: Vec<TagPeriod>,
    /// Tags pushed in the period, by family.
    pub pushes: Counts,
}

/// What git's log holds of one image.
#[derive(Clone, Debug)]
pub struct Recorded {
    pub period: Replay,
    /// The period of the same length before it, where the log reaches that far.
    pub earlier: Option<Replay>,
    /// The repository's address for a browser.
    pub address: Option<String>,
}

/// A stretch of time during which one tag was the pick.
#[derive(Clone, Debug)]
pub struct TagPeriod {
    pub tag: Tag,
    /// The tag before it.
    pub replaced: Option<Tag>,
    /// The commit that wrote it, where it comes from git's log.
    pub commit: Option<String>,
    pub from: Timestamp,
    pub until: Timestamp,
    pub branches: BTreeSet<String>,
    pub is_forbidden: bool,
    /// It took over from a tag of another branch.
    pub crosses: bool,
}

impl Period {
    /// The period of the same length that ends as this one starts.
    pub fn earlier(self) -> Self {
        let start = self
            .start
            .saturating_sub(self.start.duration_until(self.end));
        Self {
            start: start.unwrap_or(Timestamp::MIN),
            end: self.start,
        }
    }

    pub fn contains(&self, time: Timestamp) -> bool {
        self.start < time && time <= self.end
    }
}

impl Replay {
    /// `leaders` are the tags in turn, each with its start and its commit. One at the period's start opens it.
    pub fn new(
        period: Period,
        leaders: Vec<(Timestamp, Tag, Option<String>)>,
        policy: Option<&Policy>,
        inventory_of: impl Fn(&str) -> Arc<Inventory>,
    ) -> Self {
        let mut tag_periods: Vec<TagPeriod> = Vec::new();
        let mut last_branches = BTreeSet::new();
        for (from, tag, commit) in leaders {
            if let Some(previous) = tag_periods.last_mut() {
                previous.until = from;
            }
            let inventory = inventory_of(&tag);
            let branches = inventory.branches(&tag);
            let crosses = !branches.is_empty()
                && !last_branches.is_empty()
                && branches.is_disjoint(&last_branches);
            if !branches.is_empty() {
                last_branches.clone_from(&branches);
            }
            let is_forbidden = inventory.forbidden(&tag, policy).is_some();
            let replaced = tag_periods.last().map(|previous| previous.tag.clone());
            tag_periods.push(TagPeriod {
                tag,
                replaced,
                commit,
                from,
                until: period.end,
                branches,
                is_forbidden,
                crosses,
            });
        }
        let has_opening = tag_periods
            .first()
            .is_some_and(|first| first.from == period.start);
        Self {
            opening: has_opening.then(|| tag_periods.remove(0)),
            changes: tag_periods,
            pushes: Counts::new(),
        }
    }

    pub fn tag_periods(&self) -> impl Iterator<Item = &TagPeriod> {
        self.opening.iter().chain(&self.changes)
    }

    pub fn crossings(&self) -> usize {
        self.changes
            .iter()
            .filter(|tag_period| tag_period.crosses)
            .count()
    }

    pub fn time_forbidden(&self) -> SignedDuration {
        self.tag_periods()
            .filter(|tag_period| tag_period.is_forbidden)
            .map(TagPeriod::length)
            .sum()
    }
}

impl TagPeriod {
    pub fn length(&self) -> SignedDuration {
        self.from.duration_until(self.until)
    }
}

/// A report's figures for the Applications that share a policy.
#[derive(Debug)]
pub struct ScopeSummary {
    pub policy: Option<Policy>,
    pub applications: Vec<String>,
    pub period: Activity,
    /// `None` unless git's log covers it for every image that `period` counts.
    pub earlier: Option<Activity>,
    /// How many images count by their replay, since git does not hold their tags.
    pub replayed: usize,
}

#[derive(Debug, Default)]
pub struct Activity {
    pub deployments: usize,
    /// Summed over the images.
    pub time_forbidden: SignedDuration,
    /// From a build's push to the commit that wrote it.
    pub median_wait: Option<SignedDuration>,
}
