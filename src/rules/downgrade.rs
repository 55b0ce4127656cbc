use super::rule::{Check, Raised, Role, Rule};
use super::sentences;
use super::subject::Subject;
use crate::model::{Evidence, Level, Strategy, Subscription, Topic, Winner, family};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "downgrade",
    level: Level::Warning,
    summary: "The pick is older than what runs",
    explanation: "The controller writes any pick that differs from the running tag, so it undoes a \
        hotfix outside the filter and replaces a digest pin. It is a notice where the current tag \
        comes from a branch that the filter excludes, since that is a repaired filter at work.",
    remedy: "Make the settings admit the current tag, or take the image off the list while it is \
        pinned.",
    sample: r"
 # Tags: 1.0.0 1.1.0
-AIU/image-list: web=ghcr.io/acme/web:1.0.x
+AIU/image-list: web=ghcr.io/acme/web:1.x
 AIU/write-back-method: git
 AIU/write-back-target: helmvalues:values.yaml
 AIU/web.helm.image-name: image.repository
 AIU/web.helm.image-tag: image.tag
 # File: charts/web/values.yaml
 image:
   repository: ghcr.io/acme/web
   tag: 1.1.0
",
    topic: Topic::Ranking,
    role: Role::Independent,
    checks: &[
        Check::Subscription(replaced_pin),
        Check::Subscription(older_pick),
    ],
};

fn replaced_pin(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let digest = subscription.likely_current()?.digest.as_ref()?;
    let pick = subject
        .forecast
        .pick
        .tag()
        .filter(|_| subscription.strategy() != Strategy::Digest)?;
    let message = format!(
        "{} is pinned to {}, and the controller would replace the pin with {}.",
        subject.name(),
        code(digest),
        code(pick)
    );
    let remedy = "Use the `digest` strategy, or take the image off the list while it is pinned.";
    Some(
        Raised::new(subscription.strategy_at(), message)
            .title("The controller would replace a pinned digest")
            .detail(digest)
            .remedy(remedy),
    )
}

fn older_pick(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let evidence = subject.evidence()?;
    let winner = subject.forecast.pick.winner()?;
    // Under the default method git's tag is only a start, unless the change is what sets it.
    let is_set = subject
        .before
        .is_some_and(|before| before.subscription.current_tag() != subscription.current_tag());
    let current = subscription
        .likely_current()
        .or(subscription.current.as_ref().filter(|_| is_set))
        .filter(|current| current.digest.is_none())?
        .tag
        .as_deref()?;
    let is_same_build = evidence.inventory.names_of(&winner.tag).contains(&current);
    if is_same_build || !is_older(subscription, evidence, winner, current)? {
        return None;
    }

    let goes_back = format!("{} would go back from {} to", subject.name(), code(current));
    let pick = code(&winner.tag);
    let branches = evidence.inventory.branches(current);
    let is_of_those = |tag: &str| !evidence.inventory.branches(tag).is_disjoint(&branches);
    let is_branch_excluded = !branches.is_empty()
        && !subscription.selector.filter.admits(current)
        && !evidence.selection.candidates().any(|tag| is_of_those(tag));
    let raised = if is_branch_excluded {
        let message = format!(
            "{goes_back} {pick}, because the filter excludes {}.",
            sentences::branches(&branches)
        );
        Raised::new(subscription.filter_at(), message)
            .level(Level::Notice)
            .remedy("Nothing to do, if that branch should never have deployed.")
    } else {
        let loss = evidence.selection.loss_of(current);
        let why = loss
            .map(|loss| format!(" {} {loss}.", code(current)))
            .unwrap_or_default();
        Raised::new(
            subscription.filter_at(),
            format!("{goes_back} the older {pick}.{why}"),
        )
    };
    Some(raised.detail(current))
}

/// `None` where the two cannot be compared.
fn is_older(
    subscription: &Subscription,
    evidence: &Evidence,
    winner: &Winner,
    current: &str,
) -> Option<bool> {
    let (selector, inventory) = (&subscription.selector, &evidence.inventory);
    Some(match selector.strategy {
        Strategy::Semver if inventory.is_kind(current, family::Kind::Hash) => return None,
        Strategy::Semver => selector.version_of(&winner.tag)? < selector.version_of(current)?,
        Strategy::NewestBuild => winner.built? < evidence.current_built?,
        Strategy::Alphabetical => match (winner.pushed, inventory.pushed(current)) {
            (Some(pick), Some(current)) => pick < current,
            _ => inventory.contains(current) && *winner.tag < *current,
        },
        Strategy::Digest => return None,
    })
}
