//! Holds the analysis of the resources against that of the annotations, image by image.

use itertools::{EitherOrBoth, Itertools};

use crate::model::{Analysis, Assessment, Finding, Level, Outcome, Pick, Strategy, Subscription};
use crate::text::{Location, Partial};

/// One way in which an image would fare otherwise.
pub struct Difference {
    pub application: Partial,
    pub name: String,
    pub aspect: Aspect,
    /// What the new form's analysis holds against the image.
    pub finding: Option<Finding>,
}

pub enum Aspect {
    Lost,
    Gained,
    /// A template fills in its settings, and the release cannot read annotations.
    Templated,
    Pick {
        before: Box<Pick>,
        after: Box<Pick>,
        is_about_prereleases: bool,
    },
    /// With the setting's name.
    Value {
        what: &'static str,
        before: String,
        after: String,
    },
}

/// `before` holds every image that is updated today.
pub fn differences(before: &[&Assessment], analysis: &Analysis) -> Vec<Difference> {
    let key = |assessment: &&Assessment| -> (Location, String, String) {
        let subscription = &assessment.subscription;
        (
            subscription.application.at.clone(),
            subscription.application.name.to_string(),
            subscription.image().identity(),
        )
    };
    let [then, now] = [before.to_vec(), analysis.assessments.iter().collect()]
        .map(|side| side.into_iter().sorted_by_key(key).collect_vec());
    let findings = analysis
        .findings
        .iter()
        .filter(|finding| finding.level == Level::Error)
        .into_group_map_by(|finding| finding.subscription);
    let difference = |pair: EitherOrBoth<&Assessment>| {
        let aspect = match pair {
            EitherOrBoth::Left(_) => Aspect::Lost,
            EitherOrBoth::Right(_) => Aspect::Gained,
            EitherOrBoth::Both(before, after) => compare(before, after)?,
        };
        let its_own = pair
            .right()
            .and_then(|after| findings.get(&Some(after.subscription.id)));
        let of_resource = || {
            findings.get(&None).filter(|_| {
                pair.right()
                    .is_some_and(|after| after.subscription.obstacle.is_some())
            })
        };
        let subscription = &pair.into_left().subscription;
        Some(Difference {
            application: subscription.application.name.clone(),
            name: subscription.name(),
            aspect,
            finding: its_own
                .or_else(of_resource)
                .map(|findings| findings[0].clone()),
        })
    };
    then.into_iter()
        .merge_join_by(now, |a, b| key(a).cmp(&key(b)))
        .filter_map(difference)
        .collect()
}

fn compare(before: &Assessment, after: &Assessment) -> Option<Aspect> {
    let (old, new) = (&before.subscription, &after.subscription);
    if !(new.declaration.is_on_application || old.is_certain() && old.write.is_known()) {
        return Some(Aspect::Templated);
    }
    let is_followed = |side: &Assessment| !matches!(side.delivery.outcome, Outcome::Unknown(_));
    let [then, now] = [before, after].map(|side| {
        let mut all = values(&side.subscription);
        if is_followed(before) && is_followed(after) {
            let changes = side.delivery.workloads.iter().map(|workload| {
                format!(
                    "{}/{} {}",
                    workload.kind,
                    workload.name,
                    side.delivery.after(workload, "TAG")
                )
            });
            all.extend([
                ("delivery", side.delivery.outcome.name().to_owned()),
                ("effect", changes.sorted().join(", ")),
            ]);
        }
        all
    });
    let [old_pick, new_pick] = [&before.forecast.pick, &after.forecast.pick];
    if std::mem::discriminant(old_pick) != std::mem::discriminant(new_pick)
        || old_pick.tag() != new_pick.tag()
    {
        let is_prerelease = old_pick
            .tag()
            .and_then(|tag| old.selector.version_of(tag))
            .is_some_and(|version| version.is_prerelease());
        let is_about_prereleases = is_prerelease && drops_prereleases(old, new);
        return Some(Aspect::Pick {
            before: old_pick.clone().into(),
            after: new_pick.clone().into(),
            is_about_prereleases,
        });
    }
    then.into_iter()
        .zip(now)
        .find(|(old, new)| old != new)
        .map(|((what, before), (_, after))| Aspect::Value {
            what,
            before,
            after,
        })
}

/// Whether prereleases compete today, and would no longer.
pub fn drops_prereleases(old: &Subscription, new: &Subscription) -> bool {
    old.strategy() == Strategy::Semver
        && old.constraint().is_none()
        && old.behaviour().prereleases_compete_unasked
        && !new.behaviour().prereleases_compete_unasked
}

/// All that selects a tag, and all that says where it is written.
fn values(subscription: &Subscription) -> Vec<(&'static str, String)> {
    let (settings, to) = (&subscription.settings, subscription.destination.as_ref());
    let text = |value: Option<&str>| value.unwrap_or("").trim().to_owned();
    let [method, _, _, branch] = subscription.write.back.values();
    vec![
        ("strategy", subscription.strategy_name().to_owned()),
        ("constraint", text(subscription.constraint())),
        (
            "filter",
            subscription
                .allow_tags()
                .map(|filter| filter.value.to_string())
                .unwrap_or_default(),
        ),
        ("list of ignored tags", settings.ignored().iter().join(", ")),
        (
            "list of platforms",
            subscription.selector.platforms.join(", "),
        ),
        ("force-update", settings.is_forced().to_string()),
        (
            "pull secret",
            text(
                settings
                    .pull_secret
                    .as_ref()
                    .map(|secret| secret.value.as_str()),
            ),
        ),
        (
            "method",
            text(
                method
                    .filter(|method| !method.trim().is_empty())
                    .or(Some("argocd")),
            ),
        ),
        ("repository", text(to.map(|to| to.repository.as_str()))),
        ("branch", text(to.map(|to| to.branch.as_str()))),
        (
            "branch to push to",
            text(
                to.and(branch)
                    .and_then(|branch| Some(branch.split_once(':')?.1)),
            ),
        ),
        ("file", text(to.map(|to| to.file.as_str()))),
        (
            "file's format",
            to.map(|to| format!("{:?}", to.format).to_lowercase())
                .unwrap_or_default(),
        ),
        // A file is written whichever source it was worked out from.
        (
            "source",
            if to.is_some() {
                String::new()
            } else {
                (subscription.source_position + 1).to_string()
            },
        ),
        (
            "key",
            match subscription.slot() {
                crate::model::Slot::HelmParameter(name) | crate::model::Slot::Image(name) => name,
            },
        ),
    ]
}
