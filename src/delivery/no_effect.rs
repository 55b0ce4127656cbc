//! Why a write changes nothing, as far as the settings and the layers show. None of it needs a render.

use crate::model::{
    FileFormat, Image, NoEffectCause, Outcome, Source, SourceChoice, SourceType, Subscription,
    UnknownCause,
};
use crate::render::layers::{Layer, LayerBody};
use crate::render::options::is_override_file;
use crate::render::{Context, Deployment, Rendered};
use crate::repo::repository_name;
use crate::text::{Location, Partial};
use crate::updater::current::Tracked;

/// Whether the write goes to a repository and branch that the Application reads.
pub fn elsewhere(context: &Context<'_>, subscription: &Subscription) -> Option<Outcome> {
    let to = subscription.destination.as_ref()?;
    let (identity, application) = (context.identity, &subscription.application);
    let is_ours = |url: &str| identity.has_remote() && identity.is_url(url);
    let git_sources = || {
        application
            .sources
            .iter()
            .filter(|source| !source.is_packaged())
    };
    let in_repository = |source: &&Source| {
        repository_name(source.url()) == to.repository || is_ours(source.url()) && is_ours(&to.url)
    };
    if !git_sources().all(|source| {
        Partial::from_template(&format!("{}{}", source.url(), source.revision())).is_known()
    }) {
        return Some(Outcome::Unknown(UnknownCause::Templated));
    }
    let read: Vec<&str> = git_sources()
        .filter(in_repository)
        .map(|source| source.revision().trim_start_matches("refs/heads/"))
        .collect();
    let Some(first) = read.first() else {
        let cause = match git_sources().next() {
            Some(source) => NoEffectCause::OtherRepository(source.url().to_owned()),
            None => NoEffectCause::NoFolderForOverrides,
        };
        return Some(Outcome::NoEffect(cause));
    };
    let is_default = |branch: &str| ["", "HEAD"].contains(&branch);
    let may_be_default = |branch: &str| is_default(branch) || identity.is_revision(branch);
    let is_written =
        |branch: &&str| *branch == to.branch || is_default(branch) && may_be_default(&to.branch);
    Some(match read.iter().any(is_written) {
        true => return None,
        false if is_default(first) && !is_ours(&to.url) => {
            Outcome::Unknown(UnknownCause::DefaultBranch(to.branch.clone()))
        }
        false if is_default(&to.branch) => return None,
        false => Outcome::NoEffect(NoEffectCause::OtherBranch((*first).to_owned())),
    })
}

pub fn in_layers(subscription: &Subscription, deployment: &Deployment) -> Option<NoEffectCause> {
    let is_packaged = subscription.written_source()?.is_packaged();
    match &subscription.destination {
        Some(to) if to.format == FileFormat::Override && is_packaged => {
            Some(NoEffectCause::NoFolderForOverrides)
        }
        Some(to) if !deployment.may_read(&to.file) => Some(NoEffectCause::FileNotRead),
        _ => stronger_setting(
            subscription,
            deployment.layers(subscription.source_position),
        )
        .map(NoEffectCause::Outranked),
    }
}

/// Where the image runs from another of several sources than the one that is written.
pub fn other_source(subscription: &Subscription, deployment: &Deployment) -> Option<NoEffectCause> {
    let runs_it = |objects: &Rendered| {
        objects
            .iter()
            .flat_map(|objects| &objects.fields)
            .any(|field| {
                field.is_container()
                    && Image::parse(&field.text).identity() == subscription.image().identity()
            })
    };
    let rendered = deployment.rendered();
    let running = rendered.iter().position(runs_it).filter(|_| {
        !rendered
            .get(subscription.source_position)
            .is_some_and(runs_it)
    })?;
    let name = |position: usize| {
        let source = subscription.application.sources.get(position)?;
        Some(source.path().or(source.chart())?.to_owned())
    };
    Some(NoEffectCause::OtherSource(
        name(subscription.source_position)?,
        name(running)?,
    ))
}

/// Kustomize applies a list's entries in order, so a later one for the new name sets the tag again.
fn later_entry(subscription: &Subscription, layer: &Layer) -> Option<Location> {
    let (name, identity) = (
        subscription.write.keys.kustomize_name()?,
        subscription.image().identity(),
    );
    let mut later = layer
        .image_entries()
        .iter()
        .skip_while(|entry| entry.text_at("name") != Some(name))
        .skip(1);
    Some(
        later
            .find(|entry| {
                entry.text_at("name") == Some(&identity)
                    && (entry.has("newTag") || entry.has("digest"))
            })?
            .at
            .clone(),
    )
}

fn stronger_setting(subscription: &Subscription, layers: &[Layer]) -> Option<Location> {
    let sets_it = |layer: &Layer| match layer.value(subscription.write.keys.tag_parameter()) {
        Some(value) => Some(value.at),
        None => Some(Tracked::from(subscription).entry_in(layer)?.at.clone()),
    };
    match &subscription.destination {
        Some(to) if to.format != FileFormat::Override => {
            let stronger = layers.iter().position(|layer| *layer.file == *to.file)?;
            layers[..stronger]
                .iter()
                .find_map(sets_it)
                .or_else(|| later_entry(subscription, &layers[stronger]))
        }
        // An override file's list replaces the Application's, whatever the list holds.
        to => {
            let is_written = |layer: &&Layer| {
                to.as_ref().is_some_and(|to| {
                    *to.file == *layer.file || !to.file.ends_with(".argocd-source.yaml")
                })
            };
            let list = layers
                .first()
                .filter(|layer| is_override_file(&layer.file) && !is_written(layer))?;
            sets_it(list).or_else(|| match &list.body {
                LayerBody::Parameters(parameters) => Some(parameters.at.clone()),
                _ => Some(list.image_entries().first()?.at.clone()),
            })
        }
    }
}

/// `getApplicationSource` in v0.17.0's pkg/argocd/argocd.go returns its loop's copy of a source. An edit
/// survives only through a block that the copy shares with the original.
pub fn on_a_copy(subscription: &Subscription) -> Option<Outcome> {
    let (source, kind) = subscription
        .written_source()
        .zip(subscription.source_type)?;
    let other = if kind == SourceType::Helm {
        SourceType::Kustomize
    } else {
        SourceType::Helm
    };
    let is_copied = subscription.behaviour().source_choice == SourceChoice::AnyBlock
        && subscription.application.has_source_list();
    (is_copied && source.has_block(other) && !source.has_block(kind))
        .then_some(Outcome::NoEffect(NoEffectCause::SourceIsCopied))
}
