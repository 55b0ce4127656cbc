//! Wording that several formats share. Literals stand between backticks.

use super::model::{Image, Outcome, Verdict};
use crate::forecast::Pick;
use crate::forecast::inventory::{Counts, Inventory, by_size};
use crate::source::wording::{code, count, moment};
use crate::source::{Located, Location, hole};
use crate::updater::entry::Entry;
use crate::updater::select::{Key, Loss, Ranked, Selection, Step};
use crate::updater::settings::Strategy;

const MOST_RIVALS: usize = 3;

/// "Failed: 2 new errors, 1 unknown pick"
pub fn headline(outcome: &Outcome) -> String {
    let tally = outcome.tally();
    let new = if outcome.base.is_some() { "new " } else { "" };
    let counted = [
        (tally.errors, format!("{new}error")),
        (tally.warnings, format!("{new}warning")),
        (tally.unknown, "unknown pick".to_owned()),
        (tally.unresolved, format!("{new}unresolved item")),
    ];
    let parts: Vec<String> =
        counted.iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(*number, noun)).collect();
    let changed = outcome.images.iter().filter(|image| image.is_changed).count();
    let detail = match &outcome.base {
        _ if !parts.is_empty() => parts.join(", "),
        _ if outcome.emptiness.is_some() => "no updater settings found".to_owned(),
        Some(base) if changed == 0 && !base.removed.is_empty() => {
            format!("{} no longer tracked", count(base.removed.len(), "image"))
        }
        Some(_) if changed == 0 => "no image settings change".to_owned(),
        Some(_) => format!("{} changed, nothing new found", count(changed, "image")),
        None => format!("nothing found in {}", count(tally.images, "image")),
    };
    let verdict = match outcome.verdict() {
        Verdict::Passed => "Passed",
        Verdict::Failed => "Failed",
        Verdict::Incomplete => "Incomplete",
    };
    format!("{verdict}: {detail}")
}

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

pub fn pick_with_reason(picked: &Pick) -> String {
    picked.reason().map_or_else(|| pick(picked), |reason| format!("{}: {reason}", pick(picked)))
}

/// The strategy's current name, or the template that stands for it.
pub fn strategy(entry: &Entry) -> &str {
    let written = entry.settings().strategy.as_ref().map(|written| written.value.as_str());
    written.filter(|written| hole::is_in(written)).unwrap_or(entry.strategy().name())
}

/// "newest-build, no filter"
pub fn settings(entry: &Entry) -> String {
    let constraint = entry.constraint().map(|constraint| format!(" {}", code(constraint))).unwrap_or_default();
    let filter = match entry.allow_tags() {
        Some(filter) => format!(", {}", code(&filter.value)),
        None if entry.strategy().ranks_every_tag() && !entry.is_incomplete() => ", no filter".to_owned(),
        None => String::new(),
    };
    format!("{}{constraint}{filter}", strategy(entry))
}

/// "`develop` 18, `main` 2, 3 more"
pub fn families(counts: &Counts, most: usize) -> String {
    let mut parts: Vec<String> =
        by_size(counts).iter().take(most).map(|(name, tags)| format!("{} {tags}", code(name))).collect();
    parts.extend(counts.len().checked_sub(most).filter(|more| *more > 0).map(|more| format!("{more} more")));
    parts.join(", ")
}

impl Image {
    pub fn inventory(&self) -> Option<&Inventory> {
        self.forecast.evidence.as_ref().map(|evidence| &*evidence.inventory)
    }

    pub fn selection(&self) -> Option<&Selection> {
        self.forecast.evidence.as_ref().map(|evidence| &evidence.selection).filter(|_| self.forecast.pick.is_settled())
    }

    pub fn runners_up(&self) -> &[Ranked] {
        let rest = self.selection().and_then(|selection| selection.ranked.get(1..)).unwrap_or(&[]);
        &rest[..rest.len().min(MOST_RIVALS)]
    }

    /// How many tags are left after each step.
    pub fn funnel(&self) -> Vec<(&'static str, usize)> {
        let Some(selection) = self.selection() else { return Vec::new() };
        let strategy = self.entry.strategy();
        let steps = [
            (Step::AllowTags, "after allow-tags", true),
            (Step::IgnoreTags, "after ignore-tags", true),
            (Step::Version, "that are versions", strategy == Strategy::Semver),
            (Step::Constraint, "after the constraint", !strategy.ranks_every_tag()),
            (Step::Image, "after platform and date", matches!(strategy, Strategy::NewestBuild | Strategy::Digest)),
        ];
        let left_after =
            |step: Step| selection.ranked.len() + selection.lost.iter().filter(|(_, loss)| loss.step() > step).count();
        let middle =
            steps.into_iter().filter(|(.., applies)| *applies).map(|(step, label, _)| (label, left_after(step)));
        let all = ("in the registry", selection.ranked.len() + selection.lost.len());
        std::iter::once(all).chain(middle).chain([("picked", selection.ranked.len().min(1))]).collect()
    }

    /// The runners-up, and the newest tags to fall at each step, with why each lost.
    pub fn rivals(&self) -> Vec<(&str, String)> {
        let Some(selection) = self.selection() else { return Vec::new() };
        let outranked = |rival: &Ranked| match &rival.key {
            key if *key != Key::Name && selection.winner().is_some_and(|winner| winner.key == *key) => {
                "ties with the pick, and its name sorts lower".to_owned()
            }
            Key::Date(built) => format!("was built earlier, {}", moment(*built)),
            Key::Version(_) => "is a lower version".to_owned(),
            Key::Name => "sorts lower".to_owned(),
        };
        let mut rivals: Vec<(&str, String)> =
            self.runners_up().iter().map(|rival| (&*rival.tag, outranked(rival))).collect();
        let mut seen: Vec<Step> = Vec::new();
        let unfiltered = selection.lost.iter().filter(|(tag, _)| self.forecast.unfiltered.tag() == Some(tag));
        for (tag, loss) in unfiltered.chain(selection.lost.iter().rev()).filter(|(_, loss)| *loss != Loss::TooOldToRead)
        {
            if !seen.contains(&loss.step()) {
                seen.push(loss.step());
                rivals.push((tag, loss.to_string()));
            }
        }
        rivals
    }

    /// Each effective setting, with its place unless it is a default.
    pub fn effective_settings(&self) -> Vec<(&'static str, String, Option<&Location>)> {
        let (entry, settings) = (&self.entry, self.entry.settings());
        let list = |list: &Option<Located<Vec<String>>>| list.as_ref().map(|list| list.value.join(", "));
        let strategy_at = entry
            .tracked
            .reset
            .as_ref()
            .map(|reset| &reset.block)
            .or(settings.strategy.as_ref().map(|strategy| &strategy.at));
        let platforms = list(&settings.platforms).unwrap_or_else(|| entry.installation.platform().to_owned());
        let rows = [
            ("image", Some(entry.image().identity()), Some(&entry.tracked.at)),
            ("constraint", entry.constraint().map(str::to_owned), Some(&entry.tracked.at)),
            ("update-strategy", Some(strategy(entry).to_owned()), strategy_at),
            (
                "allow-tags",
                entry.allow_tags().map(|filter| filter.value.clone()),
                entry.allow_tags().map(|filter| &filter.at),
            ),
            ("ignore-tags", list(&settings.ignore_tags), settings.ignore_tags.as_ref().map(|list| &list.at)),
            ("platforms", Some(platforms), settings.platforms.as_ref().map(|list| &list.at)),
            ("current tag", entry.current_tag().map(str::to_owned), entry.current.as_ref().map(|current| &current.at)),
        ];
        rows.into_iter().filter_map(|(name, value, at)| Some((name, value?, at))).collect()
    }

    /// The answer to a query, as labelled lines.
    pub fn answer(&self) -> Vec<(&'static str, String)> {
        let winner = self.forecast.pick.winner();
        let runners_up: Vec<String> = self.runners_up().iter().map(|rival| code(&rival.tag)).collect();
        let rows = [
            ("would deploy", Some(pick_with_reason(&self.forecast.pick))),
            ("digest", winner.and_then(|winner| winner.digest.as_ref()).map(code)),
            ("built", winner.and_then(|winner| winner.built).map(moment)),
            ("pushed", winner.and_then(|winner| winner.pushed).map(moment)),
            ("current", Some(self.entry.current_tag().map_or_else(|| "not known".to_owned(), code))),
            ("without filter", self.forecast.evidence.as_ref().map(|_| pick_with_reason(&self.forecast.unfiltered))),
            ("runners-up", Some(runners_up.join(", ")).filter(|listed| !listed.is_empty())),
        ];
        rows.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
    }
}

/// The unknown picks, with the images that share a reason together.
pub fn unknown_by_reason(outcome: &Outcome) -> Vec<(&str, Vec<&Image>)> {
    let mut groups: std::collections::BTreeMap<&str, Vec<&Image>> = Default::default();
    for image in outcome.unknown() {
        groups.entry(image.forecast.pick.reason().unwrap_or("")).or_default().push(image);
    }
    groups.into_iter().collect()
}
