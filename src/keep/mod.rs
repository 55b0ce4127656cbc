//! What a clean-up of GHCR must leave. It only reads, and any doubt about a package withholds its list.

mod graph;
mod roots;

use std::collections::HashMap;

use futures_util::future::join_all;
use itertools::Itertools;

use self::graph::{Graph, Root, Walk};
use self::roots::Needs;
use crate::discovery::Revision;
use crate::forecast::Forecaster;
use crate::model::{
    Analysis, Cluster, Gap, KeepReason, KeptVersion, PackageName, PackageSummary, PushTimesFailure,
    Retention, Strategy, Subscription, Tag,
};
use crate::registry::{LikelyReads, Package};

pub const USUAL_ROLLBACKS: usize = 5;

pub struct Request<'a> {
    pub revision: &'a Revision,
    pub analysis: &'a Analysis,
    pub cluster: Option<&'a Cluster>,
    pub rollbacks: usize,
}

/// The packages on GHCR that the repository uses, and that its own account holds.
pub fn own_packages(revision: &Revision, analysis: &Analysis) -> Vec<PackageName> {
    let images = analysis
        .subscriptions()
        .map(Subscription::image)
        .chain(analysis.pinned.iter().map(|build| &build.deployed.image));
    let is_own = |name: &PackageName| {
        name.is_ghcr()
            && name
                .path
                .split('/')
                .next()
                .is_some_and(|owner| revision.identity.is_owner(owner) == Some(true))
    };
    images
        .filter_map(|image| image.package())
        .filter(is_own)
        .sorted()
        .dedup()
        .collect()
}

/// In order of name.
pub fn summarise(
    forecaster: &Forecaster,
    request: &Request<'_>,
    packages: &[PackageName],
) -> Vec<PackageSummary> {
    let needs = roots::gather(
        request.revision,
        request.analysis,
        request.cluster,
        packages,
        request.rollbacks,
    );
    let words = roots::words(request.revision);
    let trackers = request
        .analysis
        .subscriptions()
        .into_group_map_by(|subscription| subscription.image().package());
    let shortfall = shortfall(forecaster, packages);
    let mut summaries = forecaster.for_each_package(&needs, async |registry, name, needs| {
        let left_open = forecaster.left_open.borrow_mut().remove(name);
        let package = match left_open {
            Some(package) => Ok(package),
            None => registry
                .open(name, &LikelyReads::NONE)
                .await
                .map_err(Gap::Registry),
        };
        let trackers = trackers
            .get(&Some(name.clone()))
            .map_or(&[][..], Vec::as_slice);
        let retention = match (&package, &shortfall) {
            (Err(gap), _) | (_, Some(gap)) => Err(gap.clone()),
            (Ok(package), None) => retain(package, needs, &words, trackers).await,
        };
        let versions = package
            .as_ref()
            .ok()
            .and_then(Package::pushes)
            .filter(|versions| versions.is_complete);
        PackageSummary {
            name: name.clone(),
            versions: versions.map(|versions| versions.list.len()),
            requests: package.map_or(0, |package| requests_a_round(trackers, package.tags.iter())),
            retention,
        }
    });
    summaries.sort_by(|a, b| a.name.cmp(&b.name));
    summaries
}

fn shortfall(forecaster: &Forecaster, names: &[PackageName]) -> Option<Gap> {
    let open = forecaster.left_open.borrow();
    let unfinished = names
        .iter()
        .filter_map(|name| open.get(name))
        .filter(|package| package.unread_pages() > 0)
        .collect_vec();
    let left = forecaster
        .runtime
        .block_on(unfinished.first()?.requests_left())?;
    let needed = unfinished
        .iter()
        .map(|package| package.unread_pages())
        .sum();
    (needed > left).then_some(Gap::QuotaTooSmall { needed, left })
}

async fn retain(
    package: &Package,
    needs: &Needs,
    words: &HashMap<String, String>,
    trackers: &[&Subscription],
) -> Result<Retention, Gap> {
    let versions = package.all_pushes().await.map_err(Gap::VersionsUnlisted)?;
    if !versions.is_complete {
        return Err(Gap::VersionsUnlisted(PushTimesFailure::PagesMissing));
    }
    if let Some(doubt) = &needs.doubt {
        return Err(doubt.clone());
    }
    let mut graph = Graph::new(&versions, &package.tags);
    let is_new = |reference: &&str| needs.roots.iter().all(|(root, _)| root != reference);
    let named = graph
        .references()
        .filter(|reference| words.contains_key(*reference))
        .filter(is_new)
        .map(|reference| {
            (
                reference.to_owned(),
                KeepReason::Named(words[reference].clone()),
            )
        });
    let roots: Vec<Root> = named.chain(needs.roots.iter().cloned()).collect();
    let mut kept = walk_to_the_end(package, &mut graph, &roots).await?.kept;
    let listed = versions.list.iter().filter_map(|version| {
        Some(KeptVersion {
            reasons: kept.remove(&*version.digest)?,
            digest: version.digest.to_string(),
            tags: version.tags.clone(),
        })
    });
    let mut all = listed.collect_vec();
    // What the list of versions does not show yet is newer than all that it does.
    all.splice(
        ..0,
        kept.into_iter()
            .sorted()
            .map(|(digest, reasons)| KeptVersion {
                digest,
                tags: Vec::new(),
                reasons,
            }),
    );
    if all.is_empty() {
        return Err(Gap::NothingKept);
    }
    Ok(Retention {
        requests_after: requests_a_round(trackers, all.iter().flat_map(|version| &version.tags)),
        kept: all,
        versions: versions.clone(),
    })
}

async fn walk_to_the_end(
    package: &Package,
    graph: &mut Graph<'_>,
    roots: &[Root],
) -> Result<Walk, Gap> {
    loop {
        let walk = graph.walk(roots);
        if walk.unread.is_empty() {
            return Ok(walk);
        }
        let outlines = join_all(
            walk.unread
                .iter()
                .map(|reference| package.outline(reference)),
        )
        .await;
        for (reference, outline) in walk.unread.into_iter().zip(outlines) {
            match outline {
                Err(failure) if !failure.is_missing() || graph.lists(&reference) => {
                    return Err(Gap::ManifestUnread { reference, failure });
                }
                outline => graph.manifests.insert(reference, outline.ok()),
            };
        }
    }
}

/// An estimate. For each image the controller signs in, lists the tags 100 a page, and makes four
/// requests for each candidate whose date or digest it needs.
fn requests_a_round<'a>(
    trackers: &[&Subscription],
    tags: impl Iterator<Item = &'a Tag> + Clone,
) -> usize {
    let listing = 2 + tags.clone().count().div_ceil(100);
    let of_one = |subscription: &&Subscription| match subscription.strategy() {
        Strategy::NewestBuild | Strategy::Digest => {
            listing
                + 4 * tags
                    .clone()
                    .filter(|tag| subscription.selector.admits(tag))
                    .count()
        }
        Strategy::Semver | Strategy::Alphabetical => listing,
    };
    trackers
        .iter()
        .filter(|subscription| subscription.blocker().is_none())
        .map(of_one)
        .sum()
}
