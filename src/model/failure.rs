//! What went wrong in a generator, a server or git: the causes behind a `Gap`.

use std::time::Duration;

use super::image::PackageName;
use super::render_failure::{Absence, FileFailure};

/// Why an ApplicationSet was not expanded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SetFailure {
    /// The generator of this name needs data from outside the repository.
    OutsideGenerator(String),
    TemplatedList,
    /// Argo CD refuses the set, and generates nothing.
    Refused(SetFault),
    /// The set leaves this annotation to whatever the cluster holds.
    Preserved(String),
    TooManyElements {
        limit: usize,
    },
    Absent(Absence),
    MaybeOtherRepository(String),
    TemplatedPaths,
    InvalidParameterFile(String),
    NoElements,
    /// In the template engine's words.
    Template(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SetFault {
    MatrixNeedsTwo,
    MergeNeedsTwo,
    NoMergeKeys,
    RepeatedMergeKey(String),
    /// Without `goTemplate`, the halves of a matrix give this parameter different values.
    HalvesDisagree(String),
    /// Without `goTemplate`, this parameter of a list is no string.
    NotAString(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StateFailure {
    File(FileFailure),
    NoGoodTags,
}

/// A server's refusal, with its own words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub status: u16,
    pub message: String,
}

/// Why a request gave no usable reply.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause:?}")]
pub struct NetFailure {
    pub cause: NetCause,
    pub persistence: Persistence,
    /// How long the server asked us to wait.
    pub wait: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Persistence {
    /// The server may or may not have acted.
    Passing,
    /// The server refused to act for now.
    Throttled,
    Lasting,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NetCause {
    /// In the network library's words.
    Transport(String),
    Answered(Answer),
    TooLarge {
        limit_mib: usize,
    },
    CutShort,
    DigestMismatch,
    Malformed {
        line: usize,
        column: usize,
    },
}

impl NetFailure {
    pub fn passing(cause: NetCause) -> Self {
        Self {
            cause,
            persistence: Persistence::Passing,
            wait: None,
        }
    }

    pub fn lasting(cause: NetCause) -> Self {
        Self {
            cause,
            persistence: Persistence::Lasting,
            wait: None,
        }
    }

    /// The server's answer, where asking again would give the same.
    pub fn refusal(&self) -> Option<&Answer> {
        match &self.cause {
            NetCause::Answered(answer) if self.persistence == Persistence::Lasting => Some(answer),
            _ => None,
        }
    }
}

/// Why a package's tags, or what one of them points at, could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RegistryFailure {
    InvalidAddress(String),
    Unreachable {
        host: String,
        failure: NetFailure,
    },
    InsecureRedirect,
    EndlessRedirects,
    ListingRefused {
        package: PackageName,
        answer: Answer,
        had_credentials: bool,
    },
    MalformedListing(NetFailure),
    InvalidTag(String),
    InvalidNextPage,
    EndlessListing {
        most_tags: usize,
        most_pages: usize,
    },
    ContentRefused(Answer),
    InvalidManifest,
    InvalidDigest,
    TooManyChildren,
    NestedTooDeeply,
    QuotaSpent,
    PackageNotRecorded(PackageName),
    BuildNotRecorded,
    /// As a snapshot recorded it.
    Recorded {
        words: String,
        is_missing: bool,
    },
}

impl RegistryFailure {
    /// The answer for a package that does not exist. GHCR gives the same for a private one.
    pub fn may_mean_no_package(&self) -> bool {
        matches!(
            self,
            Self::ListingRefused {
                answer: Answer {
                    status: 401 | 403 | 404,
                    ..
                },
                ..
            }
        )
    }

    /// The registry said that it does not have it.
    pub fn is_missing(&self) -> bool {
        matches!(
            self,
            Self::ContentRefused(Answer { status: 404, .. })
                | Self::Recorded {
                    is_missing: true,
                    ..
                }
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PushTimesFailure {
    NotGhcr,
    NoOwner,
    NoToken,
    InvalidToken,
    InsecureApi,
    Api(NetFailure),
    PagesMissing,
    NotRecorded,
    /// As a snapshot recorded it.
    Recorded(String),
}

/// Why the revision to compare with could not be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BaseFailure {
    NoCheckout,
    UnreadableCheckout,
    UnknownRevision(String),
    UnreadableEvent,
    /// The event names no commit for this side.
    EventLacks(&'static str),
    OtherCommit,
    TooShallow,
    /// A partial clone lacks some of its files.
    FilesMissing,
    /// Both in git's words.
    Fetch(String),
    Git(String),
}
