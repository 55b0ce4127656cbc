//! What is wrong with the controller's own installation, or unclear about it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::controller::{Choice, Installations};
use super::result::Discovery;
use crate::model::{
    Application, Basis, ConfigFault, Controller, Gap, ProblemKind, Release, SettingProblem,
};
use crate::text::{Located, Location, Partial};
use crate::updater;
use crate::updater::setup::{Setup, is_credential_source, matches_name, nearly_matches};

pub fn problems(installations: &Installations, discovery: &Discovery) -> Vec<SettingProblem> {
    let applications = &discovery.applications;
    let problem = |at: &Location, kind| {
        SettingProblem::new(
            &Application::named("argocd-image-updater".into(), at),
            at,
            kind,
        )
    };
    let mut problems = Vec::new();
    for setup in installations.setups() {
        problems.extend(
            faults(setup, installations, discovery)
                .into_iter()
                .map(|fault| problem(&fault.at, ProblemKind::InvalidControllerConfig(fault.value))),
        );
        let has_list = |application: &&Arc<Application>| {
            updater::annotations::image_list_of(application).is_some()
        };
        let tracked: Vec<&Arc<Application>> = applications.iter().filter(has_list).collect();
        let mut not_selected = |filter: &Located<String>, near: &Application| {
            let kind = ProblemKind::NotSelected {
                selector: filter.value.clone(),
                near: near.name.to_string(),
            };
            problems.push(problem(&filter.at, kind));
        };
        for filter in &setup.name_filters {
            if !applications
                .iter()
                .any(|application| matches_name(&filter.value, application.name.as_str()))
                && let Some(near) = tracked
                    .iter()
                    .find(|application| nearly_matches(&filter.value, application.name.as_str()))
            {
                not_selected(filter, near);
            }
        }
        if let (Some(filter), Some(near)) = (&setup.label_filter, tracked.first())
            && tracked
                .iter()
                .all(|application| setup.excluding_filter(application) == Some(filter))
        {
            not_selected(filter, near);
        }
    }
    problems
}

fn faults(
    setup: &Setup,
    installations: &Installations,
    discovery: &Discovery,
) -> Vec<Located<ConfigFault>> {
    let is_tracked = |host: &str| {
        discovery.subscriptions.iter().any(|subscription| {
            subscription
                .image()
                .package()
                .is_some_and(|package| package.host == host)
        })
    };
    let credentials = setup
        .credentials()
        .filter_map(|(registry, Located { value, at })| {
            let written = value.known().filter(|written| {
                !written.is_empty()
                    && Partial::from_template(written).is_known()
                    && !is_credential_source(written)
            })?;
            is_tracked(registry).then(|| {
                Located::new(
                    ConfigFault::UnknownCredentials {
                        registry: registry.to_owned(),
                        written: written.to_owned(),
                    },
                    &at,
                )
            })
        });
    let flags = setup
        .flags
        .iter()
        .filter_map(|Located { value: flag, at }| {
            let Choice::One(Controller { release, .. }) =
                installations.serving(&Application::named(Partial::default(), at))
            else {
                return None;
            };
            updater::setup::lacks_flag(release, flag).then(|| {
                Located::new(
                    ConfigFault::UnknownFlag {
                        flag: flag.clone(),
                        release,
                    },
                    at,
                )
            })
        });
    setup
        .fault()
        .into_iter()
        .chain(setup.template_fault())
        .chain(credentials)
        .chain(flags)
        .chain(setup.misplaced.iter().cloned())
        .collect()
}

/// `refusing` are the releases whose CRD would refuse a resource here.
pub fn notes(
    installations: &Installations,
    discovery: &Discovery,
    refusing: BTreeSet<Release>,
) -> Vec<Gap> {
    let mut notes = Vec::from_iter(
        (!refusing.is_empty()).then(|| Gap::RefusedByOthers(refusing.into_iter().collect())),
    );
    let is_assumed = discovery
        .subscriptions
        .iter()
        .any(|subscription| subscription.controller().basis == Basis::Assumed);
    notes.extend(
        installations
            .hints()
            .first()
            .filter(|_| is_assumed && !installations.exist())
            .cloned()
            .map(Gap::VersionHint),
    );
    let mut unclear: BTreeMap<Vec<Release>, BTreeSet<String>> = BTreeMap::new();
    for application in &discovery.applications {
        let Some(served) = discovery
            .controllers
            .get(&application.id)
            .filter(|served| served.disagrees())
        else {
            continue;
        };
        if let (Some(stated), Some(installed)) = (&served.judged, &served.installed) {
            let note = Gap::VersionsDisagree {
                stated: stated.release,
                installed: installed.clone(),
            };
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
    }
    for subscription in discovery
        .subscriptions
        .iter()
        .filter(|subscription| subscription.controller().basis == Basis::Assumed)
    {
        if let Choice::Unclear(releases) = installations.serving(&subscription.application) {
            unclear
                .entry(releases)
                .or_default()
                .insert(subscription.application.name.to_string());
        }
    }
    let note = |(releases, names): (_, BTreeSet<String>)| Gap::UnclearController {
        releases,
        applications: names.into_iter().collect(),
    };
    notes.extend(unclear.into_iter().map(note));
    notes
}
