//! Which images are ours, and the builds of them that each Application is set to run.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;
use itertools::Itertools;
use rayon::prelude::*;

use crate::discovery::{Discovery, Revision};
use crate::model::{
    Application, Certainty, Current, Deployed, Image, Inventory, PackageName, Subscription, Upkeep,
};
use crate::render::{self, Deployment};
use crate::repo::Identity;
use crate::text::paths;
use crate::{delivery, gate};

/// The images that the policy is about: those that are tracked, and all others of the same owners.
pub struct OurImages {
    tracked: HashSet<String>,
    /// Each as a host and an account.
    owners: HashSet<(String, String)>,
    /// A source that has none of these holds no image of ours, and no Application that could.
    words: HashSet<String>,
    /// For those words. Most runs never need it.
    searcher: OnceLock<Option<AhoCorasick>>,
}

/// Where names have no owner, as on ECR, the host is the owner.
fn owner_of(package: &PackageName) -> (String, String) {
    let account = package
        .path
        .split_once('/')
        .filter(|_| !package.host.ends_with(".amazonaws.com"));
    (
        package.host.clone(),
        account.map_or("", |(account, _)| account).to_owned(),
    )
}

/// Whether its filter or its current tag names a branch of its policy.
fn follows_our_branches(subscription: &Subscription) -> bool {
    subscription.policy.as_ref().is_some_and(|policy| {
        let of_current = subscription
            .current_tag()
            .map(|tag| Inventory::holding(tag, None, &[]).branches(tag));
        of_current
            .into_iter()
            .flatten()
            .any(|branch| policy.allows(&branch))
            || gate::named_branches(subscription)
                .iter()
                .any(|branch| policy.allows(branch))
    })
}

impl OurImages {
    pub fn of<'a>(
        subscriptions: impl Iterator<Item = &'a Subscription>,
        identity: &Identity,
    ) -> Self {
        let (mut tracked, mut owners, mut words) = (
            HashSet::new(),
            HashSet::new(),
            HashSet::from(["image-updater".to_owned()]),
        );
        let mut hosts = HashSet::from(["ghcr.io".to_owned()]);
        for subscription in subscriptions
            .unique_by(|subscription| (subscription.image().identity(), &subscription.policy))
        {
            tracked.insert(subscription.image().identity());
            words.insert(paths::name(&subscription.image().name).to_owned());
            let Some(package) = subscription.image().package() else {
                continue;
            };
            let owner = owner_of(&package);
            if owner.1 != "library"
                && !owners.contains(&owner)
                && follows_our_branches(subscription)
            {
                owners.insert(owner);
            }
            hosts.insert(package.host);
        }
        owners.extend(itertools::iproduct!(
            hosts,
            identity.owners().map(str::to_owned)
        ));
        words.extend(
            owners
                .iter()
                .map(|(host, account)| if account.is_empty() { host } else { account })
                .cloned(),
        );
        Self {
            tracked,
            owners,
            words,
            searcher: OnceLock::new(),
        }
    }

    pub fn may_be_in(&self, deployment: &Deployment) -> bool {
        self.searcher
            .get_or_init(|| AhoCorasick::new(&self.words).ok())
            .as_ref()
            .is_none_or(|words| deployment.mentions(words))
    }

    /// `None` for another's image.
    fn upkeep(&self, image: &Image) -> Option<Upkeep> {
        if self.tracked.contains(&image.identity()) {
            return Some(Upkeep::Promoted);
        }
        self.owners
            .contains(&owner_of(&image.package()?))
            .then_some(Upkeep::Manual)
    }
}

/// Every subscription's current tag, and all that the `wanted` Applications' containers are set to.
pub fn find(
    revision: &Revision,
    discovery: &Discovery,
    ours: &OurImages,
    wanted: &(dyn Fn(&Application) -> bool + Sync),
) -> Vec<Deployed> {
    let tracked = discovery
        .all_subscriptions()
        .into_group_map_by(|subscription| subscription.application.id);
    let in_sources = |application: &Arc<Application>| {
        let deployment = discovery.deployment(application);
        let trackers = tracked.get(&application.id).map_or(&[][..], Vec::as_slice);
        let is_worth_rendering = wanted(application)
            && revision.scope.narrowing.covers(application)
            && (!trackers.is_empty() || ours.may_be_in(&deployment));
        let references = if is_worth_rendering {
            render::references(&deployment)
        } else {
            Default::default()
        };
        let builds = references
            .into_iter()
            .filter_map(|(reference, containers)| {
                let image = Image {
                    tag: None,
                    digest: None,
                    ..Image::parse(&reference)
                };
                let tracker = trackers
                    .iter()
                    .find(|subscription| subscription.image().identity() == image.identity());
                let upkeep = tracker
                    .map(|subscription| Upkeep::Beside(subscription.id))
                    .or_else(|| ours.upkeep(&image))?;
                // With no tag a container pulls `latest`, unless the controller is to give it one.
                let is_bare =
                    tracker.is_none() && containers.is_some() && reference == image.identity();
                let pulled = if is_bare {
                    format!("{reference}:latest")
                } else {
                    reference.clone()
                };
                let current = Current {
                    certainty: Certainty::InGit,
                    ..delivery::current_of(&pulled, application, &deployment)?
                };
                let files = [&*current.at.file, &*application.at.file];
                Some(Deployed {
                    is_settings_only: tracker
                        .is_some_and(|subscription| subscription.is_settings_only)
                        || revision.config.is_settings_only(&image, files.into_iter()),
                    policy: revision.config.policy(application),
                    application: application.clone(),
                    image,
                    current,
                    containers,
                    workloads: deployment
                        .containers()
                        .filter(|container| container.text == reference)
                        .map(|container| (container.kind.clone(), container.name.clone()))
                        .unique()
                        .collect(),
                    upkeep,
                })
            });
        builds.collect_vec()
    };
    let rendered: Vec<Deployed> = discovery
        .applications
        .par_iter()
        .flat_map_iter(in_sources)
        .collect();
    let (pinned, beside): (Vec<_>, Vec<_>) = rendered.into_iter().partition(Deployed::is_pinned);
    let mut beside: HashMap<_, _> = beside.into_iter().into_group_map_by(Deployed::subscription);
    let of_tracked = discovery.subscriptions.iter().flat_map(|subscription| {
        with_current(
            subscription,
            beside.remove(&Some(subscription.id)).unwrap_or_default(),
        )
    });
    let is_asked_about = |deployed: &Deployed| {
        let Deployed {
            application,
            current,
            ..
        } = deployed;
        [&current.at.file, &application.at.file]
            .into_iter()
            .chain(&application.provenance.inputs)
            .any(|file| revision.scope.covers(file))
    };
    of_tracked
        .chain(pinned.into_iter().filter(is_asked_about))
        .collect()
}

/// The subscription's current tag first, and then the other builds that its Application's sources set.
fn with_current(subscription: &Subscription, mut rendered: Vec<Deployed>) -> Vec<Deployed> {
    let Some(current) = &subscription.current else {
        return rendered;
    };
    let twin = rendered
        .iter()
        .position(|deployed| deployed.current.build() == current.build());
    let containers = twin.and_then(|position| rendered.remove(position).containers);
    // What the cluster shows has replaced what the sources say.
    rendered.retain(|_| current.certainty != Certainty::Running);
    rendered.insert(
        0,
        Deployed {
            containers,
            ..of_subscription(subscription, current.clone())
        },
    );
    rendered
}

pub fn of_subscription(subscription: &Subscription, current: Current) -> Deployed {
    Deployed {
        application: subscription.application.clone(),
        image: Image {
            tag: None,
            digest: None,
            ..subscription.image().clone()
        },
        current,
        containers: None,
        workloads: Vec::new(),
        upkeep: Upkeep::Controller(subscription.id),
        policy: subscription.policy.clone(),
        is_settings_only: subscription.is_settings_only,
    }
}
