use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{Level, ProblemKind, SettingProblem, Topic};
use crate::text::Location;
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "unquoted-number",
    level: Level::Warning,
    summary: "A tag is read as a number",
    explanation: "To Helm and Kubernetes an unquoted `1.10` is the number 1.1, so another tag runs \
        than the one written.",
    remedy: "Put the value in quotes.",
    sample: r#"
 AIU/image-list: web=ghcr.io/acme/web
 AIU/write-back-method: git
 AIU/write-back-target: helmvalues:values.yaml
 AIU/web.helm.image-name: image.repository
 AIU/web.helm.image-tag: image.tag
 # File: charts/web/values.yaml
 image:
   repository: ghcr.io/acme/web
-  tag: 1.10
+  tag: "1.10"
"#,
    topic: Topic::Current,
    role: Role::Independent,
    checks: &[
        Check::Subscription(in_current_tag),
        Check::Problem(in_setting),
    ],
};

fn raise(at: &Location, written: &str, number: &str) -> Raised {
    let message = format!(
        "Without quotes, {} is the number {}.",
        code(written),
        code(number)
    );
    Raised::new(at, message)
        .remedy(format!("Quote it: {}.", code(format!("\"{written}\""))))
        .detail(written)
}

fn in_current_tag(subject: &Subject<'_>) -> Option<Raised> {
    let current = subject.subscription.current.as_ref()?;
    Some(raise(
        &current.at,
        current.miswritten.as_ref()?,
        current.tag.as_ref()?,
    ))
}

fn in_setting(problem: &SettingProblem) -> Option<Raised> {
    let ProblemKind::UnquotedNumber { written, number } = &problem.kind else {
        return None;
    };
    Some(raise(&problem.at, written, number))
}
