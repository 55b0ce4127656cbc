use std::collections::HashSet;

use super::job::Renders;
use crate::config::{FetchList, plain_address};
use crate::model::manifest::Manifest;
use crate::model::{Absence, Application, Source};
use crate::repo::{Checkouts, Identity, Tree};
use crate::text::paths;
use crate::text::yaml::Node;

/// The repository that sources are rendered from.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub tree: &'a Tree,
    pub identity: &'a Identity,
    pub checkouts: &'a Checkouts,
    pub argo_cd: &'a ArgoCd,
    pub renders: &'a Renders,
    /// Whether helm and kustomize may download whatever a source depends on.
    pub allows_remote: bool,
    /// What may be downloaded without that.
    pub fetch: &'a FetchList,
    /// Whether a source that is itself elsewhere may be downloaded too. Nothing is, for an
    /// Application that nobody asks about.
    pub fetches_sources: bool,
    /// A checkout with a write tried on it, which stands in for the original.
    pub edited: Option<&'a Tree>,
}

/// What the repository shows of the Argo CD that deploys it.
#[derive(Debug, Default)]
pub struct ArgoCd {
    /// The namespaces that it may run in.
    pub namespaces: Vec<String>,
    /// One of those is stated, or holds an Application.
    pub is_namespace_known: bool,
    /// `NAMESPACE_NAME` of each override file that is named so.
    pub qualified_names: HashSet<String>,
    /// `kustomize.buildOptions` lets a kustomization load files from outside its folder.
    pub lifts_load_restrictions: bool,
    /// The Secrets that register clusters.
    pub clusters: Vec<Node>,
}

impl ArgoCd {
    /// Applications outside Argo CD's namespace are rare, so it takes a sign.
    pub fn application(&self, manifest: &Manifest) -> Application {
        let application = Application::read(&manifest.node, manifest.provenance.clone());
        let is_outside_argo = application.namespace.as_ref().is_some_and(|namespace| {
            let is_named_so = || {
                self.qualified_names
                    .contains(&format!("{namespace}_{}", application.name))
            };
            !self.namespaces.contains(namespace) && (self.is_namespace_known || is_named_so())
        });
        Application {
            is_outside_argo,
            ..application
        }
    }
}

impl Context<'_> {
    pub fn may_fetch(&self, address: &str) -> bool {
        self.allows_remote || self.fetch.covers(address)
    }

    pub fn may_fetch_any(&self) -> bool {
        self.allows_remote || !self.fetch.is_empty()
    }

    /// The files that a URL and a revision name.
    pub fn tree_at(&self, url: &str, revision: &str) -> Result<Tree, Absence> {
        let tree = if self.checkouts.has(url) {
            self.checkouts.other(url, revision)
        } else if !self.identity.is_url(url) {
            let address = plain_address(url).filter(|address| {
                address.starts_with("http") && self.fetches_sources && self.fetch.covers(url)
            });
            let address = address.ok_or_else(|| Absence::Repository(url.to_owned()))?;
            Some(
                self.checkouts
                    .clones
                    .get(&address, revision)
                    .map_err(|said| Absence::Unfetched {
                        url: url.to_owned(),
                        said,
                    })?,
            )
        } else if self.identity.is_revision(revision) {
            Some(self.tree.clone())
        } else {
            self.checkouts.own(revision)
        };
        let tree = tree.ok_or_else(|| Absence::Revision(revision.to_owned()))?;
        Ok(self
            .edited
            .filter(|edited| edited.id() == tree.id())
            .cloned()
            .unwrap_or(tree))
    }

    /// The folder that a source names, if it is in this repository.
    pub fn folder_of(&self, source: &Source) -> Option<String> {
        let folder = paths::join("", source.node.known_at("path")?)?;
        (self.identity.is_url(source.url()) && self.tree.is_folder(&folder)).then_some(folder)
    }
}
