//! What a rule declares, and what its checks give back.

use super::subject::{BuildSubject, Exposure, Facts, Subject};
use crate::model::manifest::UPDATER_GROUP;
use crate::model::{Edit, Level, SavedTag, SettingProblem, Topic};
use crate::text::Location;

pub struct Rule {
    pub id: &'static str,
    /// An error deploys the wrong thing or can never deploy, a warning may, and a notice is worth
    /// knowing.
    pub level: Level,
    /// A finding's title.
    pub summary: &'static str,
    /// For `explain` and the manual.
    pub explanation: &'static str,
    /// For those, and for each finding that has no remedy of its own.
    pub remedy: &'static str,
    /// A fault and its repair, as a diff. [`Sample`] has the form.
    pub sample: &'static str,
    pub topic: Topic,
    pub role: Role,
    pub checks: &'static [Check],
}

/// A symptom gives way to a finding that is its cause. No other rule is hidden by another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Independent,
    Cause,
    Symptom,
}

/// A function that is shown each thing of one kind in turn.
pub enum Check {
    Subscription(fn(&Subject<'_>) -> Option<Raised>),
    /// A build of one of our images that an Application is set to run, tracked or not.
    Build(fn(&BuildSubject<'_>) -> Option<Raised>),
    /// A setting that the controller passes over or refuses.
    Problem(fn(&SettingProblem) -> Option<Raised>),
    SavedTag(fn(&SavedTag, &Facts<'_>) -> Option<Raised>),
}

/// What a check found. Whom it is about is filled in afterwards.
pub struct Raised {
    pub at: Location,
    pub message: String,
    pub title: Option<&'static str>,
    pub level: Option<Level>,
    pub is_capped: bool,
    pub remedy: Option<String>,
    pub edit: Option<Edit>,
    pub edit_spares_others: bool,
    pub detail: String,
    pub extent: usize,
    pub exposure: Option<Exposure>,
    /// The id of a rule whose level and ignore comments hold for it too.
    pub on_behalf_of: Option<&'static str>,
    /// The id of a rule whose ignore comments alone do.
    pub silenced_with: Option<&'static str>,
}

impl Raised {
    /// `at` is the line to change. In `message`, quote untrusted text with `wording::code`.
    pub fn new(at: &Location, message: impl Into<String>) -> Self {
        Self {
            at: at.clone(),
            message: message.into(),
            title: None,
            level: None,
            is_capped: false,
            remedy: None,
            edit: None,
            edit_spares_others: false,
            detail: String::new(),
            extent: 0,
            exposure: None,
            on_behalf_of: None,
            silenced_with: None,
        }
    }

    /// In place of the rule's own.
    pub fn level(self, level: impl Into<Option<Level>>) -> Self {
        Self {
            level: level.into(),
            ..self
        }
    }

    /// In place of the rule's summary, where that is not what was found.
    pub fn title(self, title: &'static str) -> Self {
        Self {
            title: Some(title),
            ..self
        }
    }

    /// The configuration may lower this level but not raise it.
    pub fn at_most(self, level: Level) -> Self {
        Self {
            is_capped: true,
            ..self.level(level)
        }
    }

    /// In place of the rule's own.
    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self {
            remedy: Some(remedy.into()),
            ..self
        }
    }

    /// What `fix` is to do.
    pub fn edit(self, edit: impl Into<Option<Edit>>) -> Self {
        Self {
            edit: edit.into(),
            ..self
        }
    }

    /// An edit of a template or an overlay that is made to change this Application alone.
    pub fn edit_for_one(self, edit: Edit) -> Self {
        Self {
            edit_spares_others: true,
            ..self.edit(edit)
        }
    }

    /// The gate decides whether it is new, in place of a search among the base's findings.
    pub fn exposure(self, exposure: impl Into<Option<Exposure>>) -> Self {
        Self {
            exposure: exposure.into(),
            ..self
        }
    }

    /// With a base, a finding is new unless the base has one with the same detail. So give what
    /// makes it another fault, and nothing that a new build would change.
    pub fn detail(self, detail: impl ToString) -> Self {
        Self {
            detail: detail.to_string(),
            ..self
        }
    }
}

/// A rule's sample, as faulty and as repaired YAML.
///
/// It is written as a diff: `-` starts a line that only the faulty form has, `+` one that only the
/// repaired form has, and a space one of both. `AIU` stands for the annotations' prefix. The page
/// that `explain` prints says what the comments mean, and a test runs both forms as printed.
pub struct Sample {
    pub faulty: String,
    pub repaired: String,
}

impl Sample {
    pub fn of(diff: &str) -> Self {
        let without = |sign: char| -> String {
            let kept = diff.lines().filter(|line| !line.starts_with(sign));
            let lines = kept.filter_map(|line| line.get(1..));
            lines
                .map(|line| line.replace("AIU", UPDATER_GROUP) + "\n")
                .collect()
        };
        Self {
            faulty: without('+'),
            repaired: without('-'),
        }
    }
}
