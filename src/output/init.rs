//! The files that `init` writes, and what it says of them.

use itertools::Itertools;
use toml::Value;

use crate::init::{Proposal, Scope, Selector};
use crate::model::{Analysis, Level, Policy, family};
use crate::text::wording::{code, count, series};

/// A release build is told the repository that it is published from.
const REPOSITORY: Option<&str> = option_env!("WOULD_DEPLOY_REPOSITORY");
const PLACEHOLDER: &str = "OWNER/would-deploy";

pub fn workflow() -> String {
    include_str!("../../examples/workflows/check.yml")
        .replace(PLACEHOLDER, REPOSITORY.unwrap_or(PLACEHOLDER))
}

/// What is left for a person to fill in.
pub fn workflow_step() -> Option<&'static str> {
    REPOSITORY
        .is_none()
        .then_some("In the workflow, replace `OWNER` with the account that hosts would-deploy.")
}

pub fn caution(proposal: &Proposal) -> Option<&'static str> {
    (!proposal.scopes.is_empty()).then_some(
        "Its scopes allow what your filters admit today, right or wrong. Remove any branch that \
         must not deploy.",
    )
}

pub fn configuration(proposal: &Proposal) -> String {
    let mut text = format!(
        "#:schema https://raw.githubusercontent.com/{}/v{}/schemas/would-deploy.schema.json\n\n",
        REPOSITORY.unwrap_or(PLACEHOLDER),
        env!("CARGO_PKG_VERSION")
    );
    text += "# The branches whose builds may deploy, wherever no scope below says otherwise.\n";
    text += &branches(&proposal.usual);
    if !proposal.fetch.is_empty() {
        text += "\n# With these downloaded, each update can be followed to its workload.\n# fetch \
                 = [\n";
        text.extend(
            proposal
                .fetch
                .iter()
                .map(|address| format!("#   {},\n", Value::from(address.as_str()))),
        );
        text += "# ]\n";
    }
    // Neighbours that differ only in a value share a scope.
    let runs = proposal
        .scopes
        .chunk_by(|a, b| a.policy == b.policy && key(a) == key(b) && key(a) != "labels");
    text.extend(runs.map(|run| {
        format!(
            "\n[[scope]]\n{} = {}\n{}",
            key(&run[0]),
            values(run),
            branches(&run[0].policy)
        )
    }));
    text
}

fn key(scope: &Scope) -> &'static str {
    match scope.selector {
        Selector::Label(..) => "labels",
        Selector::Namespace(_) => "namespaces",
        Selector::Affix(_) | Selector::Name(_) => "applications",
        Selector::Folder(_) | Selector::File(_) => "paths",
    }
}

fn values(run: &[Scope]) -> Value {
    let mut texts = Vec::new();
    for scope in run {
        match &scope.selector {
            Selector::Label(key, value) => {
                return Value::Table([(key.clone(), value.as_str().into())].into_iter().collect());
            }
            Selector::Namespace(text)
            | Selector::Affix(text)
            | Selector::Name(text)
            | Selector::Folder(text)
            | Selector::File(text) => texts.push(text.as_str()),
        }
    }
    texts.into()
}

fn branches(policy: &Policy) -> String {
    let has_releases = policy
        .branches
        .iter()
        .any(|branch| branch == family::VERSION);
    let comment = if has_releases {
        " # version: releases, such as v1.2.3"
    } else {
        ""
    };
    format!(
        "deploy-branches = {}{comment}\n",
        Value::from(policy.branches.clone())
    )
}

/// `analysis` is a check under the new configuration.
pub fn outcome(analysis: &Analysis) -> String {
    let all = analysis
        .subscriptions()
        .map(|subscription| &subscription.application)
        .chain(
            analysis
                .pinned
                .iter()
                .map(|build| &build.deployed.application),
        );
    let applications = count(
        all.unique_by(|application| application.id).count(),
        "Application",
    );
    let errors = analysis
        .new_findings()
        .filter(|finding| finding.level == Level::Error);
    match errors
        .filter_map(|finding| finding.application.as_ref())
        .unique()
        .collect_vec()
    {
        failing if failing.is_empty() => {
            format!("Under it, 0 of {applications} would fail `would-deploy check`.")
        }
        failing => format!(
            "Under it, {} of {applications} would fail: {}. `would-deploy check` says why. A pull \
             request fails only for what it adds.",
            failing.len(),
            series(failing.iter().map(code), "and")
        ),
    }
}
