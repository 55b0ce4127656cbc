//! Lost evidence never passes a change. This finds what a verdict needs and lacks, and the sources that the
//! change itself breaks.

use std::collections::{BTreeSet, HashMap};

use itertools::{Either, Itertools};

use super::assess::Assessed;
use super::deliveries::Reach;
use super::deployed::OurImages;
use super::pairing::Pairing;
use crate::discovery::Discovery;
use crate::model::{
    Absence, Application, AssessedBuild, Breaches, Gap, ProblemKind, RenderFailure, SettingProblem,
    SourceRepository,
};
use crate::render::Deployment;
use crate::text::gather;

/// The Applications of which the verdict needs a render, each after the base's.
fn to_render<'a>(
    [then, now]: [&'a Discovery; 2],
    pairing: &Pairing,
    reach: &Reach,
    ours: &OurImages,
) -> Vec<(Option<&'a Application>, &'a Application)> {
    let earlier: HashMap<_, _> = pairing
        .application_pairs(then, now)
        .into_iter()
        .map(|(old, new)| (new.id, old))
        .collect();
    let tracking: BTreeSet<_> = now
        .subscriptions
        .iter()
        .map(|subscription| subscription.application.id)
        .collect();
    let untracked_elsewhere: BTreeSet<_> = now
        .neighbours
        .iter()
        .map(|subscription| subscription.application.id)
        .collect();
    let reached = now
        .applications
        .iter()
        .filter(|new| reach.needing_render.contains(&new.id))
        .map(|new| (earlier.get(&new.id).copied(), &**new));
    let matters = |(old, new): &(Option<&Application>, &Application)| {
        let holds_ours = || {
            ours.may_be_in(&now.deployment(new))
                || old.is_some_and(|old| ours.may_be_in(&then.deployment(old)))
        };
        tracking.contains(&new.id) || !untracked_elsewhere.contains(&new.id) && holds_ours()
    };
    reached.filter(matters).collect()
}

/// The sources that the change breaks, and the renders that are missing by accident.
pub fn of_renders(
    [then, now]: [&Discovery; 2],
    pairing: &Pairing,
    reach: &Reach,
    ours: &OurImages,
) -> (Vec<SettingProblem>, Vec<Gap>) {
    let (mut problems, mut lost) = (Vec::new(), Vec::new());
    for (old, new) in to_render([then, now], pairing, reach, ours) {
        let (before, after) = (
            old.map(|old| then.deployment(old)).unwrap_or_default(),
            now.deployment(new),
        );
        let refused = broken_source(new, &before, &after);
        let is_turned = |failure: &&RenderFailure| {
            matches!(failure, RenderFailure::Absent(Absence::Revision(_)))
                && old.is_some()
                && !before.failures().contains(failure)
        };
        let accident = after
            .gaps()
            .chain(before.gaps())
            .find(|failure| failure.is_accident())
            .or_else(|| after.failures().find(is_turned));
        match (refused, accident) {
            (Some(problem), _) => problems.push(problem),
            (None, Some(failure)) => lost.push((failure.clone(), new.name.to_string())),
            (None, None) => {}
        }
    }
    let unrendered = gather(lost, |(failure, _)| failure.clone())
        .into_iter()
        .map(|group| Gap::Unrendered {
            failure: group[0].0.clone(),
            applications: group.into_iter().map(|(_, name)| name).collect(),
        });
    (problems, unrendered.collect())
}

fn broken_source(
    application: &Application,
    before: &Deployment,
    after: &Deployment,
) -> Option<SettingProblem> {
    // Where the renderer is missing, a file that did parse is enough to compare with.
    let was_sound =
        !before.sources.is_empty() && before.gaps().all(|failure| !failure.is_refusal());
    let did_render = |position: usize| {
        before
            .rendered()
            .get(position)
            .map_or(before.failures().next().is_none(), Result::is_ok)
    };
    after
        .sources
        .iter()
        .zip(after.rendered())
        .enumerate()
        .find_map(|(position, (source, rendered))| {
            let failure = rendered
                .as_ref()
                .err()
                .into_iter()
                .chain(&source.omission)
                .find(|failure| failure.is_refusal() && was_sound)?;
            let at = match failure {
                RenderFailure::File(file) => &file.at,
                _ if did_render(position) => &source.source.node.at,
                _ => return None,
            };
            Some(SettingProblem::new(
                application,
                at,
                ProblemKind::RenderFails(failure.clone()),
            ))
        })
}

/// The revisions of this repository that the change turns a source to, and that the clone lacks.
pub fn turned_revisions(then: &Discovery, now: &Discovery) -> BTreeSet<String> {
    let absent = |discovery: &Discovery| -> BTreeSet<String> {
        let sources = discovery
            .deployments
            .values()
            .flat_map(|deployment| &deployment.sources);
        let named = sources.filter_map(|source| match &source.job {
            Err(RenderFailure::Absent(Absence::Revision(name))) => Some(name.clone()),
            _ => None,
        });
        named.collect()
    };
    &absent(now) - &absent(then)
}

/// The builds whose origin the registry or GitHub failed to tell: first those that a verdict needs, and
/// then one of the rest, as a note.
pub fn of_lookups(assessed: &Assessed, breaches: &Breaches) -> (Vec<Gap>, Option<Gap>) {
    let unchecked = |build: &AssessedBuild| {
        untold(
            build.deployed.name(),
            build.lookup.gap.as_ref(),
            build.lookup.source.as_ref(),
        )
    };
    let (needed, rest): (Vec<_>, Vec<_>) =
        assessed
            .builds
            .iter()
            .enumerate()
            .partition_map(
                |(position, build)| match breaches.undecided.contains(&position) {
                    true => Either::Left(build),
                    false => Either::Right(build),
                },
            );
    let new_picks = assessed.tracked.iter().filter(|assessment| {
        let moves = assessment
            .before
            .as_ref()
            .is_some_and(|before| before.forecast.pick.tag() != assessment.forecast.pick.tag());
        moves && assessment.forecast.pick_origin.is_none()
    });
    let of_picks = new_picks.filter_map(|assessment| {
        untold(
            assessment.subscription.name(),
            assessment.forecast.origin_failure(),
            assessment.forecast.source.as_ref(),
        )
    });
    (
        needed
            .into_iter()
            .filter_map(unchecked)
            .chain(of_picks)
            .dedup()
            .collect(),
        rest.into_iter().find_map(unchecked),
    )
}

/// The registry's failure, or else GitHub's.
fn untold(name: String, gap: Option<&Gap>, source: Option<&SourceRepository>) -> Option<Gap> {
    if let Some(cause) = gap {
        return Some(Gap::UncheckedBuild {
            name,
            cause: Box::new(cause.clone()),
        });
    }
    let source = source.filter(|source| source.has_failed())?;
    Some(Gap::UncheckedOrigin {
        name,
        repository: source.name.clone(),
    })
}
