//! The report as one HTML file that needs no network and no script. The template escapes all text.

mod charts;

use askama::Template;
use itertools::{Either, Itertools};

use self::charts::{Bars, Timeline};
use super::blocks::{self, Cell};
use super::cause::Cause;
use super::report::{self, Report, Row};
use super::{activity, escape, gap, phrases, unknowns};
use crate::model::{Analysis, Assessment, Health};
use crate::text::wording::{code, unquoted};

/// Of the images that need attention, this many start unfolded.
const MOST_UNFOLDED: usize = 3;

#[derive(Template)]
#[template(path = "report.html")]
struct Page {
    headline: String,
    period: String,

    actions: Vec<Action>,
    sections: Vec<Section>,
    /// Each image's Application, for the filter.
    applications: Vec<String>,
    troubled: Vec<Card>,
    /// They are folded away.
    others: Vec<Card>,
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

struct Section {
    heading: String,
    columns: &'static [&'static str],
    rows: Vec<Line>,
    footnote: Option<Message>,
}

struct Line {
    /// Those of the Applications that it names.
    classes: String,
    /// Each with its link.
    cells: Vec<(Message, Option<String>)>,
}

struct Card {
    /// Its Application's place in the filter.
    number: usize,
    class: &'static str,
    sign: &'static str,
    health: &'static str,
    is_open: bool,
    name: String,
    pick: Message,
    timelines: Vec<Timeline>,
    facts: Vec<(&'static str, Message)>,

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
    let names = analysis
        .scopes
        .iter()
        .flat_map(|scope| &scope.applications)
        .map(|name| escape::plain(name));
    let applications: Vec<String> = names.sorted().dedup().collect();
    let cards = report.rows.iter().enumerate().map(|(position, row)| {
        let is_open = analysis.wants_details || position < MOST_UNFOLDED && row.needs_attention();
        (
            row.needs_attention() || analysis.wants_details,
            Card {
                is_open,
                ..card(row, analysis, &applications)
            },
        )
    });
    let (troubled, others) = cards.partition_map(|(is_in_view, card)| {
        if is_in_view {
            Either::Left(card)
        } else {
            Either::Right(card)
        }
    });
    let page = Page {
        headline: report.headline(),
        period: report.period(),
        actions: actions(&report),
        sections: report
            .sections()
            .into_iter()
            .map(|section| section_of(section, &applications))
            .collect(),
        troubled,
        others,
        notes: report.notes().iter().map(message).collect(),
        applications,
    };
    Ok(page.render()? + "\n")
}

fn section_of(section: activity::Section, applications: &[String]) -> Section {
    let line = |row: &blocks::Row| {
        let cell = |cell: &Cell| match cell {
            Cell::Literal(text) => (message(code(text)), None),
            Cell::Prose(text) => (message(text), None),
            Cell::Link { text, address } => (message(code(text)), Some(address.clone())),
        };
        let cells: Vec<_> = row.cells.iter().map(cell).collect();
        let names = cells
            .iter()
            .flat_map(|(text, _)| &text.parts)
            .filter_map(|part| Some(part.split_once('/')?.0));
        let numbers = names.filter_map(|name| {
            applications
                .binary_search_by(|known| known.as_str().cmp(name))
                .ok()
        });
        // A row for several images stays, since it may stand for the one that is chosen.
        let is_of_several = cells
            .iter()
            .flat_map(|(text, _)| &text.parts)
            .any(|part| part.ends_with(" more"));
        let mut classes: Vec<String> = numbers
            .filter(|_| !is_of_several)
            .map(|number| format!("named a{number}"))
            .collect();
        classes.extend((row.health == Some(Health::Wrong)).then(|| "error".to_owned()));
        Line {
            classes: classes.join(" "),
            cells,
        }
    };
    Section {
        heading: unquoted(&section.heading),
        columns: section.table.columns,
        rows: section.table.rows.iter().map(line).collect(),
        footnote: section.footnote.map(message),
    }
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
            .map(|item| unknown(item.title, code(item.at), &item.text)),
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

fn card(row: &Row<'_>, analysis: &Analysis, applications: &[String]) -> Card {
    let Assessment {
        subscription,
        forecast,
        health,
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
    let rules = row
        .findings
        .iter()
        .map(|finding| code(finding.rule))
        .unique()
        .collect_vec();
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
        ("Replay", row.difference()),
    ];
    let histories = [
        ("What did deploy, from git", row.recorded()),
        (
            "What today's settings would have picked",
            row.replay()
                .filter(|_| row.recorded().is_none() || row.difference().is_some()),
        ),
    ];
    let histories = histories
        .into_iter()
        .filter_map(|(heading, history)| Some((heading, history?)));

    let pushes = row
        .replay()
        .map(|replay| Bars::new("Pushed in the period", &replay.pushes));
    let all_tags = forecast
        .inventory()
        .map(|inventory| Bars::new("All tags", &inventory.families));
    Card {
        number: applications
            .binary_search(&escape::plain(subscription.application.name.as_str()))
            .unwrap_or_default(),
        class,
        sign,
        is_open: false,
        health: report::health_label(*health),
        name: escape::plain(&subscription.name()),
        pick: message(phrases::with_verb(row.assessment)),
        timelines: histories
            .filter_map(|(heading, history)| Timeline::new(heading, history, analysis.period()?))
            .collect(),
        facts: facts
            .into_iter()
            .filter_map(|(label, value)| Some((label, message(value?))))
            .collect(),
        charts: pushes.into_iter().chain(all_tags).collect(),
    }
}
