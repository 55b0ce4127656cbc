use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use super::write_settings;
use crate::model::{Level, NewValue, Setting, Topic};
use crate::text::Partial;
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "rollback-undone",
    level: Level::Error,
    summary: "The controller will undo this rollback",
    explanation: "The change replaces a tag that is still the controller's pick, so the controller \
        writes it back on its next round. Raised only with a base.",
    remedy: "Add the bad tag to `ignore-tags`, or run `would-deploy fix --base main`.",
    sample: r"
 # Tags: 1.0.0 1.1.0
 AIU/image-list: web=ghcr.io/acme/web
+AIU/web.ignore-tags: 1.1.0
 AIU/write-back-method: git
 AIU/write-back-target: helmvalues:values.yaml
 AIU/web.helm.image-name: image.repository
 AIU/web.helm.image-tag: image.tag
 # File: charts/web/values.yaml
 image:
   repository: ghcr.io/acme/web
   tag: 1.0.0 # was 1.1.0
",
    topic: Topic::Current,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let removed = subject.before?.subscription.current_tag()?;
    let current = subscription.current.as_ref()?;
    let set = current.tag.as_deref().filter(|tag| *tag != removed)?;
    if subject.forecast.pick.tag() != Some(removed) || subject.delivery.outcome.is_broken() {
        return None;
    }
    let message = format!(
        "This sets {} to {}, and the controller will put {} back.",
        subject.name(),
        code(set),
        code(removed)
    );
    let ignored = subscription
        .settings
        .ignored()
        .iter()
        .map(Partial::to_string)
        .chain([removed.to_owned()]);
    let spelling = &subscription.declaration.spelling;
    let remedy = format!(
        "Add {} to {}, or run `would-deploy fix --base` with the base branch.",
        code(removed),
        code(write_settings::key(subscription, Setting::IgnoreTags))
    );
    let edit = spelling.edit(
        &subscription.settings,
        Setting::IgnoreTags,
        NewValue::List(ignored.collect()),
    );
    Some(
        Raised::new(&current.at, message)
            .remedy(remedy)
            .edit(edit)
            .detail(removed),
    )
}
