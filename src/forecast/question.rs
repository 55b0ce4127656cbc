use jiff::Timestamp;

use crate::model::{
    CustomFamily, Filter, Gap, Image, PackageName, Pick, Purpose, Skip, Subscription,
};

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
