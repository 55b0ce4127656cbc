//! What a source renders, reduced to the places where a tag can matter and to the manifests of our kinds.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::model::RenderFailure;
use crate::model::image::Reference;
use crate::model::manifest::{Kind, objects};
use crate::text::paths;
use crate::text::yaml::{self, Node};

/// What every made-up tag holds. Any field with it is kept.
pub const PROBE_MARK: &str = "7091";
const CONTAINER_LISTS: [&str; 2] = ["containers", "initContainers"];
const LONGEST_REFERENCE: usize = 300;
/// The API groups of custom resources that never lead to Pods.
const WITHOUT_PODS: [&str; 17] = [
    "k8s.io",
    "cert-manager.io",
    "istio.io",
    "traefik.io",
    "traefik.containo.us",
    "external-secrets.io",
    "bitnami.com",
    "cilium.io",
    "linkerd.io",
    "konghq.com",
    "secrets-store.csi.x-k8s.io",
    "secrets.hashicorp.com",
    "onepassword.com",
    "gke.io",
    "cloud.google.com",
    "k8s.aws",
    "envoyproxy.io",
];
const KINDS_WITHOUT_PODS: [&str; 12] = [
    "ServiceMonitor",
    "PodMonitor",
    "PrometheusRule",
    "Probe",
    "ScaledObject",
    "TriggerAuthentication",
    "Application",
    "ApplicationSet",
    "AppProject",
    "ImageUpdater",
    "Route",
    "GrafanaDashboard",
];

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Objects {
    pub fields: Vec<TagField>,
    /// The kind of a custom resource from which an operator may create Pods.
    pub operated: Option<String>,
    /// The last part of each name that may be an image's, wherever it stands.
    pub mentioned: BTreeSet<String>,
    /// The Applications, sets and ImageUpdaters, each with what Helm printed after `# Source:`.
    #[serde(skip)]
    pub manifests: Vec<(Node, String)>,
}

/// A field of one object, which holds an image or may get a tag.
#[derive(Debug, Serialize, Deserialize)]
pub struct TagField {
    pub kind: String,
    pub name: String,
    pub role: FieldRole,
    pub text: String,
    /// The object states `replicas: 0`, and nothing scales it, so it has no Pod.
    pub is_scaled_to_zero: bool,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FieldRole {
    /// The image of the container of this name.
    Container(String),
    /// The value of the label of this name.
    Label(String),
    /// Any other field but an annotation, by its path.
    Other { path: String, is_operated: bool },
}

impl TagField {
    pub fn is_container(&self) -> bool {
        matches!(self.role, FieldRole::Container(_))
    }

    pub fn is_operated(&self) -> bool {
        matches!(
            self.role,
            FieldRole::Other {
                is_operated: true,
                ..
            }
        )
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (&self.kind, &self.name, &self.role) == (&other.kind, &other.name, &other.role)
    }
}

impl Objects {
    /// Whether it has nothing but names, images and the made-up tag. Any other text may be a secret.
    pub fn holds_only_images(&self) -> bool {
        let is_safe = |field: &TagField| match field.role {
            FieldRole::Container(_) | FieldRole::Label(_) => true,
            FieldRole::Other { is_operated, .. } => {
                !is_operated && field.kind != "Secret" && field.text.len() < LONGEST_REFERENCE
            }
        };
        self.manifests.is_empty() && self.fields.iter().all(is_safe)
    }

    /// From what a renderer printed.
    pub fn printed(output: &str) -> Result<Self, RenderFailure> {
        let parsed = yaml::parse("", output);
        if let Some(error) = parsed.errors.into_iter().next() {
            return Err(RenderFailure::InvalidOutput(error.fault));
        }
        let numbered = (1..).zip(output.lines());
        let templates: BTreeMap<usize, &str> = numbered
            .filter_map(|(number, line)| Some((number, line.strip_prefix("# Source: ")?)))
            .collect();
        let mut rendered = Self::of(&parsed.documents);
        for (manifest, template) in &mut rendered.manifests {
            template.extend(
                templates
                    .range(..=manifest.at.line)
                    .next_back()
                    .map(|(_, path)| *path),
            );
        }
        Ok(rendered)
    }

    pub fn of(documents: &[Node]) -> Self {
        let all: Vec<&Node> = documents.iter().flat_map(objects).collect();
        let scaled: Vec<&str> = all
            .iter()
            .filter_map(|object| scaling_target(object))
            .collect();
        let mut rendered = Self::default();
        for object in all {
            let kind = object.text_at("kind").unwrap_or("");
            let name = object
                .text_at("metadata.name")
                .or(object.text_at("metadata.generateName"))
                .unwrap_or("");
            let mut search = Search {
                kind,
                name,
                is_operated: may_lead_to_pods(object),
                is_scaled_to_zero: object.text_at("spec.replicas") == Some("0")
                    && !scaled.contains(&name),
                path: Vec::new(),
                found: &mut rendered.fields,
            };
            if search.is_operated {
                rendered.operated.get_or_insert_with(|| kind.to_owned());
            }
            if kind != "CustomResourceDefinition" {
                search.visit(object);
            }
            let texts = object.descendants().filter_map(Node::text).filter(|text| {
                text.len() < LONGEST_REFERENCE && !text.contains(char::is_whitespace)
            });
            let references = texts.map(Reference::split).filter(|reference| {
                reference.name.contains('/')
                    && (reference.tag.is_some() || reference.digest.is_some())
            });
            rendered
                .mentioned
                .extend(references.map(|reference| paths::name(reference.name).to_owned()));
            rendered
                .manifests
                .extend(Kind::of(object).map(|_| (object.clone(), String::new())));
        }
        rendered
    }
}

/// The name of the workload that an autoscaler or a Rollout gives Pods.
fn scaling_target(object: &Node) -> Option<&str> {
    object
        .text_at("spec.scaleTargetRef.name")
        .or(object.text_at("spec.workloadRef.name"))
}

/// Through one object.
struct Search<'a, 'found> {
    kind: &'a str,
    name: &'a str,
    is_operated: bool,
    is_scaled_to_zero: bool,
    path: Vec<&'a str>,
    found: &'found mut Vec<TagField>,
}

impl<'a> Search<'a, '_> {
    fn visit(&mut self, node: &'a Node) {
        let may_matter = |text: &&str| {
            text.contains(PROBE_MARK) || self.is_operated && text.len() < LONGEST_REFERENCE
        };
        if let Some(text) = node.text().filter(may_matter) {
            let role = match self.path[..] {
                [.., "labels" | "matchLabels", label] => FieldRole::Label(label.to_owned()),
                _ => FieldRole::Other {
                    path: self.path.join("."),
                    is_operated: self.is_operated,
                },
            };
            self.add(role, text);
        }
        node.items().iter().for_each(|item| self.visit(item));

        let is_container = self
            .path
            .last()
            .is_some_and(|list| CONTAINER_LISTS.contains(list));
        for field in node.fields() {
            match (field.key.as_str(), field.value.text()) {
                ("image", Some(image)) if is_container => {
                    self.add(
                        FieldRole::Container(node.text_at("name").unwrap_or("").to_owned()),
                        image,
                    );
                }
                ("annotations", _) => {}
                (key, _) => {
                    self.path.push(key);
                    self.visit(&field.value);
                    self.path.pop();
                }
            }
        }
    }

    fn add(&mut self, role: FieldRole, text: &str) {
        self.found.push(TagField {
            kind: self.kind.to_owned(),
            name: self.name.to_owned(),
            role,
            text: text.to_owned(),
            is_scaled_to_zero: self.is_scaled_to_zero,
        });
    }
}

fn may_lead_to_pods(object: &Node) -> bool {
    let Some((group, _)) = object
        .text_at("apiVersion")
        .and_then(|version| version.split_once('/'))
    else {
        return false;
    };
    let is_built_in = !group.contains('.');
    let is_harmless = WITHOUT_PODS
        .iter()
        .any(|known| group == *known || group.ends_with(&format!(".{known}")));
    // A Rollout's Pods are those of its template, as a Deployment's are.
    let is_transparent = object.text_at("kind") == Some("Rollout");
    !is_built_in
        && !is_harmless
        && !is_transparent
        && !KINDS_WITHOUT_PODS.contains(&object.text_at("kind").unwrap_or(""))
}
