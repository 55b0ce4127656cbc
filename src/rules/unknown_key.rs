use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::manifest::UPDATER_GROUP;
use crate::model::{Edit, Level, ProblemKind, SettingProblem, Topic, UnreadBecause};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "unknown-key",
    level: Level::Warning,
    summary: "The controller never reads this",
    explanation: "A misspelt key, a key under an alias that is not in the list, a per-image key \
        used for the whole Application, and annotations on anything but an Application are all \
        passed over without a log line. So are an unknown write-back method and, in 0.x, any \
        spelling of `force-update` but `true`. A notice points out `platforms` under a strategy \
        that does not look at it.",
    remedy: "Correct the key, or remove it.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web
-AIU/web.ignore-tag: 0.*
+AIU/web.ignore-tags: 0.*
",
    topic: Topic::Setup,
    role: Role::Independent,
    checks: &[
        Check::Problem(unread_key),
        Check::Problem(unread_otherwise),
        Check::Subscription(needless_platforms),
    ],
};

fn unread_key(problem: &SettingProblem) -> Option<Raised> {
    let ProblemKind::UnreadKey {
        key,
        because,
        nearest,
        meant,
    } = &problem.kind
    else {
        return None;
    };
    let cause = match because {
        UnreadBecause::WrongPrefix => format!("its prefix is not {}", code(UPDATER_GROUP)),
        UnreadBecause::TagMatchIsGone => "1.x has no `tag-match`".to_owned(),
        UnreadBecause::UnknownAlias(alias) => {
            format!("the image list has no alias {}", code(alias))
        }
        UnreadBecause::NeedsAlias(name) => {
            format!("{} is only read for one image at a time", code(name))
        }
        UnreadBecause::NoSuchSetting if ["sign", "verif"].iter().any(|word| key.contains(word)) => {
            "no annotation makes the controller verify signatures, so unsigned images deploy too"
                .to_owned()
        }
        UnreadBecause::NoSuchSetting => "there is no such setting".to_owned(),
        UnreadBecause::NotInRelease(release) => format!("the CRD of {release} has no such field"),
        UnreadBecause::NoSuchField(block) => format!("{} has no such field", code(block)),
    };
    let mut message = format!("{} is never read: {cause}.", code(key));
    if let Some(nearest) = nearest {
        message += &format!(" The nearest key is {}.", code(nearest));
    }
    let raised = Raised::new(&problem.at, message).detail(key);
    let Some(meant) = meant else {
        return Some(raised);
    };
    let edit = Edit::Rename {
        at: problem.at.clone(),
        key: meant.clone(),
    };
    Some(
        raised
            .remedy(format!("Rename it to {}.", code(meant)))
            .edit(edit),
    )
}

fn unread_otherwise(SettingProblem { at, kind, .. }: &SettingProblem) -> Option<Raised> {
    Some(match kind {
        ProblemKind::SettingsWithoutList { list_key } => {
            let line = code(format!("{list_key}: alias=registry/name"));
            Raised::new(
                at,
                "These annotations are never read, because there is no `image-list`.",
            )
            .remedy(format!("Add {line}."))
        }
        ProblemKind::WrongObject(kind) => {
            let message = format!(
                "These annotations are never read, because their object is of kind {}.",
                code(kind)
            );
            let remedy =
                "Move them to the Application, or to an ApplicationSet's `spec.template.metadata`.";
            Raised::new(at, message).remedy(remedy).detail(kind)
        }
        ProblemKind::UnknownWriteBackMethod(method) => {
            let message = format!(
                "{} is not a write-back method, so no update is ever written.",
                code(method)
            );
            Raised::new(at, message)
                .remedy("Write `argocd` or `git`.")
                .detail(method)
        }
        ProblemKind::UnreadYes(value) => {
            let value = code(format!("{value:?}"));
            let message = format!(
                "`force-update` stays off: a 0.x controller takes only `true`, not {value}."
            );
            Raised::new(at, message)
                .remedy(r#"Write `"true"`."#)
                .detail("force-update")
        }
        _ => return None,
    })
}

/// In a resource, `platforms` is often inherited for the sake of other images.
fn needless_platforms(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject
        .certain()
        .filter(|other| other.declaration.is_on_application)?;
    let strategy = subscription.strategy();
    let platforms = subscription
        .settings
        .platforms
        .as_ref()
        .filter(|_| !strategy.reads_builds())?;
    let message = format!(
        "`platforms` has no effect on {}: {} never looks inside a tag.",
        subject.name(),
        strategy.name()
    );
    Some(
        Raised::new(&platforms.at, message)
            .level(Level::Notice)
            .remedy("Remove it, or filter by name with `allow-tags`."),
    )
}
