//! Prints the table of docs/performance.md. Peak memory comes from GNU `time`, which must be on PATH.

#[path = "../../tests/support/mod.rs"]
mod support;

mod large;
mod tls;

use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use support::manifests::{MAIN_ONLY, newest_build};
use support::package::{Package, busy, daily, newest};
use support::{Hub, Invocation, Repo};

const RUNS: usize = 3;
const LATENCY: Duration = Duration::from_millis(100);
/// The controller's default limit, in requests a second.
const CONTROLLER_RATE: usize = 20;

struct Measured {
    seconds: f64,
    megabytes: f64,
    requests: usize,
    api_requests: usize,
}

impl Measured {
    fn round_trips(&self) -> String {
        format!("{:.1} round trips", self.seconds / LATENCY.as_secs_f64())
    }

    fn traffic(&self) -> String {
        format!("{} requests, {}", self.requests, self.round_trips())
    }

    fn resources(&self) -> String {
        format!("{:.2} s, {:.0} MB", self.seconds, self.megabytes)
    }
}

/// The median of a few runs. Each must give `pick` for every image, since a wrong answer's speed means nothing.
fn measure<'a>(
    repo: &Repo,
    hub: &Hub,
    pick: &str,
    invocation: impl Fn() -> Invocation<'a>,
) -> Measured {
    let once = |_| {
        hub.state().requests.clear();
        let (memory, result) = (repo.home.join("memory"), repo.home.join("result.json"));
        let inner = invocation()
            .arg("--format=json")
            .arg(format!("--output={}", result.display()))
            .command;
        let mut timed = repo.command(support::program("time"));
        timed
            .args(["--quiet", "--format=%M", "--output"])
            .arg(&memory)
            .arg(inner.get_program())
            .args(inner.get_args());
        timed.envs(
            inner
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        let started = Instant::now();
        timed.status().unwrap();
        let seconds = started.elapsed().as_secs_f64();

        let mut json: serde_json::Value = serde_json::from_str(&repo.read(result)).unwrap();
        if json["images"].is_null() {
            json["images"] = serde_json::json!([]);
        }
        let mut picks: Vec<String> = support::Run {
            json,
            ..Default::default()
        }
        .picks()
        .into_iter()
        .map(Into::into)
        .collect();
        picks.dedup();
        assert_eq!(picks.join(" "), pick);
        let megabytes = repo.read(memory).trim().parse::<f64>().unwrap() / 1000.0;
        let requests = hub.state().requests.len();
        Measured {
            seconds,
            megabytes,
            requests,
            api_requests: hub.api_requests(),
        }
    };
    let mut runs: Vec<Measured> = (0..RUNS).map(once).collect();
    runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    runs.swap_remove(RUNS / 2)
}

/// Packages that all hold the same builds, and the tag that `MAIN_ONLY` picks from them.
fn hub(packages: usize, builds: usize, minutes_apart: i64, latency: Duration) -> (Hub, String) {
    let (hub, pushes) = (Hub::web(&[""; 0]), busy(builds, minutes_apart));
    let package = Arc::new(Package::new(&pushes));
    hub.state().packages = (0..packages)
        .map(|number| (format!("acme/web{number}"), package.clone()))
        .collect();
    hub.state().latency = latency;
    (hub, newest(&pushes, "main").to_owned())
}

fn repo(applications: usize, packages: usize, filter: Option<&str>) -> Repo {
    let image = |number: usize| format!("ghcr.io/acme/web{}", number % packages);
    Repo::new((0..applications).map(|n| {
        (
            format!("apps/{n}.yaml"),
            newest_build(&format!("app{n}"), &image(n), filter),
        )
    }))
}

/// The controller pings, signs in, lists tags by the hundred, and makes four requests for each buildx tag.
fn baseline(packages: usize, tags: usize) -> String {
    let requests = packages * (2 + tags.div_ceil(100) + 4 * tags);
    format!("{requests} requests, {} s", requests / CONTROLLER_RATE)
}

fn row(work: &str, measured: &str, limit: &str, baseline: &str) {
    println!("| {work} | {measured} | {limit} | {baseline} |");
}

fn one_package() {
    let ((hub, pick), repo) = (hub(1, 2000, 95, LATENCY), repo(1, 1, Some(MAIN_ONLY)));
    repo.against(&hub, "check --exhaustive").run();
    for (work, flags, limit) in [
        ("2,000 tags, both picks, cold", "--no-cache", "60, 6"),
        (
            "The same, `--exhaustive`, cold",
            "--exhaustive --no-cache",
            "8,100, 200",
        ),
        ("The same, `--exhaustive`, warm", "--exhaustive", "80, 20"),
    ] {
        let measured = measure(&repo, &hub, &pick, || {
            repo.against(&hub, &format!("check {flags}"))
        });
        row(work, &measured.traffic(), limit, &baseline(1, 2000));
    }
}

fn over_https() {
    let ((hub, pick), repo) = (hub(1, 2000, 95, LATENCY), repo(1, 1, Some(MAIN_ONLY)));
    let (address, certificate) = tls::in_front_of(&hub.registry_url, &repo);
    for (work, flags, limit) in [
        ("2,000 tags over HTTPS and HTTP/2, cold", "", "60, 7"),
        ("The same, `--exhaustive`", "--exhaustive", "8,100, 200"),
    ] {
        let measured = measure(&repo, &hub, &pick, || {
            repo.against(&hub, &format!("check --no-cache {flags}"))
                .arg(format!("--registry=ghcr.io={address}"))
                .env("SSL_CERT_FILE", &certificate)
        });
        row(work, &measured.traffic(), limit, &baseline(1, 2000));
    }
}

fn whereabouts() {
    let hub = Hub::web(&[""; 0]);
    let (mut files, mut commit) = (Vec::new(), String::new());
    for service in 0..40 {
        let hashes: Vec<String> = (0..300)
            .map(|build| format!("a{service:02}b{build:03}"))
            .collect();
        let tags: Vec<String> = hashes.iter().map(|hash| format!("main-{hash}")).collect();
        hub.state().packages.insert(
            format!("acme/web{service}"),
            Arc::new(Package::new(&daily(&tags))),
        );
        files.extend(
            (0..3).flat_map(|stage| large::set_to(service + 200 * stage, &tags[299 - 2 * stage])),
        );
        commit.clone_from(&hashes[296]);
        hub.state()
            .branches
            .insert(format!("acme/web{service} main"), hashes);
    }
    hub.state().latency = LATENCY;
    let repo = Repo::new(files);
    let measured = measure(&repo, &hub, "main-a39b299", || {
        repo.against(&hub, &format!("where {commit} --no-cache"))
    });
    assert_eq!(
        repo.read("../result.json")
            .matches(r#""answer": "included""#)
            .count(),
        2
    );
    let figures = format!(
        "{} comparisons, {}",
        hub.requests("/compare/").len(),
        measured.round_trips()
    );
    row(
        "`where` over 120 Applications on 40 packages of 300 builds",
        &figures,
        "15 round trips",
        "–",
    );
}

fn keep() {
    let tags: Vec<String> = (0..2000).map(|build| format!("main-b{build:06}")).collect();
    let (hub, package) = (Hub::web(&[""; 0]), Arc::new(Package::new(&daily(&tags))));
    hub.state().packages = (0..200)
        .map(|number| (format!("acme/web{number}"), package.clone()))
        .collect();
    let repo = Repo::new((0..200).flat_map(|number| large::set_to(number, &tags[1998])));
    repo.fake_program("helm", "echo 'kind: ConfigMap'");
    let measured = measure(&repo, &hub, "", || repo.against(&hub, "keep --no-cache"));
    assert_eq!(
        repo.read("../result.json").matches(r#""reasons""#).count(),
        400
    );
    let figures = format!(
        "{} pages of versions, {} manifests; {}",
        hub.requests("/versions").len(),
        hub.requests("/manifests/").len(),
        measured.resources()
    );
    row(
        "`keep` on 200 packages of 2,000 tags, no latency",
        &figures,
        "4,000 pages, 300 MB",
        "–",
    );
}

/// As with an App's token, or any other registry.
fn without_push_times() {
    let (hub, filtered) = hub(1, 2000, 95, LATENCY);
    let unfiltered = newest(&busy(2000, 95), "").to_owned();
    for (work, filter, pick, flags) in [
        (
            "2,000 tags without push times, 200 admitted, cold",
            Some(MAIN_ONLY),
            &filtered,
            "--no-cache",
        ),
        (
            "The same with no filter, cold",
            None,
            &unfiltered,
            "--no-cache",
        ),
        ("The same with no filter, warm", None, &unfiltered, ""),
    ] {
        let repo = repo(1, 1, filter);
        let check = || {
            repo.against(&hub, &format!("check {flags}"))
                .without_token()
        };
        if flags.is_empty() {
            check().run();
        }
        let measured = measure(&repo, &hub, pick, check);
        row(work, &measured.traffic(), "–", &baseline(1, 2000));
    }
}

fn fleet() {
    let ((hub, pick), repo) = (hub(200, 100, 95, LATENCY), repo(400, 200, Some(MAIN_ONLY)));
    let measured = measure(&repo, &hub, &pick, || {
        repo.against(&hub, "check --no-cache")
    });
    let figures = format!(
        "{} API requests, {}",
        measured.api_requests,
        measured.round_trips()
    );
    row(
        "400 Applications on 200 packages of 100 tags, cold",
        &figures,
        "250, 100",
        &baseline(200, 100),
    );
}

fn offline() {
    let unused = Hub::web(&[""; 0]);
    for (applications, work, limit) in [(1000, "1,000", "–"), (10_000, "10,000", "0.7 s, 200 MB")]
    {
        let file = |n: usize| {
            let filter = n
                .is_multiple_of(2)
                .then(|| MAIN_ONLY.replace("main", &format!("main{n}")));
            (
                format!("apps/{n}.yaml"),
                newest_build(
                    &format!("app{n}"),
                    &format!("ghcr.io/acme/web{n}"),
                    filter.as_deref(),
                ),
            )
        };
        let repo = Repo::new((0..applications).map(file));
        let measured = measure(&repo, &unused, "skipped", || repo.alone("check --offline"));
        row(
            &format!("{work} Applications, half with a filter of their own, `--offline`"),
            &measured.resources(),
            limit,
            "–",
        );
    }
}

fn weekly_report() {
    let ((hub, pick), repo) = (
        hub(200, 2000, 7 * 24 * 60 / 20, LATENCY),
        repo(200, 200, Some(MAIN_ONLY)),
    );
    let measured = measure(&repo, &hub, &pick, || {
        repo.against(&hub, "report --no-cache --at 2026-08-21")
    });
    let figures = format!(
        "{} API requests, {}",
        measured.api_requests,
        measured.round_trips()
    );
    row(
        "A week's `report` on 200 packages of 2,000 tags, 20 of them new",
        &figures,
        "450",
        &baseline(200, 2000),
    );
}

fn exhaustive_report() {
    for (tags, work, limit) in [
        (2000, "2,000", "–"),
        (20_000, "20,000", "ten times the row above"),
    ] {
        let ((hub, pick), repo) = (
            hub(1, tags, 95, Duration::ZERO),
            repo(1, 1, Some(MAIN_ONLY)),
        );
        let measured = measure(&repo, &hub, &pick, || {
            repo.against(&hub, "report --exhaustive --no-cache --at 2026-08-21")
        });
        row(
            &format!("`report --exhaustive` on {work} tags, no latency"),
            &measured.resources(),
            limit,
            &baseline(1, tags),
        );
    }
}

fn deliveries() {
    let unused = Hub::web(&[""; 0]);
    for (work, (repo, bare_runs)) in [
        ("200 Helm Applications on 20 charts", large::charts()),
        ("200 overlays on 20 bases", large::overlays()),
    ] {
        let measured = measure(&repo, &unused, "skipped", || {
            repo.alone("status --offline --no-cache")
        });
        assert_eq!(
            repo.read("../result.json")
                .matches(r#""status": "reaches""#)
                .count(),
            200
        );
        let started = Instant::now();
        bare_runs
            .par_iter()
            .chain(&bare_runs)
            .for_each(|arguments| {
                assert!(
                    repo.command(support::program(&arguments[0]))
                        .args(&arguments[1..])
                        .output()
                        .unwrap()
                        .status
                        .success()
                );
            });
        let bare = started.elapsed().as_secs_f64();
        let figures = format!(
            "{}; {:.2} times two bare renders each",
            measured.resources(),
            measured.seconds / bare
        );
        row(
            &format!("{work}, followed `--offline`"),
            &figures,
            "1.0 times, 300 MB",
            "–",
        );
        let first = Instant::now();
        repo.alone("status --offline").run();
        let first = first.elapsed().as_secs_f64();
        let second = measure(&repo, &unused, "skipped", || repo.alone("status --offline"));
        row(
            "The same, a second time",
            &format!(
                "{}; {:.2} of the first",
                second.resources(),
                second.seconds / first
            ),
            "0.15",
            "–",
        );
    }
}

fn status() {
    let (hub, pick) = hub(200, 100, 95, Duration::ZERO);
    let repo = large::with_history(&pick);
    large::write_dumps(&repo, &pick);
    for (work, command) in [
        (
            "`status` on 400 Applications and 20,000 commits, with a 50 MB dump in JSON",
            "status --running ../dump.json",
        ),
        (
            "The same, with the dump in YAML",
            "status --running ../dump.yaml",
        ),
        (
            "`report` on those, with all the commits in its period",
            "report",
        ),
    ] {
        let measured = measure(&repo, &hub, &pick, || {
            repo.against(&hub, &format!("{command} --no-cache --at 2026-08-21"))
        });
        assert_eq!(
            repo.read("../result.json")
                .matches(r#""state": "up-to-date""#)
                .count(),
            400
        );
        row(
            &format!("{work}, no latency"),
            &measured.resources(),
            "5 s, 400 MB",
            "–",
        );
    }
}

/// `cargo bench -- WORD` runs the groups with that word in their name.
fn main() {
    let word = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'))
        .unwrap_or_default();
    let groups: [(&str, fn()); 11] = [
        ("one_package", one_package),
        ("over_https", over_https),
        ("whereabouts", whereabouts),
        ("keep", keep),
        ("without_push_times", without_push_times),
        ("fleet", fleet),
        ("offline", offline),
        ("weekly_report", weekly_report),
        ("exhaustive_report", exhaustive_report),
        ("deliveries", deliveries),
        ("status", status),
    ];
    println!("| Work | Measured | Limit | Reading every tag |\n|---|---|---|---|");
    for (_, rows) in groups.iter().filter(|(name, _)| name.contains(&word)) {
        rows();
    }
}
