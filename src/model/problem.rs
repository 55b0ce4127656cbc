//! Settings that the controller passes over or refuses, mostly in silence.

use super::application::Application;
use super::controller::{Controller, Release};
use super::pick::Blocker;
use super::render_failure::RenderFailure;
use crate::text::{Located, Location};

#[derive(Clone, Debug)]
pub struct SettingProblem {
    pub application: String,
    pub alias: Option<String>,
    pub at: Location,
    /// The line is part of a template, which others may share.
    pub is_rendered: bool,
    pub kind: ProblemKind,
}

impl SettingProblem {
    pub fn new(application: &Application, at: &Location, kind: ProblemKind) -> Self {
        Self {
            application: application.name.to_string(),
            alias: None,
            at: at.clone(),
            is_rendered: application.provenance.is_rendered,
            kind,
        }
    }
}

#[derive(Clone, Debug)]
pub enum ProblemKind {
    UnreadKey {
        key: String,
        because: UnreadBecause,
        nearest: Option<String>,
        /// The whole key that was plainly meant.
        meant: Option<String>,
    },
    /// `list_key` is what is missing.
    SettingsWithoutList {
        list_key: String,
    },
    /// Settings on an object of this kind, which is not an Application.
    WrongObject(String),
    UnknownWriteBackMethod(String),
    /// A value of `force-update` that means yes to a person and no to a 0.x controller.
    UnreadYes(String),
    TagMatch,
    /// `replaced_by` names the resource that configures the Application instead.
    SettingsIgnored {
        controller: Controller,
        replaced_by: Option<String>,
        /// The repository installs the controller and is read in full, so no resource elsewhere takes over.
        is_certain: bool,
    },
    /// The controller refuses the settings as a whole.
    Rejected(Rejection),
    /// With the release, unless that is only assumed.
    InvalidResource(CrdFault, Option<Release>),
    /// A setting names the Secret in `wanted`, and the repository makes it only at `made`.
    SecretElsewhere {
        name: String,
        wanted: String,
        made: Located<String>,
    },
    WriteBackReset {
        inherited: Located,
    },
    UnquotedNumber {
        written: String,
        number: String,
    },
    /// A pattern or a label selector matches no Application, though it nearly matches this one.
    NotSelected {
        selector: String,
        near: String,
    },
    /// They lie beside the chart or kustomization that this Application deploys, and are no part of it.
    NotApplied {
        parent: String,
        is_chart: bool,
    },
    InvalidControllerConfig(ConfigFault),
    /// The source rendered in the base.
    RenderFails(RenderFailure),
    /// A rename leaves the first file behind, and Argo CD now looks for the second.
    OrphanedOverride {
        left: String,
        expected: String,
    },
    UpdatesStop {
        image: String,
        cause: StopCause,
    },
}

/// What is wrong with the controller's own configuration.
#[derive(Debug, Clone)]
pub enum ConfigFault {
    NotYaml,
    UnknownField {
        key: String,
        meant: Option<&'static str>,
    },
    MissingField(&'static str),
    UnknownSortMode(String),
    SecondDefault,
    UnknownCredentials {
        registry: String,
        written: String,
    },
    /// The chart passes over the value at the first key, and reads the second.
    Misplaced {
        key: String,
        meant: String,
    },
    UnknownFlag {
        flag: String,
        release: Release,
    },
    /// Each in the template engine's words.
    TemplateDoesNotParse(String),
    TemplateDoesNotExecute(String),
}

/// Why a change ends an image's updates, though its settings remain.
#[derive(Debug, Clone)]
pub enum StopCause {
    AnnotationsUnread(Option<Release>),
    ResourcesUnread(Release),
    /// This file installed it.
    ControllerRemoved(String),
    /// The resource of this name no longer matches the Application.
    Unmatched(String),
    Blocked(Blocker),
}

#[derive(Clone, Debug)]
pub enum UnreadBecause {
    WrongPrefix,
    TagMatchIsGone,
    UnknownAlias(String),
    /// The setting of this name is read for one image at a time.
    NeedsAlias(&'static str),
    NoSuchSetting,
    /// Another release has the field, and this one does not.
    NotInRelease(Release),
    /// The block of this name has no such field.
    NoSuchField(String),
}

#[derive(Clone, Debug)]
pub enum Rejection {
    EmptyList,
    NotABoolean(String),
    HelmAndKustomize { alias: String },
    InvalidPattern,
}

/// Why the API server refuses an ImageUpdater.
#[derive(Clone, Debug)]
pub enum CrdFault {
    WrongType {
        field: &'static str,
        expected: &'static str,
    },
    Missing {
        block: &'static str,
        field: &'static str,
    },
    NotExactlyOne {
        block: &'static str,
        fields: &'static [&'static str],
    },
    NoneOf {
        block: &'static str,
        fields: &'static [&'static str],
    },
    Repeated {
        field: &'static str,
        value: String,
    },
    InvalidAlias(String),
    InvalidMethod(String),
}
