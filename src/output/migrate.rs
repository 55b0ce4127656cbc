//! What `migrate` says beside the resources.

use itertools::Itertools;

use super::{gap, phrases};
use crate::migrate::{Aspect, Difference, Migration};
use crate::model::manifest::Kind;
use crate::model::{Gap, Pick, Release};
use crate::text::wording::{code, count, series};

const PRERELEASES: &str = "To keep them, end the image's name with `:>=0.0.0-0`.";

pub fn difference(
    Difference {
        name,
        aspect,
        finding,
        ..
    }: &Difference,
    to: Release,
) -> String {
    let shown = |value: &str| {
        if value.is_empty() {
            "none".to_owned()
        } else {
            code(value)
        }
    };
    let pick = |pick: &Pick| {
        if pick.is_skipped() {
            "a tag".to_owned()
        } else {
            phrases::pick(pick)
        }
    };
    let what = match aspect {
        Aspect::Lost => "would no longer be updated".to_owned(),
        Aspect::Gained => "would be updated by an entry that has no effect today".to_owned(),
        Aspect::Templated => "has settings that are filled in only on deployment".to_owned(),
        Aspect::Pick { before, after, .. } => format!(
            "picks {} today, and would pick {}",
            pick(before),
            pick(after)
        ),
        Aspect::Value {
            what,
            before,
            after,
        } => format!(
            "has the {what} {} today, and would have {}",
            shown(before),
            shown(after)
        ),
    };
    let remedy = match (aspect, finding) {
        (
            Aspect::Pick {
                is_about_prereleases: true,
                ..
            },
            _,
        ) => format!("Under {to}, prereleases compete only if the constraint asks. {PRERELEASES}"),
        (Aspect::Templated, _) => "Migrate to 1.1.0 or later, which can go on reading the \
                                   annotations."
            .to_owned(),
        (_, Some(finding)) => finding.full_text(),
        (Aspect::Gained, None) => "An ImageUpdater that is already here names it. Check that this \
                                   is meant, and move that resource aside to migrate the rest."
            .to_owned(),
        (_, None) => "`would-deploy check` may show a fault that the two releases treat \
                      differently. Mend it first, or move this image by hand."
            .to_owned(),
    };
    format!("{} {what}. {remedy}", code(name))
}

/// What the proof does not cover.
pub fn doubts(Migration { before, .. }: &Migration) -> Vec<String> {
    let unread = before
        .unresolved
        .iter()
        .map(|item| format!("{}: {}", code(&item.at), gap::words(&item.gap)));
    let unknown = before
        .unknown_picks()
        .filter(|(_, cause)| **cause != Gap::TemplatedSettings);
    unread
        .chain(unknown.map(|(subscription, cause)| {
            format!("{}: {}", code(subscription.name()), gap::words(cause))
        }))
        .collect()
}

/// Each with its label.
pub fn steps(migration: &Migration) -> Vec<(&'static str, String)> {
    let Migration {
        to,
        before,
        after,
        namespaces,
        without_prereleases,
        ..
    } = migration;
    let has_picks = before
        .assessments
        .iter()
        .all(|assessment| assessment.forecast.pick.is_settled());
    let proven = if has_picks {
        "selection, pick and write"
    } else {
        "selection and write (not every pick was compared)"
    };
    let mut steps = vec![(
        "proven",
        format!(
            "Under {to}, each of {} has the same {proven}.",
            count(after.assessments.len(), "image")
        ),
    )];
    if !migration.dormant.is_empty() {
        steps.push((
            "note",
            format!(
                "Nothing reads the annotations of {} today, so their updates will start again.",
                series(migration.dormant.iter().map(code), "and")
            ),
        ));
    }
    if !without_prereleases.is_empty() {
        steps.push((
            "note",
            format!(
                "Under {to}, prereleases no longer compete for {}. {PRERELEASES}",
                series(without_prereleases.iter().map(code), "and")
            ),
        ));
    }
    let mut controller = format!(
        "Install controller {to} and its CRD in place of the old one, and drop any \
         `--match-application-name` or `--match-application-label`."
    );
    if let Some(first) = after
        .subscriptions()
        .next()
        .filter(|first| first.behaviour().watches_own_namespace_only)
    {
        let own = first.installation.namespace();
        controller += &match namespaces.iter().any(|namespace| namespace != own) {
            true => format!(
                " Give it {}, since it sees only its own namespace.",
                code(format!(
                    "--watch-namespaces={}",
                    namespaces.iter().join(",")
                ))
            ),
            false => format!(
                " Run it in {}, since it sees only its own namespace.",
                code(own)
            ),
        };
    }
    steps.extend([
        ("next", controller),
        ("next", placement(migration)),
        (
            "next",
            format!(
                "If would-deploy.toml states `controller-version`, set it to {to}. Leave the \
                 annotations, so that the upgrade can be undone."
            ),
        ),
    ]);
    steps
}

fn placement(Migration { before, .. }: &Migration) -> String {
    let deploying_folder = before.subscriptions().find_map(|subscription| {
        let mut ancestors = std::iter::successors(
            subscription.application.provenance.parent.as_ref(),
            |parent| parent.provenance.parent.as_ref(),
        );
        // One that was only guessed, for a chart or an overlay that nothing deploys, has no `kind`.
        let parent = ancestors.find(|parent| Kind::of(&parent.node) == Some(Kind::Application))?;
        Some((parent.node.text_at("spec.source.path")?, parent.name()?))
    });
    let there = "In a chart it goes under `templates/`, and a kustomization must list it under \
                 `resources`.";
    match (deploying_folder, before.subscriptions().next()) {
        (Some((folder, name)), _) => format!(
            "Once the CRD is there, put the file in {}, which {} applies. {there}",
            code(folder),
            code(name)
        ),
        (None, first) => format!(
            "Once the CRD is there, put the file beside {} and have it applied in the same way, \
             or use `kubectl apply`. {there}",
            code(first.map_or("", |first| &first.application.at.file))
        ),
    }
}
