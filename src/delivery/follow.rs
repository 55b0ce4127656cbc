//! The deliveries of a revision's subscriptions, one Application at a time.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::fleet::Fleet;
use super::probe::{MOST_AT_ONCE, Probe};
use super::renders::Renders;
use super::trial::Trial;
use super::{by_settings, compare, corrections, idle, live};
use crate::discovery::Discovery;
use crate::model::{
    ApplicationId, Bystander, Certainty, Current, Delivery, FileFormat, Flaw, Image, Outcome,
    RenderFailure, Subscription, SubscriptionId, UnknownCause, Workload,
};
use crate::render::Context;
use crate::text::Partial;

pub struct Followed {
    pub delivery: Delivery,
    /// The current tag, as the render shows it.
    pub current: Option<Current>,
}

/// Follows the subscriptions that are `wanted`.
pub fn follow(
    renders: &Renders,
    context: &Context<'_>,
    fleet: &Fleet,
    discovery: &Discovery,
    wanted: &(dyn Fn(&Subscription) -> bool + Sync),
) -> HashMap<SubscriptionId, Followed> {
    let mut by_application: HashMap<ApplicationId, Vec<&Subscription>> = HashMap::new();
    for subscription in discovery.all_subscriptions() {
        by_application
            .entry(subscription.application.id)
            .or_default()
            .push(subscription);
    }
    let mut asked: BTreeMap<ApplicationId, Vec<&Subscription>> = BTreeMap::new();
    for subscription in discovery.subscriptions.iter().filter(|one| wanted(one)) {
        asked
            .entry(subscription.application.id)
            .or_default()
            .push(subscription);
    }
    let follow_one = |(_, subscriptions): (_, Vec<&Subscription>)| {
        let application = &*subscriptions[0].application;
        let trial = Trial {
            context,
            renders,
            application,
            before: renders.deployed(context, application),
        };
        Follower {
            trial,
            fleet,
            by_application: &by_application,
        }
        .all(&subscriptions)
    };
    // A render mostly waits for its program to start and to end, so each gets a turn of its own.
    asked
        .into_iter()
        .collect::<Vec<_>>()
        .into_par_iter()
        .with_max_len(1)
        .flat_map_iter(follow_one)
        .collect()
}

struct Follower<'a> {
    trial: Trial<'a>,
    fleet: &'a Fleet,
    by_application: &'a HashMap<ApplicationId, Vec<&'a Subscription>>,
}

impl Follower<'_> {
    fn all(&self, subscriptions: &[&Subscription]) -> Vec<(SubscriptionId, Followed)> {
        let probes: Vec<_> = subscriptions
            .iter()
            .zip(0..)
            .map(|(one, number)| (*one, self.trial.probe(one, number)))
            .collect();
        let mut known: HashMap<_, Delivery> = subscriptions
            .iter()
            .filter_map(|one| Some((one.id, self.settled(one)?.into())))
            .collect();
        let open: Vec<_> = probes
            .iter()
            .filter(|(one, _)| !known.contains_key(&one.id))
            .collect();
        for group in open
            .chunk_by(|a, b| a.0.destination == b.0.destination)
            .flat_map(|group| group.chunks(MOST_AT_ONCE))
        {
            known.extend(self.together(group).unwrap_or_default());
        }
        let finish = |(subscription, probe): &(&Subscription, Probe)| {
            let mut delivery = known
                .remove(&subscription.id)
                .unwrap_or_else(|| self.alone(subscription, probe));
            delivery.probe.clone_from(&probe.tag);
            if delivery.outcome.is_broken() {
                delivery.corrections = corrections::find(&self.trial, subscription);
            }
            if matches!(
                delivery.outcome,
                Outcome::Reaches | Outcome::NoEffect(_) | Outcome::Breaks(_)
            ) {
                self.add_bystanders(subscription, probe, &mut delivery);
            }
            if !delivery.bystanders.is_empty() && delivery.corrections.is_empty() {
                delivery.corrections.extend(corrections::own_file(
                    &self.trial,
                    self.fleet,
                    subscription,
                ));
            }
            (
                subscription.id,
                Followed {
                    delivery,
                    current: self.current(subscription),
                },
            )
        };
        probes.iter().map(finish).collect()
    }

    /// The outcome, where it needs no second render.
    fn settled(&self, subscription: &Subscription) -> Option<Outcome> {
        let Trial {
            context,
            application,
            before,
            ..
        } = &self.trial;
        if subscription
            .listing
            .flaw
            .as_ref()
            .is_some_and(Flaw::stops_updates)
            || subscription.obstacle.is_some()
        {
            return Some(Outcome::Unknown(UnknownCause::Blocked));
        }
        let declaration = &subscription.declaration;
        if !subscription.write.is_known()
            || !subscription.image().is_known()
            || declaration.is_incomplete
            || declaration.has_unknown_keys
        {
            return Some(Outcome::Unknown(UnknownCause::Templated));
        }
        if let Some(failure) = by_settings::failure(context, subscription) {
            return Some(Outcome::Fails(failure));
        }
        if application.sources.is_empty() {
            return Some(Outcome::Unknown(UnknownCause::NoSource));
        }
        if subscription.write.back.is_git()
            && subscription.destination.as_ref().is_none_or(|to| {
                !Partial::from(to.file.as_str()).is_known() && to.format != FileFormat::Override
            })
        {
            return Some(Outcome::Unknown(UnknownCause::Templated));
        }
        // A failure to write comes first, and needs the file but no render.
        if subscription.destination.is_some()
            && let Err(failure @ Outcome::Fails(_)) = self.trial.write([(subscription, "tag")])
        {
            return Some(failure);
        }
        if !self.may_be_live(subscription) && before.hidden_pods().is_none() {
            return Some(Outcome::NotLive(live::nearest(subscription, before)));
        }
        by_settings::elsewhere(context, subscription).or_else(|| {
            let doubt = before.doubt().filter(|_| before.kinds.is_empty())?;
            Some(self.despite(subscription, doubt))
        })
    }

    fn may_be_live(&self, subscription: &Subscription) -> bool {
        let runs = subscription
            .current
            .as_ref()
            .is_some_and(|current| current.certainty == Certainty::Running);
        runs || subscription.settings.is_forced()
            || live::reference(subscription, &self.trial.before).is_some()
    }

    /// What the settings still show of a source that cannot be rendered.
    fn despite(&self, subscription: &Subscription, doubt: UnknownCause) -> Outcome {
        let idle =
            by_settings::unread_file(subscription).or_else(|| idle::outranked(subscription, &[]));
        idle.filter(|_| doubt != UnknownCause::Render(RenderFailure::Plugin))
            .map_or(Outcome::Unknown(doubt), Outcome::NoEffect)
    }

    /// One render for several images. Those that it does not show to arrive are then tried alone.
    fn together(
        &self,
        group: &[&(&Subscription, Probe)],
    ) -> Option<Vec<(SubscriptionId, Delivery)>> {
        let Trial {
            application,
            before,
            ..
        } = &self.trial;
        let written = self
            .trial
            .write(group.iter().map(|(one, probe)| (*one, probe.tag.as_str())))
            .ok()?;
        let after = self.trial.render(&written);
        let if_reached = |(subscription, probe): &&(&Subscription, Probe)| {
            let workloads = compare::changes(application, probe, before, &after);
            let outcome = compare::outcome(subscription, probe, &workloads, before, &after)?;
            let is_sure = matches!(outcome, Outcome::Reaches)
                && self.may_be_live(subscription)
                && after.failures == before.failures;
            is_sure.then(|| {
                (
                    subscription.id,
                    Delivery {
                        workloads,
                        ..outcome.into()
                    },
                )
            })
        };
        Some(group.iter().filter_map(if_reached).collect())
    }

    fn alone(&self, subscription: &Subscription, probe: &Probe) -> Delivery {
        let mut delivery = self.trial.alone(subscription, probe);
        let names_it = |change: &Workload| {
            change
                .before
                .as_deref()
                .is_some_and(|old| Image::parse(old).identity() == subscription.image().identity())
        };
        // Whether the controller writes at all depends on Pods that we cannot see.
        let hidden = self.trial.before.hidden_pods().filter(|_| {
            !self.may_be_live(subscription) && !delivery.workloads.iter().any(names_it)
        });
        if let Some(doubt) = hidden {
            delivery.outcome = Outcome::Unknown(doubt);
        }
        if let Outcome::Unknown(doubt @ UnknownCause::Render(_)) = &delivery.outcome {
            delivery.outcome = self.despite(subscription, doubt.clone());
        }
        delivery
    }

    fn add_bystanders(
        &self,
        subscription: &Subscription,
        probe: &Probe,
        delivery: &mut Delivery,
    ) -> Option<()> {
        let readers = self.fleet.readers(&subscription.destination.as_ref()?.file);
        // One name in two places is one Application, on two clusters or in two copies.
        let mut others = readers
            .iter()
            .filter(|(_, other)| other.name != subscription.application.name)
            .peekable();
        others.peek()?;
        let written = self
            .trial
            .write([(subscription, probe.tag.as_str())])
            .ok()?;
        let mut changes = Vec::new();
        for (_, other) in others.filter(|(tree, _)| {
            written
                .tree
                .as_ref()
                .is_some_and(|edited| edited.is_same(tree))
        }) {
            let before = self.trial.renders.deployed(self.trial.context, other);
            let its_changes = compare::changes(
                other,
                probe,
                &before,
                &self.trial.render_with(&written, other),
            );
            if its_changes.iter().any(|change| change.container.is_some()) {
                let mut its_own = self.by_application.get(&other.id).into_iter().flatten();
                let agrees = its_own.any(|one| one.selection() == subscription.selection());
                delivery.bystanders.push(Bystander {
                    application: other.name.to_string(),
                    agrees,
                });
                changes.extend(its_changes);
            }
        }
        changes.sort();
        changes.dedup();
        delivery.workloads.extend(changes);
        Some(())
    }

    fn current(&self, subscription: &Subscription) -> Option<Current> {
        let Trial {
            context,
            application,
            before,
            ..
        } = &self.trial;
        let reference = live::reference(subscription, before)?;
        let current = live::current(reference, application, before)?;
        // Under `kustomize.image-name`, what runs before the first update is another image.
        let is_in_git = Image::parse(reference).identity() == subscription.image().identity()
            && subscription
                .destination
                .as_ref()
                .is_some_and(|to| context.tree_at(&to.url, &to.branch).is_ok());
        Some(Current {
            certainty: if is_in_git {
                Certainty::InGit
            } else {
                Certainty::Initial
            },
            ..current
        })
    }
}
