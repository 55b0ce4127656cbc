//! Repository paths: relative to the root, with `/`, and the root itself empty.

use std::str::Utf8Chunk;

use percent_encoding::{CONTROLS, percent_encode};

/// `path` from `directory`, or from the root if it starts with `/`. `None` if it leaves the repository.
pub fn join(directory: &str, path: &str) -> Option<String> {
    let start = if path.starts_with('/') { "" } else { directory };
    let mut parts = Vec::new();
    for part in start.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

pub fn child(directory: &str, name: &str) -> String {
    if directory.is_empty() {
        name.to_owned()
    } else {
        format!("{directory}/{name}")
    }
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(directory, _)| directory)
}

/// The folders above a path, the nearest first and the root last.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent(path)), |folder| {
        (!folder.is_empty()).then(|| parent(folder))
    })
}

pub fn name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn extension(path: &str) -> String {
    name(path)
        .rsplit_once('.')
        .map_or_else(String::new, |(_, extension)| extension.to_ascii_lowercase())
}

/// Whether `path` is `directory` or lies below it.
pub fn is_within(path: &str, directory: &str) -> bool {
    directory.is_empty()
        || path
            .strip_prefix(directory)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// How many leading folders two paths share.
pub fn closeness(a: &str, b: &str) -> usize {
    a.split('/')
        .zip(b.split('/'))
        .take_while(|(a, b)| a == b)
        .count()
}

/// What follows `directory` in `path`.
pub fn below<'a>(path: &'a str, directory: &str) -> &'a str {
    path.strip_prefix(directory)
        .unwrap_or(path)
        .trim_start_matches('/')
}

/// JSON is YAML too.
pub fn is_yaml(path: &str) -> bool {
    ["yaml", "yml", "json"].contains(&extension(path).as_str())
}

/// A name as git or the system spells it. Each byte that is not UTF-8 becomes `%XX`.
pub fn from_bytes(bytes: &[u8]) -> String {
    let spelt = |chunk: Utf8Chunk<'_>| {
        format!(
            "{}{}",
            chunk.valid(),
            percent_encode(chunk.invalid(), CONTROLS)
        )
    };
    bytes.utf8_chunks().map(spelt).collect()
}
