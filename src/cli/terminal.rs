//! Standard output and error, output files, and the progress bar.

use std::io::{self, ErrorKind, Write};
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
use crate::output::{annotation, escape, html, json, keep, markdown, sarif, text};
use crate::repo;

/// A reader that has gone away, as `head` does, is no error.
fn write_to(
    mut stream: impl Write,
    write: &dyn Fn(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    match write(&mut stream).and_then(|()| stream.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("could not write the output")
        }
        _ => Ok(()),
    }
}

pub fn print(text: &str) -> Result<()> {
    write_to(io::stdout().lock(), &|out| out.write_all(text.as_bytes()))
}

pub fn print_to_stderr(text: &str) {
    // There is nowhere left to report this failing.
    let _ = write_to(io::stderr().lock(), &|out| out.write_all(text.as_bytes()));
}

pub fn say(label: &str, message: &str) {
    print_to_stderr(&format!("{label}: {}\n", escape::plain(message)));
}

/// To `file`, or else to standard output. Only a terminal gets colour.
pub fn deliver(text: &str, file: Option<&Path>) -> Result<()> {
    let wants_colour = file.is_none()
        && anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    let stripped = (!wants_colour && text.contains('\x1b'))
        .then(|| anstream::adapter::strip_str(text).to_string());
    let text = stripped.as_deref().unwrap_or(text);
    stream(file, &|out| out.write_all(text.as_bytes()))
}

/// The same, for what has no colour and may be large.
pub fn stream(file: Option<&Path>, write: &dyn Fn(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    match file.filter(|file| *file != Path::new("-")) {
        Some(file) => repo::replace_file(file, write)
            .with_context(|| format!("could not write `{}`", file.display())),
        None => write_to(io::stdout().lock(), write),
    }
}

/// Writes the analysis in every format asked for and, in Actions, to the job's summary and outputs.
pub fn show(analysis: &Analysis, annotations: &[Annotation], shared: &Shared) -> Result<()> {
    let saved = shared
        .save
        .iter()
        .map(|(format, file)| (*format, Some(file.as_path())));
    for (format, file) in saved.chain([(shared.format, shared.output.as_deref())]) {
        match format {
            Format::Text => deliver(&text::render(analysis), file),
            Format::Json if analysis.purpose == Purpose::Keep => {
                stream(file, &|out| keep::json(analysis, out))
            }
            Format::Json => stream(file, &|out| json::render(analysis, out)),
            Format::Sarif => stream(file, &|out| sarif::render(analysis, out)),
            Format::Markdown => deliver(&markdown::render(analysis, usize::MAX), file),
            Format::Html => deliver(&html::render(analysis)?, file),
            Format::Github => deliver(&annotation::workflow_log(analysis, annotations), file),
            Format::Digests => deliver(&(keep::digests(analysis) + "\n"), file),
            Format::Regex => deliver(&(keep::regex(analysis) + "\n"), file),
        }?;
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
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        print_to_stderr(&(escape::plain(String::from_utf8_lossy(event).trim()) + "\n"));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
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
