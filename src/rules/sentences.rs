//! Wording that several rules use.

use std::collections::BTreeSet;

use super::subject::Subject;
use crate::model::{Inventory, Limit, Pick, by_size};
use crate::text::wording::{code, count, series};

/// " `web` would deploy `main-32e4b43`.", to follow another sentence, or nothing where that is not known.
pub fn consequence(subject: &Subject<'_>) -> String {
    let pick: &Pick = &subject.forecast.pick;
    if !pick.is_settled() {
        return String::new();
    }
    format!(
        " {} {} {}.",
        subject.name(),
        subject.delivery.verb(),
        tag_or_nothing(pick.tag())
    )
}

pub fn tag_or_nothing(tag: Option<&str>) -> String {
    tag.map_or_else(|| "nothing".to_owned(), code)
}

/// "The newest 60 versions hold 18 `develop` tags and 2 `main`"
pub fn census(inventory: &Inventory) -> String {
    let (holder, families) = match &inventory.recent {
        Some(recent) if recent.versions > 1 && !recent.families.is_empty() => (
            format!("The newest {} versions hold", recent.versions),
            &recent.families,
        ),
        _ => ("The package holds".to_owned(), &inventory.families),
    };
    let families = by_size(families);
    let Some(((largest, its_tags), others)) = families.split_first() else {
        return format!("{holder} no tags");
    };
    let first = count(*its_tags, &format!("{} tag", code(largest)));
    let others = others
        .iter()
        .map(|(name, tags)| format!("{tags} {}", code(name)));
    format!(
        "{holder} {}",
        series(std::iter::once(first).chain(others), "and")
    )
}

/// Completes "comes from".
pub fn origin(branches: &BTreeSet<String>) -> String {
    if branches.is_empty() {
        "a commit that no allowed branch holds".to_owned()
    } else {
        self::branches(branches)
    }
}

pub fn branches<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let worded = |name: &String| {
        if name == "pr" {
            "a pull request".to_owned()
        } else {
            code(name)
        }
    };
    series(names.into_iter().map(worded), "and")
}

pub const GO_TEMPLATE: &str = "Set `goTemplate: true` in the ApplicationSet, and write each \
                               parameter with a dot, as in `{{ .name }}`.";

/// What keeps a branch out, as a clause.
pub fn limit(limit: &Limit) -> String {
    match limit {
        Limit::Stated(policy) => format!("only {policy} may deploy"),
        Limit::AsBefore(_) => "the base did not let that in".to_owned(),
    }
}

pub const WITHOUT_POLICY: &str = "Undo that. If it is meant, state `deploy-branches` first, in a \
                                  pull request of its own, or put `# would-deploy: \
                                  ignore[wrong-branch]` on the line.";
