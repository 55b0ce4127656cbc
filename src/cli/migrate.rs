use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::options::{FailOn, Shared};
use super::session::Session;
use super::terminal;
use super::workspace::Workspace;
use crate::model::{Purpose, Release};
use crate::output::migrate as words;
use crate::repo;
use crate::text::hash::sha256_hex;

#[derive(Args)]
#[command(after_help = "\
Examples:
  would-deploy migrate --to 1.3.0
  would-deploy migrate --to 1.3.0 --controller-version 0.16.0 --output apps/updaters.yaml

It exits 1, and writes nothing, if any image would be selected, picked or written otherwise.")]
pub struct Arguments {
    /// The release of Argo CD Image Updater to move to
    #[arg(long, value_name = "X.Y.Z")]
    to: Release,
}

pub fn run(Arguments { to }: &Arguments, shared: &Shared) -> Result<u8> {
    ensure!(
        to.0 >= 1,
        "ImageUpdater resources came with 1.0.0. Name that or a later release."
    );
    let mut revision = Workspace::open(&[], shared)?.revision;
    let file = shared
        .output
        .as_deref()
        .filter(|file| *file != Path::new("-"));
    if let Some(earlier) = file.filter(|file| file.is_file()) {
        let is_ours = repo::read_outside(earlier).is_ok_and(|text| is_as_written(&text));
        ensure!(
            is_ours,
            "`{}` is not as `migrate` wrote it, so it is left alone. Name another file, or delete \
             that one.",
            earlier.display()
        );
        // It is about to be replaced, so it is part of neither form.
        let inside = repo::relative(&revision.tree.on_disk(""), &earlier.canonicalize()?);
        revision
            .tree
            .substitutes_mut()
            .extend(inside.map(|path| (path, Vec::new().into())));
    }
    let session = Session::new(shared)?;
    let analyzer = session.analyzer(Purpose::Check, FailOn::Never);
    let migration = crate::migrate::migrate(&revision, *to, &|revision| analyzer.run(revision))?
        .context(
            "no Application here has updater annotations and lacks an ImageUpdater, so there is \
             nothing to migrate",
        )?;
    for difference in &migration.differences {
        terminal::say("differs", &words::difference(difference, *to));
    }
    let doubts = words::doubts(&migration);
    doubts
        .iter()
        .for_each(|doubt| terminal::say("incomplete", doubt));
    if !migration.differences.is_empty() {
        terminal::print_to_stderr("Nothing was written.\n");
        return Ok(1);
    }
    if !doubts.is_empty() && !shared.allow_incomplete {
        terminal::print_to_stderr(
            "Nothing was written. `--allow-incomplete` migrates what could be read.\n",
        );
        return Ok(3);
    }
    let header = file
        .map(|_| header(&migration.yaml) + "\n")
        .unwrap_or_default();
    terminal::deliver(&(header + &migration.yaml), file)?;
    words::steps(&migration)
        .iter()
        .for_each(|(label, step)| terminal::say(label, step));
    Ok(0)
}

/// The checksum tells a file that `migrate` may replace from one that a person has edited since.
fn header(yaml: &str) -> String {
    format!(
        "# Written by would-deploy migrate ({:.8}). Once edited, it is never replaced.",
        sha256_hex(yaml.as_bytes())
    )
}

fn is_as_written(text: &str) -> bool {
    text.replace("\r\n", "\n")
        .split_once('\n')
        .is_some_and(|(first, rest)| first == header(rest))
}
