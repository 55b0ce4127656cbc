//! Charts and overlays that no Application deploys. Each is read as if one did.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::reading::{Reading, shared_paths};
use super::scan::{File, Survey};
use super::{chart, overlay, sources};
use crate::model::Provenance;
use crate::model::manifest::{Kind, Manifest};
use crate::render::DeployedSource;
use crate::render::helm::{CHART_FILE, Chart};
use crate::render::kustomize::{KUSTOMIZATION_FILES, Overlay};
use crate::text::yaml::{Field, Node};
use crate::text::{Location, paths};

pub struct Guesses {
    /// By folder. A chart or a base that only others use is not among them.
    roots: BTreeMap<String, Root>,
    templates: HashSet<Arc<str>>,
    in_overlays: HashSet<Arc<str>>,
}

#[derive(Default)]
struct Root {
    chart: Option<Chart>,
    overlay: Option<Overlay>,
}

impl Guesses {
    pub fn find(survey: &Survey<'_>) -> Self {
        let tree = survey.context.tree;
        // The files of a chart that cannot be read are left to be reported one by one.
        let chart_files = survey.files.all().filter(|file| file.name() == CHART_FILE);
        let charts: Vec<Chart> = chart_files
            .filter_map(|file| Chart::at(tree, paths::parent(&file.path)).ok()?)
            .collect();
        let kustomizations: Vec<&File> = survey
            .files
            .all()
            .filter(|file| KUSTOMIZATION_FILES.contains(&file.name()))
            .collect();
        let overlays: Vec<Overlay> = kustomizations
            .par_iter()
            .map(|file| Overlay::of(tree, &file.path, None))
            .filter(|overlay| !is_component(overlay))
            .collect();

        let templates = charts
            .iter()
            .flat_map(|chart| chart::templates(survey, chart))
            .map(|file| file.path.clone())
            .collect();
        let in_overlays = shared_paths(overlays.iter().flat_map(Overlay::files))
            .into_iter()
            .collect();
        let linked = charts
            .iter()
            .flat_map(|chart| &chart.linked)
            .map(|(_, linked)| linked.folder.clone());
        let vendored = charts
            .iter()
            .flat_map(|chart| survey.files.under(&chart.path("charts")))
            .map(|file| paths::parent(&file.path).to_owned());
        let dependencies: HashSet<String> = linked.chain(vendored).collect();
        let bases: HashSet<String> = overlays
            .iter()
            .flat_map(|overlay| &overlay.kustomizations[1..])
            .map(|base| base.path.clone())
            .collect();

        let mut roots: BTreeMap<String, Root> = BTreeMap::new();
        for chart in charts
            .into_iter()
            .filter(|chart| !chart.is_library() && !dependencies.contains(&chart.folder))
        {
            let root = roots.entry(chart.folder.clone()).or_default();
            root.chart = Some(chart);
        }
        for overlay in overlays
            .into_iter()
            .filter(|overlay| !bases.contains(&overlay.path))
        {
            let root = roots
                .entry(paths::parent(&overlay.path).to_owned())
                .or_default();
            root.overlay = Some(overlay);
        }
        Self {
            roots,
            templates,
            in_overlays,
        }
    }

    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.roots.keys().map(String::as_str)
    }

    pub fn is_template(&self, file: &str) -> bool {
        self.templates.contains(file)
    }

    /// Whether the file is part of a chart or an overlay, and so no manifest as it stands.
    pub fn accounts_for(&self, file: &str) -> bool {
        self.is_template(file) || self.in_overlays.contains(file)
    }

    pub fn may_hold_manifests(&self, survey: &Survey<'_>, folder: &str) -> bool {
        self.roots
            .get(folder)
            .is_some_and(|Root { chart, overlay }| {
                let has_settings = survey
                    .files
                    .under(folder)
                    .any(|file| file.settings_at.is_some());
                chart.as_ref().is_some_and(|chart| {
                    has_settings
                        || chart.absent_argo_key().is_some()
                        || chart::makes_manifests(survey, chart)
                }) || overlay
                    .as_ref()
                    .is_some_and(|overlay| overlay::is_wanted(survey, overlay))
            })
    }

    pub fn read(&self, survey: &Survey<'_>, folder: &str) -> Reading {
        let Some(root) = self
            .roots
            .get(folder)
            .filter(|_| self.may_hold_manifests(survey, folder))
        else {
            return Reading::default();
        };
        let of_overlay = root
            .overlay
            .as_ref()
            .map(|overlay| read_as_if(survey, &overlay.path, "kustomize", None));
        let of_chart = root.chart.as_ref().map(|chart| read_chart(survey, chart));
        of_overlay.into_iter().chain(of_chart).collect()
    }
}

fn is_component(overlay: &Overlay) -> bool {
    overlay
        .nodes()
        .next()
        .is_some_and(|node| node.text_at("kind") == Some("Component"))
}

/// With no parent to say which values are used, each set that yields settings counts.
fn read_chart(survey: &Survey<'_>, chart: &Chart) -> Reading {
    let with_values =
        |values: Option<&str>| read_as_if(survey, &chart.path(CHART_FILE), "helm", values);
    let is_success = |attempt: &Reading| attempt.has_settings() && attempt.unresolved.is_empty();
    let alternatives: Vec<&str> = alternative_values(survey, chart).collect();
    let mut attempts: Vec<Reading> = alternatives
        .into_par_iter()
        .map(|file| with_values(Some(paths::name(file))))
        .collect();
    // Defaults often lack required values that every real values file gives.
    let defaults = with_values(None);
    if defaults.unresolved.is_empty() || !attempts.iter().any(is_success) {
        attempts.insert(0, defaults);
    }
    let mut reading: Reading = attempts.into_iter().collect();
    if reading.has_settings() {
        reading.passed_over.clear();
    }
    reading
}

/// `values-prod.yaml` and the like.
fn alternative_values<'a>(survey: &Survey<'a>, chart: &Chart) -> impl Iterator<Item = &'a str> {
    survey
        .context
        .tree
        .listed_under(&chart.folder)
        .filter(|path| {
            let name = paths::name(path);
            let is_values = name.contains("values")
                && name != "values.yaml"
                && paths::is_yaml(name)
                && !name.ends_with(".json");
            let is_example = name.contains("example") || name.contains("sample");
            paths::parent(path) == chart.folder
                && is_values
                && !is_example
                && !survey.config.is_excluded(path)
        })
}

/// Through a made-up Application, named after the folder of `file`, whose source has that `block`.
fn read_as_if(survey: &Survey<'_>, file: &str, block: &str, values: Option<&str>) -> Reading {
    let (at, folder) = (&Location::line_of(file, 1), paths::parent(file));
    let map = |fields: Vec<Field>| Node::map(fields, at);
    // An empty block would give the source no type.
    let mut options = vec![Field::text("version", "any", at)];
    options.extend(
        values.map(|file| Field::new("valueFiles", Node::list(vec![Node::scalar(file, at)], at))),
    );
    let source = vec![
        Field::text("repoURL", &survey.context.identity.url(), at),
        Field::text("path", folder, at),
        Field::new(block, map(options)),
    ];
    let metadata = Field::new(
        "metadata",
        map(vec![Field::text("name", paths::name(folder), at)]),
    );
    let node = map(vec![
        metadata,
        Field::new("spec", map(vec![Field::new("source", map(source))])),
    ]);

    let parent = Manifest {
        kind: Kind::Application,
        node,
        provenance: Provenance::default(),
    };
    let application = survey.context.argo_cd.application(&parent);
    let prepared = application
        .sources
        .iter()
        .map(|source| DeployedSource::prepare(survey.context, &application, source));
    prepared
        .filter_map(|source| Some(sources::read(survey, &parent, &source)?.1))
        .collect()
}
