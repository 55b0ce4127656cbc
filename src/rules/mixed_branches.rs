use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use super::{remedy, sentences};
use crate::model::{BreachKind, Level, Topic, Witness};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "mixed-branches",
    level: Level::Warning,
    summary: "The filter admits several branches",
    explanation: "Whichever of the branches built last is deployed, so the image crosses between \
        them. An unanchored pattern is the usual cause: `main` also matches `fix-domain`. It is an \
        error where a change widens a filter from one branch to several, by `any` too, even while \
        the right branch happens to be newest. Branches that the policy allows together are not \
        reported.",
    remedy: "Anchor the pattern to one branch, or state every branch that may deploy in \
        `deploy-branches`.",
    sample: r"
 # Tags: main-1111111 fix-domain-2222222
 AIU/image-list: web=ghcr.io/acme/web
 AIU/web.update-strategy: newest-build
-AIU/web.allow-tags: regexp:main
+AIU/web.allow-tags: regexp:^main-
",
    topic: Topic::Filter,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject
        .certain()
        .filter(|subscription| subscription.strategy().ranks_every_tag())?;
    let filter = subscription.allow_tags()?;
    let consequence = sentences::consequence(subject);
    let raised = if let Some(only) = widened_from(subject) {
        let is_open = subject
            .breaches
            .iter()
            .any(|breach| breach.kind == BreachKind::Admits(Witness::AnyBranch));
        let [now, _] = subject.admitted?;
        let branches = if is_open {
            "any branch".to_owned()
        } else {
            sentences::branches(now)
        };
        Raised::new(
            &filter.at,
            format!(
                "This change widens the filter from {} to {branches}.{consequence}",
                code(only)
            ),
        )
        .level(Level::Error)
    } else {
        let branches = mixed_today(subject).filter(|_| !subscription.selector.filter.is_open())?;
        Raised::new(
            &filter.at,
            format!(
                "{} admits {branches}, so whichever built last wins.{consequence}",
                code(&filter.value)
            ),
        )
        .detail(branches)
    };
    Some(
        raised
            .exposure(subject.exposure_by_filter())
            .remedy(remedy::better_filter(subject)),
    )
}

/// The one branch that the base admitted, where the change lets in a forbidden one beside it.
pub fn widened_from<'a>(subject: &Subject<'a>) -> Option<&'a String> {
    let [now, before] = subject.admitted?;
    before
        .first()
        .filter(|_| subject.added_breach().is_some() && before.len() == 1 && now.len() > 1)
}

/// The branches of the candidates, if there are several that the policy does not allow together.
fn mixed_today(subject: &Subject<'_>) -> Option<String> {
    let evidence = subject.evidence()?;
    let branches = evidence
        .inventory
        .mixed_branches(evidence.selection.candidates())?;
    let policy = subject.subscription.policy.as_ref();
    let mut candidates = evidence.selection.candidates();
    (policy.is_none() || candidates.any(|tag| evidence.inventory.forbidden(tag, policy).is_some()))
        .then(|| sentences::branches(&branches))
}
