//! What the controller passes over in silence while it reads settings.

use super::controller::Controller;
use crate::source::{Located, Location};

#[derive(Clone, Debug)]
pub struct Remark {
    pub application: String,
    pub alias: Option<String>,
    pub at: Location,
    pub rendered: bool,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// A key that is never read, and why. `meant` is set where the intended key is plain.
    UnreadKey {
        key: String,
        explanation: String,
        nearest: Option<String>,
        meant: Option<String>,
    },
    SettingsWithoutList,
    /// Annotations on an object of this kind, which is not an Application.
    WrongObject(String),
    UnknownWriteBackMethod(String),
    /// A value of `force-update` that means yes to a person and no to a 0.x controller.
    UnreadYes(String),
    TagMatch,
    /// `replaced_by` names the resource that configures the Application instead.
    AnnotationsIgnored {
        controller: Controller,
        replaced_by: Option<String>,
    },
    /// The controller or the API server refuses the settings as a whole.
    Rejected {
        problem: String,
        remedy: &'static str,
    },
    WriteBackReset {
        inherited: Located,
    },
}
