//! The builds that the repository, its log and the cluster need, and what leaves that in doubt.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use itertools::Itertools;
use jiff::Timestamp;
use rayon::prelude::*;
use regex::Regex;

use super::graph::Root;
use crate::discovery::history::History;
use crate::discovery::{Revision, Trail};
use crate::model::{
    Analysis, Assessment, Cluster, Current, Gap, Image, KeepReason, Outcome, PackageName, Pick,
    UnknownCause,
};
use crate::repo::{Renames, Tree};
use crate::text::wording::pattern;

#[derive(Default)]
pub struct Needs {
    pub roots: Vec<Root>,
    /// The first reason why there may be more.
    pub doubt: Option<Gap>,
}

struct Gatherer(BTreeMap<PackageName, Needs>);

pub fn gather(
    revision: &Revision,
    analysis: &Analysis,
    cluster: Option<&Cluster>,
    packages: &[PackageName],
    rollbacks: usize,
) -> BTreeMap<PackageName, Needs> {
    let unresolved = analysis
        .unresolved
        .first()
        .map(|item| Gap::MayNameBuilds(item.at.clone()));
    let unnamed = analysis
        .subscriptions()
        .find(|subscription| !subscription.image().is_known())
        .map(|subscription| Gap::MayNameBuilds(subscription.at().clone()));
    let of_all = || Needs {
        roots: analysis
            .saved_tags
            .iter()
            .map(|saved| (saved.tag.value.clone(), KeepReason::SavedAsGood))
            .collect(),
        doubt: unresolved.clone().or(unnamed.clone()),
    };
    let mut gatherer = Gatherer(
        packages
            .iter()
            .map(|name| (name.clone(), of_all()))
            .collect(),
    );
    analysis
        .assessments
        .iter()
        .for_each(|assessment| gatherer.add_tracked(assessment));
    for deployed in analysis
        .pinned
        .iter()
        .map(|build| &build.deployed)
        .chain(&analysis.beside)
    {
        gatherer.add(
            &deployed.image,
            &deployed.current,
            &KeepReason::Pinned(deployed.name()),
        );
    }
    for image in cluster
        .into_iter()
        .flat_map(Cluster::images)
        .map(Image::parse)
    {
        let tag = image
            .tag
            .clone()
            .or(image.digest.is_none().then(|| "latest".to_owned()));
        gatherer.add(
            &image,
            &Current {
                tag,
                digest: image.digest.clone(),
                ..Current::default()
            },
            &KeepReason::Running,
        );
    }
    if rollbacks > 0 {
        gatherer.add_rollbacks(revision, analysis, rollbacks);
    }
    gatherer.0
}

impl Gatherer {
    fn needs(&mut self, image: &Image) -> Option<&mut Needs> {
        self.0.get_mut(&image.package()?)
    }

    fn add(&mut self, image: &Image, build: &Current, reason: &KeepReason) {
        if let Some(needs) = self.needs(image) {
            needs.roots.extend(
                build
                    .tag
                    .iter()
                    .chain(&build.digest)
                    .map(|reference| (reference.clone(), reason.clone())),
            );
        }
    }

    fn doubt(&mut self, image: &Image, gap: Gap) {
        if let Some(needs) = self.needs(image) {
            needs.doubt.get_or_insert(gap);
        }
    }

    fn add_tracked(
        &mut self,
        Assessment {
            subscription,
            forecast,
            delivery,
            observed,
            ..
        }: &Assessment,
    ) {
        let (image, name) = (subscription.image(), subscription.name());
        let written = observed
            .iter()
            .filter_map(|observed| observed.written.as_ref());
        for current in subscription.current.iter().chain(written) {
            self.add(image, current, &KeepReason::Current(name.clone()));
        }
        let unknown = |cause: Option<Gap>| Gap::ImageUnknown {
            name: name.clone(),
            cause: cause.map(Box::new),
        };
        match &forecast.pick {
            Pick::Picked(winner) => self.add(
                image,
                &Current {
                    tag: Some(winner.tag.to_string()),
                    digest: winner.digest.clone(),
                    ..Current::default()
                },
                &KeepReason::Picked(name.clone()),
            ),
            Pick::Unknown(_) | Pick::Skipped(_) => {
                self.doubt(image, unknown(forecast.pick.gap().cloned()))
            }
            Pick::None(_) | Pick::Blocked(_) => {}
        }
        match &delivery.outcome {
            Outcome::NotLive(_) => {}
            Outcome::Unknown(UnknownCause::Render(failure)) if failure.is_accident() => {
                self.doubt(
                    image,
                    Gap::Unrendered {
                        applications: vec![subscription.application.name.to_string()],
                        failure: failure.clone(),
                    },
                );
            }
            _ if subscription.certain_current().is_none() => {
                self.doubt(image, Gap::CurrentUnknown(name))
            }
            _ => {}
        }
    }

    fn add_rollbacks(&mut self, revision: &Revision, analysis: &Analysis, rollbacks: usize) {
        let tracked = analysis
            .subscriptions()
            .filter(|subscription| subscription.destination.is_some())
            .map(|subscription| {
                (
                    subscription.image(),
                    subscription.name(),
                    Trail::of_subscription(revision, subscription),
                )
            });
        let pinned = analysis
            .pinned
            .iter()
            .map(|build| &build.deployed)
            .map(|deployed| {
                (
                    &deployed.image,
                    deployed.name(),
                    Trail::of_pinned(revision, deployed),
                )
            });
        let trails = tracked
            .chain(pinned)
            .filter(|(image, ..)| {
                image
                    .package()
                    .is_some_and(|name| self.0.contains_key(&name))
            })
            .collect_vec();
        let history = History::since(
            Timestamp::UNIX_EPOCH,
            Renames::Similar,
            trails.iter().filter_map(|(.., trail)| trail.as_ref()),
        );
        let earlier = |trail: &Option<Trail<'_>>| {
            let Some(trail) = trail else {
                return revision.checkouts.git().map(|_| Vec::new());
            };
            let today = trail.tag_today().map(|current| current.version());
            let builds = history
                .writes(trail)
                .flat_map(|write| [write.to, write.from])
                .flatten();
            let builds = builds
                .filter(|build| Some(build.version()) != today)
                .unique_by(Current::version)
                .take(rollbacks)
                .collect_vec();
            (builds.len() == rollbacks || !history.log(trail)?.is_cut_off).then_some(builds)
        };
        let found: Vec<_> = trails
            .par_iter()
            .map(|(.., trail)| earlier(trail))
            .collect();
        for ((image, name, _), builds) in trails.iter().zip(found) {
            match builds {
                Some(builds) => builds
                    .iter()
                    .for_each(|build| self.add(image, build, &KeepReason::Rollback(name.clone()))),
                None => self.doubt(image, Gap::TooLittleHistory),
            }
        }
    }
}

/// Every word that could be a tag or a digest, with a file that has it. A word that is one by chance
/// only keeps too much.
pub fn words(revision: &Revision) -> HashMap<String, String> {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?-u)sha256:[0-9a-f]{64}|\w(?:[\w.-]*\w)?"));
    let files = |tree: &'_ Tree| tree.listed().map(str::to_owned).collect_vec();
    let mut words = HashMap::new();
    for tree in revision.checkouts.other_trees().chain([&revision.tree]) {
        for file in files(tree) {
            let Ok(content) = tree.content(&file) else {
                continue;
            };
            let members = if file.ends_with(".tgz") {
                content
                    .members()
                    .iter()
                    .map(|(_, member)| member.text())
                    .collect()
            } else {
                vec![content.text()]
            };
            for word in members.iter().flat_map(|text| WORD.find_iter(text)) {
                words
                    .entry(word.as_str().to_owned())
                    .or_insert_with(|| file.clone());
            }
        }
    }
    words
}
