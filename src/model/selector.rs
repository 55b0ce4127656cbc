//! The controller's choice among a package's tags.

use jiff::Timestamp;

use super::artifact::{Artifact, Child, Dropped};
use super::controller::{Behaviour, Installation};
use super::image::Image;
use super::pick::Blocker;
use super::selection::{Catalog, Key, Loss, Ranked, Selection};
use super::settings::{Settings, Strategy};
use crate::go::glob::Glob;
use crate::go::range::Range;
use crate::go::regexp::Regexp;
use crate::go::semver::Version;
use crate::go::time;
use crate::text::Partial;

/// Everything that decides a pick, apart from the registry.
#[derive(Clone, Debug)]
pub struct Selector {
    pub strategy: Strategy,
    /// A version range, or under `digest` the tag to track.
    pub constraint: Option<String>,
    pub filter: Filter,
    pub platforms: Vec<String>,
    /// The well-formed globs of `ignore-tags`, each with its text.
    ignored: Vec<(Glob, String)>,
    behaviour: Behaviour,
}

impl Selector {
    pub fn compile(image: &Image, settings: &Settings, installation: &Installation) -> Self {
        let glob = |pattern: &Partial| Some((Glob::new(pattern.as_str())?, pattern.to_string()));
        Self {
            strategy: settings
                .strategy
                .as_ref()
                .and_then(|name| {
                    Strategy::named_for(
                        name.value.as_str(),
                        installation.controller.behaviour.knows_new_strategy_names,
                    )
                })
                .unwrap_or(Strategy::Semver),
            constraint: image
                .tag
                .clone()
                .filter(|constraint| !constraint.is_empty()),
            filter: settings
                .allow_tags
                .as_ref()
                .map_or(Filter::Absent, |filter| {
                    Filter::parse(filter.value.as_str())
                }),
            platforms: match &settings.platforms {
                Some(list) => list.value.iter().map(Partial::to_string).collect(),
                None => vec![installation.platform().to_owned()],
            },
            ignored: settings.ignored().iter().filter_map(glob).collect(),
            behaviour: installation.controller.behaviour,
        }
    }

    pub fn with_filter(&self, filter: Filter) -> Self {
        Self {
            filter,
            ..self.clone()
        }
    }

    pub fn with_behaviour(&self, behaviour: Behaviour) -> Self {
        Self {
            behaviour,
            ..self.clone()
        }
    }

    /// Ranks the catalog's tags, and keeps for each loser the reason why it lost.
    pub fn select(&self, catalog: &Catalog) -> Selection {
        let range = self.range();
        let mut selection = Selection::default();
        for tag in catalog.tags.iter().cloned() {
            match self.sort_key(&tag, range.as_ref(), catalog) {
                Ok(key) => selection.ranked.push(Ranked { key, tag }),
                Err(loss) => selection.lost.push((tag, loss)),
            }
        }
        selection.ranked.sort_unstable_by(|a, b| b.cmp(a));
        selection
    }

    fn sort_key(&self, tag: &str, range: Option<&Range>, catalog: &Catalog) -> Result<Key, Loss> {
        if let Some(loss) = self.screen(tag) {
            return Err(loss);
        }
        match self.strategy {
            Strategy::Alphabetical => Ok(Key::Name),
            Strategy::Semver => self.admitted_version(tag, range).map(Key::Version),
            Strategy::NewestBuild | Strategy::Digest => match catalog.builds.get(tag) {
                Some(build) => self
                    .date_of(&build.artifact)
                    .map(Key::Date)
                    .map_err(Loss::Dropped),
                None if catalog.missing.contains(tag) => Err(Loss::Dropped(Dropped::Missing)),
                None => Err(Loss::TooOldToRead),
            },
        }
    }

    /// The tests that need only a tag's name.
    pub fn screen(&self, tag: &str) -> Option<Loss> {
        if !self.filter.admits(tag) {
            return Some(Loss::Filtered);
        }
        if let Some((_, pattern)) = self.ignored.iter().find(|(glob, _)| glob.matches(tag)) {
            return Some(Loss::Ignored(pattern.clone()));
        }
        let is_another_tag =
            self.strategy == Strategy::Digest && self.constraint.as_deref() != Some(tag);
        is_another_tag.then_some(Loss::NotTheTrackedTag)
    }

    pub fn admits(&self, tag: &str) -> bool {
        self.screen(tag).is_none()
    }

    /// Whether a build of this name would be a candidate, as far as a name can tell.
    pub fn would_rank(&self, tag: &str) -> bool {
        self.admits(tag)
            && (self.strategy != Strategy::Semver
                || self.admitted_version(tag, self.range().as_ref()).is_ok())
    }

    pub fn ignored_patterns(&self) -> impl Iterator<Item = &str> {
        self.ignored.iter().map(|(_, pattern)| pattern.as_str())
    }

    pub fn version_of(&self, tag: &str) -> Option<Version> {
        Version::parse(tag, self.behaviour.semver)
    }

    pub fn range(&self) -> Option<Range> {
        Range::parse(self.constraint.as_deref()?, self.behaviour.semver)
    }

    fn admitted_version(&self, tag: &str, range: Option<&Range>) -> Result<Version, Loss> {
        let version = self.version_of(tag).ok_or(Loss::NotAVersion)?;
        let as_release = || Version {
            prerelease: String::new(),
            ..version.clone()
        };
        match range {
            Some(range) if range.admits(&version) => Ok(version),
            Some(range) if range.admits(&as_release()) => Err(Loss::Prerelease),
            Some(_) => Err(Loss::OutOfRange),
            None if version.is_prerelease() && !self.behaviour.prereleases_compete_unasked => {
                Err(Loss::Prerelease)
            }
            None => Ok(version),
        }
    }

    pub fn wants(&self, platform: &str) -> bool {
        let without_variant = match platform.match_indices('/').nth(1) {
            Some((end, _)) if self.behaviour.matches_any_variant => &platform[..end],
            _ => platform,
        };
        let is_wanted = |wanted: &String| wanted == platform || wanted == without_variant;
        !platform.is_empty() && self.platforms.iter().any(is_wanted)
    }

    /// The date that newest-build sorts by. The digest strategy applies the same tests.
    pub fn date_of(&self, artifact: &Artifact) -> Result<Timestamp, Dropped> {
        if let Some(what) = artifact.non_image() {
            return Err(Dropped::NotAnImage(what.to_owned()));
        }
        match artifact {
            Artifact::Schema1(_) if !self.behaviour.reads_schema_1 => Err(Dropped::Schema1),
            Artifact::Image(config) | Artifact::Schema1(config)
                if !self.wants(&config.platform) =>
            {
                Err(Dropped::OtherPlatform(vec![config.platform.clone()]))
            }
            Artifact::Image(config) | Artifact::Schema1(config) => config
                .created
                .as_deref()
                .and_then(time::parse)
                .ok_or(Dropped::NoDate),
            Artifact::Index(children) => self.date_of_index(children),
            Artifact::Other(what) => Err(Dropped::NotAnImage(what.clone())),
        }
    }

    fn date_of_index(&self, children: &[Child]) -> Result<Timestamp, Dropped> {
        let wanted: Vec<&Child> = children
            .iter()
            .filter(|child| self.wants(&child.platform))
            .collect();
        if wanted.is_empty() {
            let runnable = children.iter().filter(|child| child.is_runnable());
            return Err(Dropped::OtherPlatform(
                runnable.map(|child| child.platform.clone()).collect(),
            ));
        }
        let mut latest = time::ZERO;
        for artifact in wanted.iter().filter_map(|child| child.artifact.as_ref()) {
            match self.date_of(artifact) {
                Ok(date) => latest = latest.max(date),
                // A child whose config contradicts its descriptor is passed over.
                Err(Dropped::OtherPlatform(_) | Dropped::NotAnImage(_)) => {}
                // The digest strategy reads no child.
                Err(_) if self.strategy == Strategy::Digest => {}
                Err(dropped) => return Err(dropped),
            }
        }
        Ok(latest)
    }

    /// Why selection fails with an error instead of choosing, while `running` runs.
    pub fn blocker(&self, running: Option<&str>) -> Option<Blocker> {
        self.invalid_constraint().or_else(|| {
            let tag = running.filter(|tag| self.is_stopped_by(tag))?;
            Some(Blocker::RunningTagIsNoVersion(tag.to_owned()))
        })
    }

    pub fn invalid_constraint(&self) -> Option<Blocker> {
        match (self.strategy, &self.constraint) {
            (Strategy::Digest, None) => Some(Blocker::DigestWithoutTag),
            (Strategy::Semver, Some(constraint)) if self.range().is_none() => {
                Some(Blocker::InvalidRange(constraint.clone()))
            }
            _ => None,
        }
    }

    pub fn is_stopped_by(&self, running: &str) -> bool {
        self.strategy == Strategy::Semver
            && self.behaviour.running_tag_must_be_version
            && self.version_of(running).is_none()
    }
}

/// What `allow-tags` amounts to.
#[derive(Clone, Debug)]
pub enum Filter {
    Absent,
    Any,
    Pattern(Regexp),
    /// Matches nothing.
    WithoutPrefix,
    /// Matches nothing, for Go's reason.
    Malformed(&'static str),
}

impl Filter {
    pub const PREFIX: &str = "regexp:";

    pub fn parse(value: &str) -> Self {
        match Self::pattern_of(value) {
            Some(pattern) => Regexp::new(pattern).map_or_else(Self::Malformed, Self::Pattern),
            None if value.is_empty() => Self::Absent,
            None if value.eq_ignore_ascii_case("any") => Self::Any,
            None => Self::WithoutPrefix,
        }
    }

    pub fn pattern_of(value: &str) -> Option<&str> {
        let (prefix, pattern) = value.split_at_checked(Self::PREFIX.len())?;
        prefix.eq_ignore_ascii_case(Self::PREFIX).then_some(pattern)
    }

    pub fn admits(&self, tag: &str) -> bool {
        match self {
            Self::Absent | Self::Any => true,
            Self::Pattern(pattern) => pattern.is_match(tag),
            Self::WithoutPrefix | Self::Malformed(_) => false,
        }
    }

    pub fn is_open(&self) -> bool {
        matches!(self, Self::Absent | Self::Any)
    }

    pub fn is_pattern(&self) -> bool {
        matches!(self, Self::Pattern(_))
    }
}
