//! A change is not its own judge. It is judged under its own configuration and under the base's, and each
//! of those is applied to both sides.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::pairing::{Pairing, Side};
use super::verdict::Gate;
use crate::config::Config;
use crate::discovery::{Discovery, Revision};
use crate::model::{
    Analysis, Application, ApplicationId, Controller, Finding, Gap, Novelty, Pick, Policy,
    Subscription, Topic,
};
use crate::text::{Partial, paths};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standard {
    Own,
    Base,
}

/// Those of both sides' Applications.
pub type Policies = HashMap<ApplicationId, Policy>;

pub fn policies_of(config: &Config, discovery: &Discovery) -> Policies {
    discovery
        .all_applications()
        .filter_map(|application| Some((application.id, config.policy(application)?)))
        .collect()
}

/// `base` and `own` are the two configurations as they are written.
pub fn policies(
    standard: Standard,
    [base, own]: [&Config; 2],
    [then, now]: [&Discovery; 2],
    pairing: &Pairing,
) -> Policies {
    let pairs = pairing.application_pairs(then, now);
    let of_pair = |old: &Application, new: &Application| match (
        base.policy(old),
        own.policy(new),
        standard,
    ) {
        // A scope that is renamed with its Application follows it.
        (before, after, _) if before == after => [before, after],
        (_, after, Standard::Own) => [own.policy(old), after],
        // An Application keeps its policy, even if the change moves it out of the scope that gave it one.
        (before, _, Standard::Base) => [before.clone(), before.or_else(|| base.policy(new))],
    };
    let has_scope_of_its_own = |new: &Application| {
        own.policy_scope(new)
            .is_some_and(|covers| !pairs.iter().any(|(_, known)| covers(known)))
    };
    let of_new = |new: &Application| match standard {
        Standard::Base if !has_scope_of_its_own(new) => base.policy(new),
        _ => own.policy(new),
    };
    let paired = pairs
        .iter()
        .flat_map(|(old, new)| [old.id, new.id].into_iter().zip(of_pair(old, new)));
    let added = now
        .all_applications()
        .filter(|new| !pairing.applications.contains_key(&new.id))
        .map(|new| (new.id, of_new(new)));
    paired
        .chain(added)
        .filter_map(|(id, policy)| Some((id, policy?)))
        .collect()
}

/// The base, with the files that only the change stops excluding, so that their faults are not new.
pub fn base_as_seen_by(head: &Revision, base: &Revision) -> Revision {
    let mut seen = base.clone();
    let is_spared = |path: &&str| base.config.is_excluded(path) && !head.config.is_excluded(path);
    seen.config.spared = base
        .tree
        .listed()
        .filter(is_spared)
        .map(str::to_owned)
        .collect();
    seen
}

/// The base without the manifests that lay there unapplied, and that one of its Applications now takes
/// in. They exposed nothing before. `None` where there are none.
pub fn without_newly_applied(
    base: &Revision,
    then: &Discovery,
    now: &Discovery,
) -> Option<Revision> {
    let read_before: HashSet<_> = then
        .deployments
        .values()
        .flat_map(|deployment| deployment.inputs())
        .map(|input| &input.path)
        .collect();
    let resources = then
        .all_subscriptions()
        .filter_map(|subscription| Some(&subscription.declaration.resource.as_ref()?.at.file));
    let unapplied: HashSet<_> = then
        .applications
        .iter()
        .map(|application| &application.at.file)
        .chain(resources)
        .filter(|file| !read_before.contains(file))
        .collect();
    let fully_read: HashSet<_> = then
        .applications
        .iter()
        .filter(|parent| !then.deployment(parent).lacks_a_source())
        .map(|parent| &parent.name)
        .collect();
    let mut seen = base.clone();
    for parent in now
        .applications
        .iter()
        .filter(|parent| fully_read.contains(&parent.name))
    {
        let deployment = now.deployment(parent);
        let files = deployment
            .sources
            .iter()
            .flat_map(|source| &source.inputs)
            .map(|input| &input.path);
        for file in files.filter(|file| unapplied.contains(file) && **file != parent.at.file) {
            seen.tree
                .substitutes_mut()
                .insert(file.to_string(), Vec::new().into());
        }
    }
    (seen.tree.substitutes().len() > base.tree.substitutes().len()).then_some(seen)
}

/// The head's files under the base's configuration: with the base's controllers and, if both differ,
/// with the head's. None where the change alters nothing that judges it.
pub fn head_as_seen_by(
    (base, then): (&Revision, &Discovery),
    (head, now): (&Revision, &Discovery),
) -> Vec<Revision> {
    let pairing = Pairing::new(Side::of(then), Side::of(now));
    let pairs = pairing.application_pairs(then, now);
    let controller = |discovery: &Discovery, application: &Application| {
        Some(discovery.controllers.get(&application.id)?.judged.clone())
    };
    let both: Vec<_> = pairs
        .iter()
        .filter_map(|(old, new)| Some((&new.name, [controller(then, old)?, controller(now, new)?])))
        .collect();
    let release =
        |controller: &Option<Controller>| controller.as_ref().map(|controller| controller.release);
    let is_upgrade = both
        .iter()
        .any(|(_, [old, new])| release(old) != release(new));
    let mut config = base.config.clone();
    if pairs.len() < then.all_applications().count() {
        config.spared.extend(moved_out_of_sight(base, head));
    }
    let is_reconfigured = base.config.file.text != head.config.file.text
        || !config.spared.is_empty()
        || pairs
            .iter()
            .any(|(old, new)| base.config.policy(old) != head.config.policy(new));
    let with_controllers = |side: usize| {
        // One that the change excludes is paired with nothing, and comes back under its old name.
        let unpaired = then
            .applications
            .iter()
            .filter(|_| side == 0)
            .filter_map(|old| Some((old.name.clone(), controller(then, old)?)));
        let paired = both
            .iter()
            .map(|(name, controllers)| (Partial::clone(name), controllers[side].clone()));
        let pinned: HashMap<Partial, _> = unpaired.chain(paired).collect();
        Revision {
            config: config.clone(),
            identity: base.identity.clone(),
            pinned_controllers: pinned,
            ..head.clone()
        }
    };
    let sides = [
        (is_upgrade || is_reconfigured).then_some(0),
        (is_upgrade && is_reconfigured).then_some(1),
    ];
    sides.into_iter().flatten().map(with_controllers).collect()
}

/// The manifests that the change adds or edits where the base's configuration does not look.
fn moved_out_of_sight(base: &Revision, head: &Revision) -> Vec<String> {
    let unseen = head
        .tree
        .listed()
        .filter(|path| paths::is_yaml(path) && base.config.is_excluded(path));
    unseen
        .filter(|path| head.tree.text(path).ok() != base.tree.text(path).ok())
        .map(str::to_owned)
        .collect()
}

/// The change under the base's standard.
pub struct Opinion {
    pub analysis: Analysis,
    /// The Applications and ImageUpdaters that the base has too, by their names in the head.
    pub known: HashSet<String>,
    /// The files that the base's settings came from.
    pub read_before: HashSet<String>,
}

/// Adds to `analysis` what fails under the base's standard, and is not said already.
pub fn merge(analysis: &mut Analysis, opinion: &Opinion, base: &Config, gate: Gate) {
    let pairing = Pairing::new(
        Side::of_analysis(analysis),
        Side::of_analysis(&opinion.analysis),
    );
    let key = |finding: &Finding| (finding.rule, finding.subject(), finding.at.clone());
    let said: HashSet<_> = analysis
        .new_findings()
        .filter(|finding| gate.stops(finding))
        .map(key)
        .collect();
    let counts = |finding: &&Finding| {
        let is_known = finding
            .application
            .as_ref()
            .is_none_or(|name| opinion.known.contains(name));
        // Of the base's standard, only the policy holds for a new Application.
        let is_judged =
            is_known || finding.novelty.is_of_exposure() && !base.is_excluded(&finding.at.file);
        is_judged
            && gate.stops(finding)
            && !matches!(finding.topic, Topic::Release | Topic::PickChange)
            && !said.contains(&key(finding))
    };
    let added: Vec<&Finding> = opinion.analysis.new_findings().filter(counts).collect();
    let replaced: HashSet<_> = added.iter().map(|finding| key(finding)).collect();
    analysis
        .findings
        .retain(|finding| !replaced.contains(&key(finding)));
    for finding in added {
        if let Some(text) = opinion.analysis.texts.get(&finding.at.file) {
            analysis.texts.insert(finding.at.file.clone(), text.into());
        }
        let subscription = finding.subscription.and_then(|id| pairing.counterpart(id));
        analysis.findings.push(Finding {
            subscription,
            novelty: Novelty::UnderBase,
            ..finding.clone()
        });
    }
    analysis
        .findings
        .sort_by_key(|finding| Reverse(finding.level));
    add_unknowns(analysis, opinion, &pairing);
}

/// What the base could tell and now cannot stays open, even if the change also stops asking.
fn add_unknowns(analysis: &mut Analysis, opinion: &Opinion, pairing: &Pairing) {
    for item in opinion
        .analysis
        .new_unresolved()
        .filter(|item| item.gap != Gap::ResourceUnderOldController)
    {
        if opinion.read_before.contains(&*item.at.file)
            && analysis.unresolved.iter().all(|said| said.at != item.at)
        {
            analysis.unresolved.push(item.clone());
        }
    }
    if analysis.gaps.is_empty() {
        analysis.gaps.clone_from(&opinion.analysis.gaps);
    }
    let unknown_picks = opinion.analysis.unknown_picks();
    let unknown: HashMap<_, _> = unknown_picks
        .filter_map(|(Subscription { id, .. }, gap)| Some((pairing.counterpart(*id)?, gap)))
        .collect();
    for assessment in analysis
        .assessments
        .iter_mut()
        .filter(|assessment| assessment.before.is_some() && assessment.forecast.pick.is_skipped())
    {
        if let Some(gap) = unknown.get(&assessment.subscription.id) {
            assessment.forecast = Pick::Unknown(Gap::clone(gap)).into();
        }
    }
}
