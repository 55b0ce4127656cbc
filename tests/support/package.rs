//! A list of pushes, turned into the manifests, blobs, tags and versions that a registry would hold.

use std::collections::{BTreeMap, HashMap};

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

const OCI: MediaTypes = MediaTypes {
    index: "application/vnd.oci.image.index.v1+json",
    manifest: "application/vnd.oci.image.manifest.v1+json",
    config: "application/vnd.oci.image.config.v1+json",
};
const DOCKER: MediaTypes = MediaTypes {
    index: "application/vnd.docker.distribution.manifest.list.v2+json",
    manifest: "application/vnd.docker.distribution.manifest.v2+json",
    config: "application/vnd.docker.container.image.v1+json",
};

#[derive(Clone, Copy)]
struct MediaTypes {
    index: &'static str,
    manifest: &'static str,
    config: &'static str,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    #[default]
    Oci,
    Docker,
    OciIndex,
    DockerList,
    Signature,
    HelmChart,
    BuildCache,
}

/// One push, as the files in `tests/data` write it.
#[derive(Clone, Debug, Deserialize)]
pub struct Push {
    pub tags: Vec<String>,
    pub pushed: Timestamp,
    #[serde(default)]
    pub kind: Kind,
    #[serde(default)]
    pub attested: bool,
    #[serde(default)]
    pub labels: Map<String, Value>,
    /// With `ref` and `revision`.
    pub provenance: Option<Value>,
    /// Each platform's `created`, or null.
    #[serde(default)]
    pub builds: Map<String, Value>,
}

impl Push {
    pub fn new(tags: &str, pushed: Timestamp, built: impl ToString) -> Self {
        Self {
            tags: tags.split_whitespace().map(str::to_owned).collect(),
            pushed,
            kind: if tags.ends_with(".sig") {
                Kind::Signature
            } else {
                Kind::Oci
            },
            attested: false,
            labels: Map::new(),
            provenance: None,
            builds: Map::from_iter([("linux/amd64".to_owned(), built.to_string().into())]),
        }
    }
}

pub type Packages = BTreeMap<String, Vec<Push>>;

pub fn incident() -> Packages {
    serde_json::from_str(&super::read_project_file("tests/data/incident.json")).unwrap()
}

/// A day apart, ending on 2026-08-20. Names on one line share a digest, and ` @TIME` dates the build.
pub fn daily(lines: &[impl AsRef<str>]) -> Vec<Push> {
    let last: Timestamp = "2026-08-20T10:00:00Z".parse().unwrap();
    let push = |(age, line): (usize, &str)| {
        let pushed = last - SignedDuration::from_hours(24 * age as i64);
        line.split_once(" @").map_or_else(
            || Push::new(line, pushed, pushed),
            |(tags, at)| Push::new(tags, pushed, at),
        )
    };
    lines
        .iter()
        .map(AsRef::as_ref)
        .rev()
        .enumerate()
        .map(push)
        .rev()
        .collect()
}

/// One day's push in a scenario: a line for [`daily`], or a table that overrides fields of a [`Push`].
#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum Build {
    Line(String),
    Table(Map<String, Value>),
}

pub fn pushes(builds: &[Build]) -> Vec<Push> {
    let line = |build: &Build| match build {
        Build::Line(line) => line.clone(),
        Build::Table(_) => String::new(),
    };
    let mut pushes = daily(&builds.iter().map(line).collect::<Vec<_>>());
    for (push, build) in pushes.iter_mut().zip(builds) {
        let Build::Table(overrides) = build else {
            continue;
        };
        let pushed = overrides
            .get("pushed")
            .cloned()
            .unwrap_or(json!(push.pushed));
        let mut fields = json!({"pushed": pushed, "builds": {"linux/amd64": pushed}});
        fields.as_object_mut().unwrap().extend(overrides.clone());
        *push = serde_json::from_value(fields).unwrap();
    }
    pushes
}

/// Attested buildx indexes, ending on 2026-08-20. One in ten is from `main` and the rest are from `develop`.
pub fn busy(builds: usize, minutes_apart: i64) -> Vec<Push> {
    let last: Timestamp = "2026-08-20T22:00:00Z".parse().unwrap();
    let push = |age: usize| {
        let pushed = last - SignedDuration::from_mins(minutes_apart * age as i64);
        let tag = format!(
            "{}-{}",
            if age % 10 == 6 { "main" } else { "develop" },
            &sha256(&age.to_le_bytes())[7..16]
        );
        Push {
            kind: Kind::OciIndex,
            attested: true,
            ..Push::new(&tag, pushed, pushed - SignedDuration::from_mins(2))
        }
    };
    (0..builds).rev().map(push).collect()
}

pub fn newest<'a>(pushes: &'a [Push], prefix: &str) -> &'a str {
    pushes
        .iter()
        .rev()
        .flat_map(|push| &push.tags)
        .find(|tag| tag.starts_with(prefix))
        .unwrap()
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes)
        .iter()
        .fold("sha256:".to_owned(), |text, byte| {
            text + &format!("{byte:02x}")
        })
}

pub struct Version {
    pub digest: String,
    pub pushed: Timestamp,
    pub tags: Vec<String>,
}

#[derive(Default)]
pub struct Package {
    /// Oldest first, like `versions`.
    pub tags: Vec<String>,
    pub digests: HashMap<String, String>,
    /// Each digest's media type and bytes.
    pub content: HashMap<String, (&'static str, Vec<u8>)>,
    pub versions: Vec<Version>,
}

impl Package {
    pub fn new(pushes: &[Push]) -> Self {
        let mut in_order: Vec<&Push> = pushes.iter().collect();
        in_order.sort_by_key(|push| push.pushed);
        let mut package = Self::default();
        in_order.into_iter().for_each(|push| package.push(push));
        package
    }

    pub fn push(&mut self, push: &Push) {
        let digest = self.upload(push)["digest"].as_str().unwrap().to_owned();
        for tag in &push.tags {
            match self.digests.insert(tag.clone(), digest.clone()) {
                Some(_) => self
                    .versions
                    .iter_mut()
                    .for_each(|version| version.tags.retain(|other| other != tag)),
                None => self.tags.push(tag.clone()),
            }
        }
        self.versions
            .last_mut()
            .unwrap()
            .tags
            .clone_from(&push.tags);
    }

    fn upload(&mut self, push: &Push) -> Value {
        let types = if matches!(push.kind, Kind::Docker | Kind::DockerList) {
            DOCKER
        } else {
            OCI
        };
        let mut children = Vec::new();
        match push.kind {
            Kind::Signature => {
                return self.image(
                    push,
                    types,
                    json!({"os": "", "architecture": "", "created": "0001-01-01T00:00:00Z"}),
                );
            }
            Kind::HelmChart => {
                let types = MediaTypes {
                    config: "application/vnd.cncf.helm.config.v1+json",
                    ..types
                };
                return self.image(push, types, json!({"name": "chart"}));
            }
            Kind::BuildCache => {
                children.push(self.blob(
                    "application/vnd.buildkit.cacheconfig.v0",
                    &json!([self.versions.len()]),
                ));
            }
            Kind::Oci | Kind::Docker | Kind::OciIndex | Kind::DockerList => {}
        }
        let attestation = (push.attested || push.provenance.is_some())
            .then(|| ("unknown/unknown".to_owned(), Value::Null));
        for (platform, created) in push.builds.clone().into_iter().chain(attestation) {
            let platform: Value = ["os", "architecture", "variant"]
                .into_iter()
                .zip(platform.split('/'))
                .collect();
            let mut config = platform.clone();
            if !created.is_null() {
                config["created"] = created;
            }
            let mut child = self.image(push, types, config);
            if matches!(push.kind, Kind::Oci | Kind::Docker) {
                return child;
            }
            child["platform"] = platform;
            children.push(child);
        }
        self.manifest(push, types.index, json!({"manifests": children}))
    }

    fn image(&mut self, push: &Push, types: MediaTypes, mut config: Value) -> Value {
        // Builds that are otherwise alike must not share a digest.
        config["author"] = self.versions.len().to_string().into();
        if !push.labels.is_empty() {
            config["config"] = json!({"Labels": push.labels});
        }
        let provenance = push.provenance.as_ref().filter(|_| config["os"] == "unknown").map(|git| {
    let predicate = json!({
        "buildDefinition": {"internalParameters": {"github_ref": git["ref"], "github_event_name": git["event"]}},
        "runDetails": {"metadata": {"buildkit_metadata": {"vcs": {"revision": git["revision"], "source": "https://github.com/acme/web"}}}},
    });
    let mut layer = self.blob("application/vnd.in-toto+json", &json!({"predicate": predicate}));
    layer["annotations"] = json!({"in-toto.io/predicate-type": "https://slsa.dev/provenance/v1"});
    layer
});
        let config = self.blob(types.config, &config);
        self.manifest(
            push,
            types.manifest,
            json!({"config": config, "layers": Vec::from_iter(provenance)}),
        )
    }

    fn manifest(&mut self, push: &Push, media_type: &'static str, mut fields: Value) -> Value {
        (fields["schemaVersion"], fields["mediaType"]) = (2.into(), media_type.into());
        let descriptor = self.blob(media_type, &fields);
        let digest = descriptor["digest"].as_str().unwrap().to_owned();
        self.versions.push(Version {
            digest,
            pushed: push.pushed,
            tags: Vec::new(),
        });
        descriptor
    }

    fn blob(&mut self, media_type: &'static str, body: &Value) -> Value {
        let bytes = body.to_string().into_bytes();
        let descriptor =
            json!({"mediaType": media_type, "digest": sha256(&bytes), "size": bytes.len()});
        self.content.insert(sha256(&bytes), (media_type, bytes));
        descriptor
    }
}
