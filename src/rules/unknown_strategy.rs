use super::rule::{Check, Raised, Role, Rule};
use super::sentences;
use super::subject::Subject;
use crate::model::{Edit, Level, Strategy, Topic};
use crate::text::wording::{SLIP, code, nearest};

pub static RULE: Rule = Rule {
    id: "unknown-strategy",
    level: Level::Error,
    summary: "The strategy falls back to semver",
    explanation: "The strategies are `semver`, `newest-build`, `alphabetical` and `digest`, in any case \
        but with no spaces around them. Before 0.13.0 the middle two are called `latest` and \
        `name`. For any other name the controller uses semver.",
    remedy: "Write one of the four names.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web
-AIU/web.update-strategy: newest
+AIU/web.update-strategy: newest-build
 AIU/web.allow-tags: regexp:^main-
",
    topic: Topic::Selection,
    role: Role::Cause,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let strategy = subject.subscription.settings.strategy.as_ref()?;
    let knows_new_names = subject.subscription.behaviour().knows_new_strategy_names;
    let written = strategy
        .value
        .known()
        .filter(|name| !name.is_empty() && Strategy::named_for(name, knows_new_names).is_none())?;
    let (meant, edits) = meant(written)?;
    let meant = Strategy::named(meant)?.name_for(knows_new_names);
    let message = format!(
        "{} is not a strategy{}, so semver applies.{}",
        code(written),
        if knows_new_names {
            ""
        } else {
            " before 0.13.0"
        },
        sentences::consequence(subject)
    );
    let edit = (edits <= SLIP).then(|| Edit::Replace {
        at: strategy.at.clone(),
        value: meant.to_owned(),
    });
    Some(
        Raised::new(&strategy.at, message)
            .remedy(format!("Did you mean {}?", code(meant)))
            .edit(edit)
            .detail(written),
    )
}

/// The likeliest strategy, and how many edits away it is. A stray space or a lost ending counts as none.
fn meant(written: &str) -> Option<(&'static str, usize)> {
    let names = Strategy::ALL.map(Strategy::name);
    let trimmed = Strategy::named(written.trim()).map(Strategy::name);
    let begun = names
        .into_iter()
        .find(|name| written.len() > 2 && name.starts_with(&written.to_lowercase()));
    match trimmed.or(begun) {
        Some(name) => Some((name, 0)),
        None => nearest(written, names),
    }
}
