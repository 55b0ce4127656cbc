//! Tells what a change brings from what the base already had.

use std::collections::{HashMap, HashSet};

use super::pairing::Pairing;
use crate::discovery::Discovery;
use crate::model::Topic;
use crate::model::{Assessment, Finding, Level, SubscriptionId};

/// What could not be read is old, and a saved tag is left alone, only if its files are unchanged.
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

/// Marks as old each finding that the base has too, at the same level or a worse one.
pub fn mark_old_findings(head: &mut [Finding], base: &[Finding], pairing: &Pairing) {
    let identity = |finding: &Finding, subscription: Option<SubscriptionId>| {
        (
            finding.rule,
            subscription,
            finding.application.clone(),
            finding.detail.clone(),
            finding.silenced.is_some(),
        )
    };
    let mut known: HashMap<_, Vec<Level>> = HashMap::new();
    for finding in base {
        known
            .entry(identity(finding, finding.subscription))
            .or_default()
            .push(finding.level);
    }
    for finding in head {
        // A subscription that the base lacks keeps its own id, which nothing there has.
        let in_base = finding
            .subscription
            .map(|id| pairing.counterpart(id).unwrap_or(id));
        let Some(levels) = known.get_mut(&identity(finding, in_base)) else {
            continue;
        };
        if let Some(twin) = levels.iter().position(|level| *level >= finding.level) {
            levels.swap_remove(twin);
            finding.is_new = false;
        }
    }
}

/// A delivery that was broken before is not the change's doing, even if it is now broken in another way.
pub fn mark_old_deliveries(findings: &mut [Finding], assessments: &[Assessment]) {
    let was_broken = |one: &&Assessment| {
        one.before
            .as_ref()
            .is_some_and(|before| before.delivery.outcome.is_broken())
    };
    let broken: HashSet<_> = assessments
        .iter()
        .filter(was_broken)
        .map(|one| Some(one.subscription.id))
        .collect();
    for finding in findings
        .iter_mut()
        .filter(|finding| finding.topic == Topic::Delivery && finding.silenced.is_none())
    {
        finding.is_new &= !broken.contains(&finding.subscription);
    }
}
