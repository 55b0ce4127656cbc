//! A source's options as Argo CD applies them: with its override files, and its variables filled in.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::model::{Application, Source, Unreadable};
use crate::repo::Tree;
use crate::text::wording::pattern;
use crate::text::yaml::{Field, Node};
use crate::text::{Partial, paths};

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{(ARGOCD_\w+)\}|\$(ARGOCD_\w+)"));

/// The weakest first.
pub fn override_files(application: &Application, folder: &str) -> [String; 2] {
    let own = format!(".argocd-source-{}.yaml", application.instance_name());
    [".argocd-source.yaml", &own].map(|name| paths::child(folder, name))
}

/// Each file is a JSON merge patch, so its lists replace the Application's. It mirrors
/// `mergeSourceParameters` in Argo CD v3.5.1's reposerver/repository/repository.go.
pub fn with_overrides(
    tree: &Tree,
    source: &Source,
    files: &[String],
) -> Result<Source, Unreadable> {
    let is_option =
        |field: &&Field| ["helm", "kustomize", "directory", "plugin"].contains(&field.key.as_str());
    let mut node = source.node.clone();
    for file in files {
        if let Some(patch) = tree.document(file)? {
            let options = patch.fields().iter().filter(is_option).cloned();
            node = node.merged(&Node::map(options.collect(), &patch.at));
        }
    }
    Ok(Source { node })
}

pub fn is_override_file(path: &str) -> bool {
    paths::name(path).starts_with(".argocd-source")
}

/// `text` with Argo CD's build variables filled in. Those that only a sync knows are unknown.
pub fn with_variables(text: &str, application: &Application, source: &Source) -> String {
    let value = |parts: &Captures<'_>| {
        let name = parts
            .get(1)
            .or(parts.get(2))
            .map_or("", |name| name.as_str());
        let known = match name {
            "ARGOCD_APP_NAME" => return application.instance_name(),
            "ARGOCD_APP_NAMESPACE" => application.destination_namespace(),
            "ARGOCD_APP_PROJECT_NAME" => application.manifest.text_at("spec.project"),
            "ARGOCD_APP_SOURCE_PATH" => source.path(),
            "ARGOCD_APP_SOURCE_REPO_URL" => Some(source.url()),
            "ARGOCD_APP_SOURCE_TARGET_REVISION" => Some(source.revision()),
            _ => None,
        };
        known.map_or_else(|| Partial::unknown(name).to_string(), str::to_owned)
    };
    VARIABLE.replace_all(text, value).into_owned()
}
