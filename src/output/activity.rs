//! The report's tables of what deployed: the figures of each scope, and each deployment.

use std::cmp::Reverse;

use itertools::Itertools;
use jiff::SignedDuration;

use super::blocks::{Cell, Row, Table};
use super::status::short_digest;
use crate::model::{Activity, Analysis, Health, Policy, Recorded, Replay, ScopeSummary, TagPeriod};
use crate::text::gather;
use crate::text::wording::{code, count, duration, moment, series};

/// What git shows of the strictest scope, or of a forbidden branch, is always listed. Of a scope's other
/// deployments, this many are.
const MOST_OTHERS: usize = 10;

pub struct Section {
    pub heading: String,
    pub table: Table,
    pub footnote: Option<String>,
}

impl Section {
    pub fn new(heading: &str, table: Table) -> Self {
        Self {
            heading: heading.to_owned(),
            table,
            footnote: None,
        }
    }
}

fn scope_name(policy: Option<&Policy>) -> String {
    policy.map_or("any branch".to_owned(), Policy::to_string)
}

pub fn by_scope(analysis: &Analysis) -> Section {
    let row = |scope: &ScopeSummary| {
        let beside = |figure: fn(&Activity) -> String| {
            Cell::prose(match &scope.earlier {
                Some(earlier) => format!("{} (was {})", figure(&scope.period), figure(earlier)),
                None => figure(&scope.period),
            })
        };
        Row::from(vec![
            Cell::prose(scope_name(scope.policy.as_ref())),
            beside(|activity| activity.deployments.to_string()),
            beside(|activity| {
                length(
                    Some(activity.time_forbidden).filter(|time| !time.is_zero()),
                    "never",
                )
            }),
            beside(|activity| length(activity.median_wait, "-")),
            Cell::prose(series(scope.applications.iter().cloned(), "and")),
        ])
    };
    let columns = &[
        "May deploy",
        "Deployments",
        "Forbidden branch",
        "Wait",
        "Applications",
    ];
    let mut footnote = "Time on a forbidden branch is added up over the images. The wait is the \
                        median time from a push to the commit that deploys it. Figures in \
                        brackets are for the period before."
        .to_owned();
    let replayed = analysis.scopes.iter().map(|scope| scope.replayed).sum();
    if replayed > 0 {
        footnote += &format!(
            " Git does not hold the tags of {}, so their deployments are a replay of today's settings.",
            count(replayed, "image")
        );
    }
    Section {
        footnote: Some(footnote),
        ..Section::new(
            "By scope",
            Table {
                columns,
                rows: analysis.scopes.iter().map(row).collect(),
            },
        )
    }
}

fn length(time: Option<SignedDuration>, otherwise: &str) -> String {
    time.map_or(otherwise.to_owned(), duration)
}

struct Deployment<'a> {
    name: String,
    change: &'a TagPeriod,
    address: Option<&'a str>,
}

fn deployments_of<'a>(
    name: String,
    recorded: Option<&'a Recorded>,
    replay: Option<&'a Replay>,
) -> impl Iterator<Item = Deployment<'a>> {
    let changes = recorded
        .map(|recorded| &recorded.period)
        .or(replay)
        .into_iter()
        .flat_map(|history| &history.changes);
    changes.map(move |change| Deployment {
        name: name.clone(),
        change,
        address: recorded.and_then(|recorded| recorded.address.as_deref()),
    })
}

/// One section a scope, the latest first.
pub fn deployments(analysis: &Analysis) -> Vec<Section> {
    let tracked = analysis.assessments.iter().map(|assessment| {
        (
            &assessment.subscription.policy,
            deployments_of(
                assessment.subscription.name(),
                assessment.recorded.as_ref(),
                assessment.forecast.replayed(),
            ),
        )
    });
    let pinned = analysis.pinned.iter().map(|build| {
        (
            &build.deployed.policy,
            deployments_of(build.deployed.name(), build.recorded.as_ref(), None),
        )
    });
    let mut by_policy = tracked.chain(pinned).into_group_map();
    let section = |(position, scope): (usize, &ScopeSummary)| {
        let all = by_policy
            .remove(&scope.policy)
            .into_iter()
            .flatten()
            .flatten()
            .sorted_by_key(|deployment| Reverse(deployment.change.from));
        let mut groups = gather(all, |Deployment { name, change, .. }| {
            (
                change.from,
                change.replaced.clone(),
                change.tag.clone(),
                analysis.wants_details.then(|| name.clone()),
            )
        });
        let total = groups.len();
        let is_always_listed = |change: &TagPeriod| {
            analysis.wants_details
                || change.commit.is_some() && (position == 0 || change.is_forbidden)
        };
        let others = groups
            .iter()
            .enumerate()
            .filter(|(_, group)| !is_always_listed(group[0].change));
        let left_out = others
            .sorted_by_key(|(_, group)| !group[0].change.is_forbidden)
            .skip(MOST_OTHERS)
            .map(|(place, _)| place)
            .sorted()
            .collect_vec();
        let mut places = 0..;
        groups.retain(|_| {
            places
                .next()
                .is_some_and(|place| left_out.binary_search(&place).is_err())
        });
        Section {
            heading: format!(
                "Deployments where {} may deploy",
                scope_name(scope.policy.as_ref())
            ),
            footnote: (groups.len() < total).then(|| {
                format!(
                    "`--details` lists {}.",
                    count(total - groups.len(), "more deployment")
                )
            }),
            table: Table {
                columns: &["When", "Image", "From", "To", "Commit"],
                rows: groups.iter().map(|group| row(group)).collect(),
            },
        }
    };
    analysis.scopes.iter().enumerate().map(section).collect()
}

fn row(group: &[Deployment<'_>]) -> Row {
    let Deployment {
        name,
        change,
        address,
    } = &group[0];
    let others = if group.len() > 1 {
        format!(" and {} more", group.len() - 1)
    } else {
        String::new()
    };
    let commit = match (&change.commit, address) {
        (Some(commit), Some(address)) => Cell::Link {
            text: format!("{commit:.7}"),
            address: format!("{address}/commit/{commit}"),
        },
        (Some(commit), None) => Cell::literal(format!("{commit:.7}")),
        (None, _) => Cell::literal("replay"),
    };
    let forbidden = if change.is_forbidden {
        " (forbidden)"
    } else {
        ""
    };
    Row {
        health: change.is_forbidden.then_some(Health::Wrong),
        cells: vec![
            Cell::prose(moment(change.from)),
            Cell::prose(code(name) + &others),
            Cell::literal(
                change
                    .replaced
                    .as_deref()
                    .map_or("-".to_owned(), short_digest),
            ),
            Cell::prose(code(short_digest(&change.tag)) + forbidden),
            commit,
        ],
    }
}
