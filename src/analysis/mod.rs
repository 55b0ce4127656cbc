//! The one pipeline, base against head, and the verdict.

mod analyzer;
mod assess;
mod deliveries;
mod deployed;
mod evidence;
mod loosening;
mod merging;
mod novelty;
mod pairing;
mod past;
mod push;
mod query;
mod running;
mod scopes;
mod standards;
mod stops;
mod verdict;
mod whereabouts;

pub use analyzer::{Analyzer, Base};
pub use novelty::mark_old_findings;
pub use pairing::{Pairing, Side};
pub use query::Query;
pub use verdict::Gate;
