use std::collections::BTreeSet;

use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use super::write_settings;
use crate::model::{Level, Setting, Topic};
use crate::text::wording::{code, series};

pub static RULE: Rule = Rule {
    id: "write-reaches-others",
    level: Level::Error,
    summary: "The update also changes another Application",
    explanation: "The file that is written is also read by an Application that does not track the \
        image with the same settings, as when one environment writes into a shared base. It is a \
        warning where the two do choose alike.",
    remedy: "Write to a file that only this Application loads.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web
 AIU/write-back-method: git
-AIU/write-back-target: helmvalues:values.yaml
-AIU/web.helm.image-name: image.repository
-AIU/web.helm.image-tag: image.tag
 # File: apps/staging.yaml
 apiVersion: argoproj.io/v1alpha1
 kind: Application
 metadata: {name: staging, namespace: argocd}
 spec:
   source:
     repoURL: https://github.com/acme/deploy
     targetRevision: main
     path: charts/web
",
    topic: Topic::SharedWrite,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let (subscription, all) = (subject.subscription, &subject.delivery.bystanders);
    let all_agree = all.iter().all(|other| other.agrees);
    let named: BTreeSet<String> = all
        .iter()
        .filter(|other| all_agree || !other.agrees)
        .map(|other| code(&other.application.name))
        .collect();
    named.first()?;
    let message = format!(
        "An update of {} goes to {}, and so also changes {}.",
        code(subscription.name()),
        code(&subscription.destination.as_ref()?.file),
        series(named.iter().cloned(), "and")
    );
    let raised = Raised::new(
        write_settings::line(subscription, &[Setting::Target, Setting::Method]),
        message,
    );
    let raised = if subject.delivery.outcome.is_broken() {
        raised
    } else {
        write_settings::corrected(raised, subject)
    };
    Some(Raised {
        extent: named.len(),
        ..raised.level(all_agree.then_some(Level::Warning))
    })
}
