//! When each of a package's digests was pushed, as far as that has been read.

use std::collections::{HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::image::Tag;

/// How far a builder's clock may run ahead of the registry's.
pub const CLOCK_SKEW: SignedDuration = SignedDuration::from_hours(1);
/// 2000-01-01. Build tools pin dates to the years 1, 1970 and 1980.
pub const EARLIEST_REAL_DATE: Timestamp = Timestamp::constant(946_684_800, 0);
/// Digests that were pushed together may be listed slightly out of order.
const ORDER_TOLERANCE: SignedDuration = SignedDuration::from_mins(5);

/// What GitHub calls a package version. Snapshots store it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Push {
    /// GitHub's, by which a version is deleted.
    #[serde(skip)]
    pub id: Option<u64>,
    pub digest: Tag,
    pub pushed: Timestamp,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<Tag>,
}

#[derive(Debug, Default)]
pub struct Pushes {
    /// Newest first.
    pub list: Vec<Push>,
    pub is_complete: bool,
    /// Whether they arrived newest first, so that the unread ones are older.
    pub is_ordered: bool,
    by_tag: HashMap<Tag, usize>,
}

impl Pushes {
    pub fn new(mut list: Vec<Push>, is_complete: bool) -> Self {
        // A push while we page shifts an older one onto the next page as well.
        let mut seen = HashSet::new();
        list.retain(|push| seen.insert(push.digest.clone()));
        let is_ordered = is_newest_first(&list);
        if !is_ordered {
            list.reverse();
        }
        list.sort_by_key(|push| std::cmp::Reverse(push.pushed));

        let mut by_tag = HashMap::new();
        for (index, push) in list.iter().enumerate() {
            for tag in &push.tags {
                by_tag.entry(tag.clone()).or_insert(index);
            }
        }
        Self {
            list,
            is_complete,
            is_ordered,
            by_tag,
        }
    }

    pub fn of(&self, tag: &str) -> Option<&Push> {
        self.list.get(*self.by_tag.get(tag)?)
    }

    pub fn pushed(&self, tag: &str) -> Option<Timestamp> {
        self.of(tag).map(|push| push.pushed)
    }

    /// Those made by `time`, or all of them; newest first.
    pub fn until(&self, time: Option<Timestamp>) -> impl Iterator<Item = &Push> {
        self.list
            .iter()
            .filter(move |push| time.is_none_or(|time| push.pushed <= time))
    }

    /// Whether every push made at or after `time` is here.
    pub fn reaches(&self, time: Timestamp) -> bool {
        let goes_past_it = self.list.last().is_some_and(|oldest| oldest.pushed < time);
        self.is_complete || self.is_ordered && goes_past_it
    }
}

fn is_newest_first(list: &[Push]) -> bool {
    let mut oldest = Timestamp::MAX;
    list.iter().all(|push| {
        oldest = oldest.min(push.pushed);
        oldest.duration_until(push.pushed) <= ORDER_TOLERANCE
    })
}
