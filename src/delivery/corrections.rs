//! Finds the settings that would work, by trying them.

use std::collections::BTreeMap;

use super::fleet::Fleet;
use super::trial::Trial;
use super::{by_settings, live};
use crate::discovery;
use crate::model::{Correction, Image, Outcome, Setting, SourceType, Subscription};
use crate::text::yaml::Node;
use crate::text::{Located, paths};

/// Each try is a render.
const MOST_TRIES: usize = 12;

/// The keys that work or, if there are none, the places to write to that do.
pub fn find(trial: &Trial<'_>, subscription: &Subscription) -> Vec<Correction> {
    let Some((position, kind)) = trial
        .source_of(subscription)
        .filter(|(position, _)| trial.before.kinds.contains_key(position))
    else {
        return Vec::new();
    };
    let keys = if kind == SourceType::Helm {
        helm_keys(trial, subscription, position)
    } else {
        kustomize_names(trial, subscription)
    };
    let mut tries_left = MOST_TRIES;
    let mut working = |choices: Vec<Vec<Correction>>| -> Vec<Correction> {
        let mut works = |correction: &Correction| {
            tries_left = tries_left.saturating_sub(1);
            tries_left > 0 && works(trial, subscription, correction)
        };
        choices
            .into_iter()
            .filter_map(|variants| variants.into_iter().find(&mut works))
            .collect()
    };
    let by_keys = working(keys);
    if by_keys.is_empty() {
        working(vec![places(trial, subscription, kind, position)])
    } else {
        by_keys
    }
}

/// For a write that changes other Applications too: a file that works, and that only this one reads.
pub fn own_file(
    trial: &Trial<'_>,
    fleet: &Fleet,
    subscription: &Subscription,
) -> Option<Correction> {
    let (position, kind) = trial.source_of(subscription)?;
    let is_unshared = |correction: &Correction| {
        let file = with_correction(trial, subscription, correction)
            .destination
            .map(|to| to.file)
            .unwrap_or_default();
        fleet
            .readers(&file)
            .iter()
            .all(|(_, reader)| reader.name == trial.application.name)
    };
    places(trial, subscription, kind, position)
        .into_iter()
        .find(|correction| is_unshared(correction) && works(trial, subscription, correction))
}

fn with_correction(
    trial: &Trial<'_>,
    subscription: &Subscription,
    correction: &Correction,
) -> Subscription {
    let mut corrected = subscription.clone();
    for (setting, value) in correction {
        corrected
            .write
            .set(*setting, Located::new(value.as_str(), subscription.at()));
    }
    corrected.destination = discovery::destination(trial.context, &corrected);
    corrected
}

fn works(trial: &Trial<'_>, subscription: &Subscription, correction: &Correction) -> bool {
    let corrected = with_correction(trial, subscription, correction);
    let is_live =
        live::reference(&corrected, &trial.before).is_some() || corrected.settings.is_forced();
    let is_written = by_settings::failure(trial.context, &corrected).is_none()
        && by_settings::elsewhere(trial.context, &corrected).is_none();
    is_live
        && is_written
        && matches!(
            trial.alone(&corrected, &trial.probe(&corrected, 0)).outcome,
            Outcome::Reaches
        )
}

/// For each key that may hold the tag, the ways to go with it, the smallest change first.
fn helm_keys(
    trial: &Trial<'_>,
    subscription: &Subscription,
    position: usize,
) -> Vec<Vec<Correction>> {
    let image = subscription.image();
    let live_tag = live::reference(subscription, &trial.before)
        .and_then(|reference| Image::parse(reference).tag);
    let values = leaves(trial, position);
    let mut choices = Vec::new();
    for (key, value) in &values {
        let (parent, last) = key.rsplit_once('.').unwrap_or(("", key));
        let is_sibling =
            |other: &str| other.rsplit_once('.').map_or("", |(parent, _)| parent) == parent;
        let name_key = values
            .iter()
            .find(|(other, name)| is_sibling(other) && name.ends_with(&image.name))
            .map(|(key, _)| key.clone());
        let is_reference =
            Image::parse(value).identity() == image.identity() && value.contains(':');
        let is_tag = Some(value) == live_tag.as_ref()
            || last.to_lowercase().ends_with("tag") && (name_key.is_some() || value.is_empty());
        if is_reference {
            choices.push((true, vec![vec![(Setting::HelmSpec, key.clone())]]));
        } else if is_tag {
            // Where the chart adds the registry itself, the name must go to a key that it does not read.
            let unread = format!(
                "{parent}{}fullName",
                if parent.is_empty() { "" } else { "." }
            );
            let names = [None, name_key.clone(), Some(unread)]
                .into_iter()
                .enumerate()
                .filter(|(position, name)| *position == 0 || name.is_some());
            let correction = |(_, name): (usize, Option<String>)| {
                name.map(|name| (Setting::HelmName, name))
                    .into_iter()
                    .chain([(Setting::HelmTag, key.clone())])
                    .collect()
            };
            choices.push((name_key.is_some(), names.map(correction).collect()));
        }
    }
    choices.sort_by_key(|(names_image, _)| !names_image);
    choices.into_iter().map(|(_, variants)| variants).collect()
}

/// Every value that the chart is given, by its dotted key.
fn leaves(trial: &Trial<'_>, position: usize) -> BTreeMap<String, String> {
    let source = &trial.application.sources[position];
    let files = trial
        .before
        .inputs
        .iter()
        .rev()
        .filter(|(_, file)| !paths::name(file).starts_with(".argocd-source"));
    let layers = files
        .filter_map(|(tree, file)| tree.document(file))
        .chain(source.inline_values());
    let mut leaves = BTreeMap::new();
    for layer in layers {
        flatten("", &layer, &mut leaves);
    }
    for parameter in source.node.items_at("helm.parameters") {
        leaves.extend(
            parameter
                .text_at("name")
                .zip(parameter.text_at("value"))
                .map(|(key, value)| (key.to_owned(), value.to_owned())),
        );
    }
    leaves
}

fn flatten(key: &str, node: &Node, leaves: &mut BTreeMap<String, String>) {
    if node.is_null() || node.text().is_some() {
        leaves.insert(key.to_owned(), node.text().unwrap_or("").to_owned());
    }
    for (index, item) in node.items().iter().enumerate() {
        flatten(&format!("{key}[{index}]"), item, leaves);
    }
    for field in node.fields() {
        flatten(
            &format!(
                "{key}{}{}",
                if key.is_empty() { "" } else { "." },
                field.key
            ),
            &field.value,
            leaves,
        );
    }
}

/// The names that the overlay renames to the image, the image's own, and a namesake that runs.
fn kustomize_names(trial: &Trial<'_>, subscription: &Subscription) -> Vec<Vec<Correction>> {
    let identity = subscription.image().identity();
    let mut names = Vec::new();
    for document in trial
        .before
        .inputs
        .iter()
        .filter_map(|(tree, file)| tree.document(file))
    {
        let renamed = document
            .items_at("images")
            .iter()
            .filter(|entry| entry.text_at("newName") == Some(&identity));
        names.extend(
            renamed
                .filter_map(|entry| entry.text_at("name"))
                .map(str::to_owned),
        );
    }
    names.extend(
        live::nearest(subscription, &trial.before)
            .filter(|name| paths::name(name) == paths::name(&identity)),
    );
    vec![
        names
            .into_iter()
            .map(|name| vec![(Setting::KustomizeName, name)])
            .collect(),
    ]
}

fn places(
    trial: &Trial<'_>,
    subscription: &Subscription,
    kind: SourceType,
    position: usize,
) -> Vec<Correction> {
    let (source, back) = (
        &trial.application.sources[position],
        &subscription.write.back,
    );
    if !back.is_git() {
        return vec![vec![(Setting::Method, "git".to_owned())]];
    }
    let mut corrections = Vec::new();
    corrections.extend(
        back.repository()
            .map(|_| (Setting::Repository, source.url().to_owned())),
    );
    corrections.extend(
        back.branch()
            .filter(|_| !["", "HEAD"].contains(&source.revision()))
            .map(|_| (Setting::Branch, source.revision().to_owned())),
    );
    if kind == SourceType::Kustomize {
        corrections.push((Setting::Target, "kustomization".to_owned()));
    } else if !source.node.items_at("helm.valueFiles").is_empty() {
        // Only the strongest: a weaker file is likely one that other environments share.
        let mut files = trial
            .before
            .inputs
            .iter()
            .filter(|(_, file)| !paths::name(file).starts_with(".argocd-source"));
        corrections.extend(
            files
                .next()
                .map(|(_, file)| (Setting::Target, format!("helmvalues:/{file}"))),
        );
    }
    corrections.into_iter().map(|change| vec![change]).collect()
}
