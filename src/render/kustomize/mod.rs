//! Kustomize overlays, built by `kustomize` on a copy of just the files that they need.

mod build;
mod options;
mod overlay;

pub use build::{job, job_for_manifests};
pub use overlay::{KUSTOMIZATION_FILES, Kustomization, Overlay, is_url, kustomization_in};
