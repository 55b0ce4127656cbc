//! A repository's files, now or at a revision; scratch copies; and atomic writes.

pub mod cache;
mod checkouts;
mod clones;
mod content;
mod disk;

mod downloads;
mod git;
mod identity;
mod log;
mod objects;
mod tree;

pub use checkouts::Checkouts;
pub use content::Content;
pub use disk::{Running, Scratch, exit_cleanly_on_interrupt, replace_file, write_atomically};
pub use git::Git;
pub use identity::{Identity, repository_name};
pub use log::{Log, Renames};
pub use tree::{Tree, TreeId, read_outside, relative};
