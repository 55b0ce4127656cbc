//! What merging a change does: to the settings, to the pick and to the workloads.

use itertools::Itertools;

use crate::config::Config;
use crate::model::{
    AssessedBuild, Assessment, Change, CommitRange, Difference, Image, Origin, Policy, Restarts,
    SourceRepository, Subscription, Upkeep,
};
use crate::text::Partial;

/// The tracked images first. `base` gives each the policy that it had.
pub fn changes(assessments: &[Assessment], builds: &[AssessedBuild], base: &Config) -> Vec<Change> {
    let tracked = assessments
        .iter()
        .filter_map(|assessment| of_tracked(assessment, base));
    let by_hand = builds.iter().filter(|build| {
        build.is_set_by_change && !matches!(build.deployed.upkeep, Upkeep::Controller(_))
    });
    tracked.chain(by_hand.map(of_build)).collect()
}

fn of_tracked(after: &Assessment, base: &Config) -> Option<Change> {
    let (before, forecast) = (after.before.as_deref(), &after.forecast);
    let differences = before
        .map(|before| differences(before, after, base))
        .unwrap_or_default();
    (after.is_changed || !differences.is_empty()).then_some(())?;
    let origins = match before {
        Some(before) if before.forecast.pick.tag() != forecast.pick.tag() => {
            [&before.forecast.pick_origin, &forecast.pick_origin]
        }
        Some(before) if before.subscription.current_tag() != after.subscription.current_tag() => {
            [&before.forecast.current_origin, &forecast.current_origin]
        }
        Some(_) => [&None, &None],
        None => [&None, &forecast.pick_origin],
    };
    let is_same_image = before.is_some_and(|before| {
        before.subscription.image().identity() == after.subscription.image().identity()
    });
    let workloads = after
        .delivery
        .workloads
        .iter()
        .map(|workload| (workload.kind.clone(), workload.name.clone()));
    Some(Change {
        name: after.subscription.name(),
        is_added: before.is_none(),
        differences,
        picks: Some((
            before.map(|before| before.forecast.pick.clone()),
            forecast.pick.clone(),
        )),
        origin: origins[1].clone(),
        commits: commits(
            origins,
            forecast.source.as_ref(),
            after.subscription.image(),
        )
        .filter(|_| is_same_image),
        restarts: match gets_another_tag(after) {
            Some(false) => Restarts::Workloads(Vec::new()),
            Some(true) if !after.delivery.workloads.is_empty() => {
                Restarts::Workloads(workloads.unique().collect())
            }
            Some(true) | None => Restarts::Unknown,
        },
    })
}

fn of_build(
    AssessedBuild {
        deployed,
        lookup,
        before,
        ..
    }: &AssessedBuild,
) -> Change {
    let earlier_origin = before
        .as_ref()
        .and_then(|before| before.lookup.origin.clone());
    Change {
        name: deployed.name(),
        is_added: before.is_none(),
        differences: vec![Difference {
            name: "pinned tag",
            before: before
                .as_ref()
                .map(|before| before.deployed.current.version()),
            after: Some(deployed.current.version()),
        }],
        picks: None,
        origin: lookup.origin.clone(),
        commits: commits(
            [&earlier_origin, &lookup.origin],
            lookup.source.as_ref(),
            &deployed.image,
        ),
        restarts: if deployed.workloads.is_empty() {
            Restarts::Unknown
        } else {
            Restarts::Workloads(deployed.workloads.clone())
        },
    }
}

fn commits(
    origins: [&Option<Origin>; 2],
    source: Option<&SourceRepository>,
    image: &Image,
) -> Option<CommitRange> {
    let [from, to] = origins.map(|origin| origin.as_ref()?.commit.clone());
    let by_name = || image.package()?.usual_repository();
    let range = CommitRange {
        repository: source.map(|source| source.name.clone()).or_else(by_name)?,
        from: from?,
        to: to?,
    };
    (range.from != range.to).then_some(range)
}

fn differences(before: &Assessment, after: &Assessment, base: &Config) -> Vec<Difference> {
    let then = settings(
        &before.subscription,
        base.policy(&before.subscription.application).as_ref(),
    );
    let now = settings(&after.subscription, after.subscription.policy.as_ref());
    let pairs = then
        .into_iter()
        .zip(now)
        .filter(|(old, new)| after.is_changed && old != new);
    let mut differences: Vec<_> = pairs
        .map(|((name, before), (_, after))| Difference {
            name,
            before,
            after,
        })
        .collect();
    let [old, new] = [&before.delivery.outcome, &after.delivery.outcome];
    if old.is_broken() != new.is_broken() {
        differences.push(Difference {
            name: "delivery",
            before: Some(old.name().to_owned()),
            after: Some(new.name().to_owned()),
        });
    }
    differences
}

/// The same names in the same order, for every subscription.
fn settings(
    subscription: &Subscription,
    policy: Option<&Policy>,
) -> Vec<(&'static str, Option<String>)> {
    let list = |items: &[Partial]| {
        (!items.is_empty()).then(|| {
            items
                .iter()
                .map(Partial::as_str)
                .collect::<Vec<_>>()
                .join(", ")
        })
    };
    let mut all = vec![
        ("image", Some(subscription.image().identity())),
        ("constraint", subscription.constraint().map(str::to_owned)),
        (
            "update-strategy",
            Some(subscription.strategy_name().to_owned()),
        ),
        (
            "allow-tags",
            subscription
                .allow_tags()
                .map(|filter| filter.value.to_string()),
        ),
        ("ignore-tags", list(subscription.settings.ignored())),
        (
            "platforms",
            Some(subscription.selector.platforms.join(", ")),
        ),
        (
            "force-update",
            subscription.settings.is_forced().then(|| "true".to_owned()),
        ),
        (
            "current tag",
            subscription
                .current
                .as_ref()
                .and_then(|current| current.tag.clone().or(current.digest.clone())),
        ),
        (
            "controller",
            Some(subscription.controller().release.to_string()),
        ),
        (
            "deploy-branches",
            policy.map(|policy| policy.branches.join(", ")),
        ),
    ];
    let names = [
        "write-back-method",
        "write-back-target",
        "git-repository",
        "git-branch",
        "helm.image-name",
        "helm.image-tag",
        "helm.image-spec",
        "kustomize.image-name",
    ];
    let values = subscription
        .write
        .back
        .values()
        .into_iter()
        .chain(subscription.write.keys.values());
    all.extend(
        names
            .into_iter()
            .zip(values.map(|value| value.map(str::to_owned))),
    );
    all
}

/// Whether merging, and not a push that would deploy anyway, puts another tag in place.
fn gets_another_tag(after: &Assessment) -> Option<bool> {
    let before = after.before.as_deref();
    let current = after.subscription.current_tag();
    if before.is_some_and(|before| before.subscription.current_tag() != current) {
        return current.map(|_| true);
    }
    if after.delivery.outcome.is_broken() {
        return Some(false);
    }
    let pick = Some(&after.forecast.pick)
        .filter(|pick| pick.is_settled())?
        .tag();
    let was_due = before
        .filter(|before| !before.delivery.outcome.is_broken())
        .and_then(|before| before.forecast.pick.tag());
    let is_in_place = after.subscription.certain_current().is_some() && pick == current;
    Some(pick.is_some() && pick != was_due && !is_in_place)
}
