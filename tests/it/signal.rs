//! What people read is grouped by cause, and short.

use insta::assert_snapshot;

use crate::support::manifests::{MAIN_ONLY, newest_build};
use crate::support::package::daily;
use crate::support::{Hub, Repo, assert_has, assert_lacks, read_project_file};

const CHECK: &str = "check --at 2026-08-21";
const POLICY: (&str, &str) = ("would-deploy.toml", "deploy-branches = ['main']");

fn services(filter: Option<&str>) -> String {
    let elements: Vec<String> = (0..40).map(|number| format!("{{n: '{number}'}}")).collect();
    let filter = filter
        .map(|filter| format!("        AIU/web.allow-tags: '{filter}'\n"))
        .unwrap_or_default();
    format!(
        "\
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: services, namespace: argocd}}
spec:
  generators: [{{list: {{elements: [{}]}}}}]
  template:
    metadata:
      name: 'svc-{{{{n}}}}'
      annotations:
        AIU/image-list: 'web=ghcr.io/acme/web{{{{n}}}}'
        AIU/web.update-strategy: newest-build
{filter}        AIU/write-back-method: git
    spec:
      source: {{repoURL: https://github.com/acme/charts, path: 'svc-{{{{n}}}}', helm: {{}}}}
",
        elements.join(", ")
    )
}

/// Eighty sound images, of which half come from one template.
fn fleet() -> (Repo, Hub) {
    let plain = (0..40).map(|n| {
        (
            format!("apps/app{n}.yaml"),
            newest_build(
                &format!("app{n}"),
                &format!("ghcr.io/acme/web{n}"),
                Some(MAIN_ONLY),
            ),
        )
    });
    let repo = Repo::new(plain.chain([
        ("services.yaml".into(), services(Some(MAIN_ONLY))),
        (POLICY.0.into(), POLICY.1.into()),
    ]));
    let builds = |n: usize| {
        daily(&[
            format!("main-a{n:06}"),
            format!("main-b{n:06}"),
            format!("develop-c{n:06}"),
        ])
    };
    (
        repo,
        Hub::new((0..40).map(|n| (format!("acme/web{n}"), builds(n)))),
    )
}

fn add_three_faults(repo: &Repo) -> String {
    repo.git("checkout -b change");
    let without_prefix = newest_build("app7", "ghcr.io/acme/web7", Some("^main-"));
    let wrong_branch = newest_build("app23", "ghcr.io/acme/web23", Some("regexp:^develop-"));
    repo.commit([
        ("services.yaml", services(None)),
        ("apps/app7.yaml", without_prefix),
        ("apps/app23.yaml", wrong_branch),
    ])
}

#[test]
fn a_clean_run_is_a_handful_of_lines_and_details_names_each_image() {
    let (repo, hub) = fleet();
    assert_snapshot!(repo.against(&hub, CHECK).run().shown());
    assert_has(
        &repo.against(&hub, CHECK).arg("--details").run().stdout,
        "svc-39/web",
    );
}

#[test]
fn three_faults_among_eighty_images_are_three_blocks() {
    let (repo, hub) = fleet();
    let base = repo.git("rev-parse HEAD");
    let head = add_three_faults(&repo);
    assert_snapshot!("three_faults_text", repo.against(&hub, CHECK).run().shown());
    assert_snapshot!(
        "three_faults_summary",
        repo.against(&hub, CHECK)
            .arg("--base=main")
            .arg("--format=markdown")
            .run()
            .shown()
    );
    assert_eq!(
        repo.against(&hub, CHECK)
            .json()
            .findings("missing-allow-tags")
            .len(),
        40
    );

    let report = repo
        .against(&hub, "report --at 2026-08-21 --format markdown")
        .run()
        .stdout;
    assert!(
        report.lines().count() < 100 && report.find("Needs action") < report.find("By scope"),
        "{report}"
    );
    let sarif = repo.against(&hub, CHECK).arg("--format=sarif").run().stdout;
    assert_eq!(sarif.matches("\"ruleId\"").count(), 3);
    repo.against(&hub, CHECK)
        .arg("--post")
        .on_pull_request(&base, &head)
        .run();
    assert_eq!(
        hub.state().check_runs[0]["annotations"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
}

#[test]
fn a_missing_token_is_said_once() {
    let (repo, hub) = fleet();
    hub.state()
        .private
        .extend((0..40).map(|n| format!("acme/web{n}")));
    for format in ["text", "markdown", "github"] {
        let run = repo
            .against(&hub, &format!("check --format {format}"))
            .without_token()
            .run();
        assert_eq!(
            (run.code, run.stdout.matches("read:packages").count()),
            (3, 1),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn what_could_not_be_checked_is_not_titled_as_a_violation() {
    let run = Repo::shop(Some("regexp:^sha-"))
        .against(
            &Hub::web(&["sha-1a1a1a1"]),
            "check --deploy-branch main --format github",
        )
        .run();
    assert_has(&run.stdout, "branch could not be told");
    assert_lacks(&run.stdout, "outside the policy");
}

#[test]
fn signatures_and_caches_get_no_bar() {
    let signatures = (0..5).map(|n| format!("sha256-{n:064}.sig"));
    let hub = Hub::web(
        &signatures
            .chain(["buildcache".into(), "main-1a1a1a1".into()])
            .collect::<Vec<_>>(),
    );
    let text = Repo::shop(Some(MAIN_ONLY))
        .against(&hub, "query shop")
        .run()
        .stdout;
    assert_eq!(
        text.lines().filter(|line| line.contains('█')).count(),
        1,
        "{text}"
    );
    assert_has(&text, "besides 6 signatures, attestations or caches");
}

#[test]
fn the_manuals_way_to_let_only_releases_deploy_works() {
    let policy = r#"deploy-branches = ["version"]"#;
    assert_has(&read_project_file("docs/configuration.md"), policy);
    let hub = Hub::web(&["v1.2.3", "main-1a1a1a1"]);
    for (filter, rules) in [
        ("regexp:^v", vec![]),
        ("regexp:^main-", vec!["wrong-branch"]),
    ] {
        let repo = Repo::shop(Some(filter));
        repo.write("would-deploy.toml", policy);
        assert_eq!(
            repo.against(&hub, CHECK).json().rows("findings", "rule"),
            rules
        );
    }
}

#[test]
fn the_last_line_does_not_deny_a_notice() {
    let old_name =
        read_project_file("tests/data/incident-anomaly.yaml").replace("newest-build", "latest");
    let run = Repo::new([("app.yaml", old_name)])
        .alone("check --offline")
        .run();
    assert_has(&run.stdout, "deprecated-setting");
    assert_has(&run.stdout, "Passed: no errors or warnings in 1 image.");
}
