//! Follows a pick to the workload: render, write a made-up tag to a copy, render again, and compare.

mod bystanders;
mod compare;
mod corrections;
mod follow;
mod live;
mod no_effect;
mod probe;
mod readers;
mod trial;

pub use follow::{Followed, follow};
pub use live::{current_of, with_rendered};
pub use readers::Readers;
