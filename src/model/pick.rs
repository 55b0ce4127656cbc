//! What the controller would do with one image.

use std::fmt;

use jiff::Timestamp;

use super::gap::Gap;
use super::image::Tag;
use super::listing::Flaw;
use super::selection::{Loss, Selection};
use super::settings::Strategy;
use super::source::SourceType;
use crate::text::Located;
use crate::text::wording::code;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pick {
    Picked(Winner),
    None(Exhausted),
    Blocked(Blocker),
    Unknown(Gap),
    Skipped(Skip),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Winner {
    pub tag: Tag,
    pub digest: Option<String>,
    pub built: Option<Timestamp>,
    pub pushed: Option<Timestamp>,
    pub is_exhaustive: bool,
    /// What the tag holds, if that is not an image.
    pub non_image: Option<String>,
}

/// How selection ran out of tags.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exhausted {
    total: usize,
    /// The tag that came furthest.
    pub last: Option<(Tag, Loss)>,
}

/// Why the controller fails on an image instead of choosing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Blocker {
    Flaw(Flaw),
    RejectedResource,
    /// The controller's own filter leaves the Application out.
    NotSelected(Located<String>),
    UnsupportedSource(SourceType),
    NotRunning {
        image: String,
    },
    ForeignPullSecret,
    InvalidRange(String),
    DigestWithoutTag,
    RunningTagIsNoVersion(String),
}

/// Why the registry was not asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    Untouched,
    NotPushed,
    Offline,
    SettingsOnly,
}

impl Pick {
    pub fn winner(&self) -> Option<&Winner> {
        match self {
            Self::Picked(winner) => Some(winner),
            _ => None,
        }
    }

    pub fn tag(&self) -> Option<&str> {
        self.winner().map(|winner| &*winner.tag)
    }

    /// What the controller writes for it.
    pub fn written(&self, strategy: Strategy) -> Option<String> {
        let winner = self.winner()?;
        Some(match &winner.digest {
            Some(digest) if strategy == Strategy::Digest => format!("{}@{digest}", winner.tag),
            _ => winner.tag.to_string(),
        })
    }

    pub fn gap(&self) -> Option<&Gap> {
        match self {
            Self::Unknown(gap) => Some(gap),
            _ => None,
        }
    }

    /// Whether we know what the controller does, even if that is nothing.
    pub fn is_settled(&self) -> bool {
        !self.is_unknown() && !self.is_skipped()
    }

    pub fn is_unknown(&self) -> bool {
        self.gap().is_some()
    }

    pub fn is_skipped(&self) -> bool {
        matches!(self, Self::Skipped(_))
    }
}

impl Exhausted {
    pub fn of(selection: &Selection) -> Self {
        Self {
            total: selection.lost.len(),
            last: selection.last_removed().cloned(),
        }
    }
}

impl fmt::Display for Exhausted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { total, last } = self;
        let Some((tag, loss)) = last else {
            return write!(f, "the package has no tags");
        };
        let tag = code(tag);
        match total {
            1 => write!(f, "the only tag, {tag}, {loss}"),
            _ => write!(
                f,
                "none of the {total} tags is left: {tag} comes closest, and {loss}"
            ),
        }
    }
}

impl fmt::Display for Blocker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flaw(flaw) => flaw.fmt(f),
            Self::NotSelected(filter) => write!(
                f,
                "the controller's own filter, {}, leaves the Application out",
                code(&filter.value)
            ),
            Self::RejectedResource => write!(f, "its ImageUpdater is invalid"),
            Self::UnsupportedSource(SourceType::Plugin) => {
                write!(f, "this controller skips plugin sources")
            }
            Self::UnsupportedSource(_) => write!(f, "the controller skips plain-directory sources"),
            Self::NotRunning { image } => write!(
                f,
                "the Application's status shows no running image named {}",
                code(image)
            ),
            Self::ForeignPullSecret => {
                write!(f, "its pull secret is outside the Application's namespace")
            }
            Self::InvalidRange(constraint) => {
                write!(f, "{} is not a semver range", code(constraint))
            }
            Self::DigestWithoutTag => write!(f, "the digest strategy needs a tag to track"),
            Self::RunningTagIsNoVersion(tag) => {
                write!(f, "the running tag {} is not a version", code(tag))
            }
        }
    }
}
