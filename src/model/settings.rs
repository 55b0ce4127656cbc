//! The settings that select an image's tag, as they were written and where.

use std::fmt::Debug;

use super::application::Application;
use super::edit::{Edit, NewValue};
use crate::text::{Located, Location, Partial};

/// Values are raw, since the controller trims almost nothing.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub strategy: Option<Located>,
    pub allow_tags: Option<Located>,
    pub ignore_tags: Option<Located<Vec<Partial>>>,
    pub platforms: Option<Located<Vec<Partial>>>,
    pub force_update: Option<Located<bool>>,
    pub pull_secret: Option<Located>,
}

impl Settings {
    /// Each field that is set replaces the inherited one. Lists never merge.
    pub fn over(self, inherited: &Self) -> Self {
        let inherited = inherited.clone();
        Self {
            strategy: self.strategy.or(inherited.strategy),
            allow_tags: self.allow_tags.or(inherited.allow_tags),
            ignore_tags: self.ignore_tags.or(inherited.ignore_tags),
            platforms: self.platforms.or(inherited.platforms),
            force_update: self.force_update.or(inherited.force_update),
            pull_secret: self.pull_secret.or(inherited.pull_secret),
        }
    }

    pub fn effective_strategy(&self) -> Strategy {
        let named = self
            .strategy
            .as_ref()
            .and_then(|name| Strategy::named(name.value.as_str()));
        named.unwrap_or(Strategy::Semver)
    }

    pub fn ignored(&self) -> &[Partial] {
        self.ignore_tags.as_ref().map_or(&[], |list| &list.value)
    }

    pub fn is_forced(&self) -> bool {
        self.force_update.as_ref().is_some_and(|force| force.value)
    }

    /// Whether everything that selects a tag is known.
    pub fn are_known(&self) -> bool {
        let lists = [&self.ignore_tags, &self.platforms].into_iter().flatten();
        let texts = [&self.strategy, &self.allow_tags].into_iter().flatten();
        lists
            .flat_map(|list| &list.value)
            .chain(texts.map(|text| &text.value))
            .all(Partial::is_known)
    }
}

/// A setting that a remedy may ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Strategy,
    AllowTags,
    IgnoreTags,
    HelmName,
    HelmTag,
    HelmSpec,
    KustomizeName,
    Method,
    Target,
    Repository,
    Branch,
}

/// How one image's settings are written down, so that a rule can word and make an edit without
/// knowing the controller's formats.
pub trait Spelling: Debug + Send + Sync {
    /// The key that gives this image, and no other, the setting.
    fn key(&self, setting: Setting) -> String;

    /// The edit that does so. `settings` are those in force.
    fn edit(&self, settings: &Settings, setting: Setting, value: NewValue) -> Edit;

    /// Where a set or an overlay makes the Application, the edit by which it alone ignores these tags too.
    fn ignore_for_one(
        &self,
        _application: &Application,
        _settings: &Settings,
        _tags: &[String],
    ) -> Option<Edit> {
        None
    }

    /// The edit that adds a write key which is absent. `sibling` is where another one stands.
    fn add_keys(&self, sibling: Option<&Location>, keys: &[(Setting, String)]) -> Option<Edit>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Strategy {
    Semver,
    NewestBuild,
    Alphabetical,
    Digest,
}

impl Strategy {
    pub const ALL: [Self; 4] = [
        Self::Semver,
        Self::NewestBuild,
        Self::Alphabetical,
        Self::Digest,
    ];

    /// `None` for a name that the controller does not know, and replaces with semver.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let is_named =
            |strategy: &Self| strategy.name() == name || strategy.old_name() == Some(&name);
        Self::ALL.into_iter().find(is_named)
    }

    /// The same, for a release that may know only the old names. It mirrors `ParseUpdateStrategy` in
    /// Image Updater v0.12.2's pkg/image/options.go.
    pub fn named_for(name: &str, knows_new_names: bool) -> Option<Self> {
        Self::named(name).filter(|strategy| {
            name.eq_ignore_ascii_case(strategy.name_for(false)) || knows_new_names
        })
    }

    pub fn name_for(self, knows_new_names: bool) -> &'static str {
        self.old_name()
            .filter(|_| !knows_new_names)
            .unwrap_or(self.name())
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Semver => "semver",
            Self::NewestBuild => "newest-build",
            Self::Alphabetical => "alphabetical",
            Self::Digest => "digest",
        }
    }

    pub fn old_name(self) -> Option<&'static str> {
        match self {
            Self::NewestBuild => Some("latest"),
            Self::Alphabetical => Some("name"),
            Self::Semver | Self::Digest => None,
        }
    }

    /// Whether any tag at all can win, so that only a filter keeps strays out.
    pub fn ranks_every_tag(self) -> bool {
        matches!(self, Self::NewestBuild | Self::Alphabetical)
    }

    /// Whether it looks at what a tag points at, and not only at its name.
    pub fn reads_builds(self) -> bool {
        matches!(self, Self::NewestBuild | Self::Digest)
    }
}
