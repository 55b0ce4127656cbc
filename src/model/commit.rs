//! Where one commit of a service's source has got to.

use std::collections::HashMap;

use jiff::Timestamp;

use super::family;
use super::image::Tag;

/// How a build stands with the commit that is asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Is,
    /// It is a build of a later commit that holds it.
    Holds,
    Lacks,
    /// GitHub did not compare the two.
    Uncompared,
    /// Nothing tells which commit it is a build of.
    Untraced,
}

/// What one package tells of the commit.
#[derive(Debug, Default)]
pub struct CommitFacts {
    /// `owner/name` of the repository that its builds come from.
    pub repository: Option<String>,
    /// The builds of the commit itself.
    pub builds: Vec<Tag>,
    /// Of each pick and current build, by its tag or digest.
    pub relations: HashMap<String, Relation>,
    /// GitHub was asked, and failed.
    pub has_failure: bool,
}

impl CommitFacts {
    /// Whether the package is known to come from the commit's repository.
    pub fn knows_commit(&self) -> bool {
        let is_answer = |relation: &Relation| {
            matches!(relation, Relation::Is | Relation::Holds | Relation::Lacks)
        };
        !self.builds.is_empty() || self.relations.values().any(is_answer)
    }
}

/// The answer to `where`, for one image of one Application.
#[derive(Clone, Debug)]
pub struct Whereabouts {
    pub progress: Progress,
    pub tag: Option<String>,
    /// When git got the tag.
    pub since: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Deployed,
    Included,
    OnItsWay,
    Unknown(Untold),
    Stopped,
    NotBuilt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Untold {
    CurrentTag,
    Pick,
    Comparison,
    CommitOfBuild,
}

impl Progress {
    pub fn name(self) -> &'static str {
        match self {
            Self::Deployed => "deployed",
            Self::Included => "included",
            Self::OnItsWay => "on-its-way",
            Self::Unknown(_) => "unknown",
            Self::Stopped => "stopped",
            Self::NotBuilt => "not-built",
        }
    }

    pub fn has_arrived(self) -> bool {
        matches!(self, Self::Deployed | Self::Included)
    }
}

pub fn is_commit(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Either may be abbreviated.
pub fn is_same_commit(a: &str, b: &str) -> bool {
    is_commit(a)
        && is_commit(b)
        && a.bytes()
            .zip(b.bytes())
            .all(|(a, b)| a.eq_ignore_ascii_case(&b))
}

/// The hashes in a tag's name. `git describe` puts a `g` before one.
pub fn commits_in(tag: &str) -> impl Iterator<Item = &str> {
    family::tokens(tag)
        .map(|(_, token)| token.strip_prefix('g').unwrap_or(token))
        .filter(|token| is_commit(token))
}

pub fn names_commit(tag: &str, commit: &str) -> bool {
    commits_in(tag).any(|named| is_same_commit(named, commit))
}
