//! Terraform's language as a tree like YAML's. What only a plan can tell is an unknown part.

use std::ops::Range;

use hcl_edit::Span;
use hcl_edit::expr::{Expression, FuncCall, ObjectKey};
use hcl_edit::structure::{Body, Structure};
use hcl_edit::template::Element;
use itertools::Itertools;

use crate::text::yaml::{Field, Node, Style, Value};
use crate::text::{Located, Location, Partial};

/// These only change the form of their argument.
const CONVERSIONS: [&str; 9] = [
    "yamlencode",
    "yamldecode",
    "jsonencode",
    "jsondecode",
    "tomap",
    "tolist",
    "trimspace",
    "chomp",
    "sensitive",
];

pub struct Module {
    /// Each top-level block or attribute, under a block's type and labels joined by spaces.
    pub parts: Vec<Field>,
    /// The source of each expression that was not evaluated.
    pub unevaluated: Vec<Located<String>>,
}

/// `None` if it is not valid HCL.
pub fn read(file: &str, text: &str) -> Option<Module> {
    let body = hcl_edit::parser::parse_body(text).ok()?;
    let mut reader = Reader::new(file, text);
    Some(Module {
        parts: reader.body(&body),
        unevaluated: reader.unevaluated,
    })
}

/// The manifest that an `argocd_application` of Argo CD's provider stands for.
pub fn application(resource: &Node) -> Node {
    let at = &resource.at;
    let body = as_manifest(resource);
    let parts = ["metadata", "spec"]
        .into_iter()
        .filter_map(|key| body.field(key))
        .cloned();
    let header = [
        Field::text("apiVersion", "argoproj.io/v1alpha1", at),
        Field::text("kind", "Application", at),
    ];
    Node::map(header.into_iter().chain(parts).collect(), at)
}

/// The provider writes keys in snake case, and a list as one block after another.
fn as_manifest(block: &Node) -> Node {
    let mut fields = Vec::new();
    for (key, repeats) in &block
        .fields()
        .iter()
        .sorted_by_key(|field| field.key.as_str())
        .chunk_by(|field| field.key.as_str())
    {
        let repeats: Vec<&Field> = repeats.collect();
        let Some(first) = repeats.first() else {
            continue;
        };
        let list = || {
            Node::list(
                repeats
                    .iter()
                    .map(|field| as_manifest(&field.value))
                    .collect(),
                &first.at,
            )
        };
        let (key, value) = match key {
            "annotations" | "labels" => (key.to_owned(), first.value.clone()),
            "repo_url" => ("repoURL".to_owned(), first.value.clone()),
            "source" if repeats.len() == 1 => (key.to_owned(), as_manifest(&first.value)),
            "source" | "parameter" | "file_parameter" | "ignore_difference" => {
                (format!("{}s", camel_case(key)), list())
            }
            "patches" => (key.to_owned(), list()),
            _ if first.value.is_map() => (camel_case(key), as_manifest(&first.value)),
            _ => (camel_case(key), first.value.clone()),
        };
        fields.push(Field {
            at: first.at.clone(),
            ..Field::new(&key, value)
        });
    }
    Node::map(fields, &block.at)
}

fn camel_case(key: &str) -> String {
    let mut words = key.split('_');
    let capitalised = |word: &str| {
        word.split_at_checked(1)
            .map(|(first, rest)| first.to_uppercase() + rest)
    };
    words.next().unwrap_or("").to_owned() + &words.filter_map(capitalised).join("")
}

struct Reader<'a> {
    file: &'a str,
    text: &'a str,
    line_starts: Vec<usize>,
    unevaluated: Vec<Located<String>>,
}

impl<'a> Reader<'a> {
    fn new(file: &'a str, text: &'a str) -> Self {
        let later_lines = text.match_indices('\n').map(|(end, _)| end + 1);
        Self {
            file,
            text,
            line_starts: std::iter::once(0).chain(later_lines).collect(),
            unevaluated: Vec::new(),
        }
    }

    fn place(&self, span: Option<Range<usize>>) -> Location {
        let offset = span.map_or(0, |span| span.start);
        let line = self.line_starts.partition_point(|start| *start <= offset);
        let before = self
            .text
            .get(self.line_starts[line - 1]..offset)
            .unwrap_or("");
        Location {
            column: before.chars().count() as u32 + 1,
            ..Location::line_of(self.file, line)
        }
    }

    fn source(&self, span: Option<Range<usize>>) -> &'a str {
        span.and_then(|span| self.text.get(span)).unwrap_or("")
    }

    fn body(&mut self, body: &Body) -> Vec<Field> {
        let field = |structure: &Structure| {
            let at = self.place(structure.span());
            let (key, value) = match structure {
                Structure::Attribute(attribute) => {
                    (attribute.key.to_string(), self.node(&attribute.value))
                }
                Structure::Block(block) => {
                    let words: Vec<&str> = std::iter::once(block.ident.as_str())
                        .chain(block.labels.iter().map(|label| label.as_str()))
                        .collect();
                    (words.join(" "), Node::map(self.body(&block.body), &at))
                }
            };
            Field {
                at,
                ..Field::new(key.trim(), value)
            }
        };
        body.iter().map(field).collect()
    }

    fn node(&mut self, expression: &Expression) -> Node {
        let at = self.place(expression.span());
        match expression {
            Expression::Null(_) => Node {
                at,
                ..Node::default()
            },
            Expression::Bool(_) | Expression::Number(_) => Node {
                value: Value::Scalar(self.source(expression.span()).into(), Style::Plain),
                at,
                ..Node::default()
            },
            Expression::String(text) => Node::scalar(text.as_str(), &at),
            Expression::StringTemplate(template) => match self.filled(template.iter()) {
                Some(text) => Node::scalar(text, &at),
                None => self.unknown(expression),
            },
            Expression::HeredocTemplate(heredoc) => match self.filled(heredoc.template.iter()) {
                Some(text) => {
                    let at = Location {
                        column: heredoc.indent().unwrap_or(0) as u32 + 1,
                        ..Location::line_of(self.file, at.line + 1)
                    };
                    Node {
                        value: Value::Scalar(text.into(), Style::Block),
                        at,
                        ..Node::default()
                    }
                }
                None => self.unknown(expression),
            },
            Expression::Array(items) => {
                Node::list(items.iter().map(|item| self.node(item)).collect(), &at)
            }
            Expression::Object(fields) => Node::map(
                fields
                    .iter()
                    .map(|(key, value)| self.field(key, value.expr()))
                    .collect(),
                &at,
            ),
            Expression::Parenthesis(inner) => self.node(inner.inner()),
            Expression::FuncCall(call) => {
                self.call(call).unwrap_or_else(|| self.unknown(expression))
            }
            _ => self.unknown(expression),
        }
    }

    fn field(&mut self, key: &ObjectKey, value: &Expression) -> Field {
        let name = match key {
            ObjectKey::Ident(name) => name.as_str().to_owned(),
            ObjectKey::Expression(name) => self.node(name).text().unwrap_or("").to_owned(),
        };
        Field {
            at: self.place(key.span()),
            ..Field::new(&name, self.node(value))
        }
    }

    fn call(&mut self, call: &FuncCall) -> Option<Node> {
        let name = call.name.name.as_str();
        (CONVERSIONS.contains(&name) && call.args.len() == 1).then_some(())?;
        Some(self.node(call.args.get(0)?))
    }

    /// `None` if it has a condition or a loop.
    fn filled<'e>(&mut self, elements: impl Iterator<Item = &'e Element>) -> Option<String> {
        let piece = |element: &Element| match element {
            Element::Literal(text) => Some(text.as_str().to_owned()),
            Element::Interpolation(action) => Some(self.unknown(&action.expr).text()?.to_owned()),
            Element::Directive(_) => None,
        };
        elements.map(piece).collect()
    }

    fn unknown(&mut self, expression: &Expression) -> Node {
        let (source, at) = (
            self.source(expression.span()),
            self.place(expression.span()),
        );
        self.unevaluated.push(Located::new(source, &at));
        Node::scalar(Partial::unknown(source), &at)
    }
}
