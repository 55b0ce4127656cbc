//! Manifests that Terraform applies, and those in the values of its Helm releases.

use super::nested;
use super::reading::Reading;
use super::scan::File;
use crate::model::{Gap, Language, Provenance};
use crate::text::partial::PLACEHOLDER;
use crate::text::yaml::Node;
use crate::text::{Partial, paths, yaml};
use crate::updater::markers;

/// The attributes whose value a resource applies to the cluster.
const APPLIED: [&str; 3] = ["manifest", "yaml_body", "content"];
const APPLYING_RESOURCES: [&str; 4] = [
    "kubernetes_manifest",
    "kubectl_manifest",
    "k8s_manifest",
    "kustomization_resource",
];

/// `None` for another kind of file, and where a setting lies in something that only Terraform can evaluate.
pub fn module(file: &File) -> Option<Reading> {
    ["tf", "tofu"]
        .contains(&paths::extension(&file.path).as_str())
        .then_some(())?;
    let module = crate::render::terraform::read(&file.path, &file.text)?;
    if module
        .unevaluated
        .iter()
        .any(|source| markers::settings_line(&source.value).is_some())
    {
        return None;
    }
    let mut reading = Reading::default();
    for part in &module.parts {
        let resource = part
            .key
            .as_str()
            .strip_prefix("resource ")
            .and_then(|labels| labels.split(' ').next());
        if resource == Some("argocd_application") {
            read_applied(
                &crate::render::terraform::application(&part.value),
                &mut reading,
            );
            continue;
        }
        let applies = resource.is_some_and(|resource| APPLYING_RESOURCES.contains(&resource));
        match APPLIED
            .iter()
            .find_map(|attribute| part.value.get(attribute))
            .filter(|_| applies)
        {
            Some(manifest) => read_applied(manifest, &mut reading),
            None => nested::read(&part.value, &mut reading),
        }
    }
    let mut reading = complete(reading);
    let is_read =
        file.settings_at.is_none() || reading.has_settings() || !reading.unresolved.is_empty();
    reading.accounted_for.insert(file.path.clone());
    is_read.then_some(reading)
}

/// A file for `templatefile`, whose only actions are `${…}`.
pub fn template(file: &File) -> Option<Reading> {
    ["tftpl", "tpl", "tmpl"]
        .contains(&paths::extension(&file.path).as_str())
        .then_some(())?;
    let is_interpolation = |action: &str| action.starts_with("${");
    if !PLACEHOLDER
        .find_iter(&file.text)
        .all(|action| is_interpolation(action.as_str()))
    {
        return None;
    }
    let parsed = yaml::parse(&file.path, Partial::from_template(&file.text).as_str());
    let mut reading = Reading::default();
    for document in parsed.documents.iter().filter(|_| parsed.errors.is_empty()) {
        read_applied(document, &mut reading);
    }
    Some(complete(reading))
        .filter(|reading| reading.has_settings() || !reading.unresolved.is_empty())
}

/// An Application without settings counts too, since an ImageUpdater may name it.
fn read_applied(manifest: &Node, reading: &mut Reading) {
    let documents = if manifest.text().is_some() {
        manifest.embedded()
    } else {
        vec![manifest.clone()]
    };
    for document in documents
        .iter()
        .filter(|document| markers::settings_in(document).is_none())
    {
        reading.add(document, &Provenance::default());
    }
    nested::read_deployed(manifest, reading);
}

fn complete(mut reading: Reading) -> Reading {
    for manifest in &mut reading.manifests {
        // `fix` edits YAML only.
        manifest.provenance.is_rendered = true;
    }
    for item in &mut reading.unresolved {
        item.gap = Gap::NotExpanded(Language::Terraform);
    }
    reading
}
