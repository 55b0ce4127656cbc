//! Helpers for messages. A message is plain text with literals between backticks; each format escapes it.

use std::fmt::Display;

use jiff::{SignedDuration, Timestamp};
use regex::Regex;

const LONGEST_LITERAL: usize = 300;
/// Up to this many edits from its [`nearest`], a word is taken for a slip of the hand.
pub const SLIP: usize = 2;

/// Quotes untrusted text as a literal.
pub fn code(text: impl Display) -> String {
    let mut text = text.to_string();
    if text.len() > LONGEST_LITERAL || !text.is_ascii() || text.contains('`') {
        text = shorten(&for_people(&text).replace('`', "'"), LONGEST_LITERAL);
    }
    ["`", &text, "`"].concat()
}

/// Spells each unknown part of a [`super::Partial`] as the placeholder that it stands for.
pub fn for_people(text: &str) -> String {
    text.replace('⟦', "{{").replace('⟧', "}}")
}

/// A message without the marks around its literals.
pub fn unquoted(message: &str) -> String {
    message.replace('`', "")
}

pub fn shorten(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// "1 tag", "2 tags", "2 entries", "2 pushes".
pub fn count(number: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) if !stem.ends_with(['a', 'e']) => format!("{number} {stem}ies"),
        _ if noun.ends_with(['h', 'x']) => format!("{number} {noun}es"),
        _ => format!("{number} {noun}s"),
    }
}

/// "a", "a and b", "a, b and c"; past five, "and 3 more".
pub fn series(items: impl IntoIterator<Item = String>, conjunction: &str) -> String {
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() > 5 {
        let more = items.split_off(4).len();
        items.push(format!("{more} more"));
    }
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} {conjunction} {last}", others.join(", ")),
        None => String::new(),
    }
}

pub fn moment(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

pub fn duration(length: SignedDuration) -> String {
    match (length.as_hours(), length.as_mins() % 60) {
        (0, minutes) => format!("{minutes} min"),
        (hours @ ..48, minutes) => format!("{hours} h {minutes} min"),
        (hours, _) => format!("{} days", hours / 24),
    }
}

/// The choice most like `word`, ignoring case and punctuation, with the number of edits between them.
pub fn nearest<T: AsRef<str>>(
    word: &str,
    choices: impl IntoIterator<Item = T>,
) -> Option<(T, usize)> {
    let letters = |text: &str| {
        text.to_lowercase()
            .chars()
            .filter(|c| c.is_alphanumeric())
            .take(200)
            .collect::<String>()
    };
    let word = letters(word);
    let measure = |choice: T| {
        let edits = strsim::damerau_levenshtein(&word, &letters(choice.as_ref()));
        (choice, edits)
    };
    choices
        .into_iter()
        .map(measure)
        .min_by_key(|(_, edits)| *edits)
}

/// The [`nearest`] choice, if a person could have meant it.
pub fn near<T: AsRef<str>>(word: &str, choices: impl IntoIterator<Item = T>) -> Option<T> {
    let (choice, edits) = nearest(word, choices)?;
    is_near(word, choice.as_ref(), edits).then_some(choice)
}

/// Whether a third of the word at most is edited, or the one holds the other.
pub fn is_near(word: &str, choice: &str, edits: usize) -> bool {
    let holds = |whole: &str, part: &str| {
        part.len() > 3 && whole.to_lowercase().contains(&part.to_lowercase())
    };
    edits <= word.len().div_ceil(3).min(4) || holds(choice, word) || holds(word, choice)
}

/// Compiles a pattern written in this program's source.
#[expect(
    clippy::expect_used,
    reason = "the pattern is a constant, so no input can make this fail"
)]
pub fn pattern(constant: &str) -> Regex {
    Regex::new(constant).expect("a valid constant pattern")
}
