//! Files that mention the updater, and deploy no settings.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use regex::Regex;

use super::scan::{File, Survey};
use crate::model::PassedOver;
use crate::model::manifest::Kind;
use crate::render::helm::CHART_FILE;
use crate::text::paths;
use crate::text::wording::pattern;
use crate::text::yaml::Node;
use crate::updater::mentions;

/// Each file in these languages exists to make manifests, so a mention there is a setting.
const CONFIGURATION_LANGUAGES: [&str; 13] = [
    "tf",
    "tfvars",
    "hcl",
    "tftpl",
    "jsonnet",
    "libsonnet",
    "cue",
    "nix",
    "pkl",
    "dhall",
    "k",
    "j2",
    "gotmpl",
];
const PROGRAMS: [&str; 9] = ["ts", "js", "mjs", "py", "go", "rb", "java", "kt", "cs"];
const ADMISSION_GROUPS: [&str; 4] = [
    "kyverno.io",
    "gatekeeper.sh",
    "admissionregistration.k8s.io",
    "kubewarden.io",
];
const SCRIPTS: [&str; 5] = ["sh", "bash", "zsh", "ps1", "mk"];
/// The folders of a chart that hold values and manifests to try it with.
const EXAMPLE_FOLDERS: [&str; 4] = ["ci", "example", "examples", "tests"];

static SCAFFOLD_PATH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)scaffold|skeleton|cookiecutter|boilerplate|(?:^|/)[_.]templates?[/.]|\.(?:example|sample|dist|stub)(?:\.|$)",
    )
});
static SCAFFOLD_TEXT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\{\{-?\s*cookiecutter\.|\$\{\{\s*(?:values|parameters)\."));
static GENERATED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\A.*(?:\n.*){0,5}?(?i-u:do not edit|generated (?:by|from)|auto-?generated|@generated)",
    )
});
static APPLIES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:kubectl|oc|k)\b.*\b(?:apply|create|replace|patch|annotate)\b|\bargocd\b.*\b(?:set|create|patch)\b|\bhelm\b.*\b(?:install|upgrade)\b",
    )
});

pub fn find(survey: &Survey<'_>) -> BTreeMap<Arc<str>, PassedOver> {
    let has_plain_settings = survey.files.all().any(|file| {
        file.settings_at.is_some() && file.objects().any(|object| Kind::of(object).is_some())
    });
    let with_reason = |file: &File| {
        let why = if is_chart_example(survey, &file.path) {
            Some(PassedOver::ChartExample)
        } else {
            without_settings(file, has_plain_settings)
        };
        Some((file.path.clone(), why?))
    };
    let is_asked_for = |file: &&File| {
        survey
            .revision
            .scope
            .named()
            .any(|path| **path == *file.path)
    };
    let files: Vec<&File> = survey.files.all().collect();
    files
        .into_par_iter()
        .filter(|file| !is_asked_for(file))
        .filter_map(with_reason)
        .collect()
}

fn is_chart_example(survey: &Survey<'_>, path: &str) -> bool {
    let is_chart = |folder: &str| {
        !folder.is_empty()
            && survey
                .files
                .get(&paths::child(folder, CHART_FILE))
                .is_some()
    };
    let is_example_values = is_chart(paths::parent(path))
        && ["example", "sample"]
            .iter()
            .any(|word| paths::name(path).contains(word));
    is_example_values
        || paths::ancestors(path).any(|folder| {
            EXAMPLE_FOLDERS.contains(&paths::name(folder)) && is_chart(paths::parent(folder))
        })
}

/// `has_plain_settings`: the repository holds manifests with settings, which a program may have written.
fn without_settings(file: &File, has_plain_settings: bool) -> Option<PassedOver> {
    file.settings_at.as_ref()?;
    let (extension, text) = (paths::extension(&file.path), &*file.text);
    let is_program = file.yaml.is_none() && !CONFIGURATION_LANGUAGES.contains(&extension.as_str());
    let is_pipeline = file.path.starts_with(".github/")
        || file.name().starts_with(".gitlab-ci")
        || file.name().starts_with("Taskfile");
    let is_script = is_pipeline
        || is_program
            && (SCRIPTS.contains(&extension.as_str())
                || text.starts_with("#!")
                || file.name() == "Makefile");

    let why = if is_program
        && (extension == "ts" && file.path.ends_with(".d.ts") || GENERATED.is_match(text))
        || (is_program || is_pipeline) && !mentions::assigns_setting(text)
    {
        PassedOver::OnlyMentions
    } else if !file.documents().is_empty() && file.objects().all(is_admission_policy) {
        PassedOver::AdmissionPolicy
    } else if is_program
        && !is_script
        && has_plain_settings
        && PROGRAMS.contains(&extension.as_str())
        && !mentions::selects_tags(text)
    {
        PassedOver::Generator
    } else if SCAFFOLD_PATH.is_match(&file.path)
        || file.yaml.is_none() && SCAFFOLD_TEXT.is_match(text)
        || is_script && !APPLIES.is_match(text)
    {
        PassedOver::Scaffold
    } else {
        return None;
    };
    (!mentions::names_real_image(text)).then_some(why)
}

/// One that only judges objects. One that changes or makes them may add settings.
fn is_admission_policy(object: &Node) -> bool {
    let version = object.text_at("apiVersion").unwrap_or("");
    let kind = object.text_at("kind").unwrap_or("");
    let changes_objects = || {
        ["Mutating", "Generating", "Assign"]
            .iter()
            .any(|word| kind.starts_with(word))
            || object
                .all_fields()
                .any(|field| field.key == "mutate" || field.key == "generate")
    };
    ADMISSION_GROUPS.iter().any(|group| version.contains(group)) && !changes_objects()
}
