use std::fmt;

use super::family;
use crate::go::glob::Glob;
use crate::text::wording::{code, series};

/// The branches that may deploy.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Policy {
    pub branches: Vec<String>,
}

/// A branch's name as it appears in a tag, where `/` cannot.
fn as_in_tags(branch: &str) -> String {
    branch
        .trim()
        .trim_start_matches("refs/heads/")
        .to_lowercase()
        .replace(['/', '_'], "-")
}

impl Policy {
    pub fn new(branches: &[String]) -> Option<Self> {
        let mut branches: Vec<String> = branches
            .iter()
            .map(|branch| branch.trim().to_owned())
            .filter(|branch| !branch.is_empty())
            .collect();
        branches.sort();
        branches.dedup();
        (!branches.is_empty()).then_some(Self { branches })
    }

    /// Sorts the strictest first: the default branch, then releases, then the fewest others.
    pub fn laxity(&self) -> (bool, usize, bool, usize) {
        let is_side =
            |branch: &&String| !family::is_default_branch(branch) && *branch != family::VERSION;
        let is_for_work = |branch: &String| branch.contains('*') || family::is_side_branch(branch);
        let has_releases = self.branches.iter().any(|branch| branch == family::VERSION);
        (
            self.branches.iter().any(is_for_work),
            self.branches.iter().filter(is_side).count(),
            has_releases,
            self.branches.len(),
        )
    }

    pub fn allows(&self, branch: &str) -> bool {
        let branch = as_in_tags(branch);
        self.branches.iter().any(|allowed| {
            Glob::new(&as_in_tags(allowed)).is_some_and(|glob| glob.matches(&branch))
        })
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&series(self.branches.iter().map(code), "or"))
    }
}
