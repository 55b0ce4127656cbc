use super::rule::{Check, Raised, Role, Rule};
use crate::model::{Level, ProblemKind, SettingProblem, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "render-fails",
    level: Level::Error,
    summary: "The source no longer renders",
    explanation: "It rendered in the base, and now the renderer refuses it or a file that Argo CD reads \
        does not parse, so the Application cannot sync and no update arrives. A renderer that is \
        missing or dies makes the run incomplete instead. Raised only with a base, for \
        Applications that run or track one of your images.",
    remedy: "Correct the source, and try it with `helm template` or `kustomize build`.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web
 # File: charts/web/values.yaml
 image:
   repository: ghcr.io/acme/web
-  tag: [1.1.0 # was 1.0.0
+  tag: 1.1.0 # was 1.0.0
",
    topic: Topic::Setup,
    role: Role::Independent,
    checks: &[Check::Problem(check)],
};

fn check(problem: &SettingProblem) -> Option<Raised> {
    let ProblemKind::RenderFails(failure) = &problem.kind else {
        return None;
    };
    Some(Raised::new(
        &problem.at,
        format!(
            "{} rendered in the base, and now {failure}.",
            code(&problem.application)
        ),
    ))
}
