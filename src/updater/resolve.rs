//! Applications and resources to subscriptions: which configuration is in force for each Application.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::annotations::{self, Annotations};
use super::declared::{Claim, Declared, Entry};
use super::releases::{self, KnownInstallation};
use super::resource::{Index, Lookalikes, Reference, Resource};
use crate::model::{
    Application, ApplicationId, Basis, Gap, Installation, ProblemKind, Release, SettingProblem,
    Unresolved,
};

#[derive(Debug, Default)]
pub struct Resolution {
    pub entries: Vec<Entry>,
    pub problems: Vec<SettingProblem>,
    pub unresolved: Vec<Unresolved>,
    /// Those whose CRD would refuse a resource that the assumed release accepts.
    pub refusing_releases: BTreeSet<Release>,
}

/// A resource that matched an Application.
struct Taker<'a> {
    resource: &'a Resource,
    uses_annotations: bool,
}

pub fn resolve(
    applications: &[Arc<Application>],
    resources: &[Resource],
    known: &(dyn Fn(&Application) -> KnownInstallation + Sync),
) -> Resolution {
    let index = Index::new(resources);
    let mut resolution = Resolution::default();
    let mut matched = HashSet::new();
    let mut unclaimed: Vec<&Application> = Vec::new();
    let resolve_one = |application| Resolved::of(application, &index, &known(application));
    let resolved: Vec<Resolved> = applications.par_iter().map(resolve_one).collect();
    for (application, outcome) in applications.iter().zip(resolved) {
        resolution.absorb(outcome.resolution);
        matched.extend(outcome.references);
        if !outcome.is_claimed {
            unclaimed.push(application);
        }
    }
    let lookalikes = LazyCell::new(|| Lookalikes::new(&unclaimed));
    for resource in resources {
        let unmatched = resource
            .references
            .iter()
            .filter(|reference| !matched.contains(&reference.id));
        let unmatched: Vec<&Reference> = unmatched.collect();
        let near_misses = unmatched.iter().filter_map(|reference| {
            resource.near_miss(reference, &lookalikes.of(resource, reference))
        });
        resolution.problems.extend(near_misses);
        resolution.read_resource(resource, &unmatched, known);
    }
    resolution
}

/// What comes of one Application.
struct Resolved {
    resolution: Resolution,
    /// The ids of the references that match it.
    references: Vec<ApplicationId>,
    is_claimed: bool,
}

impl Resolved {
    fn of(application: &Arc<Application>, index: &Index<'_>, known: &KnownInstallation) -> Self {
        let mut resolution = Resolution::default();
        let (mut matched, mut claims) = (Vec::new(), Vec::new());
        if let Some(installation) = known.for_resources() {
            for resource in index.candidates_for(application) {
                let references = matching_references(resource, application, &installation);
                matched.extend(references.iter().map(|reference| reference.id));
                // Two resources that read the same annotations write the same values, so one entry stands for both.
                let is_repeat = references
                    .first()
                    .is_some_and(|first| first.uses_annotations())
                    && claims
                        .iter()
                        .any(|claim: &Taker<'_>| claim.uses_annotations);
                if !is_repeat {
                    claims.extend(resolution.offer(
                        application,
                        resource,
                        &references,
                        &installation,
                    ));
                }
            }
        }
        resolution.read_unclaimed_annotations(application, known, &claims);
        resolution.entries.shrink_to_fit();
        Self {
            resolution,
            references: matched,
            is_claimed: !claims.is_empty(),
        }
    }
}

fn matching_references<'a>(
    resource: &'a Resource,
    application: &Application,
    installation: &Installation,
) -> Vec<&'a Reference> {
    // `spec.namespace` is a sign of a release that honours it.
    let controller = &installation.controller;
    let honours_spec_namespace =
        controller.basis == Basis::Assumed || controller.behaviour.honours_spec_namespace;
    if !resource.can_see(application, honours_spec_namespace) {
        return Vec::new();
    }
    resource
        .references
        .iter()
        .filter(|reference| reference.matches(application))
        .collect()
}

impl Resolution {
    fn absorb(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.problems.extend(other.problems);
        self.unresolved.extend(other.unresolved);
    }

    /// Offers the Application to each reference in turn, until one takes it.
    fn offer<'a>(
        &mut self,
        application: &Arc<Application>,
        resource: &'a Resource,
        references: &[&Reference],
        installation: &Installation,
    ) -> Option<Taker<'a>> {
        let taker = references
            .iter()
            .find(|reference| self.subscribe(application, resource, reference, installation));
        let uses_annotations = taker.or(references.first())?.uses_annotations();
        Some(Taker {
            resource,
            uses_annotations,
        })
    }

    /// False if the reference refuses the Application.
    fn subscribe(
        &mut self,
        application: &Arc<Application>,
        resource: &Resource,
        reference: &Reference,
        installation: &Installation,
    ) -> bool {
        let behaviour = installation.controller.behaviour;
        let declared = if reference.uses_annotations() && behaviour.can_use_annotations {
            match self.read_for_resource(&Annotations::of(application, behaviour)) {
                Some(declared) => declared,
                None => return false,
            }
        } else {
            if let Some((block, inherited)) = resource.write_back_reset(reference, behaviour) {
                self.problems.push(SettingProblem::new(
                    application,
                    &block,
                    ProblemKind::WriteBackReset { inherited },
                ));
            }
            resource.declared(reference, behaviour)
        };
        let claim = Claim {
            resource: &resource.about,
            pattern: &reference.pattern,
            is_rejected: resource.rejection().is_some()
                || !resource
                    .admission(&installation.controller)
                    .refusals
                    .is_empty(),
        };
        let entries = declared
            .into_iter()
            .map(|image| image.for_application(application, installation, Some(claim)));
        self.entries.extend(entries);
        true
    }

    /// Under `useAnnotations`, annotations that are faulty or absent leave the Application to the
    /// next reference.
    fn read_for_resource(&mut self, annotations: &Annotations<'_>) -> Option<Vec<Declared>> {
        if let Some(rejection) = annotations::rejection(annotations) {
            self.problems.push(rejection);
            return None;
        }
        self.problems.extend(annotations::problems(annotations));
        let is_usable =
            !annotations.listings.is_empty() && annotations.write_back().invalid_method().is_none();
        is_usable.then(|| annotations.declared())
    }

    /// Annotations that no resource uses are read by a 0.x controller, and ignored by a 1.x.
    fn read_unclaimed_annotations(
        &mut self,
        application: &Arc<Application>,
        known: &KnownInstallation,
        claims: &[Taker<'_>],
    ) {
        let installation = known.or_assume(releases::LAST_FOR_ANNOTATIONS);
        let behaviour = installation.controller.behaviour;
        let cannot_use_them = behaviour.reads_resources && !behaviour.can_use_annotations;
        if claims.iter().any(|claim| claim.uses_annotations) && !cannot_use_them {
            return;
        }
        let annotations = Annotations::of(application, behaviour);
        let Some(start) = annotations.start() else {
            return;
        };
        if behaviour.reads_resources {
            let replaced_by = claims
                .first()
                .map(|claim| claim.resource.about.name.clone());
            let kind = ProblemKind::SettingsIgnored {
                controller: installation.controller,
                replaced_by,
                is_certain: false,
            };
            self.problems
                .push(SettingProblem::new(application, &start, kind));
        } else if claims.is_empty() || known.controller.is_some() {
            self.problems.extend(annotations::problems(&annotations));
            for image in annotations.declared() {
                self.entries
                    .push(image.for_application(application, &installation, None));
            }
        }
    }

    /// The resource's own faults, and the references whose Applications are not here.
    fn read_resource(
        &mut self,
        resource: &Resource,
        unmatched: &[&Reference],
        known: &dyn Fn(&Application) -> KnownInstallation,
    ) {
        let owner = resource.as_application();
        let Some(installation) = known(&owner).for_resources() else {
            return self
                .unresolved
                .push(Unresolved::new(&owner.at, Gap::ResourceUnderOldController));
        };
        let (controller, admission) = (
            &installation.controller,
            resource.admission(&installation.controller),
        );
        let release = (controller.basis != Basis::Assumed).then_some(controller.release);
        if release.is_none() && admission.refusals.is_empty() {
            self.refusing_releases.extend(resource.refusing_releases());
        }
        let refusals = admission.refusals.iter().map(|refusal| {
            refusal.map(|fault| ProblemKind::InvalidResource(fault.clone(), release))
        });
        let rejection = resource
            .rejection()
            .map(|rejection| rejection.map(|cause| ProblemKind::Rejected(cause.clone())));
        let faults = refusals.chain(rejection).chain(admission.dropped);
        self.problems
            .extend(faults.map(|fault| SettingProblem::new(&owner, &fault.at, fault.value)));
        for reference in unmatched {
            let application = Arc::new(resource.absent_application(reference));
            if reference.uses_annotations() {
                let pattern = reference.pattern.value.to_string();
                self.unresolved.push(Unresolved::new(
                    &application.at,
                    Gap::ApplicationsElsewhere { pattern },
                ));
            } else if let Some(installation) = known(&application).for_resources() {
                self.subscribe(&application, resource, reference, &installation);
            }
        }
    }
}
