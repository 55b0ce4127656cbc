//! Walks a repository to its Applications and ImageUpdaters, and from them to subscriptions.
//!
//! `scan` reads the files, `walk` expands what they hold until nothing is new, and `subscribe` applies
//! the controller's rules.

mod argo_cd;
mod argo_charts;
mod chart;
mod controller;
mod controller_checks;
mod dependencies;
pub mod dump;
mod guesses;
pub mod history;
mod left_out;
mod nested;
mod overlay;
mod passed_over;
mod placeholders;
mod reading;
mod result;
mod revision;
mod rollback;
mod scan;
mod secrets;
mod sets;
mod sources;
mod standalone;
mod subscribe;
mod terraform;
mod trail;
mod walk;

use std::sync::Arc;

pub use result::Discovery;
pub use revision::{Revision, Scope};
pub use subscribe::{stated_installation, write_site};
pub use trail::Trail;

use self::scan::Survey;

pub fn discover(revision: &Revision) -> Discovery {
    let files = scan::scan(revision);
    let argo_cd = Arc::new(argo_cd::read(revision, &files));
    let context = &crate::render::Context {
        fetches_sources: false,
        ..revision.context(&argo_cd)
    };
    let survey = Survey {
        context,
        revision,
        config: &revision.config,
        files: &files,
    };

    let mut discovery = subscribe::subscribe(&survey, walk::walk(&survey), argo_cd.clone());
    rollback::read(&survey, &mut discovery);
    discovery.narrow_to(&revision.scope);
    discovery.settle_unresolved(context);
    discovery.keep_texts(&files);
    discovery
}
