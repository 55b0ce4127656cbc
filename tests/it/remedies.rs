//! What a finding tells the reader to do.

use crate::support::manifests::application;
use crate::support::{Hub, Repo, assert_has};

/// The rule's message for `shop/web` under a policy of `main`.
fn message(rule: &str, image: &str, settings: &[(&str, &str)], builds: &[&str]) -> String {
    let list = format!("web=ghcr.io/acme/{image}");
    let repo = Repo::new([(
        "shop.yaml",
        application(
            "shop",
            &[&[("image-list", list.as_str())], settings].concat(),
            None,
        ),
    )]);
    let run = repo
        .against(
            &Hub::web(builds),
            "check --at 2026-08-21 --deploy-branch main",
        )
        .json();
    run.findings(rule)
        .first()
        .unwrap_or_else(|| panic!("{}", run.stdout))["message"]
        .as_str()
        .unwrap()
        .to_owned()
}

const SHA_TAGS: [(&str, &str); 2] = [
    ("update-strategy", "newest-build"),
    ("allow-tags", "regexp:^sha-"),
];

#[test]
fn a_branch_that_only_digests_reveal_gets_a_simulated_filter() {
    let builds = ["sha-1a1a1a1 main-1a1a1a1", "sha-2b2b2b2 develop"];
    assert_has(
        &message("wrong-branch", "web", &SHA_TAGS, &builds),
        "which would deploy `main-1a1a1a1`",
    );
}

#[test]
fn a_filter_that_would_match_nothing_is_not_offered() {
    let builds = ["sha-1a1a1a1 main", "sha-2b2b2b2 develop"];
    assert_has(
        &message("wrong-branch", "web", &SHA_TAGS, &builds),
        "No scheme in the package is safe to offer",
    );
}

#[test]
fn a_tracked_tag_is_changed_and_not_filtered() {
    let said = message(
        "wrong-branch",
        "web:develop",
        &[("update-strategy", "digest")],
        &["main", "develop"],
    );
    assert_has(&said, "name a tag from `main`");
}

#[test]
fn hashes_under_alphabetical_are_pointed_out() {
    let settings = [
        ("update-strategy", "alphabetical"),
        ("allow-tags", "regexp:^main-"),
    ];
    let said = message(
        "text-order",
        "web",
        &settings,
        &["main-fa1a1a1", "main-1b2b2b2"],
    );
    assert_has(&said, "`main-fa1a1a1` and not the later `main-1b2b2b2`");
}

#[test]
fn a_yes_that_the_controller_reads_as_no_is_pointed_out() {
    assert_has(
        &message(
            "unknown-key",
            "web",
            &[("web.force-update", "True")],
            &["1.0.0"],
        ),
        "Write `\"true\"`",
    );
}
