//! The branches that a build comes from, which a policy can then be held against.

use std::collections::BTreeSet;

use super::origin::Origin;
use super::policy::Policy;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lineage {
    /// `None` where nothing tells. Empty where the commit is known, and no allowed branch holds it.
    pub branches: Option<BTreeSet<String>>,
    /// Other names under which a policy may list it, such as `version` or `api-main`.
    pub aliases: BTreeSet<String>,
}

/// How a build stands with a branch policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Allowed,
    /// With the branches that it comes from.
    Forbidden(BTreeSet<String>),
    Unknown,
}

impl Lineage {
    pub fn of_branch(branch: &str) -> Self {
        Self {
            branches: Some([branch.to_owned()].into()),
            aliases: BTreeSet::new(),
        }
    }

    /// Where names do not tell, the origin that was looked up does.
    pub fn or_origin(self, origin: Option<&Origin>) -> Self {
        Self {
            branches: self.branches.or_else(|| Some(origin?.branches.clone())),
            ..self
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.branches.iter().flatten()
    }

    pub fn standing(&self, policy: &Policy) -> Standing {
        if self
            .names()
            .chain(&self.aliases)
            .any(|name| policy.allows(name))
        {
            return Standing::Allowed;
        }
        self.branches
            .clone()
            .map_or(Standing::Unknown, Standing::Forbidden)
    }

    pub fn is_forbidden_by(&self, policy: &Policy) -> bool {
        matches!(self.standing(policy), Standing::Forbidden(_))
    }
}
