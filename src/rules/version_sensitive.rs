use super::rule::{Check, Raised, Role, Rule};
use super::sentences::tag_or_nothing;
use super::subject::Subject;
use crate::model::{Level, Topic};

pub static RULE: Rule = Rule {
    id: "version-sensitive",
    level: Level::Notice,
    summary: "Another controller version would pick otherwise",
    explanation: "Under semver, releases differ on leading zeros, on prereleases and on a running \
        tag that is no version. The pick shown is for the stated, detected or assumed version; an \
        upgrade would change it.",
    remedy: "State the version with `controller-version`, and before an upgrade add a constraint \
        that settles the matter.",
    sample: r"
 # Tags: 1.0.0 1.1.0-rc1
-AIU/image-list: web=ghcr.io/acme/web
+AIU/image-list: web=ghcr.io/acme/web:1.x
",
    topic: Topic::Setup,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let (release, other_pick) = subject.evidence()?.other_release.as_ref()?;
    let message = format!(
        "For {}, controller {} picks {}, but {release} would pick {}.",
        subject.name(),
        subject.subscription.controller(),
        tag_or_nothing(subject.forecast.pick.tag()),
        tag_or_nothing(other_pick.as_deref())
    );
    Some(Raised::new(subject.subscription.at(), message))
}
