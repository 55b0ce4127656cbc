//! Helm charts, rendered by `helm template` on a copy of their files.

pub mod argo;
pub mod chart;
mod release;
mod remote;
mod stage;
mod values;

pub use chart::{CHART_FILE, Chart};
pub use release::Release;
pub use remote::{pull, remote_layers};
pub use stage::Extent;
pub use values::{ValuesFile, values_files};
