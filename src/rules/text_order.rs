use super::{Raised, Rule, Subject};
use crate::config::Level;
use crate::forecast::{Evidence, family};
use crate::source::wording::code;
use crate::updater::settings::Strategy;

pub static RULE: Rule = Rule {
    id: "text-order",
    level: Level::Warning,
    summary: "Numbers are sorted as text",
    explanation: "alphabetical compares tags byte by byte, so `87` beats `412` and `1.9` beats `1.10`. A notice \
        points out a later push that loses only on its hash.",
    remedy: "Pad the numbers with zeros, or use `semver` or `newest-build`.",
    on_image,
    ..Rule::BLANK
};

fn on_image(subject: &Subject<'_>) -> Option<Raised> {
    let evidence = subject.evidence().filter(|_| subject.entry.strategy() == Strategy::Alphabetical)?;
    let pick = subject.forecast.pick.tag()?;
    let (words, numbers) = split(pick);
    let rivals = evidence
        .selection
        .candidates()
        .map(|tag| (split(tag), tag))
        .filter(|((other_words, other), _)| *other_words == words && *other > numbers);
    let Some((_, highest)) = rivals.max() else { return hash_decides(subject, evidence, pick) };
    let message = format!(
        "{} would deploy {} and not {}, because numbers are compared as text.",
        subject.name(),
        code(pick),
        code(highest)
    );
    Some(Raised::new(subject.entry.strategy_at(), message))
}

fn hash_decides(subject: &Subject<'_>, evidence: &Evidence, pick: &str) -> Option<Raised> {
    let (pushed, before_hash) = (evidence.inventory.pushed(pick)?, split(pick));
    let alike = evidence.selection.candidates().filter(|tag| split(tag) == before_hash);
    let (_, newest) =
        alike.map(|tag| (evidence.inventory.pushed(tag), tag)).filter(|(at, _)| *at > Some(pushed)).max()?;
    let message = format!(
        "{} would deploy {} and not the later {}, because hashes sort in no useful order.",
        subject.name(),
        code(pick),
        code(newest)
    );
    let raised = Raised::new(subject.entry.strategy_at(), message).level(Level::Notice);
    Some(raised.remedy("Use `newest-build`, or put a timestamp before the hash."))
}

/// A tag's text and its numbers, up to any hash.
fn split(tag: &str) -> (Vec<&[u8]>, Vec<u128>) {
    let is_hash =
        |token: &str| family::is_hash(token) && (token.len() == 7 || !token.bytes().all(|byte| byte.is_ascii_digit()));
    let end = family::tokens(tag).find(|(_, token)| is_hash(token)).map_or(tag.len(), |(start, _)| start);
    let runs = tag.as_bytes()[..end].chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let (digits, words): (Vec<_>, Vec<_>) = runs.partition(|run| run[0].is_ascii_digit());
    (words, digits.iter().filter_map(|run| str::from_utf8(run).ok()?.parse().ok()).collect())
}
