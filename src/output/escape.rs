//! Keeps untrusted text inert in terminals, Actions logs and Markdown.

use std::io::{self, BufWriter, Write};

use serde::Serialize;

use crate::text::wording::for_people;

/// Controls, line separators, and the invisible marks that reorder text.
fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line with no control characters, and no `##[`, which the Actions runner obeys anywhere in a line.
pub fn plain(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in for_people(text).chars() {
        if is_unsafe(c) {
            safe.extend(c.escape_default())
        } else {
            safe.push(c)
        }
    }
    safe.replace("##[", "## [")
}

/// For a source line, whose columns must stay put.
pub fn same_width(line: &str) -> String {
    line.chars()
        .map(|c| {
            if c != '\t' && is_unsafe(c) {
                '\u{fffd}'
            } else {
                c
            }
        })
        .collect::<String>()
        .replace("##[", "#＃[")
}

/// The runner also obeys `::` at the start of a line.
pub fn without_commands(text: &str) -> String {
    let defuse = |line: &str| {
        if line.trim_start().starts_with("::") {
            line.replacen("::", ": :", 1)
        } else {
            line.to_owned()
        }
    };
    text.split_inclusive('\n').map(defuse).collect()
}

/// Writes the value as JSON that is safe to print to a log. A large document is never held whole.
pub fn json(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer_pretty(InertJson(&mut out), value)?;
    out.write_all(b"\n")?;
    out.flush()
}

/// serde_json writes each run of a string between two escapes in one piece.
struct InertJson<W>(W);

impl<W: Write> Write for InertJson<W> {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.write_all(piece).map(|()| piece.len())
    }

    #[inline]
    fn write_all(&mut self, piece: &[u8]) -> io::Result<()> {
        match piece.iter().all(|byte| *byte <= b'~' && *byte != b'#') {
            true => self.0.write_all(piece),
            false => self
                .0
                .write_all(with_json_escapes(&String::from_utf8_lossy(piece)).as_bytes()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn with_json_escapes(text: &str) -> String {
    let escape = |c: char| match c > '~' && is_unsafe(c) {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.to_string(),
    };
    text.replace("##[", "#\\u0023[")
        .chars()
        .map(escape)
        .collect()
}

fn with_entities(text: &str, special: &str) -> String {
    let escape = |c: char| match c {
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        c if special.contains(c) => format!("&#{};", u32::from(c)),
        c => c.to_string(),
    };
    plain(text).chars().map(escape).collect()
}

const MARKDOWN_SYNTAX: &str = "\\`*_[]|~!#$@";

/// GitHub makes no mention or link of anything in code.
pub fn markdown_code(text: &str) -> String {
    let is_tame =
        !text.trim().is_empty() && !text.contains(['`', '<', '|', '@']) && !text.contains("](");
    if is_tame {
        format!("`{}`", plain(text))
    } else {
        format!("<code>{}</code>", with_entities(text, MARKDOWN_SYNTAX))
    }
}

/// A zero-width space keeps GitHub from making a mention or a link.
fn markdown_prose(text: &str) -> String {
    with_entities(text, MARKDOWN_SYNTAX)
        .replace("&#64;", "&#64;&#8203;")
        .replace("://", ":&#8203;//")
        .replace("www.", "www&#8203;.")
}

/// A message, with the parts between backticks as literals.
pub fn markdown_message(text: &str) -> String {
    let parts = text
        .split('`')
        .zip([markdown_prose, markdown_code].into_iter().cycle());
    parts.map(|(part, escape)| escape(part)).collect()
}
