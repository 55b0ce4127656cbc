//! A configuration to start from, made of the branches that the filters already admit.

mod branches;
mod scopes;

use std::collections::BTreeSet;

use itertools::Itertools;
pub use scopes::{Scope, Selector};

use crate::config::plain_address;
use crate::model::{Analysis, Outcome, Policy, RenderFailure, UnknownCause};
use crate::repo::Identity;

pub struct Proposal {
    pub usual: Policy,
    /// The first that covers an Application holds.
    pub scopes: Vec<Scope>,
    /// What would have to be downloaded to make every delivery known.
    pub fetch: BTreeSet<String>,
}

pub fn propose(analysis: &Analysis, identity: &Identity) -> Option<Proposal> {
    let followed = branches::by_application(analysis);
    let usual = Policy::new(&[branches::strictest(analysis, &followed)])?;
    Some(Proposal {
        scopes: scopes::set_apart(&followed, &usual),
        usual,
        fetch: downloads(analysis, identity),
    })
}

fn downloads(analysis: &Analysis, identity: &Identity) -> BTreeSet<String> {
    let needed = analysis.assessments.iter().flat_map(|assessment| {
        let Outcome::Unknown(UnknownCause::Render(failure)) = &assessment.delivery.outcome else {
            return Vec::new();
        };
        let sources = assessment.subscription.application.sources.iter();
        let elsewhere =
            sources.filter(|source| source.is_packaged() || !identity.is_url(source.url()));
        let mut addresses = elsewhere
            .map(|source| match source.chart() {
                Some(chart) if !source.url().starts_with("http") => format!(
                    "oci://{}/{chart}",
                    source
                        .url()
                        .trim_start_matches("oci://")
                        .trim_end_matches('/')
                ),
                _ => source.url().to_owned(),
            })
            .collect_vec();
        if let RenderFailure::NeedsDownload(address) | RenderFailure::MissingDependency(address) =
            failure
            && address.contains("://")
        {
            addresses.push(address.clone());
        }
        addresses
    });
    needed
        .filter_map(|address| plain_address(&address))
        .collect()
}
