use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::{Finding, Gap, Pick};

/// Why a finding that has an edit is left to a person.
#[derive(Clone, Debug)]
pub enum Refusal {
    SharedTemplate,
    DifferentEdits,
    Unreadable,
    /// The line is part of a template, or of YAML inside a string.
    NotPlainYaml,
    StrayBytes,
    BlockIsEmpty,
    NotOneString,
    WouldBreakYaml,
    NoEffect,
    ResultUnreadable,
    /// The name of another subscription that it would change.
    AlsoChanges(String),
    /// It would give the workload of this name an image from another repository.
    ChangesRepository(String),
    WouldRaise {
        rule: &'static str,
        message: String,
    },
    ResultUnknown(Box<Gap>),
    /// What would come of it instead.
    NoPick(Box<Pick>),
}

/// A finding in any round of edits, whichever line it has moved to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FindingKey {
    rule: &'static str,
    subject: String,
    file: Arc<str>,
    detail: String,
}

impl FindingKey {
    pub fn of(finding: &Finding) -> Self {
        Self {
            rule: finding.rule,
            subject: finding.subject(),
            file: finding.at.file.clone(),
            detail: finding.detail.clone(),
        }
    }
}

pub type Refusals = BTreeMap<FindingKey, Refusal>;
