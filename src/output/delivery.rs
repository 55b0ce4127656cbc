//! Words a delivery.

use crate::model::{
    Absence, Assessment, Outcome, RenderFailure, SourceType, Subscription, UnknownCause, Workload,
    WriteFailure,
};
use crate::text::wording::code;

/// Why it does not arrive, or cannot be told, with the step that would make it known.
pub fn reason(outcome: &Outcome) -> Option<String> {
    Some(match outcome {
        Outcome::Reaches | Outcome::Skipped => return None,
        Outcome::NotLive(_) => "the Application does not run this image".into(),
        Outcome::NoEffect(_) => "the write changes nothing".into(),
        Outcome::Breaks(_) => "the write breaks the image".into(),
        Outcome::Fails(WriteFailure::Skipped) => "the controller skips the image".into(),
        Outcome::Fails(_) => "the write fails".into(),
        Outcome::Unknown(cause) => unknown_cause(cause),
    })
}

pub fn unknown_cause(cause: &UnknownCause) -> String {
    match cause {
        UnknownCause::Render(RenderFailure::NotInstalled(program)) => {
            format!("`{program}` is not installed. Install it.")
        }
        UnknownCause::Render(RenderFailure::Absent(Absence::Repository(url))) => {
            format!(
                "the source is in {}. Add it to `fetch`, or pass its checkout as `--source URL=DIR`.",
                code(url)
            )
        }
        UnknownCause::Render(
            cause @ (RenderFailure::Plugin
            | RenderFailure::Unsupported(_)
            | RenderFailure::Templated),
        ) => {
            format!("{}. `status --running` shows what arrives.", cause)
        }
        UnknownCause::Render(cause) => format!("{}.", cause),
        UnknownCause::NoSource => "the Application's source is not here. Pipe the Application to \
                            `would-deploy check -`."
            .into(),
        UnknownCause::Templated => "part of it is filled in only on deployment. Pipe the rendered \
                             Application to `would-deploy check -`."
            .into(),
        UnknownCause::SourceType => {
            "a write to this type of source is not followed. `status --running` shows what arrives."
                .into()
        }
        UnknownCause::OldRelease => {
            "before 0.16.0, a write to a values file or to one of several sources is not followed."
                .into()
        }
        UnknownCause::Renamed(url) => format!(
            "the source is in {}. If that is this repository's former name, pass {}, or add it to \
             `repository-urls`.",
            code(url),
            code(format!("--source {url}=."))
        ),
        UnknownCause::Operator(kind) => format!(
            "an operator may create Pods from its {}. `status --running` shows what arrives.",
            code(kind)
        ),
        UnknownCause::Elsewhere(kind) => format!(
            "the tag lands in a {}, but in no container's image. `status --running` shows what \
             arrives.",
            code(kind)
        ),
        UnknownCause::SharedTag(image) => format!(
            "{} gets the same tag, and may lack it. Give that image keys of its own.",
            code(image)
        ),
        UnknownCause::ProbeRefused => {
            "the chart refuses a made-up tag. Check the pick against its schema.".into()
        }
        UnknownCause::DefaultBranch(branch) => format!(
            "{} may not be the default branch. Name the branch in `targetRevision`.",
            code(branch)
        ),
    }
}

/// "`image.tag` in `charts/web/values.yaml` on `main`"
pub fn write(subscription: &Subscription) -> String {
    let keys = &subscription.write.keys;
    let key = match subscription.source_type {
        Some(SourceType::Kustomize) => format!(
            "the image {}",
            code(
                keys.kustomize_name()
                    .unwrap_or(&subscription.image().identity())
            )
        ),
        Some(SourceType::Helm) => code(keys.tag_parameter()),
        _ => "the tag".to_owned(),
    };
    let Some(to) = &subscription.destination else {
        return format!(
            "{key} in {}",
            if subscription.write.back.is_git() {
                "git"
            } else {
                "the Application, in the cluster"
            }
        );
    };
    let branch = if to.branch.is_empty() {
        "the default branch".to_owned()
    } else {
        code(&to.branch)
    };
    let merge = if to.awaits_merge {
        ", once it is merged"
    } else {
        ""
    };
    format!("{key} in {} on {branch}{merge}", code(&to.file))
}

/// "Deployment `web`, container `web`"
pub fn workload(workload: &Workload, owner: &Subscription) -> String {
    let mut text = format!("{} {}", workload.kind_in_words(), code(&workload.name));
    if let Some(container) = &workload.container {
        text += &format!(", container {}", code(container));
    }
    if owner.application.name != workload.application.as_str() {
        text += &format!(" (of {})", code(&workload.application));
    }
    text
}

/// The way from the pick to the containers, as labelled lines.
pub fn rows(assessment: &Assessment) -> Vec<(&'static str, String)> {
    let Assessment {
        subscription,
        delivery,
        ..
    } = assessment;
    if matches!(delivery.outcome, Outcome::Skipped) || subscription.application.name.is_empty() {
        return Vec::new();
    }
    let mut rows = vec![("writes", write(subscription))];
    for changed in &delivery.workloads {
        let after = assessment
            .after(changed)
            .map(|after| format!(": {}", code(after)))
            .unwrap_or_default();
        rows.push((
            "changes",
            format!("{}{after}", workload(changed, subscription)),
        ));
    }
    let label = if delivery.outcome.is_broken() {
        "never arrives"
    } else {
        "cannot tell"
    };
    rows.extend(reason(&delivery.outcome).map(|reason| (label, reason)));
    rows
}
