//! What can reach each Application, and whether a change adds to it.
//!
//! `witness` reads a filter by trying it on tags, `exposure` gathers the facts of one revision, and
//! `breaches` holds two exposures against a policy. All of it is pure.

mod breaches;
mod exposure;
mod witness;

pub use breaches::{Past, breaches};
pub use exposure::Exposures;
pub use witness::{Witnesses, admits_others, named_branches};
