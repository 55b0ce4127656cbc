//! Finds the manifests that install the controller. A version that is merely mentioned, as in a
//! script, a workflow or a document, does not count.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::discovery::scan::File;
use crate::discovery::scan::Survey;
use crate::discovery::walk::Walk;
use crate::model::manifest::Manifest;
use crate::model::{Release, Source};
use crate::render::Context;
use crate::render::helm::{self};
use crate::text::wording::pattern;
use crate::text::yaml::Node;
use crate::text::{Location, paths, yaml};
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
    pub namespace: Option<String>,
}

#[derive(Debug, Default)]
pub struct Sightings {
    pub versions: Vec<Sighting>,
    /// Each with the file that holds it.
    pub setups: Vec<(Arc<str>, Setup)>,
}

impl Sightings {
    pub fn gather(survey: &Survey<'_>, walk: &Walk) -> Self {
        let mut sightings = Self::default();
        for file in survey.files.all().filter(|file| may_install_it(file)) {
            sightings.in_terraform(file);
            for object in file.objects() {
                sightings.in_object(survey.context, object);
            }
        }
        let is_unseen = |manifest: &&Manifest| {
            let mut sources = Source::all_of(&manifest.node).into_iter();
            let file = &manifest.node.at.file;
            let is_deployed =
                paths::is_yaml(file) || ["tf", "tpl"].contains(&paths::extension(file).as_str());
            manifest.provenance.is_rendered
                && is_deployed
                && sources.any(|source| source.chart() == Some(NAME) || source.url().contains(NAME))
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
            at,
            namespace: None,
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

    fn add_setup(&mut self, file: &Arc<str>, registries: Option<Node>, arguments: &[Node]) {
        let mut setup = Setup {
            registries,
            ..Setup::default()
        };
        setup.read_arguments(arguments);
        if !setup.is_empty() {
            self.setups.push((file.clone(), setup));
        }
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
                let text = object
                    .get("data")
                    .and_then(|data| data.field_named("registries.conf"));
                self.add_setup(
                    &object.at.file,
                    text.and_then(|field| parsed(&field.value)),
                    &[],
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
        for sighting in &mut self.versions[earlier..] {
            sighting.namespace = namespace.map(str::to_owned);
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
                let arguments =
                    [container.items_at("command"), container.items_at("args")].concat();
                self.add_setup(&workload.at.file, None, &arguments);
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
        self.add_setup(
            &generator.at.file,
            path.and_then(|path| {
                context
                    .tree
                    .document(&path)
                    .unwrap_or_else(|fault| Some(Node::scalar("", &fault.at)))
            }),
            &[],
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
        let registries = values
            .field("config.registries")
            .map(|list| Node::map(vec![list.clone()], &list.at));
        self.add_setup(&node.at.file, registries, values.items_at("extraArgs"));
        for parameter in node.items_at("helm.parameters") {
            if parameter.text_at("name") == Some("image.tag") {
                self.add_field(Strength::Override, parameter, "value");
            }
        }
    }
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
