//! Which deliveries to follow, and what they add to a discovery.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::pairing::{Pairing, Side};
use crate::delivery::{self, Followed, Readers};
use crate::discovery::{Discovery, Revision};
use crate::model::{Application, Current, Delivery, Image, Subscription, SubscriptionId};

use crate::text::Partial;
use crate::updater;
use crate::updater::{KnownInstallation, releases};

pub type Deliveries = HashMap<SubscriptionId, Delivery>;

/// One revision, ready to be followed.
pub struct Follower<'a> {
    revision: &'a Revision,
    readers: Readers,
}

impl<'a> Follower<'a> {
    pub fn survey(revision: &'a Revision, discovery: &Discovery) -> Self {
        Self {
            revision,
            readers: Readers::of(discovery),
        }
    }

    /// Also takes each current tag from the render, where there is one.
    pub fn follow(
        &self,

        discovery: &mut Discovery,
        wanted: &(dyn Fn(&Subscription) -> bool + Sync),
    ) -> Deliveries {
        let mut followed = delivery::follow(
            &self.revision.context(&discovery.argo_cd),
            discovery,
            &self.readers,
            wanted,
        );
        let mut deliveries = HashMap::with_capacity(followed.len());
        for subscription in &mut discovery.subscriptions {
            let Some(Followed { delivery, current }) = followed.remove(&subscription.id) else {
                continue;
            };
            let is_given = subscription
                .current
                .as_ref()
                .is_some_and(|current| !current.at.is_in_file());
            if let Some(rendered) = current.filter(|_| !is_given) {
                subscription.current = Some(delivery::with_rendered(
                    subscription.current.take(),
                    rendered,
                ));
            }
            deliveries.insert(subscription.id, delivery);
        }
        deliveries
    }

    /// The tracked images that other Applications run without tracking them, as subscriptions that
    /// have nothing but a current tag and a policy.
    pub fn promoted(
        &self,

        discovery: &Discovery,
        wanted: &(dyn Fn(&Application) -> bool + Sync),
    ) -> Vec<Subscription> {
        let tracked: HashSet<_> = discovery
            .all_subscriptions()
            .map(|one| (&one.application.name, one.image().identity()))
            .collect();
        let Revision { config, scope, .. } = self.revision;
        let images: HashSet<String> = discovery
            .all_subscriptions()
            .map(|one| one.image().identity())
            .collect();
        let names = discovery.all_subscriptions().map(|one| &one.image().name);
        let Ok(words) = aho_corasick::AhoCorasick::new(names) else {
            return Vec::new();
        };
        let of_application = |application: &Arc<Application>| {
            let deployment = discovery.deployment(application);
            if !wanted(application) || !deployment.mentions(&words) {
                return Vec::new();
            }
            let installation = KnownInstallation::default().or_assume(releases::NEWEST);
            let all = deployment
                .containers()
                .unique_by(|container| Image::parse(&container.text).identity())
                .filter_map(|container| {
                    let image = Image {
                        tag: None,
                        digest: None,
                        ..Image::parse(&container.text)
                    };
                    (images.contains(&image.identity())
                        && !tracked.contains(&(&application.name, image.identity())))
                    .then_some(())?;
                    let current = Current {
                        certainty: crate::model::Certainty::InGit,
                        ..delivery::current_of(&container.text, application, &deployment)?
                    };
                    let is_settings_only = config.is_settings_only(
                        &image,
                        [&*current.at.file, &*application.at.file].into_iter(),
                    );
                    let mut one = updater::bare_subscription(
                        image,
                        &installation,
                        config.policy(application),
                        is_settings_only,
                    );
                    (one.application, one.listing.at) = (application.clone(), current.at.clone());
                    Some(Subscription {
                        current: Some(current),
                        ..one
                    })
                });
            all.filter(|one| one.files().any(|file| scope.covers(file)))
                .collect()
        };
        discovery
            .applications
            .par_iter()
            .flat_map_iter(of_application)
            .collect()
    }
}

/// What a change reaches through charts, values files and overlays.
pub struct Reach {
    /// By name, on either side.
    pub applications: HashSet<Partial>,
    /// On either side.
    pub subscriptions: HashSet<SubscriptionId>,
}

impl Reach {
    pub fn of(
        (base, then): (&Follower<'_>, &Discovery),
        (head, now): (&Follower<'_>, &Discovery),
    ) -> Self {
        let as_before: HashSet<_> = then
            .applications
            .iter()
            .map(|one| {
                (
                    &one.name,
                    then.deployment(one).fingerprint(),
                    base.revision.config.policy(one),
                )
            })
            .collect();
        let is_new = |one: &&Arc<Application>| {
            !as_before.contains(&(
                &one.name,
                now.deployment(one).fingerprint(),
                head.revision.config.policy(one),
            ))
        };
        let applications: HashSet<Partial> = now
            .applications
            .iter()
            .filter(is_new)
            .map(|one| one.name.clone())
            .collect();
        let pairing = Pairing::new(Side::of(then), Side::of(now));
        let is_reached = |one: &&Subscription| {
            let mut readers = head
                .readers
                .of_write(&head.revision.context(&now.argo_cd), one)
                .iter();
            pairing.is_changed(one.id)
                || applications.contains(&one.application.name)
                || readers.any(|other| applications.contains(&other.name))
        };
        let with_counterpart =
            |one: &Subscription| pairing.counterpart(one.id).into_iter().chain([one.id]);
        let subscriptions = now
            .subscriptions
            .iter()
            .filter(is_reached)
            .flat_map(with_counterpart)
            .collect();
        Self {
            applications,
            subscriptions,
        }
    }
}
