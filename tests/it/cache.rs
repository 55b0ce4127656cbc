use std::fs;
use std::path::PathBuf;

use crate::support::package::{busy, newest};
use crate::support::{Hub, Repo, assert_lacks};

const CHECK: &str = "check --exhaustive --cache-dir ../cache";

fn start() -> (Repo, Hub, String) {
    let pushes = busy(20, 95);
    (
        Repo::shop(None),
        Hub::new([("acme/web", pushes.clone())]),
        newest(&pushes, "").to_owned(),
    )
}

fn files(repo: &Repo) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(repo.home.join("cache"))
        .into_iter()
        .flatten();
    all.filter(|item| item.file_type().is_file())
        .map(|item| item.into_path())
        .collect()
}

/// How many manifests a run reads on its way to `winner`.
#[track_caller]
fn reads(repo: &Repo, hub: &Hub, flags: &str, winner: &str) -> usize {
    hub.state().requests.clear();
    assert_eq!(
        repo.against(hub, &format!("{CHECK} {flags}"))
            .json()
            .picks(),
        [winner]
    );
    hub.requests("/manifests/").len()
}

#[test]
fn a_second_run_reads_only_the_manifest_that_opens_the_cache_unless_it_is_off() {
    let (repo, hub, winner) = start();
    assert_eq!(
        ["--no-cache", "", "", "--no-cache"].map(|flags| reads(&repo, &hub, flags, &winner)),
        [40, 40, 1, 40]
    );
}

#[test]
fn a_torn_or_altered_file_is_ignored_and_replaced() {
    let (repo, hub, winner) = start();
    reads(&repo, &hub, "", &winner);
    let file = &files(&repo)[0];
    let whole = fs::read(file).unwrap();
    let mut altered = whole.clone();
    altered[40] ^= 1;
    for damaged in [whole[..whole.len() / 2].to_vec(), altered, Vec::new()] {
        fs::write(file, damaged).unwrap();
        assert_eq!([(); 2].map(|()| reads(&repo, &hub, "", &winner)), [40, 1]);
    }
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_requests() {
    let (repo, hub, winner) = start();
    repo.write("../cache", "a file where the folder should be");
    assert_eq!([(); 2].map(|()| reads(&repo, &hub, "", &winner)), [40, 40]);
}

#[test]
fn runs_at_the_same_time_leave_one_sound_file() {
    let (repo, hub, winner) = start();
    std::thread::scope(|scope| {
        (0..4).for_each(|_| {
            drop(scope.spawn(|| assert_eq!(repo.against(&hub, CHECK).json().picks(), [&winner])))
        });
    });
    assert_eq!(
        (files(&repo).len(), reads(&repo, &hub, "", &winner)),
        (1, 1)
    );
}

#[test]
fn a_caller_who_has_lost_access_gets_nothing_from_the_cache() {
    let (repo, hub, winner) = start();
    hub.state().private.insert("acme/web".into());
    reads(&repo, &hub, "", &winner);
    let run = repo.against(&hub, CHECK).without_token().json();
    assert_eq!(run.picks(), ["unknown"]);
    assert_lacks(&run.stdout, &winner);
}
