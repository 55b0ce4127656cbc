//! Which Application and which subscription of the head is which of the base, and whether it changed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;

use itertools::Itertools;

use crate::discovery::{Discovery, Scope};
use crate::model::{Analysis, Application, ApplicationId, SavedTag, Subscription, SubscriptionId};
use crate::text::hash::fingerprint;

/// One revision.
pub struct Side<'a> {
    /// Each with the images that it tracks.
    applications: Vec<(&'a Application, BTreeSet<String>)>,
    /// Each with a fingerprint of everything that bears on its pick and findings, and of nothing about
    /// where it is written.
    subscriptions: Vec<(&'a Subscription, u64)>,
}

/// Each map goes from the head's to the base's.
#[derive(Debug, Default)]
pub struct Pairing {
    pub applications: HashMap<ApplicationId, ApplicationId>,
    /// The names of those that were renamed.
    former_names: HashMap<String, String>,
    counterparts: HashMap<SubscriptionId, SubscriptionId>,
    unchanged: HashSet<SubscriptionId>,
    /// Those of the base that the head no longer has.
    pub removed: HashSet<SubscriptionId>,
}

impl<'a> Side<'a> {
    pub fn of(discovery: &'a Discovery) -> Self {
        Self::new(
            discovery
                .applications
                .iter()
                .map(|application| &**application),
            &discovery.subscriptions.iter().collect_vec(),
            &discovery.saved_tags,
        )
    }

    pub fn of_analysis(analysis: &'a Analysis) -> Self {
        Self::new(
            std::iter::empty(),
            &analysis.subscriptions().collect_vec(),
            &analysis.saved_tags,
        )
    }

    fn new(
        applications: impl Iterator<Item = &'a Application>,
        subscriptions: &[&'a Subscription],
        saved_tags: &[SavedTag],
    ) -> Self {
        let saved = saved_tags
            .iter()
            .map(|saved| (saved.subscriptions.first(), &saved.tag.value))
            .into_group_map();
        let mut images = subscriptions
            .iter()
            .map(|subscription| (subscription.application.id, subscription.image().identity()))
            .into_group_map();
        let all = applications
            .chain(
                subscriptions
                    .iter()
                    .map(|subscription| &*subscription.application),
            )
            .unique_by(|application| application.id);
        Self {
            applications: all
                .map(|application| {
                    (
                        application,
                        images
                            .remove(&application.id)
                            .into_iter()
                            .flatten()
                            .collect(),
                    )
                })
                .collect(),
            subscriptions: subscriptions
                .iter()
                .map(|subscription| {
                    (
                        *subscription,
                        fingerprint((essentials(subscription), saved.get(&Some(&subscription.id)))),
                    )
                })
                .collect(),
        }
    }
}

fn essentials(subscription: &Subscription) -> impl Hash {
    let selection = (subscription.selection(), subscription.sort_mode.is_some());
    let current = subscription
        .current
        .as_ref()
        .map(|current| (&current.tag, &current.digest));
    let deployment = (
        current,
        subscription.settings.is_forced(),
        subscription.write.keys.values(),
        subscription.write.back.values(),
        &subscription.destination,
        subscription.obstacle.as_ref().map(ToString::to_string),
    );
    let judging = (
        subscription.declaration.is_incomplete,
        subscription.controller().release,
        &subscription.policy,
        subscription.is_settings_only,
    );
    (selection, deployment, judging)
}

/// Takes out of both lists the items with equal keys, as pairs of the base's and the head's. Of several
/// alike, the first goes with the first.
fn take_pairs<T>(
    base: &mut Vec<T>,
    head: &mut Vec<T>,
    key: impl Fn(&T) -> Option<u64>,
) -> Vec<(T, T)> {
    let mut waiting = base
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(position, item)| Some((key(item)?, position)))
        .into_group_map();
    let mut slots: Vec<Option<T>> = base.drain(..).map(Some).collect();
    let mut pairs = Vec::new();
    for item in std::mem::take(head) {
        match key(&item).and_then(|key| slots[waiting.get_mut(&key)?.pop()?].take()) {
            Some(counterpart) => pairs.push((counterpart, item)),
            None => head.push(item),
        }
    }
    base.extend(slots.into_iter().flatten());
    pairs
}

pub fn places_of_sources(application: &Application) -> Vec<(&str, Option<&str>, Option<&str>)> {
    application
        .sources
        .iter()
        .map(|source| (source.url(), source.path(), source.chart()))
        .collect()
}

/// It is given the images that the Application tracks.
type ApplicationLikeness = fn(&Application, &BTreeSet<String>) -> Option<u64>;

/// What two Applications must share to be taken for the same, from the surest likeness to the loosest.
/// One name can recur for several clusters.
const APPLICATION_LIKENESSES: [ApplicationLikeness; 5] = [
    |application, _| Some(fingerprint((&application.name, application.main_file()))),
    |application, _| Some(fingerprint(&application.name)),
    |application, images| {
        Some(fingerprint((
            places_of_sources(application),
            images,
            application.destination_namespace(),
        )))
    },
    |application, images| Some(fingerprint((places_of_sources(application), images))),
    |application, images| {
        (!images.is_empty()).then_some(fingerprint((images, application.destination_namespace()?)))
    },
];

/// The same for two subscriptions of one Application.
const SUBSCRIPTION_LIKENESSES: [fn(&Subscription, u64) -> u64; 3] = [
    |subscription, essentials| fingerprint((subscription.short_name(), essentials)),
    |subscription, _| fingerprint(subscription.short_name()),
    |subscription, _| fingerprint(subscription.image().identity()),
];

impl Pairing {
    pub fn new<'a>(mut base: Side<'a>, mut head: Side<'a>) -> Self {
        let mut pairing = Self::default();
        for likeness in APPLICATION_LIKENESSES {
            for ((old, _), (new, _)) in take_pairs(
                &mut base.applications,
                &mut head.applications,
                |(application, images)| likeness(application, images),
            ) {
                pairing.applications.insert(new.id, old.id);
                if old.name != new.name {
                    pairing
                        .former_names
                        .insert(new.name.to_string(), old.name.to_string());
                }
            }
        }
        for likeness in SUBSCRIPTION_LIKENESSES {
            let key = |(subscription, essentials): &(&'a Subscription, u64)| {
                let id = &subscription.application.id;
                Some(fingerprint((
                    pairing.applications.get(id).unwrap_or(id),
                    likeness(subscription, *essentials),
                )))
            };
            for ((old, then), (new, now)) in
                take_pairs(&mut base.subscriptions, &mut head.subscriptions, key)
            {
                pairing.counterparts.insert(new.id, old.id);
                pairing.unchanged.extend((then == now).then_some(new.id));
            }
        }
        pairing.removed = base
            .subscriptions
            .iter()
            .map(|(subscription, _)| subscription.id)
            .collect();
        pairing
    }

    pub fn counterpart(&self, in_head: SubscriptionId) -> Option<SubscriptionId> {
        self.counterparts.get(&in_head).copied()
    }

    /// Each Application of the head that the base has too, after the base's.
    pub fn application_pairs<'a>(
        &self,
        base: &'a Discovery,
        head: &'a Discovery,
    ) -> Vec<(&'a Application, &'a Application)> {
        let by_id: HashMap<_, _> = base
            .all_applications()
            .map(|application| (application.id, application))
            .collect();
        head.all_applications()
            .filter_map(|new| Some((*by_id.get(self.applications.get(&new.id)?)?, new)))
            .collect()
    }

    pub fn name_in_base<'a>(&'a self, application: &'a str) -> &'a str {
        self.former_names
            .get(application)
            .map_or(application, String::as_str)
    }

    pub fn is_changed(&self, in_head: SubscriptionId) -> bool {
        !self.unchanged.contains(&in_head)
    }

    pub(super) fn mark_changed(&mut self, in_head: SubscriptionId) {
        self.unchanged.remove(&in_head);
    }

    /// Those that were within the scope, and did not merely move out of it.
    pub(super) fn removed_names(
        &self,
        base: &Discovery,
        head: &Discovery,
        scope: &Scope,
    ) -> Vec<String> {
        let elsewhere: HashSet<String> = head.neighbours.iter().map(Subscription::name).collect();
        let removed = base
            .subscriptions
            .iter()
            .filter(|subscription| self.removed.contains(&subscription.id));
        let in_scope =
            removed.filter(|subscription| subscription.files().any(|file| scope.covers(file)));
        in_scope
            .map(Subscription::name)
            .filter(|name| !elsewhere.contains(name))
            .collect()
    }
}
