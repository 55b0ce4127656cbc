//! A report's figures for the Applications that share a policy.

use jiff::SignedDuration;

use super::policy::Policy;

#[derive(Debug)]
pub struct ScopeSummary {
    pub policy: Option<Policy>,
    pub applications: Vec<String>,
    pub period: Activity,
    /// `None` unless git's log covers it for every image that `period` counts.
    pub earlier: Option<Activity>,
    /// How many images count by their replay, since git does not hold their tags.
    pub replayed: usize,
}

#[derive(Debug, Default)]
pub struct Activity {
    pub deployments: usize,
    /// Summed over the images.
    pub time_forbidden: SignedDuration,
    /// From a build's push to the commit that wrote it.
    pub median_wait: Option<SignedDuration>,
}
