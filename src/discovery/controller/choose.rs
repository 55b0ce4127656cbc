use std::collections::BTreeSet;

use itertools::Itertools;

use super::super::scan::Survey;
use super::super::walk::Walk;
use super::sightings::{Sighting, Sightings};
use crate::model::{Application, Basis, Controller, OwnNamespace, Release};
use crate::text::{Located, paths};
use crate::updater::releases;
use crate::updater::setup::Setup;

pub struct Installations(Sightings);

pub enum Choice {
    None,
    One(Controller),
    Unclear(Vec<Release>),
}

impl Installations {
    pub fn gather(survey: &Survey<'_>, walk: &Walk) -> Self {
        Self(Sightings::gather(survey, walk))
    }

    /// The nearest in the repository serves it, and of several as near the one in its namespace.
    pub fn serving(&self, application: &Application) -> Choice {
        let nearness = |sighting: &&Sighting| {
            let shares_namespace =
                sighting.namespace.is_some() && sighting.namespace == application.namespace;
            (
                paths::closeness(&sighting.home, application.main_file()),
                shares_namespace,
            )
        };
        let nearest = all_greatest(&self.0.versions, nearness);
        // A chart's version and the tag that overrides it may stand in two files of one folder.
        let is_part_of_nearest = |sighting: &&Sighting| {
            let is_beside =
                |near: &&Sighting| paths::parent(&near.home) == paths::parent(&sighting.home);
            let may_be_same = |near: &&Sighting| {
                sighting.namespace.is_none() || near.namespace == sighting.namespace
            };
            nearest
                .iter()
                .any(|near| is_beside(near) && may_be_same(near))
        };
        let strongest = all_greatest(
            self.0.versions.iter().filter(is_part_of_nearest),
            |sighting| sighting.strength,
        );
        let releases: BTreeSet<Release> =
            strongest.iter().map(|sighting| sighting.release).collect();
        match strongest.last() {
            None => Choice::None,
            Some(sighting) if releases.len() == 1 => Choice::One(releases::controller(
                sighting.release,
                Basis::Detected(sighting.at.clone()),
            )),
            Some(_) => Choice::Unclear(releases.into_iter().collect()),
        }
    }

    pub fn exist(&self) -> bool {
        !self.0.versions.is_empty()
    }

    pub fn hints(&self) -> &[Located<Release>] {
        &self.0.hints
    }

    /// It is told only where every installation in the repository agrees.
    pub fn own_namespace(&self) -> OwnNamespace {
        let mut namespaces = self.0.versions.iter().map(|sighting| {
            sighting
                .namespace
                .as_ref()
                .filter(|_| sighting.is_namespace_final)
        });
        let namespace = namespaces.all_equal_value().ok().flatten();
        OwnNamespace {
            taken_for_argo_cds: namespace.filter(|_| !self.0.names_argo_namespace).cloned(),
            only_watched: namespace
                .filter(|_| !self.0.names_watched_namespaces)
                .cloned(),
        }
    }

    pub fn setups(&self) -> impl Iterator<Item = &Setup> {
        self.0.setups.iter().map(|(_, setup)| setup)
    }

    /// Only the nearest file's, and none where several files are as near.
    pub fn setups_for(&self, application: &Application) -> Vec<&Setup> {
        let nearest = all_greatest(
            self.0.setups.iter().filter(|(_, setup)| setup.selects()),
            |(file, _)| paths::closeness(file, application.main_file()),
        );
        let count =
            |has: fn(&Setup) -> bool| nearest.iter().filter(|(_, setup)| has(setup)).count();
        let are_rivals = count(|setup| setup.registries.is_some()) > 1
            || count(|setup| setup.registries.is_none()) > 1;
        if are_rivals || matches!(self.serving(application), Choice::Unclear(_)) {
            return Vec::new();
        }
        nearest.into_iter().map(|(_, setup)| setup).collect()
    }
}

fn all_greatest<T: Copy, Key: Ord>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> Key,
) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    let greatest = items.iter().map(&key).max();
    items.retain(|item| Some(key(item)) == greatest);
    items
}
