//! What makes the controller skip an image before it selects anything.

use super::declared::Entry;
use crate::model::{Basis, Blocker, SourceType};

/// `is_absent`: the Application's status lists what runs, and this image is not among it.
pub fn obstacle(
    entry: &Entry,
    source_type: Option<SourceType>,
    is_absent: bool,
) -> Option<Blocker> {
    let controller = &entry.installation.controller;
    let confines_secrets =
        controller.behaviour.confines_pull_secrets && controller.basis != Basis::Assumed;
    match source_type {
        Some(kind @ SourceType::Directory) => Some(Blocker::UnsupportedSource(kind)),
        Some(kind @ SourceType::Plugin) if !controller.behaviour.accepts_plugins => {
            Some(Blocker::UnsupportedSource(kind))
        }
        _ if is_absent && !entry.settings.is_forced() => Some(Blocker::NotRunning {
            image: entry.listing.image.identity(),
        }),
        _ if confines_secrets && has_foreign_secret(entry) => Some(Blocker::ForeignPullSecret),
        _ => None,
    }
}

fn has_foreign_secret(entry: &Entry) -> bool {
    let secret = entry.settings.pull_secret.as_ref();
    let Some(("secret" | "pullsecret", name)) =
        secret.and_then(|secret| secret.value.as_str().split_once(':'))
    else {
        return false;
    };
    match (name.split_once('/'), &entry.application.namespace) {
        (Some((namespace, _)), Some(own)) => namespace != own,
        _ => false,
    }
}
