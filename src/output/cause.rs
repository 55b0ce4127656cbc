//! Findings as people read them: one cause for each line to change.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use itertools::Itertools;

use crate::model::{Analysis, Finding, Level, Topic};
use crate::text::gather;
use crate::text::wording::{code, count, series};

/// Past this many causes that one rule leads, the others only get their place named.
const MOST_IN_FULL: usize = 3;

/// The findings that one edit clears.
pub struct Cause<'a> {
    /// The worst, and of those the most telling.
    pub lead: &'a Finding,
    /// The lead first.
    findings: Vec<&'a Finding>,
}

/// Causes that one rule leads, at one level.
pub struct Batch<'a> {
    pub in_full: Vec<Cause<'a>>,
    pub others: Vec<Cause<'a>>,
}

/// Worst first, then in file order.
pub fn group<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Cause<'a>> {
    group_by(findings, |_| ())
}

/// The new findings. With `--details`, each image has causes of its own.
pub fn of(analysis: &Analysis) -> Vec<Cause<'_>> {
    group_by(analysis.new_findings(), |finding| {
        analysis.wants_details.then(|| finding.subject())
    })
}

fn group_by<'a, Key: Hash + Eq>(
    findings: impl IntoIterator<Item = &'a Finding>,
    apart: impl Fn(&Finding) -> Key,
) -> Vec<Cause<'a>> {
    let mut findings: Vec<&Finding> = findings.into_iter().collect();
    findings.sort_by_cached_key(|finding| {
        (
            Reverse(finding.level),
            finding.topic == Topic::PickChange,
            finding.topic,
        )
    });

    let mut causes: Vec<Cause<'a>> = Vec::new();
    let mut by_line = HashMap::new();
    let mut worst_of_image = HashMap::new();
    for finding in findings {
        let line = (
            &finding.at.file,
            finding.at.line,
            finding.topic.fault().ok_or(finding.rule),
            finding.is_new(),
            apart(finding),
        );
        let image = finding.subscription.map(|id| (id, finding.is_new()));
        let explaining = image
            .and_then(|image| worst_of_image.get(&image))
            .filter(|_| finding.topic == Topic::PickChange);
        let position = match explaining {
            Some(position) => *position,
            None => *by_line.entry(line).or_insert(causes.len()),
        };
        if position == causes.len() {
            causes.push(Cause {
                lead: finding,
                findings: Vec::new(),
            });
        }
        causes[position].findings.push(finding);
        if let Some(image) = image.filter(|_| finding.level >= Level::Warning) {
            worst_of_image.entry(image).or_insert(position);
        }
    }
    causes.sort_by_key(|cause| (Reverse(cause.lead.level), &cause.lead.at));
    causes
}

/// So that one rule that is raised everywhere does not bury the one that is raised once.
pub fn batches<'a>(causes: Vec<Cause<'a>>, wants_details: bool) -> Vec<Batch<'a>> {
    let batch = |mut in_full: Vec<Cause<'a>>| {
        let room = match in_full[0].needs_an_edit() {
            _ if wants_details => in_full.len(),
            true => MOST_IN_FULL,
            false => 1,
        };
        Batch {
            others: in_full.split_off(room.min(in_full.len())),
            in_full,
        }
    };
    gather(causes, |cause| (cause.lead.level, cause.lead.title))
        .into_iter()
        .map(batch)
        .collect()
}

impl<'a> Cause<'a> {
    pub fn is_fault(&self) -> bool {
        self.lead.level >= Level::Warning
    }

    /// A stalled image is the controller's fault, and none of its line's.
    pub fn needs_an_edit(&self) -> bool {
        self.is_fault() && self.lead.topic != Topic::Operation
    }

    pub fn only_changes_pick(&self) -> bool {
        self.lead.topic == Topic::PickChange
    }

    /// `application/alias` of each image, the lead's first.
    pub fn subjects(&self) -> Vec<String> {
        let subjects = self.findings.iter().map(|finding| finding.subject());
        subjects
            .filter(|subject| !subject.is_empty())
            .unique()
            .collect()
    }

    /// The one image's name, or how many there are.
    pub fn whom(&self) -> String {
        match self.subjects().as_slice() {
            [] => String::new(),
            [only] => only.clone(),
            several => count(several.len(), "image"),
        }
    }

    /// The lead, and the first few others of its rule that are about another setting on its line.
    pub fn variants(&self) -> Vec<&'a Finding> {
        let mut seen = HashSet::new();
        let alike = self
            .findings
            .iter()
            .copied()
            .filter(|finding| finding.rule == self.lead.rule);
        let differs =
            |finding: &&'a Finding| seen.insert((finding.at.column, finding.alias.as_deref()));
        alike.filter(differs).take(MOST_IN_FULL).collect()
    }

    /// What was found, each sentence once.
    pub fn messages(&self) -> Vec<String> {
        let is_leads_change = |finding: &&&Finding| {
            finding.topic == Topic::PickChange && finding.subscription == self.lead.subscription
        };
        let change = self.findings.iter().find(is_leads_change).copied();
        self.variants()
            .into_iter()
            .chain(change)
            .map(|finding| finding.message.clone())
            .unique()
            .collect()
    }

    pub fn remedies(&self) -> Vec<String> {
        self.variants()
            .into_iter()
            .map(Finding::advice)
            .unique()
            .collect()
    }

    /// "This one line affects `a`, `b` and 38 more. The same fault raises `wrong-branch`."
    pub fn reach(&self) -> Option<String> {
        let subjects = self.subjects();
        let rules = (self
            .findings
            .iter()
            .filter(|finding| finding.rule != self.lead.rule && finding.topic != Topic::PickChange)
            .map(|finding| finding.rule))
        .unique()
        .collect_vec();
        let mut sentences = Vec::new();
        if subjects.len() > 1 {
            sentences.push(format!(
                "This one line affects {}.",
                series(subjects.iter().map(code), "and")
            ));
        }
        if !rules.is_empty() {
            sentences.push(format!(
                "The same fault raises {}.",
                series(rules.iter().map(code), "and")
            ));
        }
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    /// The messages, the reach and the remedies.
    pub fn sentences(&self) -> Vec<String> {
        self.messages()
            .into_iter()
            .chain(self.reach())
            .chain(self.remedies())
            .collect()
    }

    /// "`apps/web.yaml:8` (`web/api`)"
    pub fn place(&self) -> String {
        match self.whom().as_str() {
            "" => code(&self.lead.at),
            whom if self.subjects().len() > 1 => format!("{} ({whom})", code(&self.lead.at)),
            whom => format!("{} ({})", code(&self.lead.at), code(whom)),
        }
    }
}

impl Batch<'_> {
    /// Names the first few, and counts the rest.
    pub fn other_places(&self) -> Option<String> {
        let places = series(self.others.iter().map(Cause::place), "and");
        (!places.is_empty()).then(|| format!("The same at {places}. `--details` shows each."))
    }
}
