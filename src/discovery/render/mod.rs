//! Helm charts and Kustomize overlays, rendered by their own programs on a copy of just the files they need.

pub mod helm;
pub mod kustomize;
mod sandbox;
pub mod trace;
mod values;

pub use values::{inline as inline_values, value_files};
