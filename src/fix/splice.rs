//! Turns one edit into a replacement of bytes, in the style of the lines around it.

use std::ops::Range;

use super::refusal::Refusal;
use crate::model::{Edit, NewValue};
use crate::text::yaml::{Field, Layout, Node, Style, Value};

/// The bytes to replace, and with what.
pub type Splice = (Range<usize>, String);

/// The field that an edit points at.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub text: &'a str,
    pub map: &'a Node,
    pub field: &'a Field,
}

impl Site<'_> {
    pub fn splice(self, edit: &Edit) -> Result<Splice, Refusal> {
        match edit {
            Edit::Rename { key, .. } => Ok((self.field.key_bytes.clone(), self.key(key))),
            Edit::Replace { value, .. } => self.replace(value),
            Edit::Set { key, value, .. } => match (self.map.field_named(key), value) {
                (None, _) => self.insert(key, value),
                (Some(field), NewValue::Text(text)) => Site { field, ..self }.replace(text),
                (Some(field), NewValue::Template(text)) => Site { field, ..self }.overwrite(text),
                (Some(field), NewValue::List(items)) => Site { field, ..self }.extend_list(items),
                (Some(_), _) => Err(Refusal::BlockIsEmpty),
            },
            Edit::AddPatch {
                application,
                operations,
                ..
            } => self.add_patch(application, operations),
            Edit::All(first, _) => self.splice(first),
        }
    }

    /// Adds those of `items` that it lacks.
    fn extend_list(self, items: &[String]) -> Result<Splice, Refusal> {
        let present = self.field.value.items();
        let added = items
            .iter()
            .filter(|item| !present.iter().any(|known| known.text() == Some(item)));
        self.append(
            added
                .map(|item| serde_json::Value::from(item.as_str()).to_string())
                .collect(),
        )
    }

    /// `items` are in YAML's flow style.
    fn append(self, items: Vec<String>) -> Result<Splice, Refusal> {
        let list = self.field.value.items();
        let (Some(first), Some(last)) = (list.first(), list.last()) else {
            return Err(Refusal::NotOneString);
        };
        let margin = self.text[..first.bytes.start]
            .rsplit('\n')
            .next()
            .unwrap_or("");
        if margin.trim() != "-" {
            return Ok((
                last.bytes.end..last.bytes.end,
                format!(", {}", items.join(", ")),
            ));
        }
        let last_value = last
            .descendants()
            .filter(|node| node.text().is_some())
            .map(|node| node.bytes.end)
            .max()
            .unwrap_or(last.bytes.end);
        let last_value = self.text[..last_value].trim_end().len();
        let end = last_value
            + self.text[last_value..]
                .find(['\r', '\n'])
                .unwrap_or(self.text.len() - last_value);
        let next_line = format!("{}{margin}", self.newline());
        Ok((end..end, format!("{next_line}{}", items.join(&next_line))))
    }

    /// `self.map` is the kustomization.
    fn add_patch(self, application: &str, operations: &str) -> Result<Splice, Refusal> {
        // Kustomize patches before it renames.
        let [prefix, suffix] =
            ["namePrefix", "nameSuffix"].map(|key| self.map.text_at(key).unwrap_or(""));
        let name = application
            .strip_prefix(prefix)
            .and_then(|name| name.strip_suffix(suffix));
        let patch = Edit::patch(name.unwrap_or(application), operations);
        match self.map.field_named("patches") {
            Some(field) => Site { field, ..self }.append(vec![patch]),
            None if self.is_flow() => Err(Refusal::NotPlainYaml),
            None => {
                let (end, newline) = (self.text.trim_end().len(), self.newline());
                Ok((end..end, format!("{newline}patches:{newline}  - {patch}")))
            }
        }
    }

    fn newline(self) -> &'static str {
        if self.text.contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        }
    }

    fn is_flow(self) -> bool {
        matches!(self.map.value, Value::Map(_, Layout::Flow))
    }

    fn is_block_scalar(self) -> bool {
        matches!(self.field.value.value, Value::Scalar(_, Style::Block))
    }

    /// Where the field's value stands, or just after its colon if it has none.
    fn value_span(self) -> Result<Range<usize>, Refusal> {
        let key_end = self.field.key_bytes.end;
        let colon = self.text.get(key_end..).and_then(|rest| rest.find(':'));
        let after_colon = key_end + colon.ok_or(Refusal::NotPlainYaml)? + 1;
        let bytes = &self.field.value.bytes;
        let written = self
            .text
            .get(bytes.clone())
            .ok_or(Refusal::NotPlainYaml)?
            .trim_end();
        let end = bytes.start + written.len();
        match &self.field.value.value {
            Value::Null if written.is_empty() || bytes.start < after_colon => {
                Ok(after_colon..after_colon)
            }
            Value::Scalar(_, Style::Block) => Ok(after_colon..end),
            Value::Map(_, Layout::Block) | Value::List(_) => Err(Refusal::NotOneString),
            _ => Ok(bytes.start..end),
        }
    }

    fn replace(self, value: &str) -> Result<Splice, Refusal> {
        if self.text[self.value_span()?].contains("{{") {
            return Err(Refusal::NotPlainYaml);
        }
        self.overwrite(value)
    }

    fn overwrite(self, value: &str) -> Result<Splice, Refusal> {
        let span = self.value_span()?;
        let old = &self.text[span.clone()];
        let touches_colon = self.text[..span.start].ends_with(':') && !old.starts_with('"');
        let space = if touches_colon { " " } else { "" };
        // A comment after a block scalar's `|` stays.
        let header = old
            .lines()
            .next()
            .filter(|_| self.is_block_scalar())
            .unwrap_or("");
        let comment = header.find(" #").map_or("", |start| &header[start..]);
        Ok((span, format!("{space}{}{comment}", self.scalar(value))))
    }

    fn insert(self, key: &str, value: &NewValue) -> Result<Splice, Refusal> {
        let end = self.value_span()?.end;
        let before_key = &self.text[..self.field.key_bytes.start];
        let margin = before_key.rsplit('\n').next().unwrap_or("");
        let line_end = self.text[end..]
            .find(['\r', '\n'])
            .map_or(self.text.len(), |offset| end + offset);
        let is_crlf = match &self.text[line_end..] {
            "" => self.text.contains("\r\n"),
            rest => rest.starts_with('\r'),
        };
        let newline = if is_crlf { "\r\n" } else { "\n" };
        if !self.is_flow() {
            let next_line = format!("{newline}{}", " ".repeat(margin.chars().count()));
            return Ok((
                line_end..line_end,
                format!("{next_line}{}", self.pair(key, value, &next_line)),
            ));
        }
        let separator = if margin.trim().is_empty() {
            format!(",{newline}{margin}")
        } else {
            ", ".to_owned()
        };
        Ok((
            end..end,
            format!("{separator}{}", self.pair(key, value, "")),
        ))
    }

    /// `next_line` is a line break and the margin of this key.
    fn pair(self, key: &str, value: &NewValue, next_line: &str) -> String {
        let key = self.key(key);
        match value {
            NewValue::Text(text) | NewValue::Template(text) => {
                format!("{key}: {}", self.scalar(text))
            }
            NewValue::List(items) => format!("{key}: {}", serde_json::Value::from(items.clone())),
            NewValue::Flag(flag) => format!("{key}: {flag}"),
            NewValue::Block(fields) => {
                let inner_line = format!("{next_line}  ");
                let pairs: Vec<String> = fields
                    .iter()
                    .map(|(key, value)| self.pair(key, value, &inner_line))
                    .collect();
                if self.is_flow() {
                    format!("{key}: {{{}}}", pairs.join(", "))
                } else {
                    format!("{key}:{inner_line}{}", pairs.join(&inner_line))
                }
            }
        }
    }

    /// The quote that the text at `bytes` opens with.
    fn quote_of(self, bytes: &Range<usize>) -> Option<char> {
        self.text
            .get(bytes.clone())?
            .chars()
            .next()
            .filter(|first| ['"', '\''].contains(first))
    }

    /// Quoted like the neighbouring key.
    fn key(self, key: &str) -> String {
        match self.quote_of(&self.field.key_bytes) {
            Some(quote) => format!("{quote}{key}{quote}"),
            None => key.to_owned(),
        }
    }

    /// Quoted like the neighbouring value, and where that is plain, only if it must be.
    fn scalar(self, value: &str) -> String {
        let quote = self.quote_of(&self.field.value.bytes);
        let is_json = self.is_flow() && self.quote_of(&self.field.key_bytes) == Some('"');
        let is_word = value.starts_with(|c: char| c.is_ascii_alphabetic())
            && value
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-./".contains(c));
        if quote == Some('"') || is_json {
            serde_json::Value::from(value).to_string()
        } else if is_word && quote.is_none() {
            value.to_owned()
        } else {
            format!("'{}'", value.replace('\'', "''"))
        }
    }
}
