//! `keep`, held against a clean-up that deletes all the rest.

use std::collections::BTreeSet;
use std::sync::Arc;

use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::support::http::Reply;
use crate::support::package::{Kind, Package, Push, busy, daily};
use crate::support::{Hub, Repo, assert_has};
use crate::whereabouts::fleet;

#[derive(Clone, Copy, Debug)]
struct Build {
    is_main: bool,
    is_index: bool,
    is_signed: bool,
    was_deployed: bool,
    /// By its digest or by its tag.
    pin: Option<bool>,
}

fn signature_tag(digest: &str) -> String {
    digest.replace(':', "-") + ".sig"
}

fn children(package: &Package, digest: &str) -> Vec<String> {
    let manifest: Value = serde_json::from_slice(&package.content[digest].1).unwrap();
    manifest["manifests"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|child| child["digest"].as_str().unwrap().to_owned())
        .collect()
}

/// What pulling and verifying a digest fetches.
fn needed(package: &Package, digest: &str) -> Vec<String> {
    let others = children(package, digest)
        .into_iter()
        .chain(package.digests.get(&signature_tag(digest)).cloned());
    others
        .flat_map(|other| needed(package, &other))
        .chain([digest.to_owned()])
        .collect()
}

fn package_of(builds: &[Build], tags: &[String]) -> Package {
    let mut package = Package::default();
    for (build, push) in builds.iter().zip(daily(tags)) {
        let kind = if build.is_index {
            Kind::OciIndex
        } else {
            Kind::Oci
        };
        package.push(&Push {
            kind,
            attested: build.is_index,
            ..push.clone()
        });
        let digest = package.digests[&push.tags[0]].clone();
        // `cosign sign --recursive` signs a platform's image too.
        for subject in children(&package, &digest)
            .into_iter()
            .take(1)
            .chain([digest])
            .filter(|_| build.is_signed)
        {
            package.push(&Push::new(
                &signature_tag(&subject),
                push.pushed,
                push.pushed,
            ));
        }
    }
    package
}

fn holds_for(builds: &[Build], rollbacks: usize) {
    let tags: Vec<String> = builds
        .iter()
        .enumerate()
        .map(|(n, build)| {
            format!(
                "{}-abcde{n:02}",
                if build.is_main || n == 0 {
                    "main"
                } else {
                    "develop"
                }
            )
        })
        .collect();
    let package = Arc::new(package_of(builds, &tags));
    let (repo, hub) = fleet();
    repo.git("rm -rq apps/web-dev.yaml apps/web-eu.yaml apps/tax-prod.yaml web-dev web-eu");
    hub.state()
        .packages
        .insert("acme/web".into(), package.clone());
    let deployed: Vec<&String> = tags
        .iter()
        .zip(builds)
        .enumerate()
        .filter(|(n, (_, build))| *n == 0 || build.was_deployed)
        .map(|(_, (tag, _))| tag)
        .collect();
    for tag in &deployed {
        repo.commit([(
            "web-prod/kustomization.yaml",
            format!("images: [{{name: ghcr.io/acme/web, newTag: {tag}}}]"),
        )]);
    }
    repo.fake_kustomize(deployed.last().unwrap());
    let pinned: Vec<(&String, bool)> = tags
        .iter()
        .zip(builds)
        .filter_map(|(tag, build)| Some((tag, build.pin?)))
        .collect();
    let reference = |(tag, by_digest): &(&String, bool)| {
        if *by_digest {
            format!("image: ghcr.io/acme/web@{}\n", package.digests[*tag])
        } else {
            format!("image: ghcr.io/acme/web:{tag}\n")
        }
    };
    repo.commit([(
        "runbook.md",
        pinned.iter().map(reference).collect::<String>(),
    )]);

    let pick = || {
        repo.against(&hub, "check --no-cache")
            .json()
            .picks()
            .concat()
    };
    let picked = pick();
    let run = repo
        .against(&hub, &format!("keep --no-cache --rollbacks {rollbacks}"))
        .json();
    let side = |name: &str| -> BTreeSet<String> {
        run.json["packages"][0][name]
            .as_array()
            .unwrap()
            .iter()
            .map(|version| version["digest"].as_str().unwrap().to_owned())
            .collect()
    };
    let roots = deployed
        .iter()
        .rev()
        .take(1 + rollbacks)
        .copied()
        .chain(pinned.iter().map(|(tag, _)| *tag))
        .chain([&picked]);
    let wanted: BTreeSet<String> = roots
        .flat_map(|tag| needed(&package, &package.digests[tag]))
        .collect();
    assert_eq!(side("keep"), wanted, "{builds:?}");
    assert_eq!(
        side("keep").len() + side("rest").len(),
        package.versions.len()
    );

    let (mut cleaned, rest) = (package_of(builds, &tags), side("rest"));
    cleaned
        .versions
        .retain(|version| !rest.contains(&version.digest));
    cleaned.content.retain(|digest, _| !rest.contains(digest));
    cleaned
        .tags
        .retain(|tag| !rest.contains(&package.digests[tag]));
    hub.state()
        .packages
        .insert("acme/web".into(), Arc::new(cleaned));
    assert_eq!(pick(), picked, "{builds:?}");
}

#[test]
fn just_what_the_roots_need_is_kept_and_no_pick_moves() {
    let build = (
        prop::array::uniform4(any::<bool>()),
        prop::option::weighted(0.2, any::<bool>()),
    )
        .prop_map(
            |([is_main, is_index, is_signed, was_deployed], pin)| Build {
                is_main,
                is_index,
                is_signed,
                was_deployed,
                pin,
            },
        );
    let mut runner = TestRunner::deterministic();
    for _ in 0..12 {
        let (builds, rollbacks) = (prop::collection::vec(build.clone(), 2..14), 0..3usize)
            .new_tree(&mut runner)
            .unwrap()
            .current();
        holds_for(&builds, rollbacks);
    }
}

#[test]
fn tags_from_before_a_folder_moved_are_kept_for_rollback() {
    for comment in ["", "# moved\n"] {
        let (repo, hub) = production();
        repo.git("mv web-prod live");
        repo.commit([
            (
                "apps/web-prod.yaml",
                repo.read("apps/web-prod.yaml")
                    .replace(r#""path":"web-prod""#, r#""path":"live""#),
            ),
            (
                "live/kustomization.yaml",
                repo.read("live/kustomization.yaml") + comment,
            ),
        ]);
        let run = repo.against(&hub, "keep --no-cache").json();
        let kept = run.json["packages"][0]["keep"].as_array().unwrap();
        let tags: Vec<&Value> = kept.iter().map(|version| &version["tags"][0]).collect();
        assert_eq!(tags, ["main-3333333", "main-2222222", "main-1111111"]);
    }
}

/// With a stand-in for kustomize, since a missing renderer withholds the list.
pub fn production() -> (Repo, Hub) {
    let (repo, hub) = fleet();
    repo.git("rm -rq apps/web-dev.yaml apps/web-eu.yaml apps/tax-prod.yaml web-dev web-eu");
    repo.fake_kustomize("main-3333333");
    (repo, hub)
}

#[test]
fn people_get_a_row_and_actions_a_list() {
    let (repo, hub) = production();
    assert_snapshot!(repo.against(&hub, "keep --rollbacks 1").run().shown());
    let [digests, pattern] = ["digests", "regex"].map(|format| {
        repo.against(&hub, &format!("keep --rollbacks 1 --format {format}"))
            .run()
            .stdout
    });
    assert_eq!(
        pattern,
        format!("^({})$\n", digests.trim().replace(',', "|"))
    );
    assert_eq!(hub.requests("/versions").len(), 3);
    assert!(
        hub.requests("/")
            .iter()
            .all(|request| request.method == "GET")
    );
}

#[test]
fn any_doubt_withholds_the_list() {
    let refuses = |why: &str, spoil: &dyn Fn(&Repo, &Hub)| {
        let (repo, hub) = production();
        spoil(&repo, &hub);
        let run = repo
            .against(&hub, "keep --format digests --allow-incomplete")
            .run();
        assert_eq!((run.code, run.stdout.as_str()), (3, ""), "{why}");
        assert_has(&run.stderr, why);
    };
    refuses("could not be listed", &|_, hub| {
        hub.refuse("/versions", Reply::error(403, "no"))
    });
    refuses("`main-1111111` was not read", &|_, hub| {
        hub.refuse("/manifests/main-1111111", Reply::error(404, "gone"))
    });
    refuses("does not reach back", &|repo, _| {
        repo.write(".git/shallow", &(repo.git("rev-parse HEAD") + "\n"))
    });
    refuses("may name any build", &|repo, _| {
        repo.write("apps/broken.yaml", "AIU/image-list: [web")
    });
    refuses("only the cluster holds", &|repo, _| {
        repo.write(
            "apps/web-prod.yaml",
            &repo
                .read("apps/web-prod.yaml")
                .replace(r#":"git""#, r#":"argocd""#),
        )
    });
    refuses("the token has 2 left", &|_, hub| {
        hub.state()
            .packages
            .insert("acme/web".into(), Arc::new(Package::new(&busy(200, 60))));
        hub.refuse(
            "/rate_limit",
            Reply::json(200, &json!({"resources": {"core": {"remaining": 2}}})),
        );
    });
}
