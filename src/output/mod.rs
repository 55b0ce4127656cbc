//! Every format, from an `Analysis`. Text from manifests, tags and replies stays text in each.

mod activity;
pub mod annotation;
mod answer;
mod blocks;
mod cause;
mod delivery;
pub mod escape;
pub mod explain;
pub mod failure;
pub mod gap;
pub mod html;
pub mod init;
pub mod json;
pub mod keep;
pub mod markdown;
mod merging;
pub mod migrate;
mod notes;
pub mod phrases;
mod report;
pub mod sarif;
mod status;
pub mod text;
mod unknowns;
pub mod verdict;
mod whereabouts;
pub mod workflow;
