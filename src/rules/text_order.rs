use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{Level, Strategy, Topic, family};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "text-order",
    level: Level::Warning,
    summary: "Numbers are sorted as text",
    explanation: "alphabetical compares tags byte by byte, so `87` beats `412` and `1.9` beats \
        `1.10`. A notice points out a later push that loses only on its hash.",
    remedy: "Pad the numbers with zeros, or use `semver` or `newest-build`.",
    sample: r"
 # Tags: main-87 main-412
 AIU/image-list: web=ghcr.io/acme/web
-AIU/web.update-strategy: alphabetical
+AIU/web.update-strategy: newest-build
 AIU/web.allow-tags: regexp:^main-
",
    topic: Topic::Ranking,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    if subject.subscription.strategy() != Strategy::Alphabetical {
        return None;
    }
    let evidence = subject.evidence()?;
    let pick = subject.forecast.pick.tag()?;
    let at = subject.subscription.strategy_at();
    let would_deploy = subject.would_deploy(pick);

    let own = Parts::of(pick);
    let candidates = evidence
        .selection
        .candidates()
        .map(|tag| (Parts::of(tag), tag));
    let rivals: Vec<_> = candidates
        .filter(|(parts, _)| parts.words == own.words)
        .map(|(parts, tag)| (parts.numbers, tag))
        .collect();
    if let Some((_, highest)) = rivals
        .iter()
        .filter(|(numbers, _)| *numbers > own.numbers)
        .max()
    {
        let message = format!(
            "{would_deploy} and not {}, because numbers are compared as text.",
            code(highest)
        );
        return Some(Raised::new(at, message));
    }

    // What is left differs from the pick only in its hash.
    let pick_pushed = evidence.inventory.pushed(pick)?;
    let alike = rivals.iter().filter(|(numbers, _)| *numbers == own.numbers);
    let dated = alike.filter_map(|(_, tag)| Some((evidence.inventory.pushed(tag)?, tag)));
    let (_, newest) = dated.filter(|(pushed, _)| *pushed > pick_pushed).max()?;
    let message = format!(
        "{would_deploy} and not the later {}, because hashes sort in no useful order.",
        code(newest)
    );
    Some(
        Raised::new(at, message)
            .title("Hashes are sorted as text")
            .level(Level::Notice)
            .remedy("Use `newest-build`, or put a timestamp before the hash."),
    )
}

/// A tag's text and its numbers, up to any hash.
struct Parts<'a> {
    words: Vec<&'a [u8]>,
    numbers: Vec<u128>,
}

impl<'a> Parts<'a> {
    fn of(tag: &'a str) -> Self {
        let is_long_number =
            |token: &str| token.len() != 7 && token.bytes().all(|byte| byte.is_ascii_digit());
        let hash =
            family::tokens(tag).find(|(_, token)| family::is_hash(token) && !is_long_number(token));
        let before_hash = &tag.as_bytes()[..hash.map_or(tag.len(), |(start, _)| start)];
        let runs = before_hash.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        let (digits, words): (Vec<_>, Vec<_>) = runs.partition(|run| run[0].is_ascii_digit());
        let numbers = digits
            .iter()
            .filter_map(|run| str::from_utf8(run).ok()?.parse().ok());
        Self {
            words,
            numbers: numbers.collect(),
        }
    }
}
