use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::options::{FailOn, Format, Present, Shared};
use super::session::Session;
use super::terminal;
use super::workspace::Workspace;
use crate::analysis::Analyzer;
use crate::github::check_run::{CheckRun, Unposted};
use crate::github::event::{self, Repository};
use crate::github::{Writer, base, head_lines, lacks_permission};
use crate::model::{Analysis, BaseFailure, Purpose};
use crate::net::variable;
use crate::output::annotation::{self, Annotation};

#[derive(Args)]
#[command(after_help = "\
Examples:
  would-deploy check --deploy-branch main
  would-deploy check apps/ --base origin/main
  kubectl get applications,imageupdaters -A -o yaml | would-deploy check -")]
pub struct Arguments {
    /// Files or folders, or - for standard input [default: the repository]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare with this revision; only what is new counts [default: in Actions, the pull request's base]
    #[arg(long, value_name = "REF", conflicts_with = "push")]
    base: Option<String>,
    /// Count every finding, even on a pull request
    #[arg(long, conflicts_with = "base")]
    no_base: bool,
    /// With a base, predict the untouched images too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    present: Present,

    /// Post a check run on the head commit
    #[arg(long)]
    post: bool,
    /// The lowest level of finding that exits 1
    #[arg(long, value_name = "LEVEL", default_value = "error")]
    fail_on: FailOn,
}

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<u8> {
    let repository = arguments
        .post
        .then(event::required_repository)
        .transpose()?;
    let workspace = Workspace::open(&arguments.paths, shared)?;
    let commit = commit_read(&workspace);
    ensure!(
        commit.is_some() || !event::is_pull_request_target() || arguments.no_base,
        "under `pull_request_target` the base is checked out, so the change was not read. Use the \
         `pull_request` event, or check out the pull request's head."
    );
    let session = Session::new(shared)?.with_present(&arguments.present, &arguments.paths)?;
    let analyzer = session.analyzer(Purpose::Check, arguments.fail_on);
    let analysis = analyse(arguments, &analyzer, &workspace);
    let exit_code = analyzer.gate.exit_code(&analysis);

    let head = event::change().ok().flatten().map(|change| change.head);
    let mut annotations = Vec::new();
    if arguments.post || shared.writes(Format::Github) {
        annotations = annotation::all(&analysis);
    }
    if let (Some(git), Some(head)) = (&workspace.git, &head) {
        head_lines::translate(git, head, &analysis.texts, &mut annotations);
    }
    terminal::show(&analysis, &annotations, shared)?;

    if let Some(repository) = repository {
        let run =
            commit.map(|commit| CheckRun::new(commit, exit_code == 0, &analysis, &annotations));
        if let Err(unposted) = session.block_on(post(repository, run)) {
            annotate_instead(&unposted, &annotations, shared)?;
        }
    }
    // The process is about to end, and freeing a large repository piece by piece is a tenth of its time.
    std::mem::forget((analysis, workspace));
    Ok(exit_code)
}

/// The commit that a verdict on the working tree may be posted to.
fn commit_read(workspace: &Workspace) -> Option<String> {
    let commit = match (event::change().ok()?, &workspace.git) {
        (Some(change), Some(git)) => base::shows(git, &change).then_some(change.head),
        (Some(change), None) => (!event::is_pull_request_target()).then_some(change.head),
        (None, Some(git)) => git.commit("HEAD"),
        (None, None) => variable("GITHUB_SHA"),
    };
    commit.filter(|commit| event::is_commit_id(commit))
}

fn analyse(arguments: &Arguments, analyzer: &Analyzer<'_>, workspace: &Workspace) -> Analysis {
    let commit = base_commit(arguments, workspace).transpose();
    match commit.map(|commit| workspace.base_at(commit?, arguments.all)) {
        None => analyzer.run(&workspace.revision),
        Some(Ok(mut base)) => {
            // Only an event's base is fetched, so only then is anything else.
            base.fetch = arguments.base.is_none().then_some(base::obtain_revision);
            analyzer.compare(&base, &workspace.revision)
        }
        Some(Err(failure)) => analyzer.run_without_base(&workspace.revision, failure),
    }
}

fn base_commit(
    arguments: &Arguments,
    workspace: &Workspace,
) -> Result<Option<String>, BaseFailure> {
    if let Some(reference) = &arguments.base {
        return base::of_reference(workspace.checkout()?, reference).map(Some);
    }
    // Piped manifests have no earlier revision, and a push is asked about from another repository.
    if arguments.no_base
        || !arguments.present.push.is_empty()
        || workspace.revision.scope.is_piped_only()
    {
        return Ok(None);
    }
    event::change()?
        .map(|change| base::of_change(workspace.checkout()?, &change))
        .transpose()
}

async fn post(repository: Repository, run: Option<CheckRun<'_>>) -> Result<(), Unposted> {
    let unposted = |cause| Unposted { posted: 0, cause };
    let writer = Writer::new(repository).map_err(unposted)?;
    let run = run
        .context("the checkout is not the commit that it would go to")
        .map_err(unposted)?;
    run.post(&writer).await
}

/// Failing to post never changes the verdict: what did not arrive goes out as workflow commands.
fn annotate_instead(
    Unposted { posted, cause }: &Unposted,
    annotations: &[Annotation],
    shared: &Shared,
) -> Result<()> {
    let need = if lacks_permission(cause) {
        " It needs `checks: write`, which a fork never has."
    } else {
        ""
    };
    let warning = format!(
        "the check run was not posted in full: {cause:#}.{need} Annotating through workflow \
         commands instead."
    );
    terminal::say("warning", &warning);
    let commands = annotation::commands(&annotations[*posted..]);
    match shared.format {
        _ if shared.output.is_some() => terminal::print(&commands)?,
        Format::Text | Format::Markdown => terminal::print(&commands)?,
        Format::Github => {}
        // The runner reads both streams, and this one is a program's to parse.
        _ => terminal::print_to_stderr(&commands),
    }
    Ok(())
}
