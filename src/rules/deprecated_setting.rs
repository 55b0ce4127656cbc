use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{Level, ProblemKind, SettingProblem, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "deprecated-setting",
    level: Level::Notice,
    summary: "An old name that still works",
    explanation: "The strategies `latest` and `name` are now `newest-build` and `alphabetical`. \
        `tag-match` is now `allow-tags`, and 1.x does not read it.",
    remedy: "Use the current name.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web
-AIU/web.update-strategy: latest
+AIU/web.update-strategy: newest-build
 AIU/web.allow-tags: regexp:^main-
",
    topic: Topic::Setup,
    role: Role::Independent,
    checks: &[Check::Subscription(old_strategy), Check::Problem(tag_match)],
};

fn old_strategy(subject: &Subject<'_>) -> Option<Raised> {
    let strategy = subject.subscription.strategy();
    let written = subject
        .subscription
        .settings
        .strategy
        .as_ref()
        .filter(|_| subject.subscription.behaviour().knows_new_strategy_names)?;
    if !written
        .value
        .as_str()
        .eq_ignore_ascii_case(strategy.old_name()?)
    {
        return None;
    }
    let name = code(strategy.name());
    let message = format!(
        "The strategy {} is now called {name}.",
        code(&written.value)
    );
    Some(Raised::new(&written.at, message).remedy(format!("Write {name}.")))
}

fn tag_match(problem: &SettingProblem) -> Option<Raised> {
    let ProblemKind::TagMatch = problem.kind else {
        return None;
    };
    let message = "`tag-match` is read only where there is no `allow-tags`, and not at all by 1.x.";
    Some(Raised::new(&problem.at, message).remedy("Rename it to `allow-tags`."))
}
