//! From annotations to ImageUpdater resources, with the proof that both do the same.

mod proof;
mod resource;

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use itertools::Itertools;
pub use proof::{Aspect, Difference};

use self::resource::Form;
use crate::discovery::Revision;
use crate::model::{Analysis, Assessment, Gap, Release, Subscription};
use crate::text::Partial;
use crate::updater::releases;

/// The name under which the resources are analysed.
const RESOURCES: &str = "<migrated>";

pub struct Migration {
    pub to: Release,
    pub yaml: String,
    pub namespaces: BTreeSet<String>,
    /// Of the annotations.
    pub before: Analysis,
    /// Of the resources, under the new release.
    pub after: Analysis,
    pub differences: Vec<Difference>,
    /// The images whose prereleases would stop competing.
    pub without_prereleases: Vec<String>,
    /// The Applications whose annotations no controller reads today.
    pub dormant: BTreeSet<String>,
}

/// `None` where no Application has annotations that still need a resource.
pub fn migrate(
    revision: &Revision,
    to: Release,
    analyse: &dyn Fn(&Revision) -> Analysis,
) -> Result<Option<Migration>> {
    let under = |release: Release| {
        let mut revision = revision.clone();
        revision.config.flags.controller_version = Some(release);
        revision
    };
    let mut before = analyse(revision);
    // The controller may have been upgraded first. Annotations that nothing reads then count as 0.x read them.
    let mut dormant = BTreeSet::new();
    if !before.subscriptions().any(is_annotated) {
        let tracked = names_in(&before);
        let mut unread = analyse(&under(releases::LAST_FOR_ANNOTATIONS)).assessments;
        unread.retain(|assessment| !tracked.contains(&assessment.subscription.application.name));
        dormant.extend(
            unread
                .iter()
                .map(|assessment| assessment.subscription.application.name.to_string()),
        );
        before.assessments.extend(unread);
    }
    let has_resource = names_in(&analyse(&under(to)));
    before
        .unresolved
        .retain(|item| item.gap != Gap::ResourceUnderOldController);
    let behaviour = releases::behaviour(to);
    let by_application = before
        .subscriptions()
        .filter(|subscription| {
            is_annotated(subscription) && !has_resource.contains(&subscription.application.name)
        })
        .into_group_map_by(|subscription| subscription.application.id);
    let first_form = |images: &[&Subscription]| {
        if images[0].application.provenance.is_rendered && behaviour.can_use_annotations {
            Form::Annotations
        } else {
            Form::SpeltOut
        }
    };
    let mut applications = by_application
        .into_values()
        .sorted_by_key(|images| images[0].id)
        .map(|images| (first_form(&images), images))
        .map(|(form, images)| (images, form))
        .collect_vec();
    if applications.is_empty() {
        return Ok(None);
    }
    let today: Vec<&Assessment> = before.assessments.iter().collect();
    let (resources, yaml, after, differences) = loop {
        let resources = resource::all(&applications, behaviour);
        let yaml = resources
            .iter()
            .map(serde_saphyr::to_string)
            .collect::<Result<Vec<_>, _>>()?
            .join("---\n");
        let mut migrated = under(to);
        migrated
            .tree
            .substitutes_mut()
            .insert(RESOURCES.to_owned(), yaml.clone().into());
        migrated.scope.piped.push(RESOURCES.to_owned());
        let after = analyse(&migrated);
        let differences = proof::differences(&today, &after);
        if !try_next_forms(&mut applications, &differences) {
            break (resources, yaml, after, differences);
        }
    };
    // A filter that is closed at its end, and has no hyphen, admits no prerelease anyway.
    let may_admit_them = |old: &Subscription| {
        old.allow_tags()
            .map(|filter| filter.value.as_str())
            .is_none_or(|filter| {
                !filter.ends_with('$') || filter.replace("0-9", "").contains(['-', '*'])
            })
    };
    let loses_prereleases = |old: &&Subscription| {
        may_admit_them(old)
            && after
                .subscriptions()
                .next()
                .is_some_and(|new| proof::drops_prereleases(old, new))
    };
    Ok(Some(Migration {
        to,
        yaml,
        namespaces: resources
            .into_iter()
            .map(|resource| resource.metadata.namespace)
            .collect(),
        without_prereleases: before
            .subscriptions()
            .filter(loses_prereleases)
            .map(Subscription::name)
            .collect(),
        dormant,
        before,
        after,
        differences,
    }))
}

fn names_in(analysis: &Analysis) -> HashSet<Partial> {
    analysis
        .subscriptions()
        .map(|subscription| subscription.application.name.clone())
        .collect()
}

fn is_annotated(subscription: &Subscription) -> bool {
    subscription.declaration.resource.is_none()
}

/// False once every Application that differs has had its last form.
fn try_next_forms(
    applications: &mut [(Vec<&Subscription>, Form)],
    differences: &[Difference],
) -> bool {
    let differing: HashSet<_> = differences
        .iter()
        .map(|difference| &difference.application)
        .collect();
    // A pattern may take in an Application that another resource has already.
    let is_too_wide = differences
        .iter()
        .any(|difference| matches!(difference.aspect, Aspect::Gained));
    let mut has_changed = false;
    for (images, form) in applications.iter_mut().filter(|(images, form)| {
        differing.contains(&images[0].application.name) || is_too_wide && *form == Form::Annotations
    }) {
        let next = match form {
            Form::Annotations if images.iter().all(|image| image.is_certain()) => Form::SpeltOut,
            Form::SpeltOut if images[0].destination.is_some() => Form::Anchored,
            _ => continue,
        };
        (*form, has_changed) = (next, true);
    }
    has_changed
}
