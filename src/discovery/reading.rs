//! What comes of reading one file, source or set.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use crate::model::manifest::Manifest;
use crate::model::{PassedOver, Provenance, SettingProblem, Unresolved};
use crate::text::Location;
use crate::text::yaml::Node;
use crate::updater::markers;

#[derive(Debug, Default)]
pub struct Reading {
    pub manifests: Vec<Manifest>,
    pub problems: Vec<SettingProblem>,
    pub unresolved: Vec<Unresolved>,
    /// Files that a template, chart or overlay accounts for.
    pub accounted_for: HashSet<Arc<str>>,
    /// Parts of those files that went unused, and may still hold settings.
    pub leftovers: Vec<Node>,

    /// The entries in a chart's values that became manifests.
    pub read_values: HashSet<Location>,
    /// The generators whose Applications differ in nothing that decides a pick.
    pub unnamed: Vec<Location>,
    pub passed_over: BTreeMap<PassedOver, BTreeSet<String>>,
}

impl Reading {
    pub fn add(&mut self, document: &Node, provenance: &Provenance) {
        self.manifests
            .extend(Manifest::all_in(document, provenance));
    }

    pub fn absorb(&mut self, other: Self) {
        self.manifests.extend(other.manifests);
        self.problems.extend(other.problems);
        self.unresolved.extend(other.unresolved);
        self.accounted_for.extend(other.accounted_for);
        self.leftovers.extend(other.leftovers);

        self.read_values.extend(other.read_values);
        self.unnamed.extend(other.unnamed);
        for (why, files) in other.passed_over {
            self.passed_over.entry(why).or_default().extend(files);
        }
    }

    pub fn pass_over(&mut self, file: &str, why: PassedOver) {
        self.passed_over
            .entry(why)
            .or_default()
            .insert(file.to_owned());
    }

    pub fn has_settings(&self) -> bool {
        self.manifests
            .iter()
            .any(|manifest| markers::settings_in(&manifest.node).is_some())
    }
}

impl FromIterator<Self> for Reading {
    fn from_iter<All: IntoIterator<Item = Self>>(all: All) -> Self {
        let mut whole = Self::default();
        all.into_iter().for_each(|reading| whole.absorb(reading));
        whole
    }
}

pub fn shared_paths<'a>(paths: impl IntoIterator<Item = &'a String>) -> Vec<Arc<str>> {
    paths
        .into_iter()
        .map(|path| Arc::from(path.as_str()))
        .collect()
}
