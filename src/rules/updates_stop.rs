use super::rule::{Check, Raised, Role, Rule};
use crate::model::{Level, ProblemKind, SettingProblem, StopCause, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "updates-stop",
    level: Level::Error,
    summary: "Merging stops the updates of an image",
    explanation: "The base revision updates this image and the change does not, though its settings \
        remain. A controller upgrade to 1.x does this, and so do deleting the controller and a \
        rename that an ImageUpdater no longer matches. It goes by the installed version, even \
        where another is stated. Raised only with a base.",
    remedy: "Keep the image matched, or take it off the list.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web
 # File: apps/controller.yaml
 apiVersion: argoproj.io/v1alpha1
 kind: Application
 metadata: {name: image-updater, namespace: argocd}
 spec:
   source:
     repoURL: https://argoproj.github.io/argo-helm
     chart: argocd-image-updater
     targetRevision: 1.2.0 # was 0.12.1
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
    let ProblemKind::UpdatesStop { image, cause } = &problem.kind else {
        return None;
    };
    let (why, remedy) = match cause {
        StopCause::AnnotationsUnread(release) => (
            match release {
                Some(release) => format!(
                    "controller {release} reads annotations only through an ImageUpdater, and \
                     none does that here"
                ),
                None => "no ImageUpdater uses its annotations any more".to_owned(),
            },
            "Run `would-deploy migrate`. Or add an ImageUpdater that matches the Application and sets \
             `useAnnotations: true`, which needs 1.1.0 or later.",
        ),
        StopCause::ResourcesUnread(release) => (
            format!("controller {release} does not read ImageUpdaters"),
            "Stay on 1.x, or move the settings to annotations.",
        ),
        StopCause::ControllerRemoved(file) => (
            format!("the controller that {} installed is gone", code(file)),
            "Keep the controller, or take the image off the list. If it is now installed from \
             elsewhere, put `# would-deploy: ignore[updates-stop]` on the line.",
        ),
        StopCause::Unmatched(resource) => (
            format!(
                "the ImageUpdater {} no longer matches its Application",
                code(resource)
            ),
            "Make `namePattern` and `labelSelectors` match it again, or remove the reference.",
        ),
        StopCause::Blocked(blocker) => (
            blocker.to_string(),
            "Undo that, or take the image off the list.",
        ),
    };
    Some(
        Raised::new(
            &problem.at,
            format!("{} would no longer be updated: {why}.", code(image)),
        )
        .remedy(remedy)
        .detail(image),
    )
}
