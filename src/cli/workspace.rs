//! From the command line to the revision to analyse, and to its base.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::inputs::{Inputs, absolute};
use super::options::{Shared, Which};
use crate::analysis::Base;
use crate::config::{self, Config, ConfigFile, FetchList, Flags, Narrowing};
use crate::discovery::{Revision, Scope};
use crate::github::{base, event};
use crate::model::{BaseFailure, FileFailure};
use crate::render::Renders;
use crate::repo::{self, Checkouts, Git, Identity, Tree};
use crate::rules;
use crate::text::paths;

pub struct Workspace {
    pub git: Option<Git>,
    /// The working directory.
    pub revision: Revision,
    /// Before the configuration adds to it.
    identity: Identity,
    /// What `--config` names.
    config_file: Option<FileArgument>,
    is_offline: bool,
}

enum FileArgument {
    Inside(String),
    Outside(PathBuf),
}

impl Workspace {
    pub fn open(given: &[PathBuf], shared: &Shared) -> Result<Self> {
        let Inputs {
            git,
            root,
            paths,
            piped,
        } = Inputs::sort(given)?;
        let scope = Scope {
            paths,
            piped: piped.iter().map(|(name, _)| name.clone()).collect(),
            ..Scope::default()
        };
        if let Some(git) = git.as_ref().filter(|git| git.is_sparse()) {
            // What stays missing is listed as unresolved when it is read.
            let _ = base::obtain_files(git, "HEAD");
        }
        let mut tree = Tree::working(&root, git.as_ref(), &scope.paths);
        tree.substitutes_mut()
            .extend(piped.into_iter().map(|(name, bytes)| (name, bytes.into())));
        let sources: Vec<_> = shared
            .source
            .iter()
            .map(|(url, folder)| Ok((url.clone(), absolute(folder)?)))
            .collect::<Result<_>>()?;

        let config_file = shared
            .config
            .as_ref()
            .map(|path| FileArgument::of(path, &root))
            .transpose()?;
        let config = Config {
            file: read_config(config_file.as_ref(), &tree, &scope)?,
            flags: flags(shared, &root)?,
            ..Config::default()
        };
        let identity = identity(git.as_ref());
        let revision = Revision {
            identity: identity.clone().with_urls(&config.file.repository_urls),
            fetch: if shared.offline {
                FetchList::default()
            } else {
                config.file.fetch.clone()
            },
            tree,
            config,
            scope,
            allows_remote: shared.allow_remote,
            renders: Renders::new(shared.cache_folder().as_deref()),
            checkouts: Arc::new(Checkouts::new(
                git.clone(),
                &sources,
                shared.cache_folder(),
                base::token_setting(),
            )),
            pinned_controllers: HashMap::new(),
        };
        Ok(Self {
            git,
            revision,
            identity,
            config_file,
            is_offline: shared.offline,
        })
    }

    pub fn narrowed(mut self, which: &Which) -> Result<Self> {
        self.revision.scope.narrowing = Narrowing::new(&which.app, &which.label, &which.namespace)?;
        Ok(self)
    }

    pub fn checkout(&self) -> Result<&Git, BaseFailure> {
        self.git.as_ref().ok_or(BaseFailure::NoCheckout)
    }

    /// The repository at another commit, under the configuration that it had.
    pub fn base_at(&self, commit: String, predicts_all: bool) -> Result<Base, BaseFailure> {
        let head = &self.revision;
        base::obtain_files(self.checkout()?, &commit)?;
        let tree = Tree::at(self.checkout()?, &commit)
            .map_err(|error| BaseFailure::Git(error.to_string()))?;
        let file = match &self.config_file {
            Some(FileArgument::Outside(_)) => None,
            inside => read_config(inside.as_ref(), &tree, &head.scope).ok(),
        };
        // A change cannot allow its own download, not even where the base's file is unreadable.
        let trusted = file
            .as_ref()
            .or(matches!(self.config_file, Some(FileArgument::Outside(_)))
                .then_some(&head.config.file));
        let fetch = trusted
            .filter(|_| !self.is_offline)
            .map(|file| file.fetch.clone())
            .unwrap_or_default();
        let config = Config {
            file: file.unwrap_or_else(|| head.config.file.clone()),
            ..head.config.clone()
        };
        let revision = Revision {
            identity: self
                .identity
                .clone()
                .with_urls(&config.file.repository_urls),
            tree,
            config,
            fetch,
            // An image may have been moved into the paths from anywhere.
            scope: Scope::whole(),
            ..head.clone()
        };
        Ok(Base {
            commit,
            revision,
            predicts_all,
            fetch: None,
        })
    }
}

impl FileArgument {
    fn of(path: &Path, root: &Path) -> Result<Self> {
        let path = absolute(path)?;
        Ok(repo::relative(root, &path).map_or(Self::Outside(path), Self::Inside))
    }

    fn name(&self) -> String {
        match self {
            Self::Inside(path) => path.clone(),
            Self::Outside(path) => path.display().to_string(),
        }
    }
}

fn identity(git: Option<&Git>) -> Identity {
    let mut urls = git.map(Git::remote_urls).unwrap_or_default();
    if urls.is_empty()
        && let Some(event::Repository { owner, name }) = event::repository()
    {
        urls.push(format!("https://github.com/{owner}/{name}"));
    }
    let mut branches = git.map(Git::branches).unwrap_or_default();
    branches.extend(
        event::change()
            .ok()
            .flatten()
            .and_then(|change| change.base_branch),
    );
    Identity::new(&urls, branches)
}

fn read_config(named: Option<&FileArgument>, tree: &Tree, scope: &Scope) -> Result<ConfigFile> {
    let name = named.map_or_else(|| usual_config(tree, scope), FileArgument::name);
    let text = match named {
        Some(FileArgument::Outside(path)) => repo::read_outside(path),
        _ => tree.text(&name),
    };
    match text {
        Ok(text) => ConfigFile::parse(&name, &text, &rules::ids()),
        Err(FileFailure::Missing) => Ok(ConfigFile::default()),
        Err(cause) => Err(anyhow!("`{name}` was not read, because {}", cause)),
    }
}

/// In the root or, if there is none, in the one folder that was named.
fn usual_config(tree: &Tree, scope: &Scope) -> String {
    match scope.paths.as_slice() {
        [folder] if !tree.is_file(config::FILE_NAME) && tree.is_folder(folder) => {
            paths::child(folder, config::FILE_NAME)
        }
        _ => config::FILE_NAME.to_owned(),
    }
}

fn flags(shared: &Shared, root: &Path) -> Result<Flags> {
    let states = shared
        .rollback_state
        .iter()
        .map(|path| Ok(FileArgument::of(path, root)?.name()));
    Ok(Flags {
        controller_version: shared.controller_version,
        deploy_branches: shared.deploy_branch.clone(),
        rollback_states: states.collect::<Result<_>>()?,
    })
}
