//! All that Argo CD would deploy for one Application. Discovery, delivery and the gate all ask this.

use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;

use super::context::Context;
use super::job::{Rendered, Renders};
use super::layers::{Layer, LayerBody};
use super::objects::{Objects, TagField};
use super::source::{DeployedSource, Input};
use crate::model::{Application, RenderFailure, UnknownCause};
use crate::repo::Content;
use crate::text::yaml::Node;
use crate::text::{Partial, hash};

/// No renderer runs until the objects are asked for.
#[derive(Debug, Default)]
pub struct Deployment {
    /// In the Application's order.
    pub sources: Vec<DeployedSource>,
    /// The files from which the Application itself is made.
    shaping: Vec<Input>,
    renders: Renders,
    rendered: OnceLock<Vec<Rendered>>,
}

pub fn deploy(context: &Context<'_>, application: &Application) -> Deployment {
    let sources = application.sources.iter();
    let shaping = application.provenance.shaping_files();
    Deployment {
        sources: sources
            .map(|source| DeployedSource::prepare(context, application, source))
            .collect(),
        shaping: shaping
            .map(|path| Input {
                tree: Some(context.tree.id()),
                path: path.clone(),
            })
            .collect(),
        renders: context.renders.clone(),
        rendered: OnceLock::new(),
    }
}

impl Deployment {
    /// Each source's objects, or why it gives none.
    pub fn rendered(&self) -> &[Rendered] {
        self.rendered.get_or_init(|| {
            self.sources
                .iter()
                .map(|source| self.render(source))
                .collect()
        })
    }

    fn render(&self, source: &DeployedSource) -> Rendered {
        match (source.render(&self.renders), &source.omission) {
            // What was left out is the likelier cause.
            (Err(RenderFailure::Failed { .. }), Some(omission)) => Err(omission.clone()),
            (rendered, _) => rendered,
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = &Arc<Objects>> + Clone {
        self.rendered().iter().flatten()
    }

    pub fn fields(&self) -> impl Iterator<Item = &TagField> + Clone {
        self.objects().flat_map(|objects| &objects.fields)
    }

    pub fn containers(&self) -> impl Iterator<Item = &TagField> {
        self.fields().filter(|field| field.is_container())
    }

    pub fn failures(&self) -> impl Iterator<Item = &RenderFailure> {
        self.rendered()
            .iter()
            .filter_map(|rendered| rendered.as_ref().err())
    }

    /// Why there may be more than its objects show.
    pub fn gaps(&self) -> impl Iterator<Item = &RenderFailure> {
        self.failures().chain(
            self.sources
                .iter()
                .filter_map(|source| source.omission.as_ref()),
        )
    }

    pub fn first_gap(&self) -> Option<UnknownCause> {
        self.gaps().next().cloned().map(UnknownCause::Render)
    }

    /// Why Pods may run that no template here shows.
    pub fn hidden_pods(&self) -> Option<UnknownCause> {
        let operated = self.objects().find_map(|objects| objects.operated.clone());
        let has_placeholder = self
            .containers()
            .any(|container| !Partial::from_template(&container.text).is_known());
        self.first_gap()
            .or(operated.map(UnknownCause::Operator))
            .or(has_placeholder.then_some(UnknownCause::Templated))
    }

    /// The layers of one source.
    pub fn layers(&self, position: usize) -> &[Layer] {
        self.sources
            .get(position)
            .map_or(&[], |source| &source.layers)
    }

    /// Every file that it depends on.
    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.sources
            .iter()
            .flat_map(|source| &source.inputs)
            .chain(&self.shaping)
    }

    pub fn may_read(&self, file: &str) -> bool {
        let covers = |Input { path, .. }: &Input| {
            **path == *file || path.ends_with('/') && file.starts_with(&**path)
        };
        let is_open = |source: &DeployedSource| {
            source.has_unnamed_inputs && !source.source.is_only_referred_to()
        };
        self.inputs().any(covers) || self.sources.iter().any(is_open)
    }

    /// Whether a source that is elsewhere is all that is missing, so that a download would help.
    pub fn lacks_a_source(&self) -> bool {
        self.sources.iter().any(|source| {
            source.material.is_none() && source.job.is_err()
                || matches!(source.job, Err(RenderFailure::Absent(_)))
        })
    }

    /// Equal in two revisions if the Application deploys the same in both.
    pub fn fingerprint(&self) -> u64 {
        hash::fingerprint(self.sources.iter().map(essence).collect::<Vec<_>>())
    }

    /// Whether any of the words is in what it is made from, vendored archives included.
    pub fn mentions(&self, words: &AhoCorasick) -> bool {
        self.sources.iter().any(|source| {
            let mut files = source.job.iter().flatten().flat_map(|job| &job.files);
            files.any(|(path, content)| file_mentions(path, content, words))
                || source
                    .layers
                    .iter()
                    .any(|layer| layer_mentions(layer, words))
        })
    }
}

fn essence(source: &DeployedSource) -> impl Hash {
    let job = source.job.as_ref().map_err(std::mem::discriminant);
    let layers = source.layers.iter().map(|layer| match &layer.body {
        LayerBody::Manifests(content) => hash::fingerprint(content),
        // A job holds them all.
        _ if job.is_ok_and(Option::is_some) => 0,
        _ => hash::fingerprint(
            layer
                .nodes_with("")
                .iter()
                .map(Node::to_json)
                .collect::<Vec<_>>(),
        ),
    });
    (
        source.source.node.to_json(),
        layers.collect::<Vec<_>>(),
        job,
    )
}

fn file_mentions(path: &str, content: &Content, words: &AhoCorasick) -> bool {
    if path.ends_with(".tgz") {
        content
            .members()
            .iter()
            .any(|(_, member)| words.is_match(member.bytes()))
    } else {
        words.is_match(content.bytes())
    }
}

fn layer_mentions(layer: &Layer, words: &AhoCorasick) -> bool {
    if let LayerBody::Manifests(content) = &layer.body {
        return words.is_match(content.bytes());
    }
    let mut texts = layer
        .nodes_with("")
        .iter()
        .flat_map(Node::descendants)
        .filter_map(Node::text);
    texts.any(|text| words.is_match(text))
}
