//! The edits that Argo CD makes to a kustomization before it builds it.

use std::collections::BTreeMap;

use crate::render::layers::image_entry;
use crate::text::yaml::{Field, Node};

const REPLACED: [&str; 3] = ["namePrefix", "nameSuffix", "namespace"];
const MERGED: [&str; 2] = ["commonLabels", "commonAnnotations"];
const APPENDED: [&str; 2] = ["patches", "components"];

/// `options` is a source's `kustomize` block.
pub fn apply(kustomization: &Node, options: &Node) -> Node {
    let mut changes = Vec::new();
    for option in options
        .fields()
        .iter()
        .filter(|option| !option.value.is_null())
    {
        let key = option.key.as_str();
        let items = match key {
            _ if REPLACED.contains(&key) || MERGED.contains(&key) => {
                changes.push(option.clone());
                continue;
            }
            _ if APPENDED.contains(&key) => {
                [kustomization.items_at(key), option.value.items()].concat()
            }
            "images" if !option.value.items().is_empty() => {
                set_images(kustomization.items_at(key), option.value.items())
            }
            _ => continue,
        };
        changes.push(Field::new(key, Node::list(items, &option.at)));
    }
    kustomization.merged(&Node::map(changes, &options.at))
}

/// As `kustomize edit set image`: an entry replaces the one of its name, and all are sorted by name.
fn set_images(existing: &[Node], given: &[Node]) -> Vec<Node> {
    let name_of = |image: &Node| image.text_at("name").unwrap_or("").to_owned();
    let mut by_name: BTreeMap<String, Node> = BTreeMap::new();
    for image in existing {
        by_name
            .entry(name_of(image))
            .or_insert_with(|| image.clone());
    }
    for item in given {
        let image = image_entry(item.text().unwrap_or(""), &item.at);
        by_name.insert(name_of(&image), image);
    }
    by_name.into_values().collect()
}
