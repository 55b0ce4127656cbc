use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{Basis, Blocker, Level, SourceType, Topic};

pub static RULE: Rule = Rule {
    id: "unsupported-source",
    level: Level::Error,
    summary: "The controller skips this kind of Application",
    explanation: "The controller updates Helm and Kustomize Applications, and from 1.3.0 plugins. It skips \
        a plain directory of manifests. A folder in this repository counts as plain when it has \
        neither a `Chart.yaml` nor a kustomization. For a plugin it is a warning while the \
        version is only assumed.",
    remedy: "Add a `kustomization.yaml` to the source folder.",
    sample: r"
 # File: apps/web.yaml
 apiVersion: argoproj.io/v1alpha1
 kind: Application
 metadata:
   name: web
   annotations: {AIU/image-list: web=ghcr.io/acme/web}
 spec:
   source: {repoURL: https://github.com/acme/deploy, path: plain}
 # File: plain/pod.yaml
 apiVersion: v1
 kind: Pod
 metadata: {name: web}
 spec: {containers: [{name: web, image: ghcr.io/acme/web:1.0.0}]}
+# File: plain/kustomization.yaml
+resources: [pod.yaml]
",
    topic: Topic::Setup,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let Some(Blocker::UnsupportedSource(kind)) = subscription.obstacle else {
        return None;
    };
    let path = subscription
        .written_source()
        .and_then(|source| source.node.field("path"));
    let message = format!(
        "{} never updates: {}.",
        subject.name(),
        subscription.blocker()?
    );
    let raised = Raised::new(path.map_or(subscription.at(), |path| &path.at), message);
    Some(match kind {
        SourceType::Plugin => raised
            .level((subscription.controller().basis == Basis::Assumed).then_some(Level::Warning))
            .remedy("Upgrade the controller to 1.3.0, or use a Helm or Kustomize source."),
        _ if subscription.application.is_hydrated() => raised.remedy(
            "Use controller 1.3.0 or later, and give the dry source a `helm` or `kustomize` block.",
        ),
        _ => raised,
    })
}
