//! Files that no chart, overlay or generator accounts for.

use super::reading::Reading;
use super::scan::File;
use super::{nested, terraform};
use crate::model::manifest::{ARGO_GROUP, Kind};
use crate::model::{
    Application, Gap, Language, ProblemKind, Provenance, SettingProblem, Unresolved,
};
use crate::render::literal;
use crate::text::comments::is_comment;
use crate::text::partial::PLACEHOLDER;
use crate::text::paths;
use crate::text::wording::{SLIP, nearest};
use crate::text::yaml::Node;
use crate::updater::annotations::short_key;

/// All that a file holds on its own.
pub fn read(file: &File, reading: &mut Reading) {
    read_manifests(file, &Provenance::default(), reading);
    match terraform::module(file) {
        Some(module) => reading.absorb(module),
        None => read_rest(file, reading),
    }
}

/// The manifests that a file states outright.
pub fn read_manifests(file: &File, provenance: &Provenance, reading: &mut Reading) {
    if is_template(file) {
        return;
    }
    for document in file.documents() {
        reading.add(document, provenance);
    }
}

/// The manifests in a template, as far as they are literal.
pub fn read_literally(file: &File, provenance: &Provenance, reading: &mut Reading) {
    let provenance = Provenance {
        is_rendered: true,
        ..provenance.clone()
    };
    // A heredoc needs its dollars escaped, and a filter ends in one.
    for manifest in literal::manifests(&file.path, &file.text.replace("\\$", "$")) {
        reading.add(&manifest, &provenance);
    }
}

/// The settings in a file that its plain manifests do not account for.
pub fn read_rest(file: &File, reading: &mut Reading) {
    let Some(settings_at) = &file.settings_at else {
        return;
    };
    if let Some(read) = terraform::template(file) {
        return reading.absorb(read);
    }
    if is_template(file) {
        reading.unresolved.push(Unresolved::new(
            settings_at,
            Gap::NotExpanded(language_of(file)),
        ));
        return read_literally(file, &Provenance::default(), reading);
    }
    reading.unresolved.extend(syntax_error(file));
    for object in file.objects() {
        if let Some(unresolved) = misspelt_kind(object) {
            reading.unresolved.push(unresolved);
        } else if let Some(problem) = misplaced_annotations(object) {
            reading.problems.push(problem);
        } else if Kind::of(object).is_none() {
            nested::read(object, reading);
        }
    }
}

fn is_template(file: &File) -> bool {
    let Some(parsed) = &file.yaml else {
        return true;
    };
    let is_invalid = parsed.errors.iter().any(|error| !error.is_limit());
    is_invalid
        && file
            .text
            .lines()
            .any(|line| !is_comment(line) && has_bare_action(line))
}

/// An action outside quotes. Quoted ones are ordinary in an ApplicationSet, and never break its YAML.
fn has_bare_action(line: &str) -> bool {
    PLACEHOLDER.find_iter(line).any(|action| {
        let quotes_before = line[..action.start()].matches(['"', '\'']).count();
        quotes_before.is_multiple_of(2)
    })
}

fn language_of(file: &File) -> Language {
    match paths::extension(&file.path).as_str() {
        "tf" | "tfvars" | "hcl" => Language::Terraform,
        "jsonnet" | "libsonnet" => Language::Jsonnet,
        _ => Language::Other,
    }
}

fn syntax_error(file: &File) -> Option<Unresolved> {
    let error = file.yaml.as_ref()?.errors.first()?;
    // Text copied from a web page can hold a no-break space, which looks right and is not YAML's.
    let has_no_break_space =
        |line: &str| line.trim_start_matches(' ').starts_with('\u{a0}') || line.contains(":\u{a0}");
    let no_break_space_line = file
        .text
        .lines()
        .position(has_no_break_space)
        .map(|index| index + 1);
    Some(Unresolved::new(
        &error.at,
        Gap::Syntax {
            fault: error.fault.clone(),
            no_break_space_line,
        },
    ))
}

/// An object of Argo's that the cluster would refuse, so that its settings belong to nothing.
fn misspelt_kind(object: &Node) -> Option<Unresolved> {
    if Kind::of(object).is_some() || !object.text_at("apiVersion")?.contains(ARGO_GROUP) {
        return None;
    }
    let kind = object.get("kind")?;
    let written = kind.text()?;
    let (meant, edits) = nearest(written, Kind::NAMES)?;
    let is_misspelt = written != meant && (edits <= SLIP || !written.is_ascii());
    is_misspelt.then(|| {
        Unresolved::new(
            &kind.at,
            Gap::MisspeltKind {
                written: written.to_owned(),
                meant,
            },
        )
    })
}

fn misplaced_annotations(object: &Node) -> Option<SettingProblem> {
    let kind = object
        .text_at("kind")
        .filter(|_| object.has("apiVersion"))?;
    if ["Application", "ImageUpdater"].contains(&kind) {
        return None;
    }
    let of_pods = ["spec.template", "spec.jobTemplate.spec.template"].map(|path| {
        object
            .get(path)
            .filter(|template| template.has("spec.containers"))
    });
    let holders = std::iter::once(object).chain(of_pods.into_iter().flatten());
    let annotation = holders
        .flat_map(|holder| holder.fields_at("metadata.annotations"))
        .find(|field| short_key(field).is_some())?;
    let owner = Application::named(
        object.text_at("metadata.name").unwrap_or(kind).into(),
        &object.at,
    );
    Some(SettingProblem::new(
        &owner,
        &annotation.at,
        ProblemKind::WrongObject(kind.to_owned()),
    ))
}
