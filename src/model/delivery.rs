//! What becomes of a pick once the controller writes it.

use std::sync::Arc;

use super::application::Application;
use super::render_failure::RenderFailure;
use super::settings::Setting;
use crate::text::Location;

#[derive(Debug, Clone, Default)]
pub struct Delivery {
    pub outcome: Outcome,
    /// What the write changes, the Application's own first.
    pub workloads: Vec<Workload>,
    /// The other Applications that it changes.
    pub bystanders: Vec<Bystander>,
    /// The settings that were tried in place of faulty ones, and worked.
    pub corrections: Vec<Correction>,
    /// The made-up tag that stands for the pick in `workloads`.
    pub probe: String,
}

#[derive(Debug, Clone, Default)]
pub enum Outcome {
    Reaches,
    NotLive(NotLiveCause),
    NoEffect(NoEffectCause),
    Breaks(Breakage),
    Fails(WriteFailure),
    Unknown(UnknownCause),
    #[default]
    Skipped,
}

/// Why the controller does not find the image running.
#[derive(Debug, Clone)]
pub enum NotLiveCause {
    /// Its workload states `replicas: 0`, and nothing scales it.
    ScaledToZero(String),
    /// A container runs this image, which no other entry lists and whose name is like it.
    RunsAs(String),
    /// The render names it, but not as a container's image.
    OnlyMentioned,
    Absent,
}

/// Why a write changes nothing.
#[derive(Debug, Clone)]
pub enum NoEffectCause {
    /// Each with the one that Argo CD reads.
    OtherRepository(String),
    OtherBranch(String),
    /// It is an override file, and the chart comes from a Helm repository.
    NoFolderForOverrides,
    FileNotRead,
    /// A stronger setting of the same key, or of the same image.
    Outranked(Location),
    /// Of several sources, the one at the first path is written, and the second runs the image.
    OtherSource(String, String),
    /// The controller edits a copy of the source, which lacks the block of its type.
    SourceIsCopied,
    KeyNotRead,
    ImageNotMatched,
}

#[derive(Debug, Clone)]
pub enum Breakage {
    Reference(Box<Workload>),
    /// The digest lands in the label of this name, where the API server refuses it.
    Label(String),
    Render(RenderFailure),
}

#[derive(Debug, Clone)]
pub enum WriteFailure {
    /// The controller does not get as far as a write. Another rule says why.
    Skipped,
    /// The branch is given with `refs/heads/`.
    FullRef(String),
    /// In the template engine's words.
    BranchTemplate(String),
    /// The image has a plugin's target, and the Application is no plugin's.
    PluginTarget,
    /// The dry source has no `helm` or `kustomize` block, so the update is made on a copy.
    BareDrySource,
    /// 1.0.0 puts an override file's format into a values file.
    OverridesAsValues,
    Method,
    Credentials,
    ForeignSecret,
    BranchSyntax,
    PullRequest,
    ChartRepository,
    /// The revision that it would push to.
    NotABranch(String),
    NoKustomization,
    BareKustomization,
    /// The image of this name lacks them, which fails the write of all.
    NoKeys(String),
    NoValuesFile,
    /// The values file holds only comments, or no map.
    NoMap,
    NotAFile,
    AboveRoot,
    /// The image of this name is not live, which fails the write of all.
    SkippedSibling(String),
    /// The key's path runs through a scalar or a list, or ends at a map.
    KeyPath(String),
}

/// Why a delivery cannot be told.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum UnknownCause {
    Render(RenderFailure),
    /// The Application is not in the repository.
    NoSource,
    Templated,
    /// The type of its source is not known, or is one whose write is not modelled.
    SourceType,
    /// Before 0.16.0, each release writes a values file, and one of several sources, in its own way.
    OldRelease,
    /// The source is in the repository at this URL, which seems to be this one under a former name.
    Renamed(String),
    /// An object of this kind may create Pods.
    Operator(String),
    /// The tag lands in an object of this kind, and in no container's image.
    Elsewhere(String),
    /// This image of the same account gets the tag too, and may be built in step.
    SharedTag(String),
    ProbeRefused,
    DefaultBranch(String),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Workload {
    pub application: String,
    pub kind: String,
    pub name: String,
    /// `None` where the tag lands elsewhere than in a container's image.
    pub container: Option<String>,
    pub before: Option<String>,
    /// Holds the delivery's probe.
    pub after: String,
}

#[derive(Debug, Clone)]
pub struct Bystander {
    pub application: Arc<Application>,
    /// It tracks the image too, and chooses alike.
    pub agrees: bool,
}

pub type Correction = Vec<(Setting, String)>;

impl Outcome {
    pub const NAMES: [&str; 7] = [
        "reaches",
        "not-live",
        "no-effect",
        "breaks",
        "fails",
        "unknown",
        "skipped",
    ];

    pub fn name(&self) -> &'static str {
        match self {
            Self::Reaches => "reaches",
            Self::NotLive(_) => "not-live",
            Self::NoEffect(_) => "no-effect",
            Self::Breaks(_) => "breaks",
            Self::Fails(_) => "fails",
            Self::Unknown(_) => "unknown",
            Self::Skipped => "skipped",
        }
    }

    pub fn is_broken(&self) -> bool {
        !matches!(self, Self::Reaches | Self::Unknown(_) | Self::Skipped)
    }
}

impl Delivery {
    /// "Would deploy" is said only of a pick that can arrive.
    pub fn verb(&self) -> &'static str {
        if self.outcome.is_broken() {
            "would pick"
        } else {
            "would deploy"
        }
    }

    /// What the workload would hold with `tag` written in place of the probe.
    pub fn after(&self, workload: &Workload, tag: &str) -> String {
        workload.after_writing(&self.probe, tag)
    }
}

impl Workload {
    /// Its kind, with nothing left in it that could be markup.
    pub fn kind_in_words(&self) -> String {
        self.kind
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .take(63)
            .collect()
    }

    pub fn after_writing(&self, probe: &str, tag: &str) -> String {
        match (probe.split_once('@'), tag.split_once('@')) {
            (Some((_, probe)), Some((_, digest))) => self.after.replace(probe, digest),
            _ => self.after.replace(probe, tag),
        }
    }
}

impl From<Outcome> for Delivery {
    fn from(outcome: Outcome) -> Self {
        Self {
            outcome,
            ..Self::default()
        }
    }
}
