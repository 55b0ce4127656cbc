//! Finds the commit to compare with, fetching it into a shallow checkout if need be.

use super::event::{Change, is_commit_id};
use crate::model::BaseFailure;
use crate::net::{Secret, variable};
use crate::repo::Git;

/// How much history to fetch in search of the commit that a branch started from.
const DEEPENING: &str = "--depth=200";

/// Whether the checkout shows the change: its head, or a merge of that.
pub fn shows(git: &Git, change: &Change) -> bool {
    let Some(checked_out) = git.commit("HEAD") else {
        return false;
    };
    checked_out == change.head || git.parents(&checked_out).get(1) == Some(&change.head)
}

/// Downloads the commit's files that a partial clone lacks.
pub fn obtain_files(git: &Git, commit: &str) -> Result<(), BaseFailure> {
    let missing = git.missing_objects(commit);
    for batch in missing.chunks(1000) {
        fetch(
            git,
            &["--filter=blob:none"],
            &batch.iter().map(String::as_str).collect::<Vec<_>>(),
        )?;
    }
    if missing.is_empty() || git.missing_objects(commit).is_empty() {
        Ok(())
    } else {
        Err(BaseFailure::FilesMissing)
    }
}

pub fn of_change(git: &Git, change: &Change) -> Result<String, BaseFailure> {
    let checked_out = git.commit("HEAD").ok_or(BaseFailure::UnreadableCheckout)?;
    let base = match git.parents(&checked_out).as_slice() {
        // Actions checks out a merge of the head into the base branch as it stands now.
        [base, head] if *head == change.head && !change.is_merge_group => base.clone(),
        _ if checked_out != change.head => return Err(BaseFailure::OtherCommit),
        _ if change.is_merge_group => change.base.clone(),
        _ => return fork_point(git, &change.base, &checked_out),
    };
    obtain(git, &base)?;
    Ok(base)
}

fn fork_point(git: &Git, base: &str, head: &str) -> Result<String, BaseFailure> {
    obtain(git, base)?;
    if git.merge_base(base, head).is_none() && git.is_shallow() {
        fetch(git, &[DEEPENING], &[base, head])?;
    }
    git.merge_base(base, head).ok_or(BaseFailure::TooShallow)
}

/// Where the working tree's history left `reference`, so that others' later commits do not look
/// like reverts.
pub fn of_reference(git: &Git, reference: &str) -> Result<String, BaseFailure> {
    let commit = git
        .commit(reference)
        .or_else(|| git.commit(&format!("origin/{reference}")));
    let commit = commit.ok_or_else(|| BaseFailure::UnknownRevision(reference.to_owned()))?;
    match git.merge_base(&commit, "HEAD") {
        Some(fork_point) => Ok(fork_point),
        // A shallow clone hides the history between the two, unless one is the other's parent.
        None if git.is_shallow() && !git.parents("HEAD").contains(&commit) => {
            Err(BaseFailure::TooShallow)
        }
        None => Ok(commit),
    }
}

pub fn obtain(git: &Git, commit: &str) -> Result<(), BaseFailure> {
    if git.commit(commit).is_some() {
        return Ok(());
    }
    fetch(
        git,
        if git.is_shallow() {
            &["--depth=1"]
        } else {
            &[]
        },
        &[commit],
    )
}

/// The commit of a branch, a tag or a hash that the clone lacks.
pub fn obtain_revision(git: &Git, revision: &str) -> Option<String> {
    let listed = ask_origin(git, &["ls-remote"], &[revision]).ok()?;
    let id = listed.split_whitespace().next().unwrap_or(revision);
    is_commit_id(id).then_some(())?;
    obtain(git, id).and_then(|()| obtain_files(git, id)).ok()?;
    git.commit(id)
}

fn fetch(git: &Git, options: &[&str], commits: &[&str]) -> Result<(), BaseFailure> {
    let fetch = [
        "fetch",
        "--quiet",
        "--no-tags",
        "--no-recurse-submodules",
        "--no-write-fetch-head",
    ];
    ask_origin(git, &[&fetch, options].concat(), commits).map(drop)
}

fn ask_origin(git: &Git, arguments: &[&str], names: &[&str]) -> Result<String, BaseFailure> {
    let mut outcome = git.with_origin(arguments, names, None);
    if outcome.is_err()
        && let Some((key, value)) = token_setting()
    {
        outcome = git.with_origin(arguments, names, Some((&key, &value)));
    }
    outcome.map_err(|error| BaseFailure::Fetch(error.to_string()))
}

/// A checkout that did not keep its credentials needs the token, which git sends to GitHub's own
/// host alone.
pub fn token_setting() -> Option<(String, String)> {
    let server = variable("GITHUB_SERVER_URL").unwrap_or_else(|| "https://github.com".to_owned());
    let login = Secret::from_variable("GITHUB_TOKEN")?.basic("x-access-token");
    Some((
        format!("http.{}/.extraheader", server.trim_end_matches('/')),
        format!("AUTHORIZATION: basic {}", login.expose()),
    ))
}
