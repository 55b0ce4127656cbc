//! The image references that an Application's containers are set to: by the render, or else by the layers.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::deployment::Deployment;
use super::layers::{self, Layer, LayerBody};
use super::objects::{FieldRole, Objects, TagField};
use crate::model::image::Reference;
use crate::text::yaml::Node;

/// The keys under which charts commonly keep an image's name, beside its `tag`.
const NAME_KEYS: [&str; 4] = ["repository", "image", "name", "repo"];

/// Each with the number of containers that have it, where a render shows them.
pub fn references(deployment: &Deployment) -> BTreeMap<String, Option<usize>> {
    let rendered = deployment
        .fields()
        .filter(|field| holds_image(field))
        .map(|field| field.text.clone());
    let mut all: BTreeMap<_, _> = rendered
        .counts()
        .into_iter()
        .map(|(reference, count)| (reference, Some(count)))
        .collect();
    for (source, rendered) in deployment.sources.iter().zip(deployment.rendered()) {
        if rendered.is_err() || source.omission.is_some() {
            for reference in in_values(&source.layers)
                .into_iter()
                .chain(in_overlay(&source.layers))
            {
                all.entry(reference).or_insert(None);
            }
        }
    }
    all
}

/// A custom resource's `image` is taken to be for the Pods that its operator makes.
fn holds_image(field: &TagField) -> bool {
    match &field.role {
        FieldRole::Container(_) => true,
        FieldRole::Other { path, is_operated } => {
            *is_operated && (path.ends_with("image") || path.ends_with("imageName"))
        }
        FieldRole::Label(_) => false,
    }
}

fn in_values(layers: &[Layer]) -> Vec<String> {
    let values = layers::all_values(layers);
    let text = |key: String| {
        values
            .get(&key)
            .and_then(Node::text)
            .filter(|text| !text.is_empty())
    };
    let reference = |(key, node): (&String, &Node)| {
        let name = node
            .text()
            .filter(|name| !name.contains(char::is_whitespace))?;
        let (block, last) = key.split_at(key.rfind('.').map_or(0, |dot| dot + 1));
        if name.contains('/')
            && Reference::split(name).name != name
            && last.to_lowercase().ends_with("image")
        {
            return Some(name.to_owned());
        }
        NAME_KEYS.contains(&last).then_some(())?;
        let registry = text(format!("{block}registry")).map(|registry| format!("{registry}/"));
        let tag = text(format!("{block}tag")).or(text(format!("{block}imageTag")));
        with_version(
            &(registry.unwrap_or_default() + name),
            tag,
            text(format!("{block}digest")),
        )
    };
    values.iter().filter_map(reference).collect()
}

/// Of the entries for one name the strongest counts, and it replaces what the manifests have.
fn in_overlay(layers: &[Layer]) -> Vec<String> {
    let entries = layers
        .iter()
        .flat_map(|layer| layer.image_entries().iter().rev());
    let versioned = entries.filter_map(|entry| {
        let name = entry.text_at("name")?;
        Some((
            name,
            with_version(
                entry.text_at("newName").unwrap_or(name),
                entry.text_at("newTag"),
                entry.text_at("digest"),
            )?,
        ))
    });
    let mut replaced: Vec<&str> = Vec::new();
    let mut all = Vec::new();
    for (name, reference) in versioned {
        if !replaced.contains(&name) && !replaced.contains(&Reference::split(&reference).name) {
            all.push(reference);
        }
        replaced.push(name);
    }
    for layer in layers
        .iter()
        .filter(|layer| matches!(layer.body, LayerBody::Manifests(_)))
    {
        let fields = Objects::of(layer.nodes_with("image"))
            .fields
            .into_iter()
            .filter(holds_image);
        all.extend(
            fields
                .map(|field| field.text)
                .filter(|text| !replaced.contains(&Reference::split(text).name)),
        );
    }
    all
}

fn with_version(name: &str, tag: Option<&str>, digest: Option<&str>) -> Option<String> {
    match (tag, digest) {
        (Some(tag), Some(digest)) => Some(format!("{name}:{tag}@{digest}")),
        (Some(tag), None) => Some(format!("{name}:{tag}")),
        (None, digest) => Some(format!("{name}@{}", digest?)),
    }
}
