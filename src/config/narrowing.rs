//! `--app`, `--label` and `--namespace`.

use std::collections::BTreeMap;

use super::patterns::{Patterns, Strings};
use crate::model::Application;

/// An Application must match one value of each flag that is given, and of each label's key.
#[derive(Clone, Debug, Default)]
pub struct Narrowing {
    names: Patterns,
    labels: BTreeMap<String, Vec<String>>,
    namespaces: Patterns,
}

impl Narrowing {
    pub fn new(
        names: &[String],
        labels: &[(String, String)],
        namespaces: &[String],
    ) -> Result<Self, globset::Error> {
        let mut by_key: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (key, value) in labels.iter().cloned() {
            by_key.entry(key).or_default().push(value);
        }
        Ok(Self {
            names: Strings::Many(names.to_vec()).try_into()?,
            labels: by_key,
            namespaces: Strings::Many(namespaces.to_vec()).try_into()?,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.labels.is_empty() && self.namespaces.is_empty()
    }

    pub fn covers(&self, application: &Application) -> bool {
        let has_label = |(key, values): (&String, &Vec<String>)| {
            application
                .labels
                .get(key)
                .is_some_and(|label| values.iter().any(|value| label == value.as_str()))
        };
        (self.names.is_empty() || self.names.matches(application.name.as_str()))
            && (self.namespaces.is_empty()
                || application
                    .namespaces()
                    .any(|namespace| self.namespaces.matches(namespace)))
            && self.labels.iter().all(has_label)
    }
}
