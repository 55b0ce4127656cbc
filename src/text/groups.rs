//! Grouping that keeps the order, so that output is the same on every run.

use std::hash::Hash;

use itertools::Itertools;

/// The items with equal keys together, in the order in which the keys first come.
pub fn gather<T, Key: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> Key,
) -> Vec<Vec<T>> {
    let groups = items
        .into_iter()
        .enumerate()
        .into_group_map_by(|(_, item)| key(item));
    let in_order = groups.into_values().sorted_by_key(|group| group[0].0);
    in_order
        .map(|group| group.into_iter().map(|(_, item)| item).collect())
        .collect()
}
