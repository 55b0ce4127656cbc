//! Standard output and error, output files, and the progress bar.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

use super::options::{Format, Shared};
use crate::github::{event, job};
use crate::model::{Analysis, Purpose};
use crate::output::annotation::Annotation;
use crate::output::{escape, html, json, keep, markdown, sarif, text, workflow};
use crate::repo;

/// A reader that has gone away, as `head` does, is no error.
fn write_to(mut stream: impl Write, text: &str) -> Result<()> {
    match stream
        .write_all(text.as_bytes())
        .and_then(|()| stream.flush())
    {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("could not write the output")
        }
        _ => Ok(()),
    }
}

pub fn print(text: &str) -> Result<()> {
    write_to(std::io::stdout().lock(), text)
}

pub fn print_to_stderr(text: &str) {
    // There is nowhere left to report this failing.
    let _ = write_to(std::io::stderr().lock(), text);
}

pub fn say(label: &str, message: &str) {
    print_to_stderr(&format!("{label}: {}\n", escape::plain(message)));
}

/// To `file`, or else to standard output. Only a terminal gets colour.
pub fn deliver(text: &str, file: Option<&Path>) -> Result<()> {
    let wants_colour = file.is_none()
        && anstream::AutoStream::choice(&std::io::stdout()) != anstream::ColorChoice::Never;
    let stripped = (!wants_colour && text.contains('\x1b'))
        .then(|| anstream::adapter::strip_str(text).to_string());
    let text = stripped.as_deref().unwrap_or(text);
    match file.filter(|file| *file != Path::new("-")) {
        Some(file) => repo::write_atomically(file, text.as_bytes())
            .with_context(|| format!("could not write `{}`", file.display())),
        None => print(text),
    }
}

/// Writes the analysis in every format asked for and, in Actions, to the job's summary and outputs.
pub fn show(analysis: &Analysis, annotations: &[Annotation], shared: &Shared) -> Result<()> {
    let saved = shared
        .save
        .iter()
        .map(|(format, file)| (*format, Some(file.as_path())));
    for (format, file) in saved.chain([(shared.format, shared.output.as_deref())]) {
        let rendered = match format {
            Format::Text => text::render(analysis),
            Format::Json if analysis.purpose == Purpose::Keep => keep::json(analysis)?,
            Format::Json => json::render(analysis)?,
            Format::Markdown => markdown::render(analysis, usize::MAX),
            Format::Html => html::render(analysis)?,
            Format::Sarif => sarif::render(analysis)?,
            Format::Github => workflow::render(analysis, annotations),
            Format::Digests => keep::digests(analysis) + "\n",
            Format::Regex => keep::regex(analysis) + "\n",
        };
        deliver(&rendered, file)?;
    }
    if let Some(Err(error)) = event::is_in_actions().then(|| job::publish(analysis)) {
        say("warning", &format!("{error:#}"));
    }
    Ok(())
}

/// Our own events only: a library's might hold a token.
pub fn start_logging() {
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), tracing::Level::INFO);
    let lines = fmt::layer()
        .with_writer(|| LogLine)
        .with_timer(fmt::time::uptime())
        .with_level(false)
        .with_target(false);
    tracing_subscriber::registry().with(lines).with(ours).init();
}

/// Takes one event at a time, and keeps what it quotes from manifests and replies inert.
struct LogLine;

impl Write for LogLine {
    fn write(&mut self, event: &[u8]) -> std::io::Result<usize> {
        print_to_stderr(&(escape::plain(String::from_utf8_lossy(event).trim()) + "\n"));
        Ok(event.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// indicatif draws nothing unless standard error is a terminal.
pub fn progress_bar(packages: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {bar:24} {pos}/{len} packages, {msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(packages as u64).with_style(style);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
