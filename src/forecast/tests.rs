use std::collections::BTreeMap;

use jiff::Timestamp;
use proptest::prelude::*;

use super::question::ExistingTags;
use super::search::Search;
use crate::model::{self, Artifact, Build, ImageConfig, Inventory, PackageName, Strategy, Tag};
use crate::registry::snapshot::{Recorded, Snapshot};
use crate::testing::{seeded, selector};
use crate::updater::releases;

/// A branch, minutes since the previous push, minutes between build and push, and a die that spoils some builds.
type Push = (&'static str, i64, i64, u8);

fn pushes() -> impl proptest::strategy::Strategy<Value = Vec<Push>> {
    let age = prop_oneof![4 => 0..5_i64, 2 => 0..3000_i64, 1 => Just(20_000_000_i64)];
    prop::collection::vec(
        (
            prop::sample::select(&["main", "develop"][..]),
            0..200_i64,
            age,
            0..10_u8,
        ),
        0..40,
    )
}

/// The versions lag behind the newest `lag` pushes, and stop short of the oldest `unread`.
fn record(pushes: &[Push], lag: usize, unread: usize) -> Recorded {
    let mut recorded = Recorded::default();
    let mut versions = Vec::new();
    let mut minute = 29_000_000;
    for (number, (branch, gap, age, die)) in pushes.iter().enumerate() {
        minute += gap;
        let (tag, digest) = (
            Tag::from(format!("{branch}-{}", number * 7 % 41)),
            format!("sha256:{number}"),
        );
        let platform = if *die == 0 {
            "linux/arm64"
        } else {
            "linux/amd64"
        }
        .to_owned();
        let created = (*die != 1).then(|| {
            Timestamp::from_second((minute - age) * 60)
                .unwrap()
                .to_string()
        });
        versions.push(model::Push {
            id: None,
            digest: digest.as_str().into(),
            pushed: Timestamp::from_second(minute * 60).unwrap(),
            tags: vec![tag.clone()],
        });
        recorded.builds.insert(
            tag.clone(),
            Build {
                digest,
                artifact: Artifact::Image(ImageConfig {
                    platform,
                    created,
                    labels: Default::default(),
                }),
            },
        );
        recorded.tags.push(tag);
    }
    recorded.versions = Some(versions.into_iter().skip(unread).rev().skip(lag).collect());
    recorded.versions_failure = (unread > 0).then(String::new);
    recorded
}

fn pick(recorded: &Recorded, filter: &str, is_exhaustive: bool) -> (Option<Tag>, usize) {
    let name = PackageName {
        host: "ghcr.io".into(),
        path: "acme/web".into(),
    };
    let snapshot = Snapshot::new(
        Timestamp::MAX,
        BTreeMap::from([(name.to_string(), recorded.clone())]),
    );
    let package = &snapshot.open(&name).unwrap();
    let searched = futures_util::FutureExt::now_or_never(async {
        let search = Search {
            package,
            inventory: &Inventory::new(package.tags.clone(), &[]),
            existing: &ExistingTags::at(package, None).await.unwrap(),
            selector: &selector(
                "acme/web",
                Strategy::NewestBuild,
                filter,
                &[],
                releases::NEWEST,
            ),
            current: None,
            now: Timestamp::MAX,
            is_exhaustive,
            budget: usize::MAX,
            since: None,
        };
        search.run().await.unwrap()
    })
    .unwrap();
    let winner = searched.selection.winner().map(|winner| winner.tag.clone());
    (winner, searched.catalog.builds.len())
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn bounded_and_exhaustive_agree_when_no_build_is_dated_after_its_push(
        pushes in pushes(),
        filter in prop::sample::select(&["", "regexp:^main-"][..]),
        lag in 0..3_usize,
        unread in prop_oneof![Just(0), 0..30_usize],
    ) {
        let recorded = record(&pushes, lag, unread);
        prop_assert_eq!(pick(&recorded, filter, false).0, pick(&recorded, filter, true).0);
    }
}

#[test]
fn the_bounded_search_stops_early() {
    let recorded = record(&[("main", 95, 2, 9); 40], 0, 0);
    assert_eq!(
        (pick(&recorded, "", false).1, pick(&recorded, "", true).1),
        (1, 40)
    );
}
