//! Files that lie in a folder which an Application deploys, and are not deployed with it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::scan::{File, Survey};
use super::sources;
use crate::model::manifest::{Kind, Manifest};
use crate::model::{Application, ProblemKind, Provenance, SettingProblem};
use crate::render::{Deployment, Material, Site, directory};
use crate::text::paths;
use crate::updater::markers;

type Files = HashSet<Arc<str>>;

fn materials(deployment: &Deployment) -> impl Iterator<Item = &(Site, Material)> {
    deployment
        .sources
        .iter()
        .filter_map(|source| source.material.as_ref())
}

/// Those that some source deploys, or builds on.
pub fn deployed_files<'a>(deployments: impl Iterator<Item = &'a Deployment>) -> Files {
    let sources = deployments.flat_map(|deployment| &deployment.sources);
    sources
        .flat_map(|source| &source.inputs)
        .map(|input| input.path.clone())
        .collect()
}

/// Those of `files` that are an overlay's resources, as a component's are once a source names it.
pub fn in_overlays<'a>(
    deployments: impl Iterator<Item = &'a Deployment>,
    files: &[&File],
) -> Files {
    let resources = deployments
        .flat_map(materials)
        .flat_map(|(_, material)| match material {
            Material::Overlay(overlay) => overlay.resources.as_slice(),
            Material::Chart(_) | Material::Directory(_) => &[],
        });
    let resources: HashSet<&str> = resources.map(String::as_str).collect();
    files
        .iter()
        .map(|file| file.path.clone())
        .filter(|path| resources.contains(&**path))
        .collect()
}

/// Those that a parent's `include` or `exclude` leaves out, and that nothing else deploys.
pub fn excluded<'a>(
    survey: &Survey<'_>,
    parents: impl Iterator<Item = (&'a Manifest, &'a Deployment)> + Clone,
    deployed: &Files,
) -> Files {
    // A parent itself is applied by hand.
    let with_source_here = parents
        .clone()
        .filter(|(_, deployment)| materials(deployment).next().is_some());
    let parents_files: HashSet<&str> = with_source_here
        .map(|(parent, _)| &*parent.node.at.file)
        .collect();
    let mut excluded = Files::new();
    for source in parents.flat_map(|(_, deployment)| &deployment.sources) {
        let has_filter = source.source.node.has("directory.include")
            || source.source.node.has("directory.exclude");
        let Some((site, Material::Directory(_))) = source.material.as_ref().filter(|_| has_filter)
        else {
            continue;
        };
        let filter = directory::Filter::of(&source.source, &site.folder);
        let files = survey.files.under(&site.folder).map(|file| &file.path);
        let is_left_out = |path: &&Arc<str>| {
            paths::is_yaml(path)
                && filter.reaches(path)
                && !deployed.contains(*path)
                && !parents_files.contains(&***path)
        };
        excluded.extend(files.filter(is_left_out).cloned());
    }
    excluded
}

/// The settings that stand beside a deployed kustomization or chart, which does not take them in.
pub fn not_applied<'a>(
    survey: &Survey<'_>,
    parents: impl Iterator<Item = (&'a Manifest, &'a Deployment)>,
    deployed: &Files,
    plain: &[&File],
    excluded: &Files,
) -> Vec<SettingProblem> {
    let mut parents_by_folder = HashMap::new();
    for (parent, deployment) in parents {
        for (site, material) in
            materials(deployment).filter(|(site, _)| site.tree.id() == survey.context.tree.id())
        {
            if !matches!(material, Material::Directory(_)) {
                parents_by_folder
                    .entry(site.folder.as_str())
                    .or_insert((parent, matches!(material, Material::Chart(_))));
            }
        }
    }

    let mut problems = Vec::new();
    for file in plain
        .iter()
        .filter(|file| !deployed.contains(&file.path) && !excluded.contains(&file.path))
    {
        let folder = paths::parent(&file.path);
        let Some((parent, is_chart)) = parents_by_folder.get(folder) else {
            continue;
        };
        let manifests: Vec<Manifest> = file
            .documents()
            .iter()
            .flat_map(|document| Manifest::all_in(document, &Provenance::default()))
            .collect();
        // To list an Application in the folder that it deploys would make it deploy itself.
        let deploys_below = |manifest: &Manifest| {
            manifest.kind == Kind::ApplicationSet && parent.provenance.is_from_set()
        };
        if manifests.iter().any(|manifest| {
            sources::names_folder(survey, manifest, folder) || deploys_below(manifest)
        }) {
            continue;
        }
        for manifest in manifests
            .iter()
            .filter(|manifest| markers::settings_in(&manifest.node).is_some())
        {
            let owner = Application::read(&manifest.node, Provenance::default());
            let kind = ProblemKind::NotApplied {
                parent: parent.name().unwrap_or("").to_owned(),
                is_chart: *is_chart,
            };
            problems.push(SettingProblem::new(&owner, &owner.at, kind));
        }
    }
    problems
}
