//! The manifests that come out of one Application's sources.

use std::sync::Arc;

use super::reading::Reading;
use super::scan::Survey;
use super::{chart, overlay, standalone};
use crate::model::manifest::Manifest;
use crate::model::{Absence, Gap, Provenance, RenderFailure, Source, Unresolved};
use crate::render::{self, DeployedSource, Deployment, Material, Site};
use crate::updater::markers;

/// How many levels of rendered parents are followed. A chart can make Applications without end.
const DEEPEST_NESTING: usize = 8;

#[derive(Default)]
pub struct Visit {
    pub deployment: Option<Deployment>,
    /// The folders of this tree that were read.
    pub folders: Vec<String>,
    pub reading: Reading,
}

pub fn visit(survey: &Survey<'_>, manifest: &Manifest) -> Visit {
    let context = survey.context;
    let application = context.argo_cd.application(manifest);
    let deployment = render::deploy(context, &application);
    let mut visit = Visit::default();
    for (source, deployed) in application.sources.iter().zip(&deployment.sources) {
        if let Err(RenderFailure::Absent(absence @ Absence::Submodule(_))) = &deployed.job
            && let Some(path) = source.node.field("path")
        {
            visit
                .reading
                .unresolved
                .push(Unresolved::new(&path.at, Gap::Source(absence.clone())));
        }
        // The settings here are checked even where the source follows another branch, which they will reach.
        let is_here = deployed
            .material
            .as_ref()
            .is_some_and(|(site, _)| site.tree.id() == context.tree.id());
        let site = (!is_here)
            .then(|| context.folder_of(source))
            .flatten()
            .map(|folder| Site {
                tree: context.tree.clone(),
                folder,
            });
        let as_if_here = site.map(|site| DeployedSource::at(context, &application, source, site));
        let local = as_if_here
            .as_ref()
            .or(is_here.then_some(deployed))
            .filter(|_| !survey.revision.scope.is_piped_only());
        match local.and_then(|local| read(survey, manifest, local)) {
            Some((folder, reading)) => {
                visit.folders.push(folder);
                visit.reading.absorb(reading);
            }
            None => visit
                .reading
                .leftovers
                .extend(markers::settings_in(&source.node).map(|_| source.node.clone())),
        }
    }
    Visit {
        deployment: Some(deployment),
        ..visit
    }
}

/// With the source's folder. `None` where nothing here makes use of the source's options.
pub fn read(
    survey: &Survey<'_>,
    parent: &Manifest,
    source: &DeployedSource,
) -> Option<(String, Reading)> {
    let (site, material) = source.material.as_ref()?;
    let is_too_deep = parent
        .provenance
        .generations()
        .nth(DEEPEST_NESTING)
        .is_some();
    let mut reading = match material {
        Material::Chart(_) if matches!(source.job, Err(RenderFailure::Templated)) => return None,
        Material::Chart(release) => chart::read(survey, parent, source, release, is_too_deep),
        Material::Overlay(_) if is_too_deep => return None,
        Material::Overlay(overlay) => overlay::read(survey, overlay),
        Material::Directory(files) => {
            let mut reading = Reading::default();
            for file in files.iter().filter_map(|file| survey.files.get(file)) {
                standalone::read_manifests(file, &Provenance::default(), &mut reading);
            }
            reading
        }
    };
    let parent = (!reading.manifests.is_empty()).then(|| Arc::new(parent.clone()));
    for manifest in &mut reading.manifests {
        manifest.provenance.parent.clone_from(&parent);
    }
    Some((site.folder.clone(), reading))
}

/// Whether an Application, or a set's template, has the folder for a source.
pub fn names_folder(survey: &Survey<'_>, manifest: &Manifest, folder: &str) -> bool {
    let sources = Source::all_of(manifest.node.get("spec.template").unwrap_or(&manifest.node));
    sources
        .iter()
        .any(|source| survey.context.folder_of(source).as_deref() == Some(folder))
}
