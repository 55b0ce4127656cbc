//! Builds the overlays that can hold updater settings. A base that only overlays use is not built on its own.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::helm::remedy;
use super::sandbox::{self, Sandbox};
use super::trace::{Tracer, patch_operation};
use crate::discovery::found::{Found, Kind, Manifest, Unresolved, objects};
use crate::discovery::scan::{File, KUSTOMIZATION_NAMES};
use crate::discovery::{Context, loose, markers};
use crate::source::wording::code;
use crate::source::yaml::{Field, Node};
use crate::source::{Located, Location, paths};
use crate::updater::annotations::{IMAGE_LIST, short_key};
use crate::updater::application::{Application, Provenance};

const INCLUDES: [&str; 3] = ["resources", "bases", "components"];
/// Charts need a download and secrets need files kept out of git; neither makes an Application.
const LEFT_OUT: [&str; 2] = ["helmCharts", "secretGenerator"];
const FILE_HOLDERS: [&str; 11] = [
    "patches",
    "patchesStrategicMerge",
    "patchesJson6902",
    "replacements",
    "transformers",
    "generators",
    "validators",
    "configurations",
    "crds",
    "openapi",
    "configMapGenerator",
];
const INERT: [&str; 4] = ["apiVersion", "kind", "metadata", "images"];

pub fn kustomization_in(context: &Context<'_>, folder: &str) -> Option<String> {
    KUSTOMIZATION_NAMES
        .iter()
        .map(|name| paths::child(folder, name))
        .find(|path| context.files.get(path).is_some() || context.tree.is_file(path))
}

/// Everything that one kustomization draws on.
#[derive(Default)]
struct Overlay {
    /// The outermost first.
    layers: Vec<Layer>,
    resources: Vec<String>,
    /// Resources that are URLs, or lead out of the repository.
    remote: Vec<Located>,
    /// A patch or other input that is a URL.
    remote_input: Option<String>,
}

struct Layer {
    path: String,
    node: Node,
    /// Patches and other files that the layer names.
    inputs: Vec<String>,
    depth: usize,
}

fn is_url(text: &str) -> bool {
    !text.contains(char::is_whitespace)
        && (text.contains("://") || text.starts_with("git@") || text.starts_with("github.com"))
}

impl Overlay {
    fn of(context: &Context<'_>, path: &str) -> Self {
        let mut overlay = Self::default();
        overlay.include(context, path, 0);
        overlay
    }

    fn include(&mut self, context: &Context<'_>, path: &str, depth: usize) {
        if self.layers.iter().any(|layer| layer.path == path) || depth > 32 {
            return;
        }
        let node = context.document(path).unwrap_or_default();
        let folder = paths::parent(path);
        let mut inputs = Vec::new();
        let mut nested = Vec::new();
        for holder in FILE_HOLDERS.iter().filter_map(|key| node.get(key)) {
            self.gather_inputs(context, folder, holder, &mut inputs, &mut nested);
        }
        self.layers.push(Layer { path: path.to_owned(), node: node.clone(), inputs, depth });
        for item in INCLUDES.iter().flat_map(|key| node.items_at(key)) {
            let written = item.text().unwrap_or("");
            match local(context, folder, written) {
                Some(target) if context.tree.is_file(&target) => self.resources.push(target),
                Some(target) => nested.extend(kustomization_in(context, &target)),
                None => self.remote.push(Located::new(written, &item.at)),
            }
        }
        nested.iter().for_each(|inner| self.include(context, inner, depth + 1));
    }

    fn gather_inputs(
        &mut self,
        context: &Context<'_>,
        folder: &str,
        holder: &Node,
        inputs: &mut Vec<String>,
        nested: &mut Vec<String>,
    ) {
        let listed = holder.items().iter();
        let named = holder
            .descendants()
            .into_iter()
            .flat_map(Node::fields)
            .filter(|field| ["path", "paths", "files", "envs", "env"].contains(&&*field.key));
        let named = named.flat_map(|field| field.value.items().iter().chain([&field.value]));
        for reference in listed.chain(named) {
            let Some(text) = reference.text() else { continue };
            if text.contains('\n') {
                reference
                    .embedded()
                    .iter()
                    .filter(|config| config.is_map())
                    .for_each(|config| self.gather_inputs(context, folder, config, inputs, nested));
                continue;
            }
            let written = text.split_once('=').filter(|(key, _)| !key.contains('/')).map_or(text, |(_, file)| file);
            if is_url(written) {
                self.remote_input = Some(written.to_owned());
            }
            let Some(target) = local(context, folder, written).filter(|target| !inputs.contains(target)) else {
                continue;
            };
            if context.tree.is_file(&target) {
                inputs.push(target.clone());
                let configs = context
                    .documents(&target)
                    .into_iter()
                    .filter(|config| config.text_at("apiVersion") == Some("builtin"));
                configs.for_each(|config| self.gather_inputs(context, folder, &config, inputs, nested));
            } else {
                nested.extend(kustomization_in(context, &target));
            }
        }
    }

    /// Kustomizations and patches: the files that change resources.
    fn changers(&self) -> impl Iterator<Item = &String> {
        self.layers.iter().flat_map(|layer| std::iter::once(&layer.path).chain(&layer.inputs))
    }

    fn files(&self) -> impl Iterator<Item = &String> {
        self.changers().chain(&self.resources)
    }

    fn transforms(&self) -> bool {
        let is_inert =
            |field: &Field| [&INERT[..], &LEFT_OUT, &INCLUDES].concat().contains(&&*field.key) || field.value.is_null();
        !self.layers.iter().flat_map(|layer| layer.node.fields()).all(is_inert)
    }

    fn build(&self, context: &Context<'_>) -> Result<Vec<Node>> {
        if let Some(url) = self.remote_input.as_ref().filter(|_| !context.allows_remote) {
            bail!("it needs {}, which is fetched only with `--allow-remote`", code(url));
        }
        let sandbox = Sandbox::new(context.allows_remote)?;
        for path in self.files() {
            sandbox.put(path, context.tree.text(path)?.as_bytes())?;
        }
        for layer in self.layers.iter().filter(|layer| layer.node.is_map()) {
            sandbox.put(&layer.path, self.staged(context, layer).as_bytes())?;
        }
        let folder = format!("./{}", paths::parent(&self.layers[0].path));
        let output = match which::which("kustomize").is_err() && which::which("kubectl").is_ok() {
            true => sandbox.run("kubectl", &["kustomize".to_owned(), folder]),
            false => sandbox.run("kustomize", &["build".to_owned(), folder]),
        };
        sandbox::parse_output(&output?)
    }

    fn staged(&self, context: &Context<'_>, layer: &Layer) -> String {
        let is_kept = |item: &&Node| {
            !self.remote.iter().any(|remote| remote.at == item.at)
                || context.allows_remote && item.text().is_some_and(is_url)
        };
        let kept = |field: &Field| match &*field.key {
            key if LEFT_OUT.contains(&key) || field.value.is_null() => None,
            key if INCLUDES.contains(&key) => Some(Field::new(
                key,
                Node::list(field.value.items().iter().filter(is_kept).cloned().collect(), &field.at),
            )),
            _ => Some(field.clone()),
        };
        let mut staged = Node::map(layer.node.fields().iter().filter_map(kept).collect(), &layer.node.at).to_json();
        // Kustomize refuses a kustomization with nothing left in it.
        if staged.get("metadata").is_none() {
            staged["metadata"] = serde_json::json!({"name": "staged"});
        }
        staged.to_string()
    }

    fn read(&self, context: &Context<'_>) -> Found {
        let inputs: Vec<Arc<str>> = self.files().map(|path| Arc::from(path.as_str())).collect();
        let mut found = Found::default();
        found.leftovers.extend(self.layers.iter().filter_map(|layer| layer.node.get("helmCharts")).cloned());
        let changed_at = self.changers().find_map(|path| context.files.get(path)?.settings_at.clone());
        let holds_settings = self.files().any(|path| context.files.holds_settings(path));
        let shaped_by = self.changers().map(|path| Arc::from(path.as_str())).collect();
        let provenance = Provenance { rendered: self.transforms(), inputs: shaped_by, ..Provenance::default() };
        let must_build = self.transforms() || context.allows_remote && !self.remote.is_empty();
        let problem = match must_build.then(|| self.build(context)) {
            Some(Ok(documents)) => {
                self.read_output(context, &documents, &provenance, &mut found);
                None
            }
            outcome => {
                self.read_literally(context, Provenance { incomplete: changed_at.is_some(), ..provenance }, &mut found);
                outcome.and_then(Result::err).map(|cause| cause.to_string())
            }
        };
        found.consumed.extend(self.changers().map(|path| Arc::from(path.as_str())));
        found.leftovers.extend(self.layers.iter().flat_map(|layer| self.generated_data(context, layer)));
        let unfetched = self.remote.iter().find(|remote| !context.allows_remote || !is_url(&remote.value));
        if unfetched.is_some() || problem.is_some() {
            self.read_patched_annotations(context, &mut found);
        }
        let unresolved = match (unfetched, problem) {
            (Some(Located { value, at }), _) if is_url(value) => Some((
                at.clone(),
                format!(
                    "the remote base {} was not fetched. Pass `--allow-remote`, or pipe the rendered manifests to `would-deploy check -`.",
                    code(value)
                ),
            )),
            (Some(Located { value, at }), _) => Some((
                at.clone(),
                format!("{} is missing or lies outside the repository. Correct the path.", code(value)),
            )),
            (None, Some(cause)) => {
                let at = Location::line_of(&self.layers[0].path, 1);
                Some((at, format!("the overlay was checked only where it is literal: {cause}. {}", remedy(&cause))))
            }
            (None, None) => None,
        };
        found.unresolved.extend(
            unresolved.filter(|_| holds_settings).map(|(at, reason)| Unresolved::new(&at, reason).with_inputs(&inputs)),
        );
        found
    }

    /// Files that end up inside a ConfigMap, such as a chart's values.
    fn generated_data(&self, context: &Context<'_>, layer: &Layer) -> Vec<Node> {
        let written =
            layer.node.items_at("configMapGenerator").iter().flat_map(|generator| generator.texts_at("files"));
        let files = written.filter_map(|written| {
            context.files.get(&paths::join(paths::parent(&layer.path), written.rsplit('=').next()?)?)
        });
        files.flat_map(File::documents).cloned().collect()
    }

    fn read_output(&self, context: &Context<'_>, documents: &[Node], provenance: &Provenance, found: &mut Found) {
        let mut tracer = Tracer::default();
        for layer in &self.layers {
            let documents = std::iter::once(&layer.path).chain(&layer.inputs).flat_map(|path| context.documents(path));
            documents.for_each(|document| tracer.learn(&document, 100 - layer.depth));
        }
        let resources = self.resources.iter().filter_map(|path| context.files.get(path));
        let sources = resources.flat_map(File::documents).flat_map(objects);
        sources.filter(|object| Kind::of(object).is_some()).for_each(|object| tracer.learn(object, 0));
        for object in documents.iter().flat_map(objects).filter(|object| Kind::of(object).is_some()) {
            let mut object = object.clone();
            tracer.trace(&mut object, &Location::line_of(&self.layers[0].path, 1));
            found.add(&object, provenance);
        }
    }

    fn read_literally(&self, context: &Context<'_>, provenance: Provenance, found: &mut Found) {
        for file in self.resources.iter().filter_map(|path| context.files.get(path)) {
            loose::read_plain(file, &provenance, found);
        }
    }

    /// Annotations that a patch puts on an Application that we never saw.
    fn read_patched_annotations(&self, context: &Context<'_>, found: &mut Found) {
        let Some(layer) = self.layers.first() else { return };
        let inline = self
            .layers
            .iter()
            .flat_map(|layer| {
                ["patches", "patchesJson6902", "patchesStrategicMerge"].map(|key| layer.node.items_at(key))
            })
            .flatten();
        for patch in inline {
            let in_file = patch
                .text_at("path")
                .or(patch.text())
                .and_then(|path| paths::join(paths::parent(&patch.at.file), path));
            let body = patch
                .get("patch")
                .map(Node::embedded)
                .or_else(|| Some(context.documents(&in_file?)))
                .unwrap_or_default();
            let nodes = || body.iter().flat_map(Node::descendants);
            let fields = nodes().flat_map(Node::fields).cloned().chain(nodes().filter_map(patch_operation));
            let annotations: Vec<Field> = fields.filter(|field| short_key(field).is_some()).collect();
            let Some(list) = annotations.iter().find(|field| short_key(field) == Some(IMAGE_LIST)) else { continue };
            let is_known = |manifest: &Manifest| {
                manifest.node.descendants().into_iter().flat_map(Node::fields).any(|field| field.at == list.at)
            };
            if found.manifests.iter().any(is_known) {
                continue;
            }
            let at = &list.at;
            let name =
                patch.text_at("target.name").or_else(|| body.first()?.text_at("metadata.name")).unwrap_or("(patched)");
            let metadata = vec![
                Field::new("name", Node::scalar(name, at)),
                Field::new("annotations", Node::map(annotations.clone(), at)),
            ];
            let node = crate::discovery::literal::punched(&Node::map(
                vec![Field::new("metadata", Node::map(metadata, at))],
                at,
            ));
            let provenance = Provenance {
                rendered: true,
                incomplete: true,
                inputs: vec![layer.path.as_str().into()],
                ..Provenance::default()
            };
            found.manifests.push(Manifest { kind: Kind::Application, node, provenance });
        }
    }
}

/// The repository path of a reference, if it exists here.
fn local(context: &Context<'_>, folder: &str, written: &str) -> Option<String> {
    let target = paths::join(folder, written).filter(|_| !written.starts_with('/') && !is_url(written))?;
    (context.tree.is_file(&target) || context.tree.is_folder(&target)).then_some(target)
}

/// The overlays' Applications, and the resource files whose manifests they stand for.
pub fn render(context: &Context<'_>) -> (Found, HashSet<Arc<str>>) {
    let is_kustomization = |file: &&File| KUSTOMIZATION_NAMES.contains(&paths::name(&file.path));
    let kustomizations: Vec<&File> = context.files.all().filter(is_kustomization).collect();
    let overlays: Vec<Overlay> = kustomizations.par_iter().map(|file| Overlay::of(context, &file.path)).collect();
    let included: HashSet<&str> =
        overlays.iter().flat_map(|overlay| overlay.layers.iter().skip(1)).map(|layer| layer.path.as_str()).collect();
    let deployed = if included.is_empty() { HashSet::new() } else { deployed_folders(context) };
    let is_root = |overlay: &&Overlay| {
        let Layer { path, node, .. } = &overlay.layers[0];
        node.text_at("kind") != Some("Component")
            && (!included.contains(path.as_str()) || deployed.contains(paths::parent(path)))
    };
    let is_wanted = |overlay: &&Overlay| {
        let makes_applications = |file: &File| markers::manifest_kind().is_match(&file.text);
        overlay
            .files()
            .filter_map(|path| context.files.get(path))
            .any(|file| file.settings_at.is_some() || context.has_resources && makes_applications(file))
    };
    let roots: Vec<&Overlay> = overlays.iter().filter(is_root).filter(is_wanted).collect();
    let mut found = Found::default();
    roots
        .par_iter()
        .map(|overlay| overlay.read(context))
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|output| found.absorb(output));
    (found, roots.iter().flat_map(|overlay| &overlay.resources).map(|path| Arc::from(path.as_str())).collect())
}

/// The folders that Applications deploy directly.
fn deployed_folders(context: &Context<'_>) -> HashSet<String> {
    let manifests = context
        .files
        .all()
        .flat_map(File::documents)
        .flat_map(objects)
        .filter(|object| Kind::of(object) == Some(Kind::Application));
    let folders = |manifest: &Node| {
        let application = Application::read(manifest, Provenance::default());
        let from_own_folder = |folder: &String| paths::is_within(&application.at.file, folder);
        let folders = application.sources().iter().filter_map(|source| context.home.folder_of(source, context.tree));
        folders.filter(|folder| !from_own_folder(folder)).collect::<Vec<_>>()
    };
    manifests.flat_map(folders).collect()
}
