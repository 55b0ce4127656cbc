//! Edits that give one generated Application an annotation, and leave the others of its set or base alone.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::json;

use crate::model::{Application, Edit, NewValue};
use crate::text::wording::pattern;
use crate::text::yaml::{Field, Node};
use crate::text::{Location, paths};

static ACTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\{-?\s*(.*?)\s*-?\}\}"));

/// The parameter that a list's elements gain, where the template has none for the annotation.
const NEW_PARAMETER: &str = "ignoredTags";

/// The annotation is a list with commas. `added` is what it gains, and `all` what it then holds.
pub fn annotate(application: &Application, key: &str, added: &str, all: &str) -> Option<Edit> {
    let name = application.name.known()?;
    match application
        .provenance
        .parent
        .as_ref()
        .filter(|_| application.provenance.is_from_set())
    {
        Some(set) if !set.provenance.is_rendered => in_set(&set.node, name, key, added, all),
        Some(_) => None,
        None => in_overlay(application, name, key, all),
    }
}

fn in_set(set: &Node, name: &str, key: &str, added: &str, all: &str) -> Option<Edit> {
    let annotations = set.get("spec.template.metadata.annotations")?;
    let name_template = set.text_at("spec.template.metadata.name")?;
    let written = annotations
        .field_named(key)
        .and_then(|field| field.value.text())
        .unwrap_or("");
    let set_to = |value: String| Some(beside(annotations.fields().last()?, key, value));
    let lists = set.all_fields().filter(|field| field.key == "list");
    let elements = lists
        .flat_map(|list| list.value.items_at("elements"))
        .collect_vec();
    let its_own = elements
        .iter()
        .find(|element| fill(name_template, element) == name);
    let sets_parameter = |parameter: &str, element: &Node, value: &str| {
        Some(beside(
            element.fields().last()?,
            parameter,
            value.to_owned(),
        ))
    };

    if let Some((element, parameter)) = its_own.zip(only_parameter(written)) {
        return sets_parameter(parameter, element, all);
    }
    let comma = if written.is_empty() { "" } else { ", " };
    if set.is_true("spec.goTemplate") {
        return set_to(format!(
            "{written}{{{{ if {} }}}}{comma}{added}{{{{ end }}}}",
            condition(name_template, name)?
        ));
    }
    // Without `goTemplate`, a parameter that an element lacks stays as it is written, so each gets it.
    let its_own = its_own?;
    let each = elements.iter().map(|element| {
        sets_parameter(
            NEW_PARAMETER,
            element,
            if std::ptr::eq(*element, *its_own) {
                added
            } else {
                ""
            },
        )
    });
    Edit::all(
        [set_to(format!("{written}{comma}{{{{{NEW_PARAMETER}}}}}"))]
            .into_iter()
            .chain(each)
            .collect::<Option<_>>()?,
    )
}

fn beside(field: &Field, key: &str, value: String) -> Edit {
    Edit::Set {
        beside: field.at.clone(),
        key: key.to_owned(),
        value: NewValue::Template(value),
    }
}

/// The parameter's name, if the template is just that.
fn only_parameter(template: &str) -> Option<&str> {
    let action = ACTION
        .captures(template)
        .filter(|action| &action[0] == template)?;
    let name = action.get(1)?.as_str().trim_start_matches('.');
    name.chars()
        .all(|c| c.is_alphanumeric() || c == '_')
        .then_some(name)
}

fn fill(template: &str, element: &Node) -> String {
    ACTION
        .replace_all(template, |action: &regex::Captures<'_>| {
            element
                .text_at(action[1].trim_start_matches('.'))
                .unwrap_or("")
                .to_owned()
        })
        .into_owned()
}

/// A test that holds just where the name's template gives this name.
fn condition(template: &str, name: &str) -> Option<String> {
    let literals = ACTION.split(template).collect_vec();
    let argument = |action: regex::Captures<'_>| {
        if action[1].contains(' ') {
            format!("({})", &action[1])
        } else {
            action[1].to_owned()
        }
    };
    let arguments = ACTION.captures_iter(template).map(argument).collect_vec();
    match (literals.as_slice(), arguments.as_slice()) {
        (_, []) => None,
        ([start, end], [only]) => {
            let value = name.strip_prefix(start)?.strip_suffix(end)?;
            // A parameter that is a number compares only as text.
            let only = if value.parse::<f64>().is_ok() {
                format!("(print {only})")
            } else {
                only.clone()
            };
            Some(format!("eq {only} \"{value}\""))
        }
        _ => Some(format!(
            "eq (printf \"{}\" {}) \"{name}\"",
            literals.join("%v"),
            arguments.join(" ")
        )),
    }
}

fn in_overlay(application: &Application, name: &str, key: &str, all: &str) -> Option<Edit> {
    let overlay = application
        .provenance
        .inputs
        .first()
        .filter(|_| application.provenance.is_rendered)?;
    let operation = json!([{"op": "add", "path": format!("/metadata/annotations/{}", key.replace('/', "~1")), "value": all}]);

    paths::name(overlay)
        .to_lowercase()
        .starts_with("kustomization")
        .then(|| Edit::AddPatch {
            at: Location::line_of(overlay, 1),
            application: name.to_owned(),
            operations: operation.to_string(),
        })
}
