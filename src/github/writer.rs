//! Writes to a repository on GitHub, never repeating a write whose fate is unknown.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow};
use octocrab::Octocrab;
use tokio::time::{Instant, sleep_until};

use super::event::Repository;
use crate::model::{NetFailure, Persistence};
use crate::net::{self, Secret, api};
use crate::output::failure;

/// Long enough to sit out a secondary limit.
const PATIENCE: Duration = Duration::from_secs(65);
/// GitHub asks for this between writes.
const SPACING: Duration = Duration::from_secs(1);
const ATTEMPTS: usize = 4;

pub struct Writer {
    pub github: Octocrab,
    pub repository: Repository,
    next_write: Cell<Instant>,
}

#[derive(Debug, thiserror::Error)]
#[error("{}", failure::github(.0))]
struct Failed(NetFailure);

pub fn worded(error: octocrab::Error) -> Error {
    Failed(api::failure_of(error)).into()
}

/// Whether more rights would have helped. GitHub answers 404 for what a token may not see, and 410
/// where issues are switched off.
pub fn lacks_permission(error: &Error) -> bool {
    error
        .downcast_ref::<Failed>()
        .and_then(|failed| failed.0.refusal())
        .is_some_and(|answer| matches!(answer.status, 403 | 404 | 410))
}

impl Writer {
    pub fn new(repository: Repository) -> Result<Self> {
        let token =
            Secret::from_variable("GITHUB_TOKEN").or_else(|| Secret::from_variable("GH_TOKEN"));
        let token = token.context("GITHUB_TOKEN is not set")?;
        let github = api::connect(&net::client()?, &api::configured_url(), token, PATIENCE)?;
        Ok(Self {
            github,
            repository,
            next_write: Cell::new(Instant::now()),
        })
    }

    /// After a lost reply, `look` finds the write's result, or finds that there is none and so
    /// allows another try.
    pub async fn write<T>(
        &self,
        send: impl AsyncFn() -> octocrab::Result<T>,
        look: impl AsyncFn() -> Result<Option<T>>,
    ) -> Result<T> {
        let mut cause = String::new();
        for _ in 0..ATTEMPTS {
            sleep_until(self.next_write.get()).await;
            let outcome = send().await.map_err(api::failure_of);
            self.next_write.set(Instant::now() + SPACING);
            let lost = match outcome {
                Ok(result) => return Ok(result),
                Err(lost) => lost,
            };
            cause = failure::github(&lost);
            if lost.persistence != Persistence::Passing {
                return Err(Failed(lost).into());
            }
            sleep_until(self.next_write.get()).await;
            let found = look().await.with_context(|| {
                format!("{cause}, and whether the write arrived could not be told")
            })?;
            if let Some(result) = found {
                return Ok(result);
            }
        }
        Err(anyhow!(cause))
    }
}
