//! Builds trees from parser events: aliases, merge keys, repeated keys and limits.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::Arc;

use granit_parser::{
    Event, Marker, Options, Parser, ScalarStyle, ScanError, Span, StrInput, StructureStyle,
};

use super::node::{Field, Layout, Node, Style, Value};
use crate::text::location::Location;
use crate::text::partial::Partial;

const DEEPEST_NESTING: usize = 128;
const MOST_ALIASED_NODES: usize = 1_000_000;
/// A long scalar counts as several nodes, since each alias to it is searched and copied anew.
const BYTES_PER_NODE: usize = 64;

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub at: Location,
    pub fault: SyntaxFault,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum SyntaxFault {
    /// In the parser's words.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    PastLimit(Limit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Limit {
    #[error("nesting passes {DEEPEST_NESTING} levels")]
    Nesting,
    #[error("aliases expand past {MOST_ALIASED_NODES} nodes")]
    Aliases,
}

impl SyntaxError {
    pub fn is_limit(&self) -> bool {
        matches!(self.fault, SyntaxFault::PastLimit(_))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Parsed {
    pub documents: Vec<Node>,
    pub errors: Vec<SyntaxError>,
}

/// Reads every document. A broken one costs only itself; passing a limit refuses the whole file.
pub fn parse(file: &str, text: &str) -> Parsed {
    read(file, text, None)
}

/// As [`parse`], but the items of each document's own lists are handed over and not kept, so that a
/// long listing is never held whole.
pub fn parse_listing<'a>(file: &str, text: &'a str, take: &'a mut dyn FnMut(Node)) -> Parsed {
    read(file, text, Some(take))
}

fn read<'a>(file: &str, text: &'a str, take_item: Option<&'a mut dyn FnMut(Node)>) -> Parsed {
    let mut options = Options::default();
    options.set_emit_comments(false);
    let mut builder = Builder {
        events: Parser::new_from_str_with_options(text, options),
        file: file.into(),
        anchors: HashMap::new(),
        aliased: 0,
        take_item,
    };
    let mut parsed = Parsed::default();
    loop {
        match builder.document() {
            Ok(Some(document)) if document.is_null() => {}
            Ok(Some(document)) => parsed.documents.push(document),
            Ok(None) => return parsed,
            Err(error) if error.is_limit() => {
                return Parsed {
                    documents: Vec::new(),
                    errors: vec![error],
                };
            }
            Err(error) => {
                parsed.errors.push(error);
                if builder.events.proceed_next_document() != Ok(true) {
                    return parsed;
                }
            }
        }
    }
}

/// A node with what it would cost to expand its aliases.
#[derive(Clone)]
struct Measured {
    node: Node,
    size: usize,
    height: usize,
}

struct Builder<'a> {
    events: Parser<'a, StrInput<'a>>,
    file: Arc<str>,
    anchors: HashMap<usize, Measured>,
    aliased: usize,
    take_item: Option<&'a mut dyn FnMut(Node)>,
}

impl<'a> Builder<'a> {
    fn document(&mut self) -> Result<Option<Node>, SyntaxError> {
        while let Some((event, span)) = self.next()? {
            if event.is_node() {
                return Ok(Some(self.node(event, span, 0)?.node));
            }
        }
        Ok(None)
    }

    fn next(&mut self) -> Result<Option<(Event<'a>, Span)>, SyntaxError> {
        self.events
            .next()
            .transpose()
            .map_err(|error: ScanError| match error.info() {
                // The parser looks ahead through brackets, so it can meet its own limit before we meet ours.
                cause if cause.contains("recursion limit") => self.too_deep(error.marker()),
                cause => self.error(error.marker(), cause),
            })
    }

    fn too_deep(&self, at: &Marker) -> SyntaxError {
        self.limit(at, Limit::Nesting)
    }

    fn location(&self, start: &Marker) -> Location {
        Location {
            file: self.file.clone(),
            line: start.line(),
            column: start.col() as u32 + 1,
            width: None,
        }
    }

    fn error(&self, at: &Marker, cause: impl Into<String>) -> SyntaxError {
        SyntaxError {
            at: self.location(at),
            fault: SyntaxFault::Invalid(cause.into()),
        }
    }

    fn limit(&self, at: &Marker, limit: Limit) -> SyntaxError {
        SyntaxError {
            at: self.location(at),
            fault: SyntaxFault::PastLimit(limit),
        }
    }

    fn node(
        &mut self,
        event: Event<'a>,
        span: Span,
        depth: usize,
    ) -> Result<Measured, SyntaxError> {
        if depth > DEEPEST_NESTING {
            return Err(self.too_deep(&span.start));
        }
        let mut at = self.location(&span.start);
        let width = span.end.col().saturating_sub(span.start.col());
        at.width = NonZeroU32::new(width as u32).filter(|_| span.start.line() == span.end.line());
        let node = Node {
            value: Value::Null,
            at,
            bytes: span.byte_range().unwrap_or_default(),
            defined_at: span
                .start
                .byte_offset()
                .and_then(|offset| offset.try_into().ok()),
        };
        let mut built = Measured {
            node,
            size: 1,
            height: 0,
        };
        let anchor = event.anchor_id();
        match event {
            Event::Alias { anchor_id, .. } => {
                let target = self.follow_alias(anchor_id, &span.start, depth)?;
                built.node.value = target.node.value;
                built.node.defined_at = target.node.defined_at;
                built.size = target.size;
                built.height = target.height;
            }
            Event::Scalar {
                value, style, tag, ..
            } => {
                built.size += value.len() / BYTES_PER_NODE;
                built.node.value = scalar(
                    &value,
                    style,
                    tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str")),
                );
            }
            Event::SequenceStart { .. } => {
                built.node.value = Value::List(self.children(&mut built, depth, depth == 1)?.into())
            }
            Event::MappingStart { style, .. } => {
                let layout = if style == StructureStyle::Flow {
                    Layout::Flow
                } else {
                    Layout::Block
                };
                built.node.value = Value::Map(
                    fields(self.children(&mut built, depth, false)?)?.into(),
                    layout,
                );
            }
            _ => return Err(self.error(&span.start, "a value is missing")),
        }
        if let Some(id) = anchor {
            self.anchors.insert(id, built.clone());
        }
        Ok(built)
    }

    fn follow_alias(
        &mut self,
        anchor: usize,
        at: &Marker,
        depth: usize,
    ) -> Result<Measured, SyntaxError> {
        let Some(target) = self.anchors.get(&anchor).cloned() else {
            return Err(self.error(at, "an alias refers to itself"));
        };
        self.aliased += target.size;
        if self.aliased > MOST_ALIASED_NODES {
            return Err(self.limit(at, Limit::Aliases));
        }
        if depth + target.height > DEEPEST_NESTING {
            return Err(self.too_deep(at));
        }
        Ok(target)
    }

    fn children(
        &mut self,
        parent: &mut Measured,
        depth: usize,
        is_outer_list: bool,
    ) -> Result<Vec<Node>, SyntaxError> {
        let mut children = Vec::new();
        parent.node.at.width = None;
        while let Some((event, span)) = self.next()? {
            if !event.is_node() {
                parent.node.bytes.end = span.end.byte_offset().unwrap_or_default();
                break;
            }
            let child = self.node(event, span, depth + 1)?;
            parent.size += child.size;
            parent.height = parent.height.max(child.height + 1);
            match &mut self.take_item {
                Some(take) if is_outer_list => take(child.node),
                _ => children.push(child.node),
            }
        }
        Ok(children)
    }
}

fn scalar(text: &str, style: ScalarStyle, is_tagged_text: bool) -> Value {
    match style {
        ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => {
            Value::Scalar(text.into(), Style::Block)
        }
        ScalarStyle::Plain { .. } if !is_tagged_text => match text {
            "" | "~" | "null" | "Null" | "NULL" => Value::Null,
            _ => Value::Scalar(text.into(), Style::Plain),
        },
        _ => Value::Scalar(text.into(), Style::Quoted),
    }
}

/// Pairs keys with values. As in Kubernetes, the last of a repeated key wins, and written keys beat merged ones.
fn fields(keys_and_values: Vec<Node>) -> Result<Vec<Field>, SyntaxError> {
    let (mut written, mut merged) = (Vec::new(), Vec::new());
    let mut nodes = keys_and_values.into_iter();
    while let (Some(key), Some(value)) = (nodes.next(), nodes.next()) {
        let name: Partial = match key.value {
            Value::Scalar(name, Style::Plain) if name == "<<" => {
                let maps = std::iter::once(&value).chain(value.items());
                merged.extend(maps.flat_map(Node::fields).map(|field| Field {
                    is_merged: true,
                    ..field.clone()
                }));
                continue;
            }
            Value::Scalar(name, _) => name,
            Value::Null => "null".into(),
            _ => {
                return Err(SyntaxError {
                    at: key.at,
                    fault: SyntaxFault::Invalid("a key is not text".into()),
                });
            }
        };
        let on_one_line = value
            .at
            .width
            .filter(|_| value.at.line == key.at.line && !value.is_null());
        let width = on_one_line.and_then(|width| {
            NonZeroU32::new((value.at.column + width.get()).saturating_sub(key.at.column))
        });
        written.push(Field {
            key: name,
            at: Location { width, ..key.at },
            key_bytes: key.bytes,
            value,
            is_merged: false,
        });
    }
    let mut seen = std::collections::HashSet::with_capacity(written.len());
    written.reverse();
    written.retain(|field| seen.insert(field.key.clone()));
    written.reverse();
    written.extend(
        merged
            .into_iter()
            .filter(|field| seen.insert(field.key.clone())),
    );
    written.shrink_to_fit();
    Ok(written)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broken_document_costs_only_itself() {
        let parsed = parse("f", "a: 1\n---\nb: [\n---\nc: 0123\n");
        assert_eq!(parsed.errors.len(), 1);
        assert_eq!(
            parsed
                .documents
                .last()
                .unwrap()
                .located("c")
                .map(|c| (c.value, c.at.line)),
            Some(("0123".into(), 5))
        );
    }

    #[test]
    fn written_keys_beat_merged_ones_and_the_last_repeat_wins() {
        let parsed = parse(
            "f",
            "base: &b {x: 1, y: 2}\nuse:\n  x: 3\n  <<: *b\n  x: 4\n",
        );
        assert_eq!(
            parsed.documents[0].get("use").unwrap().to_json(),
            serde_json::json!({"x": 4, "y": 2})
        );
    }

    #[test]
    fn yaml_inside_a_block_scalar_keeps_its_place_in_the_file() {
        let parsed = parse("f", "a:\n  values: |\n    x: 1\n    y:\n      z: 2\n");
        let at = parsed.documents[0].get("a.values").unwrap().embedded()[0]
            .located("y.z")
            .unwrap()
            .at;
        assert_eq!((at.line, at.column), (5, 7));
    }

    #[test]
    fn limits_refuse_the_file() {
        let aliases: String = (1..12)
            .map(|n| format!("l{n}: &l{n} [{}]\n", format!("*l{},", n - 1).repeat(9)))
            .collect();
        for text in [
            format!("l0: &l0 x\n{aliases}"),
            format!("{}{}", "[".repeat(200), "]".repeat(200)),
        ] {
            let parsed = parse("f", &format!("fine: 1\n---\n{text}"));
            assert!(parsed.documents.is_empty() && parsed.errors[0].is_limit());
        }
    }
}
