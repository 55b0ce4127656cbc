//! The questions to put to the registry, and the assessments made from its answers.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;

use super::deliveries::Deliveries;
use super::pairing::Pairing;
use super::running::{self, Running};
use crate::discovery::Discovery;
use crate::forecast::{Question, lookup};
use crate::model::{
    ApplicationId, AssessedBuild, Assessment, Breaches, CustomFamily, Deployed, Finding, Forecast,
    Health, Lookup, Pick, Policy, Skip, Subscription, SubscriptionId, Upkeep,
};

/// One revision with its deliveries followed, before the registry is asked.
pub struct Surveyed {
    pub discovery: Discovery,
    pub deliveries: Deliveries,
    pub running: Running,
    /// Each with whether the registry is to be asked about it.
    pub builds: Vec<(Deployed, bool)>,
}

/// What the registry said. The lookups are in the order in which they were asked for.
pub struct Answers {
    pub forecasts: HashMap<SubscriptionId, Forecast>,
    pub lookups: std::vec::IntoIter<Lookup>,
}

pub struct Assessed {
    pub tracked: Vec<Assessment>,
    pub builds: Vec<AssessedBuild>,
}

impl Surveyed {
    /// With these policies in place of its own configuration's.
    pub fn under(mut self, policies: &HashMap<ApplicationId, Policy>) -> Self {
        for subscription in &mut self.discovery.subscriptions {
            subscription.policy = policies.get(&subscription.application.id).cloned();
        }
        for (deployed, _) in &mut self.builds {
            deployed.policy = policies.get(&deployed.application.id).cloned();
        }
        self
    }

    pub fn builds_to_look_up(&self) -> impl Iterator<Item = &Deployed> {
        self.builds
            .iter()
            .filter(|(_, is_asked)| *is_asked)
            .map(|(deployed, _)| deployed)
    }

    /// Moves each subscription and each build, with its answer, into an assessment.
    pub fn assess(self, answers: &mut Answers, families: &[CustomFamily]) -> (Discovery, Assessed) {
        let Self {
            mut discovery,
            mut deliveries,
            mut running,
            builds,
        } = self;
        let assess = |subscription: Subscription| Assessment {
            forecast: answers
                .forecasts
                .remove(&subscription.id)
                .unwrap_or_else(|| Pick::Skipped(Skip::Untouched).into()),
            delivery: deliveries.remove(&subscription.id).unwrap_or_default(),
            observed: running.remove(&subscription.id),
            is_forbidden: false,
            whereabouts: None,
            subscription,
            state: None,
            recorded: None,
            before: None,
            is_changed: true,
            health: Health::Unknown,
        };
        let tracked: Vec<Assessment> = discovery.subscriptions.drain(..).map(assess).collect();
        let by_id: HashMap<_, _> = tracked
            .iter()
            .map(|assessment| (assessment.subscription.id, assessment))
            .collect();
        let assess_build = |(deployed, is_asked): (Deployed, bool)| {
            let asked = is_asked.then(|| answers.lookups.next()).flatten();
            let forecast =
                || from_forecast(by_id.get(&deployed.subscription()?)?, &deployed, families);
            let lookup = asked
                .or_else(forecast)
                .unwrap_or_else(|| lookup::by_name(&deployed, families));
            AssessedBuild {
                deployed,
                lookup,
                before: None,
                is_set_by_change: false,
                is_forbidden: false,
                health: Health::Unknown,
                recorded: None,
                whereabouts: None,
            }
        };
        let builds = builds.into_iter().map(assess_build).collect();
        (discovery, Assessed { tracked, builds })
    }
}

/// A subscription's forecast tells of its current tag, and of no digest.
pub fn needs_lookup(deployed: &Deployed) -> bool {
    !matches!(deployed.upkeep, Upkeep::Controller(_))
        || deployed.current.digest.is_some() && deployed.policy.is_some()
}

fn from_forecast(
    Assessment {
        subscription,
        forecast,
        ..
    }: &Assessment,
    deployed: &Deployed,
    families: &[CustomFamily],
) -> Option<Lookup> {
    let tag = deployed.current.tag.as_deref()?;
    if subscription.current_tag() != Some(tag) {
        return Some(Lookup {
            lineage: forecast.lineage(tag, None, families),
            ..lookup::by_name(deployed, families)
        });
    }
    Some(Lookup {
        lineage: forecast.lineage(tag, forecast.current_origin.as_ref(), families),
        origin: forecast.current_origin.clone(),
        source: forecast.source.clone(),
        gap: forecast
            .origin_failure()
            .filter(|_| forecast.current_origin.is_none())
            .cloned(),
        digest: deployed
            .current
            .digest
            .clone()
            .or_else(|| Some(forecast.inventory()?.digest(tag)?.to_owned())),
        missing: forecast
            .evidence
            .as_ref()
            .and_then(|evidence| evidence.missing_current.clone()),
        ..Lookup::default()
    })
}

impl Assessed {
    pub fn add_states(&mut self, now: Timestamp) {
        for assessment in &mut self.tracked {
            assessment.state = Some(running::state_of(assessment, now));
        }
    }

    pub fn is_about_a_row(&self, finding: &Finding) -> bool {
        self.tracked
            .iter()
            .any(|assessment| finding.subscription == Some(assessment.subscription.id))
            || self
                .builds
                .iter()
                .any(|build| finding.is_about(&build.deployed))
    }

    pub fn mark_forbidden(&mut self, breaches: &Breaches) {
        let mut trackers = HashSet::new();
        for (position, build) in self.builds.iter_mut().enumerate() {
            build.is_forbidden = breaches.of_builds.contains_key(&position);
            trackers.extend(build.deployed.subscription().filter(|_| build.is_forbidden));
        }
        for assessment in &mut self.tracked {
            assessment.is_forbidden = trackers.contains(&assessment.subscription.id);
        }
    }

    /// Ties each subscription and each build to the base's.
    pub fn with_past(mut self, past: &Self, pairing: &Pairing) -> Self {
        let tracked: HashMap<_, _> = past
            .tracked
            .iter()
            .map(|assessment| (assessment.subscription.id, assessment))
            .collect();
        for assessment in &mut self.tracked {
            let id = assessment.subscription.id;
            assessment.before = pairing
                .counterpart(id)
                .and_then(|id| tracked.get(&id))
                .map(|before| Arc::new(Assessment::clone(before)));
            assessment.is_changed = pairing.is_changed(id);
        }
        let earlier = past
            .builds
            .iter()
            .into_group_map_by(|build| place_in_base(&build.deployed, pairing));
        let remaining: HashSet<_> = self
            .builds
            .iter()
            .map(|build| {
                (
                    place_in_base(&build.deployed, pairing),
                    build.deployed.current.version(),
                )
            })
            .collect();
        for build in &mut self.builds {
            let place = place_in_base(&build.deployed, pairing);
            let earlier = earlier.get(&place).map_or(&[][..], Vec::as_slice);
            let same = earlier
                .iter()
                .find(|old| old.deployed.current.build() == build.deployed.current.build());
            let replaced = || {
                earlier.iter().find(|old| {
                    !remaining.contains(&(place.clone(), old.deployed.current.version()))
                })
            };
            build.is_set_by_change = same.is_none();
            build.before = same
                .or_else(replaced)
                .map(|old| Arc::new(AssessedBuild::clone(old)));
        }
        self
    }
}

/// The Application, by its id in the base if it has one there, and the image.
fn place_in_base(deployed: &Deployed, pairing: &Pairing) -> (ApplicationId, String) {
    let id = &deployed.application.id;
    (
        *pairing.applications.get(id).unwrap_or(id),
        deployed.image.identity(),
    )
}

/// A subscription of the base is looked up just where its counterpart is.
pub fn paired_questions<'a>(
    base: &'a Discovery,
    head: &'a Discovery,
    pairing: &Pairing,
    predicts_all: bool,
) -> Vec<Question<'a>> {
    let mut all: Vec<Question<'a>> = head.subscriptions.iter().map(Question::new).collect();
    let mut skips_in_base = HashMap::new();
    for question in &mut all {
        let id = question.subscription.id;
        if !predicts_all && !pairing.is_changed(id) {
            question.skip = question.skip.or(Some(Skip::Untouched));
        }
        skips_in_base.extend(pairing.counterpart(id).map(|id| (id, question.skip)));
    }
    all.extend(base.subscriptions.iter().map(|subscription| {
        Question {
            subscription,
            skip: skips_in_base
                .get(&subscription.id)
                .copied()
                .unwrap_or(Some(Skip::Untouched)),
            is_of_base: true,
        }
    }));
    all
}

/// Marks the builds to look up: on both sides, those of each image that an Application now runs otherwise.
pub fn paired_builds(
    base: Vec<Deployed>,
    head: Vec<Deployed>,
    pairing: &Pairing,
    predicts_all: bool,
) -> [Vec<(Deployed, bool)>; 2] {
    let summary = |builds: &[Deployed]| -> HashMap<_, BTreeSet<_>> {
        let described = builds.iter().map(|deployed| {
            (
                place_in_base(deployed, pairing),
                (
                    deployed.current.version(),
                    deployed.containers,
                    deployed.policy.clone(),
                ),
            )
        });
        described.into_grouping_map().collect()
    };
    let (then, now) = (summary(&base), summary(&head));
    [base, head].map(|builds| {
        let with_mark = |deployed: Deployed| {
            let place = place_in_base(&deployed, pairing);
            let differs = now
                .get(&place)
                .is_some_and(|now| predicts_all || then.get(&place) != Some(now));
            let is_asked = differs && needs_lookup(&deployed);
            (deployed, is_asked)
        };
        builds.into_iter().map(with_mark).collect()
    })
}
