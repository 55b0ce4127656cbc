//! A Helm chart in the repository, with the charts that it depends on.

use super::argo;
use crate::model::Unreadable;
use crate::render::layers::{Layer, LayerBody};
use crate::repo::Tree;
use crate::text::paths;
use crate::text::yaml::{Field, Node};

pub const CHART_FILE: &str = "Chart.yaml";
const DEEPEST_DEPENDENCY: usize = 4;

#[derive(Debug)]
pub struct Chart {
    pub folder: String,
    pub metadata: Node,
    /// Dependencies given as `file://`, by name.
    pub linked: Vec<(String, Chart)>,
    /// Dependencies that would have to be downloaded.
    pub absent: Vec<Node>,
}

impl Chart {
    /// `None` where the folder holds no chart.
    pub fn at(tree: &Tree, folder: &str) -> Result<Option<Self>, Unreadable> {
        Self::load(tree, folder, 0)
    }

    fn load(tree: &Tree, folder: &str, depth: usize) -> Result<Option<Self>, Unreadable> {
        let metadata = tree.document(&paths::child(folder, CHART_FILE))?;
        let Some(metadata) = metadata.filter(|_| depth <= DEEPEST_DEPENDENCY) else {
            return Ok(None);
        };
        let vendored = tree.files_under(&paths::child(folder, "charts"));
        let mut linked = Vec::new();
        let mut absent = Vec::new();
        for dependency in metadata.items_at("dependencies") {
            let name = dependency.text_at("name").unwrap_or("");
            let unpacked = paths::child(folder, &format!("charts/{name}"));
            let archive = format!("{unpacked}-");
            if vendored
                .iter()
                .any(|file| paths::is_within(file, &unpacked) || file.starts_with(&archive))
            {
                continue;
            }
            // The name becomes a folder in the copy.
            let link = linked_folder(folder, dependency).filter(|_| !name.contains(['/', '.']));
            match link
                .map(|link| Self::load(tree, &link, depth + 1))
                .transpose()?
                .flatten()
            {
                Some(chart) => linked.push((name.to_owned(), chart)),
                None => absent.push(dependency.clone()),
            }
        }
        Ok(Some(Self {
            folder: folder.to_owned(),
            metadata,
            linked,
            absent,
        }))
    }

    /// Its own `values.yaml`, and then each linked chart's under that chart's name.
    pub fn default_values(&self, tree: &Tree) -> Result<Vec<Layer>, Unreadable> {
        let file = self.path("values.yaml");
        let mut layers = vec![Layer::new(
            &file,
            LayerBody::Values(tree.document(&file)?.unwrap_or_default()),
        )];
        for (name, linked) in &self.linked {
            let file = linked.path("values.yaml");
            if let Some(values) = tree.document(&file)? {
                let at = values.at.clone();
                layers.push(Layer::new(
                    &file,
                    LayerBody::Values(Node::map(vec![Field::new(name, values)], &at)),
                ));
            }
        }
        Ok(layers)
    }

    pub fn path(&self, name: &str) -> String {
        paths::child(&self.folder, name)
    }

    pub fn is_library(&self) -> bool {
        self.metadata.text_at("type") == Some("library")
    }

    /// The keys under which values go to dependencies that are not here.
    pub fn absent_keys(&self) -> impl Iterator<Item = &str> {
        self.absent
            .iter()
            .filter_map(|dependency| dependency.text_at("alias").or(dependency.text_at("name")))
    }

    /// The key of the values for an absent dependency that is one of Argo's own charts.
    pub fn absent_argo_key(&self) -> Option<&str> {
        let is_argos = |dependency: &Node| {
            dependency
                .text_at("name")
                .is_some_and(|name| argo::CHARTS.contains(&name))
        };
        self.absent
            .iter()
            .zip(self.absent_keys())
            .find_map(|(dependency, key)| is_argos(dependency).then_some(key))
    }

    /// The repository file behind a path that Helm prints after `# Source:`.
    pub fn source_of(&self, printed: &str) -> String {
        let below = printed.split_once('/').map_or(printed, |(_, below)| below);
        let is_its =
            |(name, _): &&(String, Chart)| paths::is_within(below, &format!("charts/{name}"));
        match self.linked.iter().find(is_its) {
            Some((_, linked)) => linked.source_of(below.trim_start_matches("charts/")),
            None => self.path(below),
        }
    }
}

fn linked_folder(folder: &str, dependency: &Node) -> Option<String> {
    paths::join(
        folder,
        dependency.text_at("repository")?.strip_prefix("file://")?,
    )
}

/// Of a dependency, as `fetch` would name it.
pub fn address_of(dependency: &Node) -> String {
    let repository = dependency.text_at("repository").unwrap_or("");
    paths::child(
        repository.trim_end_matches('/'),
        dependency.text_at("name").unwrap_or(""),
    )
}
