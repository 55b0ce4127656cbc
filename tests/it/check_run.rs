use std::collections::HashSet;

use crate::support::http::Reply;
use crate::support::manifests::{MAIN_ONLY, newest_build};
use crate::support::{Hub, Repo, Run, assert_has, assert_lacks};

fn post(hub: &Hub, applications: usize, filter: Option<&str>) -> (Repo, Run) {
    let repo = Repo::new([("README.md", "")]);
    let base = repo.git("rev-parse HEAD");
    let file = |number| {
        (
            format!("app{number}.yaml"),
            newest_build(&format!("app{number}"), "ghcr.io/acme/settlement", filter),
        )
    };
    let head = repo.commit((0..applications).map(file));
    let run = repo
        .against(hub, "check --post --at 2026-08-21")
        .on_pull_request(&base, &head)
        .run();
    (repo, run)
}

/// How many annotations the one check run has, and on how many files.
fn annotated(hub: &Hub) -> (usize, usize) {
    let state = hub.state();
    let [run] = state.check_runs.as_slice() else {
        panic!("{} check runs", state.check_runs.len())
    };
    let annotations = run["annotations"].as_array().unwrap();
    (
        annotations.len(),
        annotations
            .iter()
            .map(|annotation| annotation["path"].as_str())
            .collect::<HashSet<_>>()
            .len(),
    )
}

#[test]
fn the_conclusion_is_the_verdict() {
    for (filter, conclusion) in [(Some(MAIN_ONLY), "success"), (None, "failure")] {
        let hub = Hub::incident();
        let (repo, _) = post(&hub, 1, filter);
        let run = &hub.state().check_runs[0];
        assert_eq!(
            [&run["name"], &run["conclusion"], &run["head_sha"]],
            ["would-deploy", conclusion, &repo.git("rev-parse HEAD")]
        );
    }
}

#[test]
fn an_unknown_pick_fails_the_run() {
    let hub = Hub::web(&["main-1a1a1a1"]);
    assert_eq!(post(&hub, 1, Some(MAIN_ONLY)).1.code, 3);
    assert_eq!(hub.state().check_runs[0]["conclusion"], "failure");
}

#[test]
fn two_hundred_findings_fit_within_the_limits() {
    let hub = Hub::incident();
    let (_, run) = post(&hub, 200, None);
    assert_eq!(
        (run.code, run.stderr.as_str(), annotated(&hub)),
        (1, "", (200, 200))
    );
    assert_has(
        hub.state().check_runs[0]["output"]["summary"]
            .as_str()
            .unwrap(),
        "and 193 more",
    );
}

#[test]
fn a_write_is_repeated_only_if_it_did_not_arrive() {
    for has_arrived in [true, false] {
        let (hub, mut failed) = (Hub::incident(), HashSet::new());
        hub.intercept(move |request, usual| {
            if request.method == "GET" || !failed.insert(request.method.clone()) {
                return usual();
            }
            if has_arrived {
                usual().cut()
            } else {
                Reply::error(502, "Bad Gateway")
            }
        });
        let (_, run) = post(&hub, 60, None);
        assert_eq!(
            (run.stderr.as_str(), annotated(&hub)),
            ("", (60, 60)),
            "arrived: {has_arrived}"
        );
    }
}

#[test]
fn a_fork_gets_workflow_commands_and_the_same_verdict() {
    let hub = Hub::incident();
    hub.refuse(
        "/check-runs",
        Reply::error(403, "Resource not accessible by integration"),
    );
    let (repo, run) = post(&hub, 1, None);
    assert_eq!(run.code, 1);
    assert_has(&run.stdout, "::error file=app0.yaml,line=8,");
    assert_has(&run.stderr, "`checks: write`");
    assert_has(&repo.read("../summary.md"), "develop-71ce7d9");
    assert_lacks(&post(&Hub::incident(), 1, None).1.stdout, "::error");
}
