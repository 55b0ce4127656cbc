//! Generates an Application again, after a write to one of the files that it is made from.

use super::appset;
use super::context::Context;
use super::deployment::deploy;
use crate::model::manifest::{Kind, Manifest};
use crate::model::{Application, RenderFailure};
use crate::text::yaml::Node;

/// `context` holds the edited files.
pub fn regenerate(
    context: &Context<'_>,
    application: &Application,
) -> Result<Application, RenderFailure> {
    let manifest = Manifest {
        kind: Kind::Application,
        node: application.manifest.clone(),
        provenance: application.provenance.clone(),
    };
    Ok(context.argo_cd.application(&again(context, &manifest)?))
}

fn again(context: &Context<'_>, manifest: &Manifest) -> Result<Manifest, RenderFailure> {
    if !manifest.provenance.is_rendered {
        return Ok(manifest.clone());
    }
    let parent = manifest
        .provenance
        .parent
        .as_ref()
        .ok_or(RenderFailure::Templated)?;
    let is_it = |node: &Node| {
        node.text_at("metadata.name") == manifest.name()
            && Kind::of(node).is_none_or(|kind| kind == manifest.kind)
    };
    let node = children(context, &again(context, parent)?)?
        .into_iter()
        .find(is_it);
    Ok(Manifest {
        node: node.ok_or(RenderFailure::Templated)?,
        ..manifest.clone()
    })
}

fn children(context: &Context<'_>, parent: &Manifest) -> Result<Vec<Node>, RenderFailure> {
    if parent.kind == Kind::ApplicationSet {
        let applications = appset::expand(context, parent, false).applications;
        return Ok(applications
            .into_iter()
            .map(|application| application.node)
            .collect());
    }
    let deployment = deploy(context, &context.argo_cd.application(parent));
    if let Some(failure) = deployment.failures().next() {
        return Err(failure.clone());
    }
    let manifests = deployment.objects().flat_map(|objects| &objects.manifests);
    Ok(manifests.map(|(node, _)| node.clone()).collect())
}
