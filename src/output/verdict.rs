//! The line that a run ends with: what was found, and what to do next.

use super::cause;
use crate::model::{Analysis, Health, Level, Outcome, RenderFailure, Topic, UnknownCause, Verdict};
use crate::text::wording::{code, count};

pub fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Passed => "Passed",
        Verdict::Failed => "Failed",
        Verdict::Incomplete => "Incomplete",
    }
}

/// "Failed: 2 new errors, 1 unknown pick". It counts causes, where the JSON counts findings.
pub fn headline(analysis: &Analysis) -> String {
    let tally = analysis.tally();
    let causes = cause::group(analysis.new_findings());
    let at = |level: Level| {
        causes
            .iter()
            .filter(|cause| cause.lead.level == level)
            .count()
    };
    let new = if analysis.comparison.is_some() {
        "new "
    } else {
        ""
    };
    let counted = [
        (at(Level::Error), format!("{new}error")),
        (at(Level::Warning), format!("{new}warning")),
        (tally.unknown, "unknown pick".to_owned()),
        (tally.unresolved, format!("{new}unread place")),
    ];
    let present = counted.iter().filter(|(number, _)| *number > 0);
    let parts: Vec<String> = present.map(|(number, noun)| count(*number, noun)).collect();
    let changed = analysis
        .comparison
        .as_ref()
        .map_or(0, |comparison| comparison.changes.len());
    let pinned_rows = if analysis.purpose.shows_state() {
        analysis.pinned.len()
    } else {
        0
    };
    let all_clear = if at(Level::Notice) == 0 {
        format!("nothing {new}found")
    } else {
        format!("no {new}errors or warnings")
    };
    let detail = match &analysis.comparison {
        _ if !parts.is_empty() => parts.join(", "),
        _ if analysis.has_nothing_to_check() => "no updater settings found".to_owned(),
        _ if analysis.selects_nothing() => "no Application matches".to_owned(),
        _ if !analysis.gaps.is_empty() => "evidence is missing".to_owned(),
        Some(comparison) if changed == 0 && !comparison.removed.is_empty() => format!(
            "{} no longer tracked",
            count(comparison.removed.len(), "image")
        ),
        Some(_) if changed == 0 => "no image settings change".to_owned(),
        Some(_) => format!("{} changed, {all_clear}", count(changed, "image")),
        None => format!(
            "{all_clear} in {}",
            count(tally.images + pinned_rows, "image")
        ),
    };
    format!("{}: {detail}", word(analysis.verdict))
}

pub fn next_step(analysis: &Analysis) -> String {
    let worst = analysis
        .new_findings()
        .next()
        .filter(|worst| worst.level >= Level::Warning);
    let is_loosened = analysis
        .comparison
        .as_ref()
        .is_some_and(|comparison| !comparison.loosenings.is_empty());
    let healths = || {
        analysis
            .assessments
            .iter()
            .map(|assessment| assessment.health)
            .chain(analysis.pinned.iter().map(|build| build.health))
    };
    match worst {
        _ if analysis.verdict == Verdict::Incomplete => towards_completeness(analysis),
        Some(worst) if worst.topic == Topic::Operation => {
            format!("Start with {}. {}", code(worst.subject()), worst.remedy)
        }
        Some(worst) if worst.edit.is_some() && (!worst.is_rendered || worst.edit_spares_others) => {
            let base = analysis
                .comparison
                .as_ref()
                .map(|base| format!(" --base {:.7}", base.commit));
            format!(
                "Start at {}, or run `would-deploy fix{}`.",
                code(&worst.at),
                base.unwrap_or_default()
            )
        }
        Some(worst) => format!("Start at {}.", code(&worst.at)),
        None if healths().any(|health| health == Health::AtRisk) => {
            "Find out why a forbidden branch deployed.".to_owned()
        }
        None if is_loosened => "Make sure that the check is meant to be loosened.".to_owned(),
        None if analysis.lacks_policy() => {
            "Run `would-deploy init` to state which branches may deploy.".to_owned()
        }
        None => missing_renderer(analysis).map_or("Nothing to do.".to_owned(), |program| {
            format!("Install {} to see whether updates arrive.", code(program))
        }),
    }
}

fn missing_renderer(analysis: &Analysis) -> Option<&'static str> {
    analysis
        .assessments
        .iter()
        .find_map(|assessment| match assessment.delivery.outcome {
            Outcome::Unknown(UnknownCause::Render(RenderFailure::NotInstalled(program))) => {
                Some(program)
            }
            _ => None,
        })
}

fn towards_completeness(analysis: &Analysis) -> String {
    match (
        analysis.new_unresolved().next(),
        analysis.unknown_picks().next(),
    ) {
        (Some(item), _) => format!("Start at {}, which was not read in full.", code(&item.at)),
        (_, Some((subscription, _))) => format!(
            "Start with {}, whose pick is unknown.",
            code(subscription.name())
        ),
        _ if analysis.has_nothing_to_check() => "Check the path.".to_owned(),
        _ if analysis.selects_nothing() => "Check the options.".to_owned(),
        _ => "Supply it, and run again.".to_owned(),
    }
}

pub fn last_line(analysis: &Analysis) -> String {
    format!("{}. {}", headline(analysis), next_step(analysis))
}
