//! What git's log adds to an analysis: the tags of an earlier day, and each deployment in a period.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use rayon::prelude::*;

use super::assess::Assessed;
use crate::discovery::history::{History, Write};
use crate::discovery::{Revision, Trail};
use crate::model::{
    Certainty, Current, Deployed, Gap, Inventory, Period, Policy, Recorded, Replay, Subscription,
    Tag, Upkeep,
};
use crate::repo::Renames;

/// Puts back the tags that git held at `time`, where its log is that old. The cluster's stay.
pub fn rewind(
    revision: &Revision,
    time: Timestamp,
    subscriptions: &mut [Subscription],
    builds: &mut Vec<Deployed>,
) {
    let by_id: HashMap<_, _> = subscriptions
        .iter()
        .map(|subscription| (subscription.id, subscription))
        .collect();
    let trail = |deployed: &Deployed| match deployed.upkeep {
        _ if deployed.current.certainty == Certainty::Running => None,
        Upkeep::Controller(id) => Trail::of_subscription(revision, by_id.get(&id)?),
        _ => Trail::of_pinned(revision, deployed),
    };
    let trails: Vec<_> = builds.iter().map(trail).collect();
    let history = History::since(time, Renames::Exact, trails.iter().flatten());
    let first_later = |trail: &Option<Trail<'_>>| {
        let trail = trail
            .as_ref()
            .filter(|trail| history.log(trail).is_some_and(|log| log.begins.is_none()))?;
        history.writes(trail).last()
    };
    let mut later = trails
        .par_iter()
        .map(first_later)
        .collect::<Vec<_>>()
        .into_iter();
    let mut rewound = HashMap::new();
    builds.retain_mut(|deployed| {
        let Some(Write { from, .. }) = later.next().flatten() else {
            return true;
        };
        let then = from.map(|then| Current {
            tag: then.tag,
            digest: then.digest,
            ..deployed.current.clone()
        });
        if let Upkeep::Controller(id) = deployed.upkeep {
            rewound.insert(id, then.clone());
        }
        then.map(|then| deployed.current = then).is_some()
    });
    for subscription in subscriptions {
        if let Some(then) = rewound.remove(&subscription.id) {
            subscription.current = then;
        }
    }
}

/// One for each subscription, and then one for each build.
pub fn trails<'a>(revision: &'a Revision, assessed: &'a Assessed) -> Vec<Option<Trail<'a>>> {
    let tracked = assessed
        .tracked
        .iter()
        .map(|assessment| Trail::of_subscription(revision, &assessment.subscription));
    let pinned = assessed.builds.iter().map(|build| {
        build
            .deployed
            .is_pinned()
            .then(|| Trail::of_pinned(revision, &build.deployed))
            .flatten()
    });
    tracked.chain(pinned).collect()
}

/// Gives each image its deployments in the period, and in the one before.
pub fn record(revision: &Revision, period: Period, assessed: &mut Assessed) -> Option<Gap> {
    let trails = trails(revision, assessed);
    let history = History::since(
        period.earlier().start,
        Renames::Exact,
        trails.iter().flatten(),
    );
    let covers = |trail: &Trail<'_>, period: Period| {
        history
            .log(trail)
            .is_some_and(|log| !log.is_cut_off || log.begins <= Some(period.start))
    };
    let is_shallow = trails
        .iter()
        .flatten()
        .any(|trail| history.log(trail).is_some() && !covers(trail, period));
    let families = revision.config.families();
    let tracked = assessed.tracked.iter().map(|assessment| {
        (
            assessment.subscription.policy.as_ref(),
            assessment
                .forecast
                .evidence
                .as_ref()
                .map(|evidence| &evidence.inventory),
        )
    });
    let judges: Vec<(Option<&Policy>, Option<&Arc<Inventory>>)> = tracked
        .chain(
            assessed
                .builds
                .iter()
                .map(|build| (build.deployed.policy.as_ref(), None)),
        )
        .collect();
    let recorded = trails
        .par_iter()
        .zip(judges)
        .map(|(trail, (policy, inventory))| {
            let trail = trail.as_ref().filter(|trail| covers(trail, period))?;
            let mut writes: Vec<Write> = history.writes(trail).collect();
            writes.reverse();
            let replay = |period| {
                Replay::new(period, tags_in(period, trail, &writes), policy, |tag| {
                    Inventory::holding(tag, inventory, &families)
                })
            };
            let recorded = Recorded {
                period: replay(period),
                earlier: covers(trail, period.earlier()).then(|| replay(period.earlier())),
                address: trail.address.clone(),
            };
            Some(recorded).filter(|recorded| recorded.period.tag_periods().next().is_some())
        });
    let recorded: Vec<_> = recorded.collect();
    let places = assessed
        .tracked
        .iter_mut()
        .map(|assessment| &mut assessment.recorded);
    for (place, recorded) in places
        .chain(assessed.builds.iter_mut().map(|build| &mut build.recorded))
        .zip(recorded)
    {
        *place = recorded;
    }
    is_shallow.then_some(Gap::ShallowHistory)
}

/// Each tag with its start and its commit. One that held as the period began starts with it.
fn tags_in(
    period: Period,
    trail: &Trail<'_>,
    oldest_first: &[Write],
) -> Vec<(Timestamp, Tag, Option<String>)> {
    let name = |build: Current| build.tag.or(build.digest).map(Tag::from);
    let next = oldest_first.iter().find(|write| write.at > period.start);
    let opening = next.map_or_else(|| trail.tag_today(), |write| write.from.clone());
    let within = oldest_first
        .iter()
        .filter(|write| period.contains(write.at));
    let changes = within.filter_map(|write| {
        Some((
            write.at,
            name(write.to.clone()?)?,
            Some(write.commit.clone()),
        ))
    });
    opening
        .and_then(name)
        .map(|tag| (period.start, tag, None))
        .into_iter()
        .chain(changes)
        .collect()
}
