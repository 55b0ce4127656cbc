//! Runs each rule's faulty and repaired sample, just as `explain` prints them, and tries the edit that it offers.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use regex::Regex;

use crate::support::package::daily;
use crate::support::{Hub, Repo, Run};

/// Only a render shows these faults.
const NEED_HELM: [&str; 4] = [
    "image-not-live",
    "write-has-no-effect",
    "write-breaks-image",
    "write-reaches-others",
];

const APPLICATION: &str = "\
apiVersion: argoproj.io/v1alpha1
kind: Application
spec:
  source: {repoURL: https://github.com/acme/deploy, targetRevision: main, path: charts/web}
metadata:
  name: web
  namespace: argocd
  annotations:
";
const CHART: [(&str, &str); 3] = [
    (
        "charts/web/Chart.yaml",
        "{apiVersion: v2, name: web, version: 1.0.0}",
    ),
    (
        "charts/web/values.yaml",
        "image: {repository: ghcr.io/acme/web, tag: 1.0.0}",
    ),
    (
        "charts/web/templates/pod.yaml",
        "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  containers:\n    - name: web\n      \
         image: '{{ .Values.image.repository }}:{{ .Values.image.tag }}'\n",
    ),
];

fn files(sample: &str) -> BTreeMap<String, String> {
    let mut files: BTreeMap<String, String> =
        CHART.map(|(path, text)| (path.into(), text.into())).into();
    let mut parts = sample.split("# File: ");
    let annotations: String = parts
        .next()
        .unwrap()
        .lines()
        .map(|line| format!("    {line}\n"))
        .collect();
    files.insert(
        "apps/web.yaml".into(),
        format!("{APPLICATION}{annotations}"),
    );
    files.extend(
        parts
            .map(|part| part.split_once('\n').unwrap())
            .map(|(path, text)| (path.into(), text.into())),
    );
    files
}

/// With `fixes`, it runs `fix` first. `None` if that edits nothing.
fn perform(sample: &str, with_helm: bool, fixes: bool) -> Option<Run> {
    let comment = |start: &str| sample.lines().find_map(|line| line.strip_prefix(start));
    let mut arguments = comment("# Run: would-deploy ")
        .unwrap_or("check")
        .to_owned();
    let base = Regex::new(r"(?m): .* # was (.*)$")
        .unwrap()
        .replace_all(sample, ": $1");
    let repo = Repo::new(files(&base));
    if base != sample {
        repo.git("checkout -b change");
        repo.commit(files(sample));
        arguments += " --base main";
        // A change to a chart that nothing can render is incomplete.
        if !with_helm {
            arguments += " --allow-incomplete";
        }
    }
    if with_helm {
        repo.lend("helm");
    }
    // An edit that selects another tag is made only with a registry to try it on.
    let tags = comment("# Tags: ").or(fixes.then_some("1.0.0 1.1.0 main-1111111"));
    let mut pushes = daily(
        &tags
            .unwrap_or("1.0.0")
            .split(' ')
            .map(|tag| tag.replace('@', " @") + if tag.contains('@') { "T00:00:00Z" } else { "" })
            .collect::<Vec<_>>(),
    );
    for push in &mut pushes {
        push.pushed = push.builds["linux/amd64"]
            .as_str()
            .unwrap()
            .parse()
            .unwrap();
    }
    let hub = Hub::new([("acme/web", pushes)]);
    let run = |arguments: &str| match tags {
        Some(_) => repo.against(&hub, &format!("{arguments} --at 2026-08-21")),
        None => repo.alone(&format!("{arguments} --offline")),
    };
    if fixes {
        run(&arguments.replacen("check", "fix", 1)).run();
    }
    (!fixes || !repo.git("status --porcelain").is_empty()).then(|| run(&arguments).json())
}

fn run_all(with_helm: bool) {
    let page = Repo::without_git()
        .alone("explain --format markdown")
        .run()
        .stdout;
    let sections: Vec<&str> = page.split("\n## ").skip(1).collect();
    assert!(sections.len() >= 40);
    let edits = AtomicUsize::new(0);
    let complaint = |section: &&str| {
        let rule = section.lines().next().unwrap();
        let blocks: Vec<&str> = section
            .split("```yaml\n")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap())
            .collect();
        let [faulty, repaired] =
            [blocks[0], blocks[1]].map(|sample| perform(sample, with_helm, false).unwrap());
        if let Some(fixed) = perform(blocks[0], with_helm, true) {
            edits.fetch_add(1, Ordering::Relaxed);
            let is_clean = fixed.findings(rule).is_empty()
                && fixed.code == 0
                && fixed.json["summary"]["warnings"] == 0;
            let workloads = fixed.list("images").iter().flat_map(|image| {
                image["delivery"]["workloads"]
                    .as_array()
                    .into_iter()
                    .flatten()
            });
            let keeps_repository = workloads
                .filter_map(|workload| workload["after"].as_str())
                .all(|after| after.starts_with("ghcr.io/acme/"));
            if !is_clean || !keeps_repository {
                return Some(format!("{rule}, after its edit: {}", fixed.stdout));
            }
        }
        let is_found = !faulty.findings(rule).is_empty() || !with_helm && NEED_HELM.contains(&rule);
        let summary = &repaired.json["summary"];
        let is_cleared =
            repaired.findings(rule).is_empty() && repaired.code == 0 && summary["warnings"] == 0;
        let said = [faulty, repaired].map(|run| {
            [
                run.rows("findings", "rule message"),
                run.rows("unresolved", "reason"),
            ]
        });
        (!is_found || !is_cleared).then(|| format!("{rule}: {said:?}"))
    };
    assert_eq!(
        sections
            .par_iter()
            .filter_map(complaint)
            .collect::<Vec<_>>(),
        [""; 0]
    );
    assert!(edits.into_inner() >= 3, "hardly any edit was tried");
}

#[test]
fn each_faulty_sample_raises_its_rule_and_each_repaired_one_is_clean() {
    run_all(false);
}

#[test]
#[ignore = "needs helm"]
fn so_they_are_when_the_chart_is_rendered() {
    run_all(true);
}
