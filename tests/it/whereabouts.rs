//! A small fleet, as the on-call sees it.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::package::daily;
use crate::support::{Hub, Repo, TOKEN, assert_has, assert_lacks};

const MAIN: [&str; 3] = ["1111111aaaa", "2222222bbbb", "3333333cccc"];

fn application(name: &str, branch: Option<&str>) -> (String, String) {
    let service = name.split('-').next().unwrap();
    let tracking = branch.map(|branch| {
        json!({
            "AIU/image-list": format!("app=ghcr.io/acme/{service}"),
            "AIU/app.update-strategy": "newest-build",
            "AIU/app.allow-tags": format!("regexp:^{branch}-[0-9a-f]{{7}}$"),
            "AIU/write-back-method": "git",
            "AIU/write-back-target": "kustomization",
        })
    });
    let manifest = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": name, "labels": {"service": service}, "annotations": tracking},
        "spec": {"source": {"repoURL": "https://github.com/acme/deploy", "path": name}},
    });
    (format!("apps/{name}.yaml"), manifest.to_string())
}

fn set_to(name: &str, tag: &str) -> (String, String) {
    let service = name.split('-').next().unwrap();
    (
        format!("{name}/kustomization.yaml"),
        format!("images:\n- name: ghcr.io/acme/{service}\n  newTag: {tag}\n"),
    )
}

/// `web-eu` is promoted by hand, and `tax` comes from another repository.
pub fn fleet() -> (Repo, Hub) {
    let members = [
        ("web-prod", Some("main"), "main-1111111"),
        ("web-dev", Some("develop"), "develop-9999999"),
        ("web-eu", None, "main-1111111"),
        ("tax-prod", Some("main"), "main-7777777"),
    ];
    let repo = Repo::new(
        members
            .iter()
            .flat_map(|(name, branch, tag)| [application(name, *branch), set_to(name, tag)]),
    );
    repo.write("would-deploy.toml", "deploy-branches = ['main']\n[[scope]]\napplications = ['*-dev']\ndeploy-branches = ['develop']\n");
    repo.git("add .");
    repo.redate("2026-08-01T00:00:00Z", "start");
    for (name, tag, time) in [
        ("web-prod", "main-2222222", "2026-08-18T10:02:00Z"),
        ("web-eu", "main-2222222", "2026-08-19T15:00:00Z"),
        ("web-prod", "main-3333333", "2026-08-20T10:04:00Z"),
    ] {
        repo.commit([set_to(name, tag)]);
        repo.redate(time, "update");
    }
    let hub = Hub::new([
        (
            "acme/web",
            daily(&[
                "main-1111111",
                "main-2222222",
                "develop-9999999",
                "main-3333333",
            ]),
        ),
        ("acme/tax", daily(&["main-7777777"])),
    ]);
    let commits = |ids: &[&str]| ids.iter().map(ToString::to_string).collect();
    hub.state().branches = [
        ("acme/web main".to_owned(), commits(&MAIN)),
        (
            "acme/web develop".to_owned(),
            commits(&[MAIN[0], "9999999dddd"]),
        ),
    ]
    .into();
    (repo, hub)
}

#[test]
fn each_environment_gets_a_row_and_each_pair_of_commits_one_request() {
    let (repo, hub) = fleet();
    let ask = |commit: &str| {
        repo.against(&hub, &format!("where {commit} --at 2026-08-21"))
            .run()
            .shown()
    };
    assert_snapshot!(
        ["2222222", "3333333", "9999999", "fedcba9"]
            .map(ask)
            .join("\n")
    );
    hub.state().requests.clear();
    ask("1111111");
    let mut routes: Vec<String> = hub
        .requests("/compare/")
        .into_iter()
        .map(|request| request.path)
        .collect();
    let asked = routes.len();
    routes.sort();
    routes.dedup();
    assert_eq!((asked, routes.len()), (4, 4));
}

#[test]
fn status_and_the_report_show_what_is_promoted_by_hand() {
    let (repo, hub) = fleet();
    let hash = regex::Regex::new(r"(?m)  [0-9a-f]{7}$").unwrap();
    let shown = |command: &str| {
        hash.replace_all(&repo.against(&hub, command).run().shown(), "  [hash]")
            .into_owned()
    };
    assert_snapshot!(
        [
            "status --at 2026-08-21",
            "status --at 2026-08-19 --label service=web",
            "query web-eu",
            "report --at 2026-08-21"
        ]
        .map(shown)
        .join("\n")
    );
    assert_has(
        &shown("report --at 2026-08-21 --format markdown"),
        &format!(
            "(https://github.com/acme/deploy/commit/{})",
            repo.git("rev-parse HEAD")
        ),
    );
}

#[test]
fn history_is_read_from_another_checkout_too() {
    let (values, hub) = fleet();
    let (path, text) = application("web-prod", Some("main"));
    let repo = Repo::new([(path, text.replace("acme/deploy", "acme/values"))]);
    let run = repo
        .against(&hub, "report --at 2026-08-21")
        .arg(format!(
            "--source=https://github.com/acme/values={}",
            values.root.display()
        ))
        .json();
    assert_eq!(
        run.image("web-prod/app")["recorded"][1]["from"],
        "main-2222222"
    );
}

#[test]
fn the_source_token_goes_to_githubs_api_alone() {
    let (repo, hub) = fleet();
    let secret = format!("source-{TOKEN}");
    let run = repo
        .against(&hub, "where 1111111 --app web-prod")
        .without_token()
        .env("SOURCE_TOKEN", &secret)
        .json();
    assert_eq!(run.image("web-prod/app")["commit"]["answer"], "included");
    let holders: Vec<_> = hub
        .requests("/")
        .into_iter()
        .filter(|request| {
            request.header("authorization").contains("source-")
                || request.header("authorization").starts_with("Basic")
        })
        .collect();
    assert!(
        !holders.is_empty()
            && holders
                .iter()
                .all(|request| request.path.contains("/compare/"))
    );
}

#[test]
fn help_lists_only_the_options_that_a_command_uses() {
    let repo = Repo::shop(Some("regexp:^main-"));
    assert_lacks(&repo.alone("explain --help").run().stdout, "--offline");
    assert_has(&repo.alone("check --help").run().stdout, "--offline");
    assert_eq!(
        repo.alone("--offline explain stalled --recent 3")
            .run()
            .code,
        0
    );
}
