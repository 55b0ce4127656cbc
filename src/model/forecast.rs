//! What the registry tells about one subscription.

use std::sync::Arc;

use jiff::Timestamp;

use super::commit::{self, CommitFacts};
use super::controller::Release;
use super::deployed::MissingTag;
use super::family::CustomFamily;
use super::gap::Gap;
use super::image::Tag;
use super::inventory::Inventory;
use super::origin::{Lineage, Origin, SourceRepository};
use super::pick::Pick;
use super::replay::Replay;
use super::selection::{Catalog, Selection};

#[derive(Clone, Debug)]
pub struct Forecast {
    pub pick: Pick,
    /// The pick without `allow-tags`.
    pub unfiltered: Pick,
    /// Present once the package's tags have been listed.
    pub evidence: Option<Arc<Evidence>>,
    /// Present for a report.
    pub replay: Option<Result<Replay, Gap>>,
    pub pick_origin: Option<Origin>,
    pub current_origin: Option<Origin>,
    pub source: Option<SourceRepository>,
    /// Present for `where`.
    pub commit: Option<Arc<CommitFacts>>,
}

#[derive(Debug)]
pub struct Evidence {
    pub inventory: Arc<Inventory>,
    pub catalog: Catalog,
    /// Empty where the pick is unknown.
    pub selection: Selection,
    pub advice: Advice,
    pub missing_current: Option<MissingTag>,
    /// Why the origin of the pick, or of the current tag, was not read.
    pub origin_failure: Option<Gap>,
    pub current_built: Option<Timestamp>,
    /// Present where a moving tag wins.
    pub without_moving_tags: Option<Pick>,
    /// The newest controller that would pick otherwise, and its pick.
    pub other_release: Option<(Release, Option<Tag>)>,
}

/// Filters worth proposing.
#[derive(Clone, Debug, Default)]
pub struct Advice {
    pub options: Vec<Suggestion>,
    /// What makes the one option the right one. Without it, a person must choose.
    pub basis: Option<AdviceBasis>,
}

#[derive(Clone, Copy, Debug)]
pub enum AdviceBasis {
    Policy,
    Siblings,
    OnlyFamily,
}

#[derive(Clone, Debug)]
pub struct Suggestion {
    pub filter: String,
    /// The families that it admits.
    pub families: Vec<String>,
    /// What it would deploy, where that was tried.
    pub pick: Option<Tag>,
}

impl Advice {
    pub fn chosen(&self) -> Option<&Suggestion> {
        self.basis?;
        self.options.first().filter(|option| option.pick.is_some())
    }
}

impl Forecast {
    /// The evidence, where it settled the pick.
    pub fn settled_evidence(&self) -> Option<&Evidence> {
        self.evidence.as_deref().filter(|_| self.pick.is_settled())
    }

    pub fn inventory(&self) -> Option<&Inventory> {
        Some(&self.evidence.as_ref()?.inventory)
    }

    /// Of the pick or the current tag, with the origin that was looked up for it.
    pub fn lineage(
        &self,
        tag: &str,
        origin: Option<&Origin>,
        families: &[CustomFamily],
    ) -> Lineage {
        let known = self.evidence.as_ref().map(|evidence| &evidence.inventory);
        Inventory::holding(tag, known, families)
            .lineage(tag)
            .or_origin(origin)
    }

    pub fn lineage_of_pick(&self, families: &[CustomFamily]) -> Option<Lineage> {
        Some(self.lineage(self.pick.tag()?, self.pick_origin.as_ref(), families))
    }

    pub fn origin_failure(&self) -> Option<&Gap> {
        self.evidence.as_ref()?.origin_failure.as_ref()
    }

    /// The tag itself or, for a commit that is no tag, its best build.
    pub fn tag_meant<'a>(&'a self, asked: &'a str) -> &'a str {
        let Some(evidence) = self
            .evidence
            .as_ref()
            .filter(|evidence| commit::is_commit(asked) && !evidence.inventory.contains(asked))
        else {
            return asked;
        };
        let builds = evidence.inventory.builds_of(asked);
        let best = evidence
            .selection
            .candidates()
            .find(|tag| builds.contains(tag));
        best.or_else(|| {
            evidence
                .inventory
                .tags
                .iter()
                .rfind(|tag| builds.contains(tag))
        })
        .map_or(asked, |tag| tag)
    }

    pub fn replayed(&self) -> Option<&Replay> {
        self.replay.as_ref()?.as_ref().ok()
    }
}

impl From<Pick> for Forecast {
    fn from(pick: Pick) -> Self {
        Self {
            unfiltered: pick.clone(),
            pick,
            evidence: None,
            replay: None,
            pick_origin: None,
            current_origin: None,
            source: None,
            commit: None,
        }
    }
}
