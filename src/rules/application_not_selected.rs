use super::rule::{Check, Raised, Role, Rule};
use crate::model::{Level, ProblemKind, SettingProblem, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "application-not-selected",
    level: Level::Warning,
    summary: "A selector just misses its Application",
    explanation: "An ImageUpdater's reference, or a 0.x controller's own name or label filter, matches \
        none of the repository's Applications, though a near one is there. The controller logs nothing \
        about an Application that it does not select.",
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
    checks: &[Check::Problem(check)],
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
