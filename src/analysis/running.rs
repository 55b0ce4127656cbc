//! Ties what a dump of the cluster shows to the subscriptions and the pinned builds, and says how what runs
//! stands with what should.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::deployed;
use crate::discovery::Discovery;
use crate::model::{
    Application, ApplicationId, Assessment, Certainty, Cluster, Current, Deployed, Image,
    LiveApplication, Observed, Pick, Pod, State, Strategy, SubscriptionId,
};
use crate::text::Location;
use crate::updater::current::{self, Tracked};

const STALLED_AFTER: SignedDuration = SignedDuration::from_hours(1);

/// An image that was seen.
#[derive(PartialEq)]
struct Sighting<'a> {
    reference: &'a str,
    source: SeenIn,
    failure: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SeenIn {
    LivePod,
    FinishedPod,
    Status,
}

/// What runs for each subscription.
pub type Running = HashMap<SubscriptionId, Observed>;

/// Where `sets_current` is false, as when a change is judged, the repository's own tag stays the current one.
pub fn apply(cluster: &Cluster, discovery: &mut Discovery, sets_current: bool) -> Running {
    let seen = sightings(cluster, discovery, &[]);
    let live = cluster
        .applications
        .iter()
        .into_group_map_by(|live| live.name.as_str());
    let mut running = Running::new();
    for subscription in &mut discovery.subscriptions {
        let names = Tracked::from(&*subscription).live_names();
        let sightings = names
            .into_iter()
            .rev()
            .find_map(|name| seen.get(&(subscription.application.id, name)));
        let builds = builds_in(
            sightings.map_or(&[], Vec::as_slice),
            subscription.current.as_ref(),
            subscription.at(),
        );
        let application = &subscription.application;
        let its_own = live
            .get(application.name.as_str())
            .into_iter()
            .flatten()
            .find(|live| is_live_form(live, application));
        let (written, sync_message) = (
            subscription.current.clone(),
            its_own.and_then(|live| live.sync_message.clone()),
        );
        if let Some(first) = builds.first().filter(|_| sets_current) {
            subscription.current = Some(first.clone());
        }
        running.insert(
            subscription.id,
            Observed {
                builds,
                written,
                sync_message,
            },
        );
    }
    running
}

/// Adds the builds that run beside each current tag. Where `sets_current`, what runs replaces what is pinned.
pub fn add_builds(
    cluster: &Cluster,
    discovery: &Discovery,
    running: &Running,
    builds: &mut Vec<Deployed>,
    sets_current: bool,
) {
    let seen = sightings(cluster, discovery, builds);
    let shown = |deployed: &Deployed| {
        let sightings = seen
            .get(&(deployed.application.id, deployed.image.identity()))
            .filter(|_| sets_current && deployed.is_pinned());
        let running = builds_in(
            sightings.map_or(&[], Vec::as_slice),
            Some(&deployed.current),
            &deployed.application.at,
        );
        match running.is_empty() {
            true => vec![deployed.clone()],
            false => running
                .into_iter()
                .map(|current| Deployed {
                    current,
                    ..deployed.clone()
                })
                .collect(),
        }
    };
    let beside = discovery.subscriptions.iter().flat_map(|subscription| {
        let others = running
            .get(&subscription.id)
            .into_iter()
            .flat_map(|observed| &observed.builds)
            .filter(|other| other.tag.as_deref() != subscription.current_tag());
        others.map(|current| deployed::of_subscription(subscription, current.clone()))
    });
    let all = builds.iter().flat_map(shown).chain(beside);
    *builds = all
        .unique_by(|deployed| {
            (
                deployed.application.id,
                deployed.subscription(),
                deployed.image.identity(),
                deployed.current.version(),
            )
        })
        .collect();
}

/// Each is placed on the line that sets it, if that is `written`'s, and otherwise at `elsewhere`.
fn builds_in(
    sightings: &[Sighting<'_>],
    written: Option<&Current>,
    elsewhere: &Location,
) -> Vec<Current> {
    let has_finished = |reference: &str| {
        sightings
            .iter()
            .any(|other| other.reference == reference && other.source == SeenIn::FinishedPod)
    };
    // An Application's status lists the images of finished Pods too.
    let live = sightings
        .iter()
        .filter(|sighting| sighting.source == SeenIn::LivePod || !has_finished(sighting.reference));
    let references: BTreeSet<&str> = live.map(|sighting| sighting.reference).collect();
    let as_current = |reference: &str| {
        let current = current::from_reference(reference, elsewhere)
            .or_else(|| current::from_reference(&format!("{reference}:latest"), elsewhere))?;
        let at = written
            .filter(|written| written.tag == current.tag)
            .map_or(elsewhere, |written| &written.at);
        Some(Current {
            certainty: Certainty::Running,
            failure: sightings
                .iter()
                .filter(|sighting| sighting.reference == reference)
                .find_map(|sighting| sighting.failure.map(str::to_owned)),
            at: at.clone(),
            ..current
        })
    };
    references.into_iter().filter_map(as_current).collect()
}

/// By Application and image.
fn sightings<'a>(
    cluster: &'a Cluster,
    discovery: &Discovery,
    builds: &[Deployed],
) -> HashMap<(ApplicationId, String), Vec<Sighting<'a>>> {
    let owners = Owners::of(cluster, discovery, builds);
    let mut seen: HashMap<_, Vec<Sighting<'a>>> = HashMap::new();
    let mut add = |id, identity: &str, sighting: Sighting<'a>| {
        let known = seen.entry((id, identity.to_owned())).or_default();
        if !known.contains(&sighting) {
            known.push(sighting);
        }
    };
    for live in &cluster.applications {
        for application in owners
            .named(&live.name)
            .iter()
            .filter(|application| is_live_form(live, application))
        {
            for reference in &live.images {
                add(
                    application.id,
                    &Image::parse(reference).identity(),
                    Sighting {
                        reference,
                        source: SeenIn::Status,
                        failure: None,
                    },
                );
            }
        }
    }
    for pod in &cluster.pods {
        let source = if pod.is_finished {
            SeenIn::FinishedPod
        } else {
            SeenIn::LivePod
        };
        for container in &pod.containers {
            let identity = Image::parse(&container.image).identity();
            for id in owners.of_pod(pod, &identity) {
                add(
                    id,
                    &identity,
                    Sighting {
                        reference: &container.image,
                        source,
                        failure: container.failure.as_deref(),
                    },
                );
            }
        }
    }
    seen
}

fn is_live_form(live: &LiveApplication, application: &Application) -> bool {
    application.namespace.is_none()
        || live.namespace.is_none()
        || application.namespace == live.namespace
}

struct Owners<'a> {
    by_name: HashMap<String, Vec<&'a Application>>,
    /// By destination namespace and image.
    by_place: HashMap<(&'a str, String), BTreeSet<ApplicationId>>,
}

impl<'a> Owners<'a> {
    fn of(cluster: &Cluster, discovery: &'a Discovery, builds: &'a [Deployed]) -> Self {
        let mut by_name: HashMap<String, Vec<&Application>> = cluster
            .applications
            .iter()
            .map(|live| (live.name.clone(), Vec::new()))
            .collect();
        let mut by_place: HashMap<_, BTreeSet<_>> = HashMap::new();
        for application in discovery.all_applications() {
            let qualified = application
                .namespace
                .as_ref()
                .map(|namespace| format!("{namespace}_{}", application.name));
            for name in qualified.into_iter().chain([application.name.to_string()]) {
                by_name.entry(name).or_default().push(application);
            }
        }
        let tracked = discovery.all_subscriptions().flat_map(|subscription| {
            Tracked::from(subscription)
                .live_names()
                .into_iter()
                .map(|image| (&subscription.application, image))
        });
        for (application, image) in tracked.chain(
            builds
                .iter()
                .map(|deployed| (&deployed.application, deployed.image.identity())),
        ) {
            if let Some(namespace) = application.destination_namespace() {
                by_place
                    .entry((namespace, image))
                    .or_default()
                    .insert(application.id);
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
            return self
                .named(name)
                .iter()
                .map(|application| application.id)
                .collect();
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

pub fn state_of(assessment: &Assessment, now: Timestamp) -> State {
    let Assessment {
        subscription,
        delivery,
        observed,
        ..
    } = assessment;
    let pick = &assessment.forecast.pick;
    let running = || observed.iter().flat_map(|observed| &observed.builds);
    if subscription.is_frozen() {
        return State::Frozen;
    }
    if running().any(|build| build.failure.is_some()) {
        return State::Failing;
    }
    if matches!(pick, Pick::Blocked(_) | Pick::None(_)) || delivery.outcome.is_broken() {
        return State::Blocked;
    }
    let (Some(winner), Some(current)) = (pick.winner(), subscription.certain_current()) else {
        return State::Unknown;
    };
    let is_pick = |build: &Current| match &build.tag {
        Some(tag) if subscription.strategy() != Strategy::Digest => **tag == *winner.tag,
        _ => build.digest == winner.digest,
    };
    let written = observed
        .as_ref()
        .and_then(|observed| observed.written.as_ref());
    let is_in_git =
        written.is_some_and(|written| written.certainty == Certainty::InGit && is_pick(written));
    match winner.pushed {
        _ if running().chain([current]).all(is_pick) => State::UpToDate,
        _ if is_in_git => State::NotSynced,
        Some(pushed) if pushed.duration_until(now) > STALLED_AFTER => State::Stalled,
        _ => State::Pending,
    }
}
