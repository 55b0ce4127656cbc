//! A way for a forbidden build to reach an Application. `gate/` finds them, and rules word them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::application::Application;
use super::ids::SubscriptionId;
use super::policy::Policy;

#[derive(Clone, Debug)]
pub struct Breach {
    pub kind: BreachKind,
    /// The one that is exposed, which may be another than the one that tracks the image.
    pub application: Arc<Application>,
    /// The build, or a tag that the branch would push.
    pub tag: String,
    pub branches: BTreeSet<String>,
    pub limit: Limit,
    /// The base was not exposed in this way. Always true without a base.
    pub is_new: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BreachKind {
    /// Containers are set to the build.
    Runs,
    /// The build is the pick.
    Arrives,
    /// The tag competes, or would once it is pushed.
    Admits(Witness),
}

/// What kind of tag shows that a filter admits a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Witness {
    Pushed,
    /// It is made up, for a branch that the package, the policy or a filter names.
    MadeUp,
    /// It is made up, for a branch that nobody has heard of, so the filter is open.
    AnyBranch,
}

/// What says which branches may deploy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Limit {
    Stated(Policy),
    /// No policy is stated, so the branches that the base admitted or ran stand in for one.
    AsBefore(Option<Policy>),
}

impl Limit {
    pub fn stated(&self) -> Option<&Policy> {
        match self {
            Self::Stated(policy) => Some(policy),
            Self::AsBefore(_) => None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Breaches {
    /// By the subscription whose settings let them in. What is new comes first, and then the most telling.
    pub of_settings: HashMap<SubscriptionId, Vec<Breach>>,
    /// By the position of the deployed build.
    pub of_builds: HashMap<usize, Breach>,
    /// The positions of the builds that a change sets, and that a failed lookup might have shown to be forbidden.
    pub undecided: HashSet<usize>,
    /// For each subscription of an Application that the base has: the branches that it admits, and those
    /// that the base admitted.
    pub admitted: HashMap<SubscriptionId, [BTreeSet<String>; 2]>,
}
