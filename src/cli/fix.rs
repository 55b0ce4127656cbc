use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;

use super::options::{FailOn, Shared};
use super::session::Session;
use super::terminal;
use super::workspace::Workspace;
use crate::github::base;
use crate::model::Purpose;
use crate::output::failure;
use crate::output::text::fix::{EditedFile, render};
use crate::repo::{self, Tree};
use crate::text::wording::code;

#[derive(Args)]
#[command(after_help = "\
Examples:
  would-deploy fix --deploy-branch main --dry-run
  would-deploy fix apps/shop.yaml")]
pub struct Arguments {
    /// Files or folders [default: the repository]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare with this revision, and repair only what is new, such as a rollback that would be undone
    #[arg(long, value_name = "REF")]
    base: Option<String>,

    /// Print the diff and each pick before and after, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<u8> {
    let workspace = Workspace::open(&arguments.paths, shared)?;
    let base_at = |reference: &String| {
        workspace.base_at(base::of_reference(workspace.checkout()?, reference)?, false)
    };
    let base = arguments.base.as_ref().map(base_at).transpose();
    let base =
        base.map_err(|cause| anyhow!("the base could not be read: {}", failure::base(&cause)))?;
    let mut revision = workspace.revision;
    ensure!(
        revision.scope.piped.is_empty(),
        "`fix` edits the files of one repository, so it takes no piped input and no file from \
         elsewhere"
    );
    let session = Session::new(shared)?;
    let analyzer = session.analyzer(Purpose::Check, FailOn::Error);
    let repair = crate::fix::repair(&mut revision, &|revision| match &base {
        Some(base) => analyzer.compare(base, revision),
        None => analyzer.run(revision),
    });
    let files = write_edits(&mut revision.tree, arguments.dry_run)?;
    terminal::deliver(
        &render(&repair, &files, arguments.dry_run),
        shared.output.as_deref(),
    )?;
    Ok(analyzer.gate.exit_code(&repair.analysis))
}

fn write_edits(tree: &mut Tree, is_dry_run: bool) -> Result<Vec<EditedFile>> {
    let mut files = Vec::new();
    for (name, content) in std::mem::take(tree.substitutes_mut()) {
        let before = tree
            .text(&name)
            .map_err(|cause| anyhow!("could not read {}: {}", code(&name), cause))?;
        if !is_dry_run {
            repo::write_atomically(&tree.on_disk(&name), content.bytes())
                .with_context(|| format!("could not write {}", code(&name)))?;
        }
        files.push(EditedFile {
            name,
            before,
            after: content.text(),
        });
    }
    Ok(files)
}
