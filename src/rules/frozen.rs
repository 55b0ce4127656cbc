use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{Level, Topic};

pub static RULE: Rule = Rule {
    id: "frozen",
    level: Level::Notice,
    summary: "Updates are switched off",
    explanation: "`ignore-tags` holds `*`, so the controller leaves this image alone. That is the usual \
        way to freeze an image on purpose.",
    remedy: "Remove `*` from `ignore-tags` when the freeze is over.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web
-AIU/web.ignore-tags: '*'
",
    topic: Topic::Setup,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let list = subject
        .subscription
        .settings
        .ignore_tags
        .as_ref()
        .filter(|_| subject.subscription.is_frozen())?;
    Some(Raised::new(
        &list.at,
        format!(
            "{} is frozen, because `ignore-tags` holds `*`.",
            subject.name()
        ),
    ))
}
