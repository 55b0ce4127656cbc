use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{Level, State, Topic};
use crate::text::wording::{code, moment};

pub static RULE: Rule = Rule {
    id: "stalled",
    level: Level::Warning,
    summary: "The pick has not arrived",
    explanation: "The pick was pushed over an hour ago, and git or the cluster still shows another \
        tag. The controller may be down, or unable to read the registry or to push. Raised only by \
        `status` and `report`.",
    remedy: "Read the controller's log for this Application.",
    sample: r"
 # Run: would-deploy status
 # Tags: 1.0.0 1.1.0
 AIU/image-list: web=ghcr.io/acme/web
 AIU/write-back-method: git
 AIU/write-back-target: helmvalues:values.yaml
 AIU/web.helm.image-name: image.repository
 AIU/web.helm.image-tag: image.tag
 # File: charts/web/values.yaml
 image:
   repository: ghcr.io/acme/web
-  tag: 1.0.0
+  tag: 1.1.0
",
    topic: Topic::Operation,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let winner = subject
        .forecast
        .pick
        .winner()
        .filter(|_| subject.state == Some(State::Stalled))?;
    let behind = subject
        .assessment
        .current_tags()
        .into_iter()
        .find(|tag| **tag != *winner.tag);
    let behind = behind.map_or("an earlier build".to_owned(), code);
    let message = format!(
        "{} was pushed on {}, and {} is still on {behind}.",
        code(&winner.tag),
        moment(winner.pushed?),
        subject.name()
    );
    let raised = Raised::new(subscription.at(), message);
    let awaits_merge = subscription
        .destination
        .as_ref()
        .is_some_and(|to| to.awaits_merge);
    Some(if awaits_merge {
        raised.remedy("Merge the controller's branch or, if there is none, read its log.")
    } else {
        raised
    })
}
