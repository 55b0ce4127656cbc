//! An image as its annotations or its resource describe it, before it is tied to an Application.

use std::sync::Arc;

use super::spelling::InAnnotations;
use crate::model::{
    Application, Basis, Blocker, Declaration, DeclaringResource, Image, Installation, Listing,
    Policy, Selector, Settings, SourceType, Spelling, StrategyReset, Subscription, SubscriptionId,
    WriteTarget,
};
use crate::text::{Located, Location, Partial};

pub struct Declared {
    pub listing: Listing,
    pub settings: Settings,
    pub write: WriteTarget,
    pub spelling: Arc<dyn Spelling>,
    /// Annotations, as against a resource.
    pub is_on_application: bool,
    pub strategy_reset: Option<StrategyReset>,
    pub needs_signature: bool,
}

/// One image that a controller is told to track in one Application. It becomes a subscription once
/// it is known how the Application is deployed.
#[derive(Debug)]
pub struct Entry {
    pub application: Arc<Application>,
    pub installation: Installation,
    pub listing: Listing,
    pub settings: Settings,
    pub write: WriteTarget,
    pub declaration: Declaration,
    /// The resource that declares it is invalid.
    pub is_rejected: bool,
}

#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub resource: &'a Arc<DeclaringResource>,
    pub pattern: &'a Located,
    pub is_rejected: bool,
}

impl Declared {
    /// `key_alias` is the alias as the keys spell it.
    pub fn in_annotations(
        listing: Listing,
        key_alias: Option<String>,
        settings: Settings,
        write: WriteTarget,
    ) -> Self {
        Self {
            spelling: Arc::new(InAnnotations {
                key_alias,
                list_at: listing.at.clone(),
            }),
            listing,
            settings,
            write,
            is_on_application: true,
            strategy_reset: None,
            needs_signature: false,
        }
    }

    /// `claim` is the resource that takes the Application, with the pattern by which it does.
    pub fn for_application(
        self,
        application: &Arc<Application>,
        installation: &Installation,
        claim: Option<Claim<'_>>,
    ) -> Entry {
        let resource = claim.map(|claim| claim.resource);
        let unknown_keys = &application.unknown_annotations;
        let is_incomplete = match resource {
            Some(resource) if !self.is_on_application => resource.provenance.is_incomplete,
            _ => application.provenance.is_incomplete || self.may_have_unseen_filter(unknown_keys),
        };
        let declaration = Declaration {
            resource: resource.cloned(),
            reference: claim.map(|claim| claim.pattern.clone()),
            is_on_application: self.is_on_application,
            spelling: self.spelling,
            is_incomplete,
            has_unknown_keys: !unknown_keys.is_empty(),
            strategy_reset: self.strategy_reset,
            needs_signature: self.needs_signature,
        };
        Entry {
            application: application.clone(),
            installation: installation.clone(),
            listing: self.listing,
            settings: self.settings,
            write: self.write,
            declaration,
            is_rejected: claim.is_some_and(|claim| claim.is_rejected),
        }
    }

    fn may_have_unseen_filter(&self, unknown_keys: &[Partial]) -> bool {
        let has_filter = self
            .settings
            .allow_tags
            .as_ref()
            .is_some_and(|filter| !filter.value.is_empty());
        !has_filter
            && unknown_keys
                .iter()
                .any(|key| key.as_str().ends_with("allow-tags"))
    }
}

/// An image that is asked about on its own, with default settings.
pub fn bare_subscription(
    image: Image,
    installation: &Installation,
    policy: Option<Policy>,
    is_settings_only: bool,
) -> Subscription {
    let at = Location::flag("argument");
    let application = Arc::new(Application::named(Partial::default(), &at));
    let listing = Listing {
        alias: None,
        image,
        flaw: None,
        field: Arc::default(),
        at,
    };
    let entry =
        Declared::in_annotations(listing, None, Settings::default(), WriteTarget::default())
            .for_application(&application, installation, None);
    Subscription {
        id: SubscriptionId::fresh(),
        selector: Selector::compile(&entry.listing.image, &entry.settings, installation),
        application,
        listing: entry.listing,
        settings: entry.settings,
        write: entry.write,
        declaration: entry.declaration,
        installation: entry.installation,
        source_type: None,
        source_position: 0,
        reverter: None,
        destination: None,
        sort_mode: None,
        is_foreign: false,
        current: None,

        obstacle: None,
        policy,
        is_settings_only,
    }
}

/// What makes the controller skip an image before it selects anything.
/// `is_absent`: the Application's status lists what runs, and this image is not among it.
pub fn obstacle(
    entry: &Entry,
    source_type: Option<SourceType>,
    is_absent: bool,
) -> Option<Blocker> {
    let controller = &entry.installation.controller;
    let confines_secrets =
        controller.behaviour.confines_pull_secrets && controller.basis != Basis::Assumed;
    match source_type {
        Some(kind @ SourceType::Directory) => Some(Blocker::UnsupportedSource(kind)),
        Some(kind @ SourceType::Plugin) if !controller.behaviour.accepts_plugins => {
            Some(Blocker::UnsupportedSource(kind))
        }
        _ if is_absent && !entry.settings.is_forced() => Some(Blocker::NotRunning {
            image: entry.listing.image.identity(),
        }),
        _ if confines_secrets && has_foreign_secret(entry) => Some(Blocker::ForeignPullSecret),
        _ => None,
    }
}

fn has_foreign_secret(entry: &Entry) -> bool {
    let secret = entry.settings.pull_secret.as_ref();
    let Some(("secret" | "pullsecret", name)) =
        secret.and_then(|secret| secret.value.as_str().split_once(':'))
    else {
        return false;
    };
    match (name.split_once('/'), &entry.application.namespace) {
        (Some((namespace, _)), Some(own)) => namespace != own,
        _ => false,
    }
}
