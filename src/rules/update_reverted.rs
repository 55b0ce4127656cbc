use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{Level, Reverter, Source, SourceType, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "update-reverted",
    level: Level::Warning,
    summary: "A set or a parent undoes each update",
    explanation: "The default write-back method, `argocd`, edits the Application in the cluster. An \
        ApplicationSet then puts its template back, unless it ignores that difference or never \
        updates its Applications. So does a parent Application with `selfHeal`, where git \
        declares the list that is written: `helm.parameters` or `kustomize.images`. Argo CD \
        leaves alone a field that the manifest never had.",
    remedy: "Write back to git, or have the set or the parent ignore the list that is written.",
    sample: r"
 # File: apps/web.yaml
 apiVersion: argoproj.io/v1alpha1
 kind: Application
 metadata:
   name: web
   namespace: argocd
   annotations:
     AIU/image-list: web=ghcr.io/acme/web
+    AIU/write-back-method: git
 spec:
   source:
     repoURL: https://github.com/acme/deploy
     path: charts/web
     helm: {parameters: [{name: replicas, value: '2'}]}
 # File: apps/root.yaml
 apiVersion: argoproj.io/v1alpha1
 kind: Application
 metadata: {name: root, namespace: argocd}
 spec:
   source: {repoURL: https://github.com/acme/deploy, path: apps}
   syncPolicy: {automated: {selfHeal: true}}
",
    topic: Topic::Setup,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let reverter = subscription.reverter.as_ref()?;
    let back = &subscription.write.back;
    if !back.is_cluster()
        || subscription.declaration.is_incomplete
        || subscription.blocker().is_some()
    {
        return None;
    }
    let at = back
        .method
        .as_ref()
        .map_or(subscription.at(), |method| &method.at);
    let written = format!(
        "Updates to {} are written to the Application",
        subject.name()
    );
    let source = match subscription.application.has_source_list() {
        true => format!("sources/{}", subscription.source_position),
        false => "source".to_owned(),
    };
    let list = if subscription.source_type == Some(SourceType::Kustomize) {
        "kustomize/images"
    } else {
        "helm/parameters"
    };
    let pointer = code(format!("/spec/{source}/{list}"));
    // With the method alone changed, the controller would try to clone a chart's repository.
    let by_git = match subscription
        .written_source()
        .is_some_and(Source::is_packaged)
    {
        true => "write back to a values file in git",
        false => "set the write-back method to `git`",
    };
    Some(match reverter {
        Reverter::Set(set) => Raised::new(
            at,
            format!(
                "{written}, which the ApplicationSet in {} then resets.",
                code(&set.file)
            ),
        )
        .remedy(format!(
            "Cover {pointer} with `ignoreApplicationDifferences`, or {by_git}."
        )),
        Reverter::Parent(parent) => Raised::new(
            at,
            format!(
                "{written}, which its self-healing parent {} then resets.",
                code(&parent.value)
            ),
        )
        .remedy(format!(
            "Cover {pointer} in the parent's `ignoreDifferences` and give it the sync option \
             `RespectIgnoreDifferences=true`, or {by_git}."
        )),
    })
}
