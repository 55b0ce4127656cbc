//! What one `git log` tells of some files.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;

use super::blobs::Blobs;
use super::git::{Git, GitError};

const LARGEST_VERSION: u64 = 4 << 20;

pub struct Log {
    /// Oldest first.
    by_file: HashMap<String, Vec<FileChange>>,
    /// The date of the first commit, if that is within the time asked for.
    pub begins: Option<Timestamp>,
    /// That commit is the first only because the clone is shallow.
    pub is_cut_off: bool,
    blobs: Mutex<Blobs>,
}

pub struct FileChange {
    pub commit: String,
    pub at: Timestamp,
    /// The ids of the file's contents.
    pub before: String,
    pub after: String,
}

impl Log {
    /// Along the first parents, so that a merged change is dated when it arrived.
    pub fn since(git: &Git, start: Timestamp, files: &HashSet<&str>) -> Result<Self, GitError> {
        let since = format!("--max-age={}", start.as_second().max(0) + 1);
        let listing = git.run(&[
            "log",
            "--first-parent",
            "-m",
            "--reverse",
            "--root",
            "--raw",
            "-z",
            "--no-abbrev",
            "--no-renames",
            "--no-show-signature",
            "--format=%H %ct %P",
            &since,
            "HEAD",
            "--",
        ])?;
        let mut log = Self {
            by_file: HashMap::new(),
            begins: None,
            is_cut_off: false,
            blobs: Mutex::new(git.blobs()?),
        };
        let mut commit = None;
        let mut fields = listing.split('\0');
        while let Some(field) = fields.next() {
            match field.split_whitespace().collect::<Vec<_>>()[..] {
                [mode, _, before, after, _] if mode.starts_with(':') => {
                    if let Some((file, (id, at))) = fields
                        .next()
                        .filter(|file| files.contains(file))
                        .zip(commit)
                    {
                        let change = FileChange {
                            commit: String::from(id),
                            at,
                            before: before.to_owned(),
                            after: after.to_owned(),
                        };
                        log.by_file.entry(file.to_owned()).or_default().push(change);
                    }
                }
                [id, time, ref parents @ ..] => {
                    commit = time
                        .parse()
                        .ok()
                        .and_then(|second| Some((id, Timestamp::from_second(second).ok()?)));
                    if parents.is_empty() {
                        log.begins = commit.map(|(_, at)| at);
                        log.is_cut_off = git.is_shallow();
                    }
                }
                _ => {}
            }
        }
        Ok(log)
    }

    pub fn changes(&self, file: &str) -> &[FileChange] {
        self.by_file.get(file).map_or(&[], Vec::as_slice)
    }

    /// `None` where the file did not exist.
    pub fn content(&self, id: &str) -> Option<Vec<u8>> {
        self.blobs
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .read(id, LARGEST_VERSION)
            .ok()
    }
}
