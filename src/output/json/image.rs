//! One item of `images`.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;

use super::file_line::FileLine;
use crate::model::{
    self, Analysis, AssessedBuild, Assessment, Basis, Counts, Observed, OriginBasis, Purpose,
    State, TagPeriod, Whereabouts,
};
use crate::output::{answer, gap, phrases, whereabouts};
use crate::text::Partial;

static NO_TAGS: Counts = Counts::new();

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Image<'a> {
    application: Option<&'a str>,
    alias: Option<&'a str>,
    image: String,
    #[serde(flatten)]
    place: FileLine<'a>,
    strategy: &'a str,
    constraint: Option<&'a str>,
    allow_tags: Option<&'a str>,
    ignore_tags: Vec<&'a str>,
    current: Option<&'a str>,
    current_origin: Option<Origin<'a>>,
    running: Option<BTreeSet<&'a str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<Commit<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tag: Option<Fate<'a>>,
    controller: Controller<'a>,
    changed: bool,
    pick: Pick<'a>,
    unfiltered: Pick<'a>,
    base: Option<Pick<'a>>,
    delivery: super::delivery::Delivery<'a>,
    families: &'a Counts,
    recent: Option<Recent<'a>>,
    #[serde(flatten)]
    query: Option<Query<'a>>,
    #[serde(flatten)]
    report: Option<Report<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Controller<'a> {
    version: String,
    basis: &'static str,
    file: Option<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Pick<'a> {
    status: &'static str,
    tag: Option<&'a str>,
    #[serde(flatten)]
    winner: Option<Winner<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<Option<Origin<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Winner<'a> {
    digest: Option<&'a str>,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    built: Option<Timestamp>,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pushed: Option<Timestamp>,
    search: &'static str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Recent<'a> {
    versions: usize,
    families: &'a Counts,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Query<'a> {
    runners_up: Vec<RunnerUp<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    explanation: Option<Explanation<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct RunnerUp<'a> {
    tag: &'a str,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    built: Option<Timestamp>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Explanation<'a> {
    funnel: Vec<FunnelStep>,
    rivals: Vec<Rival<'a>>,
    settings: Vec<Setting<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct FunnelStep {
    step: &'static str,
    tags: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Rival<'a> {
    tag: &'a str,
    reason: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Setting<'a> {
    name: &'static str,
    value: String,
    #[serde(flatten)]
    place: FileLine<'a>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Report<'a> {
    history: Option<Vec<Change<'a>>>,
    recorded: Option<Vec<Change<'a>>>,
    replay: Replay<'a>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Change<'a> {
    #[cfg_attr(test, schemars(with = "String"))]
    at: Timestamp,
    from: Option<&'a str>,
    tag: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<&'a str>,
    branches: &'a BTreeSet<String>,
    forbidden: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "status", rename_all = "lowercase")]
enum Replay<'a> {
    Replayed {
        opening: Option<&'a str>,
        pushes: &'a Counts,
        crossings: usize,
        forbidden_seconds: i64,
    },
    Unknown {
        reason: Option<String>,
    },
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Origin<'a> {
    branches: &'a BTreeSet<String>,
    commit: Option<&'a str>,
    basis: OriginBasis,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Fate<'a> {
    name: &'a str,
    verdict: Option<&'static str>,
    reason: String,
}

impl<'a> From<&'a model::Origin> for Origin<'a> {
    fn from(origin: &'a model::Origin) -> Self {
        Self {
            branches: &origin.branches,
            commit: origin.commit.as_deref(),
            basis: origin.basis,
        }
    }
}

impl<'a> Image<'a> {
    pub fn new(assessment: &'a Assessment, analysis: &'a Analysis) -> Self {
        let purpose = analysis.purpose;
        let Assessment {
            subscription,
            forecast,
            ..
        } = assessment;
        let inventory = forecast.inventory();
        let recent = inventory.and_then(|inventory| inventory.recent.as_ref());
        Self {
            application: Some(subscription.application.name.as_str())
                .filter(|name| !name.is_empty()),
            alias: subscription.alias(),
            image: subscription.image().identity(),
            place: FileLine::of(Some(subscription.at())),
            strategy: subscription.strategy_name(),
            constraint: subscription.constraint(),
            allow_tags: subscription
                .allow_tags()
                .map(|filter| filter.value.as_str()),
            ignore_tags: subscription
                .settings
                .ignored()
                .iter()
                .map(Partial::as_str)
                .collect(),
            current: subscription.current_tag(),
            controller: subscription.controller().into(),
            changed: assessment.is_changed,
            delivery: assessment.into(),
            current_origin: forecast.current_origin.as_ref().map(Origin::from),
            running: assessment.observed.as_ref().map(Observed::tags),
            commit: assessment
                .whereabouts
                .as_ref()
                .map(|answer| Commit::new(answer, whereabouts::reason_of_tracked(assessment))),
            state: assessment.state.map(State::name),
            tag: analysis.asked_tag.as_deref().map(|name| {
                let (verdict, reason) = answer::fate(assessment, name);
                Fate {
                    name,
                    verdict,
                    reason,
                }
            }),
            pick: Pick {
                origin: Some(forecast.pick_origin.as_ref().map(Origin::from)),
                ..(&forecast.pick).into()
            },
            unfiltered: (&forecast.unfiltered).into(),
            base: assessment
                .before
                .as_ref()
                .map(|before| (&before.forecast.pick).into()),
            families: inventory.map_or(&NO_TAGS, |inventory| &inventory.families),
            recent: recent.map(|recent| Recent {
                versions: recent.versions,
                families: &recent.families,
            }),
            query: match purpose {
                Purpose::Query { explains } => Some(Query::new(assessment, explains)),
                _ => None,
            },
            report: matches!(purpose, Purpose::Report(_)).then(|| Report::new(assessment)),
        }
    }
}

impl<'a> From<&'a model::Controller> for Controller<'a> {
    fn from(controller: &'a model::Controller) -> Self {
        let file = match &controller.basis {
            Basis::Detected(at) => Some(&*at.file),
            Basis::Stated | Basis::Assumed => None,
        };
        Self {
            version: controller.release.to_string(),
            basis: controller.basis.name(),
            file,
        }
    }
}

impl<'a> From<&'a model::Pick> for Pick<'a> {
    fn from(pick: &'a model::Pick) -> Self {
        let status = match pick {
            model::Pick::Picked(_) => "picked",
            model::Pick::None(_) => "none",
            model::Pick::Blocked(_) => "blocked",
            model::Pick::Unknown(_) => "unknown",
            model::Pick::Skipped(_) => "skipped",
        };
        let winner = pick.winner().map(|winner| Winner {
            digest: winner.digest.as_deref(),
            built: winner.built,
            pushed: winner.pushed,
            search: if winner.is_exhaustive {
                "exhaustive"
            } else {
                "bounded"
            },
        });
        Self {
            status,
            tag: pick.tag(),
            winner,
            origin: None,
            reason: phrases::reason(pick),
        }
    }
}

impl<'a> Query<'a> {
    fn new(assessment: &'a Assessment, explains: bool) -> Self {
        let runners_up = answer::runners_up(&assessment.forecast).map(|rival| RunnerUp {
            tag: &rival.tag,
            built: rival.date(),
        });
        Self {
            runners_up: runners_up.collect(),
            explanation: explains.then(|| Explanation::new(assessment)),
        }
    }
}

impl<'a> Explanation<'a> {
    fn new(assessment: &'a Assessment) -> Self {
        let funnel = answer::funnel(assessment).into_iter();
        let rivals = answer::rivals(&assessment.forecast).into_iter();
        let settings = answer::effective_settings(&assessment.subscription).into_iter();
        Self {
            funnel: funnel
                .map(|step| FunnelStep {
                    step: step.label,
                    tags: step.tags_left,
                })
                .collect(),
            rivals: rivals.map(|(tag, reason)| Rival { tag, reason }).collect(),
            settings: settings
                .map(|setting| Setting {
                    name: setting.name,
                    value: setting.value,
                    place: FileLine::of(setting.at),
                })
                .collect(),
        }
    }
}

impl<'a> Report<'a> {
    fn new(
        Assessment {
            forecast, recorded, ..
        }: &'a Assessment,
    ) -> Self {
        let replay = match &forecast.replay {
            Some(Ok(replay)) => Replay::Replayed {
                opening: replay.opening.as_ref().map(|tag_period| &*tag_period.tag),
                pushes: &replay.pushes,
                crossings: replay.crossings(),
                forbidden_seconds: replay.time_forbidden().as_secs(),
            },
            Some(Err(cause)) => Replay::Unknown {
                reason: Some(gap::words(cause)),
            },
            None => Replay::Unknown {
                reason: phrases::reason(&forecast.pick),
            },
        };
        let history = forecast
            .replayed()
            .map(|replay| replay.changes.iter().map(Change::from).collect());
        let recorded = recorded
            .as_ref()
            .map(|recorded| recorded.period.changes.iter().map(Change::from).collect());
        Self {
            history,
            recorded,
            replay,
        }
    }
}

impl<'a> From<&'a TagPeriod> for Change<'a> {
    fn from(tag_period: &'a TagPeriod) -> Self {
        Self {
            at: tag_period.from,
            from: tag_period.replaced.as_deref(),
            commit: tag_period.commit.as_deref(),
            tag: &tag_period.tag,
            branches: &tag_period.branches,
            forbidden: tag_period.is_forbidden,
        }
    }
}

/// One item of `pinned`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Pinned<'a> {
    application: &'a str,
    image: String,
    current: String,
    current_origin: Option<Origin<'a>>,
    #[serde(flatten)]
    place: FileLine<'a>,
    base: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<Commit<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recorded: Option<Vec<Change<'a>>>,
}

impl<'a> From<&'a AssessedBuild> for Pinned<'a> {
    fn from(build: &'a AssessedBuild) -> Self {
        let AssessedBuild {
            deployed,
            lookup,
            before,
            ..
        } = build;
        Self {
            commit: build
                .whereabouts
                .as_ref()
                .map(|answer| Commit::new(answer, whereabouts::reason_of_pinned(build))),
            recorded: build
                .recorded
                .as_ref()
                .map(|recorded| recorded.period.changes.iter().map(Change::from).collect()),
            application: deployed.application.name.as_str(),
            image: deployed.image.identity(),
            current: deployed.current.version(),
            current_origin: lookup.origin.as_ref().map(Origin::from),
            place: FileLine::of(Some(&deployed.current.at)),
            base: before
                .as_ref()
                .map(|before| before.deployed.current.version()),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Commit<'a> {
    answer: &'static str,
    tag: Option<&'a str>,
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    since: Option<Timestamp>,
    reason: Option<String>,
}

impl<'a> Commit<'a> {
    fn new(whereabouts: &'a Whereabouts, reason: Option<String>) -> Self {
        Self {
            answer: whereabouts.progress.name(),
            tag: whereabouts.tag.as_deref(),
            since: whereabouts.since,
            reason,
        }
    }
}
