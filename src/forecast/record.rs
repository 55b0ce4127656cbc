//! Reads all that any later question could need, for a snapshot.

use std::collections::BTreeMap;

use futures_util::{StreamExt, stream};

use super::forecaster::Forecaster;
use super::lookup;
use super::origin::Tracer;
use super::predict::METERED_BUDGET;
use super::search::TAGS_AT_ONCE;
use crate::model::{
    Build, Catalog, Child, Deployed, Flaw, Inventory, PackageName, PushTimesFailure,
    RegistryFailure, Selector, Subscription, Tag,
};
use crate::registry::snapshot::{Recorded, RecordedFailure};
use crate::registry::{LikelyReads, Package};

/// A snapshot keeps each failure in words, which any later release can show.
#[derive(Clone, Copy)]
pub struct Words {
    pub for_registry: fn(&RegistryFailure) -> String,
    pub for_push_times: fn(&PushTimesFailure) -> String,
}

impl Words {
    fn record(self, failure: &RegistryFailure) -> RecordedFailure {
        RecordedFailure {
            reason: (self.for_registry)(failure),
            missing: failure.is_missing(),
        }
    }
}

pub fn record<'a>(
    forecaster: &Forecaster,
    subscriptions: impl Iterator<Item = &'a Subscription>,
    pinned: impl Iterator<Item = &'a Deployed>,
    words: Words,
) -> BTreeMap<String, Recorded> {
    let mut wanted: BTreeMap<PackageName, (Vec<&Subscription>, Vec<&Deployed>)> = BTreeMap::new();
    for subscription in subscriptions {
        let is_stopped = subscription
            .listing
            .flaw
            .as_ref()
            .is_some_and(Flaw::stops_updates);
        if !is_stopped
            && !subscription.is_settings_only
            && let Some(package) = subscription.image().package()
        {
            wanted.entry(package).or_default().0.push(subscription);
        }
    }
    for deployed in pinned.filter(|deployed| !deployed.is_settings_only) {
        if let Some(package) = deployed.image.package() {
            wanted.entry(package).or_default().1.push(deployed);
        }
    }
    let packages =
        forecaster.for_each_package(&wanted, async |registry, name, (subscriptions, pinned)| {
            let recorded = match registry.open(name, &LikelyReads::NONE).await {
                Ok(package) => record_package(&package, subscriptions, pinned, words).await,
                Err(failure) => Recorded {
                    failure: Some(words.record(&failure)),
                    ..Recorded::default()
                },
            };
            (name.to_string(), recorded)
        });
    packages.into_iter().collect()
}

/// Looks up where each pick and each current tag came from, which the package then remembers.
async fn trace_origins(
    package: &Package,
    subscriptions: &[&Subscription],
    pinned: &[&Deployed],
    recorded: &Recorded,
) {
    let builds = recorded.builds.clone().into_iter().collect();
    let catalog = Catalog {
        builds,
        ..Catalog::of_names(package.tags.clone())
    };
    let inventory = Inventory::new(package.tags.clone(), &[]);
    for deployed in pinned {
        lookup::look_up(package, &inventory, deployed, &[], true).await;
    }
    for subscription in subscriptions {
        let selection = subscription.selector.select(&catalog);
        Tracer::new(
            package,
            &inventory,
            subscription.policy.as_ref(),
            Some(&subscription.selector),
            true,
        )
        .both(subscription, selection.winner().map(|winner| &*winner.tag))
        .await;
    }
}

async fn record_package(
    package: &Package,
    subscriptions: &[&Subscription],
    pinned: &[&Deployed],
    words: Words,
) -> Recorded {
    let selectors = &subscriptions
        .iter()
        .map(|subscription| &subscription.selector)
        .collect::<Vec<_>>();
    let mut recorded = Recorded {
        tags: package.tags.to_vec(),
        ..Recorded::default()
    };
    let failure = match package.all_pushes().await {
        Ok(pushes) => {
            recorded.versions =
                (pushes.is_complete || pushes.is_ordered).then(|| pushes.list.clone());
            (!pushes.is_complete).then_some(PushTimesFailure::PagesMissing)
        }
        Err(failure) => Some(failure),
    };
    recorded.versions_failure = failure.as_ref().map(words.for_push_times);

    let reads = stream::iter(affordable_tags(package, selectors))
        .map(|tag| read_build(package, tag, selectors));
    let mut reads = reads.buffer_unordered(TAGS_AT_ONCE);
    while let Some((tag, build)) = reads.next().await {
        match build {
            Ok(build) => drop(recorded.builds.insert(tag, build)),
            Err(failure) => drop(recorded.failures.insert(tag, words.record(&failure))),
        }
    }
    trace_origins(package, subscriptions, pinned, &recorded).await;
    recorded.origins = package.origin_facts();
    package.save_to_cache();
    recorded
}

/// Every tag, or under a quota just the candidates of the picks that are within the budget.
fn affordable_tags(package: &Package, selectors: &[&Selector]) -> Vec<Tag> {
    if !package.is_metered {
        return package.tags.to_vec();
    }
    let reading = selectors
        .iter()
        .filter(|selector| selector.strategy.reads_builds());
    let candidates = reading.map(|selector| {
        package
            .tags
            .iter()
            .filter(|tag| selector.admits(tag))
            .cloned()
            .collect::<Vec<_>>()
    });
    candidates
        .filter(|tags| tags.len() <= METERED_BUDGET)
        .flatten()
        .collect()
}

/// For every platform. Where one fails, those that are needed are still kept.
async fn read_build(
    package: &Package,
    tag: Tag,
    selectors: &[&Selector],
) -> (Tag, Result<Build, RegistryFailure>) {
    if !package.is_metered
        && let Ok(build) = package.build(&tag, None, &Child::is_runnable).await
    {
        return (tag, Ok(build));
    }
    let is_needed = |child: &Child| {
        selectors
            .iter()
            .any(|selector| selector.wants(&child.platform))
    };
    let build = package.build(&tag, None, &is_needed).await;
    (tag, build)
}
