use super::rule::{Check, Raised, Role, Rule};
use super::sentences;
use super::subject::Subject;
use crate::go::glob::Glob;
use crate::model::{Level, Topic};
use crate::text::Partial;
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "invalid-ignore-tags",
    level: Level::Warning,
    summary: "An ignore pattern ignores nothing",
    explanation: "`ignore-tags` is a list of globs, separated by commas in an annotation. A \
        regular expression is read as a glob, and a malformed glob matches nothing, so the tags \
        that it was meant to keep out still compete.",
    remedy: "Write globs such as `develop-*`, or move the pattern to `allow-tags`.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web
-AIU/web.ignore-tags: regexp:^0[.]
+AIU/web.ignore-tags: 0.*
",
    topic: Topic::Ranking,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let list = subject.subscription.settings.ignore_tags.as_ref()?;
    let mut patterns = list.value.iter().filter_map(Partial::known);
    let (pattern, problem) = patterns.find_map(|pattern| Some((pattern, problem(pattern)?)))?;
    let message = format!(
        "{} in `ignore-tags` {problem}, so it ignores nothing.{}",
        code(pattern),
        sentences::consequence(subject)
    );
    Some(Raised::new(&list.at, message).detail(pattern))
}

fn problem(pattern: &str) -> Option<&'static str> {
    let outside_classes: String = pattern.split(['[', ']']).step_by(2).collect();
    let is_regexp = outside_classes.contains([':', '^', '$', '(', '|', '+'])
        || pattern.starts_with(".*")
        || pattern.ends_with("-.*");
    if is_regexp {
        Some("is a regular expression, but is read as a glob")
    } else if Glob::new(pattern).is_none() {
        Some("is not a valid glob")
    } else if outside_classes.contains(['{', '}', ',', ' ', '\n', '"', '\'', '!']) {
        Some("holds characters that no tag has")
    } else {
        None
    }
}
