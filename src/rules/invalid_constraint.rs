use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{Blocker, Level, Strategy, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "invalid-constraint",
    level: Level::Error,
    summary: "The constraint stops every update",
    explanation: "The text after an image's `:` is a constraint, never the current tag. Under \
        semver, which is the default strategy, it must be a version range; under digest it must \
        name the tag to track. Otherwise the controller skips the image. A notice points out a \
        range that admits one version only.",
    remedy: "Give a range such as `1.x`, or for a moving tag set the strategy to `digest`.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web:latest
+AIU/web.update-strategy: digest
",
    topic: Topic::Selection,
    role: Role::Cause,
    checks: &[Check::Subscription(unusable), Check::Subscription(pinned)],
};

fn unusable(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject
        .certain()
        .filter(|other| other.listing.flaw.is_none())?;
    let blocker = subscription.selector.invalid_constraint()?;
    let name = subject.name();
    if blocker == Blocker::DigestWithoutTag {
        let example = code(format!("{}:latest", subscription.image().identity()));
        let message = format!("{name} never updates: {blocker}.");
        return Some(
            Raised::new(subscription.at(), message).remedy(format!("Name it, as in {example}.")),
        );
    }
    let message = format!("{name} never updates: its strategy is semver, and {blocker}.");
    Some(Raised::new(subscription.at(), message).detail(subscription.constraint()?))
}

fn pinned(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject
        .certain()
        .filter(|other| other.listing.flaw.is_none())?;
    if subscription.strategy() != Strategy::Semver || !subscription.selector.range()?.is_pin() {
        return None;
    }
    let constraint = subscription.constraint()?;
    let message = format!(
        "{} is a constraint, not a starting tag, so {} stays on that version.",
        code(constraint),
        subject.name()
    );
    let range = code(format!("^{}", constraint.trim_start_matches('=')));
    Some(
        Raised::new(subscription.at(), message)
            .title("The constraint admits one version only")
            .level(Level::Notice)
            .remedy(format!("To follow releases, write {range}."))
            .detail(constraint),
    )
}
