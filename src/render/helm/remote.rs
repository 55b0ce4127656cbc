//! Charts that are not in the repository.

use super::super::context::Context;
use super::super::sandbox::Sandbox;
use super::chart::CHART_FILE;
use super::values::values_files;
use crate::model::{Application, Provenance, RenderFailure, Source, Unreadable};
use crate::repo::Tree;
use crate::text::paths;
use crate::text::yaml::Node;

/// The values given to the chart that `reference` names, the weakest first. `reference` stands in
/// `object`: a source of an Application, a HelmRelease's chart, a dependency, a helmfile's release,
/// or an entry of a kustomization's `helmCharts`.
pub fn remote_layers(
    context: &Context<'_>,
    object: &Node,
    reference: &Node,
) -> Result<Vec<Node>, Unreadable> {
    let folder = paths::parent(&reference.at.file);
    let beside = |written: &str| {
        paths::join(folder, written).map_or(Ok(None), |path| context.tree.document(&path))
    };
    let mut layers = Vec::new();
    if paths::name(&reference.at.file) == CHART_FILE {
        let key = reference
            .text_at("alias")
            .or(reference.text_at("name"))
            .unwrap_or("");
        layers.extend(beside("values.yaml")?.and_then(|values| values.get(key).cloned()));
    }
    if object.text_at("kind") == Some("HelmRelease") {
        layers.extend(object.get("spec.values").cloned());
    }
    for item in reference
        .items_at("values")
        .iter()
        .chain(reference.get("valuesFile"))
    {
        layers.extend(item.text().map_or_else(|| Ok(Some(item.clone())), beside)?);
    }
    layers.extend(reference.get("valuesInline").cloned());
    let source = Source {
        node: reference.clone(),
    };
    let application = Application::read(object, Provenance::default());
    for file in values_files(context, &application, &source, None, None) {
        if let (Ok(tree), Some(path)) = (file.tree, file.path) {
            layers.extend(tree.document(&path)?);
        }
    }
    layers.extend(source.inline_values());
    Ok(layers)
}

/// Downloads a source's chart from its Helm or OCI repository. It lies in the tree's folder of that name.
pub fn pull(context: &Context<'_>, source: &Source) -> Result<(Tree, String), RenderFailure> {
    let (url, version) = (source.url().trim_end_matches('/'), source.revision());
    let name = source.chart().unwrap_or(paths::name(url));
    let address = if url.contains("://") {
        format!("{url}/{name}")
    } else {
        format!("oci://{url}/{name}")
    };
    if !(context.may_fetch(&address) && context.fetches_sources) {
        return Err(RenderFailure::NeedsDownload(url.to_owned()));
    }
    let mut arguments = vec![
        "pull".to_owned(),
        "--untar".to_owned(),
        format!("--version={version}"),
    ];
    let reference = match url.split_once("://") {
        Some(("http" | "https", _)) => {
            arguments.push(format!("--repo={url}"));
            name.to_owned()
        }
        Some(("oci", _)) if source.chart().is_none() => url.to_owned(),
        _ => format!("oci://{}/{name}", url.trim_start_matches("oci://")),
    };
    arguments.extend(["--".to_owned(), reference]);
    let download = || {
        let sandbox = Sandbox::new("helm", true)?;
        sandbox.run(&arguments)?;
        let tree = Tree::working(&sandbox.files(), None, &[String::new()]);
        tree.listed()
            .map(|file| Ok((file.to_owned(), tree.required(file)?.bytes().to_vec())))
            .collect()
    };
    let is_exact =
        version.parse::<crate::model::Release>().is_ok() && version.matches('.').count() == 2;
    let tree = context
        .checkouts
        .downloads
        .get(&arguments.join(" "), is_exact, download)?;
    Ok((tree, paths::name(name).to_owned()))
}
