use std::collections::BTreeSet;

use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use super::{remedy, sentences};
use crate::model::{Evidence, Level, Policy, Standing, Strategy, Tag, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "wrong-branch",
    level: Level::Error,
    summary: "A branch outside the policy can deploy",
    explanation: "A policy is stated, and the pick, or a candidate among the recent versions, \
                  comes from another branch or from a pull request. A tag that names a branch \
                  comes from it; any other comes from every branch whose tag shares its digest. \
                  Failing that, the pick's provenance, labels and commit are asked. A policy is \
                  never guessed from names. Where a pick has no known branch, a notice says that \
                  it could not be checked.",
    remedy: "Narrow `allow-tags` to the branch that may deploy, or correct `deploy-branches`.",
    sample: r"
 # Run: would-deploy check --deploy-branch main
 # Tags: main-1111111 main-2222222 develop-9999999
 AIU/image-list: web=ghcr.io/acme/web
 AIU/web.update-strategy: newest-build
-AIU/web.allow-tags: regexp:^develop-
+AIU/web.allow-tags: regexp:^main-
",
    topic: Topic::Branch,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let policy = subscription.policy.as_ref()?;
    let evidence = subject.evidence()?;
    let pick = subject.forecast.pick.tag()?;
    let would_deploy = subject.would_deploy(pick);

    let standing = subject.standing(pick)?;
    let mut offenders = offenders(evidence, policy);
    if let Standing::Forbidden(branches) = standing.clone() {
        offenders.insert(0, (pick, branches));
    }
    let Some((first, its_branches)) = offenders.first() else {
        if standing != Standing::Unknown {
            return None;
        }
        let message = format!(
            "{would_deploy}, whose branch is not known, so the policy ({policy}) could not be \
             checked."
        );
        let remedy =
            "Tag each build with its branch too, or describe the scheme in a `[[family]]`.";
        return Some(
            Raised::new(subscription.filter_at(), message)
                .title("The pick's branch could not be told")
                .level(Level::Notice)
                .remedy(remedy),
        );
    };

    let from = sentences::origin(its_branches);
    let message = if *first == pick {
        format!("{would_deploy}, which comes from {from}; only {policy} may deploy.")
    } else {
        format!(
            "{would_deploy} today, but {} from {from} also competes; only {policy} may deploy.",
            code(first)
        )
    };
    let all_branches: BTreeSet<&String> = offenders
        .iter()
        .flat_map(|(_, branches)| branches)
        .collect();
    let raised = Raised::new(subscription.filter_at(), message).detail(format!("{all_branches:?}"));
    if evidence.inventory.origin(first).is_none() {
        return Some(raised.remedy(format!(
            "No tag names its branch, so no filter can keep it out. Have CI push these tags only \
             from {policy}, or tag builds with their branch."
        )));
    }
    Some(match subscription.strategy() {
        Strategy::NewestBuild | Strategy::Alphabetical => {
            raised.remedy(remedy::better_filter(subject))
        }
        Strategy::Digest => raised.remedy(format!(
            "After the image's `:`, name a tag from {policy}, or correct `deploy-branches`."
        )),
        Strategy::Semver => raised,
    })
}

/// The recent candidates that the policy forbids, each with its branches.
fn offenders<'a>(evidence: &'a Evidence, policy: &Policy) -> Vec<(&'a str, BTreeSet<String>)> {
    let inventory = &evidence.inventory;
    let candidates: BTreeSet<&Tag> = evidence.selection.candidates().collect();
    let recent = inventory.recent.iter().flat_map(|recent| &recent.tags);
    let competing = recent
        .filter(|tag| candidates.contains(tag))
        .map(|tag| &**tag);
    let with_branches = |tag| Some((tag, inventory.forbidden(tag, Some(policy))?));
    competing.filter_map(with_branches).collect()
}
