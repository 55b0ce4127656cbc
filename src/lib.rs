//! The inside of the `would-deploy` program. None of it is public API; see docs/architecture.md.

#![cfg_attr(
    not(test),
    deny(
        clippy::unwrap_used,
        clippy::expect_used,
        clippy::panic,
        clippy::print_stdout,
        clippy::print_stderr
    )
)]

mod analysis;
mod cli;
mod config;
mod delivery;
mod discovery;
mod fix;
mod forecast;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod gate;
mod github;
mod go;
mod init;
mod keep;
mod migrate;
mod model;
mod net;
mod output;
mod registry;
mod render;
mod repo;
mod rules;
#[cfg(test)]
mod schemas;
#[cfg(test)]
mod testing;
mod text;
mod updater;

#[doc(hidden)]
pub use cli::main;
