//! Applications in the values of a release of `argocd-apps` or `argo-cd`, with all its values merged.

use super::reading::Reading;
use super::scan::{File, Survey};
use crate::model::Provenance;
use crate::model::manifest::Kind;
use crate::render::helm::{self, CHART_FILE, argo};
use crate::text::paths;
use crate::text::yaml::Node;

/// A chart that has one of them as a dependency is read with the other charts.
pub fn read(survey: &Survey<'_>, reading: &mut Reading) {
    let names_a_chart = |file: &&File| {
        file.name() != CHART_FILE && argo::CHARTS.iter().any(|chart| file.text.contains(chart))
    };
    let files = survey.files.all().filter(names_a_chart);
    for object in files.flat_map(File::objects) {
        for reference in object
            .descendants()
            .filter(|node| is_reference(object, node))
        {
            // A values file that cannot be read is reported by itself, if it holds settings.
            read_release(
                &helm::remote_layers(survey.context, object, reference).unwrap_or_default(),
                reading,
            );
        }
    }
}

fn is_reference(object: &Node, node: &Node) -> bool {
    let is_ours = |key: &str| {
        node.text_at(key)
            .is_some_and(|name| argo::CHARTS.contains(&paths::name(name)))
    };
    let is_in_set = Kind::of(object) == Some(Kind::ApplicationSet);
    !is_in_set && (is_ours("chart") || is_ours("repoURL") || is_ours("name") && node.has("repo"))
}

/// `layers` are its values, the weakest first.
pub fn read_release(layers: &[Node], reading: &mut Reading) {
    let values = Node::merge_all(layers);
    let provenance = Provenance {
        is_rendered: layers.len() > 1,
        inputs: layers
            .iter()
            .rev()
            .map(|layer| layer.at.file.clone())
            .collect(),
        ..Provenance::default()
    };
    for entry in argo::all_entries(&values) {
        reading.add(&entry.manifest(), &provenance);
    }
    reading.read_values.extend(
        layers
            .iter()
            .flat_map(argo::all_entries)
            .map(|entry| entry.body.at.clone()),
    );
}
