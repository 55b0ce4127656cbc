use super::rule::{Check, Raised, Role, Rule};
use crate::model::{Level, ProblemKind, SettingProblem, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "annotations-ignored",
    level: Level::Warning,
    summary: "A 1.x controller does not read these annotations",
    explanation: "From 1.0 the controller acts only on ImageUpdater resources, and reads an Application's \
        annotations only where a matching reference sets `useAnnotations: true` (from 1.1.0). \
        This is raised only for a stated or detected version. It is an error where this \
        repository installs the controller, nothing is unresolved and no resource takes over.",
    remedy: "Run `would-deploy migrate --to` with this release, or add an ImageUpdater whose \
        reference matches the Application and sets `useAnnotations: true`.",
    sample: r"
 # Run: would-deploy check --controller-version 1.3.0
 AIU/image-list: web=ghcr.io/acme/web
+# File: apps/updater.yaml
+apiVersion: AIU/v1alpha1
+kind: ImageUpdater
+metadata: {name: shop, namespace: argocd}
+spec:
+  applicationRefs: [{namePattern: web, useAnnotations: true}]
",
    topic: Topic::Release,
    role: Role::Independent,
    checks: &[Check::Problem(check)],
};

fn check(problem: &SettingProblem) -> Option<Raised> {
    let ProblemKind::SettingsIgnored {
        controller,
        replaced_by,
        is_certain,
    } = &problem.kind
    else {
        return None;
    };
    let ignores = format!("Controller {controller} does not read these annotations");
    if let Some(resource) = replaced_by {
        let message = format!(
            "{ignores}: the ImageUpdater {} decides instead.",
            code(resource)
        );
        return Some(
            Raised::new(&problem.at, message).remedy(
                "Remove them once you will not go back to 0.x, so that they mislead nobody.",
            ),
        );
    }
    let application = code(&problem.application);
    let message =
        format!("{ignores}, and no ImageUpdater names {application}, so its images never update.");
    let raised = match controller.behaviour.can_use_annotations {
        true => Raised::new(&problem.at, message),
        false => Raised::new(&problem.at, message).remedy(format!(
            "Run `would-deploy migrate --to {}`, which writes an ImageUpdater with these settings.",
            controller.release
        )),
    };
    Some(
        raised
            .level(is_certain.then_some(Level::Error))
            .detail("unclaimed"),
    )
}
