//! What could not be checked, with each cause said once.

use std::mem::discriminant;

use itertools::Itertools;

use super::{failure, gap};
use crate::model::{Analysis, Gap, Purpose, RegistryFailure, RenderFailure, UnknownCause};
use crate::text::wording::{code, series};
use crate::text::{Location, gather};

/// The picks or places that one step would make known.
pub struct Unknown<'a> {
    pub title: &'static str,
    /// The first one's.
    pub at: &'a Location,
    pub is_pick: bool,
    /// Which they are, why, and the step.
    pub text: String,
}

/// Those that a page lists. A query says why its pick is unknown in the answer itself.
pub fn listed(analysis: &Analysis) -> impl Iterator<Item = Unknown<'_>> {
    let is_query = matches!(analysis.purpose, Purpose::Query { .. });
    all(analysis)
        .into_iter()
        .filter(move |unknown| !(is_query && unknown.is_pick))
}

/// Only what is new.
pub fn all(analysis: &Analysis) -> Vec<Unknown<'_>> {
    let key = |cause: &Gap| {
        if analysis.wants_details {
            gap::words(cause)
        } else {
            likeness(cause)
        }
    };
    let mut all = Vec::new();
    for group in gather(analysis.new_unresolved(), |item| key(&item.gap)) {
        let words = gap::words(&group[0].gap);
        let others = series(group[1..].iter().map(|item| code(&item.at)), "and");
        let text = if others.is_empty() {
            words
        } else {
            format!("{words} The same at {others}.")
        };
        all.push(Unknown {
            title: "Could not be read in full",
            at: &group[0].at,
            is_pick: false,
            text,
        });
    }
    for group in gather(analysis.unknown_picks(), |(_, cause)| key(cause)) {
        let named: Vec<_> = group
            .iter()
            .map(|(subscription, cause)| (subscription.name(), gap::words(cause)))
            .collect();
        all.push(Unknown {
            title: "Could not tell what would deploy",
            at: group[0].0.at(),
            is_pick: true,
            text: once(&named),
        });
    }
    all
}

/// "For `a` and `b`: the reason.", from names and reasons that are alike. The first's stands for all.
pub fn once(named: &[(String, String)]) -> String {
    let Some((_, reason)) = named.first() else {
        return String::new();
    };
    let names = series(named.iter().map(|(name, _)| code(name)).unique(), "and");
    if named.iter().all(|(_, other)| other == reason) {
        format!("For {names}: {reason}")
    } else {
        format!("For {names} (as shown for the first): {reason}")
    }
}

/// Equal for gaps that one step closes, though each names a package, tag or file of its own.
fn likeness(cause: &Gap) -> String {
    match cause {
        Gap::Registry(RegistryFailure::ListingRefused {
            package, answer, ..
        }) => format!("{} {}", package.host, answer.status),
        Gap::Registry(RegistryFailure::PackageNotRecorded(_)) => "not recorded".to_owned(),
        Gap::Registry(cause) | Gap::UnreadCandidate { failure: cause, .. } => {
            failure::registry(cause)
        }
        Gap::OverBudget { .. }
        | Gap::UndatedWinner(_)
        | Gap::UndatedPush(_)
        | Gap::RemoteBase(_) => format!("{:?}", discriminant(cause)),
        _ => gap::words(cause),
    }
}

/// The same for deliveries. They count for nothing, so a cause of one kind is said once whatever it names.
pub fn unknown_delivery_likeness(cause: &UnknownCause) -> String {
    match cause {
        UnknownCause::Render(RenderFailure::NotInstalled(program)) => (*program).to_owned(),
        UnknownCause::Render(RenderFailure::Absent(what)) => {
            format!("absent {:?}", discriminant(what))
        }
        UnknownCause::Render(cause) => format!("render {:?}", discriminant(cause)),
        _ => format!("{:?}", discriminant(cause)),
    }
}
