use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::go::semver::Version;
use crate::model::family::{self, Kind};
use crate::model::{Evidence, Level, Strategy, Subscription, Topic, Winner};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "suspicious-pick",
    level: Level::Warning,
    summary: "The winner is probably not meant to deploy",
    explanation: "semver reads an all-digit hash or a date as a huge version, and before 1.3.0 \
        lets prereleases win where there is no constraint. Under any strategy a tag for one \
        architecture can win, and semver and alphabetical can pick a signature, a chart or a build \
        cache.",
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

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let strategy = subscription.strategy();
    let winner = subject
        .forecast
        .pick
        .winner()
        .filter(|_| strategy != Strategy::Digest)?;
    let suspect = Suspect {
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
        let is_huge = self.version.as_ref()?.major >= IMPLAUSIBLE_MAJOR;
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
