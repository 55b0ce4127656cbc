//! The write-back settings that the controller refuses, whatever the files hold.

use super::site::branch_giver;
use crate::go::template::{self, Fault};
use crate::model::{Basis, Release, SourceType, Subscription, Target, WriteFailure};
use crate::render::kustomize::KUSTOMIZATION_FILES;
use crate::text::paths;

pub fn refusal(subscription: &Subscription) -> Option<WriteFailure> {
    let (back, keys, behaviour) = (
        &subscription.write.back,
        &subscription.write.keys,
        subscription.behaviour(),
    );
    if back.invalid_method().is_some() {
        return Some(WriteFailure::Method);
    }
    if keys.plugin.is_some()
        && matches!(
            subscription.source_type,
            Some(SourceType::Helm | SourceType::Kustomize)
        )
    {
        return Some(WriteFailure::PluginTarget);
    }
    if !back.is_git() {
        return None;
    }

    let colons = back
        .branch()
        .map_or(0, |branch| branch.matches(':').count());
    let needs_keys = matches!(back.target(), Target::HelmValues { .. })
        && !behaviour.has_default_values_keys
        && !behaviour.writes_overrides_as_values;
    let names_kustomization = matches!(back.target(), Target::File(file) if KUSTOMIZATION_FILES.contains(&paths::name(file)));
    let is_above_root =
        subscription.destination.is_none() && subscription.written_source().is_some();

    let faults = [
        (
            colons > 1 || colons == 1 && back.pull_request.is_some(),
            WriteFailure::BranchSyntax,
        ),
        (
            back.pull_request
                .as_ref()
                .is_some_and(|providers| providers.value != 1),
            WriteFailure::PullRequest,
        ),
        (
            behaviour.refuses_bare_kustomization && names_kustomization,
            WriteFailure::BareKustomization,
        ),
        (
            needs_keys
                && !keys.suffice_for_values()
                && subscription.source_type != Some(SourceType::Kustomize),
            WriteFailure::NoKeys(subscription.short_name()),
        ),
        (is_above_root, WriteFailure::AboveRoot),
        (
            behaviour.writes_overrides_as_values
                && matches!(back.target(), Target::HelmValues { .. }),
            WriteFailure::OverridesAsValues,
        ),
    ];
    let in_settings = faults
        .into_iter()
        .find_map(|(holds, failure)| holds.then_some(failure));
    credentials(subscription)
        .or_else(|| source(subscription))
        .or(in_settings)
        .or_else(|| branch_template(subscription))
}

/// `TemplateBranchName`, in Image Updater v1.3.0's pkg/argocd/git.go, gives the fields.
fn branch_template(subscription: &Subscription) -> Option<WriteFailure> {
    let (_, pushed) = subscription
        .write
        .back
        .branch
        .as_ref()?
        .value
        .known()?
        .trim()
        .split_once(':')?;
    let mut data = serde_json::json!({"SHA256": "0", "Images": [{"Name": "web", "Alias": "web", "OldTag": "1", "NewTag": "2"}]});
    if subscription.controller().release >= Release(1, 2, 0)
        || subscription.controller().basis == Basis::Assumed
    {
        ["AppNamespace", "AppName", "TargetKey"]
            .into_iter()
            .for_each(|field| data[field] = "".into());
    }
    let (Fault::Parse(words) | Fault::Execute(words)) = template::fault(pushed, &data)?;
    Some(WriteFailure::BranchTemplate(words))
}

fn credentials(subscription: &Subscription) -> Option<WriteFailure> {
    let method = subscription.write.back.method.as_ref()?;
    let credentials = method.value.as_str().trim().split_once(':')?.1;
    let controller = subscription.controller();
    let confines = controller.behaviour.confines_git_secrets;
    match credentials
        .strip_prefix("secret:")
        .map(|secret| secret.split_once('/'))
    {
        None => (credentials != "repocreds").then_some(WriteFailure::Credentials),
        Some(None) => (!confines).then_some(WriteFailure::Credentials),
        Some(Some((namespace, _))) => {
            let is_foreign = subscription
                .application
                .namespace
                .as_deref()
                .is_some_and(|own| own != namespace);
            (confines && is_foreign && controller.basis != Basis::Assumed)
                .then_some(WriteFailure::ForeignSecret)
        }
    }
}

fn source(subscription: &Subscription) -> Option<WriteFailure> {
    let (application, back) = (&subscription.application, &subscription.write.back);
    let source = subscription.written_source()?;
    // `getApplicationSource` in v1.3.0's argocd.go.
    if application.is_hydrated() && source.declared_types().next().is_none() {
        return Some(WriteFailure::BareDrySource);
    }
    if source.is_packaged() && back.repository().is_none() {
        return Some(WriteFailure::ChartRepository);
    }
    let giver = branch_giver(application, back, source);
    let revision = giver.revision();
    // `commitChangesGit` runs `git checkout` on it in a new clone, which has no such branch yet.
    let checked_out = back
        .branch()
        .filter(|_| back.states_branch())
        .unwrap_or(revision);
    if checked_out.starts_with("refs/heads/") {
        return Some(WriteFailure::FullRef(
            checked_out.split(':').next()?.to_owned(),
        ));
    }
    let is_commit = revision.len() == 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_no_branch = giver.is_packaged()
        || is_commit
        || revision.starts_with("refs/tags/")
        || revision.contains(['*', '^', '~', '>']);
    (is_no_branch && !back.states_branch()).then(|| WriteFailure::NotABranch(revision.to_owned()))
}
