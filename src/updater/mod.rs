//! Image Updater's dialect, as pure functions: from manifests to subscriptions.

pub mod annotations;
pub mod current;
pub mod declared;

pub mod image_list;
pub mod markers;
mod member;
pub mod mentions;

pub mod releases;
mod resolve;
mod resource;
pub mod reverter;
pub mod setup;
mod spelling;
pub mod write;

pub use declared::{Entry, bare_subscription};
pub use releases::KnownInstallation;
pub use resolve::resolve;
pub use resource::Resource;
