//! What is known of a package's tags, and the outcome of selection among them: the ranking, and for each
//! loser the reason why it lost.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;

use super::artifact::{Build, Dropped};
use super::image::{Tag, is_tag};
use super::pushes::Pushes;
use crate::go::semver::Version;
use crate::text::wording::code;

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The winner first.
    pub ranked: Vec<Ranked>,
    pub lost: Vec<(Tag, Loss)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ranked {
    pub key: Key,
    pub tag: Tag,
}

/// What a strategy sorts by. Equal keys fall to the tag's name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Name,
    Date(Timestamp),
    Version(Version),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loss {
    Filtered,
    Ignored(String),
    NotTheTrackedTag,
    NotAVersion,
    Prerelease,
    OutOfRange,
    Dropped(Dropped),
    /// Pushed too long before the winner was built to beat it, and so not read.
    TooOldToRead,
}

/// The steps of selection, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    AllowTags,
    IgnoreTags,
    Version,
    Constraint,
    Image,
    Ranking,
}

impl Ranked {
    pub fn date(&self) -> Option<Timestamp> {
        match self.key {
            Key::Date(date) => Some(date),
            _ => None,
        }
    }
}

impl Selection {
    pub fn winner(&self) -> Option<&Ranked> {
        self.ranked.first()
    }

    /// The tags that compete, including those too old to be worth reading.
    pub fn candidates(&self) -> impl Iterator<Item = &Tag> {
        let unread = self
            .lost
            .iter()
            .filter(|(_, loss)| *loss == Loss::TooOldToRead);
        let ranked = self.ranked.iter().map(|ranked| &ranked.tag);
        ranked.chain(unread.map(|(tag, _)| tag))
    }

    pub fn loss_of(&self, tag: &str) -> Option<&Loss> {
        let (_, loss) = self.lost.iter().find(|(lost, _)| **lost == *tag)?;
        Some(loss)
    }

    /// The tag that came furthest before it was removed; of several, the last listed.
    pub fn last_removed(&self) -> Option<&(Tag, Loss)> {
        self.lost.iter().max_by_key(|(_, loss)| {
            let is_image = matches!(loss, Loss::Dropped(Dropped::OtherPlatform(_)));
            (loss.step(), is_image)
        })
    }
}

impl Loss {
    pub fn step(&self) -> Step {
        match self {
            Self::Filtered => Step::AllowTags,
            Self::Ignored(_) => Step::IgnoreTags,
            Self::NotAVersion => Step::Version,
            Self::NotTheTrackedTag | Self::Prerelease | Self::OutOfRange => Step::Constraint,
            Self::Dropped(_) => Step::Image,
            Self::TooOldToRead => Step::Ranking,
        }
    }
}

/// Completes a sentence that starts with the tag.
impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Filtered => write!(f, "does not pass allow-tags"),
            Self::Ignored(pattern) if is_tag(pattern) => write!(f, "is listed in ignore-tags"),
            Self::Ignored(pattern) => write!(f, "matches {} in ignore-tags", code(pattern)),
            Self::NotTheTrackedTag => write!(f, "is not the tag that the digest strategy tracks"),
            Self::NotAVersion => write!(f, "is not a version"),
            Self::Prerelease => write!(
                f,
                "counts as a prerelease, which the constraint does not admit"
            ),
            Self::OutOfRange => write!(f, "is outside the constraint"),
            Self::Dropped(dropped) => dropped.fmt(f),
            Self::TooOldToRead => write!(f, "was pushed before the winner was built"),
        }
    }
}

/// What is known of a package.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// In the registry's order, which on GHCR is oldest first.
    pub tags: Arc<[Tag]>,
    /// Only those that were worth reading.
    pub builds: HashMap<Tag, Build>,
    /// Tags that are listed, but whose content the registry no longer has.
    pub missing: HashSet<Tag>,
    /// Where the registry tells when things were pushed.
    pub pushes: Option<Arc<Pushes>>,
}

impl Catalog {
    pub fn of_names(tags: Arc<[Tag]>) -> Self {
        Self {
            tags,
            ..Self::default()
        }
    }

    pub fn pushed(&self, tag: &str) -> Option<Timestamp> {
        self.pushes.as_ref()?.pushed(tag)
    }
}
