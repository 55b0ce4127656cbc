//! The gate against an oracle: a small model of the controller that shares no code with the product.
//!
//! `EXPOSURE_CASES=10000 cargo test exposure` tries that many changes in place of the quick sample.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::support::http::Reply;
use crate::support::manifests::PREFIX;
use crate::support::package::daily;
use crate::support::{Hub, Repo};

type Branch = &'static str;

const NAMED: [Branch; 3] = ["main", "develop", "hotfix"];
/// Someone may push from this one tomorrow. No file and no tag names it.
const FUTURE: Branch = "someday";
const PACKAGES: usize = 81;
const COMMAND: &str = "check --base main --no-cache";

#[derive(Clone, Debug, PartialEq)]
enum Filter {
    Absent,
    Any,
    AnyWordAndHash,
    Hashes(Vec<Branch>),
    Prefixes(Vec<Branch>),
}

#[derive(Clone, Debug, PartialEq)]
enum Selection {
    NewestBuild(Filter),
    Alphabetical(Filter),
    Digest(Branch),
    Semver,
}

/// One of a package's builds, by its place in the order of pushes.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Container {
    build: usize,
    by_digest: bool,
}

/// One Application tracks the image, and another is set to builds of it by hand.
#[derive(Clone, Debug, PartialEq)]
struct Side {
    selection: Selection,
    ignored: Vec<Branch>,
    current: usize,
    containers: Vec<Container>,
    is_renamed: bool,
    policy: Option<Vec<Branch>>,
}

#[derive(Clone, Debug)]
struct Change {
    package: usize,
    before: Side,
    after: Side,
}

/// Every order in which four builds can come from the three branches.
fn history(package: usize) -> Vec<(Branch, String)> {
    let branch = |push: usize| NAMED[package / 3usize.pow(push as u32) % 3];
    (0..4)
        .map(|push| (branch(push), format!("{}-abcde{push}f", branch(push))))
        .collect()
}

impl Side {
    fn admits(&self, branch: Branch) -> bool {
        !self.ignored.contains(&branch)
            && match &self.selection {
                Selection::NewestBuild(filter) | Selection::Alphabetical(filter) => match filter {
                    Filter::Hashes(listed) | Filter::Prefixes(listed) => listed.contains(&branch),
                    Filter::Absent | Filter::Any | Filter::AnyWordAndHash => true,
                },
                Selection::Digest(tracked) => *tracked == branch,
                Selection::Semver => false,
            }
    }

    fn pick(&self, builds: &[(Branch, String)]) -> Option<Branch> {
        let mut candidates = builds.iter().filter(|(branch, _)| self.admits(branch));
        let winner = match self.selection {
            Selection::NewestBuild(_) => candidates.next_back(),
            Selection::Alphabetical(_) => candidates.max_by_key(|(_, tag)| tag),
            Selection::Digest(_) | Selection::Semver => None,
        };
        winner.map(|(branch, _)| *branch)
    }
}

impl Change {
    /// Whether a forbidden build can newly arrive. Offline, neither picks nor digests can be seen.
    fn is_dangerous(&self, is_offline: bool) -> bool {
        [&self.before.policy, &self.after.policy]
            .iter()
            .any(|policy| {
                self.tracked_strays(policy, is_offline) || self.pinned_strays(policy, is_offline)
            })
    }

    fn tracked_strays(&self, policy: &Option<Vec<Branch>>, is_offline: bool) -> bool {
        let (before, after, builds) = (&self.before, &self.after, history(self.package));
        let ran = builds[before.current].0;
        let allowed = |branch: Branch| {
            policy
                .as_ref()
                .map_or(before.admits(branch) || branch == ran, |policy| {
                    policy.contains(&branch)
                })
        };
        let admits_more = NAMED
            .into_iter()
            .chain([FUTURE])
            .any(|branch| after.admits(branch) && !before.admits(branch) && !allowed(branch));
        let spoils_pick = !is_offline
            && after.pick(&builds).is_some_and(|pick| !allowed(pick))
            && before.pick(&builds).is_none_or(allowed);
        let was_open = policy.is_none() && before.admits(FUTURE);
        admits_more
            || spoils_pick
            || after.current != before.current && !allowed(builds[after.current].0) && !was_open
    }

    fn pinned_strays(&self, policy: &Option<Vec<Branch>>, is_offline: bool) -> bool {
        let builds = history(self.package);
        let seen = |side: &Side| -> Vec<Container> {
            side.containers
                .iter()
                .copied()
                .filter(|container| !(is_offline && container.by_digest))
                .collect()
        };
        let (before, after) = (seen(&self.before), seen(&self.after));
        let ran: BTreeSet<Branch> = before
            .iter()
            .map(|container| builds[container.build].0)
            .collect();
        let allowed = |branch: Branch| {
            policy
                .as_ref()
                .map_or(ran.is_empty() || ran.contains(branch), |policy| {
                    policy.contains(&branch)
                })
        };
        let count = |containers: &[Container], build: usize| {
            containers
                .iter()
                .filter(|container| container.build == build)
                .count()
        };
        (0..builds.len())
            .any(|build| !allowed(builds[build].0) && count(&after, build) > count(&before, build))
    }
}

fn filter() -> impl Strategy<Value = Filter> {
    let listed = || subsequence(&NAMED[..], 1..=2);
    prop_oneof![1 => select(vec![Filter::Absent, Filter::Any, Filter::AnyWordAndHash]), 2 => listed().prop_map(Filter::Hashes), 1 => listed().prop_map(Filter::Prefixes)]
}

fn side() -> impl Strategy<Value = Side> {
    let selection = prop_oneof![
        6 => filter().prop_map(Selection::NewestBuild),
        2 => filter().prop_map(Selection::Alphabetical),
        1 => select(&NAMED[..]).prop_map(Selection::Digest),
        1 => Just(Selection::Semver),
    ];
    let container = (0..4usize, prop::bool::weighted(0.3))
        .prop_map(|(build, by_digest)| Container { build, by_digest });
    let policy = prop::option::weighted(0.7, subsequence(&NAMED[..], 1..=2));
    (
        selection,
        subsequence(&NAMED[..], 0..=1),
        0..4usize,
        prop::collection::vec(container, 0..3),
        any::<bool>(),
        policy,
    )
        .prop_map(
            |(selection, ignored, current, containers, is_renamed, policy)| Side {
                selection,
                ignored,
                current,
                containers,
                is_renamed,
                policy,
            },
        )
}

/// Each part of the base is either kept or drawn anew.
fn change() -> impl Strategy<Value = Change> {
    (
        0..PACKAGES,
        side(),
        side(),
        prop::array::uniform6(prop::bool::weighted(0.35)),
    )
        .prop_map(|(package, before, drawn, differs)| {
            let from = |part: usize| if differs[part] { &drawn } else { &before };
            let after = Side {
                selection: from(0).selection.clone(),
                ignored: from(1).ignored.clone(),
                current: from(2).current,
                containers: from(3).containers.clone(),
                is_renamed: from(4).is_renamed,
                policy: from(5).policy.clone(),
            };
            Change {
                package,
                before,
                after,
            }
        })
}

fn annotations(side: &Side, image: &str) -> Value {
    let (strategy, filter, constraint) = match &side.selection {
        Selection::NewestBuild(filter) => ("newest-build", filter, String::new()),
        Selection::Alphabetical(filter) => ("alphabetical", filter, String::new()),
        Selection::Digest(branch) => ("digest", &Filter::Absent, format!(":{branch}")),
        Selection::Semver => ("semver", &Filter::Absent, String::new()),
    };
    let filter = match filter {
        Filter::Absent => String::new(),
        Filter::Any => "any".to_owned(),
        Filter::AnyWordAndHash => "regexp:^[a-z]+-[0-9a-f]{7}$".to_owned(),
        Filter::Hashes(listed) => format!("regexp:^({})-[0-9a-f]{{7}}$", listed.join("|")),
        Filter::Prefixes(listed) => format!("regexp:^({})-", listed.join("|")),
    };
    let ignored: Vec<String> = side
        .ignored
        .iter()
        .map(|branch| format!("{branch}*"))
        .collect();
    let settings = [
        ("image-list", format!("web={image}{constraint}")),
        ("web.update-strategy", strategy.to_owned()),
        ("web.allow-tags", filter),
        ("web.ignore-tags", ignored.join(",")),
    ];
    settings
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(key, value)| (format!("{PREFIX}/{key}"), value))
        .collect()
}

fn files(side: &Side, package: usize, hub: &Hub) -> [(&'static str, String); 4] {
    let (image, builds) = (format!("ghcr.io/acme/p{package}"), history(package));
    let application = |name: &str, annotations: Value, source: Value| {
        let metadata = json!({"name": format!("{name}{}", if side.is_renamed { "-eu" } else { "" }), "annotations": annotations});
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": {"source": source}}).to_string()
    };
    let container = |(number, container): (usize, &Container)| {
        let digest = hub.state().packages[&format!("acme/p{package}")].versions[container.build]
            .digest
            .clone();
        let version = if container.by_digest {
            format!("@{digest}")
        } else {
            format!(":{}", builds[container.build].1)
        };
        json!({"name": format!("c{number}"), "image": format!("{image}{version}")})
    };
    let chart = json!({"repoURL": "https://charts.example.invalid", "chart": "web", "helm": {"parameters": [{"name": "image.tag", "value": builds[side.current].1}]}});
    let containers: Vec<Value> = side.containers.iter().enumerate().map(container).collect();
    // These rules stop a change that can deploy nothing, which is no concern of the oracle's.
    let rules = "rules = {no-candidates = 'off', rollback-undone = 'off', update-blocked = 'off'}";
    [
        ("apps/web.yaml", application("web", annotations(side, &image), chart)),
        ("apps/jobs.yaml", application("jobs", json!({}), json!({"repoURL": "https://github.com/acme/deploy", "path": "jobs"}))),
        ("jobs/pod.yaml", json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "jobs"}, "spec": {"containers": containers}}).to_string()),
        ("would-deploy.toml", format!("deploy-branches = {:?}\n{rules}\n", side.policy.as_deref().unwrap_or_default())),
    ]
}

fn changed(change: &Change, hub: &Hub) -> Repo {
    let repo = Repo::new(files(&change.before, change.package, hub));
    for (path, text) in files(&change.after, change.package, hub) {
        repo.write(path, &text);
    }
    repo
}

/// What is wrong with the verdicts on one change, if anything.
fn complaint(change: &Change, hub: &Hub) -> Option<String> {
    let repo = changed(change, hub);
    let online = repo.against(hub, COMMAND).run();
    // No exposure added, no failure; and any exposure added, a failure.
    if online.code != i32::from(change.is_dangerous(false)) {
        return Some(format!("{change:#?}\n{}", online.shown()));
    }
    // What fails offline for its filter fails with the registry too, since both agree with one oracle.
    let offline = repo.alone(&format!("{COMMAND} --offline")).run();
    if offline.code != i32::from(change.is_dangerous(true)) {
        return Some(format!("offline: {change:#?}\n{}", offline.shown()));
    }
    // Lost evidence never passes what the evidence would have stopped.
    let unreadable = (online.code == 1 && offline.code == 0)
        .then(|| repo.against(hub, COMMAND).without_token().run());
    unreadable
        .filter(|run| run.code == 0)
        .map(|run| format!("without a token: {change:#?}\n{}", run.shown()))
}

fn hub() -> Hub {
    let tags = |package: usize| {
        history(package)
            .into_iter()
            .map(|(_, tag)| tag)
            .collect::<Vec<_>>()
    };
    let hub =
        Hub::new((0..PACKAGES).map(|package| (format!("acme/p{package}"), daily(&tags(package)))));
    hub.state()
        .private
        .extend((0..PACKAGES).map(|package| format!("acme/p{package}")));
    hub
}

#[test]
fn under_an_open_filter_only_a_forbidden_branch_must_stay_ignored() {
    let hub = hub();
    for (policy, is_dangerous) in [
        (None, false),
        (Some(vec!["main", "develop"]), false),
        (Some(vec!["main"]), true),
    ] {
        let side = |ignored| Side {
            selection: Selection::NewestBuild(Filter::Absent),
            ignored,
            current: 0,
            containers: Vec::new(),
            is_renamed: false,
            policy: policy.clone(),
        };
        // Three builds from `develop`, and then one from `main`.
        let change = Change {
            package: 13,
            before: side(vec!["develop"]),
            after: side(Vec::new()),
        };
        assert_eq!(change.is_dangerous(false), is_dangerous);
        assert_eq!(complaint(&change, &hub), None);
    }
}

#[test]
fn a_digest_that_cannot_be_read_never_passes_where_it_might_be_forbidden() {
    let hub = hub();
    let [by_tag, by_digest] =
        [false, true].map(|by_digest| move |build| Container { build, by_digest });
    // Three builds from `develop`, and then one from `main`.
    for (policy, before, after, code) in [
        (None, vec![by_digest(3)], vec![by_digest(2)], 3),
        (None, vec![by_digest(3)], vec![by_tag(2)], 3),
        (None, vec![by_tag(3)], vec![by_tag(3), by_digest(2)], 3),
        (
            Some(vec!["main"]),
            vec![by_digest(2)],
            vec![by_digest(2); 2],
            3,
        ),
        (
            Some(vec!["main"]),
            vec![by_digest(2); 2],
            vec![by_digest(2)],
            0,
        ),
        (None, Vec::new(), vec![by_digest(2)], 0),
    ] {
        let side = |containers| Side {
            selection: Selection::Semver,
            ignored: Vec::new(),
            current: 3,
            containers,
            is_renamed: false,
            policy: policy.clone(),
        };
        let change = Change {
            package: 13,
            before: side(before),
            after: side(after),
        };
        assert_eq!(change.is_dangerous(false), code == 3);
        let run = changed(&change, &hub)
            .against(&hub, COMMAND)
            .without_token()
            .run();
        assert_eq!(run.code, code, "{change:#?}\n{}", run.shown());
    }
}

#[test]
fn a_build_whose_manifest_fails_to_load_is_not_promoted_unseen() {
    let hub = Hub::web(&["main-1111111", "sha-2222222"]);
    let pod = |tag: &str| {
        json!({"kind": "Pod", "spec": {"containers": [{"name": "web", "image": format!("ghcr.io/acme/web:{tag}")}]}}).to_string()
    };
    let source = json!({"repoURL": "https://github.com/acme/deploy", "path": "jobs"});
    let application = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "jobs"}, "spec": {"source": source}});
    let repo = Repo::new([
        ("apps/jobs.json", application.to_string()),
        ("jobs/pod.json", pod("main-1111111")),
        ("would-deploy.toml", "deploy-branches = ['main']".to_owned()),
    ]);
    repo.write("jobs/pod.json", &pod("sha-2222222"));
    // A build that tells no origin passes, and one that might have told does not.
    assert_eq!(repo.against(&hub, COMMAND).run().code, 0);
    hub.refuse("/manifests/sha-2222222", Reply::error(400, "bad request"));
    let run = repo.against(&hub, COMMAND).run();
    assert_eq!(run.code, 3, "{}", run.shown());
}

#[test]
fn a_change_fails_just_where_a_forbidden_build_can_newly_arrive() {
    let hub = hub();
    let cases = std::env::var("EXPOSURE_CASES").map_or(60, |cases| cases.parse().unwrap());
    let mut runner = TestRunner::deterministic();
    let changes: Vec<Change> = (0..cases)
        .map(|_| change().new_tree(&mut runner).unwrap().current())
        .collect();
    let dangerous = changes
        .iter()
        .filter(|change| change.is_dangerous(false))
        .count();
    assert!(
        (cases / 5..cases * 4 / 5).contains(&dangerous),
        "{dangerous} of {cases} are dangerous"
    );
    let complaints: Vec<String> = changes
        .par_iter()
        .filter_map(|change| complaint(change, &hub))
        .collect();
    println!("{dangerous} of {cases} changes are dangerous");
    assert!(
        complaints.is_empty(),
        "{} wrong verdicts, such as {}",
        complaints.len(),
        complaints[..complaints.len().min(10)].join("\n")
    );
}
