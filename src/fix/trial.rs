//! Whether the edits did what they promised, and nothing else.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::refusal::{FindingKey, Refusal, Refusals};
use crate::analysis::{self, Pairing, Side};
use crate::model::{
    Analysis, Assessment, Edit, Finding, Image, Level, Novelty, Outcome, Pick, Subscription,
    SubscriptionId, Topic, Workload,
};

pub struct Trial<'a> {
    before: &'a Analysis,
    after: &'a Analysis,
    /// The findings that were edited for.
    applied: &'a [Finding],
    pairing: Pairing,
    /// The findings that the edits brought.
    caused: HashMap<Option<SubscriptionId>, Vec<Finding>>,
    earlier: HashMap<SubscriptionId, &'a Assessment>,
    /// `applied`, by their Application's or resource's name.
    by_owner: HashMap<Option<&'a str>, Vec<&'a Finding>>,
}

impl<'a> Trial<'a> {
    pub fn new(before: &'a Analysis, after: &'a Analysis, applied: &'a [Finding]) -> Self {
        let pairing = Pairing::new(Side::of_analysis(before), Side::of_analysis(after));
        let mut caused = after.findings.clone();
        caused
            .iter_mut()
            .for_each(|finding| finding.novelty = Novelty::New);
        analysis::mark_old_findings(&mut caused, &before.findings, &pairing);
        caused.retain(|finding| finding.is_new());
        Self {
            before,
            after,
            applied,
            pairing,
            caused: caused
                .into_iter()
                .into_group_map_by(|finding| finding.subscription),
            earlier: before
                .assessments
                .iter()
                .map(|assessment| (assessment.subscription.id, assessment))
                .collect(),
            by_owner: applied
                .iter()
                .into_group_map_by(|fix| fix.application.as_deref()),
        }
    }

    fn counterpart(&self, after: &Subscription) -> Option<&'a Assessment> {
        self.earlier
            .get(&self.pairing.counterpart(after.id)?)
            .copied()
    }

    /// The findings about it that were edited for.
    fn fixes_of<'s>(&'s self, subscription: &'s Subscription) -> impl Iterator<Item = &'s Finding> {
        let resource = subscription
            .declaration
            .resource
            .as_ref()
            .map(|resource| resource.name.as_str());
        let by_owner: &HashMap<Option<&str>, Vec<&Finding>> = &self.by_owner;
        let owned = [Some(subscription.application.name.as_str()), resource]
            .into_iter()
            .filter_map(|owner| by_owner.get(&owner))
            .flatten();
        owned
            .copied()
            .filter(|fix| fix.alias.is_none() || fix.alias.as_deref() == subscription.alias())
    }

    fn changed(&self) -> impl Iterator<Item = &Assessment> {
        self.after
            .assessments
            .iter()
            .filter(|assessment| self.pairing.is_changed(assessment.subscription.id))
    }

    pub fn changed_picks(&self) -> Vec<(String, Pick, Pick)> {
        let picks = |after: &Assessment| {
            let before = self.counterpart(&after.subscription)?;
            Some((
                after.subscription.name(),
                before.forecast.pick.clone(),
                after.forecast.pick.clone(),
            ))
        };
        self.changed()
            .filter(|assessment| !assessment.forecast.pick.is_skipped())
            .filter_map(picks)
            .collect()
    }

    /// The edits that must be taken back, and why.
    pub fn objections(&self) -> Refusals {
        let mut objections = Refusals::new();
        let mut object = |refusal: Refusal, is_to_blame: &dyn Fn(&Finding) -> bool| {
            for fix in self.applied.iter().filter(|fix| is_to_blame(fix)) {
                objections.insert(FindingKey::of(fix), refusal.clone());
            }
        };
        let remaining: HashSet<_> = self.after.findings.iter().map(FindingKey::of).collect();
        object(Refusal::NoEffect, &|fix| {
            remaining.contains(&FindingKey::of(fix))
        });
        if self.lost_something() {
            object(Refusal::ResultUnreadable, &|fix| !self.is_still_read(fix));
        }
        let mut harms = Vec::new();
        for assessment in self.changed() {
            let subscription = &assessment.subscription;
            if self.fixes_of(subscription).next().is_none() {
                object(Refusal::AlsoChanges(subscription.name()), &|fix| {
                    let edited = fix.edit.as_ref().map_or(&fix.at, Edit::at);
                    subscription
                        .files()
                        .any(|file| *file == *fix.at.file || *file == *edited.file)
                });
            } else if let Some(harm) = self.harm_to(assessment) {
                harms.extend(
                    self.fixes_of(subscription)
                        .map(|fix| (FindingKey::of(fix), harm.clone())),
                );
            }
        }
        objections.extend(harms);
        objections
    }

    fn lost_something(&self) -> bool {
        let was_unresolved = |file| {
            self.before
                .unresolved
                .iter()
                .any(|known| known.at.file == file)
        };
        !self.pairing.removed.is_empty()
            || self
                .after
                .unresolved
                .iter()
                .any(|item| !was_unresolved(item.at.file.clone()))
    }

    fn is_still_read(&self, fix: &Finding) -> bool {
        let is_its = |subscription: &Subscription| {
            fix.application.as_deref() == Some(subscription.application.name.as_str())
        };
        self.after
            .subscriptions()
            .any(|subscription| is_its(subscription) && subscription.is_certain())
    }

    fn harm_to(&self, assessment: &Assessment) -> Option<Refusal> {
        // A repaired filter rightly shows up the stray tags that a rollback script has saved.
        let is_harmful = |finding: &&Finding| {
            finding.level >= Level::Warning && finding.topic != Topic::SavedTag
                || finding.topic == Topic::Filter
        };
        let moves = |workload: &&Workload| {
            workload.container.is_some()
                && workload.before.as_deref().is_some_and(|before| {
                    Image::parse(before).package() != Image::parse(&workload.after).package()
                })
        };
        if let Some(workload) = assessment
            .delivery
            .workloads
            .iter()
            .find(moves)
            .filter(|_| !self.moved_before(&assessment.subscription))
        {
            return Some(Refusal::ChangesRepository(workload.name.clone()));
        }
        let mut its_own = self
            .caused
            .get(&Some(assessment.subscription.id))
            .into_iter()
            .flatten();
        match its_own.find(is_harmful) {
            Some(finding) => Some(Refusal::WouldRaise {
                rule: finding.rule,
                message: finding.message.clone(),
            }),
            None => match &assessment.forecast.pick {
                Pick::Picked(_) => None,
                Pick::Unknown(gap) => Some(Refusal::ResultUnknown(Box::new(gap.clone()))),
                // The render has shown that a write which did not arrive now does, and that needs no registry.
                Pick::Skipped(_)
                    if self
                        .fixes_of(&assessment.subscription)
                        .any(|fix| fix.topic == Topic::Delivery) =>
                {
                    None
                }
                _ if !self.changes_selection(&assessment.subscription) => None,
                pick => Some(Refusal::NoPick(Box::new(pick.clone()))),
            },
        }
    }

    /// Whether its write already gave a container another repository's image, as `kustomize.image-name` is meant to.
    fn moved_before(&self, after: &Subscription) -> bool {
        self.counterpart(after).is_some_and(|before| {
            matches!(before.delivery.outcome, Outcome::Reaches)
                && before.subscription.write.keys.values() == after.write.keys.values()
        })
    }

    fn changes_selection(&self, after: &Subscription) -> bool {
        self.counterpart(after)
            .is_none_or(|before| before.subscription.selection() != after.selection())
    }
}
