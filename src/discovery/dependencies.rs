//! What unresolved settings depend on. A change that edits any of it cannot be judged.
//!
//! In the file that holds them, that is the settings and the definitions of the names that they use. In
//! any other input it is everything. It all goes by contents, so moving a file changes nothing.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Absence, Gap, RenderFailure, SetFailure, Unresolved};
use crate::render::Context;
use crate::repo::Tree;
use crate::text::partial::PLACEHOLDER;
use crate::text::wording::pattern;
use crate::text::{encoding, hash, paths};
use crate::updater::markers;

const MOST_IMPORTS: usize = 200;
const TERRAFORM: [&str; 3] = ["tf", "tofu", "hcl"];

static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z_]\w*"));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#""((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'"#));
/// `name = …`, `name: …`, `local name(…) =` or `variable "name" {`.
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"([A-Za-z_]\w*)["']?\s*(?:\([^()]*\))?\s*(?:\+?[:=]|\{\s*\}?\s*$)"#)
});
/// A line of a template or a script that decides whether others count.
static CONTROL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s*(?:\{[{%]-?\s*|%\{~?\s*)?(?:if|else|elif|range|with|for|for_each|count|dynamic)\b[^:]",
    )
});

pub fn fingerprint(context: &Context<'_>, item: &Unresolved) -> u64 {
    let (tree, file) = (context.tree, &*item.at.file);
    let own = text_of(tree, file);
    let (lines, mut inputs) = match settings_and_definitions(tree, file, &own) {
        Some(found) => found,
        None => (vec![own.clone()], BTreeSet::new()),
    };
    inputs.extend(item.inputs.iter().map(|input| input.to_string()));
    inputs.extend(imports(tree, file, &own));
    inputs.remove(file);
    let contents: BTreeSet<String> = inputs.iter().map(|input| text_of(tree, input)).collect();
    let submodule = absent_submodule(&item.gap).map(|path| tree.submodule_commit(path));
    hash::fingerprint((
        lines,
        contents,
        submodule,
        absence(&item.gap).map(ToString::to_string),
    ))
}

fn text_of(tree: &Tree, file: &str) -> String {
    let real = tree.resolve(file).unwrap_or_else(|_| file.to_owned());
    tree.read_start(&real)
        .map_or(real, |bytes| encoding::text(&bytes))
}

fn absence(gap: &Gap) -> Option<&Absence> {
    match gap {
        Gap::Source(absence)
        | Gap::Set {
            failure: SetFailure::Absent(absence),
            ..
        }
        | Gap::Chart {
            failure: RenderFailure::Absent(absence),
            ..
        }
        | Gap::Overlay(RenderFailure::Absent(absence)) => Some(absence),
        _ => None,
    }
}

/// A missing base may lie in a submodule too.
fn absent_submodule(gap: &Gap) -> Option<&str> {
    match (gap, absence(gap)) {
        (_, Some(Absence::Submodule(path))) | (Gap::MissingResource(path), _) => Some(path),
        _ => None,
    }
}

/// The lines that bear on the settings, and the files of variables that feed them. `None` where the
/// settings cannot be told apart from the rest of the file.
fn settings_and_definitions(
    tree: &Tree,
    file: &str,
    own: &str,
) -> Option<(Vec<String>, BTreeSet<String>)> {
    markers::settings_line(own).filter(|_| !own.contains("applicationRefs"))?;
    let relatives = relatives(tree, file);
    let texts: Vec<String> = relatives.iter().map(|path| text_of(tree, path)).collect();
    let lines: Vec<&str> = [own]
        .into_iter()
        .chain(texts.iter().map(String::as_str))
        .flat_map(str::lines)
        .collect();
    let lines: Vec<&str> = lines
        .into_iter()
        .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
        .collect();
    let own_lines = own
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
        .count();
    let is_code = !paths::is_yaml(file) && !own.contains("apiVersion:");

    let mut kept = BTreeSet::new();
    let mut waiting = Vec::new();
    let mut definitions: HashMap<&str, Vec<usize>> = HashMap::new();
    for (number, line) in lines.iter().enumerate() {
        if number < own_lines
            && (line.contains("image-updater")
                || CONTROL.is_match(line)
                || fills_a_whole_line(line))
        {
            waiting.push(number);
        }
        for name in DEFINITION
            .captures_iter(line)
            .filter_map(|found| found.get(1))
        {
            definitions.entry(name.as_str()).or_default().push(number);
        }
    }
    while let Some(start) = waiting.pop() {
        // A condition's block is not part of it, and a value's is.
        let end = if CONTROL.is_match(lines[start]) {
            start + 1
        } else {
            end_of_block(&lines, start)
        };
        for number in (start..end).filter(|number| kept.insert(*number)) {
            let used = names_in(lines[number], is_code || number >= own_lines);
            waiting.extend(
                used.iter()
                    .filter_map(|name| definitions.remove(name.as_str()))
                    .flatten(),
            );
        }
    }
    let lines: Vec<String> = kept
        .into_iter()
        .map(|number| lines[number].trim().to_owned())
        .collect();
    let uses_variables = lines.iter().any(|line| line.contains("var."));
    let folders: BTreeSet<&str> = relatives
        .iter()
        .map(|path| paths::parent(path))
        .chain([paths::parent(file)])
        .collect();
    let variables = folders
        .into_iter()
        .flat_map(|folder| tree.listed_under(folder))
        .filter(|path| uses_variables && path.contains(".tfvars"));
    Some((lines, variables.map(str::to_owned).collect()))
}

/// Such a placeholder may stand for more settings.
fn fills_a_whole_line(line: &str) -> bool {
    line.trim_start().starts_with(['{', '$', '%'])
        && PLACEHOLDER.replace_all(line, "").trim().is_empty()
}

fn end_of_block(lines: &[&str], start: usize) -> usize {
    let indent = |line: &str| line.len() - line.trim_start().len();
    start
        + 1
        + lines[start + 1..]
            .iter()
            .take_while(|line| indent(line) > indent(lines[start]))
            .count()
}

/// Those in its placeholders and, in a programming language, those outside its strings.
fn names_in(line: &str, is_code: bool) -> Vec<String> {
    let mut expressions: String = PLACEHOLDER
        .find_iter(line)
        .map(|found| format!("{} ", found.as_str()))
        .collect();
    if is_code {
        let unquoted = QUOTED.replace_all(line, " ");
        expressions += unquoted
            .split_once(['=', ':'])
            .map_or(&*unquoted, |(_, value)| value);
    }
    WORD.find_iter(&expressions)
        .map(|word| word.as_str().to_owned())
        .collect()
}

/// The Terraform files that can define what this file uses: those of its module, and those that call the
/// module or fill the template.
fn relatives(tree: &Tree, file: &str) -> Vec<String> {
    let is_terraform = |path: &str| TERRAFORM.contains(&paths::extension(path).as_str());
    let (target, word) = match is_terraform(file) {
        true => (paths::parent(file), paths::name(paths::parent(file))),
        false => (file, paths::name(file)),
    };
    let all = || {
        tree.listed()
            .filter(|path| is_terraform(path) && *path != file)
    };
    let callers = all().filter(|path| {
        let text = text_of(tree, path);
        !word.is_empty()
            && text.contains(word)
            && quoted_paths(path, &text).any(|named| named == target)
    });
    let folders: BTreeSet<&str> = callers
        .map(paths::parent)
        .chain(is_terraform(file).then_some(target))
        .collect();
    all()
        .filter(|path| folders.contains(paths::parent(path)))
        .map(str::to_owned)
        .collect()
}

/// Each quoted text, taken as a path from the file's folder.
fn quoted_paths<'a>(file: &'a str, text: &'a str) -> impl Iterator<Item = String> + 'a {
    QUOTED.captures_iter(text).filter_map(|found| {
        let quoted = found.get(1).or(found.get(2))?.as_str();
        paths::join(
            paths::parent(file),
            quoted
                .trim_start_matches("${path.module}/")
                .trim_start_matches("${path.root}/"),
        )
    })
}

/// The files that a program names, as in `import 'lib.libsonnet'` or `file("tags.txt")`, and those that they name.
fn imports(tree: &Tree, file: &str, own: &str) -> BTreeSet<String> {
    let named_by = |file: &str, text: &str| -> Vec<String> {
        let listed = |path: String| {
            ["", ".ts", ".js", ".py"]
                .iter()
                .map(|ending| format!("{path}{ending}"))
                .find(|path| tree.is_listed(path))
        };
        if paths::is_yaml(file) {
            Vec::new()
        } else {
            quoted_paths(file, text).filter_map(listed).collect()
        }
    };
    let (mut found, mut waiting) = (BTreeSet::new(), named_by(file, own));
    while let Some(next) = waiting.pop().filter(|_| found.len() < MOST_IMPORTS) {
        if found.insert(next.clone()) {
            waiting.extend(named_by(&next, &text_of(tree, &next)));
        }
    }
    found
}
