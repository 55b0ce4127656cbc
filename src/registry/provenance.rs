//! What labels and buildx's provenance say of a build. All of it is untrusted text.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::Claims;
use crate::model::image::is_digest;

const LONGEST_CLAIM: usize = 300;

fn claim(value: Option<&Value>) -> Option<String> {
    value?
        .as_str()
        .filter(|text| (1..=LONGEST_CLAIM).contains(&text.len()))
        .map(str::to_owned)
}

fn commit(value: Option<&Value>) -> Option<String> {
    claim(value).filter(|id| {
        (7..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

pub fn in_labels(config: &Value) -> Claims {
    let label =
        |name: &str| config["config"]["Labels"].get(format!("org.opencontainers.image.{name}"));
    Claims {
        name: claim(label("version")),
        commit: commit(label("revision")),
        source: claim(label("source")),
        event: None,
    }
}

/// The digest of the provenance among an attestation's layers. The others are SBOMs, and large.
pub fn layer_in(manifest: &Value) -> Option<&str> {
    let is_provenance = |layer: &&Value| {
        let kind = layer["annotations"]["in-toto.io/predicate-type"].as_str();
        kind.is_some_and(|kind| kind.starts_with("https://slsa.dev/provenance/"))
    };
    manifest["layers"].as_array()?.iter().find(is_provenance)?["digest"]
        .as_str()
        .filter(|digest| is_digest(digest))
}

/// In SLSA's version 1, or else 0.2. A build from a Git context has a `configSource` in place of `vcs`.
pub fn in_statement(statement: &Value) -> Claims {
    const WORKFLOW: [&str; 2] = [
        "/buildDefinition/internalParameters",
        "/invocation/environment",
    ];
    const VCS: [&str; 2] = [
        "/runDetails/metadata/buildkit_metadata/vcs",
        "/metadata/https:~1~1mobyproject.org~1buildkit@v1#metadata/vcs",
    ];
    const CONTEXT: [&str; 2] = [
        "/buildDefinition/externalParameters/configSource",
        "/invocation/configSource",
    ];
    let field = |blocks: [&str; 2], name: &str| {
        blocks
            .into_iter()
            .find_map(|block| statement["predicate"].pointer(block)?.pointer(name))
    };
    let of_workflow = || {
        Some(format!(
            "https://github.com/{}",
            claim(field(WORKFLOW, "/github_repository"))?
        ))
    };
    Claims {
        name: claim(field(WORKFLOW, "/github_ref")),
        event: claim(field(WORKFLOW, "/github_event_name")),
        commit: commit(field(VCS, "/revision").or(field(CONTEXT, "/digest/sha1"))),
        source: claim(field(VCS, "/source").or(field(CONTEXT, "/uri"))).or_else(of_workflow),
    }
}

/// What was looked up about the origins of a package's builds. Snapshots store it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OriginFacts {
    /// By the digest of the attestation.
    pub provenance: BTreeMap<String, Claims>,
    /// Whether the branch holds the commit, by `owner/repository branch commit`.
    pub comparisons: BTreeMap<String, bool>,
}

impl OriginFacts {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
