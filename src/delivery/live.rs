//! The images that an Application runs, going by its render.

use itertools::Itertools;

use crate::model::{Application, Certainty, Current, Image, NotLiveCause, Subscription};
use crate::render::objects::TagField;
use crate::render::{Deployment, layers};
use crate::text::{paths, wording};
use crate::updater::current::{self, Tracked};

/// The reference under which the controller finds the image running.
pub fn reference<'a>(subscription: &Subscription, deployment: &'a Deployment) -> Option<&'a str> {
    Tracked::from(subscription)
        .live_names()
        .iter()
        .find_map(|name| running_as(name, deployment))
}

fn running_as<'a>(identity: &str, deployment: &'a Deployment) -> Option<&'a str> {
    let mut references = deployment
        .containers()
        .map(|container| container.text.as_str());
    references.find(|reference| Image::parse(reference).identity() == identity)
}

/// The containers that have the image, under any name by which the controller finds it.
pub fn containers<'a>(
    subscription: &Subscription,
    deployment: &'a Deployment,
) -> impl Iterator<Item = &'a TagField> {
    let names = Tracked::from(subscription).live_names();
    deployment
        .containers()
        .filter(move |container| names.contains(&Image::parse(&container.text).identity()))
}

/// Argo CD takes an Application's images from its Pods: `populatePodInfo` in v3.5.1's controller/cache/info.go.
pub fn has_pods(subscription: &Subscription, deployment: &Deployment) -> bool {
    containers(subscription, deployment).any(|container| !container.is_scaled_to_zero)
}

/// `siblings` are all that the Application tracks.
pub fn why_not(
    subscription: &Subscription,
    siblings: &[&Subscription],
    deployment: &Deployment,
) -> NotLiveCause {
    if let Some(container) = containers(subscription, deployment).next() {
        return NotLiveCause::ScaledToZero(container.name.clone());
    }
    let wanted = paths::name(&subscription.image().name);
    let running = deployment
        .containers()
        .map(|container| Image::parse(&container.text).identity());
    let unlisted: Vec<String> = running
        .filter(|name| {
            siblings
                .iter()
                .all(|sibling| sibling.image().identity() != *name)
        })
        .unique()
        .collect();
    let is_alike = |name: &&String| {
        let own = paths::name(name);
        own.contains(wanted) || wanted.contains(own) || wording::near(wanted, [own]).is_some()
    };
    let namesake = unlisted
        .iter()
        .find(|name| paths::name(name) == wanted)
        .or_else(|| unlisted.iter().find(is_alike));
    match (namesake, unlisted.as_slice()) {
        (Some(name), _) => NotLiveCause::RunsAs(name.clone()),
        _ if deployment
            .objects()
            .any(|objects| objects.mentioned.contains(wanted)) =>
        {
            NotLiveCause::OnlyMentioned
        }
        (None, [only]) if siblings.len() == 1 => NotLiveCause::RunsAs(only.clone()),
        _ => NotLiveCause::Absent,
    }
}

/// The tag of a rendered reference, placed on the likeliest line that sets it.
pub fn current_of(
    reference: &str,
    application: &Application,
    deployment: &Deployment,
) -> Option<Current> {
    let line = deployment
        .sources
        .iter()
        .find_map(|source| layers::line_of(&source.layers, reference));
    current::from_reference(reference, line.as_ref().unwrap_or(&application.at))
}

/// The better of what the settings' own files said and what the render shows.
pub fn with_rendered(read: Option<Current>, rendered: Current) -> Current {
    match read {
        Some(read) if read.certainty == Certainty::Running => read,
        Some(read) if (&read.tag, &read.digest) == (&rendered.tag, &rendered.digest) => Current {
            certainty: read.certainty.max(rendered.certainty),
            ..read
        },
        _ => rendered,
    }
}
