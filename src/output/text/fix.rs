//! What `fix` changed, and what it left.

use anstyle::{AnsiColor, Style};
use diffy::DiffOptions;

use super::style::{self, BOLD, GREEN, YELLOW, labelled, paint};
use crate::fix::{FindingKey, Refusal, Repair};
use crate::model::{Finding, Pick, Topic};
use crate::output::cause::Cause;
use crate::output::escape::{plain, same_width};
use crate::output::{cause, gap, phrases};
use crate::text::wording::{code, count};

pub struct EditedFile {
    pub name: String,
    pub before: String,
    pub after: String,
}

pub fn render(repair: &Repair, files: &[EditedFile], is_dry_run: bool) -> String {
    let mut blocks: Vec<String> = files.iter().map(diff).collect();
    let picks = repair.picks.iter().map(|(name, before, after)| {
        format!(
            "{} from {} to {}",
            code(name),
            phrases::pick(before),
            phrases::pick(after)
        )
    });
    blocks.push(picks.map(|line| labelled(BOLD, "pick", &line)).collect());
    let left = left_alone(repair);
    blocks.push(
        left.iter()
            .map(|reason| labelled(YELLOW, "left", reason))
            .collect(),
    );
    let closing = match count(files.len(), "file") {
        _ if files.is_empty() && left.is_empty() && repair.analysis.comparison.is_some() => {
            "Nothing was changed, because the change brings no error or warning.".to_owned()
        }
        _ if files.is_empty() && left.is_empty() => {
            "Nothing was changed, because there is no error or warning. To make a rollback stick, \
             add `--base`."
                .to_owned()
        }
        _ if files.is_empty() => {
            "Nothing was changed, because what is left above needs a person.".to_owned()
        }
        files if is_dry_run => format!("{files} would change; nothing was written."),
        files => format!("{files} changed."),
    };
    blocks.push(paint(if left.is_empty() { GREEN } else { YELLOW }, &closing) + "\n");
    style::page(blocks)
}

fn diff(
    EditedFile {
        name,
        before,
        after,
    }: &EditedFile,
) -> String {
    let [old, new] = ["a", "b"].map(|side| format!("{side}/{}", plain(name)));
    let unified = DiffOptions::new()
        .set_original_filename(old)
        .set_modified_filename(new)
        .create_patch(before, after)
        .to_string();
    let coloured = |line: &str| {
        let style = match line.as_bytes() {
            [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => BOLD,
            [b'+', ..] => AnsiColor::Green.on_default(),
            [b'-', ..] => AnsiColor::Red.on_default(),
            _ => Style::new(),
        };
        format!("{style}{}{style:#}\n", same_width(line))
    };
    unified.lines().map(coloured).collect()
}

fn left_alone(repair: &Repair) -> Vec<String> {
    let analysis = &repair.analysis;
    let faults = cause::of(analysis).into_iter().filter(Cause::is_fault);
    let line = |cause: Cause<'_>| {
        let finding = cause.lead;
        let why = why_not(finding, repair).map_or_else(
            || finding.message.clone(),
            |why| format!("Not edited, because {why}"),
        );
        format!(
            "{} at {}. {why} {}",
            finding.rule,
            cause.place(),
            finding.remedy
        )
    };
    let mut left: Vec<String> = faults.map(line).collect();
    left.extend(
        analysis
            .new_unresolved()
            .map(|item| format!("{}: {}", code(&item.at), gap::words(&item.gap))),
    );
    left.extend(analysis.gaps.iter().map(gap::words));
    left
}

fn why_not(finding: &Finding, repair: &Repair) -> Option<String> {
    if let Some(refusal) = repair.refusals.get(&FindingKey::of(finding)) {
        return Some(refusal_words(refusal));
    }
    let assessment = repair
        .analysis
        .assessments
        .iter()
        .find(|image| Some(image.subscription.id) == finding.subscription)?;
    let is_untried = finding.topic == Topic::Filter && !assessment.forecast.pick.is_settled();
    is_untried.then(|| "a filter cannot be tried without the registry's tags.".to_owned())
}

/// With its full stop.
fn refusal_words(refusal: &Refusal) -> String {
    let clause: String = match refusal {
        Refusal::SharedTemplate => {
            "several Applications share this template or base, and may not all want the change"
                .into()
        }
        Refusal::DifferentEdits => {
            "the Applications that share this line need different edits".into()
        }
        Refusal::Unreadable => "the file cannot be read".into(),
        Refusal::NotPlainYaml => {
            "the line is part of a template, or of YAML inside a string".into()
        }
        Refusal::StrayBytes => {
            "the file has bytes that are not UTF-8, which an edit would lose".into()
        }
        Refusal::BlockIsEmpty => "the block to add is already there, empty".into(),
        Refusal::NotOneString => "the value is not a single string".into(),
        Refusal::WouldBreakYaml => "the edited file would not be valid YAML".into(),
        Refusal::NoEffect => "editing this line does not change the setting".into(),
        Refusal::ResultUnreadable => "the result could not be read back in full".into(),
        Refusal::AlsoChanges(name) => format!("it would also change {}", code(name)),
        Refusal::ChangesRepository(name) => format!(
            "the edit would give {} an image from another repository",
            code(name)
        ),
        Refusal::WouldRaise { rule, message } => {
            return format!("it would raise `{rule}`: {message}");
        }
        Refusal::NoPick(pick) if matches!(**pick, Pick::Skipped(_)) => {
            "its result cannot be tried without the registry's tags".into()
        }
        Refusal::NoPick(pick) => {
            format!("it would still deploy {}", phrases::pick_with_reason(pick))
        }
        Refusal::ResultUnknown(cause) => {
            return format!("the result could not be predicted: {}", gap::words(cause));
        }
    };
    clause + "."
}
