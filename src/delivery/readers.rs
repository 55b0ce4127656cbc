//! Which Applications read each file that the controller writes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use crate::discovery::Discovery;
use crate::model::{Application, SourceType, Subscription};
use crate::render::{Context, Input};

/// By tree and path.
pub struct Readers(HashMap<Input, Vec<Arc<Application>>>);

impl Readers {
    pub fn of(discovery: &Discovery) -> Self {
        let mut readers: HashMap<Input, Vec<Arc<Application>>> = HashMap::new();
        let writes_to_git = discovery
            .all_subscriptions()
            .any(|subscription| subscription.destination.is_some());
        for application in discovery.applications.iter().filter(|_| writes_to_git) {
            let deployment = discovery.deployment(application);
            let inputs: HashSet<&Input> = deployment
                .inputs()
                .filter(|input| input.tree.is_some())
                .collect();
            for input in inputs {
                readers
                    .entry(input.clone())
                    .or_default()
                    .push(application.clone());
            }
        }
        Self(readers)
    }

    /// Those that read the file which the subscription writes, its own Application included.
    pub fn of_write(
        &self,
        context: &Context<'_>,
        subscription: &Subscription,
    ) -> &[Arc<Application>] {
        let readers = subscription.destination.as_ref().and_then(|to| {
            let tree = context.tree_at(&to.url, &to.branch).ok()?;
            self.0.get(&Input {
                tree: Some(tree.id()),
                path: to.file.as_str().into(),
            })
        });
        readers.map_or(&[], Vec::as_slice)
    }

    /// One name in two places is one Application, on two clusters or in two copies. So are two
    /// Applications that put the same sources in the same place.
    pub fn others<'a>(
        &'a self,
        context: &Context<'_>,
        subscription: &'a Subscription,
    ) -> impl Iterator<Item = &'a Arc<Application>> + use<'a> {
        let own = &subscription.application;
        self.of_write(context, subscription)
            .iter()
            .filter(|other| other.name != own.name && !is_same_deployment(own, other))
    }
}

fn is_same_deployment(a: &Application, b: &Application) -> bool {
    let spec = |application: &Application| {
        let sources = application
            .sources
            .iter()
            .map(|source| source.node.to_json())
            .collect_vec();
        Some((
            application.manifest.get("spec.destination")?.to_json(),
            sources,
        ))
    };
    // Helm names a release, and so its objects, after the Application.
    let names_release = |application: &Application| {
        application.sources.iter().all(|source| {
            !source.has_block(SourceType::Helm) || source.node.has("helm.releaseName")
        })
    };
    a.destination_namespace() == b.destination_namespace()
        && names_release(a)
        && spec(a).is_some()
        && spec(a) == spec(b)
}
