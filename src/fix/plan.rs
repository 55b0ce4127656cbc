//! Which edits to make in one round.

use std::collections::{HashMap, HashSet};

use super::refusal::{FindingKey, Refusal, Refusals};
use crate::model::{Analysis, ApplicationId, Edit, Finding, Topic};
use crate::text::Location;

pub type Planned<'a> = (&'a Finding, &'a Edit);

/// `tried` are the findings that earlier rounds have edited for.
pub fn plan<'a>(
    analysis: &'a Analysis,
    tried: &HashSet<FindingKey>,
    refusals: &mut Refusals,
) -> Vec<Planned<'a>> {
    let untried = analysis
        .new_findings()
        .filter(|finding| !tried.contains(&FindingKey::of(finding)));
    let mut planned: Vec<Planned<'a>> = untried
        .filter_map(|finding| Some((finding, finding.edit.as_ref()?)))
        .collect();
    // Edits for single members of one template build on each other, so each gets a round of its own.
    let mut taken = HashSet::new();
    planned.retain(|(finding, edit)| {
        !finding.edit_spares_others
            || refusals.contains_key(&FindingKey::of(finding))
            || taken.insert(&edit.at().file)
    });
    refuse_conflicts(&planned, analysis, refusals);
    planned.retain(|(finding, _)| !refusals.contains_key(&FindingKey::of(finding)));

    // Typos go first, since repairing one may supply a filter that seemed missing.
    let adds_filter = |(finding, _): &Planned<'_>| finding.topic == Topic::Filter;
    if !planned.iter().all(adds_filter) {
        planned.retain(|edit| !adds_filter(edit));
    }
    planned
}

fn refuse_conflicts(planned: &[Planned<'_>], analysis: &Analysis, refusals: &mut Refusals) {
    let users = users_of_template_lines(analysis);
    let mut by_place: HashMap<_, Vec<Planned<'_>>> = HashMap::new();
    for (finding, edit) in planned {
        let key = if let Edit::Set { key, .. } = edit {
            key.as_str()
        } else {
            ""
        };
        by_place
            .entry((edit.at(), key))
            .or_default()
            .push((finding, edit));
    }
    for ((at, _), rivals) in by_place {
        let (first, first_edit) = rivals[0];
        let is_shared = users.get(at).is_some_and(|users| users.len() > 1)
            || rivals
                .iter()
                .any(|(finding, _)| finding.application != first.application);
        let refusal = if first.is_rendered && is_shared && !first.edit_spares_others {
            Refusal::SharedTemplate
        } else if rivals.iter().any(|(_, edit)| *edit != first_edit) {
            Refusal::DifferentEdits
        } else {
            continue;
        };
        refusals.extend(
            rivals
                .iter()
                .map(|(finding, _)| (FindingKey::of(finding), refusal.clone())),
        );
    }
}

fn users_of_template_lines(analysis: &Analysis) -> HashMap<&Location, HashSet<ApplicationId>> {
    let mut users: HashMap<_, HashSet<_>> = HashMap::new();
    for subscription in analysis
        .subscriptions()
        .chain(&analysis.neighbours)
        .filter(|subscription| subscription.provenance().is_rendered)
    {
        for at in [
            subscription.at(),
            subscription.strategy_at(),
            subscription.filter_at(),
        ] {
            users
                .entry(at)
                .or_default()
                .insert(subscription.application.id);
        }
    }
    users
}
