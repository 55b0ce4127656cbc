//! Follows a pick to the workload: render, write a made-up tag to a copy, render again, and compare.

mod bystanders;
mod compare;
mod corrections;
mod follow;
mod live;
mod no_effect;
mod trial;

pub use bystanders::Readers;
pub use follow::{Followed, follow};
pub use live::{current_of, with_rendered};
