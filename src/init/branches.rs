//! The branches that each Application follows today.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::gate;
use crate::model::{
    Analysis, Application, AssessedBuild, Assessment, Inventory, Policy, Strategy, Subscription,
    family,
};

type Branches = BTreeSet<String>;

/// Each Application, with no policy where nothing hints at one.
pub type Followed<'a> = Vec<(&'a Application, Option<Policy>)>;

pub fn by_application(analysis: &Analysis) -> Followed<'_> {
    let tracked = analysis
        .assessments
        .iter()
        .map(|assessment| (&*assessment.subscription.application, of_filter(assessment)));
    let tracking: BTreeSet<_> = analysis
        .subscriptions()
        .map(|subscription| subscription.application.id)
        .collect();
    // A build that is set by hand gives no branch to an Application that also has a filter.
    let pinned = analysis
        .pinned
        .iter()
        .filter(|build| !tracking.contains(&build.deployed.application.id))
        .map(|build| (&*build.deployed.application, of_pinned(build)));
    let groups = tracked
        .chain(pinned)
        .into_group_map_by(|(application, _)| application.id)
        .into_values();
    let followed = groups.map(|group| {
        (
            group[0].0,
            Policy::new(
                &group
                    .into_iter()
                    .flat_map(|(_, branches)| branches)
                    .collect_vec(),
            ),
        )
    });
    followed
        .sorted_by_key(|(application, _)| (application.name.to_string(), application.at.clone()))
        .collect()
}

/// `main` or `master`, whichever more Applications follow or more tags show. Failing both, releases.
pub fn strictest(analysis: &Analysis, followed: &Followed<'_>) -> String {
    let in_policies = followed
        .iter()
        .filter_map(|(_, policy)| policy.as_ref())
        .flat_map(|policy| &policy.branches);
    // An image that follows releases may well have builds of `main` beside them.
    let others = analysis
        .assessments
        .iter()
        .filter(|assessment| assessment.subscription.strategy() != Strategy::Semver)
        .map(|assessment| &assessment.forecast);
    let in_tags = others.flat_map(|forecast| {
        let in_registry = forecast
            .inventory()
            .into_iter()
            .flat_map(|inventory| inventory.families.keys());
        in_registry.chain(
            forecast
                .current_origin
                .iter()
                .flat_map(|origin| &origin.branches),
        )
    });
    let commonest = |names: Vec<&String>| {
        let counts = names
            .into_iter()
            .filter(|name| family::is_default_branch(name))
            .counts();
        counts
            .into_iter()
            .max_by_key(|(name, count)| (*count, *name == "main"))
            .map(|(name, _)| name.clone())
    };
    commonest(in_policies.collect())
        .or_else(|| commonest(in_tags.collect()))
        .unwrap_or_else(|| family::VERSION.to_owned())
}

fn of_filter(
    Assessment {
        subscription,
        forecast,
        ..
    }: &Assessment,
) -> Branches {
    let known = forecast
        .evidence
        .as_ref()
        .map(|evidence| &evidence.inventory);
    let mut branches =
        match (
            subscription.strategy(),
            subscription.allow_tags(),
            subscription.constraint(),
        ) {
            (Strategy::Digest, _, Some(tag)) => Inventory::holding(tag, known, &[]).branches(tag),
            (Strategy::Semver, ..) => Branches::from([family::VERSION.to_owned()]),
            (_, Some(filter), _) if subscription.selector.filter.is_pattern() => {
                let mut named = gate::named_branches(subscription);
                named.extend(known.into_iter().flat_map(|inventory| {
                    spelt_out(filter.value.as_str(), subscription, inventory)
                }));
                named
            }
            _ => Branches::new(),
        };
    // Tags such as `sha-1a2b3c4` or `1.2-alpine` name no branch, so the pick speaks for them.
    if let Some(pick) = forecast
        .pick
        .tag()
        .or(subscription.current_tag())
        .filter(|tag| !subscription.selector.filter.is_open() && subscription.selector.admits(tag))
    {
        let inventory = Inventory::holding(pick, known, &[]);
        branches.extend(
            inventory
                .is_kind(pick, family::Kind::Version)
                .then(|| family::VERSION.to_owned()),
        );
        if branches.is_empty() {
            branches.extend(
                inventory
                    .branches(pick)
                    .into_iter()
                    .filter(|branch| family::is_default_branch(branch)),
            );
        }
    }
    branches.retain(|branch| !family::is_variant(branch));
    branches
}

/// Only the package's branches that the filter spells out: one that slips through it is a fault, and no policy.
fn spelt_out(filter: &str, subscription: &Subscription, inventory: &Inventory) -> Branches {
    let admitted = inventory
        .tags
        .iter()
        .filter(|tag| subscription.selector.admits(tag));
    let branches: Branches = admitted
        .filter(|tag| {
            inventory
                .family(tag)
                .is_some_and(|family| family.names_branch())
        })
        .flat_map(|tag| inventory.branches(tag))
        .collect();
    let as_named = |branch: String| {
        if filter.contains(&branch) {
            return Some(branch);
        }
        let (first_word, _) = branch.split_once('-')?;
        (filter.contains(&format!("{first_word}-")) && !family::is_default_branch(first_word))
            .then(|| format!("{first_word}-*"))
    };
    branches.into_iter().filter_map(as_named).collect()
}

/// What is set by hand may be a mistake. So only the default branch and releases are taken as meant, and
/// a branch that the Application is named after, as `shop-staging` is after `staging`.
fn of_pinned(build: &AssessedBuild) -> Branches {
    let (lineage, application) = (&build.lookup.lineage, &build.deployed.application);
    let is_meant = |name: &&String| {
        family::is_default_branch(name)
            || *name == family::VERSION
            || application.name.as_str().split('-').contains(name.as_str())
    };
    lineage
        .names()
        .chain(
            lineage
                .aliases
                .iter()
                .filter(|alias| *alias == family::VERSION),
        )
        .filter(is_meant)
        .cloned()
        .collect()
}
