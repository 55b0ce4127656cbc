//! A report's figures, summed over the Applications that share a policy.

use itertools::Itertools;
use jiff::SignedDuration;

use super::assess::Assessed;
use crate::model::{Activity, Application, Inventory, Policy, Recorded, Replay, ScopeSummary};

struct Member<'a> {
    application: &'a Application,
    recorded: Option<&'a Recorded>,
    replay: Option<&'a Replay>,
    inventory: Option<&'a Inventory>,
}

/// The strictest first, and last those with no policy.
pub fn summarise(assessed: &Assessed) -> Vec<ScopeSummary> {
    let tracked = assessed.tracked.iter().map(|assessment| {
        let (subscription, forecast) = (&assessment.subscription, &assessment.forecast);
        (
            &subscription.policy,
            Member {
                application: &subscription.application,
                recorded: assessment.recorded.as_ref(),
                replay: forecast.replayed(),
                inventory: forecast.inventory(),
            },
        )
    });
    let pinned = assessed
        .builds
        .iter()
        .filter(|build| build.deployed.is_pinned())
        .map(|build| {
            (
                &build.deployed.policy,
                Member {
                    application: &build.deployed.application,
                    recorded: build.recorded.as_ref(),
                    replay: None,
                    inventory: None,
                },
            )
        });
    let groups = tracked.chain(pinned).into_group_map().into_iter();
    groups
        .sorted_by_key(|(policy, _)| {
            (
                policy.is_none(),
                policy.as_ref().map(Policy::laxity),
                *policy,
            )
        })
        .map(|(policy, members)| summary(policy.clone(), &members))
        .collect()
}

fn summary(policy: Option<Policy>, members: &[Member<'_>]) -> ScopeSummary {
    let counted = members
        .iter()
        .filter_map(|member| {
            Some((
                member
                    .recorded
                    .map(|recorded| &recorded.period)
                    .or(member.replay)?,
                member,
            ))
        })
        .collect_vec();
    let earlier: Option<Vec<_>> = counted
        .iter()
        .map(|(_, member)| Some((member.recorded?.earlier.as_ref()?, *member)))
        .collect();
    ScopeSummary {
        policy,
        applications: members
            .iter()
            .map(|member| member.application.name.to_string())
            .unique()
            .collect(),
        period: activity(&counted),
        earlier: earlier
            .filter(|all| !all.is_empty())
            .map(|all| activity(&all)),
        replayed: counted
            .iter()
            .filter(|(_, member)| member.recorded.is_none())
            .count(),
    }
}

fn activity(histories: &[(&Replay, &Member<'_>)]) -> Activity {
    let waits = histories.iter().flat_map(|(history, member)| {
        let written = history
            .changes
            .iter()
            .filter(|change| change.commit.is_some());
        written.filter_map(|change| {
            Some(
                member
                    .inventory?
                    .pushed(&change.tag)?
                    .duration_until(change.from),
            )
        })
    });
    let waits: Vec<SignedDuration> = waits.filter(|wait| !wait.is_negative()).sorted().collect();
    Activity {
        deployments: histories
            .iter()
            .map(|(history, _)| history.changes.len())
            .sum(),
        time_forbidden: histories
            .iter()
            .map(|(history, _)| history.time_forbidden())
            .sum(),
        median_wait: waits.get(waits.len() / 2).copied(),
    }
}
