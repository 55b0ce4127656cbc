//! What the registry and GitHub clients share: one HTTP client, one retry policy, and secrets that
//! stay hidden.

pub mod api;
mod client;
mod reply;
mod secret;
mod throttle;

pub use client::{can_carry_secrets, client, is_loopback};
pub use reply::Reply;
pub use secret::{Secret, variable};
pub use throttle::Throttle;
