//! What the rules about a delivery share: the line to change, and the settings that were found to work.

use super::rule::Raised;
use super::subject::Subject;
use crate::model::{Correction, Edit, Setting, Subscription};
use crate::text::Location;
use crate::text::wording::{code, series};

/// The first of these settings that is written down, or else the image's listing.
pub fn line<'a>(subscription: &'a Subscription, settings: &[Setting]) -> &'a Location {
    let written = settings
        .iter()
        .find_map(|setting| subscription.write.get(*setting));
    written.map_or(subscription.at(), |setting| &setting.at)
}

/// The setting's key, without the prefix that all annotations share.
pub fn key(subscription: &Subscription, setting: Setting) -> String {
    let key = subscription.declaration.spelling.key(setting);
    key.split_once('/')
        .map_or(key.as_str(), |(_, short)| short)
        .to_owned()
}

/// With the corrections as its remedy where there are any, and an edit where there is just one.
pub fn corrected(raised: Raised, subject: &Subject<'_>) -> Raised {
    let subscription = subject.subscription;
    let is_change = |(setting, value): &&(Setting, String)| {
        subscription
            .write
            .get(*setting)
            .is_none_or(|old| old.value != value.as_str())
    };
    let corrections: Vec<Correction> = subject
        .delivery
        .corrections
        .iter()
        .map(|correction| correction.iter().filter(is_change).cloned().collect())
        .collect();
    let worded = |correction: &Correction| {
        series(
            correction
                .iter()
                .map(|(setting, value)| code(format!("{}: {value}", key(subscription, *setting)))),
            "and",
        )
    };
    let verb = if subscription.alias().is_none() {
        "Give the image an alias, and under it set"
    } else {
        "Set"
    };
    match corrections.as_slice() {
        [] => raised,
        [only] => raised
            .remedy(format!(
                "{verb} {}, which was tried and works.",
                worded(only)
            ))
            .edit(edit(subscription, only)),
        several => raised.remedy(format!(
            "{verb} {}. Each was tried and works.",
            series(several.iter().map(worded), "or")
        )),
    }
}

fn edit(subscription: &Subscription, correction: &Correction) -> Option<Edit> {
    let (write, spelling) = (&subscription.write, &subscription.declaration.spelling);
    let mut edits = Vec::new();
    let mut absent = Vec::new();
    for (setting, value) in correction.iter().cloned() {
        match (setting, write.get(setting), write.get(Setting::HelmSpec)) {
            (Setting::HelmTag, None, Some(spec)) => {
                let key = spelling
                    .key(setting)
                    .trim_start_matches("manifestTargets.helm.")
                    .to_owned();
                edits.extend([
                    Edit::Rename {
                        at: spec.at.clone(),
                        key,
                    },
                    Edit::Replace {
                        at: spec.at.clone(),
                        value,
                    },
                ]);
            }
            // Git needs credentials, which only a person can grant.
            (Setting::Method, ..)
            | (Setting::Target | Setting::Branch | Setting::Repository, None, _) => return None,
            (_, Some(old), _) => edits.push(Edit::Replace {
                at: old.at.clone(),
                value,
            }),
            (_, None, _) => absent.push((setting, value)),
        }
    }
    if !absent.is_empty() {
        let sibling = [Setting::HelmName, Setting::HelmTag, Setting::HelmSpec]
            .into_iter()
            .find_map(|setting| write.get(setting));
        edits.push(spelling.add_keys(sibling.map(|setting| &setting.at), &absent)?);
    }
    Edit::all(edits)
}
