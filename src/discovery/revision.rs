use std::collections::HashMap;
use std::sync::Arc;

use crate::config::{Config, FetchList, Narrowing};
use crate::model::Controller;
use crate::render::{ArgoCd, Context, Renders};
use crate::repo::{Checkouts, Identity, Tree};
use crate::text::{Partial, paths};

/// One state of the repository, and how to read it.
#[derive(Clone)]
pub struct Revision {
    pub checkouts: Arc<Checkouts>,
    /// The controller to take for an Application of this name, whatever is stated or installed.
    pub pinned_controllers: HashMap<Partial, Option<Controller>>,
    pub tree: Tree,
    pub identity: Identity,
    pub config: Config,
    pub scope: Scope,
    pub allows_remote: bool,
    /// With a base, it is the base's on both sides. Offline it is empty.
    pub fetch: FetchList,
    pub renders: Renders,
}

/// What to report on. The whole tree gives the context all the same.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The root is the empty path.
    pub paths: Vec<String>,
    /// The names of the tree's substitutes that hold piped manifests.
    pub piped: Vec<String>,
    pub narrowing: Narrowing,
}

impl Revision {
    pub fn context<'a>(&'a self, argo_cd: &'a ArgoCd) -> Context<'a> {
        Context {
            tree: &self.tree,
            identity: &self.identity,
            checkouts: &self.checkouts,
            argo_cd,
            renders: &self.renders,
            allows_remote: self.allows_remote,
            fetch: &self.fetch,
            fetches_sources: true,
            edited: None,
        }
    }
}

impl Scope {
    pub fn whole() -> Self {
        Self {
            paths: vec![String::new()],
            ..Self::default()
        }
    }

    pub fn named(&self) -> impl Iterator<Item = &String> {
        self.paths.iter().chain(&self.piped)
    }

    pub fn covers(&self, file: &str) -> bool {
        self.named().any(|path| paths::is_within(file, path))
    }

    pub fn is_whole(&self) -> bool {
        self.paths.iter().any(String::is_empty) && self.narrowing.is_empty()
    }

    pub fn is_piped_only(&self) -> bool {
        self.paths.is_empty()
    }
}
