//! Where a path lacks only what a cluster or an API would give, each folder or values file here that fits
//! is taken to be some Application's.

use std::collections::BTreeSet;

use crate::go::glob::Glob;
use crate::model::Source;
use crate::render::context::Context;
use crate::render::helm::CHART_FILE;
use crate::render::kustomize::{KUSTOMIZATION_FILES, Overlay};
use crate::text::yaml::Node;
use crate::text::{Partial, paths};

/// The Application once for each, or as it is where none fits.
pub fn of(context: &Context<'_>, application: Node) -> Vec<Node> {
    let in_folders = in_each_folder(context, &application).unwrap_or(vec![application]);
    let with_values = |application: Node| {
        with_each_values_file(context, &application).unwrap_or(vec![application])
    };
    in_folders.into_iter().flat_map(with_values).collect()
}

fn is_here(context: &Context<'_>, source: &Source) -> bool {
    context.identity.has_remote() && context.identity.is_url(source.url())
}

fn in_each_folder(context: &Context<'_>, application: &Node) -> Option<Vec<Node>> {
    let path = application
        .get("spec.source.path")
        .filter(|path| path.is_unknown())?;
    Source::all_of(application)
        .iter()
        .all(|source| is_here(context, source))
        .then_some(())?;
    let written = path.partial().filter(|written| !written.starts_unknown())?;
    let pattern = paths::join("", &written.as_glob())?;
    let in_folder = |folder: &str| {
        let placed = application.with_replaced(path, &Node::scalar(folder, &path.at));
        filled_in(placed, written, &pattern, folder)
    };
    let all: Vec<Node> = folders_for(context, &Glob::new(&pattern)?)
        .into_iter()
        .map(in_folder)
        .collect();
    (!all.is_empty()).then_some(all)
}

fn folders_for<'a>(context: &Context<'a>, glob: &Glob) -> BTreeSet<&'a str> {
    let is_root_file = |file: &&str| {
        paths::name(file) == CHART_FILE || KUSTOMIZATION_FILES.contains(&paths::name(file))
    };
    let files: Vec<&str> = context
        .tree
        .listed()
        .filter(is_root_file)
        .filter(|file| glob.matches(paths::parent(file)))
        .collect();
    // A base that the others include is no environment.
    let overlays = files
        .iter()
        .filter(|file| paths::name(file) != CHART_FILE)
        .map(|file| Overlay::of(context.tree, file, None));
    let bases: BTreeSet<String> = overlays
        .flat_map(|overlay| overlay.kustomizations.into_iter().skip(1))
        .map(|base| base.path)
        .collect();
    files
        .into_iter()
        .filter(|file| !bases.contains(*file))
        .map(paths::parent)
        .collect()
}

/// Only the last such entry of `valueFiles` is tried, since it is the strongest.
fn with_each_values_file(context: &Context<'_>, application: &Node) -> Option<Vec<Node>> {
    let sources = Source::all_of(application);
    let (source, written) = sources.iter().find_map(|source| {
        let entry = source
            .node
            .items_at("helm.valueFiles")
            .iter()
            .rfind(|entry| entry.is_unknown())?;
        Some((source, entry.partial()?))
    })?;
    only_unknown(written)?;
    let glob = written.as_glob();
    let pattern = match glob.strip_prefix('$').and_then(|rest| rest.split_once('/')) {
        Some((name, path)) => {
            sources
                .iter()
                .find(|other| other.reference() == Some(name) && is_here(context, other))?;
            paths::join("", path)?
        }
        None => paths::join(source.path().filter(|_| is_here(context, source))?, &glob)?,
    };
    let (glob, fixed) = (Glob::new(&pattern)?, pattern.split('*').next()?);
    let is_values = |file: &&str| {
        glob.matches(file)
            && !["values.yaml", CHART_FILE]
                .contains(&paths::below(file, source.path().unwrap_or("")))
    };
    let files = context
        .tree
        .listed_under(paths::parent(fixed))
        .filter(is_values);
    let mut all: Vec<Node> = files
        .map(|file| filled_in(application.clone(), written, &pattern, file))
        .collect();
    if all.is_empty() {
        return None;
    }
    // A cluster may then have no file of its own.
    all.extend(
        source
            .node
            .is_true("helm.ignoreMissingValueFiles")
            .then(|| application.clone()),
    );
    Some(all)
}

/// The spelling of the text's one unknown part. All that `index` takes from one map are spelt alike.
fn only_unknown(text: &Partial) -> Option<&str> {
    let (name, spelling) = text.only_unknown()?;
    (!name.is_empty() && !name.ends_with("labels") && !name.ends_with("annotations"))
        .then_some(spelling)
}

/// With what `found` has for the `*` in `pattern` in place of the unknown part of `written`. That is done
/// only in its name, its namespace and its values files: a setting must not be known by a guess.
fn filled_in(mut application: Node, written: &Partial, pattern: &str, found: &str) -> Node {
    let value = pattern
        .split_once('*')
        .and_then(|(before, after)| found.strip_prefix(before)?.strip_suffix(after));
    let Some((unknown, value)) = only_unknown(written).zip(value) else {
        return application;
    };
    let fill = |node: &mut Node| {
        if let Some(text) = node.text().filter(|text| text.contains(unknown)) {
            *node = Node::scalar(text.replace(unknown, value), &node.at);
        }
    };
    for path in [
        "metadata.name",
        "spec.destination.namespace",
        "spec.source.helm.valueFiles",
        "spec.sources.helm.valueFiles",
    ] {
        edit_at(&mut application, path, &fill);
    }
    application
}

/// A list on the way, or at the end, stands for each of its items.
fn edit_at(node: &mut Node, path: &str, edit: &impl Fn(&mut Node)) {
    for item in node.items_mut() {
        edit_at(item, path, edit);
    }
    if path.is_empty() {
        return edit(node);
    }
    let (key, rest) = path.split_once('.').unwrap_or((path, ""));
    if let Some(field) = node.fields_mut().iter_mut().find(|field| field.key == key) {
        edit_at(&mut field.value, rest, edit);
    }
}
