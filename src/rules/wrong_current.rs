use super::rule::{Check, Raised, Role, Rule};
use super::sentences;
use super::subject::Subject;
use crate::model::{Certainty, Level, Standing, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "wrong-current",
    level: Level::Error,
    summary: "The current tag is from a branch outside the policy",
    explanation: "It is an error where the change sets the tag, the cluster shows it, or nothing will \
        replace it, and a notice where an allowed pick is about to. It also covers Applications that \
        run a tracked image without tracking it, as in a promotion by hand.",
    remedy: "Set a tag from a branch that may deploy.",
    sample: r"
 # Run: would-deploy check --deploy-branch main
 AIU/image-list: web=ghcr.io/acme/web
 AIU/web.update-strategy: newest-build
 AIU/web.allow-tags: regexp:^main-
 AIU/write-back-method: git
 AIU/write-back-target: helmvalues:values.yaml
 AIU/web.helm.image-name: image.repository
 AIU/web.helm.image-tag: image.tag
 # File: charts/web/values.yaml
 image:
   repository: ghcr.io/acme/web
-  tag: develop-9999999 # was main-1111111
+  tag: main-2222222 # was main-1111111
",
    topic: Topic::Current,
    role: Role::Independent,
    checks: &[Check::Current(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let policy = subscription.policy.as_ref()?;
    let (tag, branches) = subscription
        .current_tags()
        .into_iter()
        .find_map(|tag| match subject.standing(tag)? {
            Standing::Forbidden(branches) => Some((tag, branches)),
            Standing::Allowed | Standing::Unknown => None,
        })?;
    let current = subscription
        .current
        .as_ref()
        .filter(|current| current.tag.as_deref() == Some(tag));
    let is_set = current.is_some() && subject.sets_current();
    let runs = current.is_none_or(|current| current.certainty == Certainty::Running);
    let verb = if runs { "runs" } else { "is set to" };
    let message = format!(
        "{} {verb} {}, which comes from {}; only {policy} may deploy.",
        subject.name(),
        code(tag),
        sentences::origin(&branches)
    );
    // A tag that only the cluster holds has no line, so the settings that let it in stand for it.
    let written_at = current
        .map(|current| &current.at)
        .filter(|at| *at != subscription.at());
    let raised = Raised::new(written_at.unwrap_or(subscription.filter_at()), message).detail(tag);

    let pick = &subject.forecast.pick;
    let arrives = subject.is_tracked && !subject.delivery.outcome.is_broken();
    let replacement = pick
        .tag()
        .filter(|tag| arrives && !matches!(subject.standing(tag), Some(Standing::Forbidden(_))));
    let stays = replacement.is_none()
        && (!arrives || pick.is_settled())
        && subscription.likely_current().is_some();
    let raised = match replacement {
        Some(pick) => raised.remedy(format!(
            "The controller is due to replace it with {}. If it has not, read its log.",
            code(pick)
        )),
        None if subject.is_tracked && !is_set => {
            raised.remedy("Repair this image's settings, so that the controller replaces it.")
        }
        None => raised,
    };
    Some(match (is_set, runs || stays) {
        (true, _) => raised.remedy(RULE.remedy),
        (false, true) => raised,
        (false, false) => raised.level(Level::Notice),
    })
}
