//! The parts of an Argo CD Application that bear on image updates.

use std::sync::Arc;

use super::ids::ApplicationId;
use super::labels::{self, Labels};
use super::manifest::Provenance;
use super::source::{Source, SourceType};
use crate::text::yaml::Node;
use crate::text::{Location, Partial};

#[derive(Clone, Debug)]
pub struct Application {
    pub id: ApplicationId,
    /// Empty for an image that is asked about on its own.
    pub name: Partial,
    /// `None` where it is set on deployment, and may be any.
    pub namespace: Option<String>,
    /// It lives in another namespace than Argo CD itself.
    pub is_outside_argo: bool,
    pub labels: Labels,
    /// The keys of its annotations that have an unknown part.
    pub unknown_annotations: Vec<Partial>,
    pub sources: Vec<Source>,
    pub manifest: Node,
    pub at: Location,
    pub provenance: Provenance,
}

impl Application {
    pub fn read(manifest: &Node, provenance: Provenance) -> Self {
        let may_have_any_setting = manifest
            .fields_at("metadata.annotations")
            .iter()
            .any(|field| field.key.is_wholly_unknown());
        let provenance = Provenance {
            is_incomplete: provenance.is_incomplete || may_have_any_setting,
            ..provenance
        };
        let name = manifest
            .located("metadata.name")
            .or_else(|| manifest.located("metadata.generateName"));
        let (name, at) = match name {
            Some(name) => (name.value, name.at),
            None => ("(unnamed)".into(), manifest.at.clone()),
        };
        Self {
            id: ApplicationId::fresh(),
            name,
            namespace: Self::namespace_of(manifest),
            is_outside_argo: false,
            labels: labels::read(manifest.fields_at("metadata.labels")),
            unknown_annotations: manifest
                .fields_at("metadata.annotations")
                .iter()
                .map(|field| field.key.clone())
                .filter(|key| !key.is_known())
                .collect(),
            sources: Source::all_of(manifest),
            manifest: manifest.clone(),
            at,
            provenance,
        }
    }

    /// An Application of which nothing but the name is known.
    pub fn named(name: Partial, at: &Location) -> Self {
        Self {
            name,
            at: at.clone(),
            ..Self::read(&Node::default(), Provenance::default())
        }
    }

    pub fn namespace_of(manifest: &Node) -> Option<String> {
        let namespace = manifest.known_at("metadata.namespace")?;
        (!namespace.is_empty()).then(|| namespace.to_owned())
    }

    /// The name by which Argo CD knows it: outside Argo CD's own namespace, with that in front.
    pub fn instance_name(&self) -> String {
        match self.namespace.as_deref().filter(|_| self.is_outside_argo) {
            Some(namespace) => format!("{namespace}_{}", self.name),
            None => self.name.to_string(),
        }
    }

    pub fn destination_namespace(&self) -> Option<&str> {
        self.manifest.text_at("spec.destination.namespace")
    }

    /// The one that it deploys to, and its own.
    pub fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.destination_namespace()
            .into_iter()
            .chain(self.namespace.as_deref())
    }

    /// The files and folders that it is made from.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.provenance
            .inputs
            .iter()
            .chain([&self.at.file])
            .map(|file| &**file)
    }

    /// Its name, labels, namespaces and files: all that a selector can go by.
    pub fn traits(&self) -> impl Iterator<Item = String> {
        let labels = self
            .labels
            .iter()
            .map(|(key, value)| format!("{key}={value}"));
        let places = self.namespaces().chain(self.files());
        places
            .chain([self.name.as_str()])
            .map(str::to_owned)
            .chain(labels)
    }

    pub fn main_file(&self) -> &Arc<str> {
        self.provenance.main_file(&self.at)
    }

    /// The type that Argo CD reported for a source, where the manifest came from a cluster.
    pub fn live_source_type(&self, position: usize) -> Option<SourceType> {
        let of_several = self.manifest.texts_at("status.sourceTypes").nth(position);
        SourceType::named(of_several.or(self.manifest.text_at("status.sourceType"))?)
    }

    pub fn has_source_list(&self) -> bool {
        !self.manifest.items_at("spec.sources").is_empty()
    }

    /// Argo CD renders its source to another branch, and deploys that as a plain directory.
    pub fn is_hydrated(&self) -> bool {
        self.manifest.has("spec.sourceHydrator") && !self.has_source_list()
    }
}
