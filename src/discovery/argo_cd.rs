//! What the repository's files show of Argo CD itself.

use super::revision::Revision;
use super::scan::{File, Files};
use crate::model::manifest::Kind;
use crate::render::{ArgoCd, literal};
use crate::text::paths;
use crate::text::yaml::Node;

const USUAL_NAMESPACE: &str = "argocd";

pub fn read(revision: &Revision, files: &Files) -> ArgoCd {
    let stated = revision.config.file.controller_namespace.clone();
    let names = revision.tree.listed().map(paths::name);
    let qualified =
        names.filter_map(|name| name.strip_prefix(".argocd-source-")?.strip_suffix(".yaml"));
    let with_clusters = files.all().filter(|file| file.text.contains("secret-type"));
    ArgoCd {
        is_namespace_known: stated.is_some() || files.all().any(has_application_in_usual_namespace),
        namespaces: stated
            .into_iter()
            .chain([USUAL_NAMESPACE.to_owned()])
            .collect(),
        qualified_names: qualified.map(str::to_owned).collect(),
        lifts_load_restrictions: files.all().any(|file| {
            file.text.contains("kustomize.buildOptions")
                && file.text.contains("LoadRestrictionsNone")
        }),
        clusters: with_clusters
            .flat_map(File::objects)
            .filter(|object| is_cluster_secret(object))
            .cloned()
            .collect(),
    }
}

fn has_application_in_usual_namespace(file: &File) -> bool {
    let is_one = |object: &Node| {
        matches!(
            Kind::of(object),
            Some(Kind::Application | Kind::ApplicationSet)
        ) && object.text_at("metadata.namespace") == Some(USUAL_NAMESPACE)
    };
    let is_template = file
        .yaml
        .as_ref()
        .is_none_or(|parsed| !parsed.errors.is_empty());
    file.objects().any(is_one)
        || is_template
            && literal::manifests(&file.path, &file.text)
                .iter()
                .any(is_one)
}

fn is_cluster_secret(object: &Node) -> bool {
    let label = object
        .get("metadata.labels")
        .and_then(|labels| labels.field_named("argocd.argoproj.io/secret-type"));
    object.text_at("kind") == Some("Secret")
        && label.is_some_and(|label| label.value.text() == Some("cluster"))
}
