//! Tells what a change brings from what the base already had.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::pairing::Pairing;
use super::verdict::Gate;
use crate::discovery::Discovery;
use crate::model::{Assessment, Finding, Level, Novelty, SubscriptionId, Topic};

/// What could not be read is old, and a saved tag is left alone, only if all that it depends on is unchanged.
pub fn mark_old_inputs(head: &mut Discovery, base: &Discovery) {
    let mut known: Vec<u64> = base
        .unresolved
        .iter()
        .map(|item| item.fingerprint)
        .collect();
    for item in &mut head.unresolved {
        if let Some(twin) = known
            .iter()
            .position(|fingerprint| *fingerprint == item.fingerprint)
        {
            known.swap_remove(twin);
            item.is_new = false;
        }
    }
    let states: HashSet<_> = base
        .saved_tags
        .iter()
        .filter_map(|saved| base.texts.get(&saved.tag.at.file))
        .collect();
    for saved in &mut head.saved_tags {
        saved.is_left_alone = head
            .texts
            .get(&saved.tag.at.file)
            .is_none_or(|text| states.contains(text));
    }
}

/// For the findings that the gate has not decided: one is old if the base has it too, as bad or worse.
pub fn mark_old_findings(head: &mut [Finding], base: &[Finding], pairing: &Pairing) {
    let identity =
        |finding: &Finding, subscription: Option<SubscriptionId>, application: Option<&str>| {
            (
                finding.rule,
                subscription,
                application.map(str::to_owned),
                finding.detail.clone(),
                finding.silenced.is_some(),
            )
        };
    let mut known = base.iter().into_group_map_by(|finding| {
        identity(
            finding,
            finding.subscription,
            finding.application.as_deref(),
        )
    });
    for finding in head
        .iter_mut()
        .filter(|finding| finding.novelty == Novelty::New)
    {
        // A subscription that the base lacks keeps its own id, which nothing there has.
        let subscription = finding
            .subscription
            .map(|id| pairing.counterpart(id).unwrap_or(id));
        let application = finding
            .application
            .as_deref()
            .map(|name| pairing.name_in_base(name));
        let Some(twins) = known.get_mut(&identity(finding, subscription, application)) else {
            continue;
        };
        if let Some(twin) = twins
            .iter()
            .position(|old| old.level >= finding.level && old.extent >= finding.extent)
        {
            twins.swap_remove(twin);
            finding.novelty = Novelty::InBase;
        }
    }
}

/// A change is not faulted for a write that was broken already, nor for the ranking of what it leaves when
/// it only takes candidates away.
pub fn excuse(findings: &mut [Finding], assessments: &[Assessment], gate: Gate) {
    let by_id: HashMap<_, _> = assessments
        .iter()
        .map(|assessment| (Some(assessment.subscription.id), assessment))
        .collect();
    for finding in findings
        .iter_mut()
        .filter(|finding| finding.novelty == Novelty::New && finding.silenced.is_none())
    {
        let Some((before, after)) = by_id
            .get(&finding.subscription)
            .and_then(|after| Some((after.before.as_deref()?, after)))
        else {
            continue;
        };
        match finding.topic {
            Topic::Delivery if before.delivery.outcome.is_broken() => {
                finding.novelty = Novelty::WriteWasBroken
            }
            Topic::Ranking if gate.stops(finding) && only_narrows(before, after) == Some(true) => {
                finding.novelty = Novelty::OnlyNarrows;
                finding.level = if gate.fail_on == Some(Level::Error) {
                    Level::Warning
                } else {
                    Level::Notice
                };
            }
            _ => {}
        }
    }
}

fn only_narrows(before: &Assessment, after: &Assessment) -> Option<bool> {
    let (old, new) = (&before.subscription, &after.subscription);
    let [then, now] = [before, after].map(|side| {
        Some(
            side.forecast
                .settled_evidence()?
                .selection
                .candidates()
                .collect::<HashSet<_>>(),
        )
    });
    let (then, now) = (then?, now?);
    Some(
        old.image().identity() == new.image().identity()
            && old.strategy() == new.strategy()
            && !now.is_empty()
            && now.len() < then.len()
            && now.is_subset(&then),
    )
}
