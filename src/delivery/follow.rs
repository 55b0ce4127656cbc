//! The deliveries of a revision's subscriptions, one Application at a time.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::bystanders::{self, Reached, Readers};
use super::compare::{MOST_AT_ONCE, Probe};
use super::trial::{Trial, with_sources};
use super::{corrections, live, no_effect};
use crate::discovery::Discovery;
use crate::model::{
    Absence, ApplicationId, Basis, Bystander, Certainty, Current, Delivery, FileFormat, Flaw,
    Image, NotLiveCause, Outcome, RenderFailure, Source, SourceType, Subscription, SubscriptionId,
    UnknownCause, Workload, WriteFailure,
};
use crate::render::Context;
use crate::repo::repository_name;
use crate::text::{partial, paths};

pub struct Followed {
    pub delivery: Delivery,
    /// The current tag, as the render shows it.
    pub current: Option<Current>,
}

type ByApplication<'a> = HashMap<ApplicationId, Vec<&'a Subscription>>;

/// Follows the subscriptions that are `wanted`.
pub fn follow(
    context: &Context<'_>,
    discovery: &Discovery,
    readers: &Readers,
    wanted: &dyn Fn(&Subscription) -> bool,
) -> HashMap<SubscriptionId, Followed> {
    let tracked: ByApplication<'_> = discovery
        .all_subscriptions()
        .into_group_map_by(|subscription| subscription.application.id);
    let asked = discovery
        .subscriptions
        .iter()
        .filter(|subscription| wanted(subscription));
    let asked = asked
        .into_group_map_by(|subscription| subscription.application.id)
        .into_values()
        .collect_vec();

    // A render mostly waits for its program to start and to end, so each gets a turn of its own.
    let trials = asked.par_iter().with_max_len(1).map(|subscriptions| {
        let application = &*subscriptions[0].application;
        let trial = Trial {
            context,
            application,
            subscriptions: &tracked[&application.id],
            before: with_sources(context, discovery, application),
        };
        let deliveries = deliveries(&trial, subscriptions);
        (trial, deliveries)
    });
    let (trials, deliveries): (Vec<Trial<'_>>, Vec<Vec<Delivery>>) = trials.unzip();
    let writers = trials
        .iter()
        .zip(&asked)
        .flat_map(|(trial, subscriptions)| {
            subscriptions
                .iter()
                .map(move |subscription| (trial, *subscription))
        });
    let all = writers.zip(deliveries.into_iter().flatten()).collect_vec();

    let is_written = |outcome: &Outcome| {
        matches!(
            outcome,
            Outcome::Reaches | Outcome::NoEffect(_) | Outcome::Breaks(_)
        )
    };
    let written = all
        .iter()
        .filter(|(_, delivery)| is_written(&delivery.outcome))
        .map(|(writer, _)| *writer);
    let reached = bystanders::find(context, discovery, readers, written.collect());
    let finished = all
        .into_par_iter()
        .map(|((trial, subscription), mut delivery)| {
            add_bystanders(
                &mut delivery,
                subscription,
                reached.get(&subscription.id).map_or(&[], Vec::as_slice),
                &tracked,
            );
            if delivery.outcome.is_broken()
                && !matches!(
                    delivery.outcome,
                    Outcome::Fails(WriteFailure::Skipped)
                        | Outcome::NotLive(NotLiveCause::ScaledToZero(_))
                )
            {
                delivery.corrections = corrections::find(trial, readers, subscription);
            }
            if !delivery.bystanders.is_empty() && delivery.corrections.is_empty() {
                delivery
                    .corrections
                    .extend(corrections::own_file(trial, readers, subscription));
            }
            (
                subscription.id,
                Followed {
                    delivery,
                    current: current(trial, subscription),
                },
            )
        });
    finished.collect()
}

/// One for each subscription, in order.
fn deliveries(trial: &Trial<'_>, subscriptions: &[&Subscription]) -> Vec<Delivery> {
    let probes = subscriptions
        .iter()
        .enumerate()
        .map(|(number, subscription)| (*subscription, trial.probe(subscription, number)))
        .collect_vec();
    let settled = subscriptions.iter().filter_map(|subscription| {
        Some((
            subscription.id,
            without_second_render(trial, subscription)?.into(),
        ))
    });
    let mut known: HashMap<_, Delivery> = settled.collect();
    let open = probes
        .iter()
        .filter(|(subscription, _)| !known.contains_key(&subscription.id))
        .collect_vec();
    for group in open
        .chunk_by(|(a, _), (b, _)| a.destination == b.destination)
        .flat_map(|group| group.chunks(MOST_AT_ONCE))
    {
        known.extend(together(trial, group));
    }
    let finished = probes.iter().map(|(subscription, probe)| Delivery {
        probe: probe.tag.clone(),
        ..known
            .remove(&subscription.id)
            .unwrap_or_else(|| alone(trial, subscription, probe))
    });
    finished.collect()
}

fn without_second_render(trial: &Trial<'_>, subscription: &Subscription) -> Option<Outcome> {
    let Trial {
        context,
        application,
        before,
        ..
    } = trial;
    if subscription
        .listing
        .flaw
        .as_ref()
        .is_some_and(Flaw::stops_updates)
        || subscription.obstacle.is_some()
    {
        // An assumed 0.x skips a plugin's source, which the real controller may not.
        let may_accept = subscription.source_type == Some(SourceType::Plugin)
            && subscription.controller().basis == Basis::Assumed;
        return Some(if may_accept {
            Outcome::Unknown(UnknownCause::Render(RenderFailure::Plugin))
        } else {
            Outcome::Fails(WriteFailure::Skipped)
        });
    }
    let declaration = &subscription.declaration;
    if !subscription.write.is_known()
        || !subscription.image().is_known()
        || declaration.is_incomplete
        || declaration.has_unknown_keys
    {
        return Some(Outcome::Unknown(UnknownCause::Templated));
    }
    let writes_values = subscription
        .destination
        .as_ref()
        .is_some_and(|to| to.format == FileFormat::Values);
    if !subscription.behaviour().edits_node_tree && (writes_values || application.has_source_list())
    {
        return Some(Outcome::Unknown(UnknownCause::OldRelease));
    }
    if let Some(failure) = trial.refusal(subscription) {
        return Some(Outcome::Fails(failure));
    }
    if application.sources.is_empty() {
        return Some(Outcome::Unknown(UnknownCause::NoSource));
    }
    if let Some(to) = &subscription.destination {
        if !partial::is_known(&to.file) && to.format != FileFormat::Override {
            return Some(Outcome::Unknown(UnknownCause::Templated));
        }
        // A failure to write comes first, and needs the file but no second render.
        if let Err(failure @ Outcome::Fails(_)) = trial.write(&[(subscription, "tag")]) {
            return Some(failure);
        }
    }
    if trial.is_skipped(subscription) {
        return Some(Outcome::NotLive(live::why_not(
            subscription,
            trial.subscriptions,
            before,
        )));
    }
    no_effect::elsewhere(context, subscription)
        .or_else(|| no_effect::on_a_copy(subscription))
        .or_else(|| {
            let gap = before.first_gap().filter(|_| {
                before.objects().all(|objects| objects.fields.is_empty())
                    && before.failures().next().is_some()
            })?;
            Some(despite(trial, subscription, gap))
        })
}

/// What the layers still show of a source that cannot be rendered.
fn despite(trial: &Trial<'_>, subscription: &Subscription, gap: UnknownCause) -> Outcome {
    let cause = no_effect::in_layers(subscription, &trial.before)
        .filter(|_| gap != UnknownCause::Render(RenderFailure::Plugin));
    let is_former_name = |url: &str| {
        let is_here = |source: &Source| {
            source.url() == url
                && source
                    .path()
                    .is_some_and(|path| trial.context.tree.is_folder(path))
        };
        paths::name(&repository_name(url)) == paths::name(&trial.context.identity.url())
            && trial.application.sources.iter().any(is_here)
    };
    match (cause, gap) {
        (Some(cause), _) => Outcome::NoEffect(cause),
        (None, UnknownCause::Render(RenderFailure::Absent(Absence::Repository(url))))
            if is_former_name(&url) =>
        {
            Outcome::Unknown(UnknownCause::Renamed(url))
        }
        (None, gap) => Outcome::Unknown(gap),
    }
}

/// One render for several images. Those that it does not show to arrive are then tried alone.
fn together(
    trial: &Trial<'_>,
    group: &[&(&Subscription, Probe)],
) -> Vec<(SubscriptionId, Delivery)> {
    let tags = group
        .iter()
        .map(|(subscription, probe)| (*subscription, probe.tag.as_str()))
        .collect_vec();
    let Some(after) = trial
        .after(&tags)
        .ok()
        .filter(|after| after.failures().eq(trial.before.failures()))
    else {
        return Vec::new();
    };
    let reached = group.iter().filter_map(|(subscription, probe)| {
        let (workloads, outcome) = trial.effect(subscription, probe, &after);
        let outcome = outcome?;
        (matches!(outcome, Outcome::Reaches) && trial.may_be_live(subscription)).then(|| {
            (
                subscription.id,
                Delivery {
                    workloads,
                    ..outcome.into()
                },
            )
        })
    });
    reached.collect()
}

fn alone(trial: &Trial<'_>, subscription: &Subscription, probe: &Probe) -> Delivery {
    let delivery = trial.alone(subscription, probe);
    let names_it = |change: &Workload| {
        change
            .before
            .as_deref()
            .is_some_and(|old| Image::parse(old).identity() == subscription.image().identity())
    };
    // Whether the controller writes at all depends on Pods that we cannot see.
    let hidden = trial
        .before
        .hidden_pods()
        .filter(|_| !trial.may_be_live(subscription) && !delivery.workloads.iter().any(names_it));
    let outcome = match hidden.map_or(delivery.outcome, Outcome::Unknown) {
        Outcome::Unknown(gap @ UnknownCause::Render(_)) => despite(trial, subscription, gap),
        outcome => outcome,
    };
    Delivery {
        outcome,
        ..delivery
    }
}

fn add_bystanders(
    delivery: &mut Delivery,
    subscription: &Subscription,
    reached: &[Reached<'_>],
    tracked: &ByApplication<'_>,
) {
    let mut changes = Vec::new();
    for Reached {
        application,
        workloads,
        probe,
    } in reached
        .iter()
        .sorted_by_key(|reached| reached.application.name.as_str())
    {
        let mut its_own = tracked.get(&application.id).into_iter().flatten();
        let agrees = its_own.any(|other| other.selection() == subscription.selection());
        delivery.bystanders.push(Bystander {
            application: Arc::clone(application),
            agrees,
        });
        changes.extend(workloads.iter().map(|workload| Workload {
            after: workload.after_writing(probe, &delivery.probe),
            ..workload.clone()
        }));
    }
    delivery
        .workloads
        .extend(changes.into_iter().sorted().dedup());
}

fn current(trial: &Trial<'_>, subscription: &Subscription) -> Option<Current> {
    let reference = live::reference(subscription, &trial.before)?;
    // Under `kustomize.image-name`, what runs before the first update is another image.
    let is_in_git = Image::parse(reference).identity() == subscription.image().identity()
        && subscription
            .destination
            .as_ref()
            .is_some_and(|to| trial.context.tree_at(&to.url, &to.branch).is_ok());
    Some(Current {
        certainty: if is_in_git {
            Certainty::InGit
        } else {
            Certainty::Initial
        },
        ..live::current_of(reference, trial.application, &trial.before)?
    })
}
