//! One entry of a list of images, and the ways in which one is read other than it looks.

use std::fmt;
use std::sync::Arc;

use super::image::Image;
use crate::text::Location;
use crate::text::wording::code;

#[derive(Clone, Debug)]
pub struct Listing {
    pub alias: Option<String>,
    /// Its tag is the constraint, never the running tag.
    pub image: Image,
    pub flaw: Option<Flaw>,
    /// The whole value that it stands in: an image list, or an `imageName`.
    pub field: Arc<str>,
    pub at: Location,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// It comes from a set that has no `goTemplate`.
    LiteralAction {
        written: String,
    },
    /// Its set has no such parameter for this Application.
    MissingParameter {
        written: String,
    },
    /// The second half of a range, cut off at its comma.
    RangeTail {
        written: String,
    },
    /// The `=` of a range was taken for that of an alias.
    RangeAsAlias {
        written: String,
        alias: String,
        image: String,
    },
    SpacesAroundEquals {
        written: String,
    },
    /// With `swallows_only`, the first entry still works and the later ones are lost.
    MissingComma {
        written: String,
        swallows_only: bool,
    },
    HostWithoutDot {
        written: String,
        name: String,
    },
    Capitals {
        image: String,
    },
    NotAReference {
        written: String,
    },
    KeptLibrary {
        image: String,
        meant: String,
    },
    /// `NewFromIdentifier`, in registry-scanner/pkg/image/image.go, cuts `library/` on every host up to v1.3.0.
    CutLibrary {
        image: String,
    },
    TagBeforeDigest {
        reference: String,
    },
}

impl Flaw {
    pub fn stops_updates(&self) -> bool {
        !matches!(
            self,
            Self::MissingComma {
                swallows_only: true,
                ..
            } | Self::TagBeforeDigest { .. }
        )
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::LiteralAction { written } => format!(
                "{} stays as it is written, because its ApplicationSet lacks `goTemplate`",
                code(written)
            ),
            Self::MissingParameter { written } => format!(
                "{} stays as it is written, because this element of the ApplicationSet lacks the \
                 parameter",
                code(written)
            ),
            Self::RangeTail { written } => format!(
                "the comma before {} starts a new image, so the range before it loses that bound",
                code(written)
            ),
            Self::RangeAsAlias {
                written,
                alias,
                image,
            } => format!(
                "{} is read as the alias {} and the image {}, because it has no alias of its own",
                code(written),
                code(alias),
                code(image)
            ),
            Self::SpacesAroundEquals { written } => {
                format!(
                    "the spaces around `=` in {} become part of the alias and the image",
                    code(written)
                )
            }
            Self::MissingComma { written, .. } => {
                format!(
                    "{} is read as one entry, because only commas separate images",
                    code(written)
                )
            }
            Self::HostWithoutDot { written, name } => format!(
                "{} is read as the image {}, because next to a range a host needs a dot",
                code(written),
                code(name)
            ),
            Self::Capitals { image } => {
                format!("{} has capitals, which no running image has", code(image))
            }
            Self::NotAReference { written } => {
                format!("{} is not an image reference", code(written))
            }
            Self::KeptLibrary { image, .. } => {
                format!(
                    "next to a range, {} keeps its `library/`, which the running image loses",
                    code(image)
                )
            }
            Self::CutLibrary { image } => format!(
                "the controller cuts `library/` out of {}, on any registry, and so looks for an \
                 image that is not there",
                code(image)
            ),
            Self::TagBeforeDigest { reference } => format!(
                "this controller drops the tag before the digest in {}, so no constraint applies",
                code(reference)
            ),
        })
    }
}
