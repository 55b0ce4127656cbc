//! Finds the resources that may name an Application without trying every one.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::read::Resource;
use crate::model::Application;
use crate::text::shortlist::Shortlist;
use crate::text::{Partial, paths};

/// The numbers are positions in `resources`, which keep the result in file order.
pub struct Index<'a> {
    resources: &'a [Resource],
    references: Shortlist,
    /// The resource of each reference.
    owners: Vec<usize>,
    namesakes: HashMap<&'a str, Vec<&'a Resource>>,
}

impl<'a> Index<'a> {
    pub fn new(resources: &'a [Resource]) -> Self {
        let references = resources.iter().enumerate().flat_map(|(number, resource)| {
            resource
                .references
                .iter()
                .map(move |reference| (number, reference.needs()))
        });
        let (owners, needs) = references.unzip();
        Self {
            resources,
            owners,
            references: Shortlist::new(needs),
            namesakes: resources
                .iter()
                .into_group_map_by(|resource| resource.about.name.as_str()),
        }
    }

    pub fn candidates_for(&self, application: &Application) -> Vec<&'a Resource> {
        let is_known =
            application.name.is_known() && application.labels.values().all(Partial::is_known);
        let numbers: BTreeSet<usize> = match is_known {
            true => self
                .references
                .candidates(|| application.traits())
                .into_iter()
                .map(|reference| self.owners[reference])
                .collect(),
            false => (0..self.resources.len()).collect(),
        };
        let resources = numbers.into_iter().map(|number| &self.resources[number]);
        resources
            .filter(|resource| !self.has_nearer_namesake(resource, application))
            .collect()
    }

    /// Resources of one name and namespace cannot share a cluster, so the nearest in the repository
    /// is taken.
    fn has_nearer_namesake(&self, resource: &Resource, application: &Application) -> bool {
        let closeness = |Resource { about, .. }: &Resource| {
            paths::closeness(
                about.provenance.main_file(&about.at),
                application.main_file(),
            )
        };
        self.namesakes[resource.about.name.as_str()]
            .iter()
            .any(|rival| {
                rival.about.namespace == resource.about.namespace
                    && closeness(rival) > closeness(resource)
                    && rival
                        .references
                        .iter()
                        .any(|reference| reference.matches(application))
            })
    }
}
