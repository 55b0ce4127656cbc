//! A change is not its own judge: the Applications that the base has are also judged as it would judge them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::pairing::{Pairing, Side};
use super::verdict::Gate;
use crate::discovery::{Discovery, Revision};
use crate::model::Topic;
use crate::model::{Analysis, Application, Controller, Finding, Gap, Pick, Subscription};
use crate::text::Partial;

/// The head's files under the base's configuration: with the base's controllers and, if both differ,
/// with the head's. None where the change alters nothing that judges it.
pub fn standards(
    (base, then): (&Revision, &Discovery),
    (head, now): (&Revision, &Discovery),
) -> Vec<Revision> {
    let [old, new] = [then, now].map(controllers_by_name);
    let release =
        |controller: &Option<Controller>| controller.as_ref().map(|controller| controller.release);
    let is_upgrade = old.iter().any(|(name, old)| {
        new.get(name)
            .is_some_and(|new| release(old) != release(new))
    });
    let policies: HashMap<_, _> = then
        .applications
        .iter()
        .map(|one| (&one.name, base.config.policy(one)))
        .collect();
    let leaves_scope = |one: &Subscription| {
        policies
            .get(&one.application.name)
            .is_some_and(|policy| policy.is_some() && *policy != one.policy)
    };
    let is_reconfigured = base.config.file.text != head.config.file.text
        || now.subscriptions.iter().any(leaves_scope);
    let with = |pinned_controllers| Revision {
        config: base.config.clone(),
        identity: base.identity.clone(),
        pinned_controllers,
        ..head.clone()
    };
    let mut standards = Vec::new();
    if is_upgrade || is_reconfigured {
        standards.push(with(old));
    }
    if is_upgrade && is_reconfigured {
        standards.push(with(new));
    }
    standards
}

fn controllers_by_name(discovery: &Discovery) -> HashMap<Partial, Option<Controller>> {
    let controller = |one: &Arc<Application>| {
        Some((
            one.name.clone(),
            discovery.controllers.get(&one.id)?.judged.clone(),
        ))
    };
    discovery
        .applications
        .iter()
        .filter_map(controller)
        .collect()
}

/// An Application keeps its policy, even if the change moves it out of the scope that gave it one.
pub fn keep_policies(then: &Discovery, now: &mut Discovery) {
    let pairing = Pairing::new(Side::of(then), Side::of(now));
    let by_id: HashMap<_, _> = then.subscriptions.iter().map(|one| (one.id, one)).collect();
    for one in &mut now.subscriptions {
        if let Some(old) = pairing.counterpart(one.id).and_then(|id| by_id.get(&id)) {
            one.policy = old.policy.clone().or(one.policy.take());
            one.is_settings_only &= old.is_settings_only;
        }
    }
}

/// Adds to `analysis` what fails under the base's standard, and is not said already.
pub fn merge(analysis: &mut Analysis, opinion: Analysis, then: &Discovery, gate: Gate) {
    let pairing = Pairing::new(Side::of_analysis(analysis), Side::of_analysis(&opinion));
    let known = known_to_base(&opinion, then);
    let key = |finding: &Finding| (finding.rule, finding.subject(), finding.at.clone());
    let said: HashSet<_> = analysis
        .new_findings()
        .filter(|finding| gate.stops(finding))
        .map(key)
        .collect();
    let counts = |finding: &&Finding| {
        let is_known = finding
            .application
            .as_deref()
            .is_none_or(|name| known.contains(name));
        gate.stops(finding)
            && is_known
            && !matches!(finding.topic, Topic::Release | Topic::PickChange)
            && !said.contains(&key(finding))
    };
    let added: Vec<Finding> = opinion.new_findings().filter(counts).cloned().collect();
    let replaced: HashSet<_> = added.iter().map(key).collect();
    analysis
        .findings
        .retain(|finding| !replaced.contains(&key(finding)));
    for mut finding in added {
        finding.subscription = finding.subscription.and_then(|id| pairing.counterpart(id));
        finding.remedy += &format!(
            " This is judged by the base's policy and controller. To do it on purpose, widen the \
             policy first, in a pull request of its own, or put `# would-deploy: ignore[{}]` on \
             the line.",
            finding.rule
        );
        if let Some(text) = opinion.texts.get(&finding.at.file) {
            analysis.texts.insert(finding.at.file.clone(), text.into());
        }
        analysis.findings.push(finding);
    }
    analysis
        .findings
        .sort_by_key(|finding| Reverse(finding.level));
    add_unknowns(analysis, &opinion, then, &pairing);
}

/// By name. A renamed Application counts, since it tracks an image that one of the base's no longer does.
fn known_to_base<'a>(opinion: &'a Analysis, then: &'a Discovery) -> HashSet<&'a str> {
    let pairing = Pairing::new(Side::of(then), Side::of_analysis(opinion));
    let removed = then
        .subscriptions
        .iter()
        .filter(|one| pairing.removed.contains(&one.id));
    let images: HashSet<String> = removed.map(|one| one.image().identity()).collect();
    let renamed = opinion
        .subscriptions()
        .filter(|one| images.contains(&one.image().identity()));
    let with_settings = then
        .subscriptions
        .iter()
        .chain(renamed)
        .map(|one| &one.application);
    with_settings
        .chain(&then.applications)
        .map(|one| one.name.as_str())
        .collect()
}

/// What the base could tell and now cannot stays open, even if the change also stops asking.
fn add_unknowns(analysis: &mut Analysis, opinion: &Analysis, then: &Discovery, pairing: &Pairing) {
    let read_before: HashSet<&str> = then
        .subscriptions
        .iter()
        .flat_map(Subscription::files)
        .collect();
    for item in opinion
        .new_unresolved()
        .filter(|item| item.gap != Gap::ResourceUnderOldController)
    {
        if read_before.contains(&*item.at.file)
            && analysis.unresolved.iter().all(|said| said.at != item.at)
        {
            analysis.unresolved.push(item.clone());
        }
    }
    let unknown: HashMap<_, _> = opinion
        .unknown_picks()
        .filter_map(|(one, gap)| Some((pairing.counterpart(one.id)?, gap)))
        .collect();
    for one in analysis
        .assessments
        .iter_mut()
        .filter(|one| one.before.is_some() && one.forecast.pick.is_skipped())
    {
        if let Some(gap) = unknown.get(&one.subscription.id) {
            one.forecast = Pick::Unknown(Gap::clone(gap)).into();
        }
    }
}
