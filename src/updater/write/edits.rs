//! All of an Application's images are set in its source, in memory. With git, the file is then made
//! from that source. It mirrors `SetHelmImage`, `SetKustomizeImage` and `marshalParamsOverride` in
//! Image Updater v1.3.0's pkg/argocd.

use super::values;
use crate::model::image::Reference;
use crate::model::{FileFormat, Image, SkippedImage, SourceType, Subscription, WriteFailure};
use crate::render::layers::image_entry;
use crate::text::Location;
use crate::text::yaml::{Field, Node};

/// What becomes of one listed image in a round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update<'a> {
    /// Under the digest strategy the tag ends in the digest.
    To(&'a str),
    Unchanged,
    /// It is not live.
    Skipped,
}

/// What the file to write holds now.
#[derive(Debug)]
pub enum Existing {
    /// It is missing, or holds only white space.
    Nothing,
    /// Null for a file of comments.
    Document(Node),
    Folder,
}

type Round<'a> = [(&'a Subscription, Update<'a>)];

fn picks<'a>(round: &Round<'a>) -> impl Iterator<Item = (&'a Subscription, &'a str)> {
    round
        .iter()
        .filter_map(|(subscription, update)| match update {
            Update::To(tag) => Some((*subscription, *tag)),
            Update::Unchanged | Update::Skipped => None,
        })
}

/// The source after the round. With the `argocd` method, that is the write.
pub fn source(source: &Node, kind: SourceType, round: &Round<'_>) -> Node {
    if kind == SourceType::Kustomize {
        let mut images = source.items_at("kustomize.images").to_vec();
        for (subscription, tag) in picks(round) {
            set_image(&mut images, subscription, tag, &source.at);
        }
        return with_list(source, ["kustomize", "images"], images);
    }
    let parameters = merge(
        source.items_at("helm.parameters"),
        &parameter_nodes(round, &source.at),
    );
    with_list(source, ["helm", "parameters"], parameters)
}

/// The file after the round. `source` is what [`source`] gave.
pub fn file(
    format: FileFormat,
    existing: Existing,
    source: &Node,
    kind: SourceType,
    round: &Round<'_>,
) -> Result<Node, WriteFailure> {
    let behaviour = round
        .first()
        .map(|(subscription, _)| subscription.behaviour())
        .unwrap_or_default();
    let empty = Node::map(Vec::new(), &source.at);
    let document = match existing {
        Existing::Folder => return Err(WriteFailure::NotAFile),
        Existing::Nothing => None,
        Existing::Document(document) => Some(document),
    };
    match (format, kind) {
        (FileFormat::Kustomization, _) => {
            let document = document
                .filter(Node::is_map)
                .ok_or(WriteFailure::NoKustomization)?;
            let entries = source
                .items_at("kustomize.images")
                .iter()
                .map(|item| image_entry(item.text().unwrap_or(""), &item.at));
            let images = Node::list(
                merge(document.items_at("images"), &entries.collect::<Vec<_>>()),
                &document.at,
            );
            Ok(document.merged(&Node::map(vec![Field::new("images", images)], &document.at)))
        }
        (FileFormat::Values, SourceType::Helm) => {
            let document = document
                .or(behaviour.creates_values_file.then_some(empty))
                .ok_or(WriteFailure::NoValuesFile)?;
            let document = Some(document)
                .filter(Node::is_map)
                .ok_or(WriteFailure::NoMap)?;
            round
                .iter()
                .try_fold(document, |values, (subscription, update)| {
                    in_values(values, subscription, *update)
                })
        }
        // An override file is read into a type that has only the one list, and so loses its other keys.
        (_, SourceType::Kustomize) => {
            let old = document.unwrap_or_default();
            Ok(with_list(
                &empty,
                ["kustomize", "images"],
                merge_images(
                    old.items_at("kustomize.images"),
                    source.items_at("kustomize.images"),
                ),
            ))
        }
        _ => {
            let tracked = parameter_nodes(round, &source.at);
            let new = if behaviour.copies_only_tracked_parameters {
                &tracked
            } else {
                source.items_at("helm.parameters")
            };
            let old = document.unwrap_or_default();
            Ok(with_list(
                &empty,
                ["helm", "parameters"],
                merge(old.items_at("helm.parameters"), new),
            ))
        }
    }
}

/// Each with its value, the name first.
fn parameters<'a>(subscription: &'a Subscription, tag: &str) -> Vec<(&'a str, String)> {
    let (keys, name) = (&subscription.write.keys, subscription.image().identity());
    match keys.helm_spec {
        Some(_) => vec![(keys.tag_parameter(), format!("{name}:{tag}"))],
        None => vec![
            (keys.name_parameter(), name),
            (keys.tag_parameter(), tag.to_owned()),
        ],
    }
}

fn parameter_nodes(round: &Round<'_>, at: &Location) -> Vec<Node> {
    let node = |(name, value): (&str, String)| {
        let fields = [("name", name), ("value", &value), ("forceString", "true")];
        Node::map(
            fields.map(|(key, text)| Field::text(key, text, at)).into(),
            at,
        )
    };
    picks(round)
        .flat_map(|(subscription, tag)| parameters(subscription, tag))
        .map(node)
        .collect()
}

fn in_values(
    document: Node,
    subscription: &Subscription,
    update: Update<'_>,
) -> Result<Node, WriteFailure> {
    let (behaviour, keys) = (subscription.behaviour(), &subscription.write.keys);
    let tag = match (update, behaviour.skipped_image) {
        (Update::Skipped, SkippedImage::PassedOver) => return Ok(document),
        (Update::Skipped, SkippedImage::FailsTheWrite) => {
            return Err(WriteFailure::SkippedSibling(subscription.short_name()));
        }
        _ if !keys.suffice_for_values() && !behaviour.has_default_values_keys => {
            return Err(WriteFailure::NoKeys(subscription.short_name()));
        }
        (Update::Unchanged, _) => return Ok(document),
        (Update::Skipped, SkippedImage::LosesItsTag) => subscription.constraint().unwrap_or(""),
        (Update::To(tag), _) => tag,
    };
    let mut document = document;
    for (position, (key, value)) in parameters(subscription, tag).into_iter().enumerate() {
        let is_short =
            |old: &str| position == 0 && behaviour.keeps_short_image_name && !has_registry(old);
        let value = match value.split_once('/') {
            Some((_, short))
                if has_registry(&value) && values::get(&document, key).is_some_and(is_short) =>
            {
                short
            }
            _ => &value,
        };
        document = values::set(&document, key, value, behaviour)
            .ok_or_else(|| WriteFailure::KeyPath(key.to_owned()))?;
    }
    Ok(document)
}

/// `HasRegistryPrefix`, in registry-scanner/pkg/image/image.go, wants a dot.
fn has_registry(name: &str) -> bool {
    name.split_once('/')
        .is_some_and(|(first, _)| first.contains('.'))
}

fn with_list(holder: &Node, [block, key]: [&str; 2], items: Vec<Node>) -> Node {
    let at = &holder.at;
    let inner = Node::map(vec![Field::new(key, Node::list(items, at))], at);
    holder.merged(&Node::map(vec![Field::new(block, inner)], at))
}

/// Each new item takes the place of the first of its name, or else goes last.
fn merge(old: &[Node], new: &[Node]) -> Vec<Node> {
    merge_by(old, new, |item| item.text_at("name").map(str::to_owned))
}

/// `mergeKustomizeOverride` goes by the image alone, whatever name an entry gives it.
fn merge_images(old: &[Node], new: &[Node]) -> Vec<Node> {
    merge_by(old, new, |item| split_entry(item).1.identity())
}

fn merge_by<Key: PartialEq>(old: &[Node], new: &[Node], key: impl Fn(&Node) -> Key) -> Vec<Node> {
    let mut items = old.to_vec();
    for item in new {
        match items.iter().position(|other| key(other) == key(item)) {
            Some(position) => items[position] = item.clone(),
            None => items.push(item.clone()),
        }
    }
    items
}

/// `[name=]image:tag`
fn split_entry(entry: &Node) -> (Option<&str>, Image) {
    let text = entry.text().unwrap_or("");
    match text.split_once('=') {
        Some((name, reference)) => (Some(name), Image::parse(reference)),
        None => (None, Image::parse(text)),
    }
}

fn set_image(images: &mut Vec<Node>, subscription: &Subscription, tag: &str, at: &Location) {
    let (own_name, image) = (
        subscription.write.keys.kustomize_name(),
        subscription.image(),
    );
    let prefix = own_name.map(|name| format!("{name}=")).unwrap_or_default();
    let entry = Node::scalar(format!("{prefix}{}:{tag}", image.identity()), at);
    for old in images.iter_mut() {
        let (name, its_image) = split_entry(old);
        let is_another_name = own_name.is_some() && name.is_some() && name != own_name;
        if its_image.name == image.name
            && !(is_another_name && subscription.behaviour().keeps_kustomize_names_apart)
        {
            *old = entry.clone();
        }
    }
    // Argo CD's `MergeImage` then goes by what stands before the `=` or the tag.
    let matched_name = |item: &Node| {
        let text = item.text().unwrap_or("");
        text.split_once('=')
            .map_or(Reference::split(text).name, |(name, _)| name)
            .to_owned()
    };
    *images = merge_by(images, &[entry], matched_name);
}
