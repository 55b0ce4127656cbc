//! The functions on text.

use base64::Engine;
use gotmpl::Value;
use serde_json::Value as Json;

use super::arguments::{Arguments, Function, fits, list, map, text};
use crate::text::paths;

fn indent(arguments: &Arguments<'_>) -> Option<String> {
    let (width, body) = (
        usize::try_from(arguments.number(0)?).ok()?,
        arguments.text(1)?,
    );
    fits(body.split('\n').count(), width)?;
    let margin = " ".repeat(width);
    Some(format!(
        "{margin}{}",
        body.replace('\n', &format!("\n{margin}"))
    ))
}

fn characters(body: &str, start: i64, end: i64) -> Option<Value> {
    let clamp = |index: i64| usize::try_from(index).unwrap_or(0);
    text(
        body.chars()
            .take(clamp(end))
            .skip(clamp(start))
            .collect::<String>(),
    )
}

fn numbered<'a>(parts: impl Iterator<Item = &'a str>) -> Option<Value> {
    parts
        .enumerate()
        .map(|(n, part)| Some((format!("_{n}").into(), text(part)?)))
        .collect::<Option<Vec<_>>>()
        .map(map)
}

/// Mirrors `SlugifyName` in Argo CD v3.5.1's applicationset/utils/utils.go.
fn slugify(name: &str, longest: usize, cuts_between_words: bool) -> String {
    let normalized = normalize(name);
    let slug = normalized
        .split(['.', '-'])
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    if longest == 0 || slug.len() <= longest {
        return slug;
    }
    let end_of_word = slug[..=longest].rfind('-').filter(|_| cuts_between_words);
    slug[..end_of_word.unwrap_or(longest)].to_owned()
}

/// A name fit for Kubernetes, as Argo CD's `normalize` makes it.
pub fn normalize(name: &str) -> String {
    let safe = name
        .to_lowercase()
        .chars()
        .map(|c| {
            if c.is_ascii_alphanumeric() || c == '.' {
                c
            } else {
                '-'
            }
        })
        .take(253)
        .collect::<String>();
    safe.trim_matches(['-', '.']).to_owned()
}

pub(super) const FUNCTIONS: &[(&str, Function)] = &[
    ("lower", |a| text(a.text(0)?.to_lowercase())),
    ("upper", |a| text(a.text(0)?.to_uppercase())),
    ("title", |a| {
        let capitalised = |word: &str| {
            word.chars()
                .take(1)
                .flat_map(char::to_uppercase)
                .chain(word.chars().skip(1))
                .collect::<String>()
        };
        text(
            a.text(0)?
                .split_inclusive(|c: char| !c.is_alphanumeric() && c != '_')
                .map(capitalised)
                .collect::<String>(),
        )
    }),
    ("trim", |a| text(a.text(0)?.trim())),
    ("trimAll", |a| {
        text(
            a.text(1)?
                .trim_matches(|c| a.text(0).is_some_and(|set| set.contains(c))),
        )
    }),
    ("trimPrefix", |a| {
        text(a.text(1)?.strip_prefix(a.text(0)?).or(a.text(1))?)
    }),
    ("trimSuffix", |a| {
        text(a.text(1)?.strip_suffix(a.text(0)?).or(a.text(1))?)
    }),
    ("nospace", |a| {
        text(a.text(0)?.replace(char::is_whitespace, ""))
    }),
    ("replace", |a| {
        fits(a.text(2)?.matches(a.text(0)?).count(), a.text(1)?.len())?;
        text(a.text(2)?.replace(a.text(0)?, a.text(1)?))
    }),
    ("contains", |a| {
        Some(Value::Bool(a.text(1)?.contains(a.text(0)?)))
    }),
    ("hasPrefix", |a| {
        Some(Value::Bool(a.text(1)?.starts_with(a.text(0)?)))
    }),
    ("hasSuffix", |a| {
        Some(Value::Bool(a.text(1)?.ends_with(a.text(0)?)))
    }),
    ("quote", |a| a.joined(|shown| Json::from(shown).to_string())),
    ("squote", |a| a.joined(|shown| format!("'{shown}'"))),
    ("cat", |a| a.joined(|shown| shown)),
    ("toString", |a| text(a.any(0)?.to_string())),
    ("trunc", |a| match (a.number(0)?, a.text(1)?) {
        (length @ 0.., body) => characters(body, 0, length),
        (from_end, body) => characters(body, i64::try_from(body.len()).ok()? + from_end, i64::MAX),
    }),
    ("substr", |a| {
        characters(
            a.text(2)?,
            a.number(0)?,
            Some(a.number(1)?)
                .filter(|end| *end >= 0)
                .unwrap_or(i64::MAX),
        )
    }),
    ("indent", |a| text(indent(a)?)),
    ("nindent", |a| text(format!("\n{}", indent(a)?))),
    ("base", |a| {
        text(paths::name(a.text(0)?.trim_end_matches('/')))
    }),
    ("dir", |a| {
        text(
            Some(paths::parent(a.text(0)?))
                .filter(|parent| !parent.is_empty())
                .unwrap_or("."),
        )
    }),
    ("ext", |a| {
        text(
            paths::name(a.text(0)?)
                .rsplit_once('.')
                .map_or_else(String::new, |(_, extension)| format!(".{extension}")),
        )
    }),
    ("normalize", |a| text(normalize(a.text(0)?))),
    ("slugify", |a| {
        let last = a.0.len().checked_sub(1)?;
        let longest = if last > 0 { a.limit(0)? } else { 50 };
        text(slugify(
            a.text(last)?,
            longest,
            last < 2 || a.any(1)? == &Value::Bool(true),
        ))
    }),
    ("regexQuoteMeta", |a| {
        let quoted = a.text(0)?.chars().flat_map(|c| {
            r"\.+*?()|[]{}^$"
                .contains(c)
                .then_some('\\')
                .into_iter()
                .chain([c])
        });
        text(quoted.collect::<String>())
    }),
    ("b64enc", |a| {
        text(base64::engine::general_purpose::STANDARD.encode(a.text(0)?))
    }),
    ("sha256sum", |a| {
        text(crate::text::hash::sha256_hex(a.text(0)?.as_bytes()))
    }),
    ("regexMatch", |a| {
        Some(Value::Bool(a.regex()?.is_match(a.text(1)?)))
    }),
    ("regexFind", |a| {
        text(
            a.regex()?
                .find(a.text(1)?)
                .map_or("", |found| found.as_str()),
        )
    }),
    ("regexReplaceAll", |a| {
        fits(a.text(1)?.len() + 1, a.text(2)?.len())?;
        text(a.regex()?.replace_all(a.text(1)?, a.text(2)?))
    }),
    ("regexReplaceAllLiteral", |a| {
        fits(a.text(1)?.len() + 1, a.text(2)?.len())?;
        text(
            a.regex()?
                .replace_all(a.text(1)?, regex::NoExpand(a.text(2)?)),
        )
    }),
    ("regexSplit", |a| {
        Some(list(
            a.regex()?.splitn(a.text(1)?, a.limit(2)?).filter_map(text),
        ))
    }),
    ("regexFindAll", |a| {
        Some(list(
            a.regex()?
                .find_iter(a.text(1)?)
                .take(a.limit(2)?)
                .filter_map(|found| text(found.as_str())),
        ))
    }),
    ("repeat", |a| {
        let times = usize::try_from(a.number(0)?).ok()?;
        fits(times, a.text(1)?.len())?;
        text(a.text(1)?.repeat(times))
    }),
    ("b64dec", |a| {
        text(
            String::from_utf8(
                base64::engine::general_purpose::STANDARD
                    .decode(a.text(0)?)
                    .ok()?,
            )
            .ok()?,
        )
    }),
    ("splitn", |a| {
        numbered(a.text(2)?.splitn(a.limit(1)?, a.text(0)?))
    }),
    ("splitList", |a| {
        Some(list(a.text(1)?.split(a.text(0)?).filter_map(text)))
    }),
    ("split", |a| numbered(a.text(1)?.split(a.text(0)?))),
    ("join", |a| {
        let items = a.list(1).unwrap_or(a.0.get(1..)?);
        fits(items.len(), a.text(0)?.len())?;
        text(
            items
                .iter()
                .map(Value::to_string)
                .collect::<Vec<_>>()
                .join(a.text(0)?),
        )
    }),
];
