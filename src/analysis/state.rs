//! How what runs stands with what should.

use jiff::{SignedDuration, Timestamp};

use crate::model::{Assessment, Certainty, Current, Pick, State, Strategy};

const STALLED_AFTER: SignedDuration = SignedDuration::from_hours(1);

pub fn of(assessment: &Assessment, now: Timestamp) -> State {
    let Assessment {
        subscription,
        delivery,
        observed,
        ..
    } = assessment;
    let pick = &assessment.forecast.pick;
    let running = || observed.iter().flat_map(|observed| &observed.builds);
    if subscription.is_frozen() {
        return State::Frozen;
    }
    if running().any(|build| build.failure.is_some()) {
        return State::Failing;
    }
    if matches!(pick, Pick::Blocked(_) | Pick::None(_)) || delivery.outcome.is_broken() {
        return State::Blocked;
    }
    let (Some(winner), Some(current)) = (pick.winner(), subscription.certain_current()) else {
        return State::Unknown;
    };
    let is_pick = |build: &Current| match &build.tag {
        Some(tag) if subscription.strategy() != Strategy::Digest => **tag == *winner.tag,
        _ => build.digest == winner.digest,
    };
    let written = observed
        .as_ref()
        .and_then(|observed| observed.written.as_ref());
    let is_in_git =
        written.is_some_and(|written| written.certainty == Certainty::InGit && is_pick(written));
    match winner.pushed {
        _ if running().chain([current]).all(is_pick) => State::UpToDate,
        _ if is_in_git => State::NotSynced,
        Some(pushed) if pushed.duration_until(now) > STALLED_AFTER => State::Stalled,
        _ => State::Pending,
    }
}
