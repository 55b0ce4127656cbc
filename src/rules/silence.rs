//! `# would-deploy: ignore[RULE] reason`, at the end of a finding's line or in the comments right
//! above it.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use regex::Regex;

use crate::text::wording::pattern;
use crate::text::{FileTexts, Location};

static COMMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|\s)#+\s*would-deploy:\s*ignore\[([^\]]*)\](.*)"));

static LAST_DAY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)\buntil (\d{4}-\d\d-\d\d)[ \t\r.)]*$"));

/// A reason that ends in `until YYYY-MM-DD` holds through that day in UTC. One whose date is no date never does.
fn has_run_out(reason: &str, now: Timestamp) -> bool {
    let today = Offset::UTC.to_datetime(now).date();
    LAST_DAY
        .captures(reason)
        .is_some_and(|last| !last[1].parse::<Date>().is_ok_and(|last| today <= last))
}

pub fn reason(texts: &FileTexts, at: &Location, rule: &str, now: Timestamp) -> Option<String> {
    let line = |number| texts.line(&at.file, number);
    let above = (1..at.line)
        .rev()
        .map_while(line)
        .take_while(|line| line.trim_start().starts_with('#'));
    let mut comments = line(at.line)
        .into_iter()
        .chain(above)
        .filter_map(|line| COMMENT.captures(line));
    let comment = comments.find(|comment| {
        comment[1].split(',').any(|named| named.trim() == rule) && !has_run_out(&comment[2], now)
    })?;
    Some(comment[2].trim_matches([' ', '\t', ':', '-']).to_owned())
}
