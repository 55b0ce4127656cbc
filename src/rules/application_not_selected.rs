use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{Basis, Level, ProblemKind, SettingProblem, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "application-not-selected",
    level: Level::Warning,
    summary: "A selector just misses its Application",
    explanation: "An ImageUpdater's reference, or a 0.x controller's own name or label filter, matches \
        none of the repository's Applications, though a near one is there. From 1.2.0, an \
        ImageUpdater outside the controller's namespace is not seen either. The controller logs \
        nothing about an Application that it does not select.",
    remedy: "Correct the pattern, the labels or the namespace, so that they match the Application.",
    sample: r"
 # File: apps/updater.yaml
 apiVersion: AIU/v1alpha1
 kind: ImageUpdater
 metadata: {name: shop, namespace: argocd}
 spec:
   applicationRefs:
-    - namePattern: webb
+    - namePattern: web
       images: [{alias: web, imageName: ghcr.io/acme/web}]
",
    topic: Topic::Setup,
    role: Role::Independent,
    checks: &[Check::Problem(check), Check::Subscription(unwatched)],
};

fn check(problem: &SettingProblem) -> Option<Raised> {
    let ProblemKind::NotSelected { selector, near } = &problem.kind else {
        return None;
    };
    let message = format!(
        "{} matches no Application here, so {} is never updated.",
        code(selector),
        code(near)
    );
    Some(Raised::new(&problem.at, message).detail(selector))
}

fn unwatched(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let resource = subscription
        .declaration
        .resource
        .as_ref()
        .filter(|_| subscription.behaviour().watches_own_namespace_only)?;
    let (own, watched) = (
        resource.namespace.as_ref()?,
        subscription
            .installation
            .own_namespace
            .only_watched
            .as_ref()?,
    );
    (own != watched && subscription.controller().basis != Basis::Assumed).then(|| {
        let message = format!(
            "The controller runs in {} and watches no other namespace, so it never sees this \
             ImageUpdater in {}.",
            code(watched),
            code(own)
        );
        Raised::new(&resource.at, message)
            .title("The controller does not watch this namespace")
            .remedy(format!(
                "Give the controller {}.",
                code(format!("--watch-namespaces={own}"))
            ))
    })
}
