use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use super::write_settings;
use crate::model::{FileFormat, Level, NoEffectCause, Outcome, Setting, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "write-has-no-effect",
    level: Level::Error,
    summary: "The update is written, and changes nothing",
    explanation: "The controller writes a key that the chart does not read, a file that the \
        Application does not load, or a branch that Argo CD does not follow, and logs a success. This \
        is found by rendering the Application before and after the write.",
    remedy: "Point the write at the key, file and branch that the Application reads.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web
-AIU/web.helm.image-tag: image.version
+AIU/web.helm.image-tag: image.tag
",
    topic: Topic::Delivery,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let Outcome::NoEffect(why) = &subject.delivery.outcome else {
        return None;
    };
    let subscription = subject.subscription;
    let to = subscription.destination.as_ref();
    let file = to.map_or("the Application".to_owned(), |to| code(&to.file));
    let key = |setting| code(write_settings::key(subscription, setting));
    let line = |settings: &[Setting]| write_settings::line(subscription, settings);
    let (at, cause, remedy) = match why {
        NoEffectCause::OtherRepository(read) => (
            line(&[Setting::Repository]),
            format!(
                "it goes to {}, and Argo CD reads {}",
                code(&to?.url),
                code(read)
            ),
            format!("Set {} to {}.", key(Setting::Repository), code(read)),
        ),
        NoEffectCause::OtherBranch(read) => (
            line(&[Setting::Branch]),
            format!(
                "it goes to the branch {}, and Argo CD reads {}",
                code(&to?.branch),
                code(if read.is_empty() { "HEAD" } else { read })
            ),
            format!(
                "Make {} and `targetRevision` name one branch.",
                key(Setting::Branch)
            ),
        ),
        NoEffectCause::NoFolderForOverrides => (
            line(&[Setting::Target, Setting::Method]),
            format!("it goes to {file}, which a chart from a Helm repository never sees"),
            format!(
                "Load a values file from a second source, and set {} to `helmvalues:/` and its path.",
                key(Setting::Target)
            ),
        ),
        NoEffectCause::FileNotRead
            if to?.format == FileFormat::Override
                && subscription.installation.mistaken_namespace().is_some() =>
        {
            (
                line(&[Setting::Method]),
                format!(
                    "the controller takes its own namespace, {}, for Argo CD's, and so writes \
                     {file}, which Argo CD never reads",
                    code(subscription.installation.mistaken_namespace()?)
                ),
                format!(
                    "Give the controller {}.",
                    code(format!(
                        "--argocd-namespace={}",
                        subscription.installation.namespace()
                    ))
                ),
            )
        }
        NoEffectCause::OtherSource(written, running) => (
            subscription.at(),
            format!(
                "the controller writes the source {}, and the image runs from {}",
                code(written),
                code(running)
            ),
            format!(
                "Put {} first in `sources`, with a `helm` or `kustomize` block.",
                code(running)
            ),
        ),
        NoEffectCause::FileNotRead => (
            line(&[Setting::Target, Setting::Method]),
            format!("it goes to {file}, which the Application does not load"),
            format!(
                "Load that file, or set {} to one that is loaded.",
                key(Setting::Target)
            ),
        ),
        NoEffectCause::Outranked(stronger) => (
            stronger,
            format!("it goes to {file}, and {} overrides it", code(stronger)),
            "Remove the stronger setting.".to_owned(),
        ),
        NoEffectCause::SourceIsCopied => (
            line(&[Setting::Target, Setting::Method]),
            format!(
                "controller {} takes the first source that has a `helm` or `kustomize` block, and \
                 loses the update where that block is of the other type",
                subscription.controller().release
            ),
            "Give the source that runs the image a block of its own type, and put it first in \
             `sources`."
                .to_owned(),
        ),
        NoEffectCause::KeyNotRead => (
            line(&[Setting::HelmSpec, Setting::HelmTag]),
            format!(
                "it sets {}, from which the chart takes no image",
                code(subscription.write.keys.tag_parameter())
            ),
            format!(
                "Set {} to the key that the chart reads.",
                key(Setting::HelmTag)
            ),
        ),
        NoEffectCause::ImageNotMatched => (
            line(&[Setting::KustomizeName]),
            "Kustomize applies it to no container, or sets the image again afterwards".to_owned(),
            format!(
                "Set {} to the image's name in the base.",
                key(Setting::KustomizeName)
            ),
        ),
    };
    let raised = Raised::new(
        at,
        format!("An update of {} changes nothing: {cause}.", subject.name()),
    )
    .remedy(remedy);
    Some(if matches!(why, NoEffectCause::Outranked(_)) {
        raised
    } else {
        write_settings::corrected(raised, subject)
    })
}
