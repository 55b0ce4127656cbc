//! Other git repositories, each fetched shallowly and once a run. One that needs no token is kept by its commit.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::disk::Scratch;
use super::git::{Git, GitError};
use super::tree::Tree;
use crate::text::hash;

/// A tree, with the folder that it needs for as long as it is read. Or why there is none, in git's words.
type Fetched = Result<(Tree, Arc<Scratch>), String>;

type Slot = Arc<OnceLock<Fetched>>;

#[derive(Default)]
pub struct Clones {
    pub cache: Option<PathBuf>,
    /// A key and a value of git's configuration, which give the token to GitHub's own host alone.
    pub credential: Option<(String, String)>,
    done: Mutex<HashMap<(String, String), Slot>>,
}

impl std::fmt::Debug for Clones {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Clones")
    }
}

impl Clones {
    /// `url` is over HTTPS or HTTP.
    pub fn get(&self, url: &str, revision: &str) -> Result<Tree, String> {
        let revision = if revision.is_empty() {
            "HEAD"
        } else {
            revision
        };
        let slot = self
            .done
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry((url.to_owned(), revision.to_owned()))
            .or_default()
            .clone();
        let fetched = slot.get_or_init(|| {
            let with_token = |error| {
                self.credential.as_ref().map_or(Err(error), |(key, value)| {
                    self.fetch(url, revision, Some((key, value)))
                })
            };
            self.fetch(url, revision, None)
                .or_else(with_token)
                .map_err(|error| error.to_string())
        });
        fetched.clone().map(|(tree, _)| tree)
    }

    fn fetch(
        &self,
        url: &str,
        revision: &str,
        credential: Option<(&str, &str)>,
    ) -> Result<(Tree, Arc<Scratch>), GitError> {
        let scratch = Arc::new(Scratch::new()?);
        let git = start(scratch.path(), url)?;
        let listed = git.with_origin(
            &["-c", "credential.helper=", "ls-remote"],
            &[revision],
            credential,
        )?;
        let commit = listed.split_whitespace().next().unwrap_or(revision);
        // What needs a token is private, and a pull request from a fork can read the Action's cache.
        let kept = self.cache.as_ref().filter(|_| credential.is_none());
        let kept = kept.map(|cache| {
            cache
                .join("repositories-v1")
                .join(hash::sha256_hex(format!("{url} {commit}").as_bytes()))
        });
        let git = kept
            .as_deref()
            .and_then(|folder| start(folder, url).ok())
            .unwrap_or(git);
        if git.commit(commit).is_none() {
            git.with_origin(
                &[
                    "-c",
                    "credential.helper=",
                    "fetch",
                    "--quiet",
                    "--depth=1",
                    "--no-tags",
                    "--no-recurse-submodules",
                ],
                &[commit],
                credential,
            )?;
        }
        Ok((Tree::at(&git, commit)?, scratch))
    }
}

fn start(folder: &Path, url: &str) -> Result<Git, GitError> {
    std::fs::create_dir_all(folder)?;
    let git = Git {
        root: folder.to_owned(),
    };
    git.run(&["init", "--quiet", "--template="])?;
    git.run(&["config", "remote.origin.url", url])?;
    Ok(git)
}
