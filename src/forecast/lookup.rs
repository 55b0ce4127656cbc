//! What the registry tells of a build that an Application is set to.

use futures_util::future::OptionFuture;
use futures_util::{StreamExt, stream};

use super::origin::Tracer;
use super::search::TAGS_AT_ONCE;
use crate::model::family::Kind;
use crate::model::{
    Child, CustomFamily, Deployed, Family, Inventory, Lineage, Lookup, MissingTag, Origin,
    OriginBasis, Pushes, Selector, Strategy,
};
use crate::registry::Package;
use crate::text::wording::nearest;

/// The tags to read in search of a digest, where the registry has no list of versions.
const MOST_READ_FOR_A_DIGEST: usize = 300;

/// A name tells its branch even where the registry is not asked, or no longer has the tag.
pub fn by_name(deployed: &Deployed, families: &[CustomFamily]) -> Lookup {
    let Some(tag) = &deployed.current.tag else {
        return Lookup {
            digest: deployed.current.digest.clone(),
            ..Lookup::default()
        };
    };
    let names = Inventory::holding(tag, None, families);
    Lookup {
        lineage: names.lineage(tag),
        origin: names.origin(tag),
        digest: deployed.current.digest.clone(),
        ..Lookup::default()
    }
}

/// Reads as much as it takes to learn the other tags of a pinned digest and, under a policy, of a bare hash.
pub async fn find_digests(package: &Package, inventory: &Inventory, builds: &[&Deployed]) {
    let digests: Vec<&str> = builds
        .iter()
        .filter_map(|deployed| deployed.current.digest.as_deref())
        .collect();
    let under_policy = builds.iter().filter(|deployed| deployed.policy.is_some());
    let hashes: Vec<&str> = under_policy
        .filter_map(|deployed| deployed.current.tag.as_deref())
        .filter(|tag| inventory.is_kind(tag, Kind::Hash))
        .collect();
    let has_all = |pushes: &Pushes| {
        let has_digest = |digest: &&str| pushes.list.iter().any(|push| *push.digest == **digest);
        digests.iter().all(has_digest) && hashes.iter().all(|tag| pushes.of(tag).is_some())
    };
    if digests.is_empty() && hashes.is_empty()
        || package.pushes_until(has_all).await.is_ok()
        || package.is_metered
    {
        return;
    }
    let named = inventory
        .tags
        .iter()
        .rev()
        .map(|tag| &**tag)
        .filter(|tag| inventory.family(tag).is_some_and(Family::names_branch));
    let reads = stream::iter(named.take(MOST_READ_FOR_A_DIGEST).chain(hashes))
        .map(|tag| package.build(tag, None, &|_| false));
    reads.buffer_unordered(TAGS_AT_ONCE).count().await;
}

/// Unless `may_ask`, it reads nothing more.
pub async fn look_up(
    package: &Package,
    inventory: &Inventory,
    deployed: &Deployed,
    families: &[CustomFamily],
    may_ask: bool,
) -> Lookup {
    let tracer = Tracer::new(package, inventory, deployed.policy.as_ref(), None, may_ask);
    let (tag, digest) = deployed.current.build();
    let listed = tag.filter(|tag| inventory.contains(tag));
    let traced = match (digest, listed) {
        // A container runs the digest, whatever the tag says.
        (Some(digest), _) => of_digest(&tracer, inventory, digest).await,
        (None, Some(tag)) => {
            let origin = tracer.origin(tag, false).await;
            Some((inventory.lineage(tag).or_origin(origin.as_ref()), origin))
        }
        (None, None) => None,
    };
    let named = by_name(deployed, families);
    let (lineage, origin) = traced.unwrap_or((named.lineage, named.origin));
    let digest = digest.or_else(|| inventory.digest(tag?)).map(str::to_owned);
    Lookup {
        gap: tracer.failure().filter(|_| origin.is_none()),
        lineage,
        origin,
        digest,
        source: tracer.source(None),
        missing: OptionFuture::from(tag.map(|tag| missing(package, tag, None)))
            .await
            .flatten(),
        ..Lookup::default()
    }
}

async fn of_digest(
    tracer: &Tracer<'_>,
    inventory: &Inventory,
    digest: &str,
) -> Option<(Lineage, Option<Origin>)> {
    let tags = inventory.tags_of(digest);
    let mut lineage = Lineage::default();
    for named in tags.iter().map(|tag| inventory.lineage(tag)) {
        lineage.aliases.extend(named.aliases);
        if let Some(branches) = named.branches {
            lineage.branches.get_or_insert_default().extend(branches);
        }
    }
    let origin = match (&lineage.branches, tags.first()) {
        (Some(branches), Some(tag)) => inventory.origin(tag).map(|origin| Origin {
            branches: branches.clone(),
            basis: OriginBasis::Digest,
            ..origin
        }),
        _ => tracer.origin(digest, false).await,
    };
    (origin.is_some() || !tags.is_empty()).then(|| (lineage.or_origin(origin.as_ref()), origin))
}

/// It goes by the present, whatever time is asked about. Without a selector, amd64 is the platform.
pub async fn missing(
    package: &Package,
    tag: &str,
    selector: Option<&Selector>,
) -> Option<MissingTag> {
    if !package.tags.iter().any(|listed| **listed == *tag) {
        let meant = nearest(tag, package.tags.iter().rev()).filter(|(_, edits)| *edits <= 1);
        return Some(MissingTag {
            meant: meant.map(|(meant, _)| meant.clone()),
            is_listed: false,
        });
    }
    let wanted = |child: &Child| {
        selector.map_or(child.platform == "linux/amd64", |selector| {
            selector.wants(&child.platform)
        })
    };
    let is_read_anyway =
        selector.is_some_and(|selector| selector.strategy == Strategy::NewestBuild);
    (!package.is_metered && package.is_gutted(tag, &wanted, is_read_anyway).await).then_some(
        MissingTag {
            meant: None,
            is_listed: true,
        },
    )
}
