use super::rule::{Check, Raised, Role, Rule};
use super::subject::BuildSubject;
use crate::model::{Level, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "cannot-start",
    level: Level::Warning,
    summary: "A container cannot start",
    explanation: "The dump of the cluster shows a container of one of your images that is waiting for a \
        reason such as `ImagePullBackOff` or `CrashLoopBackOff`. Raised only with `--running`, \
        and never against a change.",
    remedy: "Run `kubectl describe pod` on it, or set the tag that ran before.",
    sample: r"
 # Run: would-deploy status --running pods.yaml
 # Tags: 1.0.0 1.1.0
 AIU/image-list: web=ghcr.io/acme/web
 AIU/write-back-method: git
 AIU/web.helm.image-name: image.repository
 # File: charts/web/values.yaml
 image: {repository: ghcr.io/acme/web, tag: 1.1.0}
 # File: pods.yaml
 kind: Pod
 metadata: {labels: {app.kubernetes.io/instance: web}}
 spec: {containers: [{name: web, image: 'ghcr.io/acme/web:1.1.0'}]}
-status: {containerStatuses: [{name: web, state: {waiting: {reason: CrashLoopBackOff}}}]}
+status: {containerStatuses: [{name: web, state: {running: {}}}]}
",
    topic: Topic::Operation,
    role: Role::Independent,
    checks: &[Check::Build(check)],
};

fn check(subject: &BuildSubject<'_>) -> Option<Raised> {
    let current = &subject.build.deployed.current;
    let reason = current.failure.as_ref().filter(|_| !subject.has_base)?;
    let message = format!(
        "{} cannot start {}: Kubernetes says {}.",
        subject.name(),
        code(current.version()),
        code(reason)
    );
    Some(Raised::new(&current.at, message).detail(current.version()))
}
