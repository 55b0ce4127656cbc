//! The builds that Applications are set to run, by the controller or by hand, or that a rollback would set.

use std::sync::Arc;

use super::application::Application;
use super::commit::{CommitFacts, Whereabouts};
use super::gap::Gap;
use super::ids::SubscriptionId;
use super::image::{Image, Tag};
use super::origin::{Lineage, Origin, SourceRepository};
use super::policy::Policy;
use super::replay::Recorded;
use super::state::Health;
use super::subscription::Current;
use crate::text::Located;

/// One build of one of our images, in one Application.
#[derive(Clone, Debug)]
pub struct Deployed {
    pub application: Arc<Application>,
    /// Without a tag or a digest.
    pub image: Image,
    pub current: Current,
    /// `None` where no render shows them.
    pub containers: Option<usize>,
    /// The kind and name of each object that has them.
    pub workloads: Vec<(String, String)>,
    pub upkeep: Upkeep,
    pub policy: Option<Policy>,
    pub is_settings_only: bool,
}

/// What keeps a build up to date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Upkeep {
    /// It is this subscription's current tag, or runs beside it in the cluster.
    Controller(SubscriptionId),
    /// The Application tracks the image, and sets some containers to this other build.
    Beside(SubscriptionId),
    /// People do. Another Application tracks the image.
    Promoted,
    /// People do, and nothing tracks the image, so its tags may follow no scheme.
    Manual,
}

/// What the registry, or else the tag's name, tells of a deployed build.
#[derive(Clone, Debug, Default)]
pub struct Lookup {
    pub lineage: Lineage,
    pub origin: Option<Origin>,
    pub source: Option<SourceRepository>,
    /// Where the registry tells it, or the reference does.
    pub digest: Option<String>,
    pub missing: Option<MissingTag>,
    /// Why the registry did not answer.
    pub gap: Option<Gap>,
    /// Present for `where`.
    pub commit: Option<Arc<CommitFacts>>,
}

impl Lookup {
    /// The registry or GitHub was asked, and did not answer.
    pub fn has_failed(&self) -> bool {
        self.gap.is_some()
            || self
                .source
                .as_ref()
                .is_some_and(SourceRepository::has_failed)
    }
}

/// The registry does not have the tag, or not what it points at.
#[derive(Clone, Debug)]
pub struct MissingTag {
    /// One that differs by a single character.
    pub meant: Option<Tag>,
    /// It is still listed, and cannot be pulled.
    pub is_listed: bool,
}

/// A deployed build, with all that was worked out for it.
#[derive(Clone, Debug)]
pub struct AssessedBuild {
    pub deployed: Deployed,
    pub lookup: Lookup,
    /// The build that it replaces in the base revision, or that it was there.
    pub before: Option<Arc<AssessedBuild>>,
    /// There is a base, and its Application did not have this build.
    pub is_set_by_change: bool,
    /// It is from a branch outside the policy.
    pub is_forbidden: bool,
    pub health: Health,
    /// For a report, where git's log holds it.
    pub recorded: Option<Recorded>,
    /// Present for `where`.
    pub whereabouts: Option<Whereabouts>,
}

impl Deployed {
    pub fn subscription(&self) -> Option<SubscriptionId> {
        match self.upkeep {
            Upkeep::Controller(id) | Upkeep::Beside(id) => Some(id),
            Upkeep::Promoted | Upkeep::Manual => None,
        }
    }

    /// The Application runs the image and does not track it.
    pub fn is_pinned(&self) -> bool {
        self.subscription().is_none()
    }

    /// `application/image`
    pub fn name(&self) -> String {
        format!(
            "{}/{}",
            self.application.name,
            crate::text::paths::name(&self.image.name)
        )
    }
}

/// A tag that a rollback script has saved as good.
#[derive(Clone, Debug)]
pub struct SavedTag {
    pub key: String,
    pub tag: Located<String>,
    /// What the key can mean. Only a key with exactly one meaning can be checked.
    pub subscriptions: Vec<SubscriptionId>,
    /// There is a base, and the change does not edit the file.
    pub is_left_alone: bool,
}
