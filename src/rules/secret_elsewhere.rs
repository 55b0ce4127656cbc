use super::rule::{Check, Raised, Role, Rule};
use crate::model::{Level, ProblemKind, SettingProblem, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "secret-elsewhere",
    level: Level::Warning,
    summary: "The Secret is made in another namespace",
    explanation: "A pull secret, a registry's credentials or the git credentials name a Secret that this \
        repository makes only in another namespace, and nothing here copies it. The controller \
        then fails on every round, unless someone has made the Secret by hand.",
    remedy: "Make the Secret in the namespace that the setting names too.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web
 AIU/web.pull-secret: pullsecret:argocd/pull
 # File: apps/pull.yaml
 apiVersion: bitnami.com/v1alpha1
 kind: SealedSecret
-metadata: {name: pull, namespace: shop}
+metadata: {name: pull, namespace: argocd}
",
    topic: Topic::Setup,
    role: Role::Independent,
    checks: &[Check::Problem(check)],
};

fn check(problem: &SettingProblem) -> Option<Raised> {
    let ProblemKind::SecretElsewhere { name, wanted, made } = &problem.kind else {
        return None;
    };
    let message = format!(
        "This names the Secret {} in {}, and the repository makes it only in {}, at {}.",
        code(name),
        code(wanted),
        code(&made.value),
        code(&made.at)
    );
    Some(Raised::new(&problem.at, message).detail(format!("{wanted}/{name}")))
}
