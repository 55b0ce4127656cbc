use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::dependencies;
use super::revision::Scope;
use super::scan::Files;
use crate::model::{
    Application, ApplicationId, Controller, Deployed, Gap, SavedTag, SettingProblem, Subscription,
    Unresolved,
};
use crate::render::{ArgoCd, Context, Deployment};
use crate::repo::Tree;
use crate::text::FileTexts;

/// What one revision of a repository holds.
#[derive(Debug, Clone, Default)]
pub struct Discovery {
    /// Every Application in the repository, tracked or not.
    pub applications: Vec<Arc<Application>>,
    /// What each of them deploys, without any source that would have to be downloaded.
    pub deployments: HashMap<ApplicationId, Arc<Deployment>>,
    pub argo_cd: Arc<ArgoCd>,
    /// In file order.
    pub subscriptions: Vec<Subscription>,
    /// Subscriptions outside the paths asked for, whose filters can serve as models.
    pub neighbours: Vec<Subscription>,
    /// What the installed controllers would make of it all, where other versions are stated.
    pub as_installed: Option<Vec<Subscription>>,

    pub controllers: HashMap<ApplicationId, Served>,
    pub notes: Vec<Gap>,
    pub problems: Vec<SettingProblem>,
    pub unresolved: Vec<Unresolved>,
    pub saved_tags: Vec<SavedTag>,
    /// The text of each file that a finding may point into.
    pub texts: FileTexts,
}

/// The controller of one Application, as far as it is stated or installed.
#[derive(Debug, Clone, Default)]
pub struct Served {
    pub judged: Option<Controller>,
    pub installed: Option<Controller>,
}

impl Served {
    pub fn disagrees(&self) -> bool {
        let both = self.judged.as_ref().zip(self.installed.as_ref());
        both.is_some_and(|(judged, installed)| judged.release != installed.release)
    }
}

impl Discovery {
    /// An Application that is not in the repository deploys nothing that we can see.
    pub fn deployment(&self, application: &Application) -> Arc<Deployment> {
        self.deployments
            .get(&application.id)
            .cloned()
            .unwrap_or_default()
    }

    pub fn all_subscriptions(&self) -> impl Iterator<Item = &Subscription> {
        self.subscriptions.iter().chain(&self.neighbours)
    }

    /// With those that are not in the repository, and that an ImageUpdater names.
    pub fn all_applications(&self) -> impl Iterator<Item = &Application> {
        let named = self
            .all_subscriptions()
            .map(|subscription| &subscription.application);
        self.applications
            .iter()
            .chain(named)
            .map(|application| &**application)
            .unique_by(|application| application.id)
    }

    /// Why there is nothing to check, if that is so.
    pub fn emptiness(&self, scope: &Scope) -> Option<Gap> {
        if !scope.narrowing.is_empty() {
            return (!self
                .all_applications()
                .any(|application| scope.narrowing.covers(application)))
            .then_some(Gap::NoneSelected);
        }
        let is_empty =
            self.subscriptions.is_empty() && self.problems.is_empty() && self.unresolved.is_empty();
        is_empty.then(|| Gap::NoSettings {
            paths: scope.named().cloned().collect(),
            has_applications: self
                .applications
                .iter()
                .any(|application| scope.covers(&application.manifest.at.file)),
        })
    }

    /// Keeps what the paths asked for have a say in.
    pub(super) fn narrow_to(&mut self, scope: &Scope) {
        let is_outside = |subscription: &mut Subscription| {
            !subscription.files().any(|file| scope.covers(file))
                || !scope.narrowing.covers(&subscription.application)
        };
        self.neighbours = self.subscriptions.extract_if(.., is_outside).collect();

        let left_out: HashSet<String> = self
            .all_applications()
            .filter(|application| !scope.narrowing.covers(application))
            .map(|application| application.name.to_string())
            .collect();
        self.problems
            .retain(|problem| !left_out.contains(&problem.application));
        let reported: HashSet<&str> = self
            .subscriptions
            .iter()
            .flat_map(Subscription::files)
            .collect();
        self.problems.retain(|problem| {
            scope.covers(&problem.at.file) || reported.contains(&*problem.at.file)
        });
        self.unresolved.retain(|item| {
            let is_state = matches!(item.gap, Gap::RollbackState(_));
            is_state
                || item
                    .inputs
                    .iter()
                    .chain([&item.at.file])
                    .any(|file| scope.covers(file))
        });

        self.notes.retain_mut(|note| match note {
            Gap::PassedOver { files, .. } => {
                files.retain(|file| scope.covers(file));
                !files.is_empty()
            }
            _ => true,
        });

        let outside: HashSet<_> = self
            .neighbours
            .iter()
            .map(|neighbour| neighbour.id)
            .collect();
        self.saved_tags.retain_mut(|saved| {
            let means_nothing = saved.subscriptions.is_empty();
            saved.subscriptions.retain(|id| !outside.contains(id));
            means_nothing || !saved.subscriptions.is_empty()
        });
    }

    /// Leaves one item for each place, in file order, with a fingerprint of all that it depends on.
    pub(super) fn settle_unresolved(&mut self, context: &Context<'_>) {
        self.unresolved.sort_by(|a, b| a.at.cmp(&b.at));
        self.unresolved.dedup_by(|later, first| {
            let is_repeat = later.at.file == first.at.file && later.at.line == first.at.line;
            if is_repeat {
                first.inputs.append(&mut later.inputs);
            }
            is_repeat
        });
        for item in &mut self.unresolved {
            item.fingerprint = dependencies::fingerprint(context, item);
        }
    }

    pub(super) fn keep_texts(&mut self, files: &Files) {
        for file in files.all().filter(|file| !file.is_archive()) {
            self.texts.insert(file.path.clone(), file.text.clone());
        }
    }

    /// Reads the other files that a finding may point into.
    pub fn load_texts(&mut self, tree: &Tree, builds: &[Deployed]) {
        let in_settings = self.subscriptions.iter().flat_map(|subscription| {
            let ignore_tags = subscription
                .settings
                .ignore_tags
                .as_ref()
                .map(|list| &list.at);
            [
                subscription.at(),
                subscription.strategy_at(),
                subscription.filter_at(),
            ]
            .into_iter()
            .chain(ignore_tags)
            .chain(subscription.current.as_ref().map(|current| &current.at))
            .chain(subscription.sort_mode.as_ref().map(|mode| &mode.at))
        });
        let in_problems = self.problems.iter().map(|problem| &problem.at);
        let in_states = self.saved_tags.iter().map(|saved| &saved.tag.at);
        for at in in_settings
            .chain(in_problems)
            .chain(in_states)
            .chain(builds.iter().map(|deployed| &deployed.current.at))
        {
            if self.texts.get(&at.file).is_none()
                && let Ok(text) = tree.text(&at.file)
            {
                self.texts.insert(at.file.clone(), text.into());
            }
        }
    }
}
