use super::rule::{Check, Raised, Role, Rule};
use super::sentences::tag_or_nothing;
use super::subject::Subject;
use crate::model::{Level, Topic};

pub static RULE: Rule = Rule {
    id: "pick-changes",
    level: Level::Notice,
    summary: "Merging changes what deploys",
    explanation: "The pick under the change's settings differs from the pick under the base \
        revision's. Raised only with a base.",
    remedy: "Check that this is intended.",
    sample: r"
 # Tags: 1.0.0 2.0.0
-AIU/image-list: web=ghcr.io/acme/web:2.x # was web=ghcr.io/acme/web:1.x
+AIU/image-list: web=ghcr.io/acme/web:1.x
",
    topic: Topic::PickChange,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let before = &subject.before?.forecast.pick;
    let after = &subject.forecast.pick;
    if !before.is_settled() || !after.is_settled() || before.tag() == after.tag() {
        return None;
    }
    let message = format!(
        "Merging changes the pick for {} from {} to {}.",
        subject.name(),
        tag_or_nothing(before.tag()),
        tag_or_nothing(after.tag())
    );
    Some(Raised::new(subject.subscription.filter_at(), message))
}
