//! Makes the controller's write on a copy of one Application and its files.

use super::probe::Probe;
use super::renders::{Deployed, Renders};
use super::{compare, idle, live};
use crate::model::{
    Application, Breakage, Delivery, Image, Outcome, RenderFailure, SourceType, Subscription,
    UnknownCause,
};
use crate::render::Context;
use crate::repo::Tree;
use crate::updater::patch::Patch;

/// One Application, as it renders before any write.
pub struct Trial<'a> {
    pub context: &'a Context<'a>,
    pub renders: &'a Renders,
    pub application: &'a Application,
    pub before: Deployed,
}

/// The same after some writes.
pub struct Written {
    application: Application,
    /// The tree that holds the file written, if there is one.
    pub tree: Option<Tree>,
}

impl Trial<'_> {
    /// The place of the source that is written, and its type.
    pub fn source_of(&self, subscription: &Subscription) -> Option<(usize, SourceType)> {
        let written = subscription
            .application
            .written_source(subscription.source_type)?;
        let position = subscription
            .application
            .sources
            .iter()
            .position(|source| std::ptr::eq(source, written))?;
        let rendered = self.before.kinds.get(&position).copied();
        let kind = subscription.source_type.or(rendered)?;
        [SourceType::Helm, SourceType::Kustomize]
            .contains(&kind)
            .then_some((position, kind))
    }

    pub fn probe(&self, subscription: &Subscription, number: usize) -> Probe {
        let live = live::reference(subscription, &self.before)
            .and_then(|reference| Image::parse(reference).tag);
        Probe::new(subscription, live.as_deref(), number)
    }

    /// The subscriptions must share their destination.
    pub fn write<'s>(
        &self,
        tags: impl IntoIterator<Item = (&'s Subscription, &'s str)>,
    ) -> Result<Written, Outcome> {
        let mut written = Written {
            application: self.application.clone(),
            tree: None,
        };
        let mut in_memory = self.application.sources.clone();
        for (subscription, tag) in tags {
            let (position, kind) = self.source_of(subscription).ok_or_else(|| {
                Outcome::Unknown(self.before.doubt().unwrap_or(UnknownCause::Blocked))
            })?;
            let patch = Patch::new(subscription, kind, tag);
            in_memory[position].node = patch.set_in(&in_memory[position].node);
            let Some(to) = &subscription.destination else {
                written.application.sources.clone_from(&in_memory);
                continue;
            };
            let absent =
                |absence| Outcome::Unknown(UnknownCause::Render(RenderFailure::Absent(absence)));
            let mut tree = written.tree.take().map_or_else(
                || self.context.tree_at(&to.url, &to.branch).map_err(absent),
                Ok,
            )?;
            let content = patch.file(
                subscription,
                to.format,
                tree.document(&to.file).as_ref(),
                &in_memory[position].node,
            );
            let file = tree.resolve(&to.file).unwrap_or_else(|_| to.file.clone());
            tree.substitutes.insert(
                file,
                content
                    .map_err(Outcome::Fails)?
                    .to_string()
                    .into_bytes()
                    .into(),
            );
            written.tree = Some(tree);
        }
        Ok(written)
    }

    /// Any Application, with the files as they are after the write.
    pub fn render_with(&self, written: &Written, application: &Application) -> Deployed {
        let mut context = self.context.in_tree(self.context.tree);
        context.edited = written.tree.as_ref();
        self.renders.deployed(&context, application)
    }

    pub fn render(&self, written: &Written) -> Deployed {
        self.render_with(written, &written.application)
    }

    /// What comes of one subscription's write, if the controller makes it.
    pub fn alone(&self, subscription: &Subscription, probe: &Probe) -> Delivery {
        let after = match self.write([(subscription, probe.tag.as_str())]) {
            Ok(written) => self.render(&written),
            Err(outcome) => return outcome.into(),
        };
        if let Some(failure) = after
            .failures
            .iter()
            .find(|failure| !self.before.failures.contains(failure))
        {
            return self.failed_render(subscription, failure).into();
        }
        let workloads = compare::changes(self.application, probe, &self.before, &after);
        let outcome = compare::outcome(subscription, probe, &workloads, &self.before, &after)
            .unwrap_or_else(
                || match (self.before.doubt(), self.source_of(subscription)) {
                    (None, Some((_, kind))) => {
                        Outcome::NoEffect(idle::cause(subscription, kind, &self.before))
                    }
                    (doubt, _) => Outcome::Unknown(doubt.unwrap_or(UnknownCause::Blocked)),
                },
            );
        Delivery {
            outcome,
            workloads,
            probe: probe.tag.clone(),
            ..Delivery::default()
        }
    }

    /// The chart may refuse only the made-up tag, so the tag that runs is written instead.
    fn failed_render(&self, subscription: &Subscription, failure: &RenderFailure) -> Outcome {
        if !matches!(failure, RenderFailure::Failed { .. }) || !self.before.failures.is_empty() {
            return Outcome::Unknown(UnknownCause::Render(failure.clone()));
        }
        let live = live::reference(subscription, &self.before)
            .and_then(|reference| Image::parse(reference).tag);
        let rewritten = live.and_then(|tag| self.write([(subscription, tag.as_str())]).ok());
        match rewritten.and_then(|written| self.render(&written).failures.pop()) {
            Some(failure) => Outcome::Breaks(Breakage::Render(failure)),
            None => Outcome::Unknown(UnknownCause::ProbeRefused),
        }
    }
}
