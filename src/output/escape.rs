//! Keeps untrusted text inert in terminals, Actions logs and Markdown.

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

/// The same JSON value, spelt so that it is safe to print to a log.
pub fn json(document: String) -> String {
    let needs_escape = |c: char| c > '~' && is_unsafe(c);
    // Much faster than looking at each character, and true of most documents.
    let is_plain = document.is_ascii() && !document.contains('\x7f');
    if (is_plain || !document.contains(needs_escape)) && !document.contains("##[") {
        return document;
    }
    let mut safe = String::with_capacity(document.len());
    for c in document.chars() {
        if needs_escape(c) {
            safe.push_str(&format!("\\u{:04x}", u32::from(c)))
        } else {
            safe.push(c)
        }
    }
    safe.replace("##[", "#\\u0023[")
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
