//! The answer to a reviewer's question: if I merge this, what deploys?

use super::page::Section;
use super::parts;
use super::parts::sign;
use crate::model::{Analysis, Assessment, Level};
use crate::output::cause::gather;
use crate::output::escape::markdown_message;
use crate::output::{cause, merging, notes, phrases};
use crate::text::wording::{code, count, series};

/// Past this many rows, the rest of a table is folded away.
const IN_VIEW: usize = 15;

pub fn sections(analysis: &Analysis) -> Vec<Option<Section>> {
    let mut sections = vec![parts::heading(analysis)];
    let columns = [
        "Image",
        "Setting",
        "Before",
        "After",
        "Pick before",
        "Pick after",
        "Origin",
        "Restarts",
    ];
    sections.extend(long_table(
        "### What merging changes\n\n",
        &columns,
        merging::rows(analysis).iter().map(change).collect(),
    ));
    let has_removed = analysis
        .comparison
        .as_ref()
        .is_some_and(|base| !base.removed.is_empty());
    sections.push(has_removed.then(|| {
        Section::block(format!(
            "No longer tracked: {}",
            markdown_message(&merging::removed(analysis))
        ))
    }));
    let loosenings = notes::loosenings(analysis)
        .into_iter()
        .map(|text| markdown_message(&text));
    sections.push(Section::list(
        "**⚠️ This change loosens the check itself:**\n\n",
        loosenings,
    ));

    sections.extend(parts::findings(analysis));
    sections.extend(long_table(
        "",
        &["", "Image", "Current", "Pick", "Without filter", "Tags"],
        images(analysis),
    ));
    sections.push(old_items(analysis));
    sections
}

fn long_table(heading: &str, columns: &[&str], mut rows: Vec<Vec<String>>) -> [Option<Section>; 2] {
    let rest = rows.split_off(rows.len().min(IN_VIEW));
    let rest = Section::table("", columns, rest.into_iter());
    [
        Section::table(heading, columns, rows.into_iter()),
        rest.map(|table| table.folded(|rows| count(rows, "more row"))),
    ]
}

fn change(change: &merging::Row) -> Vec<String> {
    let each = |part: fn(&(&str, String, String)) -> String| match change.settings.as_slice() {
        [] => "–".to_owned(),
        settings => settings
            .iter()
            .map(|setting| markdown_message(&part(setting)))
            .collect::<Vec<_>>()
            .join("<br>"),
    };
    vec![
        markdown_message(&series(change.names.iter().map(code), "and")),
        each(|(name, ..)| (*name).to_owned()),
        each(|(_, before, _)| before.clone()),
        each(|(.., after)| after.clone()),
        change
            .picks
            .as_ref()
            .map_or("–".to_owned(), |(before, _)| markdown_message(before)),
        change.picks.as_ref().map_or("–".to_owned(), |(_, after)| {
            format!("**{}**", markdown_message(after))
        }),
        // The address is made of a checked repository name and two hashes.
        markdown_message(change.origin.as_deref().unwrap_or("–"))
            + &change
                .commits
                .as_ref()
                .map(|url| format!(" ([commits]({url}))"))
                .unwrap_or_default(),
        markdown_message(&change.restarts),
    ]
}

/// Worst first. Images with one cause share a row, and so do all that are sound.
fn images(analysis: &Analysis) -> Vec<Vec<String>> {
    let is_shown = |assessment: &Assessment| {
        phrases::is_shown(assessment)
            && (analysis.wants_details || assessment.forecast.evidence.is_some())
    };
    let mut shown: Vec<_> = analysis
        .with_findings()
        .filter(|(assessment, _)| is_shown(assessment))
        .collect();
    shown.sort_by_key(|(assessment, _)| assessment.health);
    let groups = gather(shown, |(assessment, findings)| {
        let worst = findings
            .first()
            .filter(|finding| finding.level >= Level::Warning);
        (
            assessment.health,
            worst.map(|finding| finding.at.clone()),
            analysis.wants_details.then_some(assessment.subscription.id),
        )
    });
    let row = |group: &Vec<(&Assessment, _)>| {
        let images = || group.iter().map(|(assessment, _)| *assessment);
        let all_facts: Vec<Vec<String>> = images().map(facts).collect();
        let cells = all_facts[0].iter().enumerate().map(|(column, first)| {
            let is_shared = all_facts.iter().all(|facts| facts[column] == *first);
            markdown_message(first) + if is_shared { "" } else { ", …" }
        });
        [
            sign(group[0].0.health),
            markdown_message(&phrases::names(images())),
        ]
        .into_iter()
        .chain(cells)
        .collect()
    };
    groups.iter().map(row).collect()
}

fn facts(
    Assessment {
        subscription,
        forecast,
        ..
    }: &Assessment,
) -> Vec<String> {
    let families = forecast.inventory().map(|inventory| {
        match inventory
            .recent
            .as_ref()
            .filter(|recent| !recent.families.is_empty())
        {
            Some(recent) => format!(
                "{} in the newest {}",
                phrases::families(&recent.families, 3),
                recent.versions
            ),
            None => phrases::families(&inventory.families, 3),
        }
    });
    let facts = [
        subscription.current_tag().map(code),
        Some(phrases::pick(&forecast.pick)),
        Some(phrases::pick(&forecast.unfiltered)),
        families,
    ];
    facts
        .into_iter()
        .map(|fact| fact.unwrap_or_else(|| "–".to_owned()))
        .collect()
}

fn old_items(analysis: &Analysis) -> Option<Section> {
    let causes = cause::group(analysis.old_findings());
    let unresolved: Vec<String> = analysis
        .unresolved
        .iter()
        .filter(|item| !item.is_new)
        .map(parts::unresolved)
        .collect();
    let summary = format!(
        "{} from before this change, not counted",
        count(causes.len() + unresolved.len(), "finding")
    );
    let batches = cause::batches(causes, analysis.wants_details);
    Some(Section::list("", parts::batches(&batches).chain(unresolved))?.folded(|_| summary.clone()))
}
