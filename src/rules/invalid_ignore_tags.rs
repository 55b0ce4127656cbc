use super::{Raised, Rule, Subject, evidence};
use crate::config::Level;
use crate::source::hole;
use crate::source::wording::code;
use crate::updater::go::glob::Glob;

pub static RULE: Rule = Rule {
    id: "invalid-ignore-tags",
    level: Level::Warning,
    summary: "An ignore pattern ignores nothing",
    explanation: "`ignore-tags` is a list of globs, separated by commas in an annotation. A regular expression is \
        read as a glob, and a malformed glob matches nothing, so the tags that it was meant to keep out \
        still compete.",
    remedy: "Write globs such as `develop-*`, or move the pattern to `allow-tags`.",
    on_image,
    ..Rule::BLANK
};

fn on_image(subject: &Subject<'_>) -> Option<Raised> {
    let list = subject.entry.settings().ignore_tags.as_ref()?;
    let (pattern, problem) = list
        .value
        .iter()
        .filter(|pattern| !hole::is_in(pattern))
        .find_map(|pattern| Some((pattern, problem(pattern)?)))?;
    let message = format!(
        "{} in `ignore-tags` {problem}, so it ignores nothing.{}",
        code(pattern),
        evidence::consequence(subject)
    );
    Some(Raised::new(&list.at, message).detail(pattern))
}

fn problem(pattern: &str) -> Option<&'static str> {
    let outside_classes: String = pattern.split(['[', ']']).step_by(2).collect();
    match Glob::new(pattern) {
        _ if outside_classes.contains([':', '^', '$', '(', '|', '+'])
            || pattern == ".*"
            || pattern.ends_with("-.*")
            || pattern.starts_with(".*") =>
        {
            Some("is a regular expression, but is read as a glob")
        }
        None => Some("is not a valid glob"),
        Some(_) if outside_classes.contains(['{', '}', ',', ' ', '\n', '"', '\'', '!']) => {
            Some("holds characters that no tag has")
        }
        Some(_) => None,
    }
}
