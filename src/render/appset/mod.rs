//! ApplicationSets, expanded to the Applications that they generate.

mod candidates;
mod clusters;
mod element;
mod engine;
mod generators;
mod git;
mod mutation;
mod sprig;
pub mod template;

use std::collections::HashSet;
use std::sync::Arc;

use self::element::Element;
pub use self::engine::Engine;
use self::generators::Generation;
use self::template::Rendering;
use super::context::Context;
use crate::model::manifest::{Kind, Manifest, UPDATER_GROUP};
use crate::model::{Provenance, SetFailure};
use crate::text::Located;
use crate::text::yaml::{Field, Node};

#[derive(Default)]
pub struct Expansion {
    /// Where the set could not be expanded, these have unknown parts.
    pub applications: Vec<Manifest>,
    /// The first thing that went wrong.
    pub failure: Option<Located<SetFailure>>,
    /// The files and folders that generators read.
    pub files: Vec<Arc<str>>,
    /// The dotted names of the parameters that any element has.
    pub parameters: HashSet<String>,
}

/// With `must_yield`, a set that generates nothing is taken to depend on something unknown.
pub fn expand(context: &Context<'_>, set: &Manifest, must_yield: bool) -> Expansion {
    let Some(spec) = set.node.get("spec") else {
        return Expansion::default();
    };
    let engine = Engine::for_set(spec);
    let mut generation = Generation::new(context, &engine);
    let mut elements = generation.run_all(spec);
    let mut expansion = Expansion {
        failure: generation.failure,
        ..Expansion::default()
    };
    if elements.is_empty() && must_yield {
        let at = spec
            .field("generators")
            .map_or(&spec.at, |generators| &generators.at);
        expansion
            .failure
            .get_or_insert(Located::new(SetFailure::NoElements, at));
    }
    if elements.is_empty() && expansion.failure.is_some() {
        elements.push(Element::unknown(&spec.at));
    }

    let preserved = preserved_setting(spec);
    expansion.failure = expansion.failure.or(preserved.clone());

    let parent = Arc::new(set.clone());
    for element in elements {
        expansion.parameters.extend(element.flattened().into_keys());
        let mut rendering = Rendering::new(&engine, &element);
        let template = spec.get("template").cloned().unwrap_or_default();
        let mut application = rendering.tree(&template.merged(&element.template));
        if let Some(patch) = spec.get("templatePatch") {
            application = application.merged(&rendering.patch(patch));
        }
        let application = in_namespace_of(&set.node, &application);
        let inputs = element
            .files
            .iter()
            .chain(&set.provenance.inputs)
            .chain([&set.node.at.file]);
        let provenance = Provenance {
            is_rendered: true,

            is_incomplete: set.provenance.is_incomplete
                || rendering.is_incomplete
                || preserved.is_some(),
            inputs: inputs.cloned().collect(),
            parent: Some(parent.clone()),
        };
        let variants = match element.is_partial {
            true => candidates::of(context, application),
            false => vec![application],
        };
        expansion
            .applications
            .extend(variants.into_iter().map(|node| Manifest {
                kind: Kind::Application,
                node,
                provenance: provenance.clone(),
            }));
        expansion.failure = expansion.failure.or(rendering.failure);
        expansion.files.extend(element.files);
    }
    expansion
}

/// A set's Applications live in its namespace, whatever the template says.
fn in_namespace_of(set: &Node, application: &Node) -> Node {
    let namespace = set.get("metadata.namespace").cloned().unwrap_or_default();
    let metadata = Node::map(vec![Field::new("namespace", namespace)], &application.at);
    application.merged(&Node::map(
        vec![Field::new("metadata", metadata)],
        &application.at,
    ))
}

/// The set never changes an annotation that it preserves, so git does not tell its value.
fn preserved_setting(spec: &Node) -> Option<Located<SetFailure>> {
    spec.items_at("preservedFields.annotations")
        .iter()
        .find_map(|item| {
            let key = item.text().filter(|key| key.starts_with(UPDATER_GROUP))?;
            Some(Located::new(
                SetFailure::Preserved(key.to_owned()),
                &item.at,
            ))
        })
}
