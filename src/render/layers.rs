//! The places that can set an image, and which of them wins. They need no renderer.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::model::FileFormat;
use crate::model::image::Reference;
use crate::repo::Content;
use crate::text::comments::is_comment;
use crate::text::wording::pattern;
use crate::text::yaml::{Field, Node};
use crate::text::{Location, paths};

/// A list of layers always has the strongest first.
#[derive(Clone, Debug)]
pub struct Layer {
    /// The file that holds it, or would.
    pub file: Arc<str>,
    pub body: LayerBody,
}

#[derive(Clone, Debug)]
pub enum LayerBody {
    /// The list of `helm.parameters`.
    Parameters(Node),
    Values(Node),
    /// Entries as in a kustomization's `images`, in the order in which they apply.
    Images(Vec<Node>),
    /// Plain manifests, which are parsed only if they are asked about.
    Manifests(Content),
}

impl Layer {
    pub fn new(file: &str, body: LayerBody) -> Self {
        Self {
            file: file.into(),
            body,
        }
    }

    /// The lists of a source, or of an override file, which has the same shape.
    pub fn of_options(options: &Node) -> Vec<Self> {
        let parameters = options.field("helm.parameters").map(|list| {
            let body = LayerBody::Parameters(Node {
                at: list.at.clone(),
                ..list.value.clone()
            });
            Self::new(&list.at.file, body)
        });
        let images = options.field("kustomize.images").map(|list| {
            let entries = list
                .value
                .items()
                .iter()
                .map(|item| image_entry(item.text().unwrap_or(""), &item.at));
            Self::new(&list.at.file, LayerBody::Images(entries.collect()))
        });
        parameters.into_iter().chain(images).collect()
    }

    /// What a file that the controller writes holds.
    pub fn of_file(format: FileFormat, document: &Node) -> Vec<Self> {
        let body = match format {
            FileFormat::Override => return Self::of_options(document),
            FileFormat::Values => LayerBody::Values(document.clone()),
            FileFormat::Kustomization => LayerBody::Images(document.items_at("images").to_vec()),
        };
        vec![Self::new(&document.at.file, body)]
    }

    /// The images that a program, which is not run, spells out whole between quotes.
    pub fn of_program(file: &str, text: &str) -> Self {
        static QUOTED_IMAGE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"(?-u)["']([\w.:-]+/[\w./-]+[:@][\w.:@-]+)["']"#));
        let code = text.lines().zip(1..).filter(|(line, _)| !is_comment(line));
        let images = code.flat_map(|(line, number)| {
            QUOTED_IMAGE.captures_iter(line).map(move |found| {
                let at = Location::line_of(file, number);
                Node::map(vec![Field::text("image", &found[1], &at)], &at)
            })
        });
        Self::new(
            file,
            LayerBody::Values(Node::list(images.collect(), &Location::line_of(file, 1))),
        )
    }

    /// What it gives a chart for a dotted key.
    pub fn value(&self, key: &str) -> Option<Node> {
        match &self.body {
            LayerBody::Parameters(list) => {
                let parameter = list
                    .items()
                    .iter()
                    .rfind(|parameter| parameter.text_at("name") == Some(key))?;
                let value = parameter.located("value")?;
                Some(Node::scalar(value.value, &value.at))
            }
            LayerBody::Values(values) => value_at(values, key).cloned(),
            LayerBody::Images(_) | LayerBody::Manifests(_) => None,
        }
    }

    pub fn image_entries(&self) -> &[Node] {
        match &self.body {
            LayerBody::Images(entries) => entries,
            _ => &[],
        }
    }

    /// The trees in it, unless it is a file of manifests that lacks `word`.
    pub fn nodes_with(&self, word: &str) -> &[Node] {
        match &self.body {
            LayerBody::Parameters(node) | LayerBody::Values(node) => std::slice::from_ref(node),
            LayerBody::Images(entries) => entries,
            LayerBody::Manifests(content) if content.text().contains(word) => {
                &content.yaml(&self.file).documents
            }
            LayerBody::Manifests(_) => &[],
        }
    }
}

/// The node at a dotted path. Helm never sees a key that has the dots in it, but the controller
/// writes to one, so it counts where there is no other.
pub fn value_at<'a>(values: &'a Node, key: &str) -> Option<&'a Node> {
    let mut steps = key.split(['.', '[', ']']).filter(|step| !step.is_empty());
    let nested = steps.try_fold(values, |node, step| {
        node.get(step)
            .or_else(|| node.items().get(step.parse::<usize>().ok()?))
    });
    nested.or_else(|| Some(&values.field_named(key)?.value))
}

/// What a chart gets for a key.
pub fn value(layers: &[Layer], key: &str) -> Option<Node> {
    layers.iter().find_map(|layer| layer.value(key))
}

/// Every scalar that a chart gets, by its dotted key.
pub fn all_values(layers: &[Layer]) -> BTreeMap<String, Node> {
    let mut all = BTreeMap::new();
    for layer in layers.iter().rev() {
        match &layer.body {
            LayerBody::Values(values) => flatten("", values, &mut all),
            LayerBody::Parameters(list) => {
                let names = list
                    .items()
                    .iter()
                    .filter_map(|parameter| parameter.text_at("name"));
                all.extend(names.filter_map(|name| Some((name.to_owned(), layer.value(name)?))));
            }
            LayerBody::Images(_) | LayerBody::Manifests(_) => {}
        }
    }
    all
}

fn flatten(key: &str, node: &Node, all: &mut BTreeMap<String, Node>) {
    if !key.is_empty() && (node.is_null() || node.text().is_some()) {
        all.insert(key.to_owned(), node.clone());
    }
    for (index, item) in node.items().iter().enumerate() {
        flatten(&format!("{key}[{index}]"), item, all);
    }
    for field in node.fields() {
        let dot = if key.is_empty() { "" } else { "." };
        flatten(&format!("{key}{dot}{}", field.key), &field.value, all);
    }
}

/// The likeliest line to have given a rendered reference its tag or digest.
pub fn line_of(layers: &[Layer], reference: &str) -> Option<Location> {
    let Reference { name, tag, digest } = Reference::split(reference);
    let (name, version) = (paths::name(name), digest.or(tag)?);
    let holds_version = |node: &&Node| {
        node.text().is_some_and(|text| {
            text == version || text.ends_with(version) && (digest.is_some() || text.contains(name))
        })
    };
    // Several images may have the same tag, so one beside the image's name comes first.
    let names_image = |map: &&Node| {
        map.children()
            .filter_map(Node::text)
            .any(|text| text.ends_with(name))
    };
    layers.iter().find_map(|layer| {
        let nodes = || layer.nodes_with(version).iter().flat_map(Node::descendants);
        let beside_name = nodes()
            .filter(names_image)
            .find_map(|map| map.children().find(holds_version));
        Some(
            beside_name
                .or_else(|| nodes().find(holds_version))?
                .at
                .clone(),
        )
    })
}

/// `[name=]reference` as an element of a kustomization's `images`.
pub fn image_entry(text: &str, at: &Location) -> Node {
    let (name, reference) = text
        .split_once('=')
        .map_or((None, text), |(name, reference)| (Some(name), reference));
    let reference = Reference::split(reference);
    let values = [
        ("name", name.or(Some(reference.name))),
        ("newName", name.and(Some(reference.name))),
        ("newTag", reference.tag),
        ("digest", reference.digest),
    ];
    let fields = values
        .into_iter()
        .filter_map(|(key, value)| Some(Field::text(key, value?, at)));
    Node::map(fields.collect(), at)
}
