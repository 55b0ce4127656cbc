//! Trees as typed data: as JSON, for programs and templates that tell numbers from text, and as structs,
//! which serde fills without visiting the fields that they leave out.

use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use serde_json::Value as Json;

use super::node::{Node, Style, Value};

impl Node {
    /// What Helm and Kubernetes make of an unquoted decimal, where that is not what was written:
    /// `1.10` is the number 1.1.
    pub fn altered_number(&self) -> Option<String> {
        let Value::Scalar(text, Style::Plain) = &self.value else {
            return None;
        };
        let (whole, fraction) = text.known()?.split_once('.')?;
        let is_decimal = [whole, fraction]
            .iter()
            .all(|digits| digits.parse::<u32>().is_ok());
        let printed = text
            .as_str()
            .parse::<f64>()
            .ok()
            .filter(|_| is_decimal)?
            .to_string();
        (*text != *printed).then_some(printed)
    }

    /// A hash such as `0123456` stays text, and keeps every digit.
    pub fn to_json(&self) -> Json {
        match &self.value {
            Value::Null => Json::Null,
            Value::Scalar(text, Style::Plain) => match text.as_str() {
                "true" | "True" | "TRUE" | "yes" | "Yes" | "on" => Json::Bool(true),
                "false" | "False" | "FALSE" | "no" | "No" | "off" => Json::Bool(false),
                text => match text.parse::<serde_json::Number>() {
                    Ok(number) if number.to_string() == text || self.altered_number().is_some() => {
                        Json::Number(number)
                    }
                    _ => text.into(),
                },
            },
            Value::Scalar(text, _) => text.as_str().into(),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(fields, _) => fields
                .iter()
                .map(|field| (field.key.as_str(), field.value.to_json()))
                .collect(),
        }
    }
}

/// Block-style YAML, which templates can indent into a surrounding map.
pub fn to_block_yaml(data: &Json) -> String {
    let is_nested = |value: &Json| match value {
        Json::Array(items) => !items.is_empty(),
        Json::Object(fields) => !fields.is_empty(),
        _ => false,
    };
    let indented = |value: &Json| to_block_yaml(value).replace('\n', "\n  ");
    let lines: Vec<String> = match data {
        Json::Array(items) if is_nested(data) => items
            .iter()
            .map(|item| format!("- {}", indented(item)))
            .collect(),
        Json::Object(fields) if is_nested(data) => fields
            .iter()
            .map(|(key, value)| {
                format!(
                    "{}:{}{}",
                    word(key),
                    if is_nested(value) { "\n  " } else { " " },
                    indented(value)
                )
            })
            .collect(),
        Json::String(text) => vec![word(text)],
        other => vec![other.to_string()],
    };
    lines.join("\n")
}

fn word(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c))
        && !["true", "false", "null", "yes", "no", "on", "off", "y", "n"]
            .contains(&text.to_lowercase().as_str());
    if is_plain {
        text.to_owned()
    } else {
        Json::from(text).to_string()
    }
}

/// Every scalar is offered as text.
impl<'de> Deserializer<'de> for &Node {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.value {
            Value::Null => visitor.visit_unit(),
            Value::Scalar(text, _) => visitor.visit_str(text.as_str()),
            Value::List(items) => SeqDeserializer::new(items.iter()).deserialize_any(visitor),
            Value::Map(fields, _) => {
                let pairs = fields
                    .iter()
                    .map(|field| (field.key.as_str(), &field.value));
                MapDeserializer::new(pairs).deserialize_any(visitor)
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.is_null() {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier
    }
}

impl IntoDeserializer<'_> for &Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
