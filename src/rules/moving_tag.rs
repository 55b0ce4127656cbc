use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::image::is_tag;
use crate::model::{Family, Filter, Level, Pick, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "moving-tag",
    level: Level::Warning,
    summary: "A moving tag wins",
    explanation: "Tags of one build tie on date and the alphabetically last wins, which is often \
        `latest`. Once that is written, later pushes change nothing in the manifest, so nothing \
        deploys. A controller that has been running keeps the date on which it first saw the tag, \
        and so may pick otherwise than a fresh one.",
    remedy: "Admit only tags that are unique to a build, or track the moving tag with the `digest` \
        strategy.",
    sample: r"
 # Tags: main-1111111 main
 AIU/image-list: web=ghcr.io/acme/web
 AIU/web.update-strategy: newest-build
-AIU/web.allow-tags: regexp:^main
+AIU/web.allow-tags: regexp:^main-
",
    topic: Topic::Ranking,
    role: Role::Independent,
    checks: &[
        Check::Subscription(check),
        Check::Subscription(admits_no_other),
    ],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let evidence = subject.evidence()?;
    let pick = subject.forecast.pick.tag()?;
    if !subject.subscription.strategy().ranks_every_tag() || !evidence.inventory.moves(pick) {
        return None;
    }
    let mut message = format!(
        "{}, which moves, so later pushes to it deploy nothing.",
        subject.would_deploy(pick)
    );
    if let Some(other) = evidence.without_moving_tags.as_ref().and_then(Pick::tag) {
        message += &format!(
            " A long-running controller that saw it on an older build would pick {}.",
            code(other)
        );
    }
    Some(Raised::new(subject.subscription.filter_at(), message).detail(pick))
}

/// That a filter spells out only moving tags needs no registry.
fn admits_no_other(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.certain().filter(|subscription| {
        subscription.strategy().ranks_every_tag() && subject.evidence().is_none()
    })?;
    let filter = subscription.allow_tags()?;
    let words = Filter::pattern_of(filter.value.as_str())?
        .strip_prefix('^')?
        .strip_suffix('$')?;
    let words = words
        .strip_prefix('(')
        .and_then(|words| words.strip_suffix(')'))
        .unwrap_or(words);
    let only = Some(words).filter(|word| {
        is_tag(word) && !word.contains('.') && Family::of(word, subject.families).moves
    })?;
    let message = format!(
        "The filter of {} admits only {}, which moves, so later pushes to it deploy nothing.",
        subject.name(),
        code(only)
    );
    Some(Raised::new(&filter.at, message).detail(only))
}
