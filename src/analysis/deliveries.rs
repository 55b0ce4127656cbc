//! Which deliveries to follow, and what they add to a discovery.

use std::collections::{HashMap, HashSet};

use super::pairing::{Pairing, Side};
use crate::delivery::{self, Followed, Readers};
use crate::discovery::{Discovery, Revision};
use crate::model::{ApplicationId, Delivery, Subscription, SubscriptionId};

pub type Deliveries = HashMap<SubscriptionId, Delivery>;

/// Also takes each current tag from the render, where there is one.
pub fn follow(
    revision: &Revision,
    discovery: &mut Discovery,
    wanted: &dyn Fn(&Subscription) -> bool,
) -> Deliveries {
    let mut followed = delivery::follow(
        &revision.context(&discovery.argo_cd),
        discovery,
        &Readers::of(discovery),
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

/// What a change reaches through charts, values files and overlays. Each set holds both sides' ids.
pub struct Reach {
    /// Those whose sources or policy differ.
    pub applications: HashSet<ApplicationId>,
    pub subscriptions: HashSet<SubscriptionId>,
    /// The Applications of the head of which the verdict needs a render.
    pub needing_render: HashSet<ApplicationId>,
}

impl Reach {
    pub fn of((base, then): (&Revision, &Discovery), (head, now): (&Revision, &Discovery)) -> Self {
        let pairing = Pairing::new(Side::of(then), Side::of(now));
        let mut applications: HashSet<_> = now
            .applications
            .iter()
            .map(|application| application.id)
            .collect();
        let mut needing_render = applications.clone();
        for (old, new) in pairing.application_pairs(then, now) {
            let has_same_sources =
                then.deployment(old).fingerprint() == now.deployment(new).fingerprint();
            if has_same_sources {
                needing_render.remove(&new.id);
            }
            if has_same_sources && base.config.policy(old) == head.config.policy(new) {
                applications.remove(&new.id);
            } else {
                applications.insert(old.id);
            }
        }
        let (readers, context) = (Readers::of(now), head.context(&now.argo_cd));
        let earlier: HashMap<_, _> = then
            .subscriptions
            .iter()
            .map(|subscription| (subscription.id, subscription))
            .collect();
        let mut subscriptions = HashSet::new();
        for subscription in &now.subscriptions {
            let before = pairing
                .counterpart(subscription.id)
                .and_then(|id| earlier.get(&id));
            let is_changed = pairing.is_changed(subscription.id);
            let mut reading = readers
                .of_write(&context, subscription)
                .iter()
                .chain([&subscription.application]);
            if is_changed || reading.any(|reader| applications.contains(&reader.id)) {
                subscriptions.extend(
                    before
                        .map(|before| before.id)
                        .into_iter()
                        .chain([subscription.id]),
                );
            }
            // Settings that only select a tag can be judged without knowing where it lands, unless that may be elsewhere too.
            let is_shared = || readers.others(&context, subscription).next().is_some();
            if is_changed
                && (before.is_none_or(|before| !writes_alike(before, subscription)) || is_shared())
            {
                needing_render.insert(subscription.application.id);
            }
        }
        Self {
            applications,
            subscriptions,
            needing_render,
        }
    }
}

fn writes_alike(a: &Subscription, b: &Subscription) -> bool {
    (
        a.image().identity(),
        a.write.keys.values(),
        a.write.back.values(),
    ) == (
        b.image().identity(),
        b.write.keys.values(),
        b.write.back.values(),
    )
}
