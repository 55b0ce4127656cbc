//! One source of an Application, made ready to render. It mirrors `GenerateManifests` in Argo CD
//! v3.5.1's reposerver/repository/repository.go.

use std::sync::Arc;

use super::context::Context;
use super::helm::chart::address_of;
use super::helm::{self, CHART_FILE, Chart, Extent, Release, ValuesFile};
use super::job::{Job, Rendered, Renders};
use super::kustomize::{self, Overlay, kustomization_in};
use super::layers::{Layer, LayerBody};
use super::objects::Objects;
use super::{directory, options};
use crate::model::{Absence, Application, RenderFailure, Source, SourceType};
use crate::repo::{Tree, TreeId};
use crate::text::yaml::Node;
use crate::text::{Partial, paths};

#[derive(Debug)]
pub struct DeployedSource {
    /// With its override files applied.
    pub source: Source,
    /// `None` where neither its blocks nor its files are here to tell.
    pub kind: Option<SourceType>,
    /// What its folder holds, where that is at hand.
    pub material: Option<(Site, Material)>,
    pub layers: Vec<Layer>,
    pub inputs: Vec<Input>,
    /// It may read files besides `inputs`.
    pub has_unnamed_inputs: bool,
    /// `Ok(None)` where no program is needed.
    pub job: Result<Option<Job>, RenderFailure>,
    /// Why its objects, or its layers, will lack something.
    pub omission: Option<RenderFailure>,
}

/// A folder in one state of one repository.
#[derive(Clone, Debug)]
pub struct Site {
    pub tree: Tree,
    pub folder: String,
}

#[derive(Debug)]
pub enum Material {
    Chart(Box<Release>),
    Overlay(Box<Overlay>),
    /// The files that a plain folder deploys.
    Directory(Vec<String>),
}

/// A file that a source reads, or would if it existed. A path that ends in `/` is a whole folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    /// `None` where its repository is not at hand.
    pub tree: Option<TreeId>,
    pub path: Arc<str>,
}

impl Site {
    fn of(context: &Context<'_>, source: &Source) -> Result<Self, RenderFailure> {
        let path = source.path().unwrap_or("");
        if ![source.url(), source.revision(), path]
            .iter()
            .all(|text| Partial::from_template(text).is_known())
        {
            return Err(RenderFailure::Templated);
        }
        if source.is_packaged() {
            let (tree, folder) = helm::pull(context, source)?;
            return Ok(Self { tree, folder });
        }
        let tree = context
            .tree_at(source.url(), source.revision())
            .map_err(RenderFailure::Absent)?;
        let missing = || RenderFailure::NoSuchSource(path.to_owned());
        let folder = paths::join("", path).ok_or_else(missing)?;
        if tree.listed_under(&folder).next().is_none() {
            let mut submodules = tree.absent_submodules().into_iter();
            if let Some(submodule) =
                submodules.find(|submodule| paths::is_within(&folder, submodule))
            {
                return Err(RenderFailure::Absent(Absence::Submodule(submodule)));
            }
        }
        tree.is_folder(&folder)
            .then_some(Self { tree, folder })
            .ok_or_else(missing)
    }

    /// A kustomization beats a chart: util/app/discovery/discovery.go takes the files by name, and
    /// the later one wins.
    fn type_by_files(&self) -> SourceType {
        if kustomization_in(&self.tree, &self.folder).is_some() {
            SourceType::Kustomize
        } else if self.tree.is_file(&paths::child(&self.folder, CHART_FILE)) {
            SourceType::Helm
        } else {
            SourceType::Directory
        }
    }
}

impl DeployedSource {
    pub fn prepare(context: &Context<'_>, application: &Application, source: &Source) -> Self {
        if source.is_only_referred_to() {
            return Self {
                kind: Some(SourceType::Directory),
                job: Ok(None),
                ..Self::bare(source, RenderFailure::Templated)
            };
        }
        match Site::of(context, source) {
            Ok(site) => Self::at(context, application, source, site),
            Err(failure) => Self::elsewhere(context, application, source, failure),
        }
    }

    /// As if the source named `site`.
    pub fn at(
        context: &Context<'_>,
        application: &Application,
        source: &Source,
        site: Site,
    ) -> Self {
        let override_files = options::override_files(application, &site.folder);
        let tree = site.tree.id();
        let mut deployed = match options::with_overrides(&site.tree, source, &override_files) {
            Ok(source) => {
                let kind = source
                    .declared_types()
                    .next()
                    .unwrap_or_else(|| site.type_by_files());
                let deployed = Self::of_type(context, application, &source, kind, site)
                    .unwrap_or_else(|failure| Self::bare(&source, failure));
                Self {
                    kind: Some(kind),
                    ..deployed
                }
            }
            Err(unreadable) => Self::bare(source, unreadable.into()),
        };
        deployed.add_inputs(Some(tree), override_files);
        if deployed.source.declared_types().count() > 1 {
            deployed.job = Err(RenderFailure::SeveralTypes);
        } else if deployed.source.node.descendants().any(Node::is_unknown) {
            deployed.job = Err(RenderFailure::Templated);
        }
        deployed
    }

    /// Only what the source's own options tell.
    fn bare(source: &Source, failure: RenderFailure) -> Self {
        let mut layers = Layer::of_options(&source.node);
        layers.extend(
            source
                .inline_values()
                .map(|values| Layer::new(&source.node.at.file, LayerBody::Values(values))),
        );
        Self {
            source: source.clone(),
            kind: source
                .declared_types()
                .next()
                .or(source.chart().map(|_| SourceType::Helm)),
            material: None,
            layers,
            inputs: Vec::new(),
            has_unnamed_inputs: true,
            job: Err(failure),
            omission: None,
        }
    }

    /// A chart from elsewhere may still take its values from here.
    fn elsewhere(
        context: &Context<'_>,
        application: &Application,
        source: &Source,
        failure: RenderFailure,
    ) -> Self {
        let mut deployed = Self::bare(source, failure);
        let folder = source
            .path()
            .and_then(|path| paths::join("", path))
            .filter(|_| !source.is_packaged());
        let is_named = folder
            .as_deref()
            .is_none_or(|folder| Partial::from_template(folder).is_known());
        deployed.has_unnamed_inputs = deployed.kind != Some(SourceType::Helm) || !is_named;
        deployed.add_values(&helm::values_files(
            context,
            application,
            source,
            None,
            folder.as_deref(),
        ));
        if let Some(folder) = folder.filter(|_| !deployed.has_unnamed_inputs) {
            deployed.add_inputs(None, options::override_files(application, &folder));
            deployed.add_inputs(
                None,
                ["values.yaml", "charts/"].map(|name| paths::child(&folder, name)),
            );
        }
        deployed
    }

    fn of_type(
        context: &Context<'_>,
        application: &Application,
        source: &Source,
        kind: SourceType,
        site: Site,
    ) -> Result<Self, RenderFailure> {
        let missing = || RenderFailure::NoSuchSource(site.folder.clone());
        let mut deployed = Self {
            has_unnamed_inputs: false,
            job: Ok(None),
            ..Self::bare(source, missing())
        };
        let material = match kind {
            // Most plugins wrap the usual renderer, so its layers are the best that can be told.
            SourceType::Plugin => {
                let usual = Self::of_type(
                    context,
                    application,
                    source,
                    site.type_by_files(),
                    site.clone(),
                );
                let bare = Self::bare(source, RenderFailure::Plugin);
                return Ok(match usual {
                    Ok(Self { layers, .. }) => Self { layers, ..bare },
                    Err(_) => bare,
                });
            }
            SourceType::Helm => {
                let chart = Chart::at(&site.tree, &site.folder)?.ok_or_else(missing)?;
                deployed.add_chart(Release::of(context, &site.tree, chart, application, source))
            }
            SourceType::Kustomize => {
                let file = kustomization_in(&site.tree, &site.folder).ok_or_else(missing)?;
                deployed.add_overlay(
                    context,
                    Overlay::of(&site.tree, &file, source.node.get("kustomize")),
                )
            }
            SourceType::Directory => deployed.add_directory(&site),
        };
        Ok(Self {
            material: Some((site, material)),
            ..deployed
        })
    }

    fn add_chart(&mut self, release: Release) -> Material {
        self.add_values(&release.values);
        match release.chart.default_values(&release.tree) {
            Ok(layers) => self.layers.extend(layers),
            Err(unreadable) => self.omit(unreadable.into()),
        }
        if let Some(address) = release
            .chart
            .absent
            .first()
            .map(address_of)
            .filter(|_| !release.fetches_dependencies)
        {
            self.omit(RenderFailure::MissingDependency(address));
        }
        self.add_inputs(Some(release.tree.id()), release.files());
        self.job = release.job(Extent::Whole).map(Some);
        Material::Chart(Box::new(release))
    }

    /// `files` come weakest first.
    fn add_values(&mut self, files: &[ValuesFile]) {
        for file in files.iter().rev() {
            let Some(path) = &file.path else {
                self.has_unnamed_inputs = true;
                continue;
            };
            let tree = file.tree.as_ref().ok();
            self.add_inputs(tree.map(Tree::id), [path.clone()]);
            match tree.map(|tree| tree.document(path)).transpose() {
                Ok(values) => self.layers.push(Layer::new(
                    path,
                    LayerBody::Values(values.flatten().unwrap_or_default()),
                )),
                Err(unreadable) => self.omit(unreadable.into()),
            }
        }
    }

    fn add_overlay(&mut self, context: &Context<'_>, overlay: Overlay) -> Material {
        self.layers.extend(overlay.layers());
        self.omission = overlay.omission(overlay.may_fetch(context));
        self.add_inputs(
            Some(overlay.tree.id()),
            overlay.files().chain(&overlay.chart_values).cloned(),
        );
        self.job = kustomize::job(context, &overlay).map(Some);
        Material::Overlay(Box::new(overlay))
    }

    fn add_directory(&mut self, Site { tree, folder }: &Site) -> Material {
        let (mut files, filter) = (Vec::new(), directory::Filter::of(&self.source, folder));
        for file in tree
            .listed_under(folder)
            .filter(|file| filter.deploys(file))
        {
            if file.ends_with(".jsonnet") {
                self.omit(RenderFailure::Unsupported("jsonnet"));
                self.layers.extend(
                    tree.text(file)
                        .ok()
                        .map(|text| Layer::of_program(file, &text)),
                );
            } else if paths::is_yaml(file) {
                match tree.required(file) {
                    Ok(content) => self
                        .layers
                        .push(Layer::new(file, LayerBody::Manifests(content))),
                    Err(unreadable) => self.job = Err(unreadable.into()),
                }
                files.push(file.to_owned());
            }
        }
        self.add_inputs(Some(tree.id()), files.iter().cloned());
        Material::Directory(files)
    }

    fn add_inputs(&mut self, tree: Option<TreeId>, paths: impl IntoIterator<Item = String>) {
        self.inputs.extend(paths.into_iter().map(|path| Input {
            tree,
            path: path.into(),
        }));
    }

    fn omit(&mut self, cause: RenderFailure) {
        self.omission.get_or_insert(cause);
    }

    pub fn render(&self, renders: &Renders) -> Rendered {
        match (self.job.as_ref().map_err(Clone::clone)?, &self.material) {
            (Some(job), _) => renders.of(job),
            (None, Some((site, Material::Directory(files)))) => {
                let documents: Result<Vec<_>, _> =
                    files.iter().map(|file| site.tree.documents(file)).collect();
                Ok(Arc::new(Objects::of(&documents?.concat())))
            }
            (None, _) => Ok(Arc::default()),
        }
    }
}
