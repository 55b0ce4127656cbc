use super::rule::{Check, Raised, Role, Rule};
use super::sentences;
use super::subject::Facts;
use crate::model::{Assessment, Filter, Inventory, Level, Loss, SavedTag, Subscription, Topic};
use crate::text::wording::{code, series};

pub static RULE: Rule = Rule {
    id: "rollback-baseline",
    level: Level::Error,
    summary: "A saved good tag is not safe to roll back to",
    explanation: "A rollback script that saved a stray tag as good will restore it even after the \
        filter is repaired. Each tag in the `--rollback-state` file must pass its image's filter \
        and the policy, and still exist. With a base this is a warning unless the change edits the \
        state file, so that it never blocks the repair. A key that maps to no image, or to \
        several, is a warning.",
    remedy: "Replace the saved tag with one that passes the filter.",
    sample: r"
 # Run: would-deploy check --rollback-state state.yaml
 AIU/image-list: web=ghcr.io/acme/web
 AIU/web.update-strategy: newest-build
 AIU/web.allow-tags: regexp:^main-
 # File: state.yaml
 good_tags:
-  web: develop-9999999
+  web: main-1111111
",
    topic: Topic::SavedTag,
    role: Role::Independent,
    checks: &[
        Check::SavedTag(unmapped),
        Check::SavedTag(unsafe_to_restore),
    ],
};

fn raise(saved: &SavedTag, message: String) -> Raised {
    Raised::new(&saved.tag.at, message).detail(format!("{} {}", saved.key, saved.tag.value))
}

fn unmapped(saved: &SavedTag, facts: &Facts<'_>) -> Option<Raised> {
    let meaning = match saved.subscriptions.as_slice() {
        [_] => return None,
        [] => "no image".to_owned(),
        several => {
            let names = several
                .iter()
                .filter_map(|id| Some(code(facts.assessment(*id)?.subscription.name())));
            format!("several images ({})", series(names, "and"))
        }
    };
    let message = format!(
        "The key {} maps to {meaning}, so its tag {} was not checked.",
        code(&saved.key),
        code(&saved.tag.value)
    );
    let remedy =
        "Key it by `application/alias`, or name the file in a `[[scope]]` for its Application.";
    Some(
        raise(saved, message)
            .title("A saved tag could not be checked")
            .at_most(Level::Warning)
            .remedy(remedy),
    )
}

fn unsafe_to_restore(saved: &SavedTag, facts: &Facts<'_>) -> Option<Raised> {
    let [id] = saved.subscriptions[..] else {
        return None;
    };
    let assessment = facts
        .assessment(id)
        .filter(|image| image.subscription.is_certain())?;
    let tag = &saved.tag.value;
    let problem = problem(tag, assessment, facts)?;
    let message = format!(
        "A rollback of {} would restore {}, which {problem}.",
        code(assessment.subscription.short_name()),
        code(tag)
    );
    let raised = match newest_sound_tag(assessment).map(code) {
        Some(sound) => raise(saved, format!("{message} The newest sound tag is {sound}."))
            .remedy(format!("Set {} to {sound}.", code(&saved.key))),
        None => raise(saved, message),
    };
    Some(if saved.is_left_alone {
        raised.at_most(Level::Warning)
    } else {
        raised
    })
}

fn problem(tag: &str, assessment: &Assessment, facts: &Facts<'_>) -> Option<String> {
    let subscription = &assessment.subscription;
    if let Some(loss) = screened_out(tag, subscription) {
        return Some(loss.to_string());
    }
    let in_registry = assessment.forecast.inventory();
    let by_name = Inventory::new([tag.into()].into(), facts.families);
    let inventory = in_registry
        .filter(|inventory| inventory.contains(tag))
        .unwrap_or(&by_name);
    if let Some(policy) = &subscription.policy
        && let Some(branches) = inventory.forbidden(tag, Some(policy))
    {
        return Some(format!(
            "comes from {}, and only {policy} may deploy",
            sentences::branches(&branches)
        ));
    }
    (!in_registry?.contains(tag)).then(|| "is gone from the registry".to_owned())
}

/// A broken filter, which admits nothing, is another rule's to report.
fn screened_out(tag: &str, Subscription { selector, .. }: &Subscription) -> Option<Loss> {
    let loss = if selector.filter.is_pattern() {
        selector.screen(tag)
    } else {
        selector.with_filter(Filter::Absent).screen(tag)
    };
    loss.filter(|loss| *loss != Loss::NotTheTrackedTag)
}

fn newest_sound_tag(
    Assessment {
        subscription,
        forecast,
        ..
    }: &Assessment,
) -> Option<&str> {
    let evidence = forecast.evidence.as_ref()?;
    let suggested = evidence
        .advice
        .chosen()
        .and_then(|option| option.pick.as_deref());
    let ranked = evidence.selection.ranked.iter().map(|ranked| &*ranked.tag);
    let mut tags = forecast
        .pick
        .tag()
        .into_iter()
        .chain(suggested)
        .chain(ranked);
    tags.find(|tag| {
        evidence
            .inventory
            .forbidden(tag, subscription.policy.as_ref())
            .is_none()
    })
}
