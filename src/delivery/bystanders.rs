//! The other Applications that a write changes.
//!
//! All writes to one file are made together, so each of its readers is rendered once more, however
//! many Applications write to it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::compare::{self, MOST_AT_ONCE, Probe};
use super::trial::{Trial, Written, deploy_with, with_sources};
use crate::discovery::Discovery;
use crate::model::{
    Application, ApplicationId, SourceType, Strategy, Subscription, SubscriptionId, Workload,
};
use crate::render::{Context, Input};

/// What one subscription's write does to one other Application.
pub struct Reached<'a> {
    pub application: &'a Arc<Application>,
    pub workloads: Vec<Workload>,
    /// The made-up tag that stands for the pick in `workloads`.
    pub probe: String,
}

type Writer<'a> = (&'a Trial<'a>, &'a Subscription);

pub fn find<'a>(
    context: &Context<'_>,
    discovery: &Discovery,
    readers: &'a Readers,
    writers: Vec<Writer<'a>>,
) -> HashMap<SubscriptionId, Vec<Reached<'a>>> {
    let shared = writers
        .into_iter()
        .filter(|(_, subscription)| readers.others(context, subscription).next().is_some());
    let by_file = shared.into_group_map_by(|(_, subscription)| &subscription.destination);
    let batches: Vec<Vec<Vec<Writer<'a>>>> = by_file.into_values().flat_map(batches).collect();
    let found: Vec<_> = batches
        .par_iter()
        .flat_map_iter(|batch| try_batch(context, discovery, readers, batch))
        .collect();
    found.into_iter().into_group_map()
}

/// Writers of one image to one slot need only one try between them. Two tries of one slot cannot share a batch.
fn batches(writers: Vec<Writer<'_>>) -> Vec<Vec<Vec<Writer<'_>>>> {
    let alike = writers.into_iter().into_group_map_by(|(_, subscription)| {
        (
            subscription.slot(),
            subscription.image().identity(),
            subscription.strategy() == Strategy::Digest,
        )
    });
    let groups = alike.into_values().sorted_by_key(|group| group[0].1.id);
    let mut turns: HashMap<_, usize> = HashMap::new();
    let numbered = groups.enumerate().map(|(number, group)| {
        let turn = turns.entry(group[0].1.slot()).or_default();
        *turn += 1;
        ((*turn, number / MOST_AT_ONCE), group)
    });
    numbered.into_group_map().into_values().collect()
}

fn try_batch<'a>(
    context: &Context<'_>,
    discovery: &Discovery,
    readers: &'a Readers,
    batch: &[Vec<Writer<'a>>],
) -> Vec<(SubscriptionId, Reached<'a>)> {
    let mut written = None;
    let mut probes: Vec<Probe> = Vec::new();
    for (number, (trial, subscription)) in batch.iter().map(|group| group[0]).enumerate() {
        probes.push(trial.probe(subscription, number));
        let so_far = Context {
            edited: written.as_ref().map(|(tree, _)| tree),
            ..*context
        };
        if let Ok(Written::File(tree, file)) =
            trial.write_in(&so_far, &[(subscription, &probes[number].tag)])
        {
            written = Some((tree, file));
        }
    }
    let Some((tree, file)) = written else {
        return Vec::new();
    };

    let writers = batch.iter().enumerate().flat_map(|(number, group)| {
        group
            .iter()
            .map(move |(_, subscription)| (number, *subscription))
    });
    let onlookers = writers.flat_map(|(number, subscription)| {
        readers
            .others(context, subscription)
            .map(move |other| (other, number, subscription.id))
    });
    let by_reader: HashMap<ApplicationId, Vec<_>> =
        onlookers.into_group_map_by(|(other, ..)| other.id);
    let changes_in = |watched: Vec<(&'a Arc<Application>, usize, SubscriptionId)>| {
        let application = watched[0].0;
        let before = with_sources(context, discovery, application);
        let after = deploy_with(context, application, &tree, &file).unwrap_or_default();
        let reached = watched.into_iter().filter_map(|(_, number, id)| {
            let workloads = compare::changes(application, &probes[number], &before, &after);
            let changes_container = workloads
                .iter()
                .any(|workload| workload.container.is_some());
            changes_container.then(|| {
                (
                    id,
                    Reached {
                        application,
                        workloads,
                        probe: probes[number].tag.clone(),
                    },
                )
            })
        });
        reached.collect_vec()
    };
    by_reader
        .into_values()
        .collect_vec()
        .into_par_iter()
        .flat_map_iter(changes_in)
        .collect()
}

/// Which Applications read each file that the controller writes, by tree and path.
pub struct Readers(HashMap<Input, Vec<Arc<Application>>>);

impl Readers {
    pub fn of(discovery: &Discovery) -> Self {
        let mut readers: HashMap<Input, Vec<Arc<Application>>> = HashMap::new();
        let writes_to_git = discovery
            .all_subscriptions()
            .any(|subscription| subscription.destination.is_some());
        for application in discovery.applications.iter().filter(|_| writes_to_git) {
            let deployment = discovery.deployment(application);
            let inputs: HashSet<&Input> = deployment
                .inputs()
                .filter(|input| input.tree.is_some())
                .collect();
            for input in inputs {
                readers
                    .entry(input.clone())
                    .or_default()
                    .push(application.clone());
            }
        }
        Self(readers)
    }

    /// Those that read the file which the subscription writes, its own Application included.
    pub fn of_write(
        &self,
        context: &Context<'_>,
        subscription: &Subscription,
    ) -> &[Arc<Application>] {
        let readers = subscription.destination.as_ref().and_then(|to| {
            let tree = context.tree_at(&to.url, &to.branch).ok()?;
            self.0.get(&Input {
                tree: Some(tree.id()),
                path: to.file.as_str().into(),
            })
        });
        readers.map_or(&[], Vec::as_slice)
    }

    /// One name in two places is one Application, on two clusters or in two copies. So are two
    /// Applications that put the same sources in the same place.
    pub fn others<'a>(
        &'a self,
        context: &Context<'_>,
        subscription: &'a Subscription,
    ) -> impl Iterator<Item = &'a Arc<Application>> + use<'a> {
        let own = &subscription.application;
        self.of_write(context, subscription)
            .iter()
            .filter(|other| other.name != own.name && !is_same_deployment(own, other))
    }
}

fn is_same_deployment(a: &Application, b: &Application) -> bool {
    let spec = |application: &Application| {
        let sources = application
            .sources
            .iter()
            .map(|source| source.node.to_json())
            .collect_vec();
        Some((
            application.manifest.get("spec.destination")?.to_json(),
            sources,
        ))
    };
    // Helm names a release, and so its objects, after the Application.
    let names_release = |application: &Application| {
        application.sources.iter().all(|source| {
            !source.has_block(SourceType::Helm) || source.node.has("helm.releaseName")
        })
    };
    a.destination_namespace() == b.destination_namespace()
        && names_release(a)
        && spec(a).is_some()
        && spec(a) == spec(b)
}
