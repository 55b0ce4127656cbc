//! Tags, push times and build metadata, from live registries or from a snapshot.

mod credentials;
mod live;
mod manifest;
mod oci;
mod once;
mod package;
mod packages_api;
mod pager;
pub mod provenance;
mod session;
pub mod snapshot;
mod transport;

pub use live::{LikelyReads, Live, LiveOptions};
pub use package::Package;

use self::snapshot::Snapshot;
use crate::model::{PackageName, RegistryFailure};

pub enum Registry {
    Live(Box<Live>),
    Snapshot(Snapshot),
}

impl Registry {
    pub async fn open(
        &self,
        name: &PackageName,
        likely: &LikelyReads<'_>,
    ) -> Result<Package, RegistryFailure> {
        match self {
            Self::Live(live) => live.open(name, likely).await,
            Self::Snapshot(snapshot) => snapshot.open(name),
        }
    }

    pub fn finish(&self) {
        if let Self::Live(live) = self {
            live.trim_cache();
        }
    }
}
