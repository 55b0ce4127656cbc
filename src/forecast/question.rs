//! What is asked of the registry, and for which time.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;

use crate::model::{
    CustomFamily, Filter, Gap, Image, PackageName, Pick, Purpose, PushTimesFailure, Skip,
    Subscription, Tag,
};
use crate::registry::Package;

pub struct Question<'a> {
    pub subscription: &'a Subscription,
    /// Why the registry is not to be asked.
    pub skip: Option<Skip>,
    /// It is of the base revision, so it needs no advice and no second pick.
    pub is_of_base: bool,
}

#[derive(Clone)]
pub struct Options {
    /// When the registry's contents are from.
    pub now: Timestamp,
    /// A time in the past to answer for.
    pub at: Option<Timestamp>,
    /// How many of the newest pushes count as recent.
    pub recent: usize,
    pub is_exhaustive: bool,
    /// Reads come from a snapshot and cost nothing.
    pub is_recorded: bool,
    /// A query wants runners-up too, and a report a replay.
    pub purpose: Purpose,
    pub families: Vec<CustomFamily>,
    /// Tags to answer for as if they had just been built and pushed.
    pub pushed: Vec<Image>,
    /// A tag whose fate a query wants to know.
    pub asked_tag: Option<String>,
    /// The commit that `where` asks about.
    pub asked_commit: Option<String>,
}

impl<'a> Question<'a> {
    pub fn new(subscription: &'a Subscription) -> Self {
        Self {
            subscription,
            skip: subscription.is_settings_only.then_some(Skip::SettingsOnly),
            is_of_base: false,
        }
    }

    /// The package to ask, or the answer that needs none.
    pub(super) fn plan(&self, is_offline: bool) -> Result<PackageName, Box<Pick>> {
        let subscription = self.subscription;
        if let Some(blocker) = subscription.blocker() {
            return Err(Pick::Blocked(blocker).into());
        }
        if let Some(skip) = self.skip {
            return Err(Pick::Skipped(skip).into());
        }
        let package = subscription
            .image()
            .package()
            .filter(|_| subscription.is_certain());
        let package = package.ok_or(Pick::Unknown(Gap::TemplatedSettings))?;
        if is_offline {
            return Err(Pick::Skipped(Skip::Offline).into());
        }
        if let Some(mode) = &subscription.sort_mode {
            return Err(Pick::Unknown(Gap::SortMode(mode.value.to_string())).into());
        }
        // Last, since compiling a filter costs too much to do where no tag will meet it.
        match &subscription.selector.filter {
            Filter::Pattern(pattern) if pattern.compiled().is_none() => {
                Err(Pick::Unknown(Gap::FilterTooLarge).into())
            }
            _ => Ok(package),
        }
    }
}

/// A package's tags as they stood at some time.
#[derive(Clone, Debug)]
pub struct ExistingTags {
    pub tags: Arc<[Tag]>,
    /// Those that the pushes do not show yet, and that may have come later.
    pub undated: HashSet<Tag>,
}

impl ExistingTags {
    /// Needs push times unless `time` is `None`, which means now. Build dates never stand in for them.
    pub async fn at(package: &Package, time: Option<Timestamp>) -> Result<Self, Gap> {
        let Some(time) = time else {
            return Ok(Self {
                tags: package.tags.clone(),
                undated: HashSet::new(),
            });
        };
        let unknown = |failure| Gap::NoPushTimes { at: time, failure };
        let pushes = package
            .pushes_until(|pushes| pushes.reaches(time))
            .await
            .map_err(unknown)?;
        if !pushes.reaches(time) {
            return Err(unknown(PushTimesFailure::PagesMissing));
        }
        let existed = |tag: &&Tag| pushes.pushed(tag).is_none_or(|pushed| pushed <= time);
        // Tags are listed oldest first, so those before the last dated one are on unread pages.
        let last_dated = package
            .tags
            .iter()
            .rposition(|tag| pushes.of(tag).is_some());
        let first_doubtful = last_dated.filter(|_| !pushes.is_complete).unwrap_or(0);
        let undated = package.tags[first_doubtful..]
            .iter()
            .filter(|tag| pushes.of(tag).is_none());
        Ok(Self {
            tags: package.tags.iter().filter(existed).cloned().collect(),
            undated: undated.cloned().collect(),
        })
    }

    pub fn without(&self, is_left_out: impl Fn(&Tag) -> bool) -> Self {
        let kept = self.tags.iter().filter(|tag| !is_left_out(tag));
        Self {
            tags: kept.cloned().collect(),
            undated: self.undated.clone(),
        }
    }
}
