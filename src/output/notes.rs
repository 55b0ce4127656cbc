//! What a run assumed, left out or found loosened, which every format states.

use std::collections::{BTreeMap, BTreeSet};

use super::{delivery, failure, gap, phrases, unknowns};
use crate::model::{Analysis, Assessment, Basis, Loosening, Outcome, Pick, Subscription};
use crate::text::gather;
use crate::text::wording::{code, count, series};

pub fn all(analysis: &Analysis) -> Vec<String> {
    let mut notes: Vec<String> = analysis.notes.iter().map(gap::words).collect();
    notes.extend(assumptions(analysis));

    let mut all_caveats = Vec::new();
    let mut skipped: BTreeMap<_, usize> = BTreeMap::new();
    for assessment in &analysis.assessments {
        let name = assessment.subscription.name();
        all_caveats.extend(
            unfollowed(assessment).map(|(likeness, caveat)| (likeness, name.clone(), caveat)),
        );
        all_caveats.extend(
            caveats(assessment)
                .into_iter()
                .map(|caveat| (caveat.clone(), name.clone(), caveat)),
        );
        if let Pick::Skipped(skip) = assessment.forecast.pick {
            *skipped.entry(skip).or_default() += 1;
        }
    }
    for group in gather(all_caveats, |(likeness, _, caveat)| {
        if analysis.wants_details {
            caveat.clone()
        } else {
            likeness.clone()
        }
    }) {
        let named: Vec<_> = group
            .into_iter()
            .map(|(_, name, caveat)| (name, caveat))
            .collect();
        notes.push(unknowns::once(&named));
    }
    for (skip, images) in skipped {
        notes.push(format!(
            "{} not predicted: {}.",
            count(images, "image"),
            phrases::skip(skip)
        ));
    }
    if !analysis.silenced.is_empty() {
        notes.push(format!(
            "{} silenced by comments.",
            count(analysis.silenced.len(), "finding")
        ));
    }
    notes
}

fn assumptions(analysis: &Analysis) -> Vec<String> {
    let mut controllers = BTreeMap::new();
    let mut platforms = BTreeSet::new();
    for subscription in analysis.subscriptions() {
        let controller = subscription.controller();
        controllers.insert((controller.release, &controller.basis), controller);
        platforms.insert(subscription.installation.platform());
    }
    if controllers.is_empty() {
        return Vec::new();
    }
    let versions = series(controllers.values().map(ToString::to_string), "and");
    let mut note = format!(
        "Controller {versions}, on {}.",
        series(platforms.into_iter().map(code), "and")
    );
    if controllers
        .values()
        .any(|controller| controller.basis == Basis::Assumed)
    {
        let needs_0_x = controllers.values().any(|controller| {
            controller.basis == Basis::Assumed && !controller.behaviour.reads_resources
        });
        note += if needs_0_x {
            " State yours with `--controller-version`: 1.x ignores annotations on their own."
        } else {
            " State yours with `--controller-version`."
        };
    }
    let stand_ins = controllers.values().filter_map(|controller| {
        Some(format!(
            "Controller {} is predicted as {}.",
            controller.release, controller.predicted_as?
        ))
    });
    std::iter::once(note).chain(stand_ins).collect()
}

/// With what it has in common with others that one step would make known.
fn unfollowed(
    Assessment {
        subscription,
        delivery,
        ..
    }: &Assessment,
) -> Option<(String, String)> {
    match &delivery.outcome {
        Outcome::Unknown(cause) if !subscription.application.name.is_empty() => Some((
            unknowns::unknown_delivery_likeness(cause),
            format!(
                "cannot tell if an update arrives: {}",
                delivery::unknown_cause(cause)
            ),
        )),
        _ => None,
    }
}

fn caveats(assessment: &Assessment) -> Vec<String> {
    let Assessment {
        subscription,
        forecast,
        is_changed,
        ..
    } = assessment;
    let mut caveats = Vec::new();
    let awaits_merge = subscription
        .destination
        .as_ref()
        .is_some_and(|to| to.awaits_merge);
    if awaits_merge && matches!(assessment.delivery.outcome, Outcome::Reaches) {
        caveats.push("each update goes to another branch, and waits for a merge.".to_owned());
    }
    if let Some(cause) = forecast
        .inventory()
        .and_then(|inventory| inventory.push_times_failure.as_ref())
    {
        caveats.push(format!(
            "no push times or recent counts, since package versions were unavailable: {}",
            failure::push_times(cause)
        ));
    }
    if *is_changed && is_resource_elsewhere(subscription) {
        caveats.push(format!(
            "the ImageUpdater is outside {}, so it counts only if the controller runs in, or \
             watches, its namespace.",
            code(subscription.installation.namespace())
        ));
    }
    if *is_changed && subscription.declaration.needs_signature {
        caveats.push(
            "the pick deploys only if its signature verifies, which was not checked.".to_owned(),
        );
    }
    caveats
}

fn is_resource_elsewhere(subscription: &Subscription) -> bool {
    let resource = subscription.declaration.resource.as_ref();
    let namespace = resource.and_then(|resource| resource.namespace.as_deref());
    subscription.behaviour().watches_own_namespace_only
        && subscription
            .installation
            .own_namespace
            .only_watched
            .is_none()
        && namespace.is_some_and(|namespace| namespace != subscription.installation.namespace())
}

pub fn loosenings(analysis: &Analysis) -> Vec<String> {
    analysis
        .comparison
        .iter()
        .flat_map(|comparison| &comparison.loosenings)
        .map(loosening)
        .collect()
}

fn loosening(loosening: &Loosening) -> String {
    match loosening {
        Loosening::Policy {
            from,
            to,
            applications,
        } => {
            let applications = series(applications.iter().map(code), "and");
            match to {
                Some(to) => {
                    format!("The branch policy goes from {from} to {to} for {applications}.")
                }
                None => format!("The branch policy ({from}) no longer applies for {applications}."),
            }
        }
        Loosening::Level { rule, from, to } => format!(
            "The rule `{rule}` is lowered from {} to {}.",
            from.name(),
            to.name()
        ),
        Loosening::Excluded(pattern) => format!("{} is now excluded.", code(pattern)),
        Loosening::SettingsOnly(pattern) => format!("{} is now settings-only.", code(pattern)),
        Loosening::RollbackStateDropped(file) => {
            format!("{} is no longer checked as a rollback state.", code(file))
        }
        Loosening::Fetched(pattern) => {
            format!("Once this is merged, {} may be downloaded.", code(pattern))
        }
        Loosening::NewFamily(family) => format!(
            "{} is a new family, which changes how tags are tied to branches.",
            code(family)
        ),
        Loosening::Silenced { at, rule, subject } => format!(
            "A comment at {} now ignores `{rule}` for {}.",
            code(at),
            code(subject)
        ),
    }
}
