//! The one retry policy, and how many requests a host gets at once.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::reply::{Reply, transport_failure};
use crate::model::{NetCause, NetFailure, Persistence};

const ATTEMPTS: usize = 7;
const FIRST_PAUSE: Duration = Duration::from_millis(75);
const LONGEST_PAUSE: Duration = Duration::from_millis(1500);
/// For one request with all its attempts and pauses, not counting its time in the queue.
const DEADLINE: Duration = Duration::from_secs(80);
const NARROWEST: usize = 2;
/// The time between two requests to a host that throttles. It doubles with each burst of refusals, and
/// shrinks a little with each answer.
const FIRST_SPACING: Duration = Duration::from_millis(5);
const WIDEST_SPACING: Duration = Duration::from_millis(500);
const SPACING_KEPT: f64 = 0.97;
/// A host that has answered this lately is only limiting the rate.
const LATELY: Duration = Duration::from_secs(5);
/// After this many requests in a row have run out of attempts, the host is taken to be down.
const GIVE_UP_AFTER: usize = 32;

type Outcome = Result<Reply, NetFailure>;

/// The requests to one host.
pub struct Throttle {
    permits: Semaphore,
    widest: usize,
    /// The longest pause that a server may ask for before we do without it.
    patience: Duration,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// How many requests may be under way.
    width: usize,
    /// Permits to withdraw as their requests finish.
    owed: usize,
    spacing: Duration,
    next_start: Option<Instant>,
    narrowed_at: Option<Instant>,
    answered_at: Option<Instant>,
    calm_replies: usize,
    failures_in_a_row: usize,
    /// Why the host is asked no more.
    given_up: Option<NetFailure>,
}

impl Throttle {
    pub fn new(width: usize, patience: Duration) -> Self {
        Self {
            permits: Semaphore::new(width),
            widest: width,
            patience,
            state: Mutex::new(State {
                width,
                ..State::default()
            }),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For requests that can be repeated freely.
    pub async fn read<F: Future<Output = Outcome>>(&self, send: impl Fn() -> F) -> Outcome {
        self.run(send, &[Persistence::Passing, Persistence::Throttled])
            .await
    }

    /// Repeats only what the server refused. After a passing failure the caller must look at what
    /// happened.
    pub async fn write<F: Future<Output = Outcome>>(&self, send: impl Fn() -> F) -> Outcome {
        self.run(send, &[Persistence::Throttled]).await
    }

    async fn run<F: Future<Output = Outcome>>(
        &self,
        send: impl Fn() -> F,
        repeatable: &[Persistence],
    ) -> Outcome {
        let mut pauses = ExponentialBuilder::new()
            .with_min_delay(FIRST_PAUSE)
            .with_max_delay(LONGEST_PAUSE)
            .with_max_times(ATTEMPTS - 1)
            .with_jitter()
            .build();
        let mut spent = Duration::ZERO;
        let failure = loop {
            let failure = match self.attempt(&send, &mut spent).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let may_repeat =
                repeatable.contains(&failure.persistence) && self.state().given_up.is_none();
            let is_rate_limited = failure.persistence == Persistence::Throttled
                && self
                    .state()
                    .answered_at
                    .is_some_and(|at| at.elapsed() < LATELY);
            let Some(pause) = pauses
                .next()
                .or(is_rate_limited.then_some(LONGEST_PAUSE))
                .filter(|_| may_repeat)
            else {
                break failure;
            };
            let pause = pause.saturating_add(failure.wait.unwrap_or_default());
            spent = spent.saturating_add(pause);
            if spent >= DEADLINE {
                break failure;
            }
            tokio::time::sleep(pause).await;
        };
        let mut state = self.state();
        state.failures_in_a_row += 1;
        // Otherwise each later request to a host that only trickles would take as long again.
        let is_silent = spent >= DEADLINE
            && state
                .answered_at
                .is_none_or(|at| at.elapsed() > DEADLINE / 2);
        if is_silent || state.failures_in_a_row >= GIVE_UP_AFTER {
            state.given_up.get_or_insert(failure.clone());
        }
        Err(failure)
    }

    async fn attempt<F: Future<Output = Outcome>>(
        &self,
        send: &impl Fn() -> F,
        spent: &mut Duration,
    ) -> Outcome {
        let permit = self
            .permits
            .acquire()
            .await
            .map_err(|error| transport_failure(&error))?;
        if let Some(turn) = self.take_turn() {
            tokio::time::sleep_until(turn).await;
        }
        if let Some(failure) = self.state().given_up.clone() {
            return Err(failure);
        }
        let started = Instant::now();
        let in_time = tokio::time::timeout(DEADLINE.saturating_sub(*spent), send()).await;
        let outcome = in_time.unwrap_or_else(|_| {
            Err(NetFailure::passing(NetCause::Transport(
                "operation timed out".to_owned(),
            )))
        });
        *spent += started.elapsed();

        let mut state = self.state();
        match &outcome {
            Ok(_) => self.widen(&mut state),
            Err(failure) if failure.wait > Some(self.patience) => {
                state.given_up = Some(failure.clone())
            }
            Err(failure) if failure.persistence == Persistence::Throttled => {
                self.narrow(&mut state, started)
            }
            Err(_) => {}
        }
        if state.owed > 0 {
            state.owed -= 1;
            permit.forget();
        }
        outcome
    }

    /// When the next request may start, if not at once.
    fn take_turn(&self) -> Option<Instant> {
        let mut state = self.state();
        if state.spacing.is_zero() || state.given_up.is_some() {
            return None;
        }
        let turn = state
            .next_start
            .map_or_else(Instant::now, |next| next.max(Instant::now()));
        state.next_start = Some(turn + state.spacing);
        Some(turn)
    }

    /// Halves once for each burst: refusals of requests that were already under way say nothing new.
    fn narrow(&self, state: &mut State, request_started: Instant) {
        if state.narrowed_at > Some(request_started) {
            return;
        }
        let surplus = state.width - (state.width / 2).max(NARROWEST).min(self.widest);
        state.width -= surplus;
        state.spacing = (state.spacing * 2).clamp(FIRST_SPACING, WIDEST_SPACING);
        state.owed += surplus - self.permits.forget_permits(surplus);
        state.narrowed_at = Some(Instant::now());
        state.calm_replies = 0;
    }

    fn widen(&self, state: &mut State) {
        state.failures_in_a_row = 0;
        state.answered_at = Some(Instant::now());
        state.calm_replies += 1;
        state.spacing = Some(state.spacing.mul_f64(SPACING_KEPT))
            .filter(|spacing| *spacing >= FIRST_SPACING / 2)
            .unwrap_or_default();
        if state.width < self.widest && state.calm_replies >= state.width {
            state.calm_replies = 0;
            state.width += 1;
            self.permits.add_permits(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_limit_of_five_requests_a_second_loses_none() {
        let (throttle, started) = (Throttle::new(100, Duration::ZERO), Instant::now());
        let admitted = Mutex::new(std::collections::HashMap::<u64, usize>::new());
        let send = async || {
            let mut admitted = admitted.lock().unwrap();
            let count = admitted.entry(started.elapsed().as_secs()).or_default();
            *count += 1;
            match *count {
                ..=5 => Ok(Reply {
                    status: http::StatusCode::OK,
                    headers: Default::default(),
                    body: Default::default(),
                }),
                _ => Err(NetFailure {
                    persistence: Persistence::Throttled,
                    ..NetFailure::passing(NetCause::CutShort)
                }),
            }
        };
        let outcomes = futures_util::future::join_all((0..300).map(|_| throttle.read(&send))).await;
        assert!(outcomes.iter().all(Result::is_ok));
    }

    #[tokio::test(start_paused = true)]
    async fn a_host_that_never_finishes_a_reply_costs_one_deadline_in_all() {
        let (throttle, started) = (Throttle::new(4, Duration::ZERO), Instant::now());
        for _ in 0..3 {
            assert!(throttle.read(std::future::pending).await.is_err());
        }
        assert_eq!(started.elapsed().as_secs(), DEADLINE.as_secs());
    }
}
