//! Reads the files that can matter, in parallel, and parses those that are YAML.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;

use super::revision::Revision;
use crate::config::Config;
use crate::model::manifest::objects;
use crate::model::{FileFailure, Gap, Unresolved};
use crate::render::Context;
use crate::render::helm::CHART_FILE;
use crate::render::kustomize::KUSTOMIZATION_FILES;
use crate::repo::{Content, Tree};
use crate::text::wording::pattern;
use crate::text::yaml::{Node, Parsed};
use crate::text::{Location, encoding, paths};
use crate::updater::markers;

/// Files of these kinds never hold live settings.
#[rustfmt::skip]
const PROSE: [&str; 25] = [
    "md", "mdx", "mdc", "markdown", "rst", "adoc", "asciidoc", "txt", "text", "org", "tex", "html",
    "htm", "xml", "svg", "ipynb", "drawio", "excalidraw", "csv", "log", "jsonl", "vue", "astro",
    "jsx", "tsx",
];
const NEVER_APPLIED: [&str; 26] = [
    "sarif", "bak", "backup", "orig", "old", "disabled", "patch", "diff", "tfstate", "snap",
    "lock", "png", "jpg", "jpeg", "gif", "webp", "ico", "pdf", "zip", "gz", "tgz", "tar", "jar",
    "mp4", "woff", "woff2",
];
const PROSE_NAMES: [&str; 5] = ["README", "CHANGELOG", "NOTES", "TODO", "LICENSE"];

const KEYWORDS: [&str; 10] = [
    "argocd_application",
    "kustomize.buildOptions",
    "image.toolkit.fluxcd.io",
    "kargo.akuity.io",
    "argoproj",
    "argocd-apps",
    "/argo-cd",
    "image-updater",
    "applicationRefs",
    "ImageUpdater",
];

/// What every step of one discovery looks at.
pub struct Survey<'a> {
    pub context: &'a Context<'a>,
    pub revision: &'a Revision,
    pub config: &'a Config,
    pub files: &'a Files,
}

/// A chart's or an overlay's own file, or one that mentions Argo CD or the updater.
#[derive(Debug)]
pub struct File {
    pub path: Arc<str>,
    pub text: Arc<str>,
    /// `None` for a file in another language.
    pub yaml: Option<Parsed>,
    pub settings_at: Option<Location>,
}

#[derive(Debug, Default)]
pub struct Files {
    by_path: BTreeMap<Arc<str>, File>,
    pub unreadable: Vec<Unresolved>,
}

impl File {
    fn new(path: &str, text: String, yaml: Option<Parsed>) -> Self {
        let is_fully_parsed = yaml.as_ref().is_some_and(|parsed| parsed.errors.is_empty());
        let mut file = Self {
            path: path.into(),
            text: text.into(),
            yaml,
            settings_at: None,
        };
        file.settings_at = file
            .documents()
            .iter()
            .find_map(markers::settings_in)
            .cloned();
        if file.settings_at.is_none() && !is_fully_parsed {
            file.settings_at = file.settings_line();
        }
        file
    }

    /// A chart that is vendored as an archive, taken as the text of those of its files that can matter.
    fn of_archive(path: &str, archive: &Content) -> Option<Self> {
        let texts = archive
            .members()
            .iter()
            .filter(|(name, _)| !is_passed_over(name))
            .map(|(_, member)| member.text());
        let text = texts
            .filter(|text| is_relevant(text) && !text.contains("openAPIV3Schema"))
            .join("\n");
        let settings_at = markers::settings_line(&text).map(|_| Location::line_of(path, 1));
        (!text.is_empty()).then(|| Self {
            path: path.into(),
            text: text.into(),
            yaml: None,
            settings_at,
        })
    }

    pub fn is_archive(&self) -> bool {
        self.path.ends_with(".tgz")
    }

    pub fn objects(&self) -> impl Iterator<Item = &Node> {
        self.documents().iter().flat_map(objects)
    }

    pub fn documents(&self) -> &[Node] {
        self.yaml.as_ref().map_or(&[], |parsed| &parsed.documents)
    }

    /// Where its text, taken as a template, first holds a setting.
    pub fn settings_line(&self) -> Option<Location> {
        if self.is_archive() {
            return self.settings_at.clone();
        }
        Some(Location::line_of(
            &self.path,
            markers::settings_line(&self.text)?,
        ))
    }

    pub fn name(&self) -> &str {
        paths::name(&self.path)
    }
}

impl Files {
    pub fn get(&self, path: &str) -> Option<&File> {
        self.by_path.get(path)
    }

    pub fn all(&self) -> impl Iterator<Item = &File> {
        self.by_path.values()
    }

    pub fn under<'a>(&'a self, folder: &str) -> impl Iterator<Item = &'a File> + use<'a> {
        let prefix: Arc<str> = paths::child(folder, "").into();
        let from_prefix = self.by_path.range(prefix.clone()..).map(|(_, file)| file);
        from_prefix.take_while(move |file| file.path.starts_with(&*prefix))
    }

    pub fn settings_at(&self, path: &str) -> Option<&Location> {
        self.get(path)?.settings_at.as_ref()
    }
}

pub fn scan(
    Revision {
        tree,
        config,
        scope,
        ..
    }: &Revision,
) -> Files {
    let listed = tree.listed().filter(|path| !config.is_excluded(path));
    let paths: Vec<&str> = listed
        .chain(scope.piped.iter().map(String::as_str))
        .collect();
    let read_one = |path| {
        (
            path,
            read(tree, path, scope.named().any(|name| name == path)),
        )
    };
    let mut files = Files::default();
    for (path, result) in paths.into_par_iter().map(read_one).collect::<Vec<_>>() {
        match result {
            Ok(Some(file)) => drop(files.by_path.insert(file.path.clone(), file)),
            Ok(None) => {}
            Err(failure) => files.unreadable.push(Unresolved::new(
                &Location::line_of(path, 1),
                Gap::File(failure),
            )),
        }
    }
    files
}

/// `None` for a file that cannot matter. One that `is_named` is YAML whatever it is called.
fn read(tree: &Tree, path: &str, is_named: bool) -> Result<Option<File>, FileFailure> {
    let (name, extension) = (paths::name(path), paths::extension(path));
    let is_structural = KUSTOMIZATION_FILES.contains(&name) || name == CHART_FILE;
    let is_yaml = paths::is_yaml(path)
        || is_structural
        || is_named && ["", "txt", "out"].contains(&extension.as_str());
    if extension == "tgz" && is_vendored(tree, path) {
        return Ok(File::of_archive(path, &tree.content(path)?));
    } else if !is_yaml && is_passed_over(path) {
        return Ok(None);
    }

    let is_substitute = tree.substitutes().contains_key(path);
    let real = if is_substitute {
        Ok(path.to_owned())
    } else {
        tree.resolve(path)
    };
    // A link's target is scanned in its own right.
    let is_scanned_itself =
        |real: &String| real != path && tree.is_listed(real) && paths::is_yaml(real) == is_yaml;
    if !is_named && real.as_ref().is_ok_and(is_scanned_itself) {
        return Ok(None);
    }
    let bytes = match real.and_then(|real| tree.read_start(&real)) {
        Ok(bytes) => bytes,
        Err(failure) if is_yaml && failure != FileFailure::Missing => return Err(failure),
        Err(_) => return Ok(None),
    };

    let text = encoding::text(&bytes);
    let is_relevant = is_relevant(&text);
    // Only the start of a file that is too large was read, and a manifest may follow in the rest.
    if is_relevant || is_yaml && extension != "json" {
        Tree::check_size(&bytes)?;
    }
    let is_binary = !is_yaml && text.contains('\0');
    if !(is_structural || is_relevant) || is_binary || !is_named && is_our_output(&text) {
        return Ok(None);
    }
    let yaml = is_yaml.then(|| tree.keep(path, bytes)).transpose()?;
    Ok(Some(File::new(
        path,
        text,
        yaml.map(|content| content.yaml(path).clone()),
    )))
}

fn is_relevant(text: &str) -> bool {
    KEYWORDS.iter().any(|keyword| text.contains(keyword))
}

fn is_vendored(tree: &Tree, archive: &str) -> bool {
    let folder = paths::parent(archive);
    paths::name(folder) == "charts"
        && tree.is_file(&paths::child(paths::parent(folder), CHART_FILE))
}

/// Our JSON, SARIF and workflow commands quote settings in their advice.
fn is_our_output(text: &str) -> bool {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"\A(?:\s*\{\s*"schema":\s*1,\s*"verdict"|(?s:\s*\{.{0,400}"name":\s*"would-deploy")|::(?:error|warning|notice) |(?:error|warning|notice)\[[a-z-]+\]: )"#,
        )
    });
    START.is_match(text)
}

fn is_passed_over(path: &str) -> bool {
    match paths::extension(path).as_str() {
        "" => {
            let name = paths::name(path).to_uppercase();
            PROSE_NAMES.iter().any(|word| name.starts_with(word))
        }
        extension => PROSE.contains(&extension) || NEVER_APPLIED.contains(&extension),
    }
}
