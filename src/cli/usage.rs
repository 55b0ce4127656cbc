//! Which of the shared options and formats each command uses. The others are accepted, and left out of its help.

use anyhow::{Result, bail};
use clap::Command;
use itertools::Itertools;

use super::options::Format::{self, Digests, Github, Html, Json, Markdown, Regex, Sarif, Text};
use super::options::Shared;
use crate::text::wording::series;

const REGISTRY: &str = "snapshot offline exhaustive registry cache_dir no_cache verbose";
const REPOSITORY: &str = "controller_version allow_remote source config";
const ANSWER: &str = "output save deploy_branch at recent details";

/// Each command's formats, and the ids of its options.
const USAGE: [(&str, &[Format], &[&str]); 12] = [
    (
        "check",
        &[Text, Json, Markdown, Sarif, Github],
        &[
            REGISTRY,
            REPOSITORY,
            ANSWER,
            "rollback_state allow_incomplete",
        ],
    ),
    (
        "status",
        &[Text, Json, Markdown, Sarif, Github],
        &[
            REGISTRY,
            REPOSITORY,
            ANSWER,
            "rollback_state allow_incomplete",
        ],
    ),
    (
        "where",
        &[Text, Json, Markdown],
        &[REGISTRY, REPOSITORY, "output save deploy_branch at"],
    ),
    (
        "query",
        &[Text, Json, Markdown],
        &[REGISTRY, REPOSITORY, ANSWER, "allow_incomplete"],
    ),
    (
        "report",
        &[Text, Json, Markdown, Html],
        &[REGISTRY, REPOSITORY, ANSWER, "rollback_state"],
    ),
    (
        "fix",
        &[Text],
        &[
            REGISTRY,
            REPOSITORY,
            "output deploy_branch at allow_incomplete",
        ],
    ),
    (
        "init",
        &[Text],
        &[REGISTRY, "controller_version allow_remote source"],
    ),
    (
        "keep",
        &[Text, Json, Markdown, Digests, Regex],
        &[
            REPOSITORY,
            "registry cache_dir no_cache verbose output save rollback_state",
        ],
    ),
    (
        "migrate",
        &[Text],
        &[REGISTRY, REPOSITORY, "output allow_incomplete"],
    ),
    (
        "snapshot",
        &[],
        &[
            REPOSITORY,
            "exhaustive registry cache_dir no_cache verbose output allow_incomplete",
        ],
    ),
    ("explain", &[Text, Markdown], &["output"]),
    ("completions", &[], &[]),
];

/// clap passes a global option down only to a command that has none of that id.
pub fn with_own_options(mut program: Command) -> Command {
    let shared = program
        .get_arguments()
        .filter(|option| option.is_global_set())
        .cloned()
        .collect_vec();
    for (name, formats, used) in USAGE {
        let names = series(formats.iter().map(|format| format.name()), "or");
        let own = shared
            .iter()
            .cloned()
            .map(|option| match option.get_id().as_str() {
                "format" => option
                    .hide(formats.len() < 2)
                    .hide_possible_values(true)
                    .help(names.clone()),
                id => {
                    let is_used = used.iter().flat_map(|ids| ids.split(' ')).contains(id);
                    option.hide(!is_used)
                }
            });
        program = program.mut_subcommand(name, |command| command.args(own));
    }
    program.mut_args(|option| {
        let is_shared = option.is_global_set();
        option.hide(is_shared)
    })
}

pub fn accept_formats(command: &str, shared: &Shared) -> Result<()> {
    let suitable = USAGE
        .iter()
        .find(|(name, ..)| *name == command)
        .map_or(&[][..], |(_, formats, _)| formats);
    let mut asked = shared
        .save
        .iter()
        .map(|(format, _)| format)
        .chain([&shared.format]);
    if let Some(format) = asked.find(|format| !suitable.is_empty() && !suitable.contains(format)) {
        bail!(
            "`{command}` has no {} format. Use {}.",
            format.name(),
            series(suitable.iter().map(|format| format.name()), "or")
        );
    }
    Ok(())
}
