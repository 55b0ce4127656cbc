//! The answer for each image of a query's target.

use super::answer::{self, fate, runners_up};
use super::blocks::{Block, Cell, Row, Table};
use super::phrases::{self, pick_with_reason};
use super::{cause, delivery, notes, status};
use crate::model::{Analysis, Assessment};
use crate::text::wording::{code, moment};

pub fn blocks(analysis: &Analysis, explains: bool) -> Vec<Block<'_>> {
    let in_full = |findings| Block::Causes(cause::batches(cause::group(findings), true));
    let mut blocks = Vec::new();
    for (assessment, findings) in analysis.with_findings() {
        blocks.push(Block::Image(
            assessment,
            rows(assessment, analysis.asked_tag.as_deref()),
        ));
        if explains {
            blocks.extend(explanation(assessment).map(Block::Table));
        }
        blocks.push(in_full(findings));
    }
    let others = analysis
        .findings
        .iter()
        .filter(|finding| finding.subscription.is_none());
    blocks.extend([
        Block::Table(status::pinned_table(analysis)),
        in_full(others.collect()),
        Block::Unknowns,
        Block::Notes(notes::all(analysis)),
    ]);
    blocks
}

fn rows(assessment: &Assessment, asked_tag: Option<&str>) -> Vec<(&'static str, String)> {
    let Assessment {
        subscription,
        forecast,
        ..
    } = assessment;
    let mut rows = vec![(assessment.delivery.verb(), pick_with_reason(&forecast.pick))];
    if let Some(tag) = asked_tag {
        let (verdict, reason) = fate(assessment, tag);
        rows.insert(0, (verdict.unwrap_or("not known"), reason));
    }
    rows.extend(
        forecast
            .pick_origin
            .as_ref()
            .map(|origin| ("origin", phrases::origin(origin))),
    );
    if let Some(winner) = forecast.pick.winner() {
        rows.extend(
            winner
                .digest
                .as_ref()
                .map(|digest| ("digest", code(digest))),
        );
        rows.extend(winner.built.map(|built| ("built", moment(built))));
        rows.extend(winner.pushed.map(|pushed| ("pushed", moment(pushed))));
    }
    rows.push((
        "current",
        subscription
            .current_tag()
            .map_or_else(|| "not known".to_owned(), code),
    ));
    if forecast.evidence.is_some() {
        rows.push(("without filter", pick_with_reason(&forecast.unfiltered)));
    }
    let runners_up: Vec<String> = runners_up(forecast).map(|rival| code(&rival.tag)).collect();
    if !runners_up.is_empty() {
        rows.push(("runners-up", runners_up.join(", ")));
    }
    rows.extend(delivery::rows(assessment));
    rows
}

fn explanation(assessment: &Assessment) -> [Table; 3] {
    let funnel = answer::funnel(assessment)
        .into_iter()
        .map(|step| vec![Cell::prose(step.tags_left), Cell::prose(step.label)]);
    let rivals = answer::rivals(&assessment.forecast)
        .into_iter()
        .map(|(tag, reason)| vec![Cell::literal(tag), Cell::prose(reason)]);
    let settings = answer::effective_settings(&assessment.subscription)
        .into_iter()
        .map(|setting| {
            let from = setting.at.map_or(Cell::prose("default"), Cell::literal);
            vec![
                Cell::prose(setting.name),
                from,
                Cell::prose(code(setting.value)),
            ]
        });
    [
        Table {
            columns: &["Tags", "Step"],
            rows: funnel.map(Row::from).collect(),
        },
        Table {
            columns: &["Other tag", "Why it lost"],
            rows: rivals.map(Row::from).collect(),
        },
        Table {
            columns: &["Setting", "From", "Value"],
            rows: settings.map(Row::from).collect(),
        },
    ]
}
