//! Base against head.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::manifests::{MAIN_ONLY, newest_build, settlement, shop};
use crate::support::{Hub, Repo, assert_has};

const FILE: &str = "apps/settlement.yaml";
const CHECK: &str = "check --at 2026-08-21 --base main";

fn on_a_branch(repo: Repo) -> Repo {
    repo.git("checkout -b change");
    repo
}

/// A sound `settlement` and one old fault on `main`, and a branch that drops the filters. Gives both commits.
fn dropping_the_filters() -> (Repo, String, String) {
    let repo = Repo::incident(Some(MAIN_ONLY));
    let base = repo.commit([(
        "apps/old.yaml",
        newest_build("old", "ghcr.io/acme/settlement-account", None),
    )]);
    let repo = on_a_branch(repo);
    let head = repo.commit([(FILE, settlement(None))]);
    (repo, base, head)
}

#[test]
fn a_reviewer_sees_what_merging_changes() {
    let ((repo, ..), hub) = (dropping_the_filters(), Hub::incident());
    for format in ["text", "markdown"] {
        assert_snapshot!(
            format!("dropped_filters_{format}"),
            repo.against(&hub, &format!("{CHECK} --format {format}"))
                .run()
                .shown()
        );
    }
    assert!(hub.requests("anomaly").is_empty());
    assert_eq!(
        repo.against(&hub, &format!("{CHECK} --all"))
            .json()
            .image("anomaly/worker")["pick"]["tag"],
        "main-32e4b43"
    );
    assert_eq!(repo.git("status --porcelain"), "");
}

#[test]
fn moving_an_old_fault_passes_without_a_request() {
    let (repo, hub) = (on_a_branch(Repo::incident(None)), Hub::incident());
    repo.git("mv apps production");
    repo.commit([(
        "production/settlement.yaml",
        format!("# Moved.\n{}", settlement(None)),
    )]);
    let run = repo.against(&hub, CHECK).json();
    assert_eq!((run.code, hub.requests("").len()), (0, 0));
    assert_eq!(
        run.rows("findings", "alias new"),
        ["backend false", "frontend false"]
    );
}

#[test]
fn a_change_to_an_image_updater_counts_for_the_application_it_reaches() {
    let updater = |filter: &str| {
        let settings = json!({"updateStrategy": "newest-build", "allowTags": filter});
        let references = json!([{"namePattern": "sh*", "images": [{"alias": "web", "imageName": "ghcr.io/acme/web"}]}]);
        let spec = json!({"commonUpdateSettings": settings, "applicationRefs": references});
        json!({"apiVersion": "AIU/v1alpha1", "kind": "ImageUpdater", "metadata": {"name": "all"}, "spec": spec})
            .to_string()
    };
    let plain = crate::support::manifests::application("shop", &[("", ""); 0], None);
    let repo = on_a_branch(Repo::new([
        ("shop.yaml", plain),
        ("updater.json", updater("regexp:^main-")),
    ]));
    repo.write("updater.json", &updater("regexp:^develop-"));
    let run = repo
        .against(&Hub::web(&["main-1a1a1a1", "develop-2b2b2b2"]), CHECK)
        .json();
    let image = run.image("shop/web");
    assert_eq!(
        [&image["base"]["tag"], &image["pick"]["tag"]],
        ["main-1a1a1a1", "develop-2b2b2b2"]
    );
    assert_eq!(
        run.rows("findings", "rule file"),
        ["pick-changes updater.json", "wrong-branch updater.json"]
    );
}

#[test]
fn widening_a_filter_fails_even_while_main_is_newest() {
    let (repo, hub) = (
        on_a_branch(Repo::shop(Some(MAIN_ONLY))),
        Hub::web(&["develop-2b2b2b2", "main-1a1a1a1"]),
    );
    for wider in ["regexp:^(main|develop)-", "any"] {
        repo.write("shop.yaml", &shop(Some(wider)));
        let run = repo.against(&hub, CHECK).json();
        assert_eq!(
            (run.code, run.picks()),
            (1, vec!["main-1a1a1a1"]),
            "{wider}"
        );
        assert_eq!(run.findings("mixed-branches")[0]["severity"], "error");
    }
}

#[test]
fn an_unresolved_file_counts_only_once_it_is_edited() {
    let terraform = |tag: &str| {
        format!("annotations = {{ \"AIU/image-list\" = \"web=ghcr.io/acme/web:{tag}\" }}\n")
    };
    let repo = on_a_branch(Repo::new([("apps.tf", terraform("1.x"))]));
    assert_eq!(repo.alone("check --offline --base main").run().code, 0);
    repo.write("apps.tf", &terraform("2.x"));
    assert_eq!(repo.alone("check --offline --base main").run().code, 3);
}

#[test]
fn loosening_the_check_is_pointed_out() {
    let repo = on_a_branch(Repo::new([
        ("shop.yaml", shop(None)),
        ("would-deploy.toml", "deploy-branches = 'main'".into()),
    ]));
    let silenced = shop(None).replace(
        "\"newest-build\"",
        "newest-build # would-deploy: ignore[missing-allow-tags] later",
    );
    repo.commit([
        ("shop.yaml", silenced.as_str()),
        (
            "would-deploy.toml",
            "deploy-branches = '*'\nrules.moving-tag = 'off'",
        ),
    ]);
    assert_snapshot!(
        repo.alone("check --offline --base main --format markdown")
            .run()
            .shown()
    );
}

#[test]
fn without_a_base_everything_counts_and_the_output_says_so() {
    let run = Repo::incident(None)
        .alone("check --offline --base nowhere")
        .json();
    assert_eq!(run.code, 1);
    assert_has(
        run.json["notes"][0].as_str().unwrap(),
        "git knows no revision `nowhere`",
    );
}

/// What actions/checkout leaves: one commit, with no history.
fn shallow_checkout(origin: &Repo, commit: &str) -> Repo {
    origin.git("config uploadpack.allowAnySHA1InWant true");
    let checkout = Repo::without_git();
    checkout.git("init");
    checkout.git(&format!(
        "remote add origin file://{}",
        origin.root.display()
    ));
    checkout.git(&format!("fetch --depth=1 origin {commit}"));
    checkout.git("checkout --detach FETCH_HEAD");
    checkout
}

#[test]
fn on_a_shallow_merge_the_base_is_fetched_and_the_lines_are_the_heads() {
    let ((origin, base, head), hub) = (dropping_the_filters(), Hub::incident());
    let line_at_head = origin.line_of(FILE, "backend.update-strategy");
    origin.git("checkout main");
    origin.commit([(
        FILE,
        format!("# one\n# two\n{}", settlement(Some(MAIN_ONLY))),
    )]);
    origin.git("checkout --detach");
    origin.git("merge --no-edit change");
    let checkout = shallow_checkout(&origin, &origin.git("rev-parse HEAD"));
    let run = checkout
        .against(&hub, "check --post")
        .on_pull_request(&base, &head)
        .json();
    assert_eq!((run.code, &run.json["summary"]["errors"]), (1, &json!(4)));
    let posted = &hub.state().check_runs[0];
    assert_eq!(
        json!([posted["head_sha"], posted["annotations"][0]["start_line"]]),
        json!([head, line_at_head])
    );
}

#[test]
fn a_merge_group_and_a_checkout_of_the_head_find_their_base_too() {
    let (origin, base, head) = dropping_the_filters();
    for (event, payload) in [
        (
            "merge_group",
            json!({"merge_group": {"base_sha": base, "head_sha": head}}),
        ),
        (
            "pull_request",
            json!({"pull_request": {"base": {"sha": base}, "head": {"sha": head}}}),
        ),
    ] {
        let run = shallow_checkout(&origin, &head)
            .alone("check --offline")
            .in_actions(event, &payload)
            .json();
        assert_eq!(run.json["comparison"]["commit"], base, "{event}");
        assert_eq!(
            run.rows("findings", "alias new"),
            [
                "backend true",
                "backend true",
                "frontend true",
                "frontend true",
                "web false"
            ]
        );
    }
}

#[test]
fn images_that_change_alike_share_a_row_and_the_worst_comes_first() {
    let file = |number: usize, filter| {
        (
            format!("{number}.yaml"),
            newest_build(&format!("app{number}"), "ghcr.io/acme/web", filter),
        )
    };
    let repo = Repo::new((0..40).map(|number| file(number, Some("regexp:^main-"))));
    repo.commit((0..40).map(|number| file(number, Some(MAIN_ONLY).filter(|_| number != 27))));
    let hub = Hub::web(&["main-1a1a1a1", "develop-2b2b2b2"]);
    let summary = repo
        .against(
            &hub,
            "check --base HEAD~1 --at 2026-08-21 --format markdown",
        )
        .run()
        .stdout;
    let rows: Vec<&str> = summary
        .lines()
        .filter(|line| line.starts_with("| `"))
        .collect();
    assert_eq!(rows.len(), 2, "{summary}");
    assert_has(
        rows[0],
        "`app27/web` | allow-tags | `regexp:^main-` | none | `main-1a1a1a1` | **`develop-2b2b2b2`**",
    );
    assert_has(rows[1], "and 35 more");
}
