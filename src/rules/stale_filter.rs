use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{
    EARLIEST_REAL_DATE, Filter, Inventory, Level, Strategy, Tag, Topic, Winner, family,
};
use crate::text::wording::{code, duration};

pub static RULE: Rule = Rule {
    id: "stale-filter",
    level: Level::Warning,
    summary: "Builds keep coming, but none passes the filter",
    explanation: "The newest build came 30 days or more after the last one that the filter admits, with at \
        least three builds in between. The branch may have been renamed or the tag scheme \
        changed. There is no wait where three newer commits of the pick's own branch have no tag \
        that passes. This needs push times, so GHCR's package versions.",
    remedy: "Check that the filter still fits the tags that CI pushes.",
    sample: r"
 # Tags: master-1111111@2026-05-01 main-2222222 main-3333333 main-4444444
 AIU/image-list: web=ghcr.io/acme/web
 AIU/web.update-strategy: newest-build
-AIU/web.allow-tags: regexp:^master-
+AIU/web.allow-tags: regexp:^main-
",
    topic: Topic::Ranking,
    role: Role::Symptom,
    checks: &[Check::Subscription(check)],
};

const STALE_AFTER: SignedDuration = SignedDuration::from_hours(30 * 24);
const FEWEST_BUILDS_SINCE: usize = 3;

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let strategy = subscription.strategy();
    let filter = subscription
        .allow_tags()
        .filter(|_| strategy != Strategy::Digest)?;
    let inventory = &subject.evidence()?.inventory;
    let winner = subject.forecast.pick.winner()?;
    let last_match = last_match(&subscription.selector.filter, inventory, winner)?;

    // By push time and digest, so that each build counts once.
    let mut later_builds = BTreeMap::new();
    for tag in inventory
        .tags
        .iter()
        .filter(|tag| inventory.is_lasting_build(tag))
    {
        let competes = strategy.ranks_every_tag() || inventory.is_kind(tag, family::Kind::Version);
        if let Some(pushed) = inventory
            .pushed(tag)
            .filter(|pushed| competes && *pushed > last_match)
        {
            later_builds.insert((pushed, inventory.digest(tag)), tag);
        }
    }
    let ((newest_push, _), newest) = later_builds.last_key_value()?;
    let silence = last_match.duration_until(*newest_push);
    if let Some(missed) =
        missed_commits(&subscription.selector.filter, inventory, winner, last_match)
    {
        let message = format!(
            "{} stays on {}: later builds of its own branch, such as {}, have no tag that passes \
             the filter.",
            subject.name(),
            code(&winner.tag),
            code(missed)
        );
        return Some(Raised::new(&filter.at, message).detail(&filter.value));
    }
    if silence < STALE_AFTER || later_builds.len() < FEWEST_BUILDS_SINCE {
        return None;
    }
    let message = format!(
        "{} stays on {}: the filter has matched nothing in {}, while builds such as {} keep coming.",
        subject.name(),
        code(&winner.tag),
        duration(silence),
        code(newest),
    );
    Some(Raised::new(&filter.at, message).detail(&filter.value))
}

/// The newest tag of the winner's branch whose commit no passing tag has, if there are enough such commits.
fn missed_commits<'a>(
    filter: &Filter,
    inventory: &'a Inventory,
    winner: &Winner,
    last_match: Timestamp,
) -> Option<&'a str> {
    let family = inventory
        .family(&winner.tag)
        .filter(|family| family.names_branch())?;
    let commit = |tag: &str| {
        Some(
            inventory
                .origin(tag)?
                .commit?
                .chars()
                .take(7)
                .collect::<String>(),
        )
    };
    let passing: HashSet<String> = inventory
        .tags
        .iter()
        .filter(|tag| filter.admits(tag))
        .filter_map(|tag| commit(tag))
        .collect();
    let is_later = |tag: &&Tag| {
        inventory
            .family(tag)
            .is_some_and(|its| its.name == family.name)
            && inventory
                .pushed(tag)
                .is_some_and(|pushed| pushed > last_match)
    };
    let missed = inventory
        .tags
        .iter()
        .rev()
        .filter(is_later)
        .filter_map(|tag| {
            Some((
                commit(tag).filter(|commit| !passing.contains(commit))?,
                &**tag,
            ))
        });
    let missed: Vec<_> = missed.unique_by(|(commit, _)| commit.clone()).collect();
    (missed.len() >= FEWEST_BUILDS_SINCE).then(|| missed[0].1)
}

fn last_match(filter: &Filter, inventory: &Inventory, winner: &Winner) -> Option<Timestamp> {
    let admitted = inventory.tags.iter().filter(|tag| filter.admits(tag));
    // A winner beyond the pages read was pushed before all of them; its build date says how long before.
    let unseen_winner = winner
        .built
        .filter(|built| winner.pushed.is_none() && *built > EARLIEST_REAL_DATE);
    admitted
        .filter_map(|tag| inventory.pushed(tag))
        .chain(unseen_winner)
        .max()
}
