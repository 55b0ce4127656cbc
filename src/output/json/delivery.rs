use serde::Serialize;

use crate::model::{self, Assessment};
use crate::output::delivery::reason;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Delivery<'a> {
    status: &'static str,
    reason: Option<String>,
    write: Write<'a>,
    workloads: Vec<Workload<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Write<'a> {
    method: &'static str,
    file: Option<&'a str>,
    branch: Option<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Workload<'a> {
    application: &'a str,
    kind: &'a str,
    name: &'a str,
    container: Option<&'a str>,
    before: Option<&'a str>,
    after: Option<String>,
}

impl<'a> From<&'a Assessment> for Delivery<'a> {
    fn from(assessment: &'a Assessment) -> Self {
        let Assessment {
            subscription,
            delivery,
            ..
        } = assessment;
        let to = subscription.destination.as_ref();
        let workload = |changed: &'a model::Workload| Workload {
            application: &changed.application,
            kind: &changed.kind,
            name: &changed.name,
            container: changed.container.as_deref(),
            before: changed.before.as_deref(),
            after: assessment.after(changed),
        };
        Self {
            status: delivery.outcome.name(),
            reason: reason(&delivery.outcome),
            write: Write {
                method: if subscription.write.back.is_git() {
                    "git"
                } else {
                    "argocd"
                },
                file: to.map(|to| to.file.as_str()),
                branch: to.map(|to| {
                    if to.branch.is_empty() {
                        "HEAD"
                    } else {
                        &to.branch
                    }
                }),
            },
            workloads: delivery.workloads.iter().map(workload).collect(),
        }
    }
}
