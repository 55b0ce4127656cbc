//! Annotations that a patch puts on an Application that we never saw.

use super::reading::Reading;
use crate::model::Provenance;
use crate::model::manifest::{Kind, Manifest};
use crate::render::kustomize::Overlay;
use crate::render::trace::patch_operation;
use crate::text::paths;
use crate::text::yaml::{Field, Node};
use crate::updater::annotations::{IMAGE_LIST, short_key};

const PATCH_LISTS: [&str; 3] = ["patches", "patchesJson6902", "patchesStrategicMerge"];

pub fn read_annotations(overlay: &Overlay, reading: &mut Reading) {
    let lists = overlay
        .nodes()
        .flat_map(|node| PATCH_LISTS.map(|key| node.items_at(key)));
    for patch in lists.flatten() {
        let Some(node) = application_in(overlay, patch) else {
            continue;
        };
        let has_it =
            |manifest: &Manifest| manifest.node.all_fields().any(|field| field.at == node.at);
        if reading.manifests.iter().any(has_it) {
            continue;
        }
        let provenance = Provenance {
            is_rendered: true,
            is_incomplete: true,
            inputs: vec![overlay.path.as_str().into()],
            ..Provenance::default()
        };
        reading.manifests.push(Manifest {
            kind: Kind::Application,
            node,
            provenance,
        });
    }
}

/// An Application of just the patch's annotations, placed at its image list.
fn application_in(overlay: &Overlay, patch: &Node) -> Option<Node> {
    let body = match patch.get("patch") {
        Some(inline) => inline.embedded(),
        None => {
            let written = patch.text_at("path").or(patch.text())?;
            overlay
                .tree
                .documents(&paths::join(paths::parent(&patch.at.file), written)?)
                .ok()?
        }
    };
    let merged = body.iter().flat_map(Node::all_fields).cloned();
    let added = body
        .iter()
        .flat_map(Node::descendants)
        .filter_map(patch_operation);
    let annotations: Vec<Field> = merged
        .chain(added)
        .filter(|field| short_key(field).is_some())
        .collect();

    let list = annotations
        .iter()
        .find(|field| short_key(field) == Some(IMAGE_LIST))?;
    let at = &list.at.clone();
    let name = patch
        .text_at("target.name")
        .or_else(|| body.first()?.text_at("metadata.name"));
    let metadata = vec![
        Field::text("name", name.unwrap_or("(patched)"), at),
        Field::new("annotations", Node::map(annotations, at)),
    ];
    Some(
        Node::map(vec![Field::new("metadata", Node::map(metadata, at))], at)
            .with_placeholders_unknown(),
    )
}
