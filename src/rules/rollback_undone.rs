use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{Evidence, Level, NewValue, Setting, Strategy, Topic};
use crate::text::Partial;
use crate::text::wording::{code, series};

pub static RULE: Rule = Rule {
    id: "rollback-undone",
    level: Level::Error,
    summary: "The controller will undo this rollback",
    explanation: "The change sets a tag that ranks below the base's, and a higher one is still the \
        controller's pick, so the controller replaces it on its next round. Raised only with a \
        base. `would-deploy fix --base main` ignores every tag that outranks the one that is \
        set.",
    remedy: "Add every tag that outranks the one you set to `ignore-tags`.",
    sample: r"
 # Tags: 1.0.0 1.1.0
 AIU/image-list: web=ghcr.io/acme/web
+AIU/web.ignore-tags: 1.1.0
 AIU/write-back-method: git
 AIU/write-back-target: helmvalues:values.yaml
 AIU/web.helm.image-name: image.repository
 AIU/web.helm.image-tag: image.tag
 # File: charts/web/values.yaml
 image:
   repository: ghcr.io/acme/web
   tag: 1.0.0 # was 1.1.0
",
    topic: Topic::Current,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let (subscription, evidence) = (subject.subscription, subject.evidence()?);
    let removed = subject.before?.subscription.current_tag()?;
    let current = subscription.current.as_ref()?;
    let set = current.tag.as_deref().filter(|tag| *tag != removed)?;
    let pick = subject
        .forecast
        .pick
        .tag()
        .filter(|pick| *pick != set && !subject.delivery.outcome.is_broken())?;
    let is_rollback = pick == removed || outranks(subject, evidence, removed, set) == Some(true);
    if !is_rollback || evidence.inventory.names_of(pick).contains(&set) && pick != removed {
        return None;
    }
    // To make it stick would be no remedy, and `wrong-current` says why.
    let lineage = subject.forecast.lineage(
        set,
        subject.forecast.current_origin.as_ref(),
        subject.families,
    );
    if subscription
        .policy
        .as_ref()
        .is_some_and(|policy| lineage.is_forbidden_by(policy))
    {
        return None;
    }
    let message = format!(
        "This sets {} back to {}, and the controller will replace it with {}.",
        subject.name(),
        code(set),
        code(pick)
    );
    let raised = Raised::new(&current.at, message).detail(set);
    let spelling = &subscription.declaration.spelling;
    let key = code(spelling.key(Setting::IgnoreTags));
    if !subscription.selector.would_rank(set) {
        return Some(raised.remedy(format!(
            "The settings do not admit {}, so freeze the image with `*` in {key}.",
            code(set)
        )));
    }
    let rivals = evidence.selection.candidates().filter(|tag| {
        ***tag != *set && (***tag == *pick || outranks(subject, evidence, tag, set) == Some(true))
    });
    let rivals: Vec<String> = rivals.map(ToString::to_string).collect();
    let ignored = subscription
        .settings
        .ignored()
        .iter()
        .map(Partial::to_string)
        .chain(rivals.iter().cloned());
    let list = series(rivals.iter().map(code), "and");
    Some(
        match spelling.ignore_for_one(&subscription.application, &subscription.settings, &rivals) {
            Some(edit) => raised
                .remedy(format!(
                    "Add {list} to {key}, for this Application alone, since others may share the \
                     line: {}.",
                    edit.instruction()
                ))
                .edit_for_one(edit),
            None => {
                let alone = if subscription.provenance().is_rendered
                    || subscription
                        .declaration
                        .reference
                        .as_ref()
                        .is_some_and(|pattern| pattern.value != subscription.application.name)
                {
                    ", for this Application alone"
                } else {
                    ""
                };
                raised
                    .remedy(format!("Add {list} to {key}{alone}."))
                    .edit(spelling.edit(
                        &subscription.settings,
                        Setting::IgnoreTags,
                        NewValue::List(ignored.collect()),
                    ))
            }
        },
    )
}

/// Whether the strategy prefers `tag` to `other`, whatever is filtered or ignored.
fn outranks(subject: &Subject<'_>, evidence: &Evidence, tag: &str, other: &str) -> Option<bool> {
    let (selector, catalog) = (&subject.subscription.selector, &evidence.catalog);
    let built = |tag: &str| selector.date_of(&catalog.builds.get(tag)?.artifact).ok();
    let position = |tag: &str| catalog.tags.iter().position(|listed| **listed == *tag);
    Some(match selector.strategy {
        Strategy::Semver => (selector.version_of(tag)?, tag) > (selector.version_of(other)?, other),
        Strategy::Alphabetical => tag > other,
        Strategy::NewestBuild => match (
            built(tag).or(catalog.pushed(tag)),
            built(other).or(catalog.pushed(other)),
        ) {
            (Some(date), Some(other_date)) => (date, tag) > (other_date, other),
            // Push times are read from the newest back, so a tag that lacks one is older.
            (Some(_), None) => position(other).is_some(),
            (None, _) => position(tag)? > position(other)? && catalog.pushes.is_some(),
        },
        Strategy::Digest => return None,
    })
}
