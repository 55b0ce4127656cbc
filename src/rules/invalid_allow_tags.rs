use super::remedy;
use super::rule::{Check, Raised, Role, Rule};
use super::sentences::GO_TEMPLATE;
use super::subject::Subject;
use crate::model::{Edit, Family, Filter, Inventory, Level, Topic};
use crate::text::wording::{code, nearest};

pub static RULE: Rule = Rule {
    id: "invalid-allow-tags",
    level: Level::Error,
    summary: "The filter can match nothing",
    explanation: "`allow-tags` is `any`, or `regexp:` followed by a pattern in Go's syntax. \
        Anything else matches no tag, and so does a pattern with stray whitespace, such as a space \
        after the colon or a block scalar's last line break. The controller then deploys nothing, \
        which looks just like a filter at work.",
    remedy: "Write `regexp:` and then a pattern that is valid in Go, with no spaces around it.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web
 AIU/web.update-strategy: newest-build
-AIU/web.allow-tags: ^main-
+AIU/web.allow-tags: regexp:^main-
",
    topic: Topic::Selection,
    role: Role::Cause,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let filter = subscription.allow_tags()?;
    let written = filter.value.known()?;
    if written.contains("{{") {
        let message = format!(
            "The filter {} stays as it is written, so {} never updates.",
            code(written),
            subject.name()
        );
        return Some(
            Raised::new(&filter.at, message)
                .remedy(GO_TEMPLATE)
                .detail(written),
        );
    }
    let problem = problem(written, &subscription.selector.filter)?;
    let unfiltered = subject.forecast.unfiltered.tag();
    let lost = unfiltered
        .map(|tag| format!(" With no filter at all, {} would be the pick.", code(tag)))
        .unwrap_or_default();
    let message = format!(
        "The filter {} {problem}, so no tag matches and {} never updates.{lost}",
        code(written),
        subject.name()
    );
    let raised = Raised::new(&filter.at, message).detail(written);
    let repaired = repaired(written);
    if let Some(objection) = repaired
        .as_ref()
        .and_then(|value| objection(subject, value))
    {
        let instead = if subscription.strategy().ranks_every_tag() {
            remedy::better_filter(subject)
        } else {
            "Correct the pattern too.".to_owned()
        };
        return Some(raised.remedy(format!(
            "Supplying `regexp:` is not enough, since {objection}. {instead}"
        )));
    }
    Some(match repaired {
        Some(value) => raised
            .remedy(format!("Write {}.", code(format!("'{value}'"))))
            .edit(Edit::Replace {
                at: filter.at.clone(),
                value,
            }),
        None if subscription.strategy().ranks_every_tag() => {
            raised.remedy(remedy::better_filter(subject))
        }
        None => raised,
    })
}

/// Why the filter that was plainly meant would not do either.
fn objection(subject: &Subject<'_>, repaired: &str) -> Option<String> {
    let (subscription, filter) = (subject.subscription, Filter::parse(repaired));
    let Some(inventory) = subject.forecast.inventory() else {
        let current = subscription
            .current_tag()
            .filter(|tag| !filter.admits(tag))?;
        let names = Inventory::holding(current, None, subject.families);
        let is_meant_to_go =
            names.moves(current) || names.family(current).is_some_and(Family::names_branch);
        return (!is_meant_to_go)
            .then(|| format!("the pattern rejects the current tag, {}", code(current)));
    };
    let mut admitted = inventory
        .tags
        .iter()
        .filter(|tag| filter.admits(tag))
        .peekable();
    if admitted.peek().is_none() {
        return Some("the pattern matches no tag".to_owned());
    }
    let forbidden = admitted.find(|tag| {
        inventory
            .forbidden(tag, subscription.policy.as_ref())
            .is_some()
    })?;
    Some(format!("the pattern admits {}", code(forbidden)))
}

fn problem(written: &str, filter: &Filter) -> Option<String> {
    let has_stray_whitespace = match filter {
        Filter::WithoutPrefix => written.starts_with(char::is_whitespace) || is_any(written),
        Filter::Pattern(pattern) => {
            written.contains(char::is_whitespace) && pattern.needs_whitespace()
        }
        _ => false,
    };
    match filter {
        _ if has_stray_whitespace => Some("has stray whitespace".to_owned()),
        Filter::WithoutPrefix => Some("does not start with `regexp:`".to_owned()),
        Filter::Malformed(reason) => Some(format!("is not valid in Go ({reason})")),
        _ => None,
    }
}

fn is_any(written: &str) -> bool {
    written.trim().eq_ignore_ascii_case("any")
}

/// What was plainly meant.
fn repaired(written: &str) -> Option<String> {
    if is_any(written) {
        return Some("any".to_owned());
    }
    let written = written.trim();
    let pattern = match written.split_once(':') {
        Some((word, pattern)) if is_meant_as_prefix(word) => pattern.trim().to_owned(),
        _ if is_glob(written) => format!("^{}$", written.replace('.', "[.]").replace('*', ".*")),
        _ => written.to_owned(),
    };
    let repaired = format!("{}{pattern}", Filter::PREFIX);
    let can_match =
        matches!(Filter::parse(&repaired), Filter::Pattern(parsed) if !parsed.needs_whitespace());
    (can_match && !pattern.is_empty()).then_some(repaired)
}

fn is_meant_as_prefix(word: &str) -> bool {
    !word.contains('(')
        && nearest(word, ["regexp", "re"]).is_some_and(|(meant, edits)| edits * 3 <= meant.len())
}

fn is_glob(written: &str) -> bool {
    let is_plain = written
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "*-_.".contains(c));
    is_plain && written.contains('*') && !written.contains(".*")
}
