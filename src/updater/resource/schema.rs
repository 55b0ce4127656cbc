//! Holds a resource to a release's CRD: the fields that the API server drops, and why it refuses the whole.

use std::collections::HashSet;

use serde_json::Value as Json;

use super::crd::{Demand, FIELDS, LANDMARKS, RULES, Shape};
use super::read::Resource;
use crate::model::{Basis, Controller, CrdFault, ProblemKind, Rejection, Release, UnreadBecause};
use crate::text::wording::{self, SLIP, nearest};
use crate::text::yaml::{Field, Node};
use crate::text::{Located, Location};
use crate::updater::spelling::SETTINGS_BLOCK;

/// What the API server makes of one resource.
#[derive(Debug, Default)]
pub struct Admission {
    pub refusals: Vec<Located<CrdFault>>,
    pub dropped: Vec<Located<ProblemKind>>,
}

impl Resource {
    /// Where the version is only assumed, it goes by the release that the resource fits best.
    pub fn admission(&self, controller: &Controller) -> Admission {
        if controller.basis != Basis::Assumed {
            return self.admission_by(controller.release);
        }
        let mut best = self.admission_by(LANDMARKS[0]);
        for release in &LANDMARKS[1..] {
            if best.faults() == 0 {
                break;
            }
            best = std::cmp::min_by_key(best, self.admission_by(*release), Admission::faults);
        }
        best
    }

    /// The releases, one for each CRD, that would refuse it.
    pub fn refusing_releases(&self) -> Vec<Release> {
        LANDMARKS
            .into_iter()
            .rev()
            .filter(|release| !self.admission_by(*release).refusals.is_empty())
            .collect()
    }

    fn admission_by(&self, release: Release) -> Admission {
        let mut validator = Validator {
            release,
            admission: Admission::default(),
        };
        validator.block("spec", &self.spec, &self.about.at);
        if self.about.provenance.is_incomplete {
            validator.admission.refusals.clear();
        }
        validator.admission
    }

    /// What the API server accepts and the controller then refuses.
    pub fn rejection(&self) -> Option<Located<Rejection>> {
        let malformed = self
            .references
            .iter()
            .find(|reference| reference.glob.is_none())?;
        Some(Located::new(
            Rejection::InvalidPattern,
            &malformed.pattern.at,
        ))
    }
}

impl Admission {
    fn faults(&self) -> usize {
        self.refusals.len() + self.dropped.len()
    }
}

struct Validator {
    release: Release,
    admission: Admission,
}

impl Validator {
    fn refuse(&mut self, fault: CrdFault, at: &Location) {
        self.admission.refusals.push(Located::new(fault, at));
    }

    fn block(&mut self, name: &'static str, block: &Node, at: &Location) {
        let release = self.release;
        let rows = || {
            FIELDS
                .iter()
                .filter(move |row| row.block == name && row.releases.contains(&release))
        };
        for field in block.fields().iter().filter(|field| field.key.is_known()) {
            match rows().find(|row| field.key == row.name) {
                Some(_) if field.value.is_null() => {}
                Some(row) => self.value(row.name, row.shape, &field.value, &field.at),
                None => {
                    let known: Vec<&str> = rows().map(|row| row.name).collect();
                    self.admission.dropped.push(Located::new(
                        dropped(name, &known, block, field, release),
                        &field.at,
                    ));
                }
            }
        }
        // A key that a template fills in may be the one that is missing.
        if block.fields().iter().all(|field| field.key.is_known()) {
            for rule in RULES.iter().filter(|rule| {
                rule.block == name
                    && rule.releases.contains(&release)
                    && !rule.demand.is_met_by(block)
            }) {
                let fault = match rule.demand {
                    Demand::Field(field) | Demand::FieldUnless(field, ..) => {
                        CrdFault::Missing { block: name, field }
                    }
                    Demand::ExactlyOne(fields) => CrdFault::NotExactlyOne {
                        block: name,
                        fields,
                    },
                    Demand::AnyOf(fields) => CrdFault::NoneOf {
                        block: name,
                        fields,
                    },
                };
                self.refuse(fault, at);
            }
        }
    }

    fn value(&mut self, name: &'static str, shape: Shape, value: &Node, at: &Location) {
        if value.partial().is_some_and(|text| !text.is_known()) {
            return;
        }
        let is_list = !value.is_map() && value.text().is_none();
        let scalar = value.text().map(|_| value.to_json());
        let text = scalar.as_ref().and_then(Json::as_str);
        let wrong = |expected| CrdFault::WrongType {
            field: name,
            expected,
        };
        match shape {
            Shape::Text | Shape::Alias | Shape::Method if text.is_none() => {
                self.refuse(wrong("a string"), at)
            }
            Shape::Alias if !text.is_some_and(is_alias) => {
                self.refuse(CrdFault::InvalidAlias(text.unwrap_or("").to_owned()), at)
            }
            Shape::Method if !text.is_some_and(is_method) => {
                self.refuse(CrdFault::InvalidMethod(text.unwrap_or("").to_owned()), at)
            }
            Shape::Flag if !scalar.as_ref().is_some_and(Json::is_boolean) => {
                self.refuse(wrong("`true` or `false`, without quotes"), at)
            }
            Shape::Texts | Shape::Blocks(_) if !is_list => self.refuse(wrong("a list"), at),
            Shape::Labels | Shape::Block if !value.is_map() => self.refuse(wrong("a map"), at),
            Shape::Texts | Shape::Labels => value
                .children()
                .filter(|item| !item.is_null())
                .for_each(|item| self.value(name, Shape::Text, item, &item.at)),
            Shape::Block => self.block(name, value, at),
            Shape::Blocks(key) => self.blocks(name, key, value.items()),
            Shape::Text | Shape::Alias | Shape::Method | Shape::Flag => {}
        }
    }

    fn blocks(&mut self, name: &'static str, key: Option<&'static str>, items: &[Node]) {
        let mut seen = HashSet::new();
        for item in items.iter().filter(|item| !item.is_null()) {
            self.value(name, Shape::Block, item, &item.at);
            if let Some((field, value)) = key
                .and_then(|key| Some((key, item.known_at(key)?)))
                .filter(|(_, value)| !seen.insert(*value))
            {
                self.refuse(
                    CrdFault::Repeated {
                        field,
                        value: value.to_owned(),
                    },
                    &item.at,
                );
            }
        }
    }
}

pub fn is_alias(text: &str) -> bool {
    is_word(text, "-._")
}

fn is_method(text: &str) -> bool {
    ["argocd", "git"].contains(&text)
        || text
            .strip_prefix("git:")
            .is_some_and(|credentials| is_word(credentials, "-._/:"))
}

fn is_word(text: &str, punctuation: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text
            .chars()
            .all(|other| other.is_ascii_alphanumeric() || punctuation.contains(other))
}

fn dropped(
    block: &str,
    known: &[&str],
    holder: &Node,
    field: &Field,
    release: Release,
) -> ProblemKind {
    let key = field.key.as_str();
    let is_in = |block: &str| {
        FIELDS
            .iter()
            .any(|row| row.block == block && row.name == key)
    };
    let (nearest, meant) = match nearest(key, known) {
        _ if is_in(block) => (None, None),
        _ if is_in(SETTINGS_BLOCK) && known.contains(&SETTINGS_BLOCK) => {
            (Some(format!("{SETTINGS_BLOCK}.{key}")), None)
        }
        Some((near, edits)) => {
            let is_plainly_meant = edits <= SLIP && !holder.has(near);
            (
                wording::is_near(key, near, edits).then(|| near.to_string()),
                is_plainly_meant.then(|| near.to_string()),
            )
        }
        None => (None, None),
    };
    let because = if is_in(block) {
        UnreadBecause::NotInRelease(release)
    } else {
        UnreadBecause::NoSuchField(block.to_owned())
    };
    ProblemKind::UnreadKey {
        key: key.to_owned(),
        because,
        nearest,
        meant,
    }
}
