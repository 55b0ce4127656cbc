//! A fault is either overcome or gives `unknown`. It never gives an older tag.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::json;

use crate::support::http::Reply;
use crate::support::manifests::MAIN_ONLY;
use crate::support::{Hub, Repo, Run, assert_has};

const WINNER: &str = "main-2b2b2b2";

fn hub() -> Hub {
    Hub::web(&["main-1a1a1a1", WINNER])
}

fn check(hub: &Hub) -> Run {
    Repo::shop(Some(MAIN_ONLY)).against(hub, "check").json()
}

/// Spoils the first `times` replies on each path that holds `part`.
fn spoil(
    hub: &Hub,
    part: &'static str,
    times: usize,
    how: impl Fn(Reply) -> Reply + Send + 'static,
) {
    let mut seen: HashMap<String, usize> = HashMap::new();
    hub.intercept(move |request, usual| {
        let count = seen
            .entry(request.path.clone())
            .and_modify(|count| *count += 1)
            .or_insert(1);
        if request.path.contains(part) && *count <= times {
            how(usual())
        } else {
            usual()
        }
    });
}

#[test]
fn every_request_to_either_client_is_tried_again() {
    let ghcr_limit = json!({"errors": [{"code": "TOOMANYREQUESTS", "message": "retry-after: 1.1ms, allowed: 44000/minute"}]});
    for fault in [
        Some(Reply::error(500, "internal error")),
        Some(Reply::bytes(502, "<html>Bad Gateway</html>")),
        Some(Reply::json(429, &ghcr_limit)),
        Some(Reply::error(403, "You have exceeded a secondary rate limit").with("retry-after", 0)),
        None,
    ] {
        let (hub, name) = (hub(), format!("{fault:?}"));
        spoil(&hub, "", 1, move |usual| {
            fault.clone().unwrap_or_else(|| usual.cut())
        });
        let run = check(&hub);
        assert_eq!(
            (run.picks(), &run.image("shop/web")["pick"]["search"]),
            (vec![WINNER], &json!("bounded")),
            "{name}"
        );
    }
}

#[test]
fn a_read_survives_six_failures() {
    let hub = hub();
    spoil(&hub, "/tags/", 6, |_| Reply::error(503, "unavailable"));
    assert_eq!(check(&hub).picks(), [WINNER]);
}

#[test]
fn a_stalled_request_is_given_up_and_sent_again() {
    let hub = hub();
    spoil(&hub, "/tags/", 1, |usual| Reply {
        delay: Duration::from_secs(3600),
        ..usual
    });
    assert_eq!(
        (check(&hub).picks(), hub.requests("/tags/").len()),
        (vec![WINNER], 2)
    );
}

#[test]
fn an_exhausted_quota_falls_back_to_the_registry() {
    let (hub, reset) = (hub(), jiff::Timestamp::now().as_second() + 3600);
    for route in ["/users/", "/orgs/"] {
        hub.refuse(
            route,
            Reply::error(403, "API rate limit exceeded")
                .with("x-ratelimit-remaining", 0)
                .with("x-ratelimit-reset", reset),
        );
    }
    let run = check(&hub);
    assert_eq!(
        (run.code, run.picks(), hub.api_requests()),
        (0, vec![WINNER], 2)
    );
    assert_has(&run.json["notes"].to_string(), "rate limit");
}

#[track_caller]
fn assert_unknown(hub: &Hub, cause: &str) {
    let run = check(hub);
    assert_eq!((run.code, run.picks()), (3, vec!["unknown"]));
    assert_has(run.reason(), cause);
}

#[test]
fn a_winner_that_cannot_be_read_is_unknown() {
    for (reply, cause) in [
        (Reply::error(404, "manifest unknown"), "HTTP 404"),
        (
            Reply::error(429, "slow down").with("retry-after", 3600),
            "rate limit",
        ),
        (
            Reply::bytes(200, vec![b' '; 17 << 20]),
            "larger than 16 MiB",
        ),
        (
            Reply::bytes(307, "").with("location", WINNER),
            "redirects without end",
        ),
    ] {
        let hub = hub();
        hub.refuse(WINNER, reply);
        assert_unknown(&hub, cause);
    }
}

#[test]
fn content_that_does_not_match_its_digest_is_not_believed() {
    let hub = hub();
    spoil(&hub, "/acme/web/sha256:", usize::MAX, |usual| Reply {
        body: String::from_utf8(usual.body)
            .unwrap()
            .replace("2026", "2020")
            .into(),
        ..usual
    });
    assert_unknown(&hub, "does not match its digest");
}

#[test]
fn a_list_of_tags_that_never_ends_is_refused() {
    let hub = hub();
    spoil(&hub, "/tags/", usize::MAX, |usual| {
        usual.with("link", r#"<?last=main-1a1a1a1>; rel="next""#)
    });
    assert_unknown(&hub, "repeats itself");
}

#[test]
fn an_interrupt_leaves_the_old_file_whole() {
    let (repo, hub) = (Repo::shop(Some(MAIN_ONLY)), hub());
    repo.commit([("snapshot.json", "old")]);
    let (asked, has_asked) = std::sync::mpsc::channel();
    hub.intercept(move |_, usual| {
        let _ = asked.send(());
        Reply {
            delay: Duration::from_secs(3600),
            ..usual()
        }
    });
    let mut child = repo
        .against(&hub, "snapshot --output snapshot.json")
        .command
        .spawn()
        .unwrap();
    has_asked.recv().unwrap();
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status()
        .unwrap();
    assert_eq!(
        (child.wait().unwrap().code(), repo.git("status --porcelain")),
        (Some(130), String::new())
    );
}

#[test]
fn a_proxy_is_honoured() {
    let hub = hub();
    let repo = Repo::without_git();
    // The stand-in answers by path, so as a proxy it answers for any host.
    let arguments = "query registry.invalid/acme/web --update-strategy alphabetical --registry registry.invalid=http://registry.invalid";
    assert_eq!(
        repo.against(&hub, arguments)
            .env("HTTP_PROXY", &hub.registry_url)
            .json()
            .picks(),
        [WINNER]
    );
    assert_eq!(hub.requests("/tags/")[0].header("host"), "registry.invalid");
}

#[test]
fn a_full_page_without_a_link_is_not_taken_for_the_last() {
    let mut tags: Vec<String> = (0..1000).map(|number| format!("old-{number}")).collect();
    tags.push("main-1a1a1a1".into());
    let hub = Hub::web(&tags);
    hub.intercept(|_, usual| {
        let mut reply = usual();
        reply.headers.retain(|(name, _)| *name != "link");
        reply
    });
    let repo = Repo::shop(Some("regexp:^main-"));
    assert_eq!(
        repo.against(&hub, "check").without_token().json().picks(),
        ["main-1a1a1a1"]
    );
}
