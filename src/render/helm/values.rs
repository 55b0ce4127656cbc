//! The values that an Application passes to its chart.

use std::collections::HashSet;

use globset::GlobBuilder;
use itertools::Itertools;

use super::super::context::Context;
use crate::model::{Application, RenderFailure, Source};
use crate::render::options::with_variables;
use crate::repo::{Content, Tree};
use crate::text::yaml::Node;
use crate::text::{Partial, paths};

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// One of the files that a source's options name.
#[derive(Debug)]
pub struct ValuesFile {
    written: String,
    pub tree: Result<Tree, RenderFailure>,
    /// `None` for a URL, a path with an unknown part, or a glob that gave no file.
    pub path: Option<String>,
}

impl ValuesFile {
    /// The chart lies in `folder` of `tree`, as far as either is known.
    pub fn named(
        context: &Context<'_>,
        application: &Application,
        source: &Source,
        written: &str,
        (tree, folder): (Option<&Tree>, Option<&str>),
    ) -> Self {
        let filled = with_variables(written, application, source);
        let missing = || RenderFailure::MissingValuesFile(written.to_owned());
        let (tree, path) = match filled
            .strip_prefix('$')
            .and_then(|rest| rest.split_once('/'))
        {
            _ if filled.contains("://") => (
                Err(RenderFailure::Unsupported("a values file at a URL")),
                None,
            ),
            _ if !Partial::from_template(&filled).is_known() => {
                (Err(RenderFailure::Templated), None)
            }
            Some((name, path)) => {
                let referred = application
                    .sources
                    .iter()
                    .find(|other| other.reference() == Some(name))
                    .ok_or_else(missing);
                let tree = referred.and_then(|other| {
                    context
                        .tree_at(other.url(), other.revision())
                        .map_err(RenderFailure::Absent)
                });
                (tree, paths::join("", path))
            }
            None => (
                tree.cloned().ok_or_else(missing),
                paths::join(folder.unwrap_or(PACKAGED), &filled),
            ),
        };
        Self {
            written: written.to_owned(),
            tree,
            path,
        }
    }

    fn is_glob(&self) -> bool {
        self.path
            .as_ref()
            .is_some_and(|path| path.contains(WILDCARDS))
    }

    /// In the order of their names.
    fn matches(&self) -> Vec<String> {
        let (Ok(tree), Some(pattern)) = (&self.tree, &self.path) else {
            return Vec::new();
        };
        let Ok(glob) = GlobBuilder::new(pattern).literal_separator(true).build() else {
            return Vec::new();
        };
        let (glob, fixed) = (
            glob.compile_matcher(),
            pattern.split(WILDCARDS).next().unwrap_or(""),
        );
        let mut files = tree.files_under(paths::parent(fixed));
        files.retain(|file| glob.is_match(file));
        files
    }

    fn at(&self, path: Option<String>) -> Self {
        Self {
            written: self.written.clone(),
            tree: self.tree.clone(),
            path,
        }
    }

    pub fn is_missing(&self) -> bool {
        self.tree
            .as_ref()
            .is_ok_and(|tree| self.path.as_ref().is_none_or(|path| !tree.is_file(path)))
    }

    pub fn content(&self) -> Result<Content, RenderFailure> {
        let tree = self.tree.as_ref().map_err(Clone::clone)?;
        match self.path.as_ref().filter(|path| tree.is_file(path)) {
            Some(path) => Ok(tree.required(path)?.as_utf8()),
            None => Err(RenderFailure::MissingValuesFile(self.written.clone())),
        }
    }
}

/// Stands for the folder of a chart from a Helm repository, which holds no file of any git repository.
const PACKAGED: &str = "(chart)";

/// The source's `valueFiles`, weakest first. It mirrors `getResolvedValueFiles` in Argo CD v3.5.1's
/// reposerver/repository/repository.go: a file counts once, and where it is named before any glob.
pub fn values_files(
    context: &Context<'_>,
    application: &Application,
    source: &Source,
    tree: Option<&Tree>,
    folder: Option<&str>,
) -> Vec<ValuesFile> {
    let written = source.node.texts_at("helm.valueFiles");
    let named: Vec<ValuesFile> = written
        .map(|written| ValuesFile::named(context, application, source, written, (tree, folder)))
        .collect();
    let explicit: HashSet<String> = named.iter().filter_map(|file| file.path.clone()).collect();
    let mut files = Vec::new();
    for file in named {
        if !file.is_glob() {
            files.push(file);
            continue;
        }
        let matches = file.matches();
        files.extend(matches.is_empty().then(|| file.at(None)));
        files.extend(
            matches
                .into_iter()
                .filter(|path| !explicit.contains(path))
                .map(|path| file.at(Some(path))),
        );
    }
    let identity = |file: &ValuesFile| {
        (
            file.tree.as_ref().ok().map(Tree::id),
            file.path.clone().ok_or(file.written.clone()),
        )
    };
    files.into_iter().unique_by(identity).collect()
}

/// The argument that sets one of a source's `parameters`, escaped as Argo CD escapes it.
pub fn parameter_argument(
    parameter: &Node,
    application: &Application,
    source: &Source,
) -> Option<String> {
    // The controller writes the key in lower case, and Go reads either.
    let is_text = parameter.is_true("forceString") || parameter.is_true("forcestring");
    let flag = if is_text { "--set-string" } else { "--set" };
    let value = with_variables(
        parameter.text_at("value").unwrap_or(""),
        application,
        source,
    );
    let is_list = value.starts_with('{') && value.ends_with('}');
    let value = if is_list {
        value
    } else {
        value.replace("\\,", ",").replace(',', "\\,")
    };
    Some(format!("{flag}={}={value}", parameter.text_at("name")?))
}
