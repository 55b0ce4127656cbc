//! What a clean-up must leave of one package.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::gap::Gap;
use super::image::{PackageName, Tag};
use super::pushes::{Push, Pushes};

/// Why a version is kept. Most name the image of an Application, as `application/alias`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum KeepReason {
    Current(String),
    Running,
    Picked(String),
    Pinned(String),
    SavedAsGood,
    Rollback(String),
    /// In this file.
    Named(String),
    /// It is a platform's image, or an attestation, in the index of this digest.
    PartOf(String),
    /// It signs or describes this digest.
    AttachedTo(String),
}

#[derive(Debug)]
pub struct KeptVersion {
    pub digest: String,
    pub tags: Vec<Tag>,
    pub reasons: BTreeSet<KeepReason>,
}

#[derive(Debug)]
pub struct Retention {
    /// Newest first.
    pub kept: Vec<KeptVersion>,
    /// All that the package has, the kept ones included.
    pub versions: Arc<Pushes>,
    /// What a round would cost the controller once the rest is gone.
    pub requests_after: usize,
}

#[derive(Debug)]
pub struct PackageSummary {
    pub name: PackageName,
    pub versions: Option<usize>,
    /// What a round costs the controller.
    pub requests: usize,
    pub retention: Result<Retention, Gap>,
}

impl Retention {
    pub fn rest(&self) -> impl Iterator<Item = &Push> {
        let kept: BTreeSet<&str> = self
            .kept
            .iter()
            .map(|version| version.digest.as_str())
            .collect();
        self.versions
            .list
            .iter()
            .filter(move |version| !kept.contains(&*version.digest))
    }
}
