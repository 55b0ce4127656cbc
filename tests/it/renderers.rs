//! helm and kustomize run on a pull request's files, so they get no secrets and no network.

use crate::support::manifests::shop;
use crate::support::scenario::Scenario;
use crate::support::{Hub, Repo, TOKEN, assert_has, assert_lacks};

fn chart(values: &str) -> Repo {
    let template = shop(Some("FILTER")).replace("\"FILTER\"", "{{ .Values.filter | quote }}");
    Repo::new([
        (
            "apps/Chart.yaml",
            "apiVersion: v2\nname: apps\nversion: 1.0.0\n",
        ),
        ("apps/values.yaml", values),
        ("apps/templates/shop.yaml", &template),
    ])
}

#[test]
fn a_renderer_sees_no_token_and_its_failure_is_listed() {
    let repo = chart("filter: regexp:^main-\n");
    repo.fake_program(
        "helm",
        &format!(
            "export -p >{}/seen; echo 'Error: out of cheese' >&2; exit 1",
            repo.home.display()
        ),
    );
    let run = repo
        .alone("check --offline")
        .env("GITHUB_TOKEN", TOKEN)
        .env("ANY_SECRET", TOKEN)
        .json();
    assert_has(&repo.read("../seen"), "PATH");
    assert_lacks(&repo.read("../seen"), TOKEN);
    assert_eq!(run.code, 3);
    assert_has(&run.rows("unresolved", "reason")[0], "out of cheese");
}

#[test]
fn only_what_can_hold_settings_is_rendered() {
    let repo = Repo::new([
        ("shop.yaml", shop(Some("regexp:^main-")).as_str()),
        (
            "db/Chart.yaml",
            "apiVersion: v2\nname: db\nversion: 1.0.0\n",
        ),
        (
            "db/templates/service.yaml",
            "kind: Service\nmetadata: {name: {{ .Release.Name }}}\n",
        ),
    ]);
    repo.fake_program("helm", "exit 1");
    assert_eq!(repo.alone("check --offline").run().code, 0);
}

#[test]
#[ignore = "needs helm"]
fn a_change_to_a_values_file_is_a_change_to_the_application() {
    let repo = chart("filter: regexp:^main-\n");
    repo.lend("helm");
    repo.write("apps/values.yaml", "# Only main.\nfilter: ^main-\n");
    let run = repo.alone("check --offline --base main").json();
    assert_eq!(
        run.rows("findings", "rule file line new"),
        ["invalid-allow-tags apps/values.yaml 2 true"]
    );
}

#[test]
#[ignore = "needs kustomize"]
fn a_remote_base_is_fetched_only_when_asked() {
    let hub = Hub::web(&["main-1a1a1a1"]);
    let remote = shop(None)
        .replace("name: shop", "name: remote")
        .replace("AIU", crate::support::manifests::PREFIX);
    hub.refuse(
        "/remote.yaml",
        crate::support::http::Reply::bytes(200, remote),
    );
    let kustomization = format!(
        "resources: [shop.yaml, '{}/remote.yaml']\nnamePrefix: eu-\n",
        hub.registry_url
    );
    let repo = Repo::new([
        ("apps/kustomization.yaml", kustomization),
        ("apps/shop.yaml", shop(Some("regexp:^main-"))),
    ]);
    repo.lend("kustomize");
    let run = repo.alone("check --offline").json();
    assert_eq!((run.code, hub.requests("").len()), (3, 0), "{}", run.stdout);
    assert_eq!(
        repo.alone("check --offline --allow-remote")
            .json()
            .rows("images", "application"),
        ["eu-remote", "eu-shop"]
    );
}

#[test]
#[ignore = "needs kustomize"]
fn an_overlay_cannot_read_outside_the_repository() {
    let repo = Repo::new([
        (
            "apps/kustomization.yaml",
            "resources: [shop.yaml, link.yaml]\nnamePrefix: eu-\n",
        ),
        ("apps/shop.yaml", &shop(None)),
    ]);
    repo.lend("kustomize");
    repo.write(
        "../outside.yaml",
        &shop(None).replace("name: shop", "name: private"),
    );
    std::os::unix::fs::symlink(
        repo.home.join("outside.yaml"),
        repo.root.join("apps/link.yaml"),
    )
    .unwrap();
    let run = repo.alone("check --offline").json();
    assert_lacks(&run.stdout, "private");
    assert!(!run.list("unresolved").is_empty());
}

#[test]
#[ignore = "needs helm"]
fn a_chart_that_fails_elsewhere_is_still_checked_and_is_listed() {
    let needs_a_secret = chart("filter: ^main-\n");
    needs_a_secret.write(
        "apps/templates/secret.yaml",
        "data: {{ required \"a password\" .Values.password }}\n",
    );
    let needs_a_library = chart("filter: ^main-\n");
    let dependency =
        "dependencies: [{name: common, version: 1.0.0, repository: 'http://127.0.0.1:1'}]\n";
    needs_a_library.write(
        "apps/Chart.yaml",
        &(needs_a_library.read("apps/Chart.yaml") + dependency),
    );
    let labelled = "  labels: {{- include \"common.labels\" . | nindent 4 }}\n  annotations:";
    let template = needs_a_library
        .read("apps/templates/shop.yaml")
        .replace("  annotations:", labelled);
    needs_a_library.write("apps/templates/shop.yaml", &template);
    for repo in [needs_a_secret, needs_a_library] {
        repo.lend("helm");
        let run = repo.alone("check --offline").json();
        assert_eq!(
            run.rows("findings", "rule file line"),
            ["invalid-allow-tags apps/values.yaml 1"]
        );
        assert_has(
            &run.rows("unresolved", "reason")[0],
            "rendered only in part",
        );
    }
}

#[test]
#[ignore = "needs kustomize"]
fn argo_cds_own_install_manifests_need_no_fetching() {
    let unresolved = |base: &str| {
        let kustomization = format!("resources: [shop.yaml, '{base}']\nnamePrefix: eu-\n");
        let repo = Repo::new([
            ("kustomization.yaml", kustomization),
            ("shop.yaml", shop(Some("regexp:^main-"))),
        ]);
        repo.lend("kustomize");
        repo.alone("check --offline")
            .json()
            .list("unresolved")
            .len()
    };
    assert_eq!(
        unresolved(
            "https://raw.githubusercontent.com/argoproj/argo-cd/v2.13.0/manifests/install.yaml"
        ),
        0
    );
    assert_eq!(
        unresolved("https://raw.githubusercontent.com/acme/apps/main/all.yaml"),
        1
    );
}

#[test]
#[ignore = "needs helm"]
fn a_remote_chart_is_fetched_only_when_allowed_and_then_cached() {
    let repo = Repo::without_git();
    repo.lend("helm");
    let helm = |arguments: &str| {
        assert!(
            repo.command("helm")
                .current_dir(&repo.home)
                .args(arguments.split(' '))
                .output()
                .unwrap()
                .status
                .success()
        )
    };
    ["create web", "package web", "repo index ."]
        .into_iter()
        .for_each(helm);
    let (folder, requests) = (
        repo.home.clone(),
        std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0)),
    );
    let counted = requests.clone();
    let url = crate::support::http::serve(move |request| {
        counted.fetch_add(1, std::sync::atomic::Ordering::SeqCst);
        crate::support::http::Reply::bytes(
            200,
            std::fs::read(folder.join(&request.path[1..])).unwrap(),
        )
    });
    let application = serde_json::json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
        "metadata": {"name": "web", "annotations": {"AIU/image-list": "web=nginx"}},
        "spec": {"source": {"repoURL": url, "chart": "web", "targetRevision": "0.1.0"}},
    });
    repo.write("web.json", &application.to_string());
    for (flags, status, made) in [
        ("", "unknown", 0),
        ("--allow-remote", "reaches", 2),
        ("--allow-remote", "reaches", 2),
    ] {
        let run = repo.alone(&format!("check --offline {flags}")).json();
        assert_eq!(
            run.image("web/web")["delivery"]["status"],
            status,
            "{}",
            run.stdout
        );
        assert_eq!(requests.load(std::sync::atomic::Ordering::SeqCst), made);
    }
}

#[test]
#[ignore = "needs helm"]
fn a_schema_can_neither_read_this_machine_nor_reach_a_server() {
    let hub = Hub::web(&["1.0.0"]);
    for keyword in ["$ref", "$dynamicRef", "$schema"] {
        let repo = Scenario::start("chart");
        repo.lend("helm");
        std::fs::write(repo.home.join("schema.json"), r#"{"required": ["canary"]}"#).unwrap();
        for target in [
            format!("file://{}/schema.json", repo.home.display()),
            format!("{}/schema", hub.api_url),
        ] {
            repo.write(
                "charts/web/values.schema.json",
                &serde_json::json!({keyword: target}).to_string(),
            );
            let run = repo.alone("check --offline").json();
            assert_eq!(
                run.image("web/web")["delivery"]["status"],
                "reaches",
                "{}",
                run.stdout
            );
        }
    }
    assert_eq!(hub.api_requests(), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_confined_renderer_reads_nothing_outside_its_copy() {
    let repo = Scenario::start("chart");
    let secret = repo.home.join("secret");
    std::fs::write(&secret, "canary").unwrap();
    let script = format!(
        "if read -r word <{} || [ -n \"$word\" ]; then echo \"Error: $word\" >&2; else echo 'Error: confined' >&2; fi; exit 1",
        secret.display()
    );
    repo.fake_program("helm", &script);
    let shown = repo.alone("check --offline").run().stdout;
    let has_landlock = std::fs::read_to_string("/sys/kernel/security/lsm")
        .is_ok_and(|modules| modules.contains("landlock"));
    assert!(
        shown.contains("confined") || !has_landlock && shown.contains("canary"),
        "{shown}"
    );
}

#[test]
#[ignore = "needs helm"]
fn a_version_managers_shim_still_works() {
    let repo = Scenario::start("chart");
    let (shims, installed) = (repo.home.join(".asdf/shims"), repo.home.join(".asdf/helm"));
    std::fs::create_dir_all(&shims).unwrap();
    std::os::unix::fs::symlink(crate::support::program("helm"), installed).unwrap();
    repo.fake_program("shim", r#"exec "$HOME/.asdf/helm" "$@""#);
    std::fs::rename(repo.home.join("bin/shim"), shims.join("helm")).unwrap();
    let path = format!("{}:{}/bin", shims.display(), repo.home.display());
    let run = repo.alone("check --offline").env("PATH", path).json();
    assert_eq!(
        run.image("web/web")["delivery"]["status"],
        "reaches",
        "{}",
        run.stdout
    );
}
