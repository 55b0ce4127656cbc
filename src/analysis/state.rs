//! How what runs stands with what should.

use jiff::{SignedDuration, Timestamp};

use crate::model::{Assessment, Pick, State, Strategy};

const STALLED_AFTER: SignedDuration = SignedDuration::from_hours(1);

pub fn of(assessment: &Assessment, now: Timestamp) -> State {
    let Assessment {
        subscription,
        delivery,
        ..
    } = assessment;
    let pick = &assessment.forecast.pick;
    if matches!(pick, Pick::Blocked(_) | Pick::None(_)) || delivery.outcome.is_broken() {
        return State::Blocked;
    }
    let (Some(winner), Some(current)) = (pick.winner(), subscription.certain_current()) else {
        return State::Unknown;
    };
    let goes_by_digest = subscription.strategy() == Strategy::Digest || current.tag.is_none();
    let is_pick = if goes_by_digest {
        current.digest == winner.digest
    } else {
        assessment
            .current_tags()
            .iter()
            .all(|tag| **tag == *winner.tag)
    };
    match winner.pushed {
        _ if is_pick => State::UpToDate,
        Some(pushed) if pushed.duration_until(now) > STALLED_AFTER => State::Stalled,
        _ => State::Pending,
    }
}
