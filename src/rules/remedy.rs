//! The remedy that several rules share: a better filter, ready to paste.

use super::subject::Subject;
use crate::model::{
    AdviceBasis, Edit, Filter, NewValue, Setting, Subscription, Suggestion, family,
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
        if subscription.is_foreign {
            return format!(
                "{verb} a filter{place} that admits only the releases you want, or use `semver` with a range."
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

fn outcome(option: &Suggestion, subject: &Subject<'_>) -> String {
    let pick = option.pick.as_ref();
    pick.map(|tag| format!(", which {} {}", subject.delivery.verb(), code(tag)))
        .unwrap_or_default()
}

fn filter_line(subscription: &Subscription, filter: &str) -> String {
    let key = subscription.declaration.spelling.key(Setting::AllowTags);
    code(format!("{key}: '{}'", filter.replace('\'', "''")))
}

/// The usual filter for a branch, where the package's own tags suggest none.
fn untried_filter(subject: &Subject<'_>) -> String {
    let (branch, wanted) = match &subject.subscription.policy {
        Some(policy) => (policy.branches[0].as_str(), format!("from {policy}")),
        None => ("main", "that may deploy".to_owned()),
    };
    let prefix = branch.replace('/', "-").replace('*', ".*");
    let filter = match branch {
        family::VERSION => format!("{}^v?[0-9]+([.][0-9]+)+$", Filter::PREFIX),
        _ => format!("{}^{prefix}-[0-9a-f]{{7,40}}$", Filter::PREFIX),
    };
    let matches_nothing = subject.evidence().is_some_and(|evidence| {
        let filter = Filter::parse(&filter);
        !evidence.inventory.tags.iter().any(|tag| filter.admits(tag))
    });
    let caveat = if matches_nothing {
        " The package has no such tag yet, so have CI push them first."
    } else {
        ""
    };
    format!(
        "that admits only tags {wanted}, such as {}.{caveat}",
        filter_line(subject.subscription, &filter)
    )
}

/// Gives a setting to this image alone.
pub fn set(subscription: &Subscription, setting: Setting, value: &str) -> Edit {
    let value = NewValue::Text(value.to_owned());
    subscription
        .declaration
        .spelling
        .edit(&subscription.settings, setting, value)
}
