//! What a query tells of one image: the pick, the funnel, the rivals and where each setting came from.

use super::phrases;
use crate::model::{
    Assessment, Forecast, Key, Loss, Ranked, Selection, Step, Strategy, Subscription,
};
use crate::text::wording::{code, moment};
use crate::text::{Located, Location, Partial};

const MOST_RIVALS: usize = 3;

pub struct FunnelStep {
    pub label: &'static str,
    pub tags_left: usize,
}

pub struct EffectiveSetting<'a> {
    pub name: &'static str,
    pub value: String,
    /// `None` for a default.
    pub at: Option<&'a Location>,
}

fn selection(forecast: &Forecast) -> Option<&Selection> {
    Some(&forecast.settled_evidence()?.selection)
}

pub fn runners_up(forecast: &Forecast) -> impl Iterator<Item = &Ranked> {
    selection(forecast)
        .into_iter()
        .flat_map(|selection| selection.ranked.iter().skip(1).take(MOST_RIVALS))
}

pub fn funnel(
    Assessment {
        subscription,
        forecast,
        ..
    }: &Assessment,
) -> Vec<FunnelStep> {
    let Some(Selection { ranked, lost }) = selection(forecast) else {
        return Vec::new();
    };
    let strategy = subscription.strategy();
    let steps = [
        (Step::AllowTags, "after allow-tags", true),
        (Step::IgnoreTags, "after ignore-tags", true),
        (
            Step::Version,
            "that are versions",
            strategy == Strategy::Semver,
        ),
        (
            Step::Constraint,
            "after the constraint",
            !strategy.ranks_every_tag(),
        ),
        (
            Step::Image,
            "after platform and date",
            strategy.reads_builds(),
        ),
    ];
    let mut funnel = vec![FunnelStep {
        label: "in the registry",
        tags_left: ranked.len() + lost.len(),
    }];
    for (step, label, _) in steps.into_iter().filter(|(.., applies)| *applies) {
        let lost_later = lost.iter().filter(|(_, loss)| loss.step() > step).count();
        funnel.push(FunnelStep {
            label,
            tags_left: ranked.len() + lost_later,
        });
    }
    funnel.push(FunnelStep {
        label: "picked",
        tags_left: ranked.len().min(1),
    });
    funnel
}

/// The runners-up, and the newest tag to fall at each step, with why each lost.
pub fn rivals(forecast: &Forecast) -> Vec<(&str, String)> {
    let Some(selection) = selection(forecast) else {
        return Vec::new();
    };
    let mut rivals: Vec<(&str, String)> = runners_up(forecast)
        .map(|rival| (&*rival.tag, outranked(rival, selection)))
        .collect();
    let unfiltered = selection
        .lost
        .iter()
        .filter(|(tag, _)| forecast.unfiltered.tag() == Some(tag));
    let mut steps_shown = Vec::new();
    for (tag, loss) in unfiltered.chain(selection.lost.iter().rev()) {
        if *loss != Loss::TooOldToRead && !steps_shown.contains(&loss.step()) {
            steps_shown.push(loss.step());
            rivals.push((tag, loss.to_string()));
        }
    }
    rivals
}

/// The first step that removes the tag, and why. No verdict where that cannot be told.
pub fn fate(
    Assessment {
        subscription,
        forecast,
        ..
    }: &Assessment,
    tag: &str,
) -> (Option<&'static str>, String) {
    let tag = forecast.tag_meant(tag);
    let lost = |loss: &Loss| {
        let verdict = match loss.step() {
            Step::AllowTags => "filtered",
            Step::IgnoreTags => "ignored",
            Step::Version | Step::Constraint => "constraint",
            Step::Image => "platform",
            Step::Ranking => "outranked",
        };
        (Some(verdict), format!("{} {loss}", code(tag)))
    };
    let Some(selection) = selection(forecast) else {
        let by_name = subscription
            .selector
            .screen(tag)
            .filter(|_| subscription.is_certain());
        return by_name.map_or_else(
            || (None, phrases::pick_with_reason(&forecast.pick)),
            |loss| lost(&loss),
        );
    };
    match (
        selection
            .ranked
            .iter()
            .position(|ranked| *ranked.tag == *tag),
        selection.loss_of(tag),
    ) {
        (Some(0), _) => (Some("picked"), format!("{} is the pick", code(tag))),
        (Some(rank), _) => (
            Some("outranked"),
            format!(
                "{} {}",
                code(tag),
                outranked(&selection.ranked[rank], selection)
            ),
        ),
        (None, Some(loss)) => lost(loss),
        (None, None) => (
            Some("absent"),
            format!("{} is not in the registry", code(tag)),
        ),
    }
}

fn outranked(rival: &Ranked, selection: &Selection) -> String {
    let is_tied = selection
        .winner()
        .is_some_and(|winner| winner.key == rival.key);
    match &rival.key {
        Key::Name => "sorts lower".to_owned(),
        _ if is_tied => "ties with the pick, and its name sorts lower".to_owned(),
        Key::Date(built) => format!("was built earlier, {}", moment(*built)),
        Key::Version(_) => "is a lower version".to_owned(),
    }
}

pub fn effective_settings(subscription: &Subscription) -> Vec<EffectiveSetting<'_>> {
    let settings = &subscription.settings;
    let mut all = Vec::new();
    let mut add = |name, value: &str, at| {
        all.push(EffectiveSetting {
            name,
            value: value.to_owned(),
            at,
        })
    };
    add(
        "image",
        &subscription.image().identity(),
        Some(subscription.at()),
    );
    if let Some(constraint) = subscription.constraint() {
        add("constraint", constraint, Some(subscription.at()));
    }
    let reset_at = subscription
        .declaration
        .strategy_reset
        .as_ref()
        .map(|reset| &reset.block);
    let strategy_at = settings.strategy.as_ref().map(|strategy| &strategy.at);
    add(
        "update-strategy",
        subscription.strategy_name(),
        reset_at.or(strategy_at),
    );
    if let Some(filter) = subscription.allow_tags() {
        add("allow-tags", filter.value.as_str(), Some(&filter.at));
    }
    if let Some(Located { value, at }) = &settings.ignore_tags {
        add(
            "ignore-tags",
            &value
                .iter()
                .map(Partial::as_str)
                .collect::<Vec<_>>()
                .join(", "),
            Some(at),
        );
    }
    add(
        "platforms",
        &subscription.selector.platforms.join(", "),
        settings.platforms.as_ref().map(|list| &list.at),
    );
    if let Some(current) = &subscription.current
        && let Some(tag) = &current.tag
    {
        add("current tag", tag, Some(&current.at));
    }
    all
}
