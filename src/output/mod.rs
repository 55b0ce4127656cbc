//! Every format, from an `Analysis`. Text from manifests, tags and replies stays text in each.

mod activity;
pub mod annotation;
mod answer;
mod blocks;
mod cause;
mod check;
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
mod query;
mod report;
pub mod sarif;
mod status;
pub mod text;
mod unknowns;
pub mod verdict;
mod whereabouts;

use crate::model::{Analysis, Purpose};

/// The page that text and Markdown show.
fn page(analysis: &Analysis) -> Vec<blocks::Block<'_>> {
    match analysis.purpose {
        Purpose::Check => check::blocks(analysis),
        Purpose::Query { explains } => query::blocks(analysis, explains),
        Purpose::Status => status::blocks(analysis),
        Purpose::Where => whereabouts::blocks(analysis),
        Purpose::Keep => keep::blocks(analysis),
        Purpose::Report(_) => report::blocks(analysis),
    }
}
