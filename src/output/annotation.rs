//! Notes on lines, for the check run and as the workflow commands of GitHub Actions.

use std::cmp::Reverse;

use super::cause::Cause;
use super::escape::plain;
use super::unknowns::Unknown;
use super::{cause, gap, notes, unknowns, verdict};
use crate::model::{Analysis, Level};
use crate::text::Location;
use crate::text::wording::shorten;

/// The runner cuts messages at 4,096 characters.
const LONGEST_MESSAGE: usize = 4000;

pub struct Annotation {
    pub level: Level,
    pub at: Location,
    /// It holds no text from a manifest.
    pub title: String,
    pub message: String,
}

/// One a cause, worst first, and only what is new.
pub fn all(analysis: &Analysis) -> Vec<Annotation> {
    let of_cause = |cause: Cause<'_>| Annotation {
        level: cause.lead.level,
        at: cause.lead.at.clone(),
        title: format!("{}: {}", cause.lead.rule, cause.lead.title),
        message: cause
            .sentences()
            .iter()
            .map(|sentence| plain(sentence))
            .collect::<Vec<_>>()
            .join("\n"),
    };
    let of_unknown = |unknown: Unknown<'_>| Annotation {
        level: Level::Warning,
        at: unknown.at.clone(),
        title: format!(
            "{}: {}",
            if unknown.is_pick {
                "unknown"
            } else {
                "unresolved"
            },
            unknown.title
        ),
        message: plain(&unknown.text),
    };
    let mut all: Vec<Annotation> = cause::group(analysis.new_findings())
        .into_iter()
        .map(of_cause)
        .collect();
    all.extend(unknowns::all(analysis).into_iter().map(of_unknown));
    all.sort_by_key(|annotation| Reverse(annotation.level));
    all
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&plain(text)).replace(':', "%3A").replace(',', "%2C")
}

pub fn commands(annotations: &[Annotation]) -> String {
    let command = |Annotation {
                       level,
                       at,
                       title,
                       message,
                   }: &Annotation| {
        let place = if at.line > 0 {
            format!("file={},line={},", property(&at.file), at.line)
        } else {
            String::new()
        };
        format!(
            "::{} {place}title={}::{}\n",
            level.name(),
            property(title),
            data(&shorten(message, LONGEST_MESSAGE))
        )
    };
    annotations.iter().map(command).collect()
}

pub fn workflow_log(analysis: &Analysis, annotations: &[Annotation]) -> String {
    let mut text = commands(annotations);
    for warning in analysis
        .gaps
        .iter()
        .map(gap::words)
        .chain(notes::loosenings(analysis))
    {
        text += &format!("::warning title=would-deploy::{}\n", data(&plain(&warning)));
    }
    for note in notes::all(analysis) {
        text += &format!("note: {}\n", plain(&note));
    }
    text + &plain(&verdict::last_line(analysis)) + "\n"
}
