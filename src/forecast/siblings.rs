//! The filters that other subscriptions use, to learn from.

use std::collections::{BTreeSet, HashMap};

use crate::model::family::DEFAULT_BRANCHES;
use crate::model::{Inventory, Subscription};
use crate::text::paths;

/// Who counts as near, nearest first.
const CIRCLES: [fn(&Subscription, &Subscription) -> bool; 3] = [
    |a, b| a.application.name == b.application.name,
    |a, b| paths::parent(&a.at().file) == paths::parent(&b.at().file),
    |_, _| true,
];

#[derive(Default)]
pub struct Siblings<'a>(Vec<&'a Subscription>);

/// A branch of the package that a sibling's filter admits.
pub struct Precedent<'a> {
    pub branch: String,
    pub filter: &'a str,
    is_same_image: bool,
}

impl<'a> Siblings<'a> {
    pub fn new(subscriptions: impl Iterator<Item = &'a Subscription>) -> Self {
        let has_filter = |subscription: &&Subscription| {
            subscription.strategy().ranks_every_tag()
                && subscription.selector.filter.is_pattern()
                && subscription.is_certain()
        };
        Self(subscriptions.filter(has_filter).collect())
    }

    /// The one branch of this package that the nearest siblings follow.
    pub(super) fn agreed(
        &self,
        subscription: &Subscription,
        inventory: &Inventory,
    ) -> Option<Precedent<'a>> {
        let mut branches_by_filter: HashMap<&str, BTreeSet<String>> = HashMap::new();
        for is_near in CIRCLES {
            let mut precedents = Vec::new();
            for other in self
                .0
                .iter()
                .filter(|other| other.id != subscription.id && is_near(other, subscription))
            {
                let Some(filter) = other.allow_tags().map(|filter| filter.value.as_str()) else {
                    continue;
                };
                let is_same_image = other.image().identity() == subscription.image().identity();
                let branches = branches_by_filter
                    .entry(filter)
                    .or_insert_with(|| admitted_branches(other, inventory));
                precedents.extend(branches.iter().map(|branch| Precedent {
                    branch: branch.clone(),
                    filter,
                    is_same_image,
                }));
            }
            if !precedents.is_empty() {
                return unanimous(precedents);
            }
        }
        None
    }
}

fn admitted_branches(sibling: &Subscription, inventory: &Inventory) -> BTreeSet<String> {
    let admitted = inventory
        .tags
        .iter()
        .filter(|tag| sibling.selector.filter.admits(tag));
    let families = admitted.filter_map(|tag| inventory.family(tag));
    families
        .filter(|family| family.names_branch())
        .map(|family| family.name.clone())
        .collect()
}

fn unanimous(precedents: Vec<Precedent<'_>>) -> Option<Precedent<'_>> {
    let branch = precedents.first()?.branch.as_str();
    // The same image elsewhere is another environment, which may well follow `develop` on purpose.
    let is_model = DEFAULT_BRANCHES.contains(&branch)
        || precedents.iter().any(|precedent| !precedent.is_same_image);
    let do_agree = precedents
        .iter()
        .all(|precedent| precedent.branch == branch);
    precedents
        .into_iter()
        .next()
        .filter(|_| is_model && do_agree)
}
