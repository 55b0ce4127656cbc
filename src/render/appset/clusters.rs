//! The cluster generator, over the cluster Secrets that the repository holds. It mirrors
//! applicationset/generators/cluster.go in Argo CD v3.5.1.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::element::Element;
use super::sprig::normalize;
use crate::go::glob::Glob;
use crate::model::{Source, labels};
use crate::render::context::Context;
use crate::render::helm::CHART_FILE;
use crate::render::kustomize::{KUSTOMIZATION_FILES, Overlay};
use crate::text::yaml::{Field, Node};
use crate::text::{Location, Partial, paths};

const IN_CLUSTER: &str = "https://kubernetes.default.svc";

/// `None` where no Secret here is selected, since the clusters are then registered elsewhere.
pub fn elements(secrets: &[Node], generator: &Node) -> Option<Vec<Element>> {
    let selector = generator
        .get("selector")
        .filter(|selector| labels::requirement_count(selector) > 0);
    let is_selected = |secret: &&Node| {
        selector.is_none_or(|selector| {
            labels::selects(selector, &labels::read(secret.fields_at("metadata.labels")))
        })
    };
    let mut elements: Vec<Element> = secrets.iter().filter(is_selected).map(of_secret).collect();
    if elements.is_empty() || generator.is_true("flatList") {
        return None;
    }
    let is_in_cluster =
        |element: &Element| element.parameters.text_at("server") == Some(IN_CLUSTER);
    if selector.is_none() && !elements.iter().any(is_in_cluster) {
        let at = &generator.at;
        elements.push(Element::new(parameters(
            "in-cluster",
            IN_CLUSTER,
            "",
            Node::map(Vec::new(), at),
            at,
        )));
    }
    Some(elements)
}

fn of_secret(secret: &Node) -> Element {
    let datum = |key: &str| {
        let encoded = || {
            String::from_utf8(
                BASE64_STANDARD
                    .decode(secret.get("data")?.text_at(key)?)
                    .ok()?,
            )
            .ok()
        };
        let plain = secret
            .text_at(&format!("stringData.{key}"))
            .filter(|text| !text.starts_with("ENC["));
        plain
            .map(|text| Partial::from_template(text).to_string())
            .or_else(encoded)
    };
    let [name, server] = ["name", "server"]
        .map(|key| datum(key).unwrap_or_else(|| Partial::unknown(key).to_string()));
    let marks = secret
        .fields_at("metadata")
        .iter()
        .filter(|field| field.key == "labels" || field.key == "annotations");
    let metadata = Node::map(marks.cloned().collect(), &secret.at);
    Element {
        files: vec![secret.at.file.clone()],
        ..Element::new(parameters(
            &name,
            &server,
            &datum("project").unwrap_or_default(),
            metadata,
            &secret.at,
        ))
    }
}

fn parameters(name: &str, server: &str, project: &str, metadata: Node, at: &Location) -> Node {
    let normalized = if Partial::from(name).is_known() {
        normalize(name)
    } else {
        name.to_owned()
    };
    let texts = [
        ("name", name),
        ("nameNormalized", &normalized),
        ("server", server),
        ("project", project),
    ];
    let fields = texts
        .into_iter()
        .map(|(key, text)| Field::text(key, text, at));
    Node::map(
        fields.chain([Field::new("metadata", metadata)]).collect(),
        at,
    )
}

/// Where only a cluster's name or label is missing from the source's path, the Application once
/// for each chart or overlay here that the path can mean.
pub fn in_each_folder(context: &Context<'_>, application: Node, is_partial: bool) -> Vec<Node> {
    let path = application
        .get("spec.source.path")
        .filter(|path| is_partial && path.is_unknown());
    let is_here =
        |source: &Source| context.identity.has_remote() && context.identity.is_url(source.url());
    let folders = path
        .filter(|_| Source::all_of(&application).iter().all(is_here))
        .and_then(|path| folders_for(context, path.partial()?));
    match (path, folders) {
        (Some(path), Some(folders)) if !folders.is_empty() => {
            let with_folder =
                |folder: &&str| application.with_replaced(path, &Node::scalar(*folder, &path.at));
            folders.iter().map(with_folder).collect()
        }
        _ => vec![application],
    }
}

fn folders_for<'a>(context: &Context<'a>, path: &Partial) -> Option<BTreeSet<&'a str>> {
    let pattern = paths::join("", &path.as_glob()).filter(|_| !path.starts_unknown())?;
    let glob = Glob::new(&pattern)?;
    let is_root_file = |file: &&str| {
        paths::name(file) == CHART_FILE || KUSTOMIZATION_FILES.contains(&paths::name(file))
    };
    let files: Vec<&str> = context
        .tree
        .listed()
        .filter(is_root_file)
        .filter(|file| glob.matches(paths::parent(file)))
        .collect();
    // A base that the others include is no environment.
    let overlays = files
        .iter()
        .filter(|file| paths::name(file) != CHART_FILE)
        .map(|file| Overlay::of(context.tree, file, None));
    let bases: BTreeSet<String> = overlays
        .flat_map(|overlay| overlay.kustomizations.into_iter().skip(1))
        .map(|base| base.path)
        .collect();
    Some(
        files
            .into_iter()
            .filter(|file| !bases.contains(*file))
            .map(paths::parent)
            .collect(),
    )
}
