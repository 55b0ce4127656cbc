//! The trees besides the one being read: its other revisions, and other repositories' checkouts.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use super::clones::Clones;
use super::downloads::Downloads;
use super::git::Git;
use super::identity::{Identity, repository_name};
use super::tree::Tree;

#[derive(Debug, Default)]
pub struct Checkouts {
    pub downloads: Downloads,
    pub clones: Clones,
    git: Option<Git>,
    /// By [`repository_name`].
    others: HashMap<String, Checkout>,
    revisions: Mutex<HashMap<(PathBuf, String), Option<Tree>>>,
}

#[derive(Debug)]
struct Checkout {
    tree: Tree,
    git: Option<Git>,
    identity: Identity,
}

impl Checkouts {
    /// `others` holds each other repository's URL, and the folder that it is checked out in.
    pub fn new(
        git: Option<Git>,
        others: &[(String, PathBuf)],
        cache: Option<PathBuf>,
        credential: Option<(String, String)>,
    ) -> Self {
        let mut clones = Clones::default();
        (clones.cache, clones.credential) = (cache.clone(), credential);
        let mut downloads = Downloads::default();
        downloads.cache = cache;
        let open = |(url, root): &(String, PathBuf)| {
            let git = Git::around(root).filter(|git| git.root == *root);
            let checkout = Checkout {
                tree: Tree::working(root, git.as_ref(), &[String::new()]),
                identity: Identity::new(&[], git.as_ref().map(Git::branches).unwrap_or_default()),
                git,
            };
            (repository_name(url), checkout)
        };
        Self {
            downloads,
            clones,
            git,
            others: others.iter().map(open).collect(),
            revisions: Mutex::default(),
        }
    }

    pub fn git(&self) -> Option<&Git> {
        self.git.as_ref()
    }

    /// The checkout that `--source` gives for a URL, if it shows that revision and has a history.
    pub fn git_of(&self, url: &str, revision: &str) -> Option<(&Git, &Tree)> {
        let checkout = self
            .others
            .get(&repository_name(url))
            .filter(|checkout| checkout.identity.is_revision(revision))?;
        Some((checkout.git.as_ref()?, &checkout.tree))
    }

    /// This repository at another revision, if the clone has it.
    pub fn own(&self, revision: &str) -> Option<Tree> {
        self.at(self.git.as_ref()?, revision)
    }

    /// From here on, `revision` of this repository means that commit, which was just fetched.
    pub fn learn(&self, revision: &str, commit: &str) {
        if let Some(git) = &self.git {
            let mut revisions = self
                .revisions
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            revisions.insert(
                (git.root.clone(), revision.to_owned()),
                Tree::at(git, commit).ok(),
            );
        }
    }

    /// Whether this repository has a tag of that name, and no such branch.
    pub fn is_tag(&self, name: &str) -> bool {
        let has = |kind: &str| {
            self.git
                .as_ref()
                .is_some_and(|git| git.commit(&format!("refs/{kind}/{name}")).is_some())
        };
        has("tags") && !has("heads") && !has("remotes/origin")
    }

    /// The files of the checkouts that `--source` gives.
    pub fn other_trees(&self) -> impl Iterator<Item = &Tree> {
        self.others.values().map(|checkout| &checkout.tree)
    }

    pub fn has(&self, url: &str) -> bool {
        !self.others.is_empty() && self.others.contains_key(&repository_name(url))
    }

    /// A plain folder is taken to show whichever revision is asked for.
    pub fn other(&self, url: &str, revision: &str) -> Option<Tree> {
        let checkout = self.others.get(&repository_name(url))?;
        let is_checked_out = |git: &&Git| {
            checkout.identity.is_revision(revision) || git.commit(revision) == git.commit("HEAD")
        };
        match checkout.git.as_ref().filter(|git| !is_checked_out(git)) {
            Some(git) => self.at(git, revision),
            None => Some(checkout.tree.clone()),
        }
    }

    fn at(&self, git: &Git, revision: &str) -> Option<Tree> {
        let mut revisions = self
            .revisions
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let read = || {
            let name = revision.trim_start_matches("refs/heads/");
            let commit = git
                .commit(&format!("origin/{name}"))
                .or_else(|| git.commit(name))?;
            Tree::at(git, &commit).ok()
        };
        revisions
            .entry((git.root.clone(), revision.to_owned()))
            .or_insert_with(read)
            .clone()
    }
}
