use std::collections::BTreeSet;

use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use super::{remedy, sentences};
use crate::model::{Filter, Inventory, Level, Subscription, Tag, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "mixed-branches",
    level: Level::Warning,
    summary: "The filter admits several branches",
    explanation: "Whichever of the branches built last is deployed, so the image crosses between \
        them. An unanchored pattern is the usual cause: `main` also matches `fix-domain`. It is an \
        error where a change widens a filter from one branch to several, by `any` too, even while \
        the right branch happens to be newest. Branches that the policy allows together are not \
        reported.",
    remedy: "Anchor the pattern to one branch, or state every branch that may deploy in \
        `deploy-branches`.",
    sample: r"
 # Tags: main-1111111 fix-domain-2222222
 AIU/image-list: web=ghcr.io/acme/web
 AIU/web.update-strategy: newest-build
-AIU/web.allow-tags: regexp:main
+AIU/web.allow-tags: regexp:^main-
",
    topic: Topic::Filter,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject
        .certain()
        .filter(|one| one.strategy().ranks_every_tag())?;
    let filter = subscription.allow_tags()?;
    let before = subject
        .before
        .map(|before| &before.subscription)
        .filter(|before| before.selector.filter.is_pattern());
    let made_up;
    let (inventory, candidates): (&Inventory, Vec<&Tag>) = match subject.evidence() {
        Some(evidence) => (
            &evidence.inventory,
            evidence.selection.candidates().collect(),
        ),
        None => {
            made_up = made_up_tags([subscription, before?]);
            (&made_up, admitted(subscription, &made_up).collect())
        }
    };
    let branches = sentences::branches(&inventory.mixed_branches(candidates.iter().copied())?);
    let policy = subscription.policy.as_ref();
    if policy.is_some()
        && candidates
            .iter()
            .all(|tag| inventory.forbidden(tag, policy).is_none())
    {
        return None;
    }

    let consequence = sentences::consequence(subject);
    let raised = if let Some(only) = before.and_then(|before| only_branch(before, inventory)) {
        let message = format!(
            "This change widens the filter from {} to {branches}.{consequence}",
            code(only)
        );
        Raised::new(&filter.at, message).level(Level::Error)
    } else if subject.evidence().is_some() && !subscription.selector.filter.is_open() {
        let written = code(&filter.value);
        Raised::new(
            &filter.at,
            format!("{written} admits {branches}, so whichever built last wins.{consequence}"),
        )
    } else {
        return None;
    };
    Some(
        raised
            .detail(branches)
            .remedy(remedy::better_filter(subject)),
    )
}

fn admitted<'a>(
    subscription: &'a Subscription,
    inventory: &'a Inventory,
) -> impl Iterator<Item = &'a Tag> {
    inventory
        .tags
        .iter()
        .filter(|tag| subscription.selector.admits(tag))
}

fn only_branch(subscription: &Subscription, inventory: &Inventory) -> Option<String> {
    if inventory
        .mixed_branches(admitted(subscription, inventory))
        .is_some()
    {
        return None;
    }
    admitted(subscription, inventory).find_map(|tag| inventory.branches(tag).pop_first())
}

/// Without the registry, a widening still shows on tags made up from the words in both filters.
fn made_up_tags(subscriptions: [&Subscription; 2]) -> Inventory {
    let patterns = subscriptions
        .into_iter()
        .filter_map(|one| Filter::pattern_of(one.allow_tags()?.value.as_str()));
    let words = patterns.flat_map(|pattern| pattern.split(|c: char| !c.is_ascii_alphabetic()));
    let branches: BTreeSet<&str> = words
        .filter(|word| word.len() > 1)
        .chain(["main", "develop"])
        .collect();
    let stamps = ["1a2b3c4", "1a2b3c4d", &"1a2b3".repeat(8), "412"];
    let tags = branches
        .iter()
        .flat_map(|branch| stamps.map(|stamp| format!("{branch}-{stamp}").into()));
    Inventory::new(tags.collect(), &[])
}
