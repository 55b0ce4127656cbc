//! Reads what is literal in a template or a script, leaving the rest unknown.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::model::manifest::Kind;
use crate::text::Partial;
use crate::text::comments::is_comment;
use crate::text::partial::PLACEHOLDER;
use crate::text::wording::pattern;
use crate::text::yaml::{self, Node};

/// How many lines that are not YAML may be dropped from one manifest.
const MOST_REPAIRS: usize = 30;
const TOP_LEVEL_KEYS: [&str; 5] = ["apiVersion:", "kind:", "metadata:", "spec:", "status:"];

static KIND_LINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?m)^([ -]*)kind: *["']?(?:Application|ApplicationSet|ImageUpdater)["']? *(?:#.*)?$"#,
    )
});
static CONTROL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:\{\{|\{%|%\{)[-~]?\s*",
        r"(?:(?<opens>if|with|range|for|define|block)\b|(?<closes>end)|else|elif|set\b|/\*|\$\w+\s*:?=)",
    ))
});
static INDENTED_BY: LazyLock<Regex> = LazyLock::new(|| pattern(r"indent\s+([0-9]{1,2})\b"));
static FILTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(.*?(?:allow|ignore)(?:-t|T)ags["']?:) .*"#));

/// Whether an Application, an ApplicationSet or an ImageUpdater stands in the text.
pub fn holds_manifest(text: &str) -> bool {
    KIND_LINE.is_match(text)
}

/// Those that do.
pub fn manifests(file: &str, text: &str) -> Vec<Node> {
    if !holds_manifest(text) {
        return Vec::new();
    }
    let lines = without_actions(text);
    let mut found = Vec::new();
    let mut first_unread = 0;
    for (kind_line, line) in lines.iter().enumerate() {
        let Some(parts) = KIND_LINE
            .captures(&line.text)
            .filter(|_| kind_line >= first_unread)
        else {
            continue;
        };
        let indent = parts[1].len();
        let extent = extent(&lines, first_unread, kind_line, indent);
        let parsed = parse_block(file, &lines[extent.clone()], indent);
        if let Some(mut manifest) = parsed.filter(|node| Kind::of(node).is_some()) {
            manifest.move_all(&|at| {
                at.line += extent.start;
                at.column += indent as u32;
                at.width = None;
            });
            found.push(manifest);
            first_unread = extent.end;
        }
    }
    found
}

/// Each `key: value` line as a document of its own, for fragments that are no manifest.
pub fn single_lines(file: &str, text: &str) -> Vec<Node> {
    let mut found = Vec::new();
    for (line, number) in without_actions(text).iter().zip(1..) {
        if line.text.contains(": ")
            && let Some(mut node) = yaml::parse(file, &line.text).documents.pop()
        {
            node.move_all(&|at| (at.line, at.width) = (number, None));
            found.push(node);
        }
    }
    found
}

/// One line with its actions taken out.
struct Line {
    text: String,
    /// By how much it changes the depth of conditions.
    opens: isize,
}

fn without_actions(text: &str) -> Vec<Line> {
    // An action that spans lines is pulled onto its first, and the lines are made up after it.
    let joined = PLACEHOLDER.replace_all(text, |action: &Captures<'_>| {
        action[0].replace('\n', " ") + &"\n".repeat(action[0].matches('\n').count())
    });
    joined.split('\n').map(Line::new).collect()
}

impl Line {
    fn new(written: &str) -> Self {
        let mut opens = 0;
        let mut prints = false;
        for action in PLACEHOLDER.find_iter(written) {
            match CONTROL.captures(action.as_str()) {
                Some(control) if control.name("opens").is_some() => opens += 1,
                Some(control) if control.name("closes").is_some() => opens -= 1,
                Some(_) => {}
                None => prints = true,
            }
        }
        let partial = Partial::from_template(written);
        let text = if !partial.is_wholly_unknown() {
            partial.to_string()
        } else if prints {
            // A line that is all action may write any number of fields.
            let own_indent = written.len() - written.trim_start().len();
            let stated_indent = INDENTED_BY
                .captures(written)
                .and_then(|by| by[1].parse().ok());
            let (margin, unknown) = (
                " ".repeat(stated_indent.unwrap_or(own_indent)),
                partial.as_str().trim(),
            );
            format!("{margin}{unknown}: {unknown}")
        } else {
            String::new()
        };
        Self { text, opens }
    }

    /// What follows a margin of blanks, which may hold a list's dash.
    fn body(&self, indent: usize) -> Option<&str> {
        let (margin, body) = self.text.split_at_checked(indent)?;
        ["", "-"].contains(&margin.trim()).then_some(body)
    }

    fn starts_item(&self, indent: usize) -> bool {
        self.text
            .get(..indent)
            .is_some_and(|margin| margin.trim() == "-")
    }

    fn top_level_key(&self, indent: usize) -> Option<&'static str> {
        let body = self.text.get(indent..)?;
        TOP_LEVEL_KEYS.into_iter().find(|key| body.starts_with(key))
    }

    /// Whether it can be part of a manifest that already has the keys `seen`.
    fn continues(&self, indent: usize, seen: &mut Vec<&'static str>) -> bool {
        let starts_unknown = |text: &str| Partial::from(text).starts_unknown();
        let Some(body) = self.body(indent) else {
            let text = self.text.trim();
            return text.is_empty() || is_comment(text) || starts_unknown(text);
        };
        match self.top_level_key(indent) {
            Some(key) if seen.contains(&key) => false,
            Some(key) => {
                seen.push(key);
                true
            }
            None => body.is_empty() || body.starts_with([' ', '#']) || starts_unknown(body),
        }
    }
}

/// The lines around a `kind:` that belong to its manifest.
fn extent(lines: &[Line], first_unread: usize, kind_line: usize, indent: usize) -> Range<usize> {
    let mut seen = vec!["kind:"];
    let mut start = kind_line;
    while start > first_unread
        && !lines[start].starts_item(indent)
        && lines[start - 1].continues(indent, &mut seen)
    {
        start -= 1;
    }
    while start < kind_line && lines[start].top_level_key(indent).is_none() {
        start += 1;
    }
    let mut end = kind_line + 1;
    while end < lines.len()
        && !lines[end].starts_item(indent)
        && lines[end].continues(indent, &mut seen)
    {
        end += 1;
    }
    start..end
}

fn parse_block(file: &str, block: &[Line], indent: usize) -> Option<Node> {
    let mut depth = 0;
    let mut lines: Vec<String> = Vec::new();
    for line in block {
        let body = line.body(indent).unwrap_or("");
        // A filter under a condition may or may not apply.
        lines.push(match FILTER.captures(body).filter(|_| depth > 0) {
            Some(filter) => format!("{} {}", &filter[1], Partial::unknown("conditional")),
            None => body.to_owned(),
        });
        depth += line.opens;
    }
    for _ in 0..MOST_REPAIRS {
        let mut parsed = yaml::parse(file, &lines.join("\n"));
        let Some(error) = parsed.errors.first() else {
            return parsed.documents.pop();
        };
        let culprit = lines
            .iter_mut()
            .take(error.at.line)
            .rfind(|line| !line.is_empty())?;
        *culprit = repaired(culprit);
    }
    None
}

/// A line that is not YAML first loses its value, and then goes.
fn repaired(line: &str) -> String {
    match line.split_once(": ") {
        Some((key, value))
            if !value.trim().is_empty() && !Partial::from(value).is_wholly_unknown() =>
        {
            format!("{key}: {}", Partial::unknown(""))
        }
        _ => String::new(),
    }
}
