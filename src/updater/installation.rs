use super::releases;
use crate::model::{Basis, Controller, Installation, OwnNamespace, Release};

/// What is stated or detected about the controller that serves an Application.
#[derive(Clone, Debug, Default)]
pub struct KnownInstallation {
    pub controller: Option<Controller>,
    pub platform: Option<String>,
    pub namespace: Option<String>,
    pub own_namespace: OwnNamespace,
}

impl KnownInstallation {
    pub fn or_assume(&self, release: Release) -> Installation {
        let assumed = || releases::controller(release, Basis::Assumed);
        self.with(self.controller.clone().unwrap_or_else(assumed))
    }

    /// The installation that reads ImageUpdater resources, unless a 0.x is stated.
    pub(super) fn for_resources(&self) -> Option<Installation> {
        match &self.controller {
            Some(controller) if controller.behaviour.reads_resources => {
                Some(self.with(controller.clone()))
            }
            Some(controller) if controller.basis == Basis::Stated => None,
            // A detected 0.x may be a leftover or another cluster's, whereas a resource proves that
            // a 1.x is meant.
            _ => Some(self.with(releases::controller(releases::NEWEST, Basis::Assumed))),
        }
    }

    fn with(&self, controller: Controller) -> Installation {
        Installation {
            controller,
            stated_platform: self.platform.clone(),
            stated_namespace: self.namespace.clone(),
            own_namespace: self.own_namespace.clone(),
        }
    }
}
