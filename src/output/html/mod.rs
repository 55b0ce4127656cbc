//! The report as one HTML file that needs no network and no script. The template escapes all text.

mod charts;

use askama::Template;

use self::charts::{Bars, Timeline};
use super::report::{self, REPLAY_LIMITS, Report, Row};
use super::{escape, gap, notes, phrases};
use crate::model::{Analysis, Assessment, Health, Replay};
use crate::output::cause::{Cause, distinct};
use crate::output::report::MOST_ROWS;
use crate::output::unknowns;
use crate::text::wording::code;

/// Of the images that need attention, this many start unfolded.
const MOST_UNFOLDED: usize = 3;

#[derive(Template)]
#[template(path = "report.html")]
struct Page {
    headline: String,
    period: String,
    totals: [(&'static str, usize); 6],
    actions: Vec<Action>,
    changes_heading: String,
    changed: Vec<Card>,
    /// Each folded away under its heading.
    others: Vec<(String, Vec<Card>)>,
    notes: Vec<Message>,
}

/// Text whose literals are shown as code.
#[derive(Template)]
#[template(
    ext = "html",
    source = "{% for part in parts %}{% if loop.index0 % 2 == 0 %}{{ part }}\
    {% else %}<code>{{ part }}</code>{% endif %}{% endfor %}"
)]
struct Message {
    /// Prose and literals in turn.
    parts: Vec<String>,
}

impl askama::filters::HtmlSafe for Message {}

/// One line to change, or one step that would make something known.
struct Action {
    level: &'static str,
    title: &'static str,
    place: Message,
    sentences: Vec<Message>,
}

struct Card {
    class: &'static str,
    sign: &'static str,
    health: &'static str,
    is_open: bool,
    name: String,
    pick: Message,
    timelines: Vec<Timeline>,
    facts: Vec<(&'static str, Message)>,
    histories: Vec<(String, Vec<Message>)>,
    charts: Vec<Bars>,
}

fn message(text: impl AsRef<str>) -> Message {
    Message {
        parts: escape::plain(text.as_ref())
            .split('`')
            .map(str::to_owned)
            .collect(),
    }
}

pub fn render(analysis: &Analysis) -> askama::Result<String> {
    let report = Report::of(analysis);
    let cards = |rows: &[&Row<'_>]| {
        rows.iter()
            .map(|row| card(row, analysis))
            .collect::<Vec<_>>()
    };
    let (mut changed, unchanged): (Vec<_>, Vec<_>) =
        report.rows.iter().partition(|row| row.has_changed());
    let more_changed = changed.split_off(if analysis.wants_details {
        changed.len()
    } else {
        changed.len().min(MOST_ROWS)
    });
    let mut in_view = cards(&changed);
    for (position, (card, row)) in in_view.iter_mut().zip(&changed).enumerate() {
        card.is_open = analysis.wants_details || position < MOST_UNFOLDED && row.needs_attention();
    }
    let others = [
        (more_changed, "more changed"),
        (unchanged, "did not change, or had no history"),
    ];
    let others = others.iter().filter(|(rows, _)| !rows.is_empty());
    let page = Page {
        headline: report.headline(),
        period: report.period(),
        actions: actions(&report),
        changes_heading: report.changes_heading(),
        changed: in_view,
        others: others
            .map(|(rows, what)| (format!("{} {what}", rows.len()), cards(rows)))
            .collect(),
        totals: report.totals(),
        notes: notes::all(analysis)
            .iter()
            .map(message)
            .chain([message(REPLAY_LIMITS)])
            .collect(),
    };
    Ok(page.render()? + "\n")
}

fn actions(report: &Report<'_>) -> Vec<Action> {
    let of_cause = |cause: &Cause<'_>| Action {
        level: cause.lead.level.name(),
        title: cause.lead.title,
        place: message(format!("{} at {}", cause.lead.rule, cause.place())),
        sentences: cause.sentences().iter().map(message).collect(),
    };
    let mut actions: Vec<Action> = Vec::new();
    for batch in report.faults() {
        actions.extend(batch.in_full.iter().map(of_cause));
        if let Some(last) = actions.last_mut() {
            last.sentences.extend(batch.other_places().map(message));
        }
    }
    let unknown = |title, place: String, text: &str| Action {
        level: "unknown",
        title,
        place: message(place),
        sentences: vec![message(text)],
    };
    actions.extend(
        unknowns::all(report.analysis)
            .iter()
            .map(|one| unknown(one.title, code(one.at), &one.text)),
    );
    actions.extend(
        report
            .analysis
            .gaps
            .iter()
            .map(|cause| unknown("Nothing to check", String::new(), &gap::words(cause))),
    );
    actions
}

fn card(row: &Row<'_>, analysis: &Analysis) -> Card {
    let Assessment {
        subscription,
        forecast,
        health,
        recorded,
        ..
    } = row.assessment;
    let (class, sign) = match health {
        Health::Wrong => ("error", "✕"),
        Health::AtRisk => ("warning", "!"),
        Health::Unknown => ("warning", "?"),
        Health::Sound => ("sound", "✓"),
        Health::Skipped => ("skipped", "–"),
    };
    let is_filtered = subscription.allow_tags().is_some() && forecast.evidence.is_some();
    let rules = distinct(row.findings.iter().map(|finding| code(finding.rule)));
    let facts = [
        (
            "Image",
            Some(format!(
                "{}, {}",
                code(subscription.image().identity()),
                phrases::settings(subscription)
            )),
        ),
        (
            "Pick",
            forecast
                .pick
                .tag()
                .is_none()
                .then(|| phrases::pick_with_reason(&forecast.pick)),
        ),
        (
            "Without filter",
            is_filtered.then(|| phrases::pick_with_reason(&forecast.unfiltered)),
        ),
        ("Current", subscription.current_tag().map(code)),
        ("Findings", (!rules.is_empty()).then(|| rules.join(", "))),
        ("Did deploy", recorded.as_ref().map(report::summary)),
        (
            "Replay",
            forecast
                .replay
                .as_ref()
                .map(|replay| replay.as_ref().map_or_else(gap::words, report::summary)),
        ),
        ("They part", row.parting()),
    ];
    let histories = [
        ("What did deploy, from git", recorded.as_ref()),
        ("What today's settings would have picked", row.replay()),
    ];
    let histories = histories
        .into_iter()
        .filter_map(|(heading, history)| Some((heading, history?)));
    let events = |(heading, history): (&str, &Replay)| {
        (
            heading.to_owned(),
            report::events(history, true).iter().map(message).collect(),
        )
    };
    let pushes = row
        .replay()
        .map(|replay| Bars::new("Pushed in the period", &replay.pushes));
    let all_tags = forecast
        .inventory()
        .map(|inventory| Bars::new("All tags", &inventory.families));
    Card {
        class,
        sign,
        is_open: false,
        health: report::health_label(*health),
        name: escape::plain(&subscription.name()),
        pick: message(phrases::with_verb(row.assessment)),
        timelines: histories
            .clone()
            .filter_map(|(heading, history)| Timeline::new(heading, history, analysis.period()?))
            .collect(),
        facts: facts
            .into_iter()
            .filter_map(|(label, value)| Some((label, message(value?))))
            .collect(),
        histories: histories
            .filter(|(_, history)| !history.changes.is_empty())
            .map(events)
            .collect(),
        charts: pushes.into_iter().chain(all_tags).collect(),
    }
}
