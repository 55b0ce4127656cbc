//! Filters worth proposing, made from the package's own tags.

use std::collections::BTreeSet;

use super::siblings::Siblings;
use crate::gate;
use crate::model::family::DEFAULT_BRANCHES;
use crate::model::shape::shape;
use crate::model::{
    Advice, AdviceBasis, Filter, Inventory, Subscription, Suggestion, Tag, by_size, family,
};

const MOST_ALTERNATIVES: usize = 3;

/// Names alone usually tell, so the suggestions can be tried alongside the pick.
pub fn is_needed(subscription: &Subscription, inventory: &Inventory) -> bool {
    if !subscription.strategy().ranks_every_tag() {
        return false;
    }
    let filter = &subscription.selector.filter;
    let admitted: Vec<&Tag> = inventory
        .tags
        .iter()
        .filter(|tag| filter.admits(tag))
        .collect();
    let is_forbidden = |tag: &&Tag| {
        inventory
            .forbidden(tag, subscription.policy.as_ref())
            .is_some()
    };
    let may_stray = subscription
        .policy
        .as_ref()
        .is_some_and(|policy| gate::admits_others(subscription, policy));
    filter.is_open()
        || may_stray
        || admitted.is_empty()
        || admitted.iter().any(is_forbidden)
        || inventory.mixed_branches(admitted).is_some()
}

/// The options come untried.
pub fn propose(
    subscription: &Subscription,
    siblings: &Siblings<'_>,
    inventory: &Inventory,
) -> Advice {
    let unfiltered = subscription.selector.with_filter(Filter::Absent);
    let is_usable = |tag: &&Tag| inventory.is_lasting_build(tag) && unfiltered.admits(tag);
    let tags: Vec<&Tag> = inventory.tags.iter().filter(is_usable).collect();
    let counts = inventory.count(tags.iter().copied());
    let mut families: Vec<&str> = by_size(&counts).into_iter().map(|(name, _)| name).collect();
    let admitting = |families: &[&str]| suggestion(families, &tags, inventory);
    let certain = |option, basis| Advice {
        options: vec![option],
        basis: Some(basis),
    };

    // In a package that services share, only this one's own builds will do.
    let service_of =
        |name: &'_ str| name[..name.len() - inventory.branch_in(name).len()].to_owned();
    let current = subscription
        .current_tag()
        .and_then(|tag| inventory.family(tag));
    if let Some(service) = current
        .map(|family| service_of(&family.name))
        .filter(|service| !service.is_empty())
    {
        families.retain(|name| service_of(name) == service);
    }
    let services: BTreeSet<String> = families.iter().map(|name| service_of(name)).collect();
    if let Some(policy) = &subscription.policy {
        families.retain(|name| policy.allows(name) || policy.allows(inventory.branch_in(name)));
    }
    if subscription.policy.is_some() && services.len() <= 1 {
        if families.is_empty() {
            return Advice::default();
        }
        return certain(admitting(&families), AdviceBasis::Policy);
    }
    if subscription.policy.is_none() {
        drop_unwise(&mut families, subscription, inventory);
    }
    if let Some(precedent) = siblings.agreed(subscription, inventory)
        && families.contains(&precedent.branch.as_str())
    {
        let mut option = admitting(&[&precedent.branch]);
        if is_anchored(precedent.filter) {
            option.filter = precedent.filter.to_owned();
        }
        return certain(option, AdviceBasis::Siblings);
    }
    if let [only] = families[..]
        && is_only_branch(only, inventory)
    {
        return certain(admitting(&families), AdviceBasis::OnlyFamily);
    }
    families.retain(|name| *name != "pr");
    families.sort_by_key(|name| !DEFAULT_BRANCHES.contains(&inventory.branch_in(name)));
    let options = families
        .iter()
        .take(MOST_ALTERNATIVES)
        .map(|name| admitting(&[name]));
    Advice {
        options: options.collect(),
        basis: None,
    }
}

/// Advice is a change, and must pass the gate. Only now are the digests known, which tie a tag such as
/// `sha-1a2b3c4` to its branch.
pub fn drop_harmful(advice: &mut Advice, subscription: &Subscription, inventory: &Inventory) {
    advice.options.retain(|option| {
        let selector = subscription
            .selector
            .with_filter(Filter::parse(&option.filter));
        let admitted = || inventory.tags.iter().filter(|tag| selector.admits(tag));
        let is_sound = match &subscription.policy {
            Some(policy) => admitted().all(|tag| inventory.forbidden(tag, Some(policy)).is_none()),
            None => {
                inventory.mixed_branches(admitted()).is_none()
                    && !admitted().any(|tag| inventory.branches(tag).contains("pr"))
            }
        };
        is_sound
            && admitted().next().is_some()
            && subscription
                .allow_tags()
                .is_none_or(|faulty| faulty.value != option.filter.as_str())
    });
}

/// A side branch is no stand-in for a main one that has no tags left, and another project's branches
/// are no releases.
fn drop_unwise(families: &mut Vec<&str>, subscription: &Subscription, inventory: &Inventory) {
    let is_default = |name: &&str| DEFAULT_BRANCHES.contains(&inventory.branch_in(name));
    let admits_nothing = !inventory
        .tags
        .iter()
        .any(|tag| subscription.selector.filter.admits(tag));
    let kinds = inventory
        .tags
        .iter()
        .filter_map(|tag| inventory.family(tag));
    let branches: BTreeSet<&str> = kinds
        .filter(|family| family.names_branch())
        .map(|family| family.name.as_str())
        .collect();
    if subscription.is_foreign && families.iter().any(|name| name.starts_with("version")) {
        families.retain(|name| !branches.contains(name));
    } else if admits_nothing {
        families.retain(|name| {
            is_default(name)
                || !branches.contains(name)
                || ["prod", "production", "release", "trunk"].contains(name)
        });
    } else if !families.iter().any(is_default) {
        families.retain(|name| !family::is_side_branch(inventory.branch_in(name)));
    }
}

fn suggestion(families: &[&str], tags: &[&Tag], inventory: &Inventory) -> Suggestion {
    let shape_of = |name: &&str| {
        let is_member = |tag: &&Tag| {
            inventory
                .family(tag)
                .is_some_and(|family| family.name == *name)
        };
        shape(name, tags.iter().copied().filter(is_member))
    };
    let shapes: Vec<String> = families.iter().filter_map(shape_of).collect();
    let pattern = match shapes.as_slice() {
        [only] => only.clone(),
        several => format!("({})", several.join("|")),
    };
    Suggestion {
        filter: format!("{}^{pattern}$", Filter::PREFIX),
        families: families.iter().map(|name| name.to_string()).collect(),
        pick: None,
    }
}

fn is_anchored(filter: &str) -> bool {
    Filter::pattern_of(filter).is_some_and(|pattern| {
        pattern.starts_with('^') && pattern.ends_with('$') && !pattern.contains('|')
    })
}

/// Whether no tag, a moving one included, hints at another branch than this family or the default one.
fn is_only_branch(family: &str, inventory: &Inventory) -> bool {
    let families = inventory
        .tags
        .iter()
        .filter_map(|tag| inventory.family(tag));
    let branches: BTreeSet<&str> = families
        .filter(|family| family.names_branch())
        .map(|family| family.name.as_str())
        .collect();
    branches.len() <= 1
        && branches
            .iter()
            .all(|branch| *branch == family || DEFAULT_BRANCHES.contains(branch))
}
