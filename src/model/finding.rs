use serde::{Deserialize, Serialize};

use super::edit::Edit;
use super::ids::SubscriptionId;
use crate::text::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Off,
    Notice,
    Warning,
    Error,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Notice => "notice",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// What a rule is about. Code outside a rule's own file goes by this, and never by the rule's id.
///
/// Where several findings share a line, the earlier topic says best what to change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Topic {
    /// A setting that selects tags is read otherwise than it looks.
    Selection,
    /// The filter lets more than one branch compete.
    Filter,
    /// A branch outside the policy can deploy.
    Branch,
    /// Which of the candidates wins.
    Ranking,
    /// The tag that is set or running now.
    Current,
    /// The write does not arrive.
    Delivery,
    /// The write meets another image or Application.
    SharedWrite,
    /// What one release of the controller passes over. It is no danger under another.
    Release,
    /// The pick differs from the base's, which is no fault in itself.
    PickChange,
    /// The running controller is at fault, and no line is.
    Operation,
    /// A tag that a rollback script has saved.
    SavedTag,
    /// Any other setting, of an Application or of the controller.
    Setup,
}

impl Topic {
    /// Equal for topics whose findings describe one fault when they meet on a line.
    pub fn fault(self) -> Option<Self> {
        match self {
            Self::Selection | Self::Filter | Self::Branch | Self::Ranking | Self::Current => {
                Some(Self::Selection)
            }
            Self::Delivery | Self::SharedWrite => Some(Self::Delivery),
            _ => None,
        }
    }

    /// Whether it does harm now, where others only might.
    pub fn harms_now(self) -> bool {
        matches!(self, Self::Branch | Self::Current | Self::SavedTag)
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    /// The rule's id.
    pub rule: &'static str,
    /// What the rule finds, in a few words.
    pub title: &'static str,
    pub topic: Topic,
    pub level: Level,
    pub subscription: Option<SubscriptionId>,
    pub application: Option<String>,
    pub alias: Option<String>,
    pub at: Location,
    pub message: String,
    pub remedy: String,
    /// The remedy as an edit, where only one makes sense.
    pub edit: Option<Edit>,
    /// What tells it from another finding of this rule on this image, in any revision and on any day.
    pub detail: String,
    /// The line is part of a template, which others may share.
    pub is_rendered: bool,
    /// False if the base has it too.
    pub is_new: bool,
    /// The reason given in the comment that silences it.
    pub silenced: Option<String>,
}

impl Finding {
    /// `application/alias`, as far as they are known.
    pub fn subject(&self) -> String {
        let parts = self.application.iter().chain(&self.alias);
        parts.map(String::as_str).collect::<Vec<_>>().join("/")
    }

    pub fn full_text(&self) -> String {
        format!("{} {}", self.message, self.remedy)
    }
}
