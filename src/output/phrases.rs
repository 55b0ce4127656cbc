//! Wording that several formats share. Literals stand between backticks.

use super::gap;
use crate::model::{
    Assessment, Counts, Health, Origin, OriginBasis, Pick, Skip, Subscription, artifact_count,
    by_size,
};
use crate::text::wording::{code, series};

/// The tag as a literal, or a word for its absence.
pub fn pick(pick: &Pick) -> String {
    match pick {
        Pick::Picked(winner) => code(&winner.tag),
        Pick::None(_) => "nothing".to_owned(),
        Pick::Blocked(_) => "nothing (blocked)".to_owned(),
        Pick::Unknown(_) => "unknown".to_owned(),
        Pick::Skipped(_) => "not predicted".to_owned(),
    }
}

/// "`main` (by its provenance)"
pub fn origin(origin: &Origin) -> String {
    let basis = match origin.basis {
        OriginBasis::Tag => "name",
        OriginBasis::Digest => "other names",
        OriginBasis::Attestation => "provenance",
        OriginBasis::Label => "label",
        OriginBasis::Commit => "commit",
    };
    format!("{} (by its {basis})", branches(origin))
}

pub fn branches(origin: &Origin) -> String {
    if origin.branches.is_empty() {
        "no allowed branch".to_owned()
    } else {
        series(origin.branches.iter().map(code), "and")
    }
}

/// Why there is no tag.
pub fn reason(pick: &Pick) -> Option<String> {
    match pick {
        Pick::Picked(_) => None,
        Pick::None(exhausted) => Some(exhausted.to_string()),
        Pick::Blocked(blocker) => Some(blocker.to_string()),
        Pick::Unknown(cause) => Some(gap::words(cause)),
        Pick::Skipped(why) => Some(skip(*why).to_owned()),
    }
}

pub fn skip(skip: Skip) -> &'static str {
    match skip {
        Skip::Untouched => "not touched by this change (`--all` predicts them too)",
        Skip::NotPushed => "not in the package that is pushed",
        Skip::Offline => "offline",
        Skip::SettingsOnly => "settings-only",
    }
}

pub fn pick_with_reason(picked: &Pick) -> String {
    match reason(picked) {
        Some(reason) => format!("{}: {reason}", pick(picked)),
        None => pick(picked),
    }
}

/// "newest-build, no filter"
pub fn settings(subscription: &Subscription) -> String {
    let mut text = subscription.strategy_name().to_owned();
    if let Some(constraint) = subscription.constraint() {
        text += &format!(" {}", code(constraint));
    }
    if let Some(filter) = subscription.allow_tags() {
        text += &format!(", {}", code(&filter.value));
    } else if subscription.strategy().ranks_every_tag() && !subscription.declaration.is_incomplete {
        text += ", no filter";
    }
    text
}

/// "`develop` 18, `main` 2, 3 more"
pub fn families(counts: &Counts, most: usize) -> String {
    let families = by_size(counts);
    let largest = families.iter().take(most);
    let mut parts: Vec<String> = largest
        .map(|(name, tags)| format!("{} {tags}", code(name)))
        .collect();
    if families.len() > most {
        parts.push(format!("{} more", families.len() - most));
    }
    if parts.is_empty() {
        "none".to_owned()
    } else {
        parts.join(", ")
    }
}

/// "besides 40 signatures, attestations or caches"
pub fn artifacts(counts: &Counts) -> Option<String> {
    match artifact_count(counts) {
        0 => None,
        1 => Some("besides 1 signature, attestation or cache".to_owned()),
        many => Some(format!("besides {many} signatures, attestations or caches")),
    }
}

/// "`a/web`, `b/web` and 3 more"
pub fn names<'a>(images: impl IntoIterator<Item = &'a Assessment>) -> String {
    series(
        images
            .into_iter()
            .map(|assessment| code(assessment.subscription.name())),
        "and",
    )
}

/// The images against which nothing was found, in one sentence: a few with their picks, many by name.
pub fn sound<'a>(images: impl Iterator<Item = &'a Assessment>) -> Option<String> {
    let sound: Vec<&Assessment> = images
        .filter(|assessment| assessment.health == Health::Sound)
        .collect();
    let with_pick = |assessment: &&Assessment| {
        format!(
            "{} {} {}",
            code(assessment.subscription.name()),
            assessment.delivery.verb(),
            pick(&assessment.forecast.pick)
        )
    };
    match sound.len() {
        0 => None,
        1..=3 => Some(format!("{}.", series(sound.iter().map(with_pick), "and"))),
        many => Some(format!(
            "{many} images. `--details` shows each, with its pick."
        )),
    }
}

/// The changed images, and the others that were predicted.
pub fn is_shown(assessment: &Assessment) -> bool {
    assessment.is_changed
        || !matches!(
            assessment.forecast.pick,
            Pick::Skipped(_) | Pick::Blocked(_)
        )
}

/// "would deploy `main-32e4b43`", or a word for a pick that is not known.
pub fn with_verb(assessment: &Assessment) -> String {
    let picked = &assessment.forecast.pick;
    let verb = if picked.is_settled() {
        assessment.delivery.verb()
    } else {
        "is"
    };
    format!("{verb} {}", pick(picked))
}
