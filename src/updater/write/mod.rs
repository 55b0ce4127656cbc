//! The controller's write, as a pure function: from one Application's picks to its edited source or
//! file, or to a failure.

mod edits;
mod refusals;
mod site;
mod values;

pub use edits::{Existing, Update, file, source};
pub use refusals::refusal;
pub use site::{WriteSite, locate};
