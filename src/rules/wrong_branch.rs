use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use super::{missing_allow_tags, mixed_branches, remedy, sentences};
use crate::model::{
    Breach, BreachKind, Level, Limit, Policy, Silence, SourceRepository, Standing, Strategy, Topic,
    Witness,
};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "wrong-branch",
    level: Level::Error,
    summary: "A branch outside the policy can deploy",
    explanation: "The pick comes from a branch that the policy does not list, or a tag from such a branch \
        would compete, whether or not one has been pushed. The filter is tried on the package's \
        tags, and on tags made up for each known branch and for one that nobody has heard of, so \
        this works offline too. With a base and no policy, the branches that the base admitted \
        or ran stand in for one. Where a pick has no known branch, a notice says that it could \
        not be checked.",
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
    let Some(breach) = subject.breaches.first() else {
        return unknown_origin(subject);
    };
    let subscription = subject.subscription;
    let limit = sentences::limit(&breach.limit);
    let message = if breach.application.id == subscription.application.id {
        format!("{}; {limit}.", evidence(subject, breach))
    } else {
        format!(
            "{}. Its write also reaches {}, where {limit}.",
            evidence(subject, breach),
            code(&breach.application.name)
        )
    };
    let raised = Raised::new(subscription.filter_at(), message)
        .exposure(subject.exposure(breach.is_new))
        .detail(format!("{:?}", breach.branches));
    let same_fault = match subscription.selector.filter.is_open() {
        true => Some(missing_allow_tags::RULE.id),
        false => mixed_branches::widened_from(subject).map(|_| mixed_branches::RULE.id),
    };
    let is_pushed = |breach: &Breach| {
        matches!(
            breach.kind,
            BreachKind::Arrives | BreachKind::Admits(Witness::Pushed)
        )
    };
    Some(match &breach.limit {
        Limit::Stated(_) if breach.application.id != subscription.application.id => raised
            .remedy("Write to a file that only this Application loads, or narrow `allow-tags`."),
        // A comment such as "only main pushes here" holds until another branch does push.
        Limit::Stated(policy) => Raised {
            silenced_with: same_fault.filter(|_| !subject.breaches.iter().any(is_pushed)),
            ..raised.remedy(remedy(subject, breach, policy))
        },
        // With no policy, these two rules say the same, and users have set their levels and comments for it.
        Limit::AsBefore(_) => Raised {
            on_behalf_of: same_fault,
            ..raised
                .title("Another branch can now deploy")
                .remedy(sentences::WITHOUT_POLICY)
        },
    })
}

fn evidence(subject: &Subject<'_>, breach: &Breach) -> String {
    let (name, tag, from) = (
        subject.name(),
        code(&breach.tag),
        sentences::origin(&breach.branches),
    );
    match (breach.kind, subject.forecast.pick.tag()) {
        (BreachKind::Arrives | BreachKind::Runs, _) => format!(
            "{}, which comes from {from}",
            subject.would_deploy(&breach.tag)
        ),
        (BreachKind::Admits(Witness::Pushed), Some(pick)) if pick == breach.tag => {
            format!("{}, which comes from {from}", subject.would_deploy(pick))
        }
        (BreachKind::Admits(Witness::Pushed), Some(pick)) => format!(
            "{} today, but {tag} from {from} also competes",
            subject.would_deploy(pick)
        ),
        (BreachKind::Admits(Witness::AnyBranch), _) => {
            format!("{name} admits any branch: even {tag} would compete")
        }
        (BreachKind::Admits(_), _) => format!("{name} admits {from}: {tag} would compete"),
    }
}

fn remedy(subject: &Subject<'_>, breach: &Breach, policy: &Policy) -> String {
    let is_unnamed = breach.kind == BreachKind::Arrives
        && subject
            .evidence()
            .is_some_and(|evidence| evidence.inventory.origin(&breach.tag).is_none());
    match subject.subscription.strategy() {
        _ if is_unnamed => format!(
            "No tag names its branch, so no filter can keep it out. Have CI push these tags only \
             from {policy}, or tag builds with their branch."
        ),
        Strategy::NewestBuild | Strategy::Alphabetical => remedy::better_filter(subject),
        Strategy::Digest => format!(
            "After the image's `:`, name a tag from {policy}, or correct `deploy-branches`."
        ),
        Strategy::Semver => RULE.remedy.to_owned(),
    }
}

fn unknown_origin(subject: &Subject<'_>) -> Option<Raised> {
    (subject.standing_of_pick()? == Standing::Unknown).then_some(())?;
    let message = format!(
        "{}, whose branch is not known, so the policy ({}) could not be checked.",
        subject.would_deploy(subject.forecast.pick.tag()?),
        subject.subscription.policy.as_ref()?
    );
    let remedy = match &subject.forecast.source {
        Some(SourceRepository {
            name,
            silence: Some(Silence::Refused),
        }) => format!(
            "GitHub would not say which branches of {} hold its commit. Set `SOURCE_TOKEN`, or \
             the Action's `source-token`, to a token that reads that repository's contents.",
            code(name)
        ),
        _ => "Tag each build with its branch too, or describe the scheme in a `[[family]]`."
            .to_owned(),
    };
    Some(
        Raised::new(subject.subscription.filter_at(), message)
            .title("The pick's branch could not be told")
            .level(Level::Notice)
            .remedy(remedy),
    )
}
