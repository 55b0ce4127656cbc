//! One tracked image of one Application.

use std::sync::Arc;

use super::application::Application;
use super::controller::{Behaviour, Controller, Installation};
use super::ids::SubscriptionId;
use super::image::Image;
use super::listing::Listing;
use super::manifest::Provenance;
use super::pick::Blocker;
use super::policy::Policy;
use super::selector::Selector;
use super::settings::{Settings, Spelling, Strategy};
use super::source::{Source, SourceType};
use super::write_target::{Destination, Slot, WriteTarget};
use crate::text::{Located, Location, partial};

#[derive(Clone, Debug)]
pub struct Subscription {
    pub id: SubscriptionId,
    pub application: Arc<Application>,
    pub listing: Listing,
    pub settings: Settings,
    /// `listing` and `settings`, compiled.
    pub selector: Selector,
    pub write: WriteTarget,
    pub declaration: Declaration,
    pub installation: Installation,
    /// The type that the controller takes the Application to have.
    pub source_type: Option<SourceType>,
    /// The place among the Application's sources of the one that is written.
    pub source_position: usize,
    /// What would undo a write to the Application in the cluster.
    pub reverter: Option<Reverter>,
    pub destination: Option<Destination>,
    /// The `tagsortmode` that keeps the controller from reading the image's builds.
    pub sort_mode: Option<Located>,
    /// The image is a public one from another account than the repository's.
    pub is_foreign: bool,
    pub current: Option<Current>,

    /// Something outside selection that makes the controller skip the image.
    pub obstacle: Option<Blocker>,
    /// The branches that may deploy, where that is stated.
    pub policy: Option<Policy>,
    /// The registry is not to be asked about it.
    pub is_settings_only: bool,
}

/// How the settings were written down.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// The ImageUpdater that claims the Application, on 1.x.
    pub resource: Option<Arc<DeclaringResource>>,
    /// The name pattern of the resource's reference that does so.
    pub reference: Option<Located>,
    /// The settings stand on the Application itself, not in the resource.
    pub is_on_application: bool,
    pub spelling: Arc<dyn Spelling>,
    /// Something unread may add to the settings.
    pub is_incomplete: bool,
    /// Some key has an unknown part, and so may be any setting.
    pub has_unknown_keys: bool,
    pub strategy_reset: Option<StrategyReset>,
    pub needs_signature: bool,
}

#[derive(Debug)]
pub struct DeclaringResource {
    pub name: String,
    pub namespace: Option<String>,
    pub at: Location,
    pub provenance: Provenance,
}

#[derive(Debug, Clone)]
pub enum Reverter {
    Set(Location),
    /// An Application that deploys this one, and heals itself.
    Parent(Located<String>),
}

/// An inner settings block that put the strategy back to semver.
#[derive(Clone, Debug)]
pub struct StrategyReset {
    pub inherited: Located,
    pub block: Location,
    pub first_field: Option<Location>,
}

/// The tag that runs now, as far as files or a status tell.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Current {
    pub certainty: Certainty,
    /// What stands in the file, where it lacks quotes and is read as another number.
    pub miswritten: Option<String>,
    /// Kubernetes' reason why a container of it cannot start.
    pub failure: Option<String>,
    pub tag: Option<String>,
    pub digest: Option<String>,
    pub at: Location,
}

/// How well the current tag is known, the least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// It is what the source renders, and the updates go elsewhere.
    Initial,
    /// The Application's own manifest has it, and the updates go elsewhere.
    #[default]
    Declared,
    /// Git keeps it, in files that were read.
    InGit,
    /// The cluster shows it.
    Running,
}

impl Current {
    /// Equal for two that name one build in one way.
    pub fn build(&self) -> (Option<&str>, Option<&str>) {
        (self.tag.as_deref(), self.digest.as_deref())
    }

    /// `tag`, `tag@digest` or `digest`.
    pub fn version(&self) -> String {
        self.tag
            .iter()
            .chain(&self.digest)
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join("@")
    }
}

impl Subscription {
    /// The current tag, unless it is only what the first deployment got.
    pub fn likely_current(&self) -> Option<&Current> {
        self.current
            .as_ref()
            .filter(|current| current.certainty > Certainty::Initial)
    }

    pub fn likely_tag(&self) -> Option<&str> {
        self.likely_current()?.tag.as_deref()
    }

    pub fn certain_current(&self) -> Option<&Current> {
        self.current
            .as_ref()
            .filter(|current| current.certainty >= Certainty::InGit)
    }

    /// Equal for subscriptions that choose alike among the same tags.
    pub fn selection(&self) -> impl std::hash::Hash + PartialEq {
        let filter = self.allow_tags().map(|filter| &filter.value);
        (
            self.image(),
            self.strategy(),
            filter,
            self.settings.ignored(),
            &self.selector.platforms,
        )
    }

    /// The one source that the controller writes to.
    pub fn written_source(&self) -> Option<&Source> {
        self.application.sources.get(self.source_position)
    }

    /// Where the source's type is unknown, only a named parameter shows that it is a chart.
    pub fn slot(&self) -> Slot {
        let keys = &self.write.keys;
        if self
            .source_type
            .map_or(keys.names_helm_parameters(), |kind| {
                kind == SourceType::Helm
            })
        {
            Slot::HelmParameter(keys.tag_parameter().to_owned())
        } else {
            Slot::Image(
                keys.kustomize_name()
                    .map_or_else(|| self.image().identity(), str::to_owned),
            )
        }
    }

    /// Whether updates are off on purpose.
    pub fn is_frozen(&self) -> bool {
        self.settings.ignored().iter().any(|pattern| pattern == "*")
    }

    pub fn alias(&self) -> Option<&str> {
        self.listing.alias.as_deref()
    }

    pub fn image(&self) -> &Image {
        &self.listing.image
    }

    pub fn controller(&self) -> &Controller {
        &self.installation.controller
    }

    pub fn behaviour(&self) -> Behaviour {
        self.controller().behaviour
    }

    /// The alias, or the image where there is none.
    pub fn short_name(&self) -> String {
        self.alias()
            .map_or_else(|| self.image().identity(), str::to_owned)
    }

    /// `application/alias`, as `query` takes it.
    pub fn name(&self) -> String {
        match self.application.name.as_str() {
            "" => self.short_name(),
            application => format!("{application}/{}", self.short_name()),
        }
    }

    pub fn strategy(&self) -> Strategy {
        self.selector.strategy
    }

    /// The strategy's current name, or the template that stands for it.
    pub fn strategy_name(&self) -> &str {
        match &self.settings.strategy {
            Some(written) if !written.value.is_known() => written.value.as_str(),
            _ => self.strategy().name(),
        }
    }

    pub fn allow_tags(&self) -> Option<&Located> {
        self.settings
            .allow_tags
            .as_ref()
            .filter(|filter| !filter.value.is_empty())
    }

    pub fn constraint(&self) -> Option<&str> {
        self.selector.constraint.as_deref()
    }

    pub fn current_tag(&self) -> Option<&str> {
        self.current.as_ref()?.tag.as_deref()
    }

    /// Where the image is listed.
    pub fn at(&self) -> &Location {
        &self.listing.at
    }

    pub fn strategy_at(&self) -> &Location {
        self.settings
            .strategy
            .as_ref()
            .map_or(self.at(), |strategy| &strategy.at)
    }

    /// The filter's line, or the nearest to where one would go.
    pub fn filter_at(&self) -> &Location {
        self.allow_tags()
            .map_or(self.strategy_at(), |filter| &filter.at)
    }

    /// That of the manifest which holds the settings.
    pub fn provenance(&self) -> &Provenance {
        match &self.declaration.resource {
            Some(resource) if !self.declaration.is_on_application => &resource.provenance,
            _ => &self.application.provenance,
        }
    }

    /// Whether the image and every setting that selects its tag are known in full.
    pub fn is_certain(&self) -> bool {
        self.has_known_selector() && self.image().is_known()
    }

    /// The same, whatever the image is.
    pub fn has_known_selector(&self) -> bool {
        !self.declaration.is_incomplete
            && self.settings.are_known()
            && self.constraint().is_none_or(partial::is_known)
    }

    /// Why the controller would fail on this image whatever the registry holds.
    pub fn blocker(&self) -> Option<Blocker> {
        if let Some(flaw) = self
            .listing
            .flaw
            .as_ref()
            .filter(|flaw| flaw.stops_updates())
        {
            return Some(Blocker::Flaw(flaw.clone()));
        }
        let in_selection = || {
            self.selector
                .blocker(self.likely_tag())
                .filter(|_| self.is_certain())
        };
        self.obstacle.clone().or_else(in_selection)
    }

    /// Every file and folder that has a say in the settings.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        Self::files_of(
            &self.application,
            &self.listing,
            &self.settings,
            &self.declaration,
        )
    }

    pub fn files_of<'a>(
        application: &'a Application,
        listing: &'a Listing,
        settings: &'a Settings,
        declaration: &'a Declaration,
    ) -> impl Iterator<Item = &'a str> {
        let of_settings = [&settings.strategy, &settings.allow_tags]
            .into_iter()
            .flatten()
            .map(|setting| &setting.at);
        let places = [&listing.at, &application.at]
            .into_iter()
            .chain(of_settings);
        let of_resource = declaration
            .resource
            .iter()
            .flat_map(|resource| resource.provenance.inputs.iter().chain([&resource.at.file]));
        places
            .map(|at| &at.file)
            .chain(&application.provenance.inputs)
            .chain(of_resource)
            .map(|file| &**file)
    }
}
