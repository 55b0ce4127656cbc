//! Everything that one kustomization draws on.

use crate::model::{RenderFailure, Unreadable};
use crate::render::context::Context;
use crate::render::layers::{Layer, LayerBody};
use crate::repo::Tree;
use crate::text::yaml::{Field, Node};
use crate::text::{Located, paths};

pub const KUSTOMIZATION_FILES: [&str; 3] =
    ["kustomization.yaml", "kustomization.yml", "Kustomization"];
pub const INCLUDES: [&str; 3] = ["resources", "bases", "components"];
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
const FILE_KEYS: [&str; 5] = ["path", "paths", "files", "envs", "env"];
/// These change nothing in an Application.
const HARMLESS: [&str; 6] = [
    "apiVersion",
    "kind",
    "metadata",
    "images",
    "helmCharts",
    "secretGenerator",
];
/// Each item of these may be a folder, which Kustomize loads from anywhere.
const PLUGIN_LISTS: [&str; 3] = ["generators", "transformers", "validators"];
const DEEPEST_NESTING: usize = 32;

#[derive(Clone, Debug)]
pub struct Overlay {
    pub tree: Tree,
    /// The overlay's own kustomization.
    pub path: String,
    /// The outermost first.
    pub kustomizations: Vec<Kustomization>,
    pub resources: Vec<String>,
    /// The values files of its `helmCharts`.
    pub chart_values: Vec<String>,
    /// What the Application that deploys it adds to the outermost kustomization.
    pub options: Option<Node>,
    /// Resources that are URLs, are missing or lead out of the repository.
    pub remote: Vec<Located<String>>,
    /// A patch or other input that is a URL.
    pub remote_input: Option<String>,
    /// Why it cannot be built at all.
    pub failure: Option<RenderFailure>,
}

#[derive(Clone, Debug)]
pub struct Kustomization {
    pub path: String,
    pub node: Node,
    /// Patches and other files that it names.
    pub inputs: Vec<String>,
    pub depth: usize,
}

pub fn kustomization_in(tree: &Tree, folder: &str) -> Option<String> {
    let mut paths = KUSTOMIZATION_FILES
        .iter()
        .map(|name| paths::child(folder, name));
    paths.find(|path| tree.is_file(path))
}

pub fn is_url(text: &str) -> bool {
    let first_word = text.split_whitespace().next().unwrap_or("");
    first_word.contains("://")
        || first_word.starts_with("git@")
        || first_word.starts_with("github.com")
}

impl Overlay {
    /// `options` is the `kustomize` block of the source that deploys it.
    pub fn of(tree: &Tree, path: &str, options: Option<&Node>) -> Self {
        let mut overlay = Self {
            tree: tree.clone(),
            path: path.to_owned(),
            kustomizations: Vec::new(),
            resources: Vec::new(),
            chart_values: Vec::new(),
            options: options.cloned(),
            remote: Vec::new(),
            remote_input: None,
            failure: None,
        };
        overlay.include(tree, path, 0);
        overlay
    }

    fn include(&mut self, tree: &Tree, path: &str, depth: usize) {
        if depth > DEEPEST_NESTING || self.kustomizations.iter().any(|seen| seen.path == path) {
            return;
        }
        let mut references = References::new(tree, paths::parent(path));
        let mut node = references
            .documents(path)
            .into_iter()
            .next()
            .unwrap_or_default();
        spell_keys_as_usual(&mut node);
        if let Some(given) = self.options.as_ref().filter(|_| depth == 0) {
            node = super::options::apply(&node, given);
        }

        for holder in FILE_HOLDERS.iter().filter_map(|key| node.get(key)) {
            references.gather(holder);
        }
        for written in PLUGIN_LISTS.iter().flat_map(|key| node.texts_at(key)) {
            if !written.contains(['\n', '{'])
                && !is_url(written)
                && references.locate(written).is_none()
            {
                references
                    .failure
                    .get_or_insert(RenderFailure::NoSuchSource(written.to_owned()));
            }
        }
        for item in INCLUDES.iter().flat_map(|key| node.items_at(key)) {
            let written = item.text().unwrap_or("");
            match references.locate(written) {
                Some(file) if tree.is_file(&file) => self.resources.push(file),
                Some(folder) => references
                    .kustomizations
                    .extend(kustomization_in(tree, &folder)),
                None => self.remote.push(Located::new(written, &item.at)),
            }
        }
        for chart in node.items_at("helmCharts") {
            let files = chart
                .text_at("valuesFile")
                .into_iter()
                .chain(chart.texts_at("additionalValuesFiles"));
            self.chart_values
                .extend(files.filter_map(|written| references.locate(written)));
        }

        self.remote_input = references.url.or(self.remote_input.take());
        self.failure = self.failure.take().or(references.failure);
        self.kustomizations.push(Kustomization {
            path: path.to_owned(),
            node,
            inputs: references.files,
            depth,
        });
        for inner in &references.kustomizations {
            self.include(tree, inner, depth + 1);
        }
    }

    /// Kustomizations and patches: the files that change resources.
    pub fn changers(&self) -> impl Iterator<Item = &String> {
        self.kustomizations.iter().flat_map(Kustomization::files)
    }

    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.changers().chain(&self.resources)
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.kustomizations
            .iter()
            .map(|kustomization| &kustomization.node)
    }

    /// Whether it may change the Applications among its resources.
    pub fn transforms(&self) -> bool {
        let is_harmless = |field: &Field| {
            field.value.is_null()
                || HARMLESS
                    .iter()
                    .chain(&INCLUDES)
                    .any(|key| field.key == *key)
        };
        !self.nodes().flat_map(Node::fields).all(is_harmless)
    }

    /// A kustomization's `images` apply after its patches, and both after all that it includes.
    pub fn layers(&self) -> Vec<Layer> {
        let manifests = |path: &String| {
            Some(Layer::new(
                path,
                LayerBody::Manifests(self.tree.content(path).ok()?),
            ))
        };
        let mut layers = Vec::new();
        for Kustomization {
            path, node, inputs, ..
        } in &self.kustomizations
        {
            layers.push(Layer::new(
                path,
                LayerBody::Images(node.items_at("images").to_vec()),
            ));
            layers.extend(
                inputs
                    .iter()
                    .filter(|input| paths::is_yaml(input))
                    .filter_map(manifests),
            );
            let inline = node
                .items_at("helmCharts")
                .iter()
                .filter_map(|chart| chart.get("valuesInline"));
            layers.extend(inline.map(|values| Layer::new(path, LayerBody::Values(values.clone()))));
        }
        for path in self.chart_values.iter().rev() {
            // `helmCharts` are an omission already, so one that cannot be read adds no doubt.
            layers.extend(
                self.tree
                    .document(path)
                    .into_iter()
                    .flatten()
                    .map(|values| Layer::new(path, LayerBody::Values(values))),
            );
        }
        layers.extend(self.resources.iter().filter_map(manifests));
        layers
    }

    /// Whether all that it names elsewhere may be downloaded.
    pub fn may_fetch(&self, context: &Context<'_>) -> bool {
        let mut urls = self
            .remote
            .iter()
            .map(|base| &base.value)
            .filter(|base| is_url(base))
            .chain(&self.remote_input)
            .peekable();
        context.allows_remote || urls.peek().is_some() && urls.all(|url| context.may_fetch(url))
    }

    /// Why a build here lacks something that Argo CD's has.
    pub fn omission(&self, allows_remote: bool) -> Option<RenderFailure> {
        let mut bases = self.remote.iter().map(|base| &base.value);
        match bases.find(|base| !allows_remote || !is_url(base)) {
            Some(url) if is_url(url) => Some(RenderFailure::NeedsDownload(url.clone())),
            Some(path) => Some(RenderFailure::NoSuchSource(path.clone())),
            None => self
                .nodes()
                .any(|node| node.has("helmCharts"))
                .then_some(RenderFailure::Unsupported("`helmCharts`")),
        }
    }
}

impl Kustomization {
    pub fn files(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.path).chain(&self.inputs)
    }
}

/// Kustomize reads a kustomization with Go's encoding/json, which ignores the case of a key.
fn spell_keys_as_usual(kustomization: &mut Node) {
    for field in kustomization.fields_mut() {
        let mut known = INCLUDES.iter().chain(&FILE_HOLDERS).chain(&HARMLESS);
        if let Some(key) = known.find(|key| is_spelling_of(field, key)) {
            field.key = (*key).into();
        }
    }
}

/// Upper case folds the long s to `S`, as Go does.
fn is_spelling_of(field: &Field, key: &str) -> bool {
    field.key.as_str().to_uppercase() == key.to_uppercase()
}

/// What one kustomization's patches, generators and transformers refer to.
struct References<'a> {
    tree: &'a Tree,
    folder: &'a str,
    files: Vec<String>,
    kustomizations: Vec<String>,
    url: Option<String>,
    failure: Option<RenderFailure>,
}

impl<'a> References<'a> {
    fn new(tree: &'a Tree, folder: &'a str) -> Self {
        Self {
            tree,
            folder,
            failure: None,
            files: Vec::new(),
            kustomizations: Vec::new(),
            url: None,
        }
    }

    fn documents(&mut self, path: &str) -> Vec<Node> {
        self.tree
            .documents(path)
            .unwrap_or_else(|unreadable: Unreadable| {
                self.failure.get_or_insert(unreadable.into());
                Vec::new()
            })
    }

    fn gather(&mut self, holder: &Node) {
        let file_fields = holder
            .all_fields()
            .filter(|field| FILE_KEYS.iter().any(|key| is_spelling_of(field, key)));
        let named = file_fields.flat_map(|field| field.value.items().iter().chain([&field.value]));
        for reference in holder.items().iter().chain(named) {
            match reference.text() {
                Some(inline)
                    if inline.contains('\n') && !is_url(inline) || inline.starts_with('{') =>
                {
                    for config in reference.embedded().iter().filter(|config| config.is_map()) {
                        self.gather(config);
                    }
                }
                Some(written) => self.follow(written),
                None => {}
            }
        }
    }

    fn follow(&mut self, written: &str) {
        // A generator's file may be written `key=file`.
        let written = match written.split_once('=') {
            Some((key, file)) if !key.contains('/') => file,
            _ => written,
        };
        if is_url(written) {
            self.url = Some(written.to_owned());
        }
        let Some(target) = self
            .locate(written)
            .filter(|target| !self.files.contains(target))
        else {
            return;
        };
        if !self.tree.is_file(&target) {
            return self
                .kustomizations
                .extend(kustomization_in(self.tree, &target));
        }
        self.files.push(target.clone());
        // It may be a generator's data, in any language.
        let content = self
            .tree
            .content(&target)
            .ok()
            .filter(|content| content.text().contains("builtin"));
        for config in content
            .iter()
            .flat_map(|content| &content.yaml(&target).documents)
        {
            if config.text_at("apiVersion") == Some("builtin") {
                self.gather(config);
            }
        }
    }

    /// The repository path of a reference, if it exists here.
    fn locate(&self, written: &str) -> Option<String> {
        if written.starts_with('/') || is_url(written) {
            return None;
        }
        let (tree, target) = (self.tree, paths::join(self.folder, written)?);
        (tree.is_file(&target) || tree.is_folder(&target)).then_some(target)
    }
}
