use anyhow::{Result, anyhow};
use clap::Args;

use super::options::{Format, Shared};
use super::terminal;
use crate::output::explain;
use crate::rules;
use crate::text::wording::{code, nearest};

#[derive(Args)]
#[command(after_help = "Example:\n  would-deploy explain missing-allow-tags")]
pub struct Arguments {
    /// A rule's id [default: list them all]
    rule: Option<String>,
}

pub fn run(arguments: &Arguments, shared: &Shared) -> Result<u8> {
    let find = |id: &String| {
        let meant = || nearest(id, rules::ids()).map_or("", |(meant, _)| meant);
        rules::ALL
            .iter()
            .find(|rule| rule.id == id)
            .ok_or_else(|| anyhow!("there is no rule {}. Did you mean `{}`?", code(id), meant()))
    };
    let text = match (
        arguments.rule.as_ref().map(find).transpose()?,
        shared.format,
    ) {
        (Some(rule), Format::Markdown) => explain::markdown(rule),
        (Some(rule), _) => explain::text(rule),
        (None, Format::Markdown) => explain::page(),
        (None, _) => explain::list(),
    };
    terminal::deliver(&text, shared.output.as_deref()).map(|()| 0)
}
