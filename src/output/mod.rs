//! Every format, from one result model. Text from manifests, tags and replies stays text in each.

pub mod annotation;
mod answer;
pub mod escape;
pub mod explain;
pub mod html;
pub mod json;
pub mod markdown;
pub mod model;
mod notes;
pub mod phrases;
mod report;
pub mod sarif;
pub mod text;
pub mod workflow;
