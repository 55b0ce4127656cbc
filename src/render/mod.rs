//! What Argo CD makes of an Application or an ApplicationSet. [`deploy`] is the one way in for an
//! Application's sources, and [`appset::expand`] for a set.

pub mod appset;
mod confinement;
mod context;
mod deployment;
pub mod directory;
pub mod helm;
mod job;
pub mod kustomize;
pub mod layers;
pub mod literal;
pub mod objects;
pub mod options;
mod references;
mod regenerate;
mod sandbox;
mod source;
pub mod terraform;
pub mod trace;

pub use context::{ArgoCd, Context};
pub use deployment::{Deployment, deploy};
pub use job::{Rendered, Renders};
pub use references::references;
pub use regenerate::regenerate;
pub use source::{DeployedSource, Input, Material, Site};
