//! Where a build came from, and how that stands with a policy.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::policy::Policy;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Origin {
    /// Empty where the commit is known, and no allowed branch holds it.
    pub branches: BTreeSet<String>,
    pub commit: Option<String>,
    pub basis: OriginBasis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum OriginBasis {
    Tag,
    Digest,
    Attestation,
    Label,
    Commit,
}

/// What a build says of itself, in its labels or its provenance. Snapshots store it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Claims {
    /// The `version` label, or the git ref of a provenance.
    pub name: Option<String>,
    pub commit: Option<String>,
    pub source: Option<String>,
    /// The event that started the workflow, in a provenance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<String>,
}

/// The repository that a build names as its source.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceRepository {
    /// `owner/name` on GitHub.
    pub name: String,
    /// Why GitHub did not say which branches hold the commit, if it was asked and did not.
    pub silence: Option<Silence>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Silence {
    /// No token may read the repository.
    Refused,
    /// The request failed.
    Failed,
}

impl SourceRepository {
    pub fn has_failed(&self) -> bool {
        self.silence == Some(Silence::Failed)
    }
}

impl Claims {
    /// buildx copies `GITHUB_REF`, which is the workflow's ref (util/ghutil/ghutil.go in v0.30.0). Only
    /// under these events is it the code's too. metadata-action's labels have the same source.
    pub fn has_ref_of_code(&self) -> bool {
        matches!(self.event.as_deref(), None | Some("push" | "pull_request"))
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The branches that a build comes from, which a policy can then be held against.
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
