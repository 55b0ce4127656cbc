//! The job's summary and the step's outputs, which need no token.

use std::fs::OpenOptions;
use std::io::Write;

use anyhow::{Context, Result};

use crate::model::image::is_tag;
use crate::model::{Analysis, Purpose};
use crate::net::variable;
use crate::output::{keep, markdown, verdict};

/// The runner drops a larger summary whole.
const LARGEST_SUMMARY: usize = 1 << 20;

pub fn publish(analysis: &Analysis) -> Result<()> {
    append("GITHUB_STEP_SUMMARY", |used| {
        markdown::render(analysis, LARGEST_SUMMARY.saturating_sub(used))
    })?;
    append("GITHUB_OUTPUT", |_| outputs(analysis))
}

/// `text` is told how many bytes the file already holds.
fn append(variable_name: &str, text: impl FnOnce(usize) -> String) -> Result<()> {
    let Some(path) = variable(variable_name) else {
        return Ok(());
    };
    let write = || {
        let mut file = OpenOptions::new().create(true).append(true).open(&path)?;
        let used = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
        file.write_all(text(used).as_bytes())
    };
    write().with_context(|| format!("could not write to {variable_name}"))
}

/// Every output is a fixed word, a number, a valid tag or made of digests, so none can hold a line break.
fn outputs(analysis: &Analysis) -> String {
    if analysis.purpose == Purpose::Keep {
        return format!(
            "keep={}\nkeep-regex={}\n",
            keep::digests(analysis),
            keep::regex(analysis)
        );
    }
    let tally = analysis.tally();
    let tag = match analysis.assessments.as_slice() {
        [only] => only.forecast.pick.tag().filter(|tag| is_tag(tag)),
        _ => None,
    };
    let outputs = [
        ("verdict", verdict::word(analysis.verdict).to_lowercase()),
        ("images", tally.images.to_string()),
        ("errors", tally.errors.to_string()),
        ("warnings", tally.warnings.to_string()),
        ("notices", tally.notices.to_string()),
        ("unknown", tally.unknown.to_string()),
        ("unresolved", tally.unresolved.to_string()),
        ("tag", tag.unwrap_or("").to_owned()),
    ];
    outputs
        .map(|(name, value)| format!("{name}={value}\n"))
        .concat()
}
