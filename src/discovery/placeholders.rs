//! Settings that decide a pick, and are filled in only on deployment.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::manifest::{Kind, Manifest};
use crate::model::{Gap, Unresolved};
use crate::text::partial::PLACEHOLDER;
use crate::text::wording::pattern;
use crate::text::yaml::{Field, Node};
use crate::updater::annotations::{IMAGE_LIST, short_key};

/// The endings of the keys that decide a pick.
const DECISIVE: [&str; 8] = [
    "imageName",
    IMAGE_LIST,
    "trategy",
    "allow-tags",
    "allowTags",
    "ignore-tags",
    "ignoreTags",
    "platforms",
];
/// The blocks of an ImageUpdater that hold such keys.
const HOLDERS: [&str; 4] = [
    "applicationRefs",
    "images",
    "commonUpdateSettings",
    "useAnnotations",
];

/// What only a Go template means anything by: a keyword, a leading dot or a pipe.
static GO_ACTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\{\{-?\s*(?:(?:if|else|end|range|with)\b|\.|\w+ [.(])"));
/// Such an action is for a chart that holds the set, and not for the set.
static HELM_ACTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\.(?:Values|Release|Chart)\b|\b(?:include|tpl)\b"));

fn settings(manifest: &Node) -> impl Iterator<Item = &Field> {
    let block = if Kind::of(manifest) == Some(Kind::ImageUpdater) {
        "spec"
    } else {
        "metadata.annotations"
    };
    manifest.get(block).into_iter().flat_map(Node::all_fields)
}

fn is_decisive(field: &Field) -> bool {
    let key = field.key.as_str();
    DECISIVE.iter().any(|ending| key.ends_with(ending)) || HOLDERS.contains(&key)
}

fn values(field: &Field) -> impl Iterator<Item = &Node> {
    field.value.items().iter().chain([&field.value])
}

/// The first that has an unknown part, or whose key may be any.
pub fn first(manifest: &Node) -> Option<&Field> {
    let has_unknown_key = |field: &Field| {
        field.key.is_wholly_unknown() || !field.key.is_known() && short_key(field).is_some()
    };
    settings(manifest).find(|field| {
        has_unknown_key(field) || is_decisive(field) && values(field).any(Node::is_unknown)
    })
}

pub fn is_go_action(action: &str) -> bool {
    GO_ACTION.is_match(action) && !HELM_ACTION.is_match(action)
}

/// A manifest that parses may still await a substitution, as by envsubst, Flux or Ansible. An
/// action that `is_literal` awaits none.
pub fn mark(manifest: &mut Manifest, is_literal: &dyn Fn(&str) -> bool) -> Option<Unresolved> {
    let awaits_value = |text: &str| {
        PLACEHOLDER.is_match(text)
            && !PLACEHOLDER
                .find_iter(text)
                .any(|action| is_literal(action.as_str()))
    };
    let field = settings(&manifest.node).find(|field| {
        is_decisive(field) && values(field).filter_map(Node::text).any(awaits_value)
    })?;
    let unresolved = Unresolved::new(&field.at, Gap::Placeholder);
    manifest.node = manifest.node.with_placeholders_unknown();
    Some(unresolved)
}
