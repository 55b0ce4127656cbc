//! Manifests and config blobs, reduced to what selection looks at.

use serde::Deserialize;
use serde_json::Value;

use super::provenance;
use crate::model::image::is_digest;
use crate::model::{Artifact, Child, ImageConfig, Part, RegistryFailure};

pub const ACCEPT: &str = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.docker.distribution.manifest.v1+prettyjws";
const MOST_CHILDREN: usize = 256;

pub enum Manifest {
    Complete(Artifact),
    /// An image whose platform and date are in the config blob of this digest.
    NeedsConfig(String),
}

#[derive(Deserialize)]
struct Raw {
    config: Option<Descriptor>,
    manifests: Option<Vec<Descriptor>>,
    history: Option<Vec<History>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Descriptor {
    digest: String,
    #[serde(default)]
    media_type: String,
    #[serde(default)]
    platform: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct History {
    v1_compatibility: String,
}

pub fn parse(body: &[u8]) -> Result<Manifest, RegistryFailure> {
    let raw: Raw = serde_json::from_slice(body).map_err(|_| RegistryFailure::InvalidManifest)?;
    let mut descriptors = raw.config.iter().chain(raw.manifests.iter().flatten());
    if !descriptors.all(|descriptor| is_digest(&descriptor.digest)) {
        return Err(RegistryFailure::InvalidDigest);
    }
    let other = |what: &str| Manifest::Complete(Artifact::Other(what.to_owned()));
    if let Some(children) = raw.manifests {
        return index(children).map(Manifest::Complete);
    }
    if let Some(config) = raw.config {
        return Ok(match config.media_type.as_str() {
            "application/vnd.cncf.helm.config.v1+json" => other("a Helm chart"),
            "application/vnd.buildkit.cacheconfig.v0" => other("a build cache"),
            "application/vnd.oci.empty.v1+json" => other("an OCI artifact"),
            _ => Manifest::NeedsConfig(config.digest),
        });
    }
    let Some(history) = raw.history else {
        return Ok(other("an OCI artifact"));
    };
    Ok(
        match history
            .first()
            .map(|newest| parse_config(newest.v1_compatibility.as_bytes()))
        {
            Some(Artifact::Image(config)) => Manifest::Complete(Artifact::Schema1(config)),
            _ => other("a schema 1 manifest without history"),
        },
    )
}

/// Every item of an index. A manifest of another kind has none.
pub fn parts(body: &[u8]) -> Result<Vec<Part>, RegistryFailure> {
    let raw: Raw = serde_json::from_slice(body).map_err(|_| RegistryFailure::InvalidManifest)?;
    let part = |item: Descriptor| {
        // A build cache lists blobs, which are no versions.
        let is_leaf = ["image.manifest.v1", "manifest.v2", "layer", "cacheconfig"]
            .iter()
            .any(|kind| item.media_type.contains(kind));
        is_digest(&item.digest)
            .then_some(Part {
                digest: item.digest,
                may_have_parts: !is_leaf,
            })
            .ok_or(RegistryFailure::InvalidDigest)
    };
    raw.manifests.into_iter().flatten().map(part).collect()
}

fn index(descriptors: Vec<Descriptor>) -> Result<Artifact, RegistryFailure> {
    // A build cache lists any number of blobs, which have no platform.
    let lists_images = descriptors.iter().any(|child| child.platform.is_object());
    if lists_images && descriptors.len() > MOST_CHILDREN {
        return Err(RegistryFailure::TooManyChildren);
    }
    let child = |child: Descriptor| Child {
        platform: platform(&child.platform),
        digest: child.digest,
        artifact: None,
    };
    let children = descriptors.into_iter().map(child);
    Ok(Artifact::Index(
        children
            .filter(|child| !child.platform.is_empty())
            .collect(),
    ))
}

pub fn parse_config(body: &[u8]) -> Artifact {
    match serde_json::from_slice::<Value>(body) {
        Ok(config) => Artifact::Image(ImageConfig {
            platform: platform(&config),
            labels: provenance::in_labels(&config),
            created: config["created"].as_str().map(str::to_owned),
        }),
        Err(_) => Artifact::Other("an OCI artifact".to_owned()),
    }
}

fn platform(fields: &Value) -> String {
    let parts = ["os", "architecture", "variant"].map(|key| fields[key].as_str().unwrap_or(""));
    parts.join("/").trim_end_matches('/').to_owned()
}
