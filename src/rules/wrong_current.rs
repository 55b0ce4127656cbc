use super::rule::{Check, Raised, Role, Rule};
use super::sentences;
use super::subject::{BuildSubject, Exposure};
use crate::model::{Certainty, Level, Standing, Topic, Upkeep};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "wrong-current",
    level: Level::Error,
    summary: "The current tag is from a branch outside the policy",
    explanation: "It is an error where the change sets the build, the cluster shows it, or nothing will \
        replace it, and a notice where an allowed pick is about to. It covers every container \
        that is set to one of your images, by tag or by digest, whether the controller tracks \
        the image or people promote it by hand. With a base and no policy, the branches that the \
        base admitted or ran stand in for one.",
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
    checks: &[Check::Build(check)],
};

fn check(subject: &BuildSubject<'_>) -> Option<Raised> {
    let (breach, deployed) = (subject.breach?, &subject.build.deployed);
    let current = &deployed.current;
    let runs = current.certainty == Certainty::Running;
    let message = format!(
        "{} {} {}, which comes from {}; {}.",
        subject.name(),
        if runs { "runs" } else { "is set to" },
        code(&breach.tag),
        sentences::origin(&breach.branches),
        sentences::limit(&breach.limit)
    );
    let tracker = subject
        .tracker
        .as_ref()
        .filter(|_| matches!(deployed.upkeep, Upkeep::Controller(_)));
    // A tag that only the cluster holds has no line, so the settings that let it in stand for it.
    let at = match tracker.map(|tracker| tracker.subscription) {
        Some(subscription) if current.at == *subscription.at() => subscription.filter_at(),
        _ => &current.at,
    };
    let lines_in_base = subject
        .build
        .before
        .iter()
        .map(|before| before.deployed.current.at.clone())
        .collect();
    let raised = Raised::new(at, message)
        .detail(&breach.tag)
        .exposure(Exposure {
            is_added: breach.is_new,
            lines_in_base,
        });
    let Some(tracker) = tracker.filter(|_| runs || !(subject.has_base && breach.is_new)) else {
        return Some(match breach.limit.stated() {
            Some(_) => raised,
            None => raised.title("The tag is from another branch").remedy(
                "If that is meant, state `deploy-branches` first, in a pull request of its own, \
                 or put `# would-deploy: ignore[wrong-current]` on the line.",
            ),
        });
    };
    let (pick, arrives) = (
        &tracker.forecast.pick,
        !tracker.delivery.outcome.is_broken(),
    );
    let replacement = pick
        .tag()
        .filter(|_| arrives && !matches!(tracker.standing_of_pick(), Some(Standing::Forbidden(_))));
    let stays = replacement.is_none()
        && (!arrives || pick.is_settled())
        && current.certainty > Certainty::Initial;
    let raised = match replacement {
        Some(pick) => raised.remedy(format!(
            "The controller is due to replace it with {}. If it has not, read its log.",
            code(pick)
        )),
        None if tracker.subscription.is_frozen() => raised.remedy(
            "Set a tag from a branch that may deploy. The image is frozen, so nothing else will.",
        ),
        None if !arrives => raised.remedy(
            "Set a tag from a branch that may deploy. The controller's own writes do not arrive.",
        ),
        None => raised.remedy(
            "Make `allow-tags` admit only branches that may deploy, and the controller will \
             replace it. Or set such a tag by hand.",
        ),
    };
    Some(raised.level((!runs && !stays).then_some(Level::Notice)))
}
