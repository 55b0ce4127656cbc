//! The JSON that programs read. Fields are only ever added.

mod delivery;
mod file_line;
mod image;

use std::collections::BTreeMap;
use std::io::{self, Write};

use jiff::Timestamp;
use serde::{Serialize, Serializer};

use self::file_line::FileLine;
use self::image::{Image, Pinned};
use super::report::REPLAY_LIMITS;
use super::{escape, gap, notes};
use crate::model::{self, Analysis, Level, Tally, Totals, Verdict};

const SCHEMA: u32 = 1;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Summary {
    #[serde(flatten)]
    tally: Tally,
    deliveries: BTreeMap<&'static str, usize>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Document<'a> {
    schema: u32,
    verdict: Verdict,
    summary: Summary,
    #[cfg_attr(test, schemars(with = "String"))]
    at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    comparison: Option<Comparison<'a>>,
    #[serde(flatten)]
    report: Option<Report>,
    #[serde(serialize_with = "images_one_by_one")]
    #[cfg_attr(test, schemars(with = "Vec<Image>"))]
    images: &'a Analysis,
    pinned: Vec<Pinned<'a>>,
    findings: Vec<Finding<'a>>,
    silenced: Vec<Finding<'a>>,
    unresolved: Vec<Unresolved<'a>>,
    notes: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Comparison<'a> {
    commit: &'a str,
    loosened: Vec<String>,
    removed: &'a [String],
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Report {
    period: Period,
    totals: Totals,
    scopes: Vec<Scope>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Scope {
    deploy_branches: Option<Vec<String>>,
    applications: Vec<String>,
    #[serde(flatten)]
    period: Activity,
    before: Option<Activity>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Activity {
    deployments: usize,
    forbidden_seconds: i64,
    median_wait_seconds: Option<i64>,
}

impl From<&model::ScopeSummary> for Scope {
    fn from(scope: &model::ScopeSummary) -> Self {
        let figures = |activity: &model::Activity| Activity {
            deployments: activity.deployments,
            forbidden_seconds: activity.time_forbidden.as_secs(),
            median_wait_seconds: activity.median_wait.map(|wait| wait.as_secs()),
        };
        Self {
            deploy_branches: scope.policy.clone().map(|policy| policy.branches),
            applications: scope.applications.clone(),
            period: figures(&scope.period),
            before: scope.earlier.as_ref().map(figures),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Period {
    #[cfg_attr(test, schemars(with = "String"))]
    start: Timestamp,
    #[cfg_attr(test, schemars(with = "String"))]
    end: Timestamp,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Finding<'a> {
    rule: &'a str,
    severity: Level,
    new: bool,
    message: String,
    remedy: String,
    application: Option<&'a str>,
    alias: Option<&'a str>,
    #[serde(flatten)]
    place: FileLine<'a>,
    column: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Unresolved<'a> {
    file: &'a str,
    line: usize,
    reason: String,
    new: bool,
}

pub fn render(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    let mut all_notes = Vec::from_iter(analysis.gaps.iter().map(gap::words));
    all_notes.extend(notes::all(analysis));
    all_notes.extend(analysis.period().map(|_| REPLAY_LIMITS.to_owned()));
    let with_status = |name: &str| {
        analysis
            .assessments
            .iter()
            .filter(|assessment| assessment.delivery.outcome.name() == name)
            .count()
    };
    let document = Document {
        schema: SCHEMA,
        verdict: analysis.verdict,
        summary: Summary {
            tally: analysis.tally(),
            deliveries: model::Outcome::NAMES
                .map(|name| (name, with_status(name)))
                .into(),
        },
        at: analysis.now,
        comparison: analysis.comparison.as_ref().map(|comparison| Comparison {
            commit: &comparison.commit,
            loosened: notes::loosenings(analysis),
            removed: &comparison.removed,
        }),
        report: analysis
            .period()
            .map(|model::Period { start, end }| Report {
                period: Period { start, end },
                totals: analysis.totals(),
                scopes: analysis.scopes.iter().map(Scope::from).collect(),
            }),
        images: analysis,
        pinned: analysis.pinned.iter().map(Pinned::from).collect(),
        findings: analysis.findings.iter().map(Finding::from).collect(),
        silenced: analysis.silenced.iter().map(Finding::from).collect(),
        unresolved: analysis.unresolved.iter().map(Unresolved::from).collect(),
        notes: all_notes,
    };
    escape::json(&document, out)
}

/// So that a large fleet is never held twice.
fn images_one_by_one<S: Serializer>(
    analysis: &&Analysis,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(
        analysis
            .assessments
            .iter()
            .map(|assessment| Image::new(assessment, analysis)),
    )
}

impl<'a> From<&'a model::Finding> for Finding<'a> {
    fn from(finding: &'a model::Finding) -> Self {
        Self {
            rule: finding.rule,
            severity: finding.level,
            new: finding.is_new(),
            message: finding.full_text(),
            remedy: finding.advice(),
            application: finding.application.as_deref(),
            alias: finding.alias.as_deref(),
            place: FileLine::of(Some(&finding.at)),
            column: finding.at.is_in_file().then_some(finding.at.column),
            reason: finding.silenced.as_deref(),
        }
    }
}

impl<'a> From<&'a model::Unresolved> for Unresolved<'a> {
    fn from(item: &'a model::Unresolved) -> Self {
        Self {
            file: &item.at.file,
            line: item.at.line,
            reason: gap::words(&item.gap),
            new: item.is_new,
        }
    }
}
