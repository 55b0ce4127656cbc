use insta::assert_snapshot;
use serde_json::json;

use crate::support::http::Reply;
use crate::support::manifests::newest_build;
use crate::support::{Hub, Repo, Run, assert_has};

const MARKER: &str = "<!-- would-deploy:report -->";

fn post(repo: &Repo, hub: &Hub) -> Run {
    repo.against(hub, "report --at 2026-08-21 --post")
        .env("GITHUB_REPOSITORY", "acme/deploy")
        .run()
}

#[test]
fn replay_shows_when_each_image_left_main() {
    let (repo, hub) = (Repo::incident(None), Hub::incident());
    let arguments = "report --at 2026-08-21 --since 15h --deploy-branch main";
    for format in ["text", "markdown"] {
        assert_snapshot!(
            format!("incident_{format}"),
            repo.against(&hub, &format!("{arguments} --format {format}"))
                .run()
                .shown()
        );
    }
    let run = repo.against(&hub, arguments).json();
    let history = |name: &str| {
        let change = |change: &serde_json::Value| {
            format!(
                "{} {}",
                &change["at"].as_str().unwrap()[11..16],
                change["tag"].as_str().unwrap()
            )
        };
        run.image(name)["history"]
            .as_array()
            .unwrap()
            .iter()
            .map(change)
            .collect::<Vec<_>>()
    };
    assert_eq!(
        history("settlement/backend"),
        ["09:54 main-32e4b43", "10:42 develop-71ce7d9"]
    );
    assert_eq!(
        history("settlement/frontend"),
        [
            "09:55 main-32e4b43",
            "15:48 develop-1b98e6f",
            "17:46 develop-c74e827"
        ]
    );
    assert_eq!(history("anomaly/worker"), ["09:53 main-32e4b43"]);
}

#[test]
fn without_push_times_there_is_a_pick_but_no_replay() {
    let run = Repo::shop(None)
        .against(&Hub::web(&["main-1a1a1a1"]), "report")
        .without_token()
        .json();
    assert_eq!((run.code, run.picks()), (0, vec!["main-1a1a1a1"]));
    assert_eq!(
        json!([
            run.image("shop/web")["history"],
            run.image("shop/web")["replay"]["status"]
        ]),
        json!([null, "unknown"])
    );
}

#[test]
fn only_our_own_open_issue_is_edited() {
    let (repo, hub) = (Repo::incident(None), Hub::incident());
    let issue = |number: usize, login: &str, state: &str, body: &str| {
        let mut issue = crate::support::records::issue(number, login, body);
        issue["state"] = state.into();
        issue
    };
    let others = [
        issue(1, "stranger", "open", MARKER),
        issue(2, "github-actions[bot]", "closed", MARKER),
        issue(3, "github-actions[bot]", "open", "Another workflow's"),
    ];
    hub.state().issues.extend(others.clone());
    assert_eq!(post(&repo, &hub).code, 0);
    repo.commit([(
        "apps/later.yaml",
        newest_build("later", "ghcr.io/acme/settlement", None),
    )]);
    assert_eq!(post(&repo, &hub).code, 0);
    let issues = &hub.state().issues;
    assert_eq!((issues.len(), &issues[..3]), (4, &others[..]));
    assert_has(issues[3]["body"].as_str().unwrap(), "later/web");
}

#[test]
fn a_lost_reply_does_not_open_a_second_issue() {
    let hub = Hub::incident();
    hub.intercept(|request, usual| {
        if request.method == "POST" {
            usual().cut()
        } else {
            usual()
        }
    });
    assert_eq!(
        (
            post(&Repo::incident(None), &hub).code,
            hub.state().issues.len()
        ),
        (0, 1)
    );
}

#[test]
fn an_oversized_issue_keeps_the_worst_rows_whole() {
    let file = |number: usize| {
        let filter = Some("regexp:^main-").filter(|_| number != 399);
        (
            format!("{number}.yaml"),
            newest_build(&format!("app{number}"), "ghcr.io/acme/settlement", filter),
        )
    };
    let (repo, hub) = (Repo::new((0..800).map(file)), Hub::incident());
    let run = repo
        .against(&hub, "report --at 2026-08-21 --post --details")
        .env("GITHUB_REPOSITORY", "acme/deploy")
        .run();
    assert_eq!(run.code, 0);
    let body = hub.state().issues[0]["body"].as_str().unwrap().to_owned();
    let (actions, deployments) = body.split_once("### Deployments").unwrap();
    assert_has(actions, "app399/web");
    let rows: Vec<&str> = deployments
        .lines()
        .filter(|line| line.contains("/web"))
        .collect();
    assert!(
        rows.len() > 100
            && rows
                .iter()
                .filter(|row| row.starts_with('|'))
                .all(|row| row.ends_with("`replay` |"))
    );
    assert_has(deployments, " more rows left out");
}

#[test]
fn a_refused_issue_names_the_permission() {
    let hub = Hub::incident();
    hub.refuse(
        "/issues",
        Reply::error(403, "Resource not accessible by integration"),
    );
    let run = post(&Repo::incident(None), &hub);
    assert_eq!(run.code, 2);
    assert_has(&run.stderr, "`issues: write`");
    assert_has(&run.stdout, "develop-71ce7d9");
}

#[test]
fn an_apps_token_finds_its_own_issue() {
    let (repo, hub) = (Repo::incident(None), Hub::incident());
    hub.state()
        .issues
        .push(crate::support::records::issue(1, "deploy-bot[bot]", MARKER));
    assert_eq!((post(&repo, &hub).code, hub.state().issues.len()), (0, 1));
}
