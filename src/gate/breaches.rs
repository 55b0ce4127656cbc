//! Holds each Application's exposure against its policy, and against what the base exposed it to.

use std::collections::{BTreeSet, HashMap};

use super::exposure::{Cause, Exposures, Fact, Path, Unread};
use crate::model::{
    ApplicationId, Breach, BreachKind, Breaches, Limit, Policy, Standing, Witness, family,
};

/// The base's side of a change.
pub struct Past<'a> {
    pub exposures: &'a Exposures,
    /// From each Application of the head to the base's.
    pub counterparts: &'a HashMap<ApplicationId, ApplicationId>,
}

/// `policies` holds those of both sides.
pub fn breaches(
    exposures: &Exposures,
    past: Option<&Past<'_>>,
    policies: &HashMap<ApplicationId, Policy>,
) -> Breaches {
    let mut breaches = Breaches::default();
    for (id, exposure) in &exposures.0 {
        let in_base = past.and_then(|past| Some((past.exposures, past.counterparts.get(id)?)));
        for (image, facts) in &exposure.facts {
            let before = in_base.map(|(exposures, id)| Before {
                facts: exposures
                    .0
                    .get(id)
                    .and_then(|exposure| exposure.facts.get(image))
                    .map_or(&[], Vec::as_slice),
                policy: policies.get(id),
            });
            let limit = match (policies.get(id), &before) {
                (Some(policy), _) => Limit::Stated(policy.clone()),
                (None, Some(before)) => Limit::AsBefore(before.branches()),
                (None, None) => continue,
            };
            if let Some(before) = &before {
                note_admitted(&mut breaches, facts, before);
            }
            if past.is_some() {
                breaches.undecided.extend(
                    facts
                        .iter()
                        .filter_map(|fact| undecided(fact, facts, &limit, before.as_ref())),
                );
            }
            for fact in facts
                .iter()
                .filter(|fact| is_forbidden(fact, &limit, before.as_ref()))
            {
                let breach = Breach {
                    kind: fact.kind,
                    application: exposure.application.clone(),
                    tag: fact.tag.clone(),
                    branches: fact.lineage.names().cloned().collect(),
                    is_new: before
                        .as_ref()
                        .is_none_or(|before| limit.stated().is_none() || !before.had(fact, facts)),
                    limit: limit.clone(),
                };
                match fact.cause {
                    Cause::Settings { subscription, .. } => breaches
                        .of_settings
                        .entry(subscription)
                        .or_default()
                        .push(breach),
                    Cause::Build { position, .. } => {
                        drop(breaches.of_builds.insert(position, breach))
                    }
                }
            }
        }
    }
    for all in breaches.of_settings.values_mut() {
        all.sort_by_cached_key(|breach| {
            (
                !breach.is_new,
                rank(breach.kind),
                breach.application.name.to_string(),
            )
        });
    }
    breaches
}

fn note_admitted(breaches: &mut Breaches, facts: &[Fact], before: &Before<'_>) {
    // A filter that was open is an old fault, whichever branches `ignore-tags` kept out. If one
    // of those is forbidden and now gets in, that is a breach of its own.
    let was_open = before.was_open();
    let under_open_filter = admissions(facts).filter(|_| was_open);
    let earlier: BTreeSet<String> = admissions(before.facts)
        .chain(under_open_filter)
        .flat_map(|fact| fact.lineage.names())
        .cloned()
        .collect();
    for fact in admissions(facts) {
        if let Cause::Settings { subscription, .. } = fact.cause {
            let [now, _] = breaches
                .admitted
                .entry(subscription)
                .or_insert_with(|| [BTreeSet::new(), earlier.clone()]);
            now.extend(fact.lineage.names().cloned());
        }
    }
}

/// A real tag says more than a made-up one, and an open filter more than one branch that it admits.
fn rank(kind: BreachKind) -> u8 {
    match kind {
        BreachKind::Runs | BreachKind::Arrives => 0,
        BreachKind::Admits(Witness::Pushed) => 1,
        BreachKind::Admits(Witness::AnyBranch) => 2,
        BreachKind::Admits(Witness::MadeUp) => 3,
    }
}

fn admissions(facts: &[Fact]) -> impl Iterator<Item = &Fact> {
    facts
        .iter()
        .filter(|fact| matches!(fact.kind, BreachKind::Admits(_)))
}

fn is_open(fact: &Fact) -> bool {
    fact.kind == BreachKind::Admits(Witness::AnyBranch)
}

fn is_forbidden(fact: &Fact, limit: &Limit, before: Option<&Before<'_>>) -> bool {
    let was_open = || before.is_some_and(Before::was_open);
    match (fact.cause, limit) {
        (
            Cause::Settings {
                path: Path::Blocked,
                ..
            },
            _,
        ) => false,
        (_, Limit::Stated(policy)) => fact.lineage.is_forbidden_by(policy),
        (_, Limit::AsBefore(None)) => is_open(fact),
        (
            Cause::Build {
                is_surely_of_branch: false,
                ..
            },
            _,
        ) => false,
        // An open filter admitted whatever branch a build turns out to be from.
        (_, Limit::AsBefore(Some(_)))
            if !matches!(fact.kind, BreachKind::Admits(_)) && was_open() =>
        {
            false
        }
        (_, Limit::AsBefore(Some(branches))) => fact.lineage.is_forbidden_by(branches),
    }
}

/// The position of a build that the change adds, if its verdict turns on a lookup that failed.
fn undecided(
    fact: &Fact,
    now: &[Fact],
    limit: &Limit,
    before: Option<&Before<'_>>,
) -> Option<usize> {
    let Cause::Build { position, .. } = fact.cause else {
        return None;
    };
    let is_open_question = match limit {
        Limit::Stated(policy) => match fact.unread {
            Some(Unread::Digest) => true,
            Some(Unread::Tag) => fact.lineage.standing(policy) != Standing::Allowed,
            None => false,
        },
        Limit::AsBefore(_) if before.is_some_and(Before::was_open) => false,
        Limit::AsBefore(Some(_)) => fact.unread.is_some(),
        // The branches that would stand in for a policy are what was not read.
        Limit::AsBefore(None) => {
            before.is_some_and(|before| before.facts.iter().any(|old| old.unread.is_some()))
        }
    };
    (is_open_question && !before.is_some_and(|before| before.ran_as_widely(fact, now)))
        .then_some(position)
}

/// One image of one Application, as the base had it.
struct Before<'a> {
    facts: &'a [Fact],
    policy: Option<&'a Policy>,
}

impl Before<'_> {
    fn was_open(&self) -> bool {
        self.facts.iter().any(is_open)
    }

    /// Those that it admitted or ran. `main` and `master` count as one.
    fn branches(&self) -> Option<Policy> {
        let telling = self.facts.iter().filter(|fact| {
            !matches!(
                fact.cause,
                Cause::Build {
                    is_surely_of_branch: false,
                    ..
                }
            )
        });
        let mut branches: Vec<String> = telling
            .flat_map(|fact| fact.lineage.names())
            .cloned()
            .collect();
        if branches
            .iter()
            .any(|branch| family::is_default_branch(branch))
        {
            branches.extend(family::DEFAULT_BRANCHES.map(str::to_owned));
        }
        Policy::new(&branches)
    }

    /// Whether it ran the build, and in no fewer containers. `now` holds the change's facts about the image.
    fn ran_as_widely(&self, build: &Fact, now: &[Fact]) -> bool {
        let [then, now] = [self.facts, now].map(|facts| containers_running(build, facts));
        let has_spread = then
            .flatten()
            .zip(now.flatten())
            .is_some_and(|(then, now)| now > then);
        then.is_some() && !has_spread
    }

    /// Whether it was forbidden there too, and went as far.
    fn had(&self, fact: &Fact, now: &[Fact]) -> bool {
        let Some(policy) = self.policy else {
            return false;
        };
        let Cause::Settings { path, .. } = fact.cause else {
            return self.ran_as_widely(fact, now) && fact.lineage.is_forbidden_by(policy);
        };
        self.facts.iter().any(|old| {
            let is_same = match (old.kind, fact.kind) {
                (BreachKind::Admits(_), BreachKind::Admits(_)) => {
                    old.lineage.branches == fact.lineage.branches
                }
                (old_kind, kind) => old_kind == kind,
            };
            is_same
                && matches!(old.cause, Cause::Settings { path: then, .. } if then >= path)
                && old.lineage.is_forbidden_by(policy)
        })
    }
}

/// `None` if nothing is set to the build, by its tag or by its digest. Then their number, if a render shows it.
fn containers_running(build: &Fact, facts: &[Fact]) -> Option<Option<usize>> {
    let same = facts.iter().filter(|other| {
        other.tag == build.tag || other.digest.is_some() && other.digest == build.digest
    });
    let counts: Vec<Option<usize>> = same
        .filter_map(|other| {
            if let Cause::Build { containers, .. } = other.cause {
                Some(containers)
            } else {
                None
            }
        })
        .collect();
    (!counts.is_empty()).then(|| counts.into_iter().sum())
}
