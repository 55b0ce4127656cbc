//! Replaces ApplicationSets with their Applications, and lists those whose settings stay in doubt.

use super::placeholders;
use super::reading::Reading;
use super::scan::Survey;
use crate::model::manifest::Manifest;
use crate::model::{Gap, SetFailure, Unresolved};
use crate::render::appset;
use crate::text::Located;
use crate::updater::annotations::{IMAGE_LIST, short_key};
use crate::updater::markers;

pub fn expand(survey: &Survey<'_>, set: &Manifest) -> Reading {
    let mut reading = Reading::default();
    let holds_settings = set
        .node
        .get("spec")
        .and_then(markers::settings_in)
        .is_some();
    let expansion = appset::expand(survey.context, set, holds_settings);
    let inputs = [set.provenance.inputs.as_slice(), &expansion.files].concat();
    let inputs_hold_settings = inputs
        .iter()
        .any(|file| survey.files.settings_at(file).is_some());
    let is_settled = |manifest: &Manifest| {
        !manifest.provenance.is_incomplete && placeholders::first(&manifest.node).is_none()
    };
    let are_settled = expansion.applications.iter().all(is_settled);
    match expansion
        .failure
        .filter(|_| holds_settings || inputs_hold_settings)
    {
        Some(Located {
            value: SetFailure::OutsideGenerator(_),
            at,
        }) if are_settled && expansion.applications.iter().any(lists_images) => {
            reading.unnamed.push(at)
        }
        Some(Located { value: failure, at }) => {
            let gap = Gap::Set {
                failure,
                is_rendered: set.provenance.is_rendered,
            };
            reading
                .unresolved
                .push(Unresolved::new(&at, gap).with_inputs(inputs));
        }
        None => {}
    }
    reading.accounted_for.extend(expansion.files);
    // What a set leaves of a Go action, or of another element's parameter, the controller gets as it stands.
    let is_left = |action: &str| {
        placeholders::is_go_action(action)
            || expansion
                .parameters
                .contains(action.trim_matches(['{', '}', ' ']))
    };
    for mut application in expansion.applications {
        reading
            .unresolved
            .extend(placeholders::mark(&mut application, &is_left));
        reading.manifests.push(application);
    }
    reading
}

fn lists_images(application: &Manifest) -> bool {
    let mut annotations = application.node.fields_at("metadata.annotations").iter();
    annotations.any(|field| short_key(field) == Some(IMAGE_LIST))
}
