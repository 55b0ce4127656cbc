use std::path::Path;

use anyhow::{Context, Result};
use clap::Args;

use super::options::{FailOn, Shared};
use super::session::Session;
use super::terminal;
use super::workspace::Workspace;
use crate::config::{self, ConfigFile};
use crate::model::Purpose;
use crate::output::{escape, gap, init};
use crate::repo::{self, Tree};
use crate::rules;

const WORKFLOW: &str = ".github/workflows/would-deploy.yml";

#[derive(Args)]
#[command(after_help = "\
Examples:
  would-deploy init --dry-run
  would-deploy init")]
pub struct Arguments {
    /// Print the files, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<u8> {
    let Workspace {
        git, mut revision, ..
    } = Workspace::open(&[], shared)?;
    let session = Session::new(shared)?;
    let analyzer = session.analyzer(Purpose::Check, FailOn::Error);
    let mut said = Vec::new();
    if exists(&revision.tree.on_disk(config::FILE_NAME)) {
        said.push(format!(
            "`{}` exists, and is left as it is.",
            config::FILE_NAME
        ));
    } else {
        let analysis = analyzer.run(&revision);
        if let Some(cause) = analysis.gaps.first() {
            terminal::say("incomplete", &gap::words(cause));
            return Ok(3);
        }
        let proposal = crate::init::propose(&analysis, &revision.identity)
            .context("no policy could be proposed")?;
        let text = init::configuration(&proposal);
        revision.config.file = ConfigFile::parse(config::FILE_NAME, &text, &rules::ids())?;
        said.push(create(
            &revision.tree,
            config::FILE_NAME,
            &text,
            arguments.dry_run,
        )?);
        said.push(init::outcome(&analyzer.run(&revision)));
        said.extend(init::caution(&proposal).map(str::to_owned));
    }
    let is_on_github =
        git.is_some_and(|git| git.remote_urls().iter().any(|url| url.contains("github")));
    let tree = &revision.tree;
    let uses_us = |file: &str| {
        tree.text(file)
            .is_ok_and(|text| text.contains("would-deploy") && text.contains("pull_request"))
    };
    if exists(&tree.on_disk(WORKFLOW)) || tree.listed_under(".github/workflows").any(uses_us) {
        said.push("A workflow for would-deploy exists, and is left as it is.".to_owned());
    } else if is_on_github {
        said.push(create(
            tree,
            WORKFLOW,
            &init::workflow(),
            arguments.dry_run,
        )?);
        said.extend(init::workflow_step().map(str::to_owned));
    }
    terminal::print(
        &said
            .iter()
            .map(|line| escape::plain(line) + "\n")
            .collect::<String>(),
    )?;
    Ok(0)
}

/// A link counts, even where it leads nowhere.
fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Shows the file too, and says what was done.
fn create(tree: &Tree, name: &str, text: &str, is_dry_run: bool) -> Result<String> {
    if is_dry_run || name == config::FILE_NAME {
        let lines: String = text
            .lines()
            .map(|line| escape::plain(line) + "\n")
            .collect();
        terminal::print(&format!("# {name}\n{lines}\n"))?;
    }
    if is_dry_run {
        return Ok(format!("`{name}` would be written."));
    }
    let path = tree.on_disk(name);
    path.parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| repo::write_atomically(&path, text.as_bytes()))
        .with_context(|| format!("could not write `{name}`"))?;
    Ok(format!("Wrote `{name}`."))
}
