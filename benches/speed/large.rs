//! Large repositories and dumps for the benchmark.

use std::fmt::Write;
use std::fs::File;

use serde_json::json;

use crate::support::manifests::MAIN_ONLY;
use crate::support::{Repo, program};

/// A program and its arguments.
type Command = Vec<String>;

fn application(number: usize, path: &str, annotation: &str) -> (String, String) {
    let text = format!(
        "\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: app{number}
  namespace: argocd
  annotations:
    AIU/image-list: web=ghcr.io/acme/web{}
    AIU/web.update-strategy: newest-build
    AIU/web.allow-tags: '{MAIN_ONLY}'
    AIU/write-back-method: git
    {annotation}
spec:
  destination: {{namespace: app{number}}}
  source: {{repoURL: https://github.com/acme/deploy, targetRevision: main, path: {path}}}
",
        number % 200
    );
    (format!("apps/{number}.yaml"), text)
}

fn overrides(number: usize, tag: &str) -> String {
    let image = format!("ghcr.io/acme/web{}", number % 200);
    format!(
        "helm:\n  parameters:\n  - {{name: image.repository, value: {image}}}\n  - {{name: image.tag, value: {tag}}}\n"
    )
}

/// An Application whose tag git holds.
pub fn set_to(number: usize, tag: &str) -> [(String, String); 3] {
    let folder = format!("chart{number}");
    [
        application(number, &folder, ""),
        (
            format!("{folder}/Chart.yaml"),
            "apiVersion: v2\nname: web\nversion: 1.0.0\n".to_owned(),
        ),
        (
            format!("{folder}/.argocd-source-app{number}.yaml"),
            overrides(number, tag),
        ),
    ]
}

fn command(line: &str) -> Command {
    line.split(' ').map(str::to_owned).collect()
}

/// With the bare render of each Application. The charts are those of `helm create`.
pub fn charts() -> (Repo, Vec<Command>) {
    let key = "AIU/web.helm.image-name: image.repository";
    let repo = Repo::new((0..200).map(|n| application(n, &format!("chart{}", n % 20), key)));
    repo.lend("helm");
    for chart in 0..20 {
        assert!(
            repo.command(program("helm"))
                .args(["create", &format!("chart{chart}")])
                .output()
                .unwrap()
                .status
                .success()
        );
    }
    repo.commit((0..200).map(|n| {
        (
            format!("chart{}/.argocd-source-app{n}.yaml", n % 20),
            overrides(n, "main-1a1a1a1"),
        )
    }));
    (
        repo,
        (0..200)
            .map(|n| command(&format!("helm template app{n} chart{}", n % 20)))
            .collect(),
    )
}

pub fn overlays() -> (Repo, Vec<Command>) {
    let keys = "AIU/write-back-target: kustomization\n    AIU/web.kustomize.image-name: web";
    let repo = Repo::new((0..200).map(|n| application(n, &format!("overlay{n}"), keys)));
    repo.lend("kustomize");
    let deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {template: {spec: {containers: [{name: web, image: web}]}}}\n";
    for base in 0..20 {
        repo.write(
            &format!("base{base}/kustomization.yaml"),
            "resources: [deployment.yaml]\n",
        );
        repo.write(&format!("base{base}/deployment.yaml"), deployment);
    }
    let overlay = |n: usize| {
        format!(
            "resources: [../base{}]\nimages:\n- {{name: web, newName: ghcr.io/acme/web{n}}}\n",
            n % 20
        )
    };
    repo.commit((0..200).map(|n| (format!("overlay{n}/kustomization.yaml"), overlay(n))));
    (
        repo,
        (0..200)
            .map(|n| command(&format!("kustomize build overlay{n}")))
            .collect(),
    )
}

/// 400 Applications, and a week in which the controller made 50 commits for each, the last to `pick`.
pub fn with_history(pick: &str) -> Repo {
    let repo = Repo::new((0..400).map(|n| application(n, &format!("chart{n}"), "")));
    let chart = "apiVersion: v2\nname: web\nversion: 1.0.0\n";
    repo.commit((0..400).map(|n| (format!("chart{n}/Chart.yaml"), chart)));
    repo.redate("2026-08-01T00:00:00Z", "charts");
    let start = "2026-08-15T00:00:00Z"
        .parse::<jiff::Timestamp>()
        .unwrap()
        .as_second();
    let mut stream = String::new();
    for commit in 0..20_000 {
        let (n, time) = (commit % 400, start + 20 * commit as i64);
        let text = overrides(
            n,
            &if commit < 19_600 {
                format!("main-a{commit:06}")
            } else {
                pick.to_owned()
            },
        );
        let parent = if commit == 0 {
            "from refs/heads/main^0\n"
        } else {
            ""
        };
        let header = format!(
            "commit refs/heads/main\ncommitter test <test@example.com> {time} +0000\ndata 6\nupdate\n{parent}"
        );
        writeln!(
            stream,
            "{header}M 644 inline chart{n}/.argocd-source-app{n}.yaml\ndata {}\n{text}",
            text.len()
        )
        .unwrap();
    }
    repo.write("../commits", &stream);
    let mut import = repo.command(program("git"));
    import
        .args(["fast-import", "--quiet"])
        .stdin(File::open(repo.home.join("commits")).unwrap());
    assert!(import.status().unwrap().success());
    repo.git("reset --hard");
    repo
}

/// `../dump.json` and `../dump.yaml`, of 50 MB each.
pub fn write_dumps(repo: &Repo, tag: &str) {
    let environment: Vec<_> = (0..60)
        .map(|n| json!({"name": format!("SETTING_{n}"), "value": "a value of some length"}))
        .collect();
    let (mut items, mut yaml) = (Vec::new(), "apiVersion: v1\nitems:\n".to_owned());
    let settings: String = (0..60)
        .map(|n| format!("      - name: SETTING_{n}\n        value: a value of some length\n"))
        .collect();
    for pod in 0.. {
        let (namespace, image) = (
            format!("app{}", pod % 400),
            format!("ghcr.io/acme/web{}:{tag}", pod % 200),
        );
        if items.len() < 15_000 {
            let spec = json!({"containers": [{"image": image, "env": environment}]});
            items.push(json!({"kind": "Pod", "metadata": {"name": format!("web-{pod}"), "namespace": namespace}, "spec": spec}).to_string());
        } else if yaml.len() >= 50_000_000 {
            break;
        }
        if yaml.len() < 50_000_000 {
            write!(yaml, "- kind: Pod\n  metadata:\n    name: web-{pod}\n    namespace: {namespace}\n  spec:\n    containers:\n    - image: {image}\n      env:\n{settings}").unwrap();
        }
    }
    let json = format!("{{\"items\": [{}], \"kind\": \"List\"}}", items.join(",\n"));
    assert!(json.len() >= 50_000_000, "{}", json.len());
    repo.write("../dump.json", &json);
    repo.write("../dump.yaml", &(yaml + "kind: List\n"));
}
