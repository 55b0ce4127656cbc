//! Where a build came from.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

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
