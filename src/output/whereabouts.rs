//! `where`: one row for each Application that runs an image from the commit's repository.

use itertools::Itertools;

use super::blocks::{Block, Cell, Row, Table};
use super::status::{short_digest, unseen_in_cluster};
use super::{answer, delivery, gap, phrases};
use crate::model::{
    Analysis, AssessedBuild, Assessment, Gap, Health, Pick, Policy, Progress, State, Untold,
    Whereabouts,
};
use crate::text::wording::{code, count, moment};

struct Line<'a> {
    name: String,
    policy: Option<&'a Policy>,
    whereabouts: &'a Whereabouts,
    reason: Option<String>,
    is_forbidden: bool,
}

pub fn blocks(analysis: &Analysis) -> Vec<Block<'_>> {
    let tracked = analysis.assessments.iter().filter_map(|assessment| {
        Some(Line {
            name: assessment.subscription.name(),
            policy: assessment.subscription.policy.as_ref(),
            whereabouts: assessment.whereabouts.as_ref()?,
            reason: reason_of_tracked(assessment),
            is_forbidden: assessment.is_forbidden,
        })
    });
    let pinned = analysis.pinned.iter().filter_map(|build| {
        Some(Line {
            name: build.deployed.name(),
            policy: build.deployed.policy.as_ref(),
            whereabouts: build.whereabouts.as_ref()?,
            reason: reason_of_pinned(build),
            is_forbidden: build.is_forbidden,
        })
    });
    // Production first.
    let lines = tracked
        .chain(pinned)
        .sorted_by_key(|line| {
            (
                line.policy.is_none(),
                line.policy.map(Policy::laxity),
                line.name.clone(),
            )
        })
        .collect_vec();
    let commit = analysis.asked_commit.as_deref().unwrap_or("");
    let arrived = lines
        .iter()
        .filter(|line| line.whereabouts.progress.has_arrived())
        .count();
    let mut notes: Vec<String> = analysis
        .notes
        .iter()
        .filter(|note| matches!(note, Gap::NotCompared(_)))
        .map(gap::words)
        .collect();
    let has_dump = analysis
        .assessments
        .iter()
        .any(|assessment| assessment.observed.is_some());
    notes.extend(unseen_in_cluster(analysis).filter(|_| has_dump));
    if !analysis.unresolved.is_empty() {
        notes.push(format!(
            "{} could not be read in full, so rows may be missing. `would-deploy check` says why.",
            count(analysis.unresolved.len(), "place")
        ));
    }
    let untold = match lines
        .iter()
        .filter(|line| matches!(line.whereabouts.progress, Progress::Unknown(_)))
        .count()
    {
        0 => String::new(),
        unknown => format!(", and may be in {unknown} more"),
    };
    let closing = analysis.gaps.first().map_or_else(
        || {
            format!(
                "Commit {commit:.7} is in {arrived} of {}{untold}.",
                count(lines.len(), "deployed image")
            )
        },
        gap::words,
    );
    vec![
        Block::Table(Table {
            columns: &["Image", "Answer", "Tag", "Since, or why not"],
            rows: lines.iter().map(row).collect(),
        }),
        Block::Notes(notes),
        Block::Closing(closing),
    ]
}

fn row(line: &Line<'_>) -> Row {
    let Whereabouts {
        progress,
        tag,
        since,
    } = line.whereabouts;
    let is_forbidden = line.is_forbidden && progress.has_arrived();
    let since = since.map(|since| {
        format!(
            "{}since {}",
            if *progress == Progress::Included {
                "this later build "
            } else {
                ""
            },
            moment(since)
        )
    });
    let parts = [
        is_forbidden.then(|| "from a forbidden branch".to_owned()),
        since,
        line.reason.clone(),
    ];
    Row {
        health: Some(match progress {
            _ if is_forbidden => Health::Wrong,
            Progress::Unknown(_) => Health::Unknown,
            _ if progress.has_arrived() && line.reason.is_some() => Health::AtRisk,
            _ if progress.has_arrived() => Health::Sound,
            _ => Health::Skipped,
        }),
        cells: vec![
            Cell::literal(&line.name),
            Cell::prose(progress.name()),
            Cell::literal(tag.as_deref().map_or("-".to_owned(), short_digest)),
            Cell::prose(parts.into_iter().flatten().join("; ")),
        ],
    }
}

/// What stops the commit, or is wrong where it has arrived.
pub fn reason_of_tracked(assessment: &Assessment) -> Option<String> {
    let (Whereabouts { progress, tag, .. }, pick) =
        (assessment.whereabouts.as_ref()?, &assessment.forecast.pick);
    let observed = assessment.observed.iter();
    let failure = observed
        .clone()
        .flat_map(|observed| &observed.builds)
        .find_map(|build| build.failure.as_deref());
    let stays = || {
        assessment
            .subscription
            .current_tag()
            .map(|tag| format!("; it is on {}", code(tag)))
            .unwrap_or_default()
    };
    Some(match progress {
        Progress::Deployed | Progress::Included => cannot_start(failure?),
        Progress::OnItsWay => match assessment.state? {
            State::Failing => cannot_start(failure?),
            State::NotSynced => {
                let said = observed
                    .filter_map(|observed| observed.sync_message.as_ref())
                    .map(|said| format!(": {}", code(said)));
                format!(
                    "not-synced: it is in git, and waits for Argo CD{}",
                    said.collect::<String>()
                )
            }
            State::Blocked => format!(
                "blocked: {}",
                delivery::reason(&assessment.delivery.outcome).unwrap_or_default()
            ),
            State::Stalled => format!(
                "stalled: pushed {}, and not written; read the controller's log",
                moment(pick.winner()?.pushed?)
            ),
            _ => "pending: it waits for the controller's next round".to_owned(),
        },
        Progress::Unknown(Untold::Pick) => {
            format!("the pick is {}", phrases::pick_with_reason(pick))
        }
        Progress::Unknown(Untold::CurrentTag) if assessment.observed.is_some() => {
            "neither git nor the dump holds the current tag".to_owned()
        }
        Progress::Unknown(cause) => untold(*cause).to_owned(),
        Progress::Stopped | Progress::NotBuilt if assessment.subscription.is_frozen() => {
            format!("frozen by `*` in ignore-tags{}", stays())
        }
        Progress::Stopped | Progress::NotBuilt if matches!(pick, Pick::Blocked(_)) => {
            phrases::reason(pick)?
        }
        Progress::Stopped => answer::fate(assessment, tag.as_deref()?).1 + &stays(),
        Progress::NotBuilt => format!("no build that can deploy here holds it{}", stays()),
    })
}

pub fn reason_of_pinned(build: &AssessedBuild) -> Option<String> {
    let current = &build.deployed.current;
    Some(match build.whereabouts.as_ref()?.progress {
        Progress::Deployed | Progress::Included => cannot_start(current.failure.as_ref()?),
        Progress::Unknown(cause) => untold(cause).to_owned(),
        _ => format!(
            "set by hand to {} at {}",
            code(short_digest(&current.version())),
            code(&current.at)
        ),
    })
}

fn cannot_start(reason: &str) -> String {
    format!("failing: a container cannot start, with {}", code(reason))
}

fn untold(cause: Untold) -> &'static str {
    match cause {
        Untold::CurrentTag => "git does not hold the current tag; pass `--running`",
        Untold::Pick => "the pick is not known",
        Untold::Comparison => {
            "GitHub did not compare this build's commit with it; a private source needs `SOURCE_TOKEN`"
        }
        Untold::CommitOfBuild => "no name, label or provenance tells this build's commit",
    }
}
