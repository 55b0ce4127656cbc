//! Finds the manifests that install the controller. A version that is merely mentioned, as in a
//! script, a workflow or a document, does not count.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::discovery::scan::{File, Survey};
use crate::discovery::walk::Walk;
use crate::model::manifest::Manifest;
use crate::model::{ConfigFault, Release, Source};
use crate::render::Context;
use crate::render::helm::{self};
use crate::render::kustomize::kustomization_in;
use crate::text::wording::pattern;
use crate::text::yaml::Node;
use crate::text::{Located, Location, paths, yaml};
use crate::updater::releases;
use crate::updater::setup::Setup;

const NAME: &str = "argocd-image-updater";
const NOT_DEPLOYED: [&str; 4] = [".github", "docs", "doc", ".circleci"];

/// An image reference, a release's manifests, or a remote base at a tag.
static PINNED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^\S*/argocd-image-updater(?::v?|/(?:refs/tags/|raw/|releases/download/)?v|[^\s?]*\?(?:ref|version)=v)",
        r"([0-9]+\.[0-9]+\.[0-9]+)\S*$"
    ))
});
static MENTIONED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"/argocd-image-updater(?::v?|/(?:refs/tags/|raw/|releases/download/)?v|[^\s?]*\?(?:ref|version)=v)([0-9]+\.[0-9]+\.[0-9]+)",
    )
});
static ARGO_NAMESPACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)argocd[-._]?namespace"));
static WATCHED_NAMESPACES: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)watch[-._]?namespaces"));
static TERRAFORM_RELEASE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"resource\s+"helm_release"[^{]*\{([^{}]*)"#));
static TERRAFORM_CHART: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^\s*chart\s*=\s*"(?:[^"]*/)?argocd-image-updater""#));
static TERRAFORM_VERSION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?m)^\s*version\s*=\s*"([^"]+)""#));

/// An override beats the image that it overrides, and an image beats the chart's default.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    Chart,
    Image,
    Override,
}

#[derive(Debug)]
pub struct Sighting {
    pub strength: Strength,
    pub release: Release,
    pub at: Location,
    /// The file that installs it, which may take the version from another.
    pub home: Arc<str>,
    pub namespace: Option<String>,
    /// Nothing on the way to the cluster can change it.
    pub is_namespace_final: bool,
}

#[derive(Debug, Default)]
pub struct Sightings {
    pub versions: Vec<Sighting>,
    /// Each with the file that holds it.
    pub setups: Vec<(Arc<str>, Setup)>,
    /// Something in an installation tells the controller where Argo CD is.
    pub names_argo_namespace: bool,
    /// Something in one tells it which namespaces to watch.
    pub names_watched_namespaces: bool,
    /// Versions that are only mentioned, as in a script.
    pub hints: Vec<Located<Release>>,
}

impl Sightings {
    pub fn gather(survey: &Survey<'_>, walk: &Walk) -> Self {
        let mut sightings = Self::default();
        for file in survey.files.all().filter(|file| may_install_it(file)) {
            sightings.in_terraform(file);
            sightings.in_text(&file.text);
            for object in file.objects() {
                sightings.in_object(survey.context, object);
            }
        }
        let mentions = survey.files.all().flat_map(|file| {
            MENTIONED
                .captures_iter(&file.text)
                .take(1)
                .filter_map(|found| {
                    let line = file.text[..found.get(1)?.end()].lines().count();
                    Some(Located::new(
                        found[1].parse::<Release>().ok()?,
                        &Location::line_of(&file.path, line),
                    ))
                })
        });
        sightings.hints = mentions.collect();
        let is_unseen = |manifest: &&Manifest| {
            let file = &manifest.node.at.file;
            let is_deployed =
                paths::is_yaml(file) || ["tf", "tpl"].contains(&paths::extension(file).as_str());
            manifest.provenance.is_rendered
                && is_deployed
                && Source::all_of(&manifest.node)
                    .iter()
                    .any(|source| source.chart() == Some(NAME) || source.url().contains(NAME))
        };
        for manifest in walk
            .manifests
            .iter()
            .map(|(manifest, _)| manifest)
            .filter(is_unseen)
        {
            sightings.in_object(survey.context, &manifest.node);
        }
        sightings
    }

    fn add(&mut self, strength: Strength, version: &str, at: Location) {
        let release = match strength {
            Strength::Chart => releases::shipped_by_chart(version),
            _ => version.split('@').next().and_then(|tag| tag.parse().ok()),
        };
        self.versions.extend(release.map(|release| Sighting {
            strength,
            release,
            home: at.file.clone(),
            at,
            namespace: None,
            is_namespace_final: false,
        }));
    }

    fn add_field(&mut self, strength: Strength, node: &Node, path: &str) {
        if let Some(version) = node.located(path) {
            self.add(strength, version.value.as_str(), version.at);
        }
    }

    fn add_pinned(&mut self, node: &Node) {
        let text = node.text().unwrap_or("");
        if let Some(parts) = PINNED.captures(text) {
            let strength = if text.contains("argo-helm/") {
                Strength::Chart
            } else {
                Strength::Image
            };
            self.add(strength, &parts[1], node.at.clone());
        }
    }

    fn add_setup(&mut self, file: &Arc<str>, setup: Setup) {
        if !setup.is_empty() {
            self.setups.push((file.clone(), setup));
        }
    }

    /// There are many ways to set these two, so any mention counts.
    fn in_text(&mut self, text: &str) {
        self.names_argo_namespace |= ARGO_NAMESPACE.is_match(text);
        self.names_watched_namespaces |= WATCHED_NAMESPACES.is_match(text);
    }

    fn in_terraform(&mut self, file: &File) {
        let releases = TERRAFORM_RELEASE
            .captures_iter(&file.text)
            .filter(|_| file.path.ends_with(".tf"));
        for block in releases.filter_map(|release| release.get(1)) {
            if TERRAFORM_CHART.is_match(block.as_str())
                && let Some(version) = TERRAFORM_VERSION.captures(block.as_str())
            {
                let line = file.text[..block.start()].lines().count();
                self.add(
                    Strength::Chart,
                    &version[1],
                    Location::line_of(&file.path, line),
                );
            }
        }
    }

    fn in_object(&mut self, context: &Context<'_>, object: &Node) {
        let earlier = self.versions.len();
        match object.text_at("kind") {
            Some("Deployment" | "StatefulSet") => self.in_workload(object),
            Some("ConfigMap")
                if object
                    .text_at("metadata.name")
                    .is_some_and(|name| name.contains(NAME)) =>
            {
                let entry = |name: &str| object.get("data")?.field_named(name);
                let registries = entry("registries.conf").and_then(|field| parsed(&field.value));
                // In a chart's own template, Helm fills in the actions first.
                let commit_template = entry("git.commit-message-template")
                    .filter(|_| !object.at.file.contains("templates/"))
                    .map(|field| field.located());
                self.add_setup(
                    &object.at.file,
                    Setup {
                        registries,
                        commit_template,
                        ..Setup::default()
                    },
                );
            }
            Some("Job" | "CronJob" | "Pod" | "ConfigMap" | "ImageUpdater") => {}
            _ => self.in_references(context, object),
        }
        let paths = [
            "spec.destination.namespace",
            "spec.targetNamespace",
            "metadata.namespace",
            "namespace",
        ];
        let namespace = paths.iter().find_map(|path| object.known_at(path));
        // A kustomization beside a workload may move it, and an Application may leave the choice to its source.
        let is_final = match object.text_at("kind") {
            Some("Deployment") => {
                kustomization_in(context.tree, paths::parent(&object.at.file)).is_none()
            }
            _ => {
                object.has("spec.destination.namespace")
                    && Source::all_of(object).iter().any(Source::is_packaged)
            }
        };
        for sighting in &mut self.versions[earlier..] {
            sighting.namespace = namespace.map(str::to_owned);
            sighting.is_namespace_final = is_final;
            sighting.home = object.at.file.clone();
        }
    }

    fn in_workload(&mut self, workload: &Node) {
        for container in workload
            .descendants()
            .filter(|node| node.has("image") || node.has("args"))
        {
            let is_ours = |key: &&str| {
                container
                    .text_at(key)
                    .is_some_and(|text| text.contains(NAME))
            };
            if ["image", "name"].iter().any(is_ours) {
                container
                    .get("image")
                    .into_iter()
                    .for_each(|image| self.add_pinned(image));
                let mut setup = Setup::default();
                setup.read_arguments(
                    &[container.items_at("command"), container.items_at("args")].concat(),
                );
                self.add_setup(&workload.at.file, setup);
            }
        }
    }

    /// In an Application, a kustomization, a chart, a release or a chart's values.
    fn in_references(&mut self, context: &Context<'_>, object: &Node) {
        for node in object.descendants().filter(|node| node.is_map()) {
            for item in ["resources", "bases", "images"]
                .iter()
                .flat_map(|key| node.items_at(key))
            {
                self.add_pinned(item);
            }
            if names_it(node, "name") || names_it(node, "newName") {
                self.add_field(Strength::Override, node, "newTag");
                self.add_field(Strength::Override, node, "appVersion");
            }
            if names_it(node, "repository") {
                self.add_field(Strength::Override, node, "tag");
            }
            // Any values file of a chart that has it as a dependency.
            if let Some(values) = node.get(NAME) {
                self.add_field(Strength::Override, values, "image.tag");
            }
            if node.text_at("name") == Some("argocd-image-updater-config") {
                self.in_generated_config(context, node);
            }
            let url = node.text_at("repoURL").unwrap_or("");
            let is_dependency =
                names_it(node, "name") && (node.has("repository") || node.has("repo"));
            let is_from_argo_helm = names_it(node, "repoURL") && url.contains("argo-helm");
            if names_it(node, "chart") || is_dependency || is_from_argo_helm {
                self.in_chart_reference(context, object, node);
            } else if url
                .trim_end_matches(".git")
                .ends_with("argoproj-labs/argocd-image-updater")
            {
                self.add_field(Strength::Override, node, "targetRevision");
            }
        }
    }

    fn in_generated_config(&mut self, context: &Context<'_>, generator: &Node) {
        let written = generator.texts_at("files").find(|file| {
            file.split('=')
                .next()
                .is_some_and(|key| paths::name(key) == "registries.conf")
        });
        let path = written.and_then(|file| {
            paths::join(paths::parent(&generator.at.file), file.rsplit('=').next()?)
        });
        let registries = path.and_then(|path| {
            context
                .tree
                .document(&path)
                .unwrap_or_else(|fault| Some(Node::scalar("", &fault.at)))
        });
        self.add_setup(
            &generator.at.file,
            Setup {
                registries,
                ..Setup::default()
            },
        );
    }

    /// The chart's version, and what its values set.
    fn in_chart_reference(&mut self, context: &Context<'_>, object: &Node, node: &Node) {
        let earlier = self.versions.len();
        let version_key = if node.has("targetRevision") {
            "targetRevision"
        } else {
            "version"
        };
        self.add_field(Strength::Chart, node, version_key);
        // Values that cannot be read may set any version, so none is taken for sure.
        let Ok(layers) = helm::remote_layers(context, object, node) else {
            self.versions.truncate(earlier);
            return;
        };
        let values = Node::merge_all(&layers);
        self.add_field(Strength::Override, &values, "image.tag");
        self.in_text(&values.to_json().to_string());
        let mut setup = Setup::default();
        setup.read_values(&values);
        setup.misplaced.extend(outside_wrapper(context, node));
        self.add_setup(&node.at.file, setup);
        for parameter in node.items_at("helm.parameters") {
            if parameter.text_at("name") == Some("image.tag") {
                self.add_field(Strength::Override, parameter, "value");
            }
        }
    }
}

/// A chart that has the controller as a dependency, and no templates of its own to read its values,
/// must pass them under the dependency's name.
fn outside_wrapper(context: &Context<'_>, dependency: &Node) -> Option<Located<ConfigFault>> {
    let folder = paths::parent(&dependency.at.file);
    let has_templates = context
        .tree
        .listed_under(&paths::child(folder, "templates"))
        .next()
        .is_some();
    (paths::name(&dependency.at.file) == helm::CHART_FILE && !has_templates).then_some(())?;
    let values = context
        .tree
        .document(&paths::child(folder, "values.yaml"))
        .ok()??;
    let meant = format!("{}.config", dependency.text_at("alias").unwrap_or(NAME));
    let field = values.field("config").filter(|_| !values.has(&meant))?;
    Some(Located::new(
        ConfigFault::Misplaced {
            key: "config".to_owned(),
            meant,
        },
        &field.at,
    ))
}

/// Text that is not YAML stays as it is.
fn parsed(text: &Node) -> Option<Node> {
    let is_broken = !yaml::parse("", text.text()?).errors.is_empty();
    if is_broken {
        Some(text.clone())
    } else {
        text.embedded().pop()
    }
}

fn may_install_it(file: &File) -> bool {
    // Annotations name the updater too, so its name alone says nothing.
    let mut after_name = file.text.split(NAME).skip(1);
    after_name.any(|rest| !rest.starts_with(".argoproj"))
        && !file
            .path
            .split('/')
            .any(|part| NOT_DEPLOYED.contains(&part))
}

fn names_it(node: &Node, key: &str) -> bool {
    node.text_at(key)
        .is_some_and(|value| paths::name(value) == NAME)
}
