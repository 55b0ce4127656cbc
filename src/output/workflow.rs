//! GitHub Actions workflow commands.

use super::annotation::Annotation;
use super::escape::plain;
use super::{gap, notes, verdict};
use crate::model::Analysis;
use crate::text::wording::shorten;

/// The runner cuts messages at 4,096 characters.
const LONGEST_MESSAGE: usize = 4000;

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

pub fn render(analysis: &Analysis, annotations: &[Annotation]) -> String {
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
