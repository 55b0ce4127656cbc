//! Makes the controller's write on a copy of one Application and its files.

use std::sync::Arc;

use super::compare::Probe;
use super::{compare, live, no_effect};
use crate::discovery::Discovery;
use crate::model::{
    Application, Breakage, Certainty, Delivery, Destination, FileFormat, Image, NoEffectCause,
    Outcome, RenderFailure, Source, SourceType, Subscription, UnknownCause, Workload, WriteFailure,
};
use crate::render::{self, Context, Deployment};
use crate::repo::Tree;
use crate::text::yaml::Node;
use crate::updater::write::{self, Existing, Update};

/// One Application, as it renders before any write.
pub struct Trial<'a> {
    pub context: &'a Context<'a>,
    pub application: &'a Application,
    /// All that it tracks.
    pub subscriptions: &'a [&'a Subscription],
    pub before: Arc<Deployment>,
}

/// What a write leaves.
pub enum Written {
    /// The Application, as it is in the cluster.
    Application(Box<Application>),
    /// The tree that holds the file.
    File(Tree, String),
}

/// What an Application deploys, with any source that may be downloaded.
pub fn with_sources(
    context: &Context<'_>,
    discovery: &Discovery,
    application: &Application,
) -> Arc<Deployment> {
    match discovery.deployment(application) {
        local if context.may_fetch_any() && local.lacks_a_source() => {
            Arc::new(render::deploy(context, application))
        }
        local => local,
    }
}

/// What any Application deploys once `file` is as `tree` has it.
pub fn deploy_with(
    context: &Context<'_>,
    application: &Application,
    tree: &Tree,
    file: &str,
) -> Result<Deployment, RenderFailure> {
    let context = &Context {
        edited: Some(tree),
        ..*context
    };
    if application
        .provenance
        .shaping_files()
        .any(|shaping| **shaping == *file)
    {
        return Ok(render::deploy(
            context,
            &render::regenerate(context, application)?,
        ));
    }
    Ok(render::deploy(context, application))
}

fn unknown(failure: impl Into<RenderFailure>) -> Outcome {
    Outcome::Unknown(UnknownCause::Render(failure.into()))
}

impl Trial<'_> {
    /// The type that the source is written as, where it is one whose write is modelled.
    pub fn kind_of(subscription: &Subscription) -> Option<SourceType> {
        subscription
            .source_type
            .filter(|kind| [SourceType::Helm, SourceType::Kustomize].contains(kind))
    }

    pub fn live_tag(&self, subscription: &Subscription) -> Option<String> {
        Image::parse(live::reference(subscription, &self.before)?).tag
    }

    pub fn probe(&self, subscription: &Subscription, number: usize) -> Probe {
        Probe::new(subscription, self.live_tag(subscription).as_deref(), number)
    }

    pub fn may_be_live(&self, subscription: &Subscription) -> bool {
        let runs = subscription
            .current
            .as_ref()
            .is_some_and(|current| current.certainty == Certainty::Running);
        runs || subscription.settings.is_forced() || live::has_pods(subscription, &self.before)
    }

    pub fn is_skipped(&self, subscription: &Subscription) -> bool {
        !self.may_be_live(subscription) && self.before.hidden_pods().is_none()
    }

    /// Why the controller refuses the write-back settings, whatever the files hold.
    pub fn refusal(&self, subscription: &Subscription) -> Option<WriteFailure> {
        write::refusal(subscription).or_else(|| {
            let (
                to,
                Context {
                    identity,
                    checkouts,
                    ..
                },
            ) = (subscription.destination.as_ref()?, self.context);
            let may_be_tag = identity.is_url(&to.url)
                && !identity.is_revision(&to.branch)
                && !subscription.write.back.states_branch();
            (may_be_tag && checkouts.is_tag(&to.branch))
                .then(|| WriteFailure::NotABranch(to.branch.clone()))
        })
    }

    /// One round of the controller, in which these subscriptions get these tags. They must share
    /// their destination.
    pub fn write(&self, tags: &[(&Subscription, &str)]) -> Result<Written, Outcome> {
        self.write_in(self.context, tags)
    }

    pub fn write_in(
        &self,
        context: &Context<'_>,
        tags: &[(&Subscription, &str)],
    ) -> Result<Written, Outcome> {
        let cannot_tell =
            || Outcome::Unknown(self.before.first_gap().unwrap_or(UnknownCause::SourceType));
        let (first, _) = tags.first().ok_or_else(cannot_tell)?;
        let (kind, source) = Self::kind_of(first)
            .zip(first.written_source())
            .ok_or_else(cannot_tell)?;
        let round = self.round(first, tags);
        let edited = write::source(&source.node, kind, &round);
        let Some(to) = &first.destination else {
            let mut application = self.application.clone();
            application.sources[first.source_position] = Source { node: edited };
            return Ok(Written::Application(Box::new(application)));
        };

        let mut tree = context
            .tree_at(&to.url, &to.branch)
            .map_err(|absence| unknown(RenderFailure::Absent(absence)))?;
        let content = write::file(to.format, existing(&tree, to)?, &edited, kind, &round)
            .map_err(Outcome::Fails)?;
        let real = tree.resolve(&to.file).unwrap_or_else(|_| to.file.clone());
        tree.substitutes_mut()
            .insert(real, content.to_json().to_string().into());
        Ok(Written::File(tree, to.file.clone()))
    }

    /// The images with the tags, and the others that the same commit takes in.
    fn round<'a>(
        &'a self,
        first: &Subscription,
        tags: &[(&'a Subscription, &'a str)],
    ) -> Vec<(&'a Subscription, Update<'a>)> {
        let resource = |subscription: &Subscription| {
            subscription
                .declaration
                .resource
                .as_ref()
                .map(|resource| resource.at.clone())
        };
        let shares_commit = |other: &&&Subscription| {
            other.destination == first.destination
                && resource(other) == resource(first)
                && other.listing.flaw.is_none()
                && other.is_certain()
        };
        let writes_values = first
            .destination
            .as_ref()
            .is_some_and(|to| to.format == FileFormat::Values);
        let others = self
            .subscriptions
            .iter()
            .filter(|_| writes_values)
            .filter(shares_commit);
        let others =
            others.filter(|other| tags.iter().all(|(with_tag, _)| with_tag.id != other.id));
        let others = others.map(|other| {
            (
                *other,
                if self.is_skipped(other) {
                    Update::Skipped
                } else {
                    Update::Unchanged
                },
            )
        });
        tags.iter()
            .map(|(subscription, tag)| (*subscription, Update::To(tag)))
            .chain(others)
            .collect()
    }

    pub fn after(&self, tags: &[(&Subscription, &str)]) -> Result<Deployment, Outcome> {
        match self.write(tags)? {
            Written::Application(application) => Ok(render::deploy(self.context, &application)),
            Written::File(tree, file) => {
                deploy_with(self.context, self.application, &tree, &file).map_err(unknown)
            }
        }
    }

    /// What comes of one subscription's write, if the controller makes it.
    pub fn alone(&self, subscription: &Subscription, probe: &Probe) -> Delivery {
        let after = match self.after(&[(subscription, &probe.tag)]) {
            Ok(after) => after,
            Err(outcome) => return outcome.into(),
        };
        if let Some(failure) = after
            .failures()
            .find(|failure| self.before.failures().all(|old| old != *failure))
        {
            return self.failed_render(subscription, failure).into();
        }
        let (workloads, outcome) = self.effect(subscription, probe, &after);
        Delivery {
            outcome: outcome.unwrap_or_else(|| self.without_change(subscription)),
            workloads,
            probe: probe.tag.clone(),
            ..Delivery::default()
        }
    }

    /// The workloads that the probe changes. There is no outcome where it changes nothing.
    pub fn effect(
        &self,
        subscription: &Subscription,
        probe: &Probe,
        after: &Deployment,
    ) -> (Vec<Workload>, Option<Outcome>) {
        let workloads = compare::changes(self.application, probe, &self.before, after);
        let outcome = compare::outcome(
            subscription,
            self.subscriptions,
            probe,
            &workloads,
            [&self.before, after],
        );
        (workloads, outcome)
    }

    fn without_change(&self, subscription: &Subscription) -> Outcome {
        let unexplained = match Self::kind_of(subscription) {
            Some(SourceType::Helm) => NoEffectCause::KeyNotRead,
            _ => NoEffectCause::ImageNotMatched,
        };
        match self.before.first_gap() {
            Some(gap) => Outcome::Unknown(gap),
            None => Outcome::NoEffect(
                no_effect::in_layers(subscription, &self.before)
                    .or_else(|| no_effect::other_source(subscription, &self.before))
                    .unwrap_or(unexplained),
            ),
        }
    }

    /// The chart may refuse only the made-up tag, so the tag that runs is written instead.
    fn failed_render(&self, subscription: &Subscription, failure: &RenderFailure) -> Outcome {
        if !matches!(failure, RenderFailure::Failed { .. })
            || self.before.failures().next().is_some()
        {
            return unknown(failure.clone());
        }
        let rewritten = self
            .live_tag(subscription)
            .and_then(|tag| self.after(&[(subscription, &tag)]).ok());
        match rewritten.and_then(|after| after.failures().next().cloned()) {
            Some(failure) => Outcome::Breaks(Breakage::Render(failure)),
            None => Outcome::Unknown(UnknownCause::ProbeRefused),
        }
    }
}

fn existing(tree: &Tree, to: &Destination) -> Result<Existing, Outcome> {
    if tree.is_folder(&to.file) {
        return Ok(Existing::Folder);
    }
    let has_text = || {
        tree.text(&to.file)
            .is_ok_and(|text| !text.trim().is_empty())
    };
    Ok(match tree.document(&to.file).map_err(unknown)? {
        Some(document) => Existing::Document(document),
        None if has_text() => Existing::Document(Node::default()),
        None => Existing::Nothing,
    })
}
