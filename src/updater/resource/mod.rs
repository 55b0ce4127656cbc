//! `ImageUpdater` resources: which reference claims an Application, and what it then inherits.

mod crd;
mod index;
mod inherit;
mod lookalikes;
mod read;
mod reference;
mod schema;

pub(super) use index::Index;
pub use lookalikes::Lookalikes;
pub use read::Resource;
pub(super) use reference::Reference;
