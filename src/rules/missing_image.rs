use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{Level, Topic};
use crate::text::wording::{code, nearest};

pub static RULE: Rule = Rule {
    id: "missing-image",
    level: Level::Error,
    summary: "The current tag is not in the registry",
    explanation: "A Pod that starts on a new node cannot pull it. It is an error where the change sets \
        the tag, or where git or the cluster shows that it is the current one, and otherwise a notice.",
    remedy: "Set a tag that exists, or push this one.",
    sample: r"
 # Tags: 1.0.0 1.1.0
 AIU/image-list: web=ghcr.io/acme/web
 AIU/write-back-method: git
 AIU/write-back-target: helmvalues:values.yaml
 AIU/web.helm.image-name: image.repository
 AIU/web.helm.image-tag: image.tag
 # File: charts/web/values.yaml
 image:
   repository: ghcr.io/acme/web
-  tag: 1.1.1
+  tag: 1.1.0
",
    topic: Topic::Current,
    role: Role::Independent,
    checks: &[Check::Current(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let evidence = subject
        .forecast
        .evidence
        .as_ref()
        .filter(|evidence| evidence.lacks_current)?;
    // A digest is pulled whatever has become of its tag.
    let current = subscription
        .current
        .as_ref()
        .filter(|current| current.digest.is_none())?;
    let tag = current.tag.as_deref()?;
    let mut message = format!(
        "{} has no tag {}.",
        code(subscription.image().identity()),
        code(tag)
    );
    if let Some((meant, _)) =
        nearest(tag, evidence.inventory.tags.iter().rev()).filter(|(_, edits)| *edits <= 1)
    {
        message += &format!(" Did you mean {}?", code(meant));
    }
    let is_sure = subscription.certain_current().is_some() || subject.sets_current();
    Some(
        Raised::new(&current.at, message)
            .level((!is_sure).then_some(Level::Notice))
            .detail(tag),
    )
}
