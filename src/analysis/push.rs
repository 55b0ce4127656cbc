//! `--push`: only what the pushed builds would do counts.

use std::collections::{BTreeSet, HashSet};

use crate::model::{
    Assessment, BreachKind, Breaches, CustomFamily, Finding, Gap, Image, Novelty, Standing,
    Subscription, Topic, family,
};

pub fn is_of_pushed_package(subscription: &Subscription, pushed: &[Image]) -> bool {
    pushed.iter().any(|image| {
        image.package() == subscription.image().package() || !subscription.image().is_known()
    })
}

fn picks_pushed(
    Assessment {
        subscription,
        forecast,
        ..
    }: &Assessment,
    pushed: &[Image],
) -> bool {
    let pick = forecast.pick.tag();
    pushed.iter().any(|image| {
        image.package() == subscription.image().package()
            && pick.is_some()
            && image.tag.as_deref() == pick
    })
}

/// Leaves counting the findings that say a pushed build would arrive where it is forbidden. With no
/// policy, that is a side branch's build through a filter that is open or mixed.
pub fn count_only_arrivals(
    findings: &mut [Finding],
    assessments: &[Assessment],
    breaches: &Breaches,
    pushed: &[Image],
) {
    let is_forbidden = |assessment: &&Assessment| {
        let Assessment {
            subscription,
            forecast,
            delivery,
            ..
        } = assessment;
        let mut its_own = breaches
            .of_settings
            .get(&subscription.id)
            .into_iter()
            .flatten();
        let mut branches = forecast
            .pick_origin
            .iter()
            .flat_map(|origin| &origin.branches);
        let may_arrive = !delivery.outcome.is_broken() || !delivery.bystanders.is_empty();
        may_arrive
            && (its_own.any(|breach| breach.kind == BreachKind::Arrives)
                || subscription.policy.is_none()
                    && forecast.pick_origin.is_some()
                    && !branches.any(|branch| family::is_default_branch(branch)))
    };
    let stopped = assessments
        .iter()
        .filter(|assessment| picks_pushed(assessment, pushed))
        .filter(is_forbidden);
    let stopped: HashSet<_> = stopped
        .map(|assessment| Some(assessment.subscription.id))
        .collect();
    for finding in findings {
        if !stopped.contains(&finding.subscription)
            || !matches!(finding.topic, Topic::Branch | Topic::Filter)
        {
            finding.novelty = Novelty::NotThePush;
        }
    }
}

/// Where each push lands.
pub fn notes(assessments: &[Assessment], pushed: &[Image], families: &[CustomFamily]) -> Vec<Gap> {
    let images: BTreeSet<String> = pushed.iter().map(Image::identity).collect();
    let note = |image: String| {
        let package = Image::parse(&image).package();
        let trackers: Vec<_> = assessments
            .iter()
            .filter(|assessment| assessment.subscription.image().package() == package)
            .collect();
        let landing = trackers.iter().filter(|assessment| {
            picks_pushed(assessment, pushed) && !assessment.delivery.outcome.is_broken()
        });
        let is_unjudged = landing.clone().any(|assessment| {
            let lineage = assessment.forecast.lineage_of_pick(families);
            lineage
                .zip(assessment.subscription.policy.as_ref())
                .is_some_and(|(lineage, policy)| lineage.standing(policy) == Standing::Unknown)
        });
        let names: Vec<String> = landing
            .map(|assessment| assessment.subscription.name())
            .collect();
        if trackers.is_empty() {
            return Some(Gap::UntrackedPush(image));
        }
        let is_known = !names.is_empty()
            || trackers
                .iter()
                .all(|assessment| assessment.forecast.pick.is_settled());
        is_known.then_some(Gap::PushLands {
            image,
            names,
            is_unjudged,
        })
    };
    images.into_iter().filter_map(note).collect()
}
