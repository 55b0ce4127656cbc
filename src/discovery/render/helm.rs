//! Renders the charts that can hold updater settings, with the values that their parent Applications pass.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::chart::Chart;
use super::sandbox::{self, Sandbox};
use super::trace::Tracer;
use super::values;
use crate::discovery::found::{Found, Kind, Manifest, PIPE_ADVICE, Unresolved, objects};
use crate::discovery::scan::{CHART_NAME, File};
use crate::discovery::{Context, appset, literal, loose, markers};
use crate::source::wording::code;
use crate::source::yaml::{Field, Node};
use crate::source::{Location, hole, paths};
use crate::updater::GROUP;
use crate::updater::application::{Application, Provenance};

/// How many levels of app-of-apps are followed.
const DEEPEST_NESTING: usize = 6;

pub struct Charts<'a> {
    context: &'a Context<'a>,
    by_folder: BTreeMap<String, Chart>,
    /// Applications without settings of their own matter where a resource or another chart can give them some.
    wants_every_application: bool,
}

/// One run of `helm template`.
struct Request<'a> {
    chart: &'a Chart,
    release: String,
    namespace: Option<String>,
    value_files: Vec<String>,
    missing_file: Option<String>,
    /// The parent's `helm` block.
    options: Node,
    parent: Option<Location>,
}

impl<'a> Charts<'a> {
    pub fn find(context: &'a Context<'a>) -> Self {
        let folders = context
            .files
            .all()
            .filter(|file| paths::name(&file.path) == CHART_NAME)
            .map(|file| paths::parent(&file.path));
        let by_folder: BTreeMap<_, _> =
            folders.filter_map(|folder| Some((folder.to_owned(), Chart::at(context, folder)?))).collect();
        let has_settings = |chart: &Chart| context.files.under(&chart.folder).any(|file| file.settings_at.is_some());
        Self {
            context,
            wants_every_application: context.has_resources || by_folder.values().any(has_settings),
            by_folder,
        }
    }

    pub fn templates(&self) -> impl Iterator<Item = Arc<str>> {
        self.by_folder.values().flat_map(|chart| chart.templates(self.context)).map(|file| file.path.clone())
    }

    /// Whether the source's values go to a chart that is rendered here.
    pub fn renders(&self, source: &Node) -> bool {
        self.chart_of(source).is_some()
    }

    fn chart_of(&self, source: &Node) -> Option<&Chart> {
        if self.by_folder.is_empty() {
            return None;
        }
        let is_literal = !source
            .get("helm")
            .is_some_and(|helm| helm.descendants().into_iter().filter_map(Node::text).any(hole::is_in));
        self.by_folder.get(&self.context.home.folder_of(source, self.context.tree)?).filter(|_| is_literal)
    }

    pub fn render(&self, parents: &Found) -> Found {
        let mut seen = HashSet::new();
        let mut renders = self.follow(self.requests_of(parents), &mut seen);
        let has_parent = |renders: &[(Request<'_>, Found)], chart: &Chart| {
            renders.iter().any(|(request, _)| request.parent.is_some() && request.chart.folder == chart.folder)
        };
        let stands_alone =
            |chart: &&Chart| !chart.is_library() && !self.by_folder.values().any(|other| other.includes(chart));
        let orphans = self.by_folder.values().filter(|chart| !has_parent(&renders, chart)).filter(stands_alone);
        let guesses = orphans.flat_map(|chart| Request::without_parent(chart, self.context)).collect();
        renders.extend(self.follow(guesses, &mut seen));

        // A chart's parent may itself have come out of a chart, and then what was guessed for it is void.
        let adopted: HashSet<&str> = self
            .by_folder
            .values()
            .filter(|chart| has_parent(&renders, chart))
            .map(|chart| chart.folder.as_str())
            .collect();
        let mut found = Found::default();
        let mut guessed: BTreeMap<&str, Vec<(Request<'_>, Found)>> = BTreeMap::new();
        for (request, output) in renders {
            match request.parent {
                Some(_) => found.absorb(output),
                None if adopted.contains(request.chart.folder.as_str()) => {}
                None => guessed.entry(&request.chart.folder).or_default().push((request, output)),
            }
        }
        guessed.into_values().for_each(|attempts| found.absorb(self.best_of(attempts)));
        found
    }

    /// With no parent to say which values are used, each set that yields settings counts.
    fn best_of(&self, attempts: Vec<(Request<'_>, Found)>) -> Found {
        let has_settings =
            |output: &Found| output.manifests.iter().any(|manifest| markers::settings_in(&manifest.node).is_some());
        let succeeds = |output: &Found| has_settings(output) && output.unresolved.is_empty();
        let any_succeeded = attempts.iter().any(|(_, output)| succeeds(output));
        let any_has_settings = attempts.iter().any(|(_, output)| has_settings(output) || !output.unresolved.is_empty());
        let mut found = Found::default();
        for (request, output) in attempts {
            let is_default = request.value_files.is_empty();
            if is_default && !any_has_settings && request.chart.makes_applications(self.context) {
                found.absorb(request.fall_back(
                    self.context,
                    "its default values switch the updater's settings off, and no Application here passes others",
                ));
            }
            // Defaults often lack required values that every real values file gives.
            if !(is_default && any_succeeded && !output.unresolved.is_empty()) {
                found.absorb(output);
            }
        }
        found
    }

    fn follow<'s>(&'s self, mut requests: Vec<Request<'s>>, seen: &mut HashSet<String>) -> Vec<(Request<'s>, Found)> {
        let mut renders = Vec::new();
        for depth in 0..=DEEPEST_NESTING {
            requests.retain(|request| self.is_wanted(request) && seen.insert(request.identity()));
            let render = |request: &Request<'_>| match depth {
                DEEPEST_NESTING => request.fall_back(self.context, "charts are nested too deeply"),
                _ => request.render(self.context),
            };
            let outputs: Vec<Found> = requests.par_iter().map(render).collect();
            let children = outputs.iter().flat_map(|output| self.requests_of(output)).collect();
            renders.extend(std::mem::replace(&mut requests, children).into_iter().zip(outputs));
        }
        renders
    }

    fn is_wanted(&self, request: &Request<'_>) -> bool {
        request.settings_at(self.context).is_some()
            || self.wants_every_application && request.chart.makes_applications(self.context)
    }

    fn requests_of(&self, found: &Found) -> Vec<Request<'_>> {
        let requests = |manifest: &Manifest| {
            let parent = Application::read(&manifest.node, Provenance::default());
            let request =
                |source: &Node| Some(Request::from_parent(self.chart_of(source)?, &parent, source, self.context));
            parent.sources().iter().filter_map(request).collect::<Vec<_>>()
        };
        found.applications().filter(|_| !self.by_folder.is_empty()).flat_map(requests).collect()
    }
}

impl<'a> Request<'a> {
    fn without_parent(chart: &'a Chart, context: &Context<'_>) -> Vec<Self> {
        let choices = chart.alternative_values(context).into_iter().map(|file| vec![file]);
        let request = |value_files| Self {
            chart,
            release: paths::name(&chart.folder).to_owned(),
            namespace: None,
            value_files,
            missing_file: None,
            options: Node::default(),
            parent: None,
        };
        std::iter::once(Vec::new()).chain(choices).map(request).collect()
    }

    fn from_parent(chart: &'a Chart, parent: &Application, source: &Node, context: &Context<'_>) -> Self {
        let files = values::value_files(context, parent.sources(), source);
        let missing =
            files.iter().find(|(_, path)| path.is_none()).filter(|_| !source.is_true("helm.ignoreMissingValueFiles"));
        Self {
            chart,
            release: source.text_at("helm.releaseName").unwrap_or(&parent.name).to_owned(),
            namespace: parent.spec.text_at("destination.namespace").map(str::to_owned),
            missing_file: missing.map(|(written, _)| (*written).to_owned()),
            value_files: files.into_iter().filter_map(|(_, path)| path).collect(),
            options: source.get("helm").cloned().unwrap_or_default(),
            parent: Some(parent.at.clone()),
        }
    }

    fn identity(&self) -> String {
        format!(
            "{:?}",
            (
                &self.chart.folder,
                &self.release,
                &self.namespace,
                &self.value_files,
                self.options.to_json(),
                self.parent.is_some()
            )
        )
    }

    /// In rising precedence.
    fn all_value_files(&self) -> Vec<String> {
        std::iter::once(self.chart.path("values.yaml")).chain(self.value_files.iter().cloned()).collect()
    }

    fn settings_at(&self, context: &Context<'_>) -> Option<Location> {
        let values = self.all_value_files();
        let files =
            self.chart.templates(context).into_iter().chain(values.iter().filter_map(|path| context.files.get(path)));
        let in_template = |file: &File| Some(Location::line_of(&file.path, markers::settings_line(&file.text)?));
        files
            .filter_map(|file| file.settings_at.clone().or_else(|| in_template(file)))
            .next()
            .or_else(|| markers::settings_in(&self.options))
    }

    fn inputs(&self, context: &Context<'_>) -> Vec<Arc<str>> {
        let files = self.all_value_files().into_iter().rev().chain([self.chart.path(CHART_NAME)]).map(Arc::from);
        let templates = self.chart.templates(context).into_iter().map(|file| file.path.clone());
        files.chain(self.parent.iter().map(|parent| parent.file.clone())).chain(templates).collect()
    }

    fn value_trees(&self, context: &Context<'_>) -> Vec<Node> {
        self.all_value_files()
            .iter()
            .filter_map(|path| context.document(path))
            .chain(values::inline(&self.options))
            .collect()
    }

    fn render(&self, context: &Context<'_>) -> Found {
        let mut found = match self.run(context).and_then(|output| self.read_output(context, &output)) {
            Ok(found) => found,
            Err(cause) => return self.fall_back(context, &cause.to_string()),
        };
        found.consumed.extend(self.all_value_files().into_iter().map(Arc::from));
        if !context.allows_remote {
            let merged = self.value_trees(context).iter().fold(Node::default(), |lower, higher| lower.merged(higher));
            let is_absent = |field: &&Field| self.chart.absent_keys().any(|key| *key == *field.key);
            found.leftovers.extend(merged.fields().iter().filter(is_absent).map(|field| field.value.clone()));
        }
        appset::expand_all(context, &mut found);
        found
    }

    fn run(&self, context: &Context<'_>) -> Result<String> {
        if let Some(file) = &self.missing_file {
            bail!("its values file {} is not in this repository", code(file));
        }
        if self.options.get("fileParameters").is_some() {
            bail!("`fileParameters` are not supported");
        }
        let sandbox = Sandbox::new(context.allows_remote)?;
        self.chart.stage(context, &sandbox, "chart")?;
        if context.allows_remote && self.chart.has_absent_dependencies() {
            sandbox.run("helm", &["dependency", "update", "chart"].map(String::from))?;
        }
        let is_name = |name: &&str| {
            name.len() <= 53
                && name.starts_with(char::is_alphanumeric)
                && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '.'))
        };
        let release = Some(self.release.as_str()).filter(is_name).unwrap_or("release");
        let mut arguments = ["template", release, "chart", "--skip-tests", "--api-versions=argoproj.io/v1alpha1"]
            .map(String::from)
            .to_vec();
        arguments.extend([
            format!("--api-versions={GROUP}/v1alpha1"),
            format!("--api-versions={GROUP}/v1alpha1/ImageUpdater"),
        ]);
        arguments.push(format!("--namespace={}", self.namespace.as_deref().filter(is_name).unwrap_or("argocd")));
        let inline = values::inline(&self.options).map(|values| Ok(values.to_json().to_string()));
        for (index, text) in self.value_files.iter().map(|path| context.tree.text(path)).chain(inline).enumerate() {
            sandbox.put(&format!("values-{index}.yaml"), text?.as_bytes())?;
            arguments.push(format!("--values=values-{index}.yaml"));
        }
        arguments.extend(values::parameter_arguments(&self.options));
        sandbox.run("helm", &arguments)
    }

    fn read_output(&self, context: &Context<'_>, output: &str) -> Result<Found> {
        let sources: BTreeMap<usize, &str> = output
            .lines()
            .zip(1..)
            .filter_map(|(line, number)| Some((number, line.strip_prefix("# Source: ")?)))
            .collect();
        let provenance = Provenance { rendered: true, inputs: self.inputs(context), ..Provenance::default() };
        let mut tracers = HashMap::new();
        let mut found = Found::default();
        for object in
            sandbox::parse_output(output)?.iter().flat_map(objects).filter(|object| Kind::of(object).is_some())
        {
            let template =
                sources.range(..=object.at.line).next_back().map(|(_, printed)| self.chart.source_of(printed));
            let template =
                template.filter(|path| context.tree.is_file(path)).unwrap_or_else(|| self.chart.path(CHART_NAME));
            let mut object = object.clone();
            let tracer = tracers.entry(template.clone()).or_insert_with(|| self.tracer(context, &template));
            tracer.trace(&mut object, &Location::line_of(&template, 1));
            found.add(&object, &provenance);
        }
        Ok(found)
    }

    fn tracer(&self, context: &Context<'_>, template: &str) -> Tracer {
        let mut tracer = Tracer::default();
        let mut values = self.value_trees(context);
        values.extend(self.options.get("parameters").cloned());
        values.iter().enumerate().for_each(|(precedence, values)| tracer.learn(values, precedence));
        for file in self
            .chart
            .templates(context)
            .into_iter()
            .filter(|file| *file.path == *template || paths::name(&file.path).starts_with('_'))
        {
            let manifests = literal::manifests(&file.path, &file.text);
            let pieces = if manifests.is_empty() { literal::single_lines(&file.path, &file.text) } else { manifests };
            pieces.iter().for_each(|piece| tracer.learn(piece, values.len() + usize::from(*file.path == *template)));
        }
        tracer
    }

    /// Checks what is literal in the templates, and lists the chart.
    fn fall_back(&self, context: &Context<'_>, cause: &str) -> Found {
        let mut found = Found::default();
        let Some(at) = self.settings_at(context) else { return found };
        let inputs = self.inputs(context);
        let provenance = Provenance { inputs: inputs.clone(), ..Provenance::default() };
        for template in
            self.chart.templates(context).into_iter().filter(|file| markers::settings_line(&file.text).is_some())
        {
            loose::read_literally(template, &provenance, &mut found);
        }
        appset::expand_all(context, &mut found);
        found.leftovers.extend(values::inline(&self.options));
        let reason = format!("the chart was checked only where it is literal: {cause}. {}", remedy(cause));
        found.unresolved = vec![Unresolved::new(&at, reason).with_inputs(&inputs)];
        found
    }
}

pub fn remedy(cause: &str) -> String {
    match cause.ends_with("is not installed") {
        true => "Install it, or pipe the rendered manifests to `would-deploy check -`.".to_owned(),
        false => PIPE_ADVICE.to_owned(),
    }
}
