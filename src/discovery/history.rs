//! The tags that git has held for each image, from the log of the file that sets it.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use itertools::Itertools;
use jiff::Timestamp;

use super::trail::Trail;
use crate::model::Current;
use crate::repo::{Log, Renames};

/// The logs of the repositories that some trails lie in, by their roots.
pub struct History(HashMap<PathBuf, Log>);

/// A commit that changed an image's tag.
pub struct Write {
    pub at: Timestamp,
    pub commit: String,
    pub from: Option<Current>,
    pub to: Option<Current>,
}

impl History {
    pub fn since<'a>(
        start: Timestamp,
        renames: Renames,
        trails: impl Iterator<Item = &'a Trail<'a>>,
    ) -> Self {
        let by_repository = trails.into_group_map_by(|trail| trail.git.root.clone());
        let read = |(root, trails): (PathBuf, Vec<&Trail<'_>>)| {
            let files: HashSet<&str> = trails.iter().map(|trail| trail.file.as_str()).collect();
            Some((
                root,
                Log::since(trails.first()?.git, start, &files, renames).ok()?,
            ))
        };
        Self(by_repository.into_iter().filter_map(read).collect())
    }

    pub fn log(&self, trail: &Trail<'_>) -> Option<&Log> {
        self.0.get(&trail.git.root)
    }

    /// Newest first. A version of the file is read only when it is reached.
    pub fn writes<'a>(&'a self, trail: &'a Trail<'_>) -> impl Iterator<Item = Write> {
        let log = self.log(trail);
        let mut last: Option<(&str, Option<Current>)> = None;
        let changes = log.into_iter().flat_map(|log| log.changes(&trail.file));
        changes.filter_map(move |change| {
            let read = |id: &str| trail.tag_in(&log?.content(id)?);
            let known = last.take().filter(|(id, _)| *id == change.after);
            let (from, to) = (
                read(&change.before),
                known.map_or_else(|| read(&change.after), |(_, tag)| tag),
            );
            last = Some((&change.before, from.clone()));
            let differs = from.as_ref().map(Current::build) != to.as_ref().map(Current::build);
            differs.then(|| Write {
                at: change.at,
                commit: change.commit.clone(),
                from,
                to,
            })
        })
    }
}
