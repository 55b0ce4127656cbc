//! The images that an Application runs, going by its render.

use crate::model::{Application, Certainty, Current, Image, Subscription};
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

pub fn nearest(subscription: &Subscription, deployment: &Deployment) -> Option<String> {
    let wanted = paths::name(&subscription.image().name);
    let names = deployment
        .containers()
        .map(|container| Image::parse(&container.text).identity());
    names.min_by_key(|name| wording::nearest(wanted, [paths::name(name)]).map(|(_, edits)| edits))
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
