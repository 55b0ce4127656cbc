//! Why something is unknown. A gap holds the facts; `output/gap.rs` words them.

use std::sync::Arc;

use jiff::Timestamp;

use super::controller::{Controller, Release};
use super::failure::{BaseFailure, PushTimesFailure, RegistryFailure, SetFailure, StateFailure};
use super::image::Tag;
use super::render_failure::{Absence, FileFailure, RenderFailure};
use crate::text::yaml::SyntaxFault;
use crate::text::{Located, Location};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    // Settings that could not be read.
    File(FileFailure),
    Syntax {
        fault: SyntaxFault,
        no_break_space_line: Option<usize>,
    },
    MisspeltKind {
        written: String,
        meant: &'static str,
    },
    NotExpanded(Language),
    /// They are input to a remote chart or the like.
    PassedOn,
    Placeholder,
    TooManyImages {
        limit: usize,
    },
    Set {
        failure: SetFailure,
        is_rendered: bool,
    },
    Chart {
        failure: RenderFailure,
        is_partly_rendered: bool,
        lacks_dependencies: bool,
    },
    Overlay(RenderFailure),
    RemoteBase(String),
    MissingResource(String),
    ResourceUnderOldController,
    /// The reference takes its settings from Applications that are not here.
    ApplicationsElsewhere {
        pattern: String,
    },
    RollbackState(StateFailure),
    /// An Application's source lies in what is not at hand.
    Source(Absence),

    // Picks that could not be told.
    TemplatedSettings,
    FilterTooLarge,
    /// The controller goes by the registry's order, under this `tagsortmode`.
    SortMode(String),
    Registry(RegistryFailure),
    UnreadCandidate {
        tag: Tag,
        failure: RegistryFailure,
    },
    OverBudget {
        candidates: usize,
        is_metered: bool,
    },
    NoPushTimes {
        at: Timestamp,
        failure: PushTimesFailure,
    },
    /// The tag may have been pushed after the time asked about.
    UndatedWinner(Tag),
    UndatedPush(Tag),

    // Whole runs.
    Base(BaseFailure),
    VersionsDisagree {
        stated: Release,
        installed: Controller,
    },
    /// Several controllers are installed, and nothing tells which serves these Applications.
    UnclearController {
        releases: Vec<Release>,
        applications: Vec<String>,
    },
    /// The version is assumed, and the CRDs of these would refuse an ImageUpdater here.
    RefusedByOthers(Vec<Release>),
    /// The version is assumed, and a file that installs nothing mentions this one.
    VersionHint(Located<Release>),
    ShallowHistory,
    TrackedBy {
        image: String,
        names: Vec<String>,
    },
    UntrackedPush(String),
    /// The subscriptions that would pick a pushed tag.
    PushLands {
        /// No pushed tag names a branch, so a policy could not be checked.
        is_unjudged: bool,
        image: String,
        names: Vec<String>,
    },
    /// The change reaches these Applications, and by accident what they deploy is not known.
    Unrendered {
        applications: Vec<String>,
        failure: RenderFailure,
    },
    /// GitHub failed to say which branches of this repository hold a build's commit.
    UncheckedOrigin {
        name: String,
        repository: String,
    },
    /// The tag of an image that is set by hand could not be looked up.
    UncheckedBuild {
        name: String,
        cause: Box<Gap>,
    },
    FlagHidesScopes,
    /// Objects by which this other tool updates images.
    OtherTool {
        objects: &'static str,
        files: Vec<String>,
    },
    /// The sets in these places generate Applications whose names cannot be told.
    NamesUnknown(Vec<Location>),
    PassedOver {
        why: PassedOver,
        files: Vec<String>,
    },
    NoSettings {
        paths: Vec<String>,
        has_applications: bool,
    },
    /// Only the cluster holds the current tag of this image.
    CurrentUnknown(String),
    /// What this image would deploy, or how it is rendered, is not known.
    ImageUnknown {
        name: String,
        cause: Option<Box<Gap>>,
    },
    /// This place could not be read in full, and may name any build.
    MayNameBuilds(Location),
    /// Git's log does not reach back over the rollbacks that are to be kept.
    TooLittleHistory,
    VersionsUnlisted(PushTimesFailure),
    ManifestUnread {
        reference: String,
        failure: RegistryFailure,
    },
    QuotaTooSmall {
        needed: usize,
        left: usize,
    },
    NothingKept,
    /// `--app`, `--label` and `--namespace` leave no Application.
    NoneSelected,
    /// No image is known to come from the repository of this commit.
    UnknownCommit {
        commit: String,
        is_offline: bool,
    },
    /// These images may come from the commit's repository, and could not be asked.
    NotCompared(Vec<String>),
    /// This Application tracks nothing, and runs none of our images.
    NothingOfOurs(String),
    NoSuchTarget {
        target: String,
        nearest: Option<String>,
    },
    NotAnImage {
        target: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Terraform,
    Jsonnet,
    Other,
}

/// Why a file that mentions the updater deploys no settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PassedOver {
    ExcludedByParent,
    OnlyMentions,
    AdmissionPolicy,
    Generator,
    Scaffold,
    ChartExample,
    SwitchedOff,
    UpstreamBase,
}

/// A place that holds settings which could not be read in full.
#[derive(Clone, Debug)]
pub struct Unresolved {
    pub at: Location,
    pub gap: Gap,
    /// Other files whose change may change what is unread.
    pub inputs: Vec<Arc<str>>,
    /// Of all that it depends on.
    pub fingerprint: u64,
    /// False if the base has it too.
    pub is_new: bool,
}

impl Unresolved {
    pub fn new(at: &Location, gap: Gap) -> Self {
        Self {
            at: at.clone(),
            gap,
            inputs: Vec::new(),
            fingerprint: 0,
            is_new: true,
        }
    }

    pub fn with_inputs(self, inputs: Vec<Arc<str>>) -> Self {
        Self { inputs, ..self }
    }
}
