//! The Go libraries that the controller relies on, where they differ from their Rust counterparts.

pub mod glob;
pub mod range;
pub mod regexp;
pub mod semver;
pub mod time;

#[cfg(test)]
mod tests;

pub mod template;
