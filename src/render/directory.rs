//! Which files a plain folder deploys. It mirrors `getPotentiallyValidManifests` in Argo CD v3.5.1's
//! reposerver/repository/repository.go.

use globset::{Glob, GlobMatcher};

use crate::model::Source;
use crate::text::paths;

pub struct Filter {
    folder: String,
    is_recursive: bool,
    include: Option<GlobMatcher>,
    exclude: Option<GlobMatcher>,
}

impl Filter {
    pub fn of(source: &Source, folder: &str) -> Self {
        let matcher = |option: &str| {
            let pattern = source
                .node
                .known_at(option)
                .filter(|pattern| !pattern.is_empty())?;
            Some(Glob::new(pattern).ok()?.compile_matcher())
        };
        Self {
            folder: folder.to_owned(),
            is_recursive: source.node.is_true("directory.recurse"),
            include: matcher("directory.include"),
            exclude: matcher("directory.exclude"),
        }
    }

    /// Whether the source would look at the file, were it not for `include` and `exclude`.
    pub fn reaches(&self, file: &str) -> bool {
        paths::parent(file) == self.folder
            || self.is_recursive && paths::is_within(file, &self.folder)
    }

    pub fn deploys(&self, file: &str) -> bool {
        let matches = |glob: &GlobMatcher| glob.is_match(paths::below(file, &self.folder));
        self.reaches(file)
            && !self.exclude.as_ref().is_some_and(matches)
            && self.include.as_ref().is_none_or(matches)
    }
}
