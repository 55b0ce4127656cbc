//! Sets one key in a values file, on its tree of nodes, so that an alias follows its anchor. It
//! mirrors `setHelmValue` in Image Updater v1.3.0's pkg/argocd/update.go.

use crate::model::Behaviour;
use crate::render::layers::value_at;
use crate::text::yaml::{Field, Node};

const DEEPEST_KEY: usize = 64;

pub fn get<'a>(document: &'a Node, key: &str) -> Option<&'a str> {
    value_at(document, key)?.text()
}

/// `None` where the key runs through a scalar or a list, or ends at a map.
pub fn set(document: &Node, key: &str, value: &str, behaviour: Behaviour) -> Option<Node> {
    let value = Node::scalar(value, &document.at);
    let steps: Vec<&str> = key.split('.').take(DEEPEST_KEY).collect();
    let nested = descend(document, &steps, behaviour);
    let has_nested = nested.is_some_and(|(_, missing)| missing.is_empty());
    let literal =
        own_field(document, key).filter(|_| !(behaviour.prefers_nested_key && has_nested));
    match literal.map(|literal| (literal, [].as_slice())).or(nested)? {
        (leaf, []) => {
            (leaf.is_null() || leaf.text().is_some()).then(|| document.with_replaced(leaf, &value))
        }
        (holder, [first, deeper @ ..]) => {
            let nest =
                |inner: Node, key: &&str| Node::map(vec![Field::new(key, inner)], &holder.at);
            // A key that came through `<<` is hidden, whole, by the new one.
            let others = holder
                .fields()
                .iter()
                .filter(|field| field.key != *first)
                .cloned();
            let added = Field::new(first, deeper.iter().rev().fold(value, nest));
            Some(document.with_replaced(
                holder,
                &Node::map(others.chain([added]).collect(), &holder.at),
            ))
        }
    }
}

/// The controller does not look through `<<`.
fn own_field<'a>(map: &'a Node, key: &str) -> Option<&'a Node> {
    Some(&map.field_named(key).filter(|field| !field.is_merged)?.value)
}

/// The deepest node on the way that exists, and the steps that are left.
fn descend<'a, 's>(
    node: &'a Node,
    steps: &'s [&'s str],
    behaviour: Behaviour,
) -> Option<(&'a Node, &'s [&'s str])> {
    let Some((step, rest)) = steps.split_first() else {
        return Some((node, steps));
    };
    let indexed = step
        .strip_suffix(']')
        .and_then(|step| step.split_once('['))
        .filter(|_| behaviour.reads_list_indexes);
    match (
        own_field(node, indexed.map_or(step, |(key, _)| key)),
        indexed,
    ) {
        (None, _) => node.is_map().then_some((node, steps)),
        (Some(list), Some((_, index))) => descend(
            list.items().get(index.parse::<usize>().ok()?)?,
            rest,
            behaviour,
        ),
        (Some(child), None) => descend(child, rest, behaviour),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::Release;
    use crate::text::yaml;
    use crate::updater::releases;

    fn after(text: &str, key: &str) -> Option<serde_json::Value> {
        let document = yaml::parse("values.yaml", text).documents.remove(0);
        Some(set(&document, key, "new", releases::behaviour(Release(1, 3, 0)))?.to_json())
    }

    #[test]
    fn an_alias_and_its_anchor_change_together() {
        let both = Some(json!({"a": "new", "b": "new", "c": "old"}));
        assert_eq!(after("a: &tag old\nb: *tag\nc: old\n", "a"), both);
        assert_eq!(after("a: &tag old\nb: *tag\nc: old\n", "b"), both);
        assert_eq!(
            after("a: &map {x: 1}\nb: *map\n", "b.tag"),
            Some(json!({"a": {"x": 1, "tag": "new"}, "b": {"x": 1, "tag": "new"}}))
        );
    }

    #[test]
    fn a_merged_key_is_hidden_and_its_source_is_followed() {
        let text = "all: &all\n  image: {name: web, tag: old}\nweb:\n  <<: *all\n";
        assert_eq!(
            after(text, "web.image.tag").unwrap()["web"],
            json!({"image": {"tag": "new"}})
        );
        assert_eq!(
            after(text, "all.image.tag").unwrap()["web"]["image"]["tag"],
            "new"
        );
    }

    #[test]
    fn a_key_must_end_at_a_scalar() {
        assert_eq!(after("image: web\n", "image.tag"), None);
        assert_eq!(after("image:\n", "image.tag"), None);
        assert_eq!(after("image: {tag: {a: b}}\n", "image.tag"), None);
        assert_eq!(
            after("list: [{tag: old}]\n", "list[0].tag"),
            Some(json!({"list": [{"tag": "new"}]}))
        );
    }
}
