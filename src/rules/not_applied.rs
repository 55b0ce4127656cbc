use super::rule::{Check, Raised, Role, Rule};
use crate::model::{Level, ProblemKind, SettingProblem, Topic};
use crate::text::paths;
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "not-applied",
    level: Level::Warning,
    summary: "Nothing applies these settings",
    explanation: "The file lies in a folder that an Application deploys, but the kustomization there \
        does not list it, or it stands outside the chart's templates. So the cluster never holds \
        it, unless someone applies it by hand. An Application that is kept in the folder that it \
        deploys is not reported.",
    remedy: "List the file under the kustomization's `resources`, or delete it.",
    sample: r"
 # File: apps/root.yaml
 apiVersion: argoproj.io/v1alpha1
 kind: Application
 metadata: {name: root, namespace: argocd}
 spec:
   source: {repoURL: https://github.com/acme/deploy, path: platform}
 # File: platform/kustomization.yaml
-resources: []
+resources: [updater.yaml]
 # File: platform/updater.yaml
 apiVersion: AIU/v1alpha1
 kind: ImageUpdater
 metadata: {name: shop, namespace: argocd}
 spec:
   applicationRefs:
     - namePattern: web
       images: [{alias: web, imageName: ghcr.io/acme/web}]
",
    topic: Topic::Setup,
    role: Role::Independent,
    checks: &[Check::Problem(check)],
};

fn check(problem: &SettingProblem) -> Option<Raised> {
    let ProblemKind::NotApplied { parent, is_chart } = &problem.kind else {
        return None;
    };
    let message = format!(
        "{} deploys {} without {}, so {} never reaches the cluster.",
        code(parent),
        code(paths::parent(&problem.at.file)),
        code(paths::name(&problem.at.file)),
        code(&problem.application)
    );
    let raised = Raised::new(&problem.at, message);
    Some(if *is_chart {
        raised.remedy("Move the file into the chart's `templates`, or delete it.")
    } else {
        raised
    })
}
