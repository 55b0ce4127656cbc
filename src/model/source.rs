//! One of an Application's sources.

use crate::text::yaml::{Field, Node};

#[derive(Clone, Debug)]
pub struct Source {
    pub node: Node,
}

impl Source {
    pub fn all_of(application: &Node) -> Vec<Self> {
        let single = application
            .get("spec.source")
            .or(application.get("spec.sourceHydrator.drySource"));
        let nodes = match application.items_at("spec.sources") {
            [] => single.map_or(&[][..], std::slice::from_ref),
            several => several,
        };
        nodes.iter().map(Self::without_empty_blocks).collect()
    }

    /// Mirrors `NormalizeSource` in Argo CD v3.5.1's util/argo/argo.go.
    fn without_empty_blocks(node: &Node) -> Self {
        let is_zero = |node: &Node| {
            matches!(node.text(), None | Some("" | "false")) && node.items().is_empty()
        };
        let is_empty_block = |field: &&Field| {
            ["helm", "kustomize", "directory"].contains(&field.key.as_str())
                && field.value.descendants().all(is_zero)
        };
        if !node.fields().iter().any(|field| is_empty_block(&field)) {
            return Self { node: node.clone() };
        }
        let kept = node.fields().iter().filter(|field| !is_empty_block(field));
        Self {
            node: Node::map(kept.cloned().collect(), &node.at),
        }
    }

    pub fn url(&self) -> &str {
        self.node.text_at("repoURL").unwrap_or("")
    }

    pub fn revision(&self) -> &str {
        self.node.text_at("targetRevision").unwrap_or("")
    }

    pub fn path(&self) -> Option<&str> {
        self.node.text_at("path")
    }

    /// The chart's name, where the source is a Helm repository.
    pub fn chart(&self) -> Option<&str> {
        self.node.text_at("chart")
    }

    /// Whether it comes from a Helm or OCI repository, and not from git.
    pub fn is_packaged(&self) -> bool {
        self.chart().is_some() || self.url().starts_with("oci://")
    }

    /// The name by which other sources' values files refer to this one.
    pub fn reference(&self) -> Option<&str> {
        self.node.text_at("ref")
    }

    /// The values that the source itself holds. `valuesObject` takes the place of `values`.
    pub fn inline_values(&self) -> Option<Node> {
        let object = self.node.get("helm.valuesObject").cloned();
        object.or_else(|| self.node.get("helm.values")?.embedded().pop())
    }

    /// The types that it states through its own blocks. Argo CD refuses more than one.
    pub fn declared_types(&self) -> impl Iterator<Item = SourceType> {
        let all = [
            SourceType::Helm,
            SourceType::Kustomize,
            SourceType::Plugin,
            SourceType::Directory,
        ];
        all.into_iter().filter(|kind| self.has_block(*kind))
    }

    pub fn has_block(&self, kind: SourceType) -> bool {
        self.node.has(match kind {
            SourceType::Helm => "helm",
            SourceType::Kustomize => "kustomize",
            SourceType::Plugin => "plugin",
            SourceType::Directory => "directory",
        })
    }

    /// It only lends its files to another source.
    pub fn is_only_referred_to(&self) -> bool {
        self.reference().is_some() && self.path().is_none() && !self.is_packaged()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceType {
    Helm,
    Kustomize,
    Plugin,
    Directory,
}

impl SourceType {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "Helm" => Some(Self::Helm),
            "Kustomize" => Some(Self::Kustomize),
            "Plugin" => Some(Self::Plugin),
            "Directory" => Some(Self::Directory),
            _ => None,
        }
    }

    /// The type of a multi-source Application: the first that is not a plain directory.
    pub fn leading(types: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        let types: Vec<_> = types.into_iter().collect();
        let all_plain = types.iter().all(|kind| *kind == Some(Self::Directory));
        types
            .into_iter()
            .flatten()
            .find(|kind| all_plain || *kind != Self::Directory)
    }
}
