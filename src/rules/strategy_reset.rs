use super::rule::{Check, Raised, Role, Rule};
use super::sentences;
use super::subject::Subject;
use crate::model::{Edit, Level, NewValue, ProblemKind, Setting, SettingProblem, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "strategy-reset",
    level: Level::Error,
    summary: "An inner block resets the inherited strategy",
    explanation: "The ImageUpdater CRD fills `updateStrategy: semver` into every \
        `commonUpdateSettings` block that lacks one. A block added only for `allowTags` therefore \
        undoes an inherited `newest-build`. Before 1.3.0 the same befalls the `method` of an inner \
        `writeBackConfig`, which is reported as a warning.",
    remedy: "Repeat `updateStrategy` in the inner block.",
    sample: r"
 # File: apps/updater.yaml
 apiVersion: AIU/v1alpha1
 kind: ImageUpdater
 metadata: {name: shop, namespace: argocd}
 spec:
   commonUpdateSettings: {updateStrategy: newest-build}
   applicationRefs:
     - namePattern: web
       images:
         - alias: web
           imageName: ghcr.io/acme/web
           commonUpdateSettings:
+            updateStrategy: newest-build
             allowTags: regexp:^main-
",
    topic: Topic::Selection,
    role: Role::Cause,
    checks: &[
        Check::Subscription(strategy),
        Check::Problem(write_back_method),
    ],
};

fn strategy(subject: &Subject<'_>) -> Option<Raised> {
    let declaration = &subject.subscription.declaration;
    let reset = declaration
        .strategy_reset
        .as_ref()
        .filter(|_| !declaration.is_incomplete)?;
    let key = declaration.spelling.key(Setting::Strategy);
    let inherited = &reset.inherited.value;
    let message = format!(
        "This block has no {}, so the CRD's default, semver, replaces the {} from {}.{}",
        code(&key),
        code(inherited),
        code(&reset.inherited.at),
        sentences::consequence(subject),
    );
    let remedy = format!("Add {} to it.", code(format!("{key}: {inherited}")));
    let edit = reset.first_field.clone().map(|beside| Edit::Set {
        beside,
        key,
        value: NewValue::Text(inherited.to_string()),
    });
    Some(Raised::new(&reset.block, message).remedy(remedy).edit(edit))
}

fn write_back_method(problem: &SettingProblem) -> Option<Raised> {
    let ProblemKind::WriteBackReset { inherited } = &problem.kind else {
        return None;
    };
    let message = format!(
        "This block has no `method`, so the CRD's default, `argocd`, replaces the one from {}.",
        code(&inherited.at)
    );
    let remedy = format!(
        "Add {} to it.",
        code(format!("method: {}", inherited.value))
    );
    Some(
        Raised::new(&problem.at, message)
            .title("An inner block resets the write-back method")
            .level(Level::Warning)
            .remedy(remedy),
    )
}
