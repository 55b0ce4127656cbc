//! `where`: how far one commit has got in each Application.

use std::collections::HashSet;

use jiff::Timestamp;
use rayon::prelude::*;

use super::assess::Assessed;
use super::past;
use crate::discovery::history::History;
use crate::discovery::{Revision, Trail};
use crate::model::commit::names_commit;
use crate::model::{
    AssessedBuild, Assessment, CommitFacts, Current, Gap, Pick, Progress, Relation, Untold,
    Whereabouts,
};
use crate::repo::Renames;

/// What is known of one image of one Application.
struct Row<'a> {
    name: String,
    facts: Option<&'a CommitFacts>,
    current: Option<&'a Current>,
    /// `None` for an image that is set by hand.
    tracker: Option<&'a Assessment>,
    was_unread: bool,
}

/// Leaves only the images from the commit's repository, each with its answer. Names any that may be missing.
pub fn locate(
    revision: &Revision,
    commit: &str,
    now: Timestamp,
    assessed: &mut Assessed,
) -> Option<Gap> {
    assessed.builds.retain(|build| build.deployed.is_pinned());
    let rows: Vec<Row<'_>> = assessed
        .tracked
        .iter()
        .map(Row::tracked)
        .chain(assessed.builds.iter().map(Row::pinned))
        .collect();
    let knowing = rows
        .iter()
        .filter_map(|row| row.facts)
        .filter(|facts| facts.knows_commit());
    let repositories: HashSet<&String> = knowing
        .filter_map(|facts| facts.repository.as_ref())
        .collect();
    let is_of_it = |row: &Row<'_>| match row.facts {
        Some(facts) => {
            facts.knows_commit()
                || facts
                    .repository
                    .as_ref()
                    .is_some_and(|name| repositories.contains(name))
        }
        None => row
            .current
            .is_some_and(|current| row.relation(&current.version(), commit) == Relation::Is),
    };
    let unasked: Vec<String> = rows
        .iter()
        .filter(|row| row.was_unread && !is_of_it(row))
        .map(|row| row.name.clone())
        .collect();
    let mut answers: Vec<_> = rows
        .iter()
        .map(|row| is_of_it(row).then(|| row.answer(commit)))
        .collect();
    add_dates(&mut answers, &past::trails(revision, assessed), now);

    let places = assessed
        .tracked
        .iter_mut()
        .map(|assessment| &mut assessment.whereabouts);
    for (place, answer) in places
        .chain(
            assessed
                .builds
                .iter_mut()
                .map(|build| &mut build.whereabouts),
        )
        .zip(answers)
    {
        *place = answer;
    }
    assessed
        .tracked
        .retain(|assessment| assessment.whereabouts.is_some());
    assessed.builds.retain(|build| build.whereabouts.is_some());
    (!unasked.is_empty()).then_some(Gap::NotCompared(unasked))
}

fn add_dates(answers: &mut [Option<Whereabouts>], trails: &[Option<Trail<'_>>], now: Timestamp) {
    let pairs = answers
        .iter_mut()
        .zip(trails)
        .filter_map(|(answer, trail)| answer.as_mut().zip(trail.as_ref()));
    let arrived: Vec<_> = pairs
        .filter(|(answer, _)| answer.progress.has_arrived())
        .collect();
    let history = History::since(
        Timestamp::UNIX_EPOCH,
        Renames::Exact,
        arrived.iter().map(|(_, trail)| *trail),
    );
    arrived.into_par_iter().for_each(|(answer, trail)| {
        // A shallow clone's first commit only seems to write everything.
        let cut = history
            .log(trail)
            .filter(|log| log.is_cut_off)
            .and_then(|log| log.begins);
        let last = history.writes(trail).find(|write| write.at <= now);
        answer.since = last
            .filter(|write| {
                write.to.as_ref().map(Current::version) == answer.tag && Some(write.at) > cut
            })
            .map(|write| write.at);
    });
}

impl<'a> Row<'a> {
    fn tracked(assessment: &'a Assessment) -> Self {
        let facts = assessment.forecast.commit.as_deref();
        Self {
            name: assessment.subscription.name(),
            facts,
            current: assessment.subscription.certain_current(),
            tracker: Some(assessment),
            was_unread: facts.map_or(assessment.forecast.pick.is_unknown(), |facts| {
                facts.has_failure
            }),
        }
    }

    fn pinned(build: &'a AssessedBuild) -> Self {
        let facts = build.lookup.commit.as_deref();
        Self {
            name: build.deployed.name(),
            facts,
            current: Some(&build.deployed.current),
            tracker: None,
            was_unread: facts.map_or(build.lookup.gap.is_some(), |facts| facts.has_failure),
        }
    }

    /// Where the registry was not asked, a name can still tell.
    fn relation(&self, version: &str, commit: &str) -> Relation {
        let by_name = if names_commit(version, commit) {
            Relation::Is
        } else {
            Relation::Uncompared
        };
        self.facts
            .and_then(|facts| facts.relations.get(version).copied())
            .unwrap_or(by_name)
    }

    fn answer(&self, commit: &str) -> Whereabouts {
        let related = |version: String| (self.relation(&version, commit), Some(version));
        let pick = self.tracker.map(|tracker| &tracker.forecast.pick);
        let written = self.tracker.and_then(Assessment::written_tag);
        let built = self
            .facts
            .and_then(|facts| facts.builds.first())
            .map(|tag| {
                self.tracker
                    .map_or(&**tag, |tracker| {
                        Some(tracker.forecast.tag_meant(commit))
                            .filter(|meant| *meant != commit)
                            .unwrap_or(tag)
                    })
                    .to_owned()
            });
        let unknown = |cause| Progress::Unknown(cause);
        let (progress, tag) = match (
            self.current.map(|current| related(current.version())),
            written.map(related),
        ) {
            (None, _) => (unknown(Untold::CurrentTag), built),
            (Some((Relation::Is, tag)), _) => (Progress::Deployed, tag),
            (Some((Relation::Holds, tag)), _) => (Progress::Included, tag),
            (_, Some((Relation::Is | Relation::Holds, tag))) => (Progress::OnItsWay, tag),
            (Some((Relation::Untraced, tag)), _) | (_, Some((Relation::Untraced, tag))) => {
                (unknown(Untold::CommitOfBuild), tag)
            }
            (Some((Relation::Uncompared, tag)), _) | (_, Some((Relation::Uncompared, tag))) => {
                (unknown(Untold::Comparison), tag)
            }
            _ if !pick.is_none_or(Pick::is_settled) => (unknown(Untold::Pick), built),
            _ if built.is_some() => (Progress::Stopped, built),
            _ => (Progress::NotBuilt, None),
        };
        Whereabouts {
            progress,
            tag,
            since: None,
        }
    }
}
