//! Follows a pick to the workload: render, write a made-up tag to a copy, render again, and compare.

mod by_settings;
mod compare;
mod corrections;
mod fleet;
mod follow;
mod idle;
mod live;
mod output;
mod probe;
mod renders;
mod trial;

pub use fleet::Fleet;
pub use follow::{Followed, follow};
pub use live::{currents_of, with_rendered};
pub use renders::Renders;
