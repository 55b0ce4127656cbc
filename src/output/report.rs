//! The weekly report's content: what needs action, what changed, and the rest.

use std::cmp::Reverse;

use super::activity::{self, Section};
use super::blocks::{Block, Cell, Table};
use super::cause::{self, Batch, Cause};
use super::{gap, keep, notes, phrases, status, verdict};
use crate::model::{Analysis, Assessment, Finding, Health, Level, Replay, Tag};
use crate::text::gather;
use crate::text::wording::{code, count, moment};

pub const REPLAY_LIMITS: &str = "Replay runs today's settings over the versions that still exist. \
    It cannot see deleted versions, tags that have moved, or settings that have since changed.";

pub fn health_label(health: Health) -> &'static str {
    match health {
        Health::Wrong => "wrong",
        Health::AtRisk => "at risk",
        Health::Unknown => "unknown",
        Health::Sound => "sound",
        Health::Skipped => "not predicted",
    }
}

pub struct Row<'a> {
    pub assessment: &'a Assessment,
    /// Errors and warnings.
    pub findings: Vec<&'a Finding>,
}

impl Row<'_> {
    pub fn replay(&self) -> Option<&Replay> {
        self.assessment.forecast.replayed()
    }

    pub fn recorded(&self) -> Option<&Replay> {
        Some(&self.assessment.recorded.as_ref()?.period)
    }

    pub fn needs_attention(&self) -> bool {
        self.assessment.health < Health::Sound
    }

    /// The first way in which today's settings would have done otherwise than git shows.
    pub fn difference(&self) -> Option<String> {
        let (recorded, replay) = (self.recorded()?, self.replay()?);
        let has = |history: &Replay, tag: &Tag| {
            history
                .tag_periods()
                .any(|tag_period| tag_period.tag == *tag)
        };
        if let Some(stray) = recorded
            .changes
            .iter()
            .find(|tag_period| !has(replay, &tag_period.tag))
        {
            return Some(format!(
                "git got {} at {}, which today's settings would not have picked",
                code(&stray.tag),
                moment(stray.from)
            ));
        }
        let due = replay
            .changes
            .last()
            .filter(|last| !has(recorded, &last.tag))?;
        Some(format!(
            "today's settings would have picked {} at {}, and git never got it",
            code(&due.tag),
            moment(due.from)
        ))
    }

    fn urgency(&self) -> impl Ord + use<> {
        let has_live_fault = self
            .findings
            .iter()
            .any(|finding| finding.topic.harms_now());
        let activity = self
            .recorded()
            .into_iter()
            .chain(self.replay())
            .map(|history| (history.time_forbidden(), history.crossings()))
            .max();
        (
            self.assessment.health,
            !has_live_fault,
            Reverse(activity.unwrap_or_default()),
        )
    }
}

pub fn blocks(analysis: &Analysis) -> Vec<Block<'_>> {
    let report = Report::of(analysis);
    let mut blocks = vec![
        Block::Title(report.headline()),
        Block::Paragraph(report.period()),
    ];
    let faults = report.faults();
    if !faults.is_empty() {
        blocks.extend([
            Block::Heading("Needs action".to_owned()),
            Block::Causes(faults),
        ]);
    }
    blocks.push(Block::Unknowns);
    for section in report.sections() {
        blocks.extend([Block::Heading(section.heading), Block::Table(section.table)]);
        blocks.extend(section.footnote.map(Block::Paragraph));
    }
    blocks.push(Block::Notes(report.notes()));
    blocks.push(Block::Closing(format!(
        "{}. {}",
        report.headline(),
        verdict::next_step(analysis)
    )));
    blocks
}

pub struct Report<'a> {
    pub analysis: &'a Analysis,
    /// Worst first.
    pub rows: Vec<Row<'a>>,
}

impl<'a> Report<'a> {
    pub fn of(analysis: &'a Analysis) -> Self {
        let rows = analysis.with_findings().map(|(assessment, findings)| Row {
            assessment,
            findings: findings
                .into_iter()
                .filter(|finding| finding.level >= Level::Warning)
                .collect(),
        });
        let mut rows: Vec<Row<'a>> = rows.collect();
        rows.sort_by_cached_key(Row::urgency);
        Self { analysis, rows }
    }

    /// What needs action.
    pub fn faults(&self) -> Vec<Batch<'a>> {
        let faults = cause::of(self.analysis).into_iter().filter(Cause::is_fault);
        cause::batches(faults.collect(), self.analysis.wants_details)
    }

    /// The tables that follow what needs action.
    pub fn sections(&self) -> Vec<Section> {
        let differing = self
            .rows
            .iter()
            .filter_map(|row| Some((row.assessment, row.difference()?)));
        let row = |group: Vec<(&Assessment, String)>| {
            vec![
                Cell::prose(phrases::names(
                    group.iter().map(|(assessment, _)| *assessment),
                )),
                Cell::prose(&group[0].1),
            ]
            .into()
        };
        let differences = Table {
            columns: &["Image", "Difference"],
            rows: gather(differing, |(_, text)| text.clone())
                .into_iter()
                .map(row)
                .collect(),
        };
        let mut sections = vec![activity::by_scope(self.analysis)];
        sections.extend(activity::deployments(self.analysis));
        sections.push(Section::new(
            "Where today's settings differ from what happened",
            differences,
        ));
        sections.push(Section::new(
            "Promoted by hand",
            status::pinned_table(self.analysis),
        ));
        let is_in_doubt = self
            .analysis
            .packages
            .iter()
            .any(|package| package.retention.is_err());
        let footnote = if is_in_doubt {
            "`would-deploy keep` says why a figure is not known."
        } else {
            "`would-deploy keep` lists what a clean-up must leave."
        };
        sections.push(Section {
            footnote: Some(footnote.to_owned()),
            ..Section::new("Packages", keep::overview(self.analysis))
        });
        sections.retain(|section| !section.table.rows.is_empty());
        sections
    }

    pub fn notes(&self) -> Vec<String> {
        let without_history = self
            .rows
            .iter()
            .filter(|row| row.recorded().is_none() && row.replay().is_none());
        let cause = |row: &&Row<'_>| {
            row.assessment
                .forecast
                .replay
                .as_ref()
                .and_then(|replay| replay.as_ref().err())
                .map(gap::words)
        };
        let sentence = |group: Vec<&Row<'_>>| {
            let why = cause(&group[0]).map(|why| format!(" There is no replay, as {why}"));
            format!(
                "Git holds no history of {}.{}",
                phrases::names(group.iter().map(|row| row.assessment)),
                why.unwrap_or_default()
            )
        };
        let shows_replay = self.rows.iter().any(|row| {
            row.difference().is_some() || row.recorded().is_none() && row.replay().is_some()
        });
        gather(without_history, |row| cause(row).is_some())
            .into_iter()
            .map(sentence)
            .chain(notes::all(self.analysis))
            .chain(shows_replay.then(|| REPLAY_LIMITS.to_owned()))
            .collect()
    }

    pub fn period(&self) -> String {
        let period = self.analysis.period();
        period
            .map(|period| format!("{} to {}", moment(period.start), moment(period.end)))
            .unwrap_or_default()
    }

    /// "2 of 5 images need attention"
    pub fn headline(&self) -> String {
        let images = count(self.rows.len() + self.analysis.pinned.len(), "image");
        let is_other_fault =
            |finding: &&Finding| finding.subscription.is_none() && finding.level >= Level::Warning;
        let others = cause::group(self.analysis.findings.iter().filter(is_other_fault)).len()
            + self.analysis.unresolved.len();
        let some_are_skipped = self
            .rows
            .iter()
            .any(|row| row.assessment.health == Health::Skipped);
        let troubled_pins = self
            .analysis
            .pinned
            .iter()
            .filter(|build| build.health < Health::Sound)
            .count();
        match self.rows.iter().filter(|row| row.needs_attention()).count() + troubled_pins {
            _ if self.analysis.has_nothing_to_check() => "No updater settings found".to_owned(),
            _ if self.analysis.selects_nothing() => "No Application matches".to_owned(),
            0 if others > 0 => format!(
                "{images} checked; {} to look at",
                count(others, "other item")
            ),
            0 if some_are_skipped => format!("Nothing found in {images}, not all predicted"),
            0 => format!("Nothing wrong in {images}"),
            1 => format!("1 of {images} needs attention"),
            troubled => format!("{troubled} of {images} need attention"),
        }
    }
}
