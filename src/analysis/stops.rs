//! Images whose updates a change ends or undoes, though their settings remain.

use std::collections::HashMap;

use itertools::Itertools;

use super::pairing::{Pairing, places_of_sources};
use crate::discovery::{Discovery, Revision, Scope};
use crate::model::{
    Application, Basis, Blocker, Controller, ProblemKind, SettingProblem, StopCause, Subscription,
};
use crate::render::options::override_files;
use crate::text::{Located, Location, Partial, paths};
use crate::updater::{annotations, image_list};

/// One revision, as its installed controllers treat it.
struct AsInstalled<'a> {
    discovery: &'a Discovery,
    subscriptions: Vec<&'a Subscription>,
    by_application: HashMap<&'a Partial, Vec<&'a Subscription>>,
    applications: HashMap<&'a Partial, Vec<&'a Application>>,
}

impl<'a> AsInstalled<'a> {
    fn of(discovery: &'a Discovery) -> Self {
        let subscriptions: Vec<&Subscription> = match &discovery.as_installed {
            Some(subscriptions) => subscriptions.iter().collect(),
            None => discovery.all_subscriptions().collect(),
        };
        Self {
            discovery,
            by_application: subscriptions
                .iter()
                .copied()
                .into_group_map_by(|subscription| &subscription.application.name),
            applications: discovery
                .applications
                .iter()
                .map(|application| &**application)
                .into_group_map_by(|application| &application.name),
            subscriptions,
        }
    }

    fn controller(&self, application: &Application) -> Option<&'a Controller> {
        let served = self.discovery.controllers.get(&application.id)?;
        served.installed.as_ref().or(served.judged.as_ref())
    }

    /// The installed 0.x that would pass over the subscription's resource.
    fn too_old_for(&self, subscription: &Subscription) -> Option<&'a Controller> {
        let controller = self.controller(&subscription.application)?;
        (subscription.declaration.resource.is_some() && !controller.behaviour.reads_resources)
            .then_some(controller)
    }

    /// The same Application, or a new one with the same sources.
    fn successor(&self, old: &Application, base: &Self) -> Option<&'a Application> {
        if let Some(namesakes) = self.applications.get(&old.name) {
            let nearest = namesakes
                .iter()
                .max_by_key(|candidate| paths::closeness(candidate.main_file(), old.main_file()));
            return nearest.copied();
        }
        let mut added = self
            .discovery
            .applications
            .iter()
            .filter(|candidate| !base.applications.contains_key(&candidate.name));
        added
            .find(|candidate| {
                places_of_sources(candidate) == places_of_sources(old) || candidate.at == old.at
            })
            .map(|candidate| &**candidate)
    }
}

pub fn find(base: &Discovery, head: &Discovery, scope: &Scope) -> Vec<SettingProblem> {
    let (base, head) = (AsInstalled::of(base), AsInstalled::of(head));
    let was_updated = |subscription: &&&Subscription| {
        subscription.blocker().is_none()
            && base.too_old_for(subscription).is_none()
            && base
                .discovery
                .controllers
                .contains_key(&subscription.application.id)
    };
    let problem = |old: &&Subscription| {
        let application = head.successor(&old.application, &base)?;
        let cause = cause(old, application, &head)
            .or_else(|| lost_controller(old, application, &base, &head))?;
        let kind = ProblemKind::UpdatesStop {
            image: old.name(),
            cause: cause.value,
        };
        let is_asked_about = scope.covers(&cause.at.file) || scope.covers(&application.at.file);
        is_asked_about.then(|| SettingProblem {
            alias: old.alias().map(str::to_owned),
            ..SettingProblem::new(application, &cause.at, kind)
        })
    };
    base.subscriptions
        .iter()
        .filter(was_updated)
        .filter_map(problem)
        .collect()
}

fn cause(
    old: &Subscription,
    application: &Application,
    head: &AsInstalled<'_>,
) -> Option<Located<StopCause>> {
    let controller = head.controller(application);
    let installed_at = |controller: Option<&Controller>, otherwise: &Location| match controller {
        Some(Controller {
            basis: Basis::Detected(at),
            release,
            ..
        }) if *release != old.controller().release => at.clone(),
        _ => otherwise.clone(),
    };
    let is_same_image =
        |subscription: &Subscription| subscription.image().identity() == old.image().identity();
    // With its resource gone, only a guess would have a 0.x controller read the annotations.
    let is_guess = |subscription: &Subscription| {
        old.declaration.resource.is_some()
            && subscription.declaration.resource.is_none()
            && controller.is_none()
    };
    let mut its_own = head
        .by_application
        .get(&application.name)
        .into_iter()
        .flatten()
        .filter(|subscription| subscription.application.id == application.id);
    if let Some(new) = its_own.find(|subscription| {
        (is_same_image(subscription) || subscription.alias() == old.alias())
            && !is_guess(subscription)
    }) {
        if let Some(too_old) = head.too_old_for(new) {
            return Some(Located::new(
                StopCause::ResourcesUnread(too_old.release),
                &installed_at(controller, new.at()),
            ));
        }
        return match new.obstacle.clone()? {
            Blocker::NotSelected(filter) => Some(Located {
                at: filter.at.clone(),
                value: StopCause::Blocked(Blocker::NotSelected(filter)),
            }),
            blocker @ (Blocker::UnsupportedSource(_) | Blocker::ForeignPullSecret) => {
                Some(Located::new(StopCause::Blocked(blocker), new.at()))
            }
            _ => None,
        };
    }
    if old.declaration.is_on_application {
        let list = annotations::image_list_of(application)?;
        let listed = image_list::parse_list(list.value.as_str(), &list.at, old.behaviour());
        let cause = StopCause::AnnotationsUnread(controller.map(|controller| controller.release));
        let is_still_listed = listed
            .iter()
            .any(|listing| listing.image.identity() == old.image().identity());
        return is_still_listed.then(|| Located::new(cause, &installed_at(controller, &list.at)));
    }
    unmatched(old, application, head, &is_same_image)
}

/// A reference that still lists the image either matches nothing at all, or stayed as it was while
/// the Application changed. One that was narrowed to other Applications was narrowed on purpose.
fn unmatched(
    old: &Subscription,
    application: &Application,
    head: &AsInstalled<'_>,
    is_same_image: &dyn Fn(&Subscription) -> bool,
) -> Option<Located<StopCause>> {
    let resource = &old.declaration.resource.as_ref()?.name;
    let pattern = |subscription: &Subscription| {
        Some(subscription.declaration.reference.as_ref()?.value.clone())
    };
    let traits = |application: &Application| {
        (
            application.name.clone(),
            application.namespace.clone(),
            application.labels.clone(),
        )
    };
    let has_changed = traits(application) != traits(&old.application);
    let remains = |candidate: &&&Subscription| {
        let is_of_resource = candidate
            .declaration
            .resource
            .as_ref()
            .is_some_and(|its| its.name == *resource);
        let matches_nothing = !head
            .discovery
            .controllers
            .contains_key(&candidate.application.id);
        is_of_resource
            && is_same_image(candidate)
            && (matches_nothing || has_changed && pattern(candidate) == pattern(old))
    };
    let reference = head
        .subscriptions
        .iter()
        .find(remains)?
        .declaration
        .reference
        .as_ref()?;
    let at = if has_changed {
        &application.at
    } else {
        &reference.at
    };
    Some(Located::new(StopCause::Unmatched(resource.clone()), at))
}

/// The base installs the controller, and the change neither does nor says anything new of it.
fn lost_controller(
    old: &Subscription,
    application: &Application,
    base: &AsInstalled<'_>,
    head: &AsInstalled<'_>,
) -> Option<Located<StopCause>> {
    let Basis::Detected(at) = &base
        .discovery
        .controllers
        .get(&old.application.id)?
        .installed
        .as_ref()?
        .basis
    else {
        return None;
    };
    // A script that runs it once installs nothing.
    (paths::is_yaml(&at.file) || paths::extension(&at.file) == "tf").then_some(())?;
    head.discovery
        .controllers
        .get(&application.id)?
        .installed
        .is_none()
        .then_some(())?;
    let names_controller = |text: &str| {
        text.split("argocd-image-updater")
            .skip(1)
            .any(|rest| !rest.starts_with(['.', '\\']))
    };
    let mut edited = head
        .discovery
        .texts
        .all()
        .filter(|(file, text)| base.discovery.texts.get(file) != Some(text));
    (!edited.any(|(_, text)| names_controller(text))).then_some(())?;
    let new = head
        .by_application
        .get(&application.name)?
        .iter()
        .find(|new| new.image().identity() == old.image().identity())?;
    Some(Located::new(
        StopCause::ControllerRemoved(at.file.to_string()),
        new.at(),
    ))
}

/// The override files that renamed Applications leave behind.
pub fn orphaned_overrides(
    then: &Discovery,
    (head, now): (&Revision, &Discovery),
    pairing: &Pairing,
) -> Vec<SettingProblem> {
    let orphan = |(old, new): (&Application, &Application)| {
        let deployment = now.deployment(new);
        deployment
            .sources
            .iter()
            .filter_map(|source| source.material.as_ref())
            .find_map(|(site, _)| {
                let [[_, left], [_, expected]] =
                    [old, new].map(|application| override_files(application, &site.folder));
                let is_orphaned = site.tree.is_file(&left)
                    && !site.tree.is_file(&expected)
                    && head.scope.covers(&new.at.file);
                is_orphaned.then(|| {
                    SettingProblem::new(
                        new,
                        &new.at,
                        ProblemKind::OrphanedOverride { left, expected },
                    )
                })
            })
    };
    let renamed = pairing
        .application_pairs(then, now)
        .into_iter()
        .filter(|(old, new)| old.instance_name() != new.instance_name());
    renamed.filter_map(orphan).collect()
}
