use jiff::SignedDuration;

use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::go::semver::Version;
use crate::model::family::{self, Kind};
use crate::model::{EARLIEST_REAL_DATE, Evidence, Level, Strategy, Subscription, Topic, Winner};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "suspicious-pick",
    level: Level::Warning,
    summary: "The winner is probably not meant to deploy",
    explanation: "semver reads an all-digit hash, a date or a build number as a high version, and a stray \
        old tag with a higher major beats every release. It orders a variant such as `-alpine` \
        as a prerelease, so a constraint does not select one, and before 1.3.0 it lets \
        prereleases win where there is no constraint. Under any strategy a tag for one \
        architecture can win, and semver and alphabetical can pick a signature, a chart or a \
        build cache.",
    remedy: "Add a constraint or `allow-tags` that admits only the tags you release.",
    sample: r"
 # Tags: 4821907 1.1.0
-AIU/image-list: web=ghcr.io/acme/web
+AIU/image-list: web=ghcr.io/acme/web:1.x
",
    topic: Topic::Ranking,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

/// No project has a major version this high.
const IMPLAUSIBLE_MAJOR: u64 = 100_000;
const A_YEAR: SignedDuration = SignedDuration::from_hours(365 * 24);

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let strategy = subscription.strategy();
    let winner = subject
        .forecast
        .pick
        .winner()
        .filter(|_| strategy != Strategy::Digest)?;
    let suspect = Suspect {
        subscription,
        winner,
        evidence: subject.evidence()?,
        version: subscription
            .selector
            .version_of(&winner.tag)
            .filter(|_| strategy == Strategy::Semver),
        asked_for: asked_for(subscription),
    };
    let what = suspect
        .non_image()
        .or_else(|| suspect.stray_number())
        .or_else(|| suspect.old_major())
        .or_else(|| suspect.other_variant())
        .or_else(|| suspect.one_architecture())
        .or_else(|| suspect.prerelease())?;
    let is_up_to_filter = subscription.allow_tags().is_some() || strategy.ranks_every_tag();
    let at = if is_up_to_filter {
        subscription.filter_at()
    } else {
        subscription.at()
    };
    let message = format!("{}, which is {what}.", subject.would_deploy(&winner.tag));
    Some(Raised::new(at, message).detail(what))
}

fn asked_for(subscription: &Subscription) -> String {
    let filter = subscription
        .allow_tags()
        .map_or("", |filter| filter.value.as_str());
    format!("{} {filter}", subscription.constraint().unwrap_or("")).to_lowercase()
}

struct Suspect<'a> {
    subscription: &'a Subscription,
    winner: &'a Winner,
    evidence: &'a Evidence,
    /// Present under semver.
    version: Option<Version>,
    /// The constraint and the filter. What they name is meant.
    asked_for: String,
}

impl Suspect<'_> {
    fn is(&self, kind: Kind) -> bool {
        self.evidence.inventory.is_kind(&self.winner.tag, kind)
    }

    fn has_rival(&self, test: impl Fn(&str) -> bool) -> bool {
        self.evidence.selection.candidates().any(|tag| test(tag))
    }

    fn non_image(&self) -> Option<String> {
        let what = self
            .winner
            .non_image
            .as_deref()
            .or(self.is(Kind::Signature).then_some("a signature"))?;
        Some(format!("{what}, not an image"))
    }

    fn stray_number(&self) -> Option<String> {
        let major = self.version.as_ref()?.major;
        // A bare `3` beside `2.9.1` or `3.0.0` is a major version's moving tag.
        let is_beyond_releases = self.is(Kind::Number)
            && self
                .releases()
                .all(|(_, version)| version.major.saturating_add(1) < major);
        let is_huge = major >= IMPLAUSIBLE_MAJOR || is_beyond_releases;
        let is_stamp = self.is(Kind::Date) || self.is(Kind::Number);
        let what = if self.is(Kind::Hash) {
            "commit hash"
        } else if is_stamp
            && is_huge
            && self.has_rival(|tag| self.evidence.inventory.is_kind(tag, Kind::Version))
        {
            "date or build number"
        } else {
            return None;
        };
        Some(format!("a {what} that semver reads as a very high version"))
    }

    fn releases(&self) -> impl Iterator<Item = (&str, Version)> {
        let tags = self
            .evidence
            .selection
            .candidates()
            .filter(|tag| self.evidence.inventory.is_kind(tag, Kind::Version));
        tags.filter_map(|tag| Some((&**tag, self.subscription.selector.version_of(tag)?)))
    }

    fn old_major(&self) -> Option<String> {
        let major = self.version.as_ref()?.major;
        let made = self
            .winner
            .pushed
            .into_iter()
            .chain(
                self.winner
                    .built
                    .filter(|built| *built > EARLIEST_REAL_DATE),
            )
            .min()?;
        let lower = self
            .releases()
            .filter(|(_, version)| version.major.saturating_add(1) < major);
        let latest = lower
            .filter_map(|(tag, _)| self.evidence.inventory.pushed(tag))
            .max()?;
        (made.duration_until(latest) > A_YEAR)
            .then(|| "a stray old tag whose major version beats every release since".to_owned())
    }

    /// The variant that the constraint or the current tag has, and the pick does not.
    fn other_variant(&self) -> Option<String> {
        self.version.as_ref()?;
        let asked = self
            .subscription
            .constraint()
            .into_iter()
            .chain(self.subscription.current_tag());
        let mut words = asked
            .flat_map(|text| text.split('-').skip(1))
            .map(|word| word.trim_end_matches(|c: char| !c.is_ascii_alphabetic()));
        let variant =
            words.find(|word| family::is_variant(word) && !self.winner.tag.contains(word))?;
        Some(format!(
            "not the {} variant: only `allow-tags` can select one",
            code(variant)
        ))
    }

    fn one_architecture(&self) -> Option<String> {
        let mut suffixes = family::tokens(&self.winner.tag)
            .skip(1)
            .map(|(_, token)| token);
        let architecture = suffixes.find(|token| family::ARCHITECTURES.contains(token))?;
        let is_stray = !self.asked_for.contains(architecture)
            && self.has_rival(|tag| !tag.contains(architecture));
        is_stray.then(|| format!("built for {} alone", code(architecture)))
    }

    fn prerelease(&self) -> Option<String> {
        let suffix = self
            .version
            .as_ref()
            .filter(|version| version.is_prerelease())?
            .prerelease
            .to_lowercase();
        let mut words = suffix.split(|c: char| !c.is_ascii_alphabetic());
        let word = words.find(|word| word.len() > 1).unwrap_or(&suffix);
        let without_classes = self
            .asked_for
            .replace("0-9", "")
            .replace("a-z", "")
            .replace("a-f", "");
        let is_asked_for = self.asked_for.contains(word) || without_classes.contains('-');
        let is_stray = !is_asked_for && self.has_rival(|tag| !tag.contains('-'));
        is_stray.then(|| "a prerelease that nothing asks for".to_owned())
    }
}
