//! The write-back settings that the controller refuses, whatever the files hold.

use super::site::branch_giver;
use crate::model::{Basis, SourceType, Subscription, Target, WriteFailure};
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
    ];
    let in_settings = faults
        .into_iter()
        .find_map(|(holds, failure)| holds.then_some(failure));
    credentials(subscription)
        .or_else(|| source(subscription))
        .or(in_settings)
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
    if source.is_packaged() && back.repository().is_none() {
        return Some(WriteFailure::ChartRepository);
    }
    let giver = branch_giver(application, back, source);
    let revision = giver.revision();
    let is_commit = revision.len() == 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_no_branch = giver.is_packaged()
        || is_commit
        || revision.starts_with("refs/tags/")
        || revision.contains(['*', '^', '~', '>']);
    (is_no_branch && !back.states_branch()).then(|| WriteFailure::NotABranch(revision.to_owned()))
}
