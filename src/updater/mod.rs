//! What Argo CD Image Updater does, as pure functions: which settings apply, and which tag they select.

pub mod annotations;
pub mod application;
pub mod artifact;
pub mod controller;
pub mod entry;
pub mod go;
pub mod image;
pub mod image_list;
pub mod labels;
pub mod remark;
pub mod resolve;
pub mod resource;
pub mod select;
pub mod settings;

/// The API group of `ImageUpdater`, and the prefix of every annotation.
pub const GROUP: &str = "argocd-image-updater.argoproj.io";
