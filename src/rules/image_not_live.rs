use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use super::write_settings;
use crate::model::{Level, Outcome, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "image-not-live",
    level: Level::Error,
    summary: "The Application does not run this image",
    explanation: "The controller updates only an image that is running under exactly the listed \
        registry and name, and skips any other without a word. Nothing that this Application renders \
        runs it.",
    remedy: "List the image under the name that it runs as, or set `force-update`.",
    sample: r"
-AIU/image-list: web=ghcr.io/acme/webapp
+AIU/image-list: web=ghcr.io/acme/web
",
    topic: Topic::Delivery,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let Outcome::NotLive(nearest) = &subject.delivery.outcome else {
        return None;
    };
    let listed = code(subject.subscription.image().identity());
    let instead = match nearest {
        Some(name) => format!("The nearest image that does run is {}.", code(name)),
        None => "It has no containers at all.".to_owned(),
    };
    let message = format!(
        "{} never updates: nothing in the Application runs {listed}. {instead}",
        subject.name()
    );
    Some(write_settings::corrected(
        Raised::new(subject.subscription.at(), message),
        subject,
    ))
}
