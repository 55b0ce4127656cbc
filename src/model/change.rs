//! What merging a change does to one image of one Application.

use super::origin::Origin;
use super::pick::Pick;

#[derive(Clone, Debug)]
pub struct Change {
    /// `application/alias`, or `application/image` for one that is pinned.
    pub name: String,
    /// The base does not have it.
    pub is_added: bool,
    pub differences: Vec<Difference>,
    /// Before and after. `None` for a pinned image, which nothing picks for.
    pub picks: Option<(Option<Pick>, Pick)>,
    /// Of the build that merging puts in place, if it puts another there.
    pub origin: Option<Origin>,
    pub commits: Option<CommitRange>,
    pub restarts: Restarts,
}

/// One setting, or the tag, with its value on each side.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Difference {
    pub name: &'static str,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// The commits between two builds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CommitRange {
    /// `owner/name` on GitHub.
    pub repository: String,
    pub from: String,
    pub to: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Restarts {
    /// Each as its kind and name. There may be none.
    Workloads(Vec<(String, String)>),
    Unknown,
}

impl Change {
    pub fn moves_pick(&self) -> bool {
        self.picks
            .as_ref()
            .is_some_and(|(before, after)| before.as_ref().and_then(Pick::tag) != after.tag())
    }
}

impl CommitRange {
    pub fn url(&self) -> String {
        format!(
            "https://github.com/{}/compare/{}...{}",
            self.repository, self.from, self.to
        )
    }
}
