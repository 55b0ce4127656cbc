//! Ties what a dump of the cluster shows to the subscriptions.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::discovery::Discovery;
use crate::model::{
    Application, ApplicationId, Certainty, Cluster, Current, Image, Pod, Subscription,
};
use crate::updater::current::{self, Tracked};

/// An image that was seen.
struct Sighting<'a> {
    reference: &'a str,
    source: SeenIn,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SeenIn {
    LivePod,
    FinishedPod,
    Status,
}

/// Where `sets_current` is false, as when a change is judged, the repository's own tag stays the current one.
pub fn apply(cluster: &Cluster, discovery: &mut Discovery, sets_current: bool) {
    let seen = sightings(cluster, discovery);
    for subscription in discovery
        .subscriptions
        .iter_mut()
        .chain(&mut discovery.promoted)
    {
        let of_name = |name: String| seen.get(&(subscription.application.id, name));
        let sightings = Tracked::from(&*subscription)
            .live_names()
            .into_iter()
            .rev()
            .find_map(of_name)
            .map_or(&[][..], Vec::as_slice);
        let was = |reference: &str, source| {
            sightings
                .iter()
                .any(|one| one.reference == reference && one.source == source)
        };
        // An Application's status lists the images of finished Pods too.
        let runs = |one: &&Sighting<'_>| {
            one.source == SeenIn::LivePod || !was(one.reference, SeenIn::FinishedPod)
        };
        let references: BTreeSet<&str> = sightings
            .iter()
            .filter(runs)
            .map(|one| one.reference)
            .collect();
        let currents: Vec<Current> = references
            .iter()
            .filter_map(|reference| as_current(reference, subscription))
            .collect();
        subscription.running = Some(
            currents
                .iter()
                .filter_map(|current| current.tag.clone())
                .collect(),
        );
        if let Some(first) = currents.into_iter().next().filter(|_| sets_current) {
            subscription.current = Some(first);
        }
    }
}

fn as_current(reference: &str, subscription: &Subscription) -> Option<Current> {
    let mut current = current::from_reference(reference, subscription.at())
        .or_else(|| current::from_reference(&format!("{reference}:latest"), subscription.at()))?;
    if let Some(written) = subscription
        .current
        .as_ref()
        .filter(|written| written.tag == current.tag)
    {
        current.at = written.at.clone();
    }
    Some(Current {
        certainty: Certainty::Running,
        ..current
    })
}

/// By Application and image.
fn sightings<'a>(
    cluster: &'a Cluster,
    discovery: &Discovery,
) -> HashMap<(ApplicationId, String), Vec<Sighting<'a>>> {
    let owners = Owners::of(cluster, discovery);
    let mut seen: HashMap<_, Vec<Sighting<'a>>> = HashMap::new();
    let mut add = |id, identity: &str, reference: &'a str, source| {
        let known = seen.entry((id, identity.to_owned())).or_default();
        if !known
            .iter()
            .any(|one| one.reference == reference && one.source == source)
        {
            known.push(Sighting { reference, source });
        }
    };
    for live in &cluster.applications {
        let is_it = |one: &&&Application| {
            one.namespace.is_none() || live.namespace.is_none() || one.namespace == live.namespace
        };
        for application in owners.named(&live.name).iter().filter(is_it) {
            live.images.iter().for_each(|reference| {
                add(
                    application.id,
                    &Image::parse(reference).identity(),
                    reference,
                    SeenIn::Status,
                )
            });
        }
    }
    for pod in &cluster.pods {
        for reference in &pod.images {
            let identity = Image::parse(reference).identity();
            let source = if pod.is_finished {
                SeenIn::FinishedPod
            } else {
                SeenIn::LivePod
            };
            owners
                .of_pod(pod, &identity)
                .into_iter()
                .for_each(|id| add(id, &identity, reference, source));
        }
    }
    seen
}

struct Owners<'a> {
    by_name: HashMap<String, Vec<&'a Application>>,
    /// By destination namespace and image.
    by_place: HashMap<(&'a str, String), BTreeSet<ApplicationId>>,
}

impl<'a> Owners<'a> {
    fn of(cluster: &Cluster, discovery: &'a Discovery) -> Self {
        let mut by_name: HashMap<String, Vec<&Application>> = cluster
            .applications
            .iter()
            .map(|live| (live.name.clone(), Vec::new()))
            .collect();
        let mut by_place: HashMap<_, BTreeSet<_>> = HashMap::new();
        let subscriptions = || discovery.all_subscriptions().chain(&discovery.promoted);
        let mut counted = HashSet::new();
        for application in subscriptions()
            .map(|one| &one.application)
            .chain(&discovery.applications)
            .filter(|one| counted.insert(one.id))
        {
            let qualified = application
                .namespace
                .as_ref()
                .map(|namespace| format!("{namespace}_{}", application.name));
            for name in qualified.into_iter().chain([application.name.to_string()]) {
                by_name.entry(name).or_default().push(application);
            }
        }
        for one in subscriptions() {
            for (namespace, image) in one
                .application
                .destination_namespace()
                .into_iter()
                .cycle()
                .zip(Tracked::from(one).live_names())
            {
                by_place
                    .entry((namespace, image))
                    .or_default()
                    .insert(one.application.id);
            }
        }
        Self { by_name, by_place }
    }

    fn named(&self, name: &str) -> &[&'a Application] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The Application that the Pod names, or else the only one with its namespace and image.
    fn of_pod(&self, pod: &'a Pod, image: &str) -> Vec<ApplicationId> {
        let instance = pod
            .instance
            .as_ref()
            .filter(|name| self.by_name.contains_key(*name));
        if let Some(name) = pod.tracked_by.as_ref().or(instance) {
            return self.named(name).iter().map(|one| one.id).collect();
        }
        let candidates = pod
            .namespace
            .as_deref()
            .and_then(|namespace| self.by_place.get(&(namespace, image.to_owned())));
        candidates
            .filter(|ids| ids.len() == 1)
            .into_iter()
            .flatten()
            .copied()
            .collect()
    }
}
