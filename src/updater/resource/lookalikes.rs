//! The Applications that a reference which matches nothing may have meant.
//!
//! A slip leaves the start or the end of a word as it was. So what was meant sorts near the word, read
//! forwards or backwards, and the others need not be compared with it.

use itertools::Itertools;

use super::read::Resource;
use super::reference::Reference;
use crate::model::labels::{self, Labels};
use crate::model::{Application, Provenance};

/// How many are looked at on each side.
const NEAR: usize = 12;

pub struct Lookalikes<'a> {
    applications: &'a [&'a Application],
    /// Each with a position in `applications`.
    sorted: Vec<(Key, usize)>,
}

/// The number keeps each kind of word together.
type Key = (u8, String);

fn keys(name: &str, labels: &Labels, provenance: &Provenance) -> Vec<Key> {
    let words = [(0, name.trim_matches('*').to_lowercase())]
        .into_iter()
        .chain(
            labels
                .iter()
                .map(|(key, value)| (2, format!("{key}={value}"))),
        );
    let both_ways =
        words.flat_map(|(kind, word)| [(kind + 1, word.chars().rev().collect()), (kind, word)]);
    both_ways
        .chain(
            provenance
                .inputs
                .first()
                .map(|overlay| (4, overlay.to_string())),
        )
        .collect()
}

impl<'a> Lookalikes<'a> {
    pub fn new(applications: &'a [&'a Application]) -> Self {
        let all = applications
            .iter()
            .enumerate()
            .flat_map(|(position, application)| {
                keys(
                    application.name.as_str(),
                    &application.labels,
                    &application.provenance,
                )
                .into_iter()
                .map(move |key| (key, position))
            });
        Self {
            applications,
            sorted: all.sorted().collect(),
        }
    }

    /// In their original order.
    pub fn of(&self, resource: &Resource, reference: &Reference) -> Vec<&'a Application> {
        let wanted = labels::read(reference.node.fields_at("labelSelectors.matchLabels"));
        let near = keys(
            reference.pattern.value.as_str(),
            &wanted,
            &resource.about.provenance,
        )
        .into_iter()
        .flat_map(|key| {
            let place = self.sorted.partition_point(|(other, _)| *other < key);
            &self.sorted[place.saturating_sub(NEAR)..self.sorted.len().min(place + NEAR)]
        });
        near.map(|(_, position)| *position)
            .sorted()
            .dedup()
            .map(|position| self.applications[position])
            .collect()
    }
}
