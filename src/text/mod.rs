//! Text as people wrote it: YAML with positions, values that are partly unknown, and wording that
//! quotes them back.

pub mod comments;
pub mod encoding;
mod groups;
pub mod hash;
mod location;
pub mod partial;
pub mod paths;
pub mod shortlist;
pub mod wording;
pub mod yaml;

pub use groups::gather;
pub use location::{FileTexts, Located, Location};
pub use partial::Partial;
