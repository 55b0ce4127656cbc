//! Values in the configuration that may be one string or a list.

use std::ops::Deref;

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;

use crate::text::paths;

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum Strings {
    One(String),
    Many(Vec<String>),
}

impl Default for Strings {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl Deref for Strings {
    type Target = [String];

    fn deref(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Many(texts) => texts,
        }
    }
}

/// Globs in which `*` stops at `/` and `**` does not.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Strings")]
pub struct Patterns(#[cfg_attr(test, schemars(with = "Strings"))] Vec<GlobMatcher>);

impl TryFrom<Strings> for Patterns {
    type Error = globset::Error;

    fn try_from(written: Strings) -> Result<Self, Self::Error> {
        let compile = |pattern: &String| {
            let pattern = pattern.trim_start_matches("./").trim_matches('/');
            Ok(GlobBuilder::new(pattern)
                .literal_separator(true)
                .build()?
                .compile_matcher())
        };
        written
            .iter()
            .map(compile)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

impl Patterns {
    pub fn written(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|matcher| matcher.glob().glob())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.iter().any(|matcher| matcher.is_match(text))
    }

    /// A pattern that matches a folder covers all below it.
    pub fn covers_path(&self, path: &str) -> bool {
        let mut ancestors = std::iter::successors(Some(path), |path| {
            Some(paths::parent(path)).filter(|parent| !parent.is_empty())
        });
        !self.is_empty() && ancestors.any(|path| self.matches(path))
    }
}
