use super::rule::{Check, Raised, Role, Rule};
use super::sentences;
use super::subject::Subject;
use crate::model::{Level, Topic};
use crate::text::partial;
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "ignored-constraint",
    level: Level::Warning,
    summary: "The constraint has no effect",
    explanation: "newest-build and alphabetical ignore whatever follows the image's `:`. It looks \
        like a filter and is none.",
    remedy: "Remove the constraint, and say which tags may deploy in `allow-tags`.",
    sample: r"
-AIU/image-list: web=ghcr.io/acme/web:main
+AIU/image-list: web=ghcr.io/acme/web
 AIU/web.update-strategy: newest-build
 AIU/web.allow-tags: regexp:^main-
",
    topic: Topic::Selection,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let constraint = subscription.constraint()?;
    if !subscription.strategy().ranks_every_tag() || !partial::is_known(constraint) {
        return None;
    }
    let message = format!(
        "{} ignores the constraint {}.{}",
        code(subscription.strategy().name()),
        code(constraint),
        sentences::consequence(subject)
    );
    let raised = Raised::new(subscription.at(), message).detail(constraint);
    Some(if subscription.selector.filter.is_open() {
        raised
    } else {
        raised.remedy("Remove the constraint. The filter already decides.")
    })
}
