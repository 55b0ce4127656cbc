//! Narrows a repository to one target, and tries other settings on it.

use std::collections::HashSet;
use std::sync::Arc;

use super::assess::Assessed;
use crate::discovery::{self, Discovery, Revision};
use crate::go::glob::Glob;
use crate::model::image::names_host;
use crate::model::{
    Application, Current, Deployed, Finding, Gap, Image, Selector, SettingProblem, Settings,
    Subscription,
};
use crate::text::wording::nearest;
use crate::text::{Location, Partial};
use crate::updater::{self, releases};

pub struct Query {
    /// `APP`, `APP/ALIAS`, or an image reference whose first segment is a host.
    pub target: String,
    /// False outside a repository, where there is nothing worth reading for an image.
    pub has_repository: bool,
    /// Each that is given replaces what the repository says.
    pub settings: Settings,
    pub constraint: Option<String>,
    pub current: Option<Current>,
}

impl Query {
    /// With the reason why the target names nothing, if that is so.
    pub(super) fn discover(&self, revision: &Revision) -> (Discovery, Option<Gap>) {
        let whole = if self.has_repository || !self.looks_like_image() {
            discovery::discover(revision)
        } else {
            Discovery::default()
        };
        let (mut targets, others): (Vec<_>, Vec<_>) = whole
            .subscriptions
            .into_iter()
            .partition(|other| self.names(other));
        if targets.is_empty() {
            targets.extend(
                others
                    .iter()
                    .filter(|other| self.is_matched_by(other))
                    .cloned(),
            );
        }
        let mut notes = whole.notes;
        if targets.is_empty()
            && !whole
                .applications
                .iter()
                .any(|application| self.names_application(application))
        {
            match self.bare_image(revision, &others, &whole.applications) {
                Ok(subscription) => {
                    let trackers = others
                        .iter()
                        .filter(|other| other.image().package() == subscription.image().package());
                    let note = Gap::TrackedBy {
                        image: subscription.image().identity(),
                        names: trackers.map(Subscription::name).collect(),
                    };
                    notes = Vec::from_iter((!others.is_empty()).then_some(note));
                    targets.push(subscription);
                }
                Err(gap) => {
                    return (
                        Discovery {
                            unresolved: whole.unresolved,
                            ..Discovery::default()
                        },
                        Some(gap),
                    );
                }
            }
        }
        targets.iter_mut().for_each(|target| self.try_on(target));
        let bears_on = |problem: &SettingProblem, target: &Subscription| {
            let resource = target
                .declaration
                .resource
                .as_ref()
                .map(|resource| resource.name.as_str());
            let is_its_owner = [Some(target.application.name.as_str()), resource]
                .contains(&Some(&problem.application));
            is_its_owner && (problem.alias.is_none() || problem.alias.as_deref() == target.alias())
        };
        let (mut problems, mut unresolved) = (whole.problems, whole.unresolved);
        problems.retain(|problem| targets.iter().any(|target| bears_on(problem, target)));
        let files: HashSet<&str> = targets.iter().flat_map(Subscription::files).collect();
        unresolved.retain(|item| files.contains(&*item.at.file));
        (
            Discovery {
                notes,
                problems,
                unresolved,
                applications: whole.applications,
                deployments: whole.deployments,
                argo_cd: whole.argo_cd,
                subscriptions: targets,
                neighbours: others,
                texts: whole.texts,
                ..Discovery::default()
            },
            None,
        )
    }

    fn names_application(&self, application: &Application) -> bool {
        self.target.split('/').next() == Some(application.name.as_str())
    }

    /// Whether the Application may pin a build that the target names.
    pub(super) fn may_concern(&self, application: &Application) -> bool {
        self.looks_like_image() || self.names_application(application)
    }

    pub(super) fn names_pinned(&self, deployed: &Deployed) -> bool {
        deployed.application.name == self.target.as_str()
            || deployed.name() == self.target
            || self.looks_like_image()
                && Image::parse(&self.target).package() == deployed.image.package()
    }

    /// Why there is no answer, where the target's Application exists.
    pub(super) fn emptiness(&self, discovery: &Discovery, assessed: &Assessed) -> Option<Gap> {
        let names_alias = self.target.contains('/');
        (assessed.tracked.is_empty() && assessed.builds.is_empty()).then(|| match names_alias {
            true => Gap::NoSuchTarget {
                target: self.target.clone(),
                nearest: self.nearest_among(&discovery.neighbours, &[]),
            },
            false => Gap::NothingOfOurs(self.target.clone()),
        })
    }

    /// A bare image has only the settings that flags give it. The defaults are nobody's fault.
    pub(super) fn rests_on_assumption(&self, finding: &Finding) -> bool {
        let states_constraint =
            self.constraint.is_some() || Image::parse(&self.target).tag.is_some();
        finding.application.is_none()
            && self.settings.strategy.is_none()
            && !states_constraint
            && !finding.at.file.starts_with("--")
    }

    fn looks_like_image(&self) -> bool {
        self.target
            .split_once('/')
            .is_some_and(|(first, _)| names_host(first))
    }

    fn names(&self, subscription: &Subscription) -> bool {
        subscription.application.name == self.target.as_str() || subscription.name() == self.target
    }

    /// A subscription may stand for every Application that a name pattern matches.
    fn is_matched_by(&self, subscription: &Subscription) -> bool {
        let (application, alias) = match self.target.split_once('/') {
            Some((application, alias)) => (application, Some(alias)),
            None => (self.target.as_str(), None),
        };
        let pattern = Glob::new(subscription.application.name.as_str());
        !names_host(application)
            && (alias.is_none() || subscription.alias() == alias)
            && pattern.is_some_and(|pattern| pattern.matches(application))
    }

    fn bare_image(
        &self,
        revision: &Revision,
        others: &[Subscription],
        applications: &[Arc<Application>],
    ) -> Result<Subscription, Gap> {
        let target = self.target.clone();
        if !self.looks_like_image() {
            return Err(Gap::NoSuchTarget {
                nearest: self.nearest_among(others, applications),
                target,
            });
        }
        let image = Image::parse(&target);
        image.package().ok_or(Gap::NotAnImage { target })?;
        let nameless = Application::named(Partial::default(), &Location::default());
        let installation =
            discovery::stated_installation(&revision.config, &nameless).or_assume(releases::NEWEST);
        let is_settings_only = revision.config.is_settings_only(&image, std::iter::empty());
        Ok(updater::bare_subscription(
            image,
            &installation,
            revision.config.policy(&nameless),
            is_settings_only,
        ))
    }

    fn nearest_among(
        &self,
        subscriptions: &[Subscription],
        applications: &[Arc<Application>],
    ) -> Option<String> {
        let with_that_alias = subscriptions
            .iter()
            .find(|subscription| subscription.alias() == Some(&self.target));
        let names = subscriptions
            .iter()
            .flat_map(|subscription| {
                [
                    subscription.application.name.to_string(),
                    subscription.name(),
                ]
            })
            .chain(
                applications
                    .iter()
                    .map(|application| application.name.to_string()),
            );
        with_that_alias
            .map(Subscription::name)
            .or_else(|| Some(nearest(&self.target, names)?.0))
    }

    fn try_on(&self, subscription: &mut Subscription) {
        if self.settings.strategy.is_some() {
            subscription.declaration.strategy_reset = None;
        }
        subscription.settings = self.settings.clone().over(&subscription.settings);
        if self.constraint.is_some() {
            subscription.listing.image.tag.clone_from(&self.constraint);
        }
        if self.current.is_some() {
            subscription.current.clone_from(&self.current);
        }
        subscription.selector = Selector::compile(
            subscription.image(),
            &subscription.settings,
            &subscription.installation,
        );
    }
}
