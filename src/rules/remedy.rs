//! The remedy that several rules share: a better filter, ready to paste.

use super::subject::Subject;
use crate::model::shape::shape;
use crate::model::{
    AdviceBasis, Edit, Filter, Inventory, NewValue, Setting, Standing, Subscription, Suggestion,
    Tag, family,
};
use crate::text::wording::code;

pub fn better_filter(subject: &Subject<'_>) -> String {
    let subscription = subject.subscription;
    let is_replacement = subscription.allow_tags().is_some();
    let verb = if is_replacement { "Set" } else { "Add" };
    let place = if is_replacement || subscription.declaration.is_on_application {
        String::new()
    } else {
        format!(
            " beside {}",
            code(subscription.declaration.spelling.key(Setting::Strategy))
        )
    };
    let advice = subject
        .forecast
        .evidence
        .as_ref()
        .map(|evidence| &evidence.advice);
    let Some((first, others)) = advice.and_then(|advice| advice.options.split_first()) else {
        if let Some(earlier) = widened_filter(subject) {
            return format!("Put it back to {}.", filter_line(subscription, earlier));
        }
        if subscription.is_foreign {
            return format!(
                "{verb} a filter{place} that admits only the releases you want, or use `semver` \
                 with a range."
            );
        }
        return format!("{verb} a filter{place} {}", untried_filter(subject));
    };
    let first = format!(
        "{verb} {}{place}{}",
        filter_line(subscription, &first.filter),
        outcome(first, subject)
    );
    let basis = match advice.and_then(|advice| advice.basis) {
        Some(AdviceBasis::Policy) => "the branch policy",
        Some(AdviceBasis::Siblings) => "sibling entries",
        Some(AdviceBasis::OnlyFamily) => "the package's only family",
        None => {
            let others: String = others
                .iter()
                .map(|option| format!("; or {}{}", code(&option.filter), outcome(option, subject)))
                .collect();
            return format!(
                "Choose what may deploy, or state it with `--deploy-branch`. {first}{others}."
            );
        }
    };
    format!("{first} (going by {basis}).")
}

/// The base's filter, where editing that is what lets another branch in.
fn widened_filter<'a>(subject: &Subject<'a>) -> Option<&'a str> {
    subject.added_breach()?;
    let (before, after) = (&subject.before?.subscription, subject.subscription);
    let earlier = &before.allow_tags()?.value;
    let is_only_cause = before.strategy() == after.strategy()
        && before.settings.ignored() == after.settings.ignored()
        && before.policy == after.policy;
    (is_only_cause && *earlier != after.allow_tags()?.value).then(|| earlier.as_str())
}

fn outcome(option: &Suggestion, subject: &Subject<'_>) -> String {
    let pick = option.pick.as_ref();
    pick.map(|tag| format!(", which {} {}", subject.delivery.verb(), code(tag)))
        .unwrap_or_default()
}

fn filter_line(subscription: &Subscription, filter: &str) -> String {
    let key = subscription.declaration.spelling.key(Setting::AllowTags);
    code(format!("{key}: '{}'", filter.replace('\'', "''")))
}

/// Where the registry suggests none. Without the registry, one is shaped on the current tag.
fn untried_filter(subject: &Subject<'_>) -> String {
    let policy = subject.subscription.policy.as_ref();
    let wanted = policy.map_or("that may deploy".to_owned(), |policy| {
        format!("from {policy}")
    });
    match (subject.evidence(), shaped_on_current(subject)) {
        (Some(_), _) if policy.is_some_and(|policy| policy.branches == [family::VERSION]) => {
            "that admits only releases. No scheme in the package is safe to offer, so have CI \
             push tags such as `v1.2.3` first."
                .to_owned()
        }
        (Some(_), _) => format!(
            "that admits only tags {wanted}. No scheme in the package is safe to offer, so have \
             CI tag each build with its branch first."
        ),
        (None, Some(filter)) => format!(
            "that admits only tags {wanted}, such as {}, which fits the current tag.",
            filter_line(subject.subscription, &filter)
        ),
        (None, None) => {
            format!("that admits only tags {wanted}. With the registry, `check` proposes one.")
        }
    }
}

fn shaped_on_current(subject: &Subject<'_>) -> Option<String> {
    let subscription = subject.subscription;
    let tag: Tag = subscription.current_tag()?.into();
    let names = Inventory::holding(&tag, None, subject.families);
    let family = names.family(&tag).filter(|family| !family.moves)?;
    let is_unwise = match &subscription.policy {
        Some(policy) => names.lineage(&tag).standing(policy) != Standing::Allowed,
        None => family::is_side_branch(&family.name),
    };
    let filter = format!(
        "{}^{}$",
        Filter::PREFIX,
        shape(&family.name, [&tag].into_iter())?
    );
    (!is_unwise
        && subscription
            .allow_tags()
            .is_none_or(|faulty| faulty.value != filter.as_str()))
    .then_some(filter)
}

/// Gives a setting to this image alone.
pub fn set(subscription: &Subscription, setting: Setting, value: &str) -> Edit {
    let value = NewValue::Text(value.to_owned());
    subscription
        .declaration
        .spelling
        .edit(&subscription.settings, setting, value)
}
