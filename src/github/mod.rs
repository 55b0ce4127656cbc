//! GitHub as the place where we run and post: the event, the base, the check run, job files and
//! the report issue.

pub mod base;
pub mod check_run;
pub mod event;
pub mod head_lines;
pub mod issue;
pub mod job;
mod writer;

pub use writer::{Writer, lacks_permission};
