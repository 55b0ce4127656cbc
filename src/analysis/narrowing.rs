//! A change that only takes candidates away is an improvement, and never fails for what remains.

use std::collections::{HashMap, HashSet};

use super::verdict::Gate;
use crate::model::Topic;
use crate::model::{Assessment, Finding, Level, Tag};

/// What the base was faulted for too becomes old, and the rest stays below the gate.
pub fn excuse(findings: &mut [Finding], base: &[Finding], assessments: &[Assessment], gate: Gate) {
    let narrowed = assessments
        .iter()
        .filter(|one| one.is_changed && is_narrowed(one) == Some(true));
    let in_base: HashMap<_, _> = narrowed
        .filter_map(|one| {
            Some((
                Some(one.subscription.id),
                one.before.as_ref()?.subscription.id,
            ))
        })
        .collect();
    for finding in findings.iter_mut().filter(|finding| {
        finding.is_new
            && matches!(
                finding.topic,
                Topic::Filter | Topic::Branch | Topic::Ranking
            )
    }) {
        let Some(id) = in_base.get(&finding.subscription) else {
            continue;
        };
        let is_twin = |old: &Finding| {
            old.subscription == Some(*id)
                && old.rule == finding.rule
                && old.silenced.is_some() == finding.silenced.is_some()
        };
        if base
            .iter()
            .any(|old| is_twin(old) && old.level >= finding.level)
        {
            finding.is_new = false;
        } else if gate.stops(finding) {
            finding.level = if gate.fail_on == Some(Level::Error) {
                Level::Warning
            } else {
                Level::Notice
            };
        }
    }
}

fn is_narrowed(after: &Assessment) -> Option<bool> {
    let before = after.before.as_deref()?;
    let (old, new) = (&before.subscription, &after.subscription);
    let is_comparable = old.image().identity() == new.image().identity()
        && old.strategy() == new.strategy()
        && old.policy == new.policy;
    let lifts_filter = new.selector.filter.is_open() && !old.selector.filter.is_open();
    let (then, now) = (
        before.forecast.settled_evidence()?,
        after.forecast.settled_evidence()?,
    );
    let candidates: HashSet<&Tag> = then.selection.candidates().collect();
    let is_subset = now
        .selection
        .candidates()
        .all(|tag| candidates.contains(tag));
    let is_smaller = now.selection.candidates().count() < candidates.len();

    let is_allowed = |tag: &str| now.inventory.forbidden(tag, new.policy.as_ref()).is_none();
    let spoils_pick =
        is_allowed(before.forecast.pick.tag()?) && !is_allowed(after.forecast.pick.tag()?);
    let drops_all_allowed = candidates.iter().any(|tag| is_allowed(tag))
        && !now.selection.candidates().any(|tag| is_allowed(tag));
    Some(
        is_comparable
            && is_subset
            && is_smaller
            && !lifts_filter
            && !spoils_pick
            && !drops_all_allowed,
    )
}
