//! Findings as underlined source lines.

use annotate_snippets::{AnnotationKind, Group, Level as Heading, Origin, Renderer, Snippet};

use super::style::{BOLD, RED, WIDTH, YELLOW, paint, wrapped};
use crate::model::{Finding, Level};
use crate::output::cause::Cause;
use crate::output::escape::{plain, same_width};
use crate::output::unknowns::Unknown;
use crate::text::wording::unquoted;
use crate::text::{FileTexts, Location};

pub fn cause(cause: &Cause<'_>, texts: &FileTexts) -> String {
    let finding = cause.lead;
    let heading = match finding.level {
        Level::Error => Heading::ERROR,
        Level::Warning => Heading::WARNING,
        Level::Notice | Level::Off => Heading::NOTE.with_name("notice"),
    };
    let title = format!("{}: {}", cause.whom(), finding.title.to_lowercase());
    let group = Group::with_title(
        heading
            .primary_title(plain(title.trim_start_matches(": ")))
            .id(finding.rule),
    );
    let facts = cause.messages().into_iter().chain(cause.reach());
    let facts = facts.map(|fact| Heading::NOTE.no_name().message(wrapped(&fact, WIDTH - 6)));
    let remedies = cause
        .remedies()
        .into_iter()
        .map(|remedy| Heading::HELP.message(wrapped(&remedy, WIDTH - 12)));
    render(with_source(group, &finding.at, texts).elements(facts.chain(remedies)))
}

pub fn unresolved(unknown: &Unknown<'_>, texts: &FileTexts) -> String {
    let group = Group::with_title(
        Heading::WARNING
            .with_name("unresolved")
            .primary_title(unknown.title.to_lowercase()),
    );
    let cause = Heading::NOTE
        .with_name("cause")
        .message(wrapped(&unknown.text, WIDTH - 13));
    render(with_source(group, unknown.at, texts).element(cause))
}

/// Without the source line.
pub fn brief(cause: &Cause<'_>) -> String {
    let Finding {
        level, rule, at, ..
    } = cause.lead;
    let style = match level {
        Level::Error => RED,
        Level::Warning => YELLOW,
        Level::Notice | Level::Off => BOLD,
    };
    let place = if at.is_in_file() {
        format!(" at {}", cause.place())
    } else {
        String::new()
    };
    let body = wrapped(&cause.sentences().join(" "), WIDTH - 2);
    format!(
        "{}{}\n{}\n",
        paint(style, &format!("{}[{rule}]", level.name())),
        plain(&unquoted(&place)),
        textwrap::indent(&body, "  ")
    )
}

fn render(group: Group<'_>) -> String {
    Renderer::styled().term_width(140).render(&[group]) + "\n"
}

fn with_source<'a>(group: Group<'a>, at: &Location, texts: &FileTexts) -> Group<'a> {
    let Some(line) = texts
        .line(&at.file, at.line)
        .map(same_width)
        .filter(|line| !line.trim().is_empty())
    else {
        return group.element(Origin::path(plain(&at.file)).line(at.line));
    };
    let offset = |characters: u32| {
        line.char_indices()
            .nth(characters as usize)
            .map_or(line.len(), |(offset, _)| offset)
    };
    let indent = line.len() - line.trim_start().len();
    let start = Some(offset(at.column.saturating_sub(1)))
        .filter(|start| *start < line.len())
        .unwrap_or(0)
        .max(indent);
    let end = at
        .width
        .map(|width| offset(at.column.saturating_sub(1) + width.get()))
        .filter(|end| *end > start)
        .unwrap_or(line.trim_end().len().max(start));
    group.element(
        Snippet::source(line)
            .path(plain(&at.file))
            .line_start(at.line)
            .annotation(AnnotationKind::Primary.span(start..end)),
    )
}
