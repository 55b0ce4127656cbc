//! An overlay's manifests: as built, or else as far as its files state them.

use super::reading::{Reading, shared_paths};
use super::scan::{File, Survey};
use super::standalone;
use crate::model::manifest::{Kind, Manifest};
use crate::model::{Gap, PassedOver, Provenance, RenderFailure, Unresolved};
use crate::render::kustomize::{self, Kustomization, Overlay, is_url};
use crate::render::trace::{Tracer, patch_operation};
use crate::text::yaml::{Field, Node};
use crate::text::{Located, Location, paths};
use crate::updater::annotations::{IMAGE_LIST, short_key};
use crate::updater::markers;

/// Above that of any resource, and falling with a kustomization's depth.
const OUTERMOST_PRECEDENCE: usize = 100;
/// Their install manifests hold no Application and no settings.
const UPSTREAM_PROJECTS: [&str; 2] = ["argoproj/argo-cd", "argoproj-labs/argocd-image-updater"];
const PATCH_LISTS: [&str; 3] = ["patches", "patchesJson6902", "patchesStrategicMerge"];

pub fn is_wanted(survey: &Survey<'_>, overlay: &Overlay) -> bool {
    let mut files = overlay.files().filter_map(|path| survey.files.get(path));
    has_settings_in_options(overlay)
        || files.any(|file| {
            file.settings_at.is_some() || file.objects().any(|object| Kind::of(object).is_some())
        })
}

pub fn read(survey: &Survey<'_>, overlay: &Overlay) -> Reading {
    let mut reading = Reading::default();
    if !is_wanted(survey, overlay) {
        return reading;
    }
    let failure = read_manifests(survey, overlay, &mut reading).err();
    reading
        .accounted_for
        .extend(shared_paths(overlay.changers()));
    reading.leftovers.extend(
        overlay
            .nodes()
            .filter_map(|node| node.get("helmCharts"))
            .cloned(),
    );
    reading.leftovers.extend(
        overlay
            .kustomizations
            .iter()
            .flat_map(|kustomization| generated_data(survey, kustomization)),
    );

    // What a remote base holds does not depend on the resources beside it.
    let inputs = match failure {
        Some(_) => shared_paths(overlay.files()),
        None => shared_paths(overlay.changers()),
    };
    let all_matter =
        failure.is_some() || changes_settings(survey, overlay) && !reading.has_settings();
    for upstream in overlay.remote.iter().filter(|remote| {
        is_upstream(&remote.value) && !all_matter && !overlay.may_fetch(survey.context)
    }) {
        reading.pass_over(&upstream.value, PassedOver::UpstreamBase);
    }
    if let Some(unresolved) = unresolved(survey, overlay, failure, all_matter) {
        read_patched_annotations(overlay, &mut reading);
        if has_settings_in_options(overlay)
            || overlay
                .files()
                .any(|path| survey.files.settings_at(path).is_some())
        {
            reading.unresolved.push(unresolved.with_inputs(inputs));
        }
    }
    reading
}

fn changes_settings(survey: &Survey<'_>, overlay: &Overlay) -> bool {
    overlay
        .changers()
        .any(|path| survey.files.settings_at(path).is_some())
        || has_settings_in_options(overlay)
}

fn has_settings_in_options(overlay: &Overlay) -> bool {
    overlay
        .options
        .as_ref()
        .and_then(markers::settings_in)
        .is_some()
}

/// Where the build fails, the resources are read as they stand.
fn read_manifests(
    survey: &Survey<'_>,
    overlay: &Overlay,
    reading: &mut Reading,
) -> Result<(), RenderFailure> {
    let mut provenance = Provenance {
        is_rendered: overlay.transforms(),
        inputs: shared_paths(overlay.changers()),
        ..Provenance::default()
    };
    provenance.inputs.extend(
        overlay
            .options
            .iter()
            .filter(|options| *options.at.file != *overlay.path)
            .map(|options| options.at.file.clone()),
    );
    let must_build =
        overlay.transforms() || overlay.may_fetch(survey.context) && !overlay.remote.is_empty();
    let build = || {
        survey
            .context
            .renders
            .of(&kustomize::job_for_manifests(survey.context, overlay)?)
    };
    let built = (must_build || overlay.failure.is_some())
        .then(build)
        .transpose();
    if let Ok(Some(objects)) = &built {
        let tracer = tracer(survey, overlay);
        for (mut object, _) in objects.manifests.iter().cloned() {
            tracer.trace(&mut object, &Location::line_of(&overlay.path, 1));
            reading.add(&object, &provenance);
        }
        return Ok(());
    }
    provenance.is_incomplete = changes_settings(survey, overlay);
    for file in overlay
        .resources
        .iter()
        .filter_map(|path| survey.files.get(path))
    {
        standalone::read_manifests(file, &provenance, reading);
    }
    built.map(drop)
}

fn tracer(survey: &Survey<'_>, overlay: &Overlay) -> Tracer {
    let mut tracer = Tracer::default();
    if let Some(options) = &overlay.options {
        tracer.learn(options, OUTERMOST_PRECEDENCE + 1);
    }
    for kustomization in &overlay.kustomizations {
        // A generator's data need not be YAML.
        for document in kustomization
            .files()
            .flat_map(|path| overlay.tree.documents(path).unwrap_or_default())
        {
            tracer.learn(&document, OUTERMOST_PRECEDENCE - kustomization.depth);
        }
    }
    for file in overlay
        .resources
        .iter()
        .filter_map(|path| survey.files.get(path))
    {
        for object in file.objects().filter(|object| Kind::of(object).is_some()) {
            tracer.learn(object, 0);
        }
    }
    tracer
}

/// Files that end up inside a ConfigMap, such as a chart's values.
fn generated_data(survey: &Survey<'_>, kustomization: &Kustomization) -> Vec<Node> {
    let generators = kustomization.node.items_at("configMapGenerator").iter();
    let files = generators
        .flat_map(|generator| generator.texts_at("files"))
        .filter_map(|written| {
            let path = paths::join(
                paths::parent(&kustomization.path),
                written.rsplit('=').next()?,
            )?;
            survey.files.get(&path)
        });
    files.flat_map(File::documents).cloned().collect()
}

/// A resource that was left out comes first, since it may be why the build failed.
fn unresolved(
    survey: &Survey<'_>,
    overlay: &Overlay,
    failure: Option<RenderFailure>,
    all_matter: bool,
) -> Option<Unresolved> {
    let is_left_out = |Located { value, .. }: &&Located<String>| {
        let is_fetched = overlay.may_fetch(survey.context) && is_url(value);
        let may_be_cause = all_matter && !matches!(failure, Some(RenderFailure::NotInstalled(_)));
        !is_fetched && (may_be_cause || !is_upstream(value))
    };
    Some(match overlay.remote.iter().find(is_left_out) {
        Some(Located { value, at }) if is_url(value) => {
            Unresolved::new(at, Gap::RemoteBase(value.clone()))
        }
        Some(Located { value, at }) => Unresolved::new(at, Gap::MissingResource(value.clone())),
        None => Unresolved::new(&Location::line_of(&overlay.path, 1), Gap::Overlay(failure?)),
    })
}

fn is_upstream(url: &str) -> bool {
    let on_github = url
        .split_once("github.com")
        .or_else(|| url.split_once("raw.githubusercontent.com"));
    on_github.is_some_and(|(_, path)| {
        let path = path.trim_start_matches([':', '/']);
        let mut rests = UPSTREAM_PROJECTS
            .iter()
            .filter_map(|project| path.strip_prefix(project));
        rests.any(|rest| rest.trim_start_matches(".git").starts_with(['/', '?']))
    })
}

/// Annotations that a patch puts on an Application that we never saw.
fn read_patched_annotations(overlay: &Overlay, reading: &mut Reading) {
    let lists = overlay
        .nodes()
        .flat_map(|node| PATCH_LISTS.map(|key| node.items_at(key)));
    for patch in lists.flatten() {
        let Some(node) = application_in(overlay, patch) else {
            continue;
        };
        let has_it =
            |manifest: &Manifest| manifest.node.all_fields().any(|field| field.at == node.at);
        if reading.manifests.iter().any(has_it) {
            continue;
        }
        let provenance = Provenance {
            is_rendered: true,
            is_incomplete: true,
            inputs: vec![overlay.path.as_str().into()],
            ..Provenance::default()
        };
        reading.manifests.push(Manifest {
            kind: Kind::Application,
            node,
            provenance,
        });
    }
}

/// An Application of just the patch's annotations, placed at its image list.
fn application_in(overlay: &Overlay, patch: &Node) -> Option<Node> {
    let body = match patch.get("patch") {
        Some(inline) => inline.embedded(),
        None => {
            let written = patch.text_at("path").or(patch.text())?;
            overlay
                .tree
                .documents(&paths::join(paths::parent(&patch.at.file), written)?)
                .ok()?
        }
    };
    let merged = body.iter().flat_map(Node::all_fields).cloned();
    let added = body
        .iter()
        .flat_map(Node::descendants)
        .filter_map(patch_operation);
    let annotations: Vec<Field> = merged
        .chain(added)
        .filter(|field| short_key(field).is_some())
        .collect();

    let list = annotations
        .iter()
        .find(|field| short_key(field) == Some(IMAGE_LIST))?;
    let at = &list.at.clone();
    let name = patch
        .text_at("target.name")
        .or_else(|| body.first()?.text_at("metadata.name"));
    let metadata = vec![
        Field::text("name", name.unwrap_or("(patched)"), at),
        Field::new("annotations", Node::map(annotations, at)),
    ];
    Some(
        Node::map(vec![Field::new("metadata", Node::map(metadata, at))], at)
            .with_placeholders_unknown(),
    )
}
