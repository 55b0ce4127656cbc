use super::rule::{Check, Raised, Role, Rule};
use crate::model::{Level, ProblemKind, SettingProblem, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "orphaned-override",
    level: Level::Warning,
    summary: "A rename leaves the override file behind",
    explanation: "Argo CD finds `.argocd-source-NAME.yaml` by the Application's name. After a rename it no \
        longer reads the tags that the controller wrote there, so the workloads go back to the \
        source's own until the next update. Raised only with a base.",
    remedy: "Rename the file with the Application.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web
 # File: apps/eu.yaml
 apiVersion: argoproj.io/v1alpha1
 kind: Application
 metadata:
-  name: europe # was eu
+  name: eu
 spec:
   source: {repoURL: https://github.com/acme/deploy, path: charts/web}
 # File: charts/web/.argocd-source-eu.yaml
 helm:
   parameters: [{name: image.tag, value: 1.1.0}]
",
    topic: Topic::Setup,
    role: Role::Independent,
    checks: &[Check::Problem(check)],
};

fn check(problem: &SettingProblem) -> Option<Raised> {
    let ProblemKind::OrphanedOverride { left, expected } = &problem.kind else {
        return None;
    };
    let message = format!(
        "Under the name {}, Argo CD no longer reads {}, so the tags in it are lost.",
        code(&problem.application),
        code(left)
    );
    Some(Raised::new(&problem.at, message).remedy(format!("Move the file to {}.", code(expected))))
}
