//! What undoes a write to an Application in the cluster.

use crate::model::manifest::{Kind, Manifest};
use crate::model::{Application, Reverter, Source, SourceType};
use crate::text::Located;
use crate::text::yaml::Node;

/// `source` is the one that is written, as git declares it.
pub fn of(
    application: &Application,
    source: Option<&Source>,
    source_type: Option<SourceType>,
) -> Option<Reverter> {
    let parent = application.provenance.parent.as_deref()?;
    let is_named = |rule: &&Node| {
        rule.text_at("name")
            .is_none_or(|name| name.is_empty() || application.name.could_be(name))
    };
    let spec = parent.node.get("spec")?;
    if parent.kind == Kind::ApplicationSet {
        let never_updates = matches!(
            spec.text_at("syncPolicy.applicationsSync"),
            Some("create-only" | "create-delete")
        );
        let mut exemptions = spec
            .items_at("ignoreApplicationDifferences")
            .iter()
            .filter(is_named);
        return (!never_updates && !exemptions.any(ignores_images))
            .then(|| Reverter::Set(spec.at.clone()));
    }

    // Argo CD's diff drops the live fields that the manifest never had: `RemoveMapFields` in
    // gitops-engine's pkg/utils/json/json.go, at v3.5.1. A list that it does have is compared whole.
    let lists = match source_type {
        Some(SourceType::Helm) => ["helm.parameters"].as_slice(),
        Some(SourceType::Kustomize) => &["kustomize.images"],
        _ => &["helm.parameters", "kustomize.images"],
    };
    let declares_list = lists
        .iter()
        .any(|list| source.is_some_and(|source| !source.node.items_at(list).is_empty()));
    let is_for_applications =
        |rule: &&Node| matches!(rule.text_at("kind"), Some("Application" | "*"));
    let mut exemptions = spec
        .items_at("ignoreDifferences")
        .iter()
        .filter(is_for_applications)
        .filter(is_named);
    let is_exempt =
        exemptions.any(|rule| ignores_images(rule) || rule.has("managedFieldsManagers"));
    let name = parent
        .node
        .located("metadata.name")
        .filter(|_| heals_itself(parent) && declares_list && !is_exempt)?;
    Some(Reverter::Parent(Located::new(
        name.value.to_string(),
        &name.at,
    )))
}

pub fn heals_itself(parent: &Manifest) -> bool {
    let is_off = parent.node.text_at("spec.syncPolicy.automated.enabled") == Some("false");
    parent.node.is_true("spec.syncPolicy.automated.selfHeal") && !is_off
}

/// Whether a rule for ignoring differences covers where the controller writes.
fn ignores_images(rule: &Node) -> bool {
    let mut paths = rule
        .texts_at("jsonPointers")
        .chain(rule.texts_at("jqPathExpressions"));
    paths.any(|path| {
        let without_index = path.trim_end_matches(|c: char| !c.is_alphabetic());
        let last_step = without_index.rsplit(['/', '.']).next().unwrap_or("");
        ["spec", "source", "sources", "helm", "kustomize"].contains(&last_step)
            || path.contains("parameters")
            || path.contains("images")
    })
}
