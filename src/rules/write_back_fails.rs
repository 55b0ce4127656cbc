use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use super::write_settings;
use crate::model::{Level, Outcome, Setting, Topic, WriteFailure};
use crate::text::paths;
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "write-back-fails",
    level: Level::Error,
    summary: "The controller cannot write the update",
    explanation: "The write-back settings are refused, or name a branch, file or key that cannot be \
        written. Secrets, push rights and branch protection are not in the repository, and are not checked.",
    remedy: "Correct the write-back setting that the finding names.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web
-AIU/write-back-method: git:git-creds
+AIU/write-back-method: git:secret:argocd/git-creds
",
    topic: Topic::Delivery,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    use Setting::{Branch, HelmName, HelmTag, Method, Repository, Target};
    let Outcome::Fails(failure) = &subject.delivery.outcome else {
        return None;
    };
    let subscription = subject.subscription;
    let key = |setting| code(write_settings::key(subscription, setting));
    let file = subscription
        .destination
        .as_ref()
        .map_or("", |to| to.file.as_str());
    let (setting, cause, remedy): (Setting, String, String) = match failure {
        WriteFailure::Skipped => return None,
        WriteFailure::FullRef(name) => (
            Branch,
            format!("it cannot check out {}", code(name)),
            format!(
                "Set {} to {}.",
                key(Branch),
                code(name.trim_start_matches("refs/heads/"))
            ),
        ),
        WriteFailure::BranchTemplate(words) => (
            Branch,
            format!("the branch's template fails with {}", code(words)),
            "Use `.SHA256`, and inside `range .Images` the fields `.Name`, `.Alias`, `.OldTag` \
             and `.NewTag`."
                .into(),
        ),
        WriteFailure::BareDrySource => (
            Target,
            "the dry source has no `helm` or `kustomize` block, so the old tag is written again"
                .into(),
            "Give it one that is not empty, such as `helm` with a `releaseName`.".into(),
        ),
        WriteFailure::PluginTarget => (
            HelmTag,
            "it has a plugin's target, and no plugin renders the Application".into(),
            "Use a `helm` or `kustomize` target.".into(),
        ),
        WriteFailure::OverridesAsValues => (
            Target,
            format!(
                "controller 1.0.0 replaces {} with a list of parameters",
                code(file)
            ),
            "Upgrade the controller to 1.0.1 or later.".into(),
        ),
        WriteFailure::Method => (
            Method,
            "there is no such method".into(),
            "Write `argocd` or `git`.".into(),
        ),
        WriteFailure::Credentials => (
            Method,
            "the credentials are of no known form".into(),
            "Write `git:secret:NAMESPACE/NAME`, or `git:repocreds`.".into(),
        ),
        WriteFailure::ForeignSecret => (
            Method,
            "the secret is outside the Application's namespace".into(),
            "Move it there.".into(),
        ),
        WriteFailure::BranchSyntax => (
            Branch,
            "the branch has a colon too many".into(),
            "Write `base` or, without `pullRequest`, `base:other`.".into(),
        ),
        WriteFailure::PullRequest => (
            Method,
            "`pullRequest` needs exactly one provider".into(),
            "Name one, such as `github: {}`.".into(),
        ),
        WriteFailure::ChartRepository => (
            Method,
            "it would clone the chart's repository, which is not git".into(),
            format!(
                "Set {} and {} to where the values file is kept.",
                key(Repository),
                key(Branch)
            ),
        ),
        WriteFailure::NotABranch(revision) => (
            Method,
            format!("it would push to {}, which is no branch", code(revision)),
            format!(
                "Set {} to a branch, and have the Application follow it.",
                key(Branch)
            ),
        ),
        WriteFailure::NoKustomization => (
            Target,
            format!("there is no kustomization in {}", code(paths::parent(file))),
            "The folder counts from the source's `path`, or from the root after a `/`.".into(),
        ),
        WriteFailure::BareKustomization => (
            Target,
            "a kustomization is named without its prefix".into(),
            "Write `kustomization:` and the folder.".into(),
        ),
        WriteFailure::NoKeys(image) if *image == subscription.short_name() => (
            Target,
            "before 1.3.0, `helmvalues` has no default keys".into(),
            format!("Set both {} and {}.", key(HelmName), key(HelmTag)),
        ),
        WriteFailure::NoKeys(image) => (
            Target,
            format!(
                "it shares a commit with {}, which names no Helm keys",
                code(image)
            ),
            format!("Give {} its name and tag keys.", code(image)),
        ),
        WriteFailure::SkippedSibling(image) => (
            Target,
            format!(
                "it shares a commit with {}, which does not run, and on 1.0 that fails the commit",
                code(image)
            ),
            format!(
                "Take {} off the list, or upgrade the controller to 1.2.0.",
                code(image)
            ),
        ),
        WriteFailure::NoMap => (
            Target,
            format!(
                "{} holds no map, and comments alone do not count as empty",
                code(file)
            ),
            "Put the image's keys in it.".into(),
        ),
        WriteFailure::NotAFile => (
            Target,
            format!("{} is a folder", code(file)),
            "Name a file after the colon, or drop the colon.".into(),
        ),
        WriteFailure::AboveRoot => (
            Target,
            "the target lies above the repository's root".into(),
            "Start the path with `/`, to count from the root. A chart from a Helm repository has \
             no folder to count from."
                .into(),
        ),
        WriteFailure::NoValuesFile => (
            Target,
            format!("{} is missing or empty", code(file)),
            "Create it, with the image's keys.".into(),
        ),
        WriteFailure::KeyPath(path) => (
            if path == subscription.write.keys.name_parameter() {
                HelmName
            } else {
                HelmTag
            },
            format!(
                "{} does not lead to a single value in {}",
                code(path),
                code(file)
            ),
            "Name a key that holds one.".into(),
        ),
    };
    let at = write_settings::line(subscription, &[setting, Setting::HelmSpec, Method]);
    let message = format!("No update of {} is ever written: {cause}.", subject.name());
    Some(write_settings::corrected(
        Raised::new(at, message).remedy(remedy),
        subject,
    ))
}
