//! The cluster generator, over the cluster Secrets that the repository holds. It mirrors
//! applicationset/generators/cluster.go in Argo CD v3.5.1.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::element::Element;
use super::sprig::normalize;
use crate::model::labels;
use crate::text::yaml::{Field, Node};
use crate::text::{Location, Partial, partial};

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
    let normalized = if partial::is_known(name) {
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

/// The parameters that every selected cluster has, wherever it is registered.
pub fn known_labels(generator: &Node) -> Option<Field> {
    let labels = Field::new("labels", generator.get("selector.matchLabels")?.clone());
    Some(Field::new(
        "metadata",
        Node::map(vec![labels], &generator.at),
    ))
}
