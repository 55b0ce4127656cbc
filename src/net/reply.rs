//! A reply read to its end, and what its status says about trying again.

use std::error::Error;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::secret::Secret;
use crate::model::{Answer, NetCause, NetFailure, Persistence};
use crate::text::wording::pattern;

const LARGEST_REPLY: usize = 16 << 20;
/// GitHub's advice where a secondary limit names no time.
const SECONDARY_LIMIT_WAIT: Duration = Duration::from_secs(60);

/// GHCR gives its wait in the message, as a Go duration.
static WAIT_IN_MESSAGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"retry-after: ([0-9.]+)(ns|µs|us|ms|s)"));
static NEXT_LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r#"<([^>]*)>[^<]*?rel="?next\b"#));

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// Keeps only the innermost cause, since the outer ones quote URLs, which may be signed.
pub fn transport_failure(error: &(dyn Error + 'static)) -> NetFailure {
    let causes = std::iter::successors(Some(error), |error| (*error).source());
    let innermost = causes.last().unwrap_or(error).to_string();
    let without_url = innermost.split(" for url").next().unwrap_or("");
    let cause = without_url.lines().next().unwrap_or("").to_owned();
    if cause.contains("certificate") {
        NetFailure::lasting(NetCause::Transport(cause))
    } else {
        NetFailure::passing(NetCause::Transport(cause))
    }
}

impl Reply {
    /// Sends the request. A status that invites another try is a failure, and no error that the
    /// server sends back keeps any of the `secrets`.
    pub async fn to(
        request: reqwest::RequestBuilder,
        secrets: &[&Secret],
    ) -> Result<Self, NetFailure> {
        let (client, request) = request.build_split();
        let request = request.map_err(|error| transport_failure(&error))?;
        // The query is left out of the log, since it may be a signature.
        let (url, started) = (request.url(), Instant::now());
        let logged = format!(
            "{} {}{}",
            request.method(),
            url.host_str().unwrap_or(""),
            url.path()
        );

        let mut reply = Self::read(client.execute(request).await)
            .await
            .inspect_err(|failure| {
                tracing::info!("{logged}: {failure} after {:.0?}", started.elapsed());
            })?;
        tracing::info!(
            "{logged}: {} in {:.0?}",
            reply.status.as_u16(),
            started.elapsed()
        );
        if !reply.status.is_success() {
            let text = String::from_utf8_lossy(&reply.body).into_owned();
            reply.body = secrets
                .iter()
                .fold(text, |text, secret| secret.removed_from(&text))
                .into();
        }
        reply.invitation_to_retry().map_or(Ok(reply), Err)
    }

    async fn read(response: reqwest::Result<reqwest::Response>) -> Result<Self, NetFailure> {
        let response: http::Response<_> =
            response.map_err(|error| transport_failure(&error))?.into();
        let (head, body) = response.into_parts();
        match Limited::new(body, LARGEST_REPLY).collect().await {
            Ok(body) => Ok(Self {
                status: head.status,
                headers: head.headers,
                body: body.to_bytes(),
            }),
            Err(error) if error.is::<LengthLimitError>() => {
                Err(NetFailure::lasting(NetCause::TooLarge {
                    limit_mib: LARGEST_REPLY >> 20,
                }))
            }
            Err(error) => Err(transport_failure(&*error)),
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn next_link(&self) -> Option<&str> {
        let mut values = self
            .headers
            .get_all("link")
            .into_iter()
            .filter_map(|value| value.to_str().ok());
        values.find_map(|value| Some(NEXT_LINK.captures(value)?.get(1)?.as_str()))
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, NetFailure> {
        serde_json::from_slice(&self.body).map_err(|error| {
            NetFailure::lasting(NetCause::Malformed {
                line: error.line(),
                column: error.column(),
            })
        })
    }

    /// Without a declared length, a body cut short shows only as JSON that ends early.
    pub fn whole_json(self) -> Result<Self, NetFailure> {
        let ends_early =
            || serde_json::from_slice::<IgnoredAny>(&self.body).is_err_and(|error| error.is_eof());
        if self.status == StatusCode::OK && ends_early() {
            return Err(NetFailure::passing(NetCause::CutShort));
        }
        Ok(self)
    }

    /// The status, with the server's own words.
    pub fn answer(&self) -> Answer {
        let json: Value = self.json().unwrap_or_default();
        let text = String::from_utf8_lossy(&self.body);
        let message = json["message"]
            .as_str()
            .or(json["errors"][0]["message"].as_str())
            .or(text.lines().next());
        Answer {
            status: self.status.as_u16(),
            message: message.unwrap_or("").to_owned(),
        }
    }

    fn invitation_to_retry(&self) -> Option<NetFailure> {
        if !matches!(self.status.as_u16(), 403 | 408 | 429 | 500..) {
            return None;
        }
        let answer = self.answer();
        let message = answer.message.to_lowercase();
        let secondary = message
            .contains("secondary rate limit")
            .then_some(SECONDARY_LIMIT_WAIT);
        let wait = self
            .retry_after()
            .or(self.quota_reset())
            .or(wait_in(&message))
            .or(secondary);
        let persistence = match answer.status {
            403 if wait.is_none() && !self.is_quota_spent() && !message.contains("rate limit") => {
                return None;
            }
            403 | 429 => Persistence::Throttled,
            _ => Persistence::Passing,
        };
        Some(NetFailure {
            cause: NetCause::Answered(answer),
            persistence,
            wait,
        })
    }

    fn is_quota_spent(&self) -> bool {
        self.header("x-ratelimit-remaining") == Some("0")
    }

    fn quota_reset(&self) -> Option<Duration> {
        let second = self
            .header("x-ratelimit-reset")
            .filter(|_| self.is_quota_spent())?;
        until(Timestamp::from_second(second.parse().ok()?).ok()?)
    }

    /// It is a number of seconds, or a date.
    fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?;
        match value.parse() {
            Ok(seconds) => Some(Duration::from_secs(seconds)),
            Err(_) => until(jiff::fmt::rfc2822::parse(value).ok()?.timestamp()),
        }
    }
}

fn until(time: Timestamp) -> Option<Duration> {
    Timestamp::now()
        .duration_until(time)
        .max(SignedDuration::ZERO)
        .try_into()
        .ok()
}

fn wait_in(message: &str) -> Option<Duration> {
    let parts = WAIT_IN_MESSAGE.captures(message)?;
    let unit = match &parts[2] {
        "s" => 1.0,
        "ms" => 1e-3,
        "ns" => 1e-9,
        _ => 1e-6,
    };
    Duration::try_from_secs_f64(parts[1].parse::<f64>().ok()? * unit).ok()
}
