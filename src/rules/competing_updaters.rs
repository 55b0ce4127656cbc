use std::sync::Arc;

use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{Level, Slot, Subscription, Topic};
use crate::text::wording::code;
use crate::text::{Partial, partial};

pub static RULE: Rule = Rule {
    id: "competing-updaters",
    level: Level::Warning,
    summary: "Two entries write to the same place",
    explanation: "Every entry and every ImageUpdater runs in turn, and the last write wins. This \
        happens where two resources name one Application, and where two images of a Helm \
        Application both use the default `image.tag` parameter. Two Applications can also write \
        the same key of one file.",
    remedy: "Give each image its own `helm.image-name` and `helm.image-tag`, or keep one of the \
        entries.",
    sample: r#"
 AIU/image-list: web=ghcr.io/acme/web, job=ghcr.io/acme/job
 AIU/web.helm.image-tag: image.tag
-AIU/job.helm.image-tag: image.tag
+AIU/job.helm.image-tag: job.tag
 # File: charts/web/values.yaml
 image: {repository: ghcr.io/acme/web, tag: 1.0.0}
 job: {tag: 1.0.0}
 # File: charts/web/templates/job.yaml
 apiVersion: v1
 kind: Pod
 metadata: {name: job}
 spec: {containers: [{name: job, image: "ghcr.io/acme/job:{{ .Values.job.tag }}"}]}
"#,
    topic: Topic::SharedWrite,
    role: Role::Independent,
    checks: &[
        Check::Subscription(in_one_application),
        Check::Subscription(in_one_file),
    ],
};

fn in_one_file(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let file = &subscription.destination.as_ref()?.file;
    let own = described(subscription).filter(|_| partial::is_known(file))?;
    // One name in two places is one Application, on two clusters or in two copies.
    let is_rival = |other: &&&Subscription| {
        other.application.name != subscription.application.name && described(other).is_some()
    };
    let rival = subject.earlier_writers.iter().find(is_rival)?;
    let message = format!(
        "{} and {} both write {own} in {}, and each undoes the other.",
        code(subscription.name()),
        code(rival.name()),
        code(file)
    );
    let at = subscription
        .write
        .back
        .target
        .as_ref()
        .map_or(subscription.at(), |target| &target.at);
    Some(
        Raised::new(at, message)
            .detail(format!("{own} {file}"))
            .remedy("Give each Application a write-back target of its own."),
    )
}

/// Resources of one name cannot share a cluster. Nor need two resources mean the same Application,
/// where its name is not known.
fn may_be_apart(a: &Subscription, b: &Subscription) -> bool {
    let Some((first, second)) = a
        .declaration
        .resource
        .as_ref()
        .zip(b.declaration.resource.as_ref())
    else {
        return false;
    };
    let are_namesakes = (&first.name, &first.namespace) == (&second.name, &second.namespace)
        || first.at == second.at && a.at() == b.at();
    !Arc::ptr_eq(first, second) && (are_namesakes || !a.application.name.is_known())
}

fn in_one_application(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    // A 0.x and a 1.x controller are not taken to run side by side.
    let shares_controller = |other: &Subscription| {
        other.behaviour().reads_resources == subscription.behaviour().reads_resources
    };
    let mut rivals = subject
        .earlier
        .iter()
        .filter(|other| shares_controller(other) && !may_be_apart(subscription, other))
        .peekable();
    rivals.peek()?;
    let own = described(subscription)?;
    let rival = rivals.find(|other| described(other).is_some())?;
    let message = format!(
        "{} is one of two entries that write {own}. The other is {} at {}, and each undoes the other.",
        subject.name(),
        code(rival.image().identity()),
        code(rival.at())
    );
    Some(Raised::new(subscription.at(), message).detail(own))
}

/// What it writes, unless that is in doubt or it writes nothing.
fn described(subscription: &Subscription) -> Option<String> {
    let declaration = &subscription.declaration;
    if declaration.is_incomplete || declaration.has_unknown_keys || subscription.blocker().is_some()
    {
        return None;
    }
    let (what, name) = match subscription.slot() {
        Slot::HelmParameter(name) => ("the Helm parameter", name),
        Slot::Image(name) => ("the image", name),
    };
    Partial::from(name.as_str())
        .is_known()
        .then(|| format!("{what} {}", code(name)))
}
