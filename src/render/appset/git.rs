//! The git generator, over this repository's folders and files.

use std::collections::BTreeSet;

use super::element::Element;
use super::engine::Engine;
use super::sprig::normalize;
use crate::go::glob::Glob;
use crate::model::{Absence, SetFailure};
use crate::render::context::Context;
use crate::repo::Tree;
use crate::text::paths;
use crate::text::yaml::{Field, Node};

pub struct GitGenerator<'a> {
    pub context: &'a Context<'a>,
    pub engine: &'a Engine,
    pub body: &'a Node,
}

/// An element, or why one file gave none.
type Generated = Result<Element, SetFailure>;

impl GitGenerator<'_> {
    pub fn run(&self) -> Result<Vec<Generated>, SetFailure> {
        let url = self.body.text_at("repoURL").unwrap_or("");
        let revision = self.body.text_at("revision").unwrap_or("");
        let tree = &self
            .context
            .tree_at(url, revision)
            .map_err(SetFailure::Absent)?;
        let (folder_rules, file_rules) = (
            self.body.items_at("directories"),
            self.body.items_at("files"),
        );
        if folder_rules
            .iter()
            .chain(file_rules)
            .any(|rule| rule.is_unknown_at("path"))
        {
            return Err(SetFailure::TemplatedPaths);
        }
        let reads_from = |folder: &String| {
            let mut patterns = folder_rules
                .iter()
                .chain(file_rules)
                .filter_map(|rule| rule.text_at("path"));
            patterns.any(|pattern| paths::is_within(pattern, folder))
        };
        if let Some(folder) = tree.absent_submodules().into_iter().find(reads_from) {
            return Err(SetFailure::Absent(Absence::Submodule(folder)));
        }
        let generated = if folder_rules.is_empty() {
            self.files(tree, file_rules)
        } else {
            self.folders(tree, folder_rules)
        };
        if generated.is_empty() && !self.context.identity.has_remote() {
            return Err(SetFailure::MaybeOtherRepository(url.to_owned()));
        }

        Ok(generated)
    }

    fn folders(&self, tree: &Tree, rules: &[Node]) -> Vec<Generated> {
        let mut folders = BTreeSet::new();
        for file in tree.listed() {
            folders.extend(file.match_indices('/').map(|(end, _)| &file[..end]));
        }
        folders.retain(|folder| !folder.split('/').any(|part| part.starts_with('.')));
        let chosen = choose(rules, folders, |pattern| {
            let glob = Glob::new(pattern)?;
            Some(move |path: &str| glob.matches(path))
        });
        let element = |folder| {
            let parameters = self.path_parameters(folder, None);
            Ok(Element {
                files: vec![paths::child(folder, "").into()],
                ..Element::new(parameters)
            })
        };
        chosen.into_iter().map(element).collect()
    }

    fn files(&self, tree: &Tree, rules: &[Node]) -> Vec<Generated> {
        // By default Argo CD hands the pattern to `git ls-files`, where `*` also matches `/`, `**`
        // means no more than that, and a folder's name matches all that it holds.
        let chosen = choose(rules, tree.listed(), |pattern| {
            let glob = globset::Glob::new(&pattern.replace("**", "*"))
                .ok()?
                .compile_matcher();
            let folder = pattern.trim_end_matches('/').to_owned();
            Some(move |path: &str| glob.is_match(path) || paths::is_within(path, &folder))
        });
        chosen
            .into_iter()
            .flat_map(|path| self.elements_in(tree, path))
            .collect()
    }

    /// A file holds one element's parameters, or a list of them.
    fn elements_in(&self, tree: &Tree, path: &str) -> Vec<Generated> {
        let Ok(documents) = tree.documents(path) else {
            return vec![Err(SetFailure::InvalidParameterFile(path.to_owned()))];
        };
        let empty = Node::map(Vec::new(), &self.body.at);
        let content = documents
            .first()
            .filter(|content| content.text().is_none())
            .unwrap_or(&empty);
        let objects = if content.is_map() {
            std::slice::from_ref(content)
        } else {
            content.items()
        };
        let of_path = self.path_parameters(paths::parent(path), Some(paths::name(path)));
        let element = |object: &Node| {
            Ok(Element {
                files: vec![path.into()],
                ..Element::new(object.merged(&of_path))
            })
        };
        objects.iter().map(element).collect()
    }

    fn path_parameters(&self, folder: &str, file: Option<&str>) -> Node {
        let at = &self.body.at;
        let folder = if folder.is_empty() { "." } else { folder };
        let prefix = if self.engine.is_go { "" } else { "path." };
        let mut fields = Vec::new();
        for (key, name) in [("basename", Some(paths::name(folder))), ("filename", file)] {
            let Some(name) = name else { continue };
            fields.push(Field::text(&format!("{prefix}{key}"), name, at));
            fields.push(Field::text(
                &format!("{prefix}{key}Normalized"),
                &normalize(name),
                at,
            ));
        }
        fields.push(Field::text("path", folder, at));
        if self.engine.is_go {
            let segments = folder.split('/').map(|segment| Node::scalar(segment, at));
            fields.push(Field::new("segments", Node::list(segments.collect(), at)));
            fields = vec![Field::new("path", Node::map(fields, at))];
        } else {
            for (index, segment) in folder.split('/').enumerate() {
                fields.push(Field::text(&format!("path[{index}]"), segment, at));
            }
        }
        match self.body.text_at("pathParamPrefix") {
            Some("") | None => Node::map(fields, at),
            Some(prefix) => Node::map(vec![Field::new(prefix, Node::map(fields, at))], at),
        }
    }
}

/// The paths that some rule includes and none excludes.
fn choose<'a, Matcher: Fn(&str) -> bool>(
    rules: &[Node],
    paths: impl IntoIterator<Item = &'a str>,
    compile: impl Fn(&str) -> Option<Matcher>,
) -> Vec<&'a str> {
    let matchers = |excluding: bool| -> Vec<Matcher> {
        let rules = rules
            .iter()
            .filter(|rule| rule.is_true("exclude") == excluding);
        rules
            .filter_map(|rule| compile(rule.text_at("path")?.trim_start_matches("./")))
            .collect()
    };
    let (included, excluded) = (matchers(false), matchers(true));
    let any = |matchers: &[Matcher], path: &str| matchers.iter().any(|matches| matches(path));
    paths
        .into_iter()
        .filter(|path| any(&included, path) && !any(&excluded, path))
        .collect()
}
