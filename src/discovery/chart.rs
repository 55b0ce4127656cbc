//! The manifests of one release: as rendered, or else as far as its templates are literal.

use std::collections::HashMap;
use std::sync::Arc;

use super::reading::{Reading, shared_paths};
use super::scan::{File, Survey};
use super::{argo_charts, standalone};
use crate::model::manifest::Manifest;
use crate::model::{Gap, PassedOver, Provenance, RenderFailure, Unresolved};
use crate::render::helm::{CHART_FILE, Chart, Extent, Release};
use crate::render::layers::LayerBody;
use crate::render::objects::Objects;
use crate::render::trace::Tracer;
use crate::render::{DeployedSource, literal};
use crate::text::Location;
use crate::text::yaml::Node;
use crate::updater::markers;

/// The templates that mention Argo CD or the updater, those of dependencies included.
pub fn templates<'a>(survey: &Survey<'a>, chart: &Chart) -> Vec<&'a File> {
    let own = ["templates", "charts"]
        .into_iter()
        .flat_map(|folder| survey.files.under(&chart.path(folder)));
    let of_linked = chart
        .linked
        .iter()
        .flat_map(|(_, linked)| templates(survey, linked));
    own.filter(|file| file.name() != CHART_FILE)
        .chain(of_linked)
        .collect()
}

pub fn makes_manifests(survey: &Survey<'_>, chart: &Chart) -> bool {
    templates(survey, chart)
        .iter()
        .any(|file| literal::holds_manifest(&file.text))
}

/// A chart that can hold neither settings nor an Application is not rendered.
pub fn read(
    survey: &Survey<'_>,
    parent: &Manifest,
    source: &DeployedSource,
    release: &Release,
    is_too_deep: bool,
) -> Reading {
    let reader = ChartReader {
        survey,
        parent,
        source,
        release,
        templates: templates(survey, &release.chart),
    };
    let is_wanted = reader.settings_at().is_some() || makes_manifests(survey, &release.chart);
    let mut reading = match is_wanted {
        false => Reading::default(),
        true if is_too_deep => reader.literally(RenderFailure::NestedTooDeeply),
        true => reader.render(),
    };
    // Argo's own charts need not be here to tell what they make of their values.
    if let Some(key) = release
        .chart
        .absent_argo_key()
        .filter(|_| !(is_wanted && release.fetches_dependencies))
    {
        let layers: Vec<Node> = reader
            .values()
            .filter_map(|values| Some(values.field_named(key)?.value.clone()))
            .collect();
        argo_charts::read_release(&layers, &mut reading);
    }
    reading
}

struct ChartReader<'a> {
    survey: &'a Survey<'a>,
    parent: &'a Manifest,
    source: &'a DeployedSource,
    release: &'a Release,
    templates: Vec<&'a File>,
}

impl ChartReader<'_> {
    fn settings_at(&self) -> Option<Location> {
        let values = self.release.all_values_files();
        let values = values.iter().filter_map(|path| self.survey.files.get(path));
        let mut files = self.templates.iter().copied().chain(values);
        let in_files =
            files.find_map(|file| file.settings_at.clone().or_else(|| file.settings_line()));
        in_files.or_else(|| markers::settings_in(self.source.source.node.get("helm")?).cloned())
    }

    /// The most particular first.
    fn inputs(&self) -> Vec<Arc<str>> {
        let mut inputs = shared_paths(self.release.all_values_files().iter().rev());
        inputs.push(self.release.chart.path(CHART_FILE).into());
        inputs.push(self.parent.node.at.file.clone());
        inputs.extend(self.templates.iter().map(|file| file.path.clone()));
        inputs
    }

    fn render(&self) -> Reading {
        let mut reading = match self.source.render(self.survey.context.renders) {
            Ok(objects) => self.trace(&objects),
            Err(failure) => match self.render_in_part(&failure) {
                Some(reading) => Reading {
                    unresolved: self.unresolved(failure, true),
                    ..reading
                },
                None => return self.literally(failure),
            },
        };
        reading
            .accounted_for
            .extend(shared_paths(&self.release.all_values_files()));
        if !self.release.fetches_dependencies {
            reading
                .leftovers
                .extend(self.values_for_absent_dependencies());
        }
        let is_bare = !reading.has_settings()
            && reading.unresolved.is_empty()
            && reading.leftovers.is_empty();
        if let Some(at) = self.settings_at().filter(|_| is_bare) {
            reading.pass_over(&at.file, PassedOver::SwitchedOff);
        }
        reading
    }

    /// What failed may be a template that has nothing to do with us.
    fn render_in_part(&self, failure: &RenderFailure) -> Option<Reading> {
        let may_help = matches!(
            failure,
            RenderFailure::Failed { .. } | RenderFailure::InvalidOutput(_)
        );
        let is_relevant = |path: &str| self.survey.files.get(path).is_some();
        let job = may_help
            .then(|| self.release.job(Extent::Only(&is_relevant)))?
            .ok()?;
        let objects = self.survey.context.renders.of(&job).ok()?;
        Some(self.trace(&objects)).filter(Reading::has_settings)
    }

    /// The manifests, with each field placed on the line that a person would edit.
    fn trace(&self, objects: &Objects) -> Reading {
        let provenance = Provenance {
            is_rendered: true,
            inputs: self.inputs(),
            ..Provenance::default()
        };
        let mut tracers = HashMap::new();
        let mut reading = Reading::default();
        for (node, printed) in &objects.manifests {
            let (mut node, template) = (node.clone(), self.release.template_file(printed));
            let tracer = tracers
                .entry(printed)
                .or_insert_with(|| self.tracer(&template));
            tracer.trace(&mut node, &Location::line_of(&template, 1));
            reading.add(&node, &provenance);
        }
        reading
    }

    /// Knows the values, then the helpers, then the template itself, in rising precedence.
    fn tracer(&self, template: &str) -> Tracer {
        let mut tracer = Tracer::default();
        let layers = &self.source.layers;
        for (precedence, layer) in layers.iter().rev().enumerate() {
            layer
                .nodes_with("")
                .iter()
                .for_each(|tree| tracer.learn(tree, precedence));
        }
        for file in &self.templates {
            let is_itself = *file.path == *template;
            if !is_itself && !file.name().starts_with('_') {
                continue;
            }
            let manifests = literal::manifests(&file.path, &file.text);
            let pieces = if manifests.is_empty() {
                literal::single_lines(&file.path, &file.text)
            } else {
                manifests
            };
            for piece in &pieces {
                tracer.learn(piece, layers.len() + usize::from(is_itself));
            }
        }
        tracer
    }

    /// The weakest first.
    fn values(&self) -> impl Iterator<Item = &Node> {
        let layers = self.source.layers.iter().rev();
        layers
            .filter(|layer| matches!(layer.body, LayerBody::Values(_)))
            .flat_map(|layer| layer.nodes_with(""))
    }

    fn values_for_absent_dependencies(&self) -> Vec<Node> {
        let merged = Node::merge_all(self.values());
        let fields = self
            .release
            .chart
            .absent_keys()
            .filter_map(|key| merged.field_named(key));
        fields.map(|field| field.value.clone()).collect()
    }

    /// Checks what is literal in the templates, and lists the chart.
    fn literally(&self, failure: RenderFailure) -> Reading {
        let mut reading = Reading::default();
        if self.settings_at().is_none() {
            return reading;
        }
        let provenance = Provenance {
            inputs: self.inputs(),
            ..Provenance::default()
        };
        for template in self
            .templates
            .iter()
            .filter(|file| file.settings_line().is_some() && !file.is_archive())
        {
            standalone::read_literally(template, &provenance, &mut reading);
        }
        reading.leftovers.extend(self.source.source.inline_values());
        reading.unresolved = self.unresolved(failure, false);
        reading
    }

    fn unresolved(&self, failure: RenderFailure, is_partly_rendered: bool) -> Vec<Unresolved> {
        let lacks_dependencies =
            !self.release.chart.absent.is_empty() && !self.release.fetches_dependencies;
        let gap = Gap::Chart {
            failure,
            is_partly_rendered,
            lacks_dependencies,
        };
        Vec::from_iter(
            self.settings_at()
                .map(|at| Unresolved::new(&at, gap).with_inputs(self.inputs())),
        )
    }
}
