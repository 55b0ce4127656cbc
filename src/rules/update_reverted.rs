use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{Level, Reverter, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "update-reverted",
    level: Level::Warning,
    summary: "A set or a parent undoes each update",
    explanation: "The default write-back method, `argocd`, edits the Application in the cluster. \
                  An ApplicationSet then puts its template back, unless it ignores that \
                  difference or never updates its Applications. So does a parent Application with \
                  `selfHeal`.",
    remedy: "Set the write-back method to `git`, or cover the source's `helm.parameters` or \
             `kustomize.images` with `ignoreApplicationDifferences`.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web
+AIU/write-back-method: git
 # File: apps/root.yaml
 apiVersion: argoproj.io/v1alpha1
 kind: Application
 metadata: {name: root, namespace: argocd}
 spec:
   source:
     repoURL: https://github.com/acme/deploy
     path: apps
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
    if !back.is_cluster() || subscription.declaration.is_incomplete {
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
    Some(match reverter {
        Reverter::Set(set) => Raised::new(
            at,
            format!(
                "{written}, which the ApplicationSet in {} then resets.",
                code(&set.file)
            ),
        ),
        Reverter::Parent(parent) => Raised::new(
            at,
            format!(
                "{written}, which its self-healing parent {} then resets.",
                code(&parent.value)
            ),
        )
        .remedy(
            "Set the write-back method to `git`, or cover `/spec/source` in the parent's \
             `ignoreDifferences`.",
        ),
    })
}
