//! Tests of the binary. Those marked `#[ignore]` need other programs, which `.ci/run` installs.

#[path = "../support/mod.rs"]
mod support;

mod action;
mod architecture;
mod browser;
mod cache;
mod cases;
mod check;
mod check_run;
mod config;
mod credentials;
mod docs;
mod exposure;
mod faults;
mod files;
mod fix;
mod gate;
mod hostile_text;
mod init;
mod keep;
mod migrate;
mod pull_request;
mod query;
mod real_registry;
mod real_world;
mod remedies;
mod renderers;
mod report;
mod resources;
mod rollback;
mod samples;
mod sarif;
mod scenarios;
mod search;
mod sets;
mod signal;
mod status;
mod stored;
mod strain;
mod whereabouts;
