//! What one `git log` tells of some files.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;

use super::git::{Blobs, Git, GitError};

const LARGEST_VERSION: u64 = 4 << 20;

pub struct Log {
    /// By its name today, newest first.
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

/// Which files count as having moved, so that their changes from before that are found.
#[derive(Clone, Copy)]
pub enum Renames {
    Exact,
    /// Also those that were edited as they moved. One small file can be taken for another.
    Similar,
}

impl Log {
    /// Along the first parents, so that a merged change is dated when it arrived.
    pub fn since(
        git: &Git,
        start: Timestamp,
        files: &HashSet<&str>,
        renames: Renames,
    ) -> Result<Self, GitError> {
        let since = format!("--max-age={}", start.as_second().max(0) + 1);
        let listing = git.run(&[
            "log",
            "--first-parent",
            "-m",
            "--root",
            "--raw",
            "-z",
            "--no-abbrev",
            match renames {
                Renames::Exact => "--find-renames=100%",
                Renames::Similar => "--find-renames",
            },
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
        // By the name at the commit being read, today's names.
        let mut followed: HashMap<&str, Vec<&str>> =
            files.iter().map(|file| (*file, vec![*file])).collect();
        let mut commit = None;
        let mut fields = listing.split('\0');
        while let Some(field) = fields.next() {
            match field.split_whitespace().collect::<Vec<_>>()[..] {
                [mode, _, before, after, status] if mode.starts_with(':') => {
                    let old_name = status.starts_with('R').then(|| fields.next()).flatten();
                    let Some((name, (id, at))) = fields.next().zip(commit) else {
                        continue;
                    };
                    for file in followed.get(name).into_iter().flatten() {
                        let change = FileChange {
                            commit: String::from(id),
                            at,
                            before: before.to_owned(),
                            after: after.to_owned(),
                        };
                        log.by_file
                            .entry((*file).to_owned())
                            .or_default()
                            .push(change);
                    }
                    if let Some(old_name) = old_name
                        && let Some(files) = followed.remove(name)
                    {
                        followed.entry(old_name).or_default().extend(files);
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
