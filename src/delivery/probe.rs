//! Made-up tags. The output is searched for one, and not compared as a whole, so a chart's random
//! values, times and checksums never count as a change.

use crate::model::{Strategy, Subscription, family};
use crate::render::objects::PROBE_MARK;

/// How many probes can be told apart in one render.
pub const MOST_AT_ONCE: usize = 1000;

#[derive(Debug, Clone)]
pub struct Probe {
    pub tag: String,
    /// The part that no other probe has.
    pub mark: String,
}

impl Probe {
    /// It is shaped like `live`, the tag that runs, since charts compare versions and schemas check patterns.
    pub fn new(subscription: &Subscription, live: Option<&str>, number: usize) -> Self {
        let mark = format!("{PROBE_MARK}{:03}", number % MOST_AT_ONCE);
        let live = live.unwrap_or("");
        let last_stamp = family::tokens(live)
            .filter(|(_, token)| family::is_hash(token) || token.parse::<u64>().is_ok())
            .last();
        let tag = match (subscription.strategy(), last_stamp) {
            (Strategy::Digest, _) => format!(
                "{}@sha256:{mark:a<64}",
                subscription.constraint().unwrap_or("latest")
            ),
            (_, Some((start, stamp))) => {
                let width = if stamp.len() > 20 { stamp.len() } else { 0 };
                format!(
                    "{}{mark:a<width$}{}",
                    &live[..start],
                    &live[start + stamp.len()..]
                )
            }
            (Strategy::Semver, None) => format!("1.0.{mark}"),
            (_, None) => format!("build-{mark}"),
        };
        Self { tag, mark }
    }
}
