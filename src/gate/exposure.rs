//! The facts of what can reach each Application in one revision. They know nothing of the policy.

use std::collections::HashMap;
use std::sync::Arc;

use super::witness::Witnesses;
use crate::model::{
    Application, ApplicationId, AssessedBuild, Assessment, BreachKind, CustomFamily, Lineage,
    Subscription, SubscriptionId, Upkeep, family,
};

#[derive(Debug, Default)]
pub struct Exposures(pub(super) HashMap<ApplicationId, Exposure>);

#[derive(Debug)]
pub(super) struct Exposure {
    pub application: Arc<Application>,
    /// By image.
    pub facts: HashMap<String, Vec<Fact>>,
}

#[derive(Clone, Debug)]
pub(super) struct Fact {
    pub kind: BreachKind,
    pub tag: String,
    /// Of a build that runs, where it is known.
    pub digest: Option<String>,
    pub lineage: Lineage,
    pub cause: Cause,
    pub unread: Option<Unread>,
}

/// Why only a lookup could tell where a build is from, where that lookup failed.
#[derive(Clone, Copy, Debug)]
pub(super) enum Unread {
    /// A container runs the digest, whatever the tag says.
    Digest,
    /// Its tag names no branch.
    Tag,
}

/// What to change to be rid of a fact.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cause {
    /// The settings of a subscription, which may be another Application's.
    Settings {
        subscription: SubscriptionId,
        path: Path,
    },
    /// The deployed build at this position.
    Build {
        position: usize,
        containers: Option<usize>,
        is_surely_of_branch: bool,
    },
}

/// How far a pick gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Path {
    /// The controller does not get as far as choosing.
    Blocked,
    WriteIsBroken,
    Clear,
}

impl Exposures {
    /// `counterpart` gives the same subscription on the other side of a change.
    pub fn of<'a>(
        assessments: &'a [Assessment],
        builds: &[AssessedBuild],
        witnesses: &mut Witnesses<'_>,
        counterpart: impl Fn(&'a Assessment) -> Option<&'a Subscription>,
        families: &[CustomFamily],
    ) -> Self {
        let mut exposures = Self::default();
        for assessment in assessments {
            let subscription = &assessment.subscription;
            let own_path = match subscription.blocker() {
                Some(_) => Path::Blocked,
                None if assessment.delivery.outcome.is_broken() => Path::WriteIsBroken,
                None => Path::Clear,
            };
            // A write that misses its own Application may still land in another.
            let others_path = if own_path == Path::Blocked {
                own_path
            } else {
                Path::Clear
            };
            let others = assessment
                .delivery
                .bystanders
                .iter()
                .map(|other| (&other.application, others_path));
            let selected = selected(assessment, witnesses, counterpart(assessment), families);
            for (application, path) in [(&subscription.application, own_path)]
                .into_iter()
                .chain(others)
            {
                let cause = Cause::Settings {
                    subscription: subscription.id,
                    path,
                };
                let facts = selected.iter().cloned().map(|(kind, tag, lineage)| Fact {
                    kind,
                    tag,
                    digest: None,
                    lineage,
                    cause,
                    unread: None,
                });
                exposures
                    .facts_of(application, subscription.image().identity())
                    .extend(facts);
            }
        }
        for (position, build) in builds.iter().enumerate() {
            exposures
                .facts_of(&build.deployed.application, build.deployed.image.identity())
                .extend(runs(position, build));
        }
        exposures
    }

    fn facts_of(&mut self, application: &Arc<Application>, image: String) -> &mut Vec<Fact> {
        let empty = || Exposure {
            application: application.clone(),
            facts: HashMap::new(),
        };
        self.0
            .entry(application.id)
            .or_insert_with(empty)
            .facts
            .entry(image)
            .or_default()
    }
}

/// The pick, and the branches that would compete.
fn selected(
    Assessment {
        subscription,
        forecast,
        ..
    }: &Assessment,
    witnesses: &mut Witnesses<'_>,
    counterpart: Option<&Subscription>,
    families: &[CustomFamily],
) -> Vec<(BreachKind, String, Lineage)> {
    let pick = forecast.pick.tag().zip(forecast.lineage_of_pick(families));
    let pick = pick.map(|(tag, lineage)| (BreachKind::Arrives, tag.to_owned(), lineage));
    let admitted = subscription
        .has_known_selector()
        .then(|| witnesses.admitted(subscription, counterpart));
    let admitted = admitted.as_deref().unwrap_or_default().iter();
    let admits = admitted.map(|admitted| {
        (
            BreachKind::Admits(admitted.witness),
            admitted.tag.clone(),
            admitted.lineage.clone(),
        )
    });
    pick.into_iter().chain(admits).collect()
}

fn runs(
    position: usize,
    AssessedBuild {
        deployed, lookup, ..
    }: &AssessedBuild,
) -> Option<Fact> {
    // A word in a tag may be a variant or a placeholder. A branch that the registry tells is neither.
    let is_only_a_word = |tag: &str| {
        let family = crate::model::Family::of(tag, &[]);
        family.names_branch()
            && !family::surely_names_branch(tag)
            && lookup.lineage.aliases.contains(&family.name)
    };
    let is_surely_of_branch = !deployed.current.tag.as_deref().is_some_and(is_only_a_word);
    let unread = match deployed.current.digest {
        Some(_) => Some(Unread::Digest),
        None => lookup.lineage.branches.is_none().then_some(Unread::Tag),
    };
    (is_surely_of_branch || deployed.upkeep != Upkeep::Manual).then(|| Fact {
        kind: BreachKind::Runs,
        tag: deployed.current.version(),
        digest: lookup.digest.clone(),
        lineage: lookup.lineage.clone(),
        unread: unread.filter(|_| lookup.has_failed()),
        cause: Cause::Build {
            position,
            containers: deployed.containers,
            is_surely_of_branch,
        },
    })
}
