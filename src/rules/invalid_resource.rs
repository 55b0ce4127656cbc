use super::invalid_image_list;
use super::rule::{Check, Raised, Role, Rule};
use crate::model::{CrdFault, Level, ProblemKind, SettingProblem, Topic};
use crate::text::wording::{code, series};

pub static RULE: Rule = Rule {
    id: "invalid-resource",
    level: Level::Error,
    summary: "The API server would refuse this ImageUpdater",
    explanation: "The CRD of the release in use does not accept it, so the sync fails and the cluster \
        keeps the last one that it accepted, if any. The releases differ: 1.0.0 to 1.0.2 and \
        1.1.0 need `spec.namespace`, for example. Where the version is only assumed, the \
        resource is held to the release that it fits best. A field that the API server drops is \
        `unknown-key`.",
    remedy: "Correct the field that the finding names.",
    sample: r"
 # File: apps/updater.yaml
 apiVersion: AIU/v1alpha1
 kind: ImageUpdater
 metadata: {name: shop, namespace: argocd}
 spec:
   commonUpdateSettings:
-    ignoreTags: latest
+    ignoreTags: [latest]
   applicationRefs:
     - namePattern: web
       images: [{alias: web, imageName: ghcr.io/acme/web}]
",
    topic: Topic::Selection,
    role: Role::Independent,
    checks: &[Check::Problem(check)],
};

fn check(problem: &SettingProblem) -> Option<Raised> {
    let ProblemKind::InvalidResource(fault, release) = &problem.kind else {
        return None;
    };
    let choices = |fields: &[&str], conjunction| series(fields.iter().map(code), conjunction);
    let (cause, remedy) = match fault {
        CrdFault::WrongType {
            field,
            expected: "a string",
        } => (
            format!("`{field}` takes a string"),
            "Write one string, in quotes if it looks like a number or a boolean.".to_owned(),
        ),
        CrdFault::WrongType { field, expected } => (
            format!("`{field}` takes {expected}"),
            format!("Write it as {expected}."),
        ),
        CrdFault::Missing {
            block: "applicationRefs",
            field: "images",
        } => (
            "the reference has no images".to_owned(),
            "List `images`, or set `useAnnotations: true` on controller 1.1.0 or later.".to_owned(),
        ),
        CrdFault::Missing { block, field } => (
            format!("`{block}` needs `{field}`"),
            format!("Add `{field}`."),
        ),
        CrdFault::NotExactlyOne { block, fields } => (
            format!("`{block}` needs exactly one of {}", choices(fields, "and")),
            "Give it one of them, as a map.".to_owned(),
        ),
        CrdFault::NoneOf { block, fields } => (
            format!("`{block}` needs {}", choices(fields, "or")),
            "Add one of them.".to_owned(),
        ),
        CrdFault::Repeated { field, value } => (
            format!("the `{field}` {} appears twice", code(value)),
            "Merge the two items, or rename one.".to_owned(),
        ),
        CrdFault::InvalidAlias(alias) => (
            format!("the alias {} is invalid", code(alias)),
            "Use letters, digits, `-`, `.` and `_`, and start with a letter or a digit.".to_owned(),
        ),
        CrdFault::InvalidMethod(method) => (
            format!("{} is not a write-back method", code(method)),
            "Write `argocd`, `git` or `git:secret:NAMESPACE/NAME`.".to_owned(),
        ),
    };
    let crd = release
        .map(|release| format!("Under the CRD of {release}, nothing"))
        .unwrap_or("Nothing".to_owned());
    let raised = Raised::new(
        &problem.at,
        format!("{crd} here takes effect, because {cause}."),
    )
    .remedy(remedy)
    .detail(cause);
    Some(Raised {
        on_behalf_of: Some(invalid_image_list::RULE.id),
        ..raised
    })
}
