//! Runs kustomize on a copy of an overlay, without what would need a download, a secret or a plugin.

use std::sync::LazyLock;

use super::super::job::Job;
use super::overlay::{INCLUDES, Kustomization, Overlay, is_url};
use crate::model::RenderFailure;
use crate::model::manifest::Kind;
use crate::render::confinement::Confinement;
use crate::render::context::Context;
use crate::repo::Tree;
use crate::text::yaml::{Field, Node};
use crate::text::{hash, paths};

pub fn job(context: &Context<'_>, overlay: &Overlay) -> Result<Job, RenderFailure> {
    static HAS_ONLY_KUBECTL: LazyLock<bool> =
        LazyLock::new(|| which::which("kustomize").is_err() && which::which("kubectl").is_ok());

    if let Some(failure) = &overlay.failure {
        return Err(failure.clone());
    }
    if let Some(url) = overlay
        .remote_input
        .as_ref()
        .filter(|_| !overlay.may_fetch(context))
    {
        return Err(RenderFailure::NeedsDownload(url.clone()));
    }
    let (program, command) = if *HAS_ONLY_KUBECTL {
        ("kubectl", "kustomize")
    } else {
        ("kustomize", "build")
    };
    let mut job = Job::new(program, overlay.may_fetch(context));
    for path in overlay.files() {
        job.put(path, overlay.tree.required(path)?.as_utf8());
    }
    job.subject = hash::fingerprint(&job.files);
    for kustomization in overlay
        .kustomizations
        .iter()
        .filter(|kustomization| kustomization.node.is_map())
    {
        job.put(&kustomization.path, staged(context, overlay, kustomization));
    }
    job.arguments = vec![
        command.to_owned(),
        format!("./{}", paths::parent(&overlay.path)),
    ];
    // Only confinement then keeps it from the rest of this machine.
    if context.argo_cd.lifts_load_restrictions && Confinement::of(program) == Confinement::Full {
        job.arguments
            .push("--load-restrictor=LoadRestrictionsNone".to_owned());
    }
    Ok(job)
}

/// For the Applications, sets and ImageUpdaters in it. It is the same job unless a base is missing.
pub fn job_for_manifests(context: &Context<'_>, overlay: &Overlay) -> Result<Job, RenderFailure> {
    let mut overlay = overlay.clone();
    if !overlay.remote.is_empty() && !overlay.may_fetch(context) {
        for kustomization in &mut overlay.kustomizations {
            drop_other_changes(&overlay.tree, kustomization);
        }
    }
    job(context, &overlay)
}

/// The objects of an item that is YAML itself, or names a file. One that cannot be read has none,
/// and kustomize is left to refuse it.
fn objects_in(tree: &Tree, kustomization: &str, item: &Node) -> Vec<Node> {
    let file = item
        .text_at("path")
        .or(item.text())
        .and_then(|path| paths::join(paths::parent(kustomization), path));
    let mut objects = file
        .and_then(|file| tree.documents(&file).ok())
        .unwrap_or_default();
    objects.extend(item.get("patch").unwrap_or(item).embedded());
    objects
}

/// What changes objects of other kinds would fail for want of the remote base that holds them.
fn drop_other_changes(tree: &Tree, Kustomization { path, node, .. }: &mut Kustomization) {
    let is_ours = |patch: &&Node| {
        let bodies = objects_in(tree, path, patch);
        let kinds = bodies.iter().filter_map(|body| body.text_at("kind"));
        let kinds: Vec<&str> = kinds.chain(patch.text_at("target.kind")).collect();
        kinds.is_empty() || kinds.iter().any(|kind| Kind::NAMES.contains(kind))
    };
    let is_own = |generator: &&Node| matches!(generator.text_at("behavior"), None | Some("create"));
    for field in node.fields_mut() {
        let items = field.value.items().iter();
        let kept = match field.key.as_str() {
            "patches" | "patchesStrategicMerge" | "patchesJson6902" => {
                items.filter(is_ours).cloned().collect()
            }
            "configMapGenerator" | "secretGenerator" => items.filter(is_own).cloned().collect(),
            "replicas" => Vec::new(),
            _ => continue,
        };
        field.value = Node::list(kept, &field.at);
    }
}

/// The kustomization as we parsed it, so that kustomize cannot read it otherwise.
fn staged(context: &Context<'_>, overlay: &Overlay, kustomization: &Kustomization) -> String {
    let can_be_had = |item: &&Node| {
        let is_remote = overlay
            .remote
            .iter()
            .any(|remote| remote.at == item.at && item.text() == Some(&remote.value));
        !is_remote || overlay.may_fetch(context) && item.text().is_some_and(is_url)
    };
    // KSOPS and its kin need keys, and make only Secrets.
    let decrypts = |item: &Node| {
        let configs = objects_in(&overlay.tree, &kustomization.path, item);
        configs
            .iter()
            .filter_map(|config| config.text_at("kind"))
            .any(|kind| kind.to_lowercase().contains("sops"))
    };
    let mut fields = Vec::new();
    for field in kustomization
        .node
        .fields()
        .iter()
        .filter(|field| !field.value.is_null())
    {
        let (key, items) = (field.key.as_str(), field.value.items().iter());
        let kept = match key {
            "helmCharts" => continue,
            "secretGenerator" => items.map(without_files).collect(),
            "generators" => items.filter(|item| !decrypts(item)).cloned().collect(),
            _ if INCLUDES.contains(&key) => items.filter(can_be_had).cloned().collect(),
            _ => {
                fields.push(field.clone());
                continue;
            }
        };
        fields.push(Field::new(key, Node::list(kept, &field.at)));
    }
    let mut staged = Node::map(fields, &kustomization.node.at).to_json();
    // Kustomize refuses a kustomization with nothing left in it.
    if staged.get("metadata").is_none() {
        staged["metadata"] = serde_json::json!({"name": "staged"});
    }
    staged.to_string()
}

/// A Secret's files are kept out of git, but patches still need the Secret to exist.
fn without_files(generator: &Node) -> Node {
    const KEPT: [&str; 6] = [
        "name",
        "namespace",
        "type",
        "behavior",
        "options",
        "literals",
    ];
    let kept = generator
        .fields()
        .iter()
        .filter(|field| KEPT.contains(&field.key.as_str()));
    Node::map(kept.cloned().collect(), &generator.at)
}
