//! Finds the settings that would work, by trying them.

use itertools::Itertools;

use super::bystanders::Readers;
use super::compare::package_of;
use super::trial::Trial;
use super::{live, no_effect};
use crate::discovery;
use crate::model::image::Reference;
use crate::model::{Correction, Image, Outcome, Setting, SourceType, Subscription, Workload};
use crate::render::layers::{self, Layer, LayerBody};
use crate::text::Located;

/// Each try is a render.
const MOST_TRIES: usize = 12;

/// The keys that work or, if there are none, the places to write to that do and that no other Application reads.
pub fn find(trial: &Trial<'_>, readers: &Readers, subscription: &Subscription) -> Vec<Correction> {
    let position = subscription.source_position;
    let is_rendered = trial
        .before
        .rendered()
        .get(position)
        .is_some_and(Result::is_ok);
    let Some(kind) = Trial::kind_of(subscription).filter(|_| is_rendered) else {
        return Vec::new();
    };
    let keys = if kind == SourceType::Helm {
        helm_keys(trial, subscription, position)
    } else {
        kustomize_names(trial, subscription, position)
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
        Vec::from_iter(own_file(trial, readers, subscription))
    } else {
        by_keys
    }
}

/// For a write that changes other Applications too: a file that works, and that only this one reads.
pub fn own_file(
    trial: &Trial<'_>,
    readers: &Readers,
    subscription: &Subscription,
) -> Option<Correction> {
    let is_unshared = |correction: &Correction| {
        readers
            .others(
                trial.context,
                &with_correction(trial, subscription, correction),
            )
            .next()
            .is_none()
    };
    let places = places(
        trial,
        subscription,
        Trial::kind_of(subscription)?,
        subscription.source_position,
    );
    places
        .into_iter()
        .find(|correction| is_unshared(correction) && works(trial, subscription, correction))
}

fn with_correction(
    trial: &Trial<'_>,
    subscription: &Subscription,
    correction: &Correction,
) -> Subscription {
    let mut write = subscription.write.clone();
    for (setting, value) in correction {
        write.set(*setting, Located::new(value.as_str(), subscription.at()));
    }
    let site = discovery::write_site(
        trial.context,
        trial.application,
        &trial.before,
        &write.back,
        &subscription.installation,
    );
    Subscription {
        write,
        source_type: site.source_type,
        source_position: site.source_position,
        destination: site.destination,
        ..subscription.clone()
    }
}

fn works(trial: &Trial<'_>, subscription: &Subscription, correction: &Correction) -> bool {
    let corrected = with_correction(trial, subscription, correction);
    let is_written = trial.refusal(&corrected).is_none()
        && no_effect::elsewhere(trial.context, &corrected).is_none();
    if !is_written || !trial.may_be_live(&corrected) {
        return false;
    }
    let delivery = trial.alone(&corrected, &trial.probe(&corrected, 0));
    // An update changes a container's tag. Advice that gives it another repository's image does harm.
    let keeps_repository = |workload: &Workload| {
        workload.container.is_none()
            || workload.before.as_deref().and_then(package_of) == package_of(&workload.after)
    };
    matches!(delivery.outcome, Outcome::Reaches) && delivery.workloads.iter().all(keeps_repository)
}

/// For each key that may hold the tag, the ways to go with it, the smallest change first.
fn helm_keys(
    trial: &Trial<'_>,
    subscription: &Subscription,
    position: usize,
) -> Vec<Vec<Correction>> {
    let image = subscription.image();
    let live_tag = trial.live_tag(subscription);
    let values = layers::all_values(trial.before.layers(position));
    let values = values
        .into_iter()
        .map(|(key, value)| (key, value.text().unwrap_or("").to_owned()))
        .collect_vec();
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

/// The names that the overlay renames to the image, and those that its containers spell it with.
fn kustomize_names(
    trial: &Trial<'_>,
    subscription: &Subscription,
    position: usize,
) -> Vec<Vec<Correction>> {
    let identity = subscription.image().identity();
    let entries = trial
        .before
        .layers(position)
        .iter()
        .flat_map(Layer::image_entries);
    let renamed = entries.filter(|entry| entry.text_at("newName") == Some(&identity));
    let mut names = renamed
        .filter_map(|entry| entry.text_at("name"))
        .map(str::to_owned)
        .collect_vec();
    let spelt = live::containers(subscription, &trial.before)
        .map(|container| Reference::split(&container.text).name.to_owned());
    names.extend(spelt.filter(|name| *name != identity).unique());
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
        let is_values_file = |layer: &&Layer| {
            matches!(layer.body, LayerBody::Values(_)) && layer.file != source.node.at.file
        };
        let strongest = trial.before.layers(position).iter().find(is_values_file);
        corrections.extend(
            strongest.map(|layer| (Setting::Target, format!("helmvalues:/{}", layer.file))),
        );
    }
    corrections.into_iter().map(|change| vec![change]).collect()
}
