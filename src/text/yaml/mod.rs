//! A YAML (and JSON) tree in which every scalar stays text and every node knows where it was written.

mod embedded;
mod json;
mod node;
mod parse;

pub use json::to_block_yaml;
pub use node::{Field, Layout, Node, Style, Value};
pub use parse::{Parsed, SyntaxFault, parse, parse_listing};
