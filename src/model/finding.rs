use serde::{Deserialize, Serialize};

use super::deployed::Deployed;
use super::edit::Edit;
use super::ids::SubscriptionId;
use crate::text::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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

/// Why a finding counts towards the verdict, or does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Novelty {
    /// The base does not have it, or there is no base.
    New,
    /// A forbidden build can reach an Application in a way that it could not in the base.
    AddsExposure,
    /// The same, on a line whose ignore comment the base had for something else.
    OutgrowsComment,
    /// It is new under the base's configuration and controller, though not under the change's own.
    UnderBase,
    /// It is new, but the change only takes candidates away, so it stays below the gate.
    OnlyNarrows,
    InBase,
    /// Nothing can arrive that could not in the base.
    NoNewExposure,
    /// The write did not arrive in the base either.
    WriteWasBroken,
    /// `--push` was given, and this is not about the pushed build.
    NotThePush,
}

impl Novelty {
    pub fn counts(self) -> bool {
        matches!(
            self,
            Self::New
                | Self::AddsExposure
                | Self::OutgrowsComment
                | Self::UnderBase
                | Self::OnlyNarrows
        )
    }

    pub fn is_of_exposure(self) -> bool {
        matches!(
            self,
            Self::AddsExposure | Self::OutgrowsComment | Self::NoNewExposure
        )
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
    /// The edit is made to change this Application alone, though others share the line.
    pub edit_spares_others: bool,
    /// What tells it from another finding of this rule on this image, in any revision and on any day.
    pub detail: String,
    /// The line is part of a template, which others may share.
    pub is_rendered: bool,
    /// How many others it affects. It is new again if that number grows.
    pub extent: usize,
    pub novelty: Novelty,
    /// The reason given in the comment that silences it.
    pub silenced: Option<String>,
}

impl Finding {
    /// `application/alias`, as far as they are known.
    pub fn subject(&self) -> String {
        let parts = self.application.iter().chain(&self.alias);
        parts.map(String::as_str).collect::<Vec<_>>().join("/")
    }

    /// Whether it is about this build, which is set by hand.
    pub fn is_about(&self, pinned: &Deployed) -> bool {
        self.subscription.is_none()
            && self.at == pinned.current.at
            && self.application.as_deref() == Some(pinned.application.name.as_str())
    }

    pub fn is_new(&self) -> bool {
        self.novelty.counts()
    }

    /// The remedy, and how to do it on purpose where the reason that it counts is not plain.
    pub fn advice(&self) -> String {
        let Self { remedy, rule, .. } = self;
        match self.novelty {
            Novelty::UnderBase => format!(
                "{remedy} This is judged by the base's policy and controller. To do it on \
                 purpose, widen the policy first, in a pull request of its own, or put `# \
                 would-deploy: ignore[{rule}]` on the line."
            ),
            Novelty::OutgrowsComment => format!(
                "{remedy} The ignore comment there was written for something else. To do this on \
                 purpose, give it a new reason."
            ),
            _ => remedy.clone(),
        }
    }

    pub fn full_text(&self) -> String {
        format!("{} {}", self.message, self.advice())
    }
}
