//! Decides each image's health, and whether the run passes.

use itertools::Itertools;

use crate::model::{Analysis, Assessment, Finding, Health, Level, Purpose, Verdict};

#[derive(Clone, Copy, Debug)]
pub struct Gate {
    /// `None` never fails.
    pub fail_on: Option<Level>,
    pub allows_incomplete: bool,
}

impl Gate {
    pub fn exit_code(self, analysis: &Analysis) -> u8 {
        match analysis.verdict {
            _ if matches!(analysis.purpose, Purpose::Report(_)) => 0,
            _ if analysis.purpose == Purpose::Where => {
                if analysis.gaps.is_empty() {
                    0
                } else {
                    3
                }
            }
            Verdict::Failed => 1,
            Verdict::Incomplete if !self.allows_incomplete => 3,
            Verdict::Incomplete | Verdict::Passed => 0,
        }
    }

    pub fn stops(self, finding: &Finding) -> bool {
        self.fail_on
            .is_some_and(|threshold| finding.level >= threshold)
    }
}

pub fn conclude(mut analysis: Analysis, gate: Gate) -> Analysis {
    let healths: Vec<Health> = analysis
        .with_findings()
        .map(|(assessment, findings)| health(assessment, &findings))
        .collect();
    for (assessment, health) in analysis.assessments.iter_mut().zip(healths) {
        assessment.health = health;
    }
    let by_line = analysis
        .findings
        .iter()
        .filter(|finding| finding.is_new())
        .into_group_map_by(|finding| &finding.at);
    for build in &mut analysis.pinned {
        let its_own = by_line
            .get(&build.deployed.current.at)
            .into_iter()
            .flatten()
            .filter(|finding| finding.is_about(&build.deployed));
        build.health = match its_own.map(|finding| finding.level).max() {
            Some(Level::Error) => Health::Wrong,
            Some(Level::Warning) => Health::AtRisk,
            _ if build
                .recorded
                .as_ref()
                .is_some_and(|recorded| !recorded.period.time_forbidden().is_zero()) =>
            {
                Health::AtRisk
            }
            _ => Health::Sound,
        };
    }
    let tally = analysis.tally();
    analysis.verdict = if analysis.new_findings().any(|finding| gate.stops(finding)) {
        Verdict::Failed
    } else if tally.unknown + tally.unresolved > 0 || !analysis.gaps.is_empty() {
        Verdict::Incomplete
    } else {
        Verdict::Passed
    };
    analysis
}

fn health(
    Assessment {
        forecast, recorded, ..
    }: &Assessment,
    findings: &[&Finding],
) -> Health {
    let has_strayed = forecast
        .replayed()
        .into_iter()
        .chain(recorded.as_ref().map(|recorded| &recorded.period))
        .any(|replay| !replay.time_forbidden().is_zero());
    match findings.iter().map(|finding| finding.level).max() {
        Some(Level::Error) => Health::Wrong,
        Some(Level::Warning) => Health::AtRisk,
        _ if has_strayed => Health::AtRisk,
        _ if forecast.pick.is_unknown() => Health::Unknown,
        _ if forecast.pick.is_skipped() => Health::Skipped,
        _ => Health::Sound,
    }
}
