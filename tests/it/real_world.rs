//! Registries and GitHub as they behave, and what a run must not lose or give away.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::http::{self, Reply};
use crate::support::manifests::MAIN_ONLY;
use crate::support::package::daily;
use crate::support::scenario::Scenario;
use crate::support::{Hub, Repo, assert_has, assert_lacks, program, project_file, records};

#[test]
fn a_refusal_of_a_guessed_page_ends_the_list_of_tags() {
    let hub = Hub::web(&(0..100).map(|n| format!("1.0.{n}")).collect::<Vec<_>>());
    hub.intercept(|request, usual| {
        if request.query.contains_key("last") {
            Reply::error(405, "Invalid parameter")
        } else {
            usual()
        }
    });
    let run = Repo::without_git()
        .against(
            &hub,
            &format!(
                "query ecr.example/acme/web --registry ecr.example={}",
                hub.registry_url
            ),
        )
        .json();
    assert_eq!(run.picks(), ["1.0.99"]);
    assert_eq!(
        hub.requests("/tags/list")
            .iter()
            .filter(|request| request.query.contains_key("last"))
            .count(),
        1
    );
}

#[test]
fn an_issue_of_a_deleted_account_does_not_stop_the_report() {
    let (repo, hub) = (Repo::incident(None), Hub::incident());
    let mut orphan = records::issue(1, "gone", "");
    orphan["user"] = json!(null);
    hub.state().issues.push(orphan);
    let post = || {
        repo.against(&hub, "report --post --at 2026-08-21")
            .env("GITHUB_REPOSITORY", "acme/deploy")
            .run()
    };
    assert_eq!((post().code, hub.state().issues.len()), (0, 2));
    hub.refuse("/issues", Reply::error(422, "Validation Failed"));
    assert_has(&post().stderr, "Validation Failed");
    assert_lacks(&post().stderr, "issues: write");
}

#[test]
fn a_failed_snapshot_leaves_the_good_one() {
    let (repo, hub) = (Repo::shop(Some(MAIN_ONLY)), Hub::web(&["main-1111111"]));
    repo.against(&hub, "snapshot -o ../good.json").run();
    hub.state().private.insert("acme/web".into());
    assert_eq!(
        repo.against(&hub, "snapshot -o ../good.json")
            .without_token()
            .run()
            .code,
        3
    );
    assert_has(&repo.read("../good.json"), "main-1111111");
}

#[test]

fn fix_keeps_a_files_owner() {
    let (repo, hub) = (Repo::shop(Some("^main-")), Hub::web(&["main-1111111"]));
    let file = repo.root.join("shop.yaml");
    // Anyone but root can only check the owner that the file has.
    let _ = std::os::unix::fs::chown(&file, Some(4242), Some(4242));
    let owner = || {
        file.metadata()
            .map(|about| (about.uid(), about.gid()))
            .unwrap()
    };
    let before = owner();
    assert_has(&repo.against(&hub, "fix").run().stdout, "1 file changed");
    assert_eq!(owner(), before);
}

#[test]
fn the_cache_gives_nothing_of_a_private_package_away() {
    let mut pushes = daily(&["main-1111111"]);
    pushes[0].labels.insert(
        "org.opencontainers.image.version".into(),
        "unannounced".into(),
    );
    let (repo, hub) = (
        Repo::shop(Some(MAIN_ONLY)),
        Hub::new([("acme/web", pushes)]),
    );
    repo.against(&hub, "check --cache-dir ../cache").run();
    let files = walkdir::WalkDir::new(repo.home.join("cache"))
        .into_iter()
        .flatten()
        .filter(|item| item.file_type().is_file());
    let stored: String = files
        .map(|file| String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned())
        .collect();
    assert!(!stored.is_empty());
    ["unannounced", "sha256", "2026"]
        .iter()
        .for_each(|text| assert_lacks(&stored, text));
}

#[test]
#[ignore = "needs helm"]
fn a_second_run_renders_only_what_has_changed() {
    let repo = Scenario::start("chart");
    repo.lend("helm");
    let renders = || {
        let run = repo
            .alone("status --offline --verbose --cache-dir ../cache")
            .json();
        assert_eq!(run.image("web/web")["delivery"]["status"], "reaches");
        run.stderr.matches("helm template").count()
    };
    assert_eq!([renders(), renders()], [2, 0]);
    repo.write("charts/web/templates/NOTES.txt", "new");
    assert_eq!(renders(), 2);
}

/// Serves a repository over git's smart protocol.
fn git_server(repo: &Repo) -> String {
    let root = repo.root.clone();
    http::serve(move |request| {
        let mut pack = Command::new(program("git"));
        pack.args(["upload-pack", "--stateless-rpc"])
            .args((request.method == "GET").then_some("--advertise-refs"))
            .arg(&root);
        let mut child = pack
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(&request.body)
            .unwrap();
        let (kind, start) = if request.method == "GET" {
            ("advertisement", "001e# service=git-upload-pack\n0000")
        } else {
            ("result", "")
        };
        Reply::bytes(
            200,
            [start.as_bytes(), &child.wait_with_output().unwrap().stdout].concat(),
        )
        .with(
            "content-type",
            format!("application/x-git-upload-pack-{kind}"),
        )
    })
}

#[test]
fn fetch_names_the_repositories_that_may_be_downloaded() {
    let charts = Scenario::start("chart with a values target");
    let url = git_server(&charts) + "/acme/charts";
    let repo = Repo::new([(
        "web.yaml",
        charts
            .read("apps/web.yaml")
            .replace("https://github.com/acme/deploy", &url),
    )]);
    let hub = Hub::web(&["main-1111111"]);
    repo.fake_program(
        "helm",
        "echo '{kind: Pod, spec: {containers: [{image: \"ghcr.io/acme/web:main-1111111\"}]}}'",
    );
    let current = || repo.against(&hub, "status").json().image("web/web")["current"].clone();
    assert_eq!(current(), json!(null));
    repo.write("would-deploy.toml", &format!("fetch = ['{url}']"));
    assert_eq!(current(), "main-1111111");
}

#[test]
#[ignore = "needs jsonschema"]
fn each_commands_json_fits_its_schema() {
    let (repo, hub) = crate::keep::production();
    for (command, schema) in [
        ("check", "result"),
        ("check --base HEAD~1", "result"),
        ("where 2222222", "result"),
        ("query web-prod --explain --tag 2222222", "result"),
        ("report --since 2026-08-01", "result"),
        ("keep", "keep"),
    ] {
        repo.against(
            &hub,
            &format!("{command} --format json --output ../answer.json"),
        )
        .run();
        let mut validate = Command::new("jsonschema");
        validate.current_dir(&repo.root);
        let output = validate
            .args(["--instance", "../answer.json"])
            .arg(project_file(&format!("schemas/{schema}.schema.json")))
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{command}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}
