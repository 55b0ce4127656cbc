//! `would-deploy.toml` and the flags, as one set of settings.

mod fetch_list;
mod file;
mod narrowing;
mod patterns;

use std::collections::{BTreeMap, HashSet};

pub use fetch_list::{FetchList, plain_address};
pub use file::{ConfigFile, FILE_NAME};
pub use narrowing::Narrowing;

use crate::model::{Application, CustomFamily, Image, Level, Policy, Release};

/// Flags beat the file, and within the file the first matching scope beats the top level.
#[derive(Clone, Debug, Default)]
pub struct Config {
    pub file: ConfigFile,
    pub flags: Flags,
    /// Files that are read although `exclude` covers them, so that both sides of a change see an Application.
    pub spared: HashSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub controller_version: Option<Release>,
    pub deploy_branches: Vec<String>,
    /// Repository paths, or absolute ones for files kept elsewhere.
    pub rollback_states: Vec<String>,
}

impl Config {
    pub fn controller_version(&self, application: &Application) -> Option<Release> {
        let in_scope = self
            .file
            .scopes_of(application)
            .find_map(|scope| scope.controller_version);
        let in_file = in_scope.or(self.file.controller_version);
        self.flags
            .controller_version
            .or(in_file.map(|stated| stated.0))
    }

    pub fn platform(&self, application: &Application) -> Option<String> {
        let in_scope = self
            .file
            .scopes_of(application)
            .find_map(|scope| scope.platform.as_ref());
        Some(in_scope.or(self.file.platform.as_ref())?.0.clone())
    }

    pub fn policy(&self, application: &Application) -> Option<Policy> {
        if !self.flags.deploy_branches.is_empty() {
            return Policy::new(&self.flags.deploy_branches);
        }
        let in_scope = self
            .file
            .scopes_of(application)
            .find_map(|scope| scope.deploy_branches.as_deref());
        Policy::new(in_scope.unwrap_or(&self.file.deploy_branches))
    }

    /// The scope that gives the Application its policy, as a test of which others it covers.
    pub fn policy_scope<'a>(
        &'a self,
        application: &'a Application,
    ) -> Option<impl Fn(&Application) -> bool + 'a> {
        let scope = self
            .file
            .scopes_of(application)
            .find(|scope| scope.deploy_branches.is_some())?;
        Some(|other: &Application| scope.covers(other))
    }

    pub fn flag_hides_scopes(&self) -> bool {
        !self.flags.deploy_branches.is_empty()
            && self
                .file
                .scopes
                .iter()
                .any(|scope| scope.deploy_branches.is_some())
    }

    pub fn is_excluded(&self, path: &str) -> bool {
        self.file.exclude.covers_path(path) && !self.spared.contains(path)
    }

    pub fn is_settings_only<'a>(
        &self,
        image: &Image,
        mut files: impl Iterator<Item = &'a str>,
    ) -> bool {
        let marked = &self.file.settings_only;
        if marked.written().next().is_none() {
            return false;
        }

        let by_package = image.package().is_some_and(|package| {
            marked.registries.matches(&package.host) || marked.images.matches(&package.to_string())
        });
        by_package
            || marked.images.matches(&image.identity())
            || files.any(|file| marked.paths.covers_path(file))
    }

    pub fn families(&self) -> Vec<CustomFamily> {
        self.file
            .families
            .iter()
            .map(file::FamilyTable::to_family)
            .collect()
    }

    pub fn levels(&self) -> BTreeMap<&str, Level> {
        self.file
            .rules
            .iter()
            .map(|(rule, level)| (rule.get_ref().as_str(), *level))
            .collect()
    }

    pub fn rollback_states(&self) -> Vec<&str> {
        let in_scopes = self
            .file
            .scopes
            .iter()
            .flat_map(|scope| scope.rollback_state.iter());
        let all = in_scopes
            .chain(self.file.rollback_state.iter())
            .chain(&self.flags.rollback_states);
        let mut files: Vec<&str> = all.map(String::as_str).collect();
        files.sort_unstable();
        files.dedup();
        files
    }

    /// A state file that only scopes name speaks of their Applications alone.
    pub fn rollback_state_covers(&self, file: &str, application: &Application) -> bool {
        let names_it = |scope: &file::Scope| scope.rollback_state.iter().any(|named| named == file);
        !self.file.scopes.iter().any(names_it) || self.file.scopes_of(application).any(names_it)
    }
}
