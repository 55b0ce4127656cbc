//! What a tag points at.
//!
//! Snapshots store these types: a change to their serialised form needs a new snapshot format.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::origin::Claims;
use crate::text::wording::code;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Build {
    pub digest: String,
    #[serde(flatten)]
    pub artifact: Artifact,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Artifact {
    Image(ImageConfig),
    Schema1(ImageConfig),
    Index(Vec<Child>),
    /// Not a container image; the text says what it is.
    Other(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageConfig {
    /// `os/arch[/variant]`, or empty.
    pub platform: String,
    pub created: Option<String>,
    #[serde(default, skip_serializing_if = "Claims::is_empty")]
    pub labels: Claims,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Child {
    pub digest: String,
    pub platform: String,
    /// Read only where the platform is wanted.
    #[serde(flatten)]
    pub artifact: Option<Artifact>,
}

impl Child {
    /// Attestations and build-cache blobs have no real platform.
    pub fn is_runnable(&self) -> bool {
        !self.platform.is_empty() && self.platform != "unknown/unknown"
    }
}

impl Artifact {
    pub fn children(&self) -> &[Child] {
        match self {
            Self::Index(children) => children,
            _ => &[],
        }
    }

    /// What this is, if nothing in it can run.
    pub fn non_image(&self) -> Option<&str> {
        match self {
            Self::Other(what) => Some(what),
            Self::Image(config) if config.platform.is_empty() => {
                Some("a signature or other artifact")
            }
            Self::Index(children) if !children.iter().any(Child::is_runnable) => {
                Some("a build cache or other artifact")
            }
            _ => None,
        }
    }
}

/// Why the controller drops a tag once it has fetched it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dropped {
    OtherPlatform(Vec<String>),
    NoDate,
    NotAnImage(String),
    Schema1,
    /// The tag is listed, but the registry no longer has its content.
    Missing,
}

/// Completes a sentence that starts with the tag.
impl fmt::Display for Dropped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherPlatform(platforms) => {
                write!(f, "is built only for {}", code(platforms.join(", ")))
            }
            Self::NoDate => write!(f, "has no valid build date"),
            Self::NotAnImage(what) => write!(f, "is {what}, not an image"),
            Self::Schema1 => write!(
                f,
                "has a schema 1 manifest, which this controller cannot read"
            ),
            Self::Missing => write!(f, "points at content that the registry no longer has"),
        }
    }
}

/// A manifest, as far as a clean-up must know it.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub digest: String,
    pub parts: Vec<Part>,
}

/// One item of an index, whether or not it has a platform.
#[derive(Clone, Debug)]
pub struct Part {
    pub digest: String,
    pub may_have_parts: bool,
}
