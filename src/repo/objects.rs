//! Files that are read from git's objects, and not from the working directory.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::git::{Blobs, Git, GitError};
use crate::model::FileFailure;
use crate::text::paths;

const MOST_LINKS: usize = 40;
const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

#[derive(Debug, Default)]
pub struct Objects {
    by_path: BTreeMap<String, Object>,
}

#[derive(Debug)]
struct Object {
    id: String,
    is_link: bool,
    /// A submodule has a store of its own.
    store: Arc<Mutex<Blobs>>,
}

impl Objects {
    pub fn of_commit(git: &Git, commit: &str) -> Result<Self, GitError> {
        let listing = git.run(&["ls-tree", "-r", "-z", "--full-tree", commit])?;
        let entries = listing.split('\0').filter_map(|line| {
            let (details, path) = line.split_once('\t')?;
            let [mode, _kind, id] = details.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some((mode, id, path))
        });
        Self::of_entries(git, entries.collect())
    }

    /// Those that a sparse checkout leaves out.
    pub fn left_out(git: &Git) -> Result<Self, GitError> {
        let listing = git.run(&["ls-files", "-z", "-t", "--stage"])?;
        let entries = listing.split('\0').filter_map(|line| {
            let (details, path) = line.strip_prefix("S ")?.split_once('\t')?;
            let [mode, id, _stage] = details.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            (!git.root.join(path).exists()).then_some((mode, id, path))
        });
        Self::of_entries(git, entries.collect())
    }

    /// Each entry is a mode, an id and a path.
    fn of_entries(git: &Git, entries: Vec<(&str, &str, &str)>) -> Result<Self, GitError> {
        let mut by_path = BTreeMap::new();
        let store = Arc::new(Mutex::new(git.blobs()?));
        for (mode, id, path) in entries {
            let inner = Git {
                root: git.root.join(path),
            };
            if mode != SUBMODULE {
                by_path.insert(
                    path.to_owned(),
                    Object {
                        id: id.to_owned(),
                        is_link: mode == LINK,
                        store: store.clone(),
                    },
                );
            } else if inner.root.join(".git").exists() {
                let files = Self::of_commit(&inner, id).unwrap_or_default().by_path;
                by_path.extend(
                    files
                        .into_iter()
                        .map(|(file, object)| (paths::child(path, &file), object)),
                );
            }
        }
        Ok(Self { by_path })
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.by_path.keys()
    }

    pub fn contains(&self, path: &str) -> bool {
        self.by_path.contains_key(path)
    }

    pub fn has_folder(&self, folder: &str) -> bool {
        let prefix = paths::child(folder, "");
        let first = self.by_path.range(prefix.clone()..).next();
        first.is_some_and(|(path, _)| path.starts_with(&prefix))
    }

    /// At most the first `limit` bytes.
    pub fn read(&self, path: &str, limit: u64) -> Result<Vec<u8>, FileFailure> {
        let object = self.by_path.get(path).ok_or(FileFailure::Missing)?;
        let mut store = object.store.lock().unwrap_or_else(PoisonError::into_inner);
        store
            .read(&object.id, limit)
            .map_err(|error| FileFailure::Io(error.to_string()))
    }

    /// The path without links.
    pub fn resolve(&self, path: &str) -> Result<String, FileFailure> {
        const LONGEST_TARGET: u64 = 4096;
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let Some(end) = self.end_of_first_link(&path) else {
                return Ok(path);
            };
            let (link, rest) = path.split_at(end);
            let target = String::from_utf8_lossy(&self.read(link, LONGEST_TARGET)?).into_owned();
            let followed = paths::join(paths::parent(link), &format!("{target}{rest}"));
            path = followed
                .filter(|_| !target.starts_with('/'))
                .ok_or(FileFailure::Outside)?;
        }
        Err(FileFailure::Missing)
    }

    fn end_of_first_link(&self, path: &str) -> Option<usize> {
        let mut ends = path
            .match_indices('/')
            .map(|(end, _)| end)
            .chain([path.len()]);
        ends.find(|end| {
            self.by_path
                .get(&path[..*end])
                .is_some_and(|object| object.is_link)
        })
    }
}
