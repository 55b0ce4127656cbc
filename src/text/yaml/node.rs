use std::mem::discriminant;
use std::ops::Range;
use std::sync::Arc;

use crate::text::location::{Located, Location};
use crate::text::partial::{PLACEHOLDER, Partial};

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub value: Value,
    pub at: Location,
    pub bytes: Range<usize>,
    /// Where in the file its value is spelt out. An alias shares this with its anchor.
    pub defined_at: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Scalar(Partial, Style),
    List(Arc<Vec<Node>>),
    Map(Arc<Vec<Field>>, Layout),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Quoted,
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Block,
    Flow,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub key: Partial,
    /// Starts at the key and covers the value where both are on one line.
    pub at: Location,
    pub key_bytes: Range<usize>,
    pub value: Node,
    /// It comes from another map, through `<<`.
    pub is_merged: bool,
}

impl Field {
    pub fn new(key: &str, value: Node) -> Self {
        Self {
            key: key.into(),
            at: value.at.clone(),
            key_bytes: 0..0,
            value,
            is_merged: false,
        }
    }

    pub fn text(key: &str, value: &str, at: &Location) -> Self {
        Self::new(key, Node::scalar(value, at))
    }

    /// The value as text; an absent one is empty, as Kubernetes stores it.
    pub fn located(&self) -> Located {
        Located::new(self.value.partial().cloned().unwrap_or_default(), &self.at)
    }
}

impl Node {
    fn new(value: Value, at: &Location) -> Self {
        Self {
            value,
            at: at.clone(),
            bytes: 0..0,
            defined_at: None,
        }
    }

    pub fn scalar(text: impl Into<Partial>, at: &Location) -> Self {
        Self::new(Value::Scalar(text.into(), Style::Quoted), at)
    }

    pub fn list(items: Vec<Node>, at: &Location) -> Self {
        Self::new(Value::List(items.into()), at)
    }

    pub fn map(fields: Vec<Field>, at: &Location) -> Self {
        Self::new(Value::Map(fields.into(), Layout::Block), at)
    }

    pub fn partial(&self) -> Option<&Partial> {
        match &self.value {
            Value::Scalar(text, _) => Some(text),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        self.partial().map(Partial::as_str)
    }

    /// Whether this is a scalar with an unknown part.
    pub fn is_unknown(&self) -> bool {
        self.partial().is_some_and(|text| !text.is_known())
    }

    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    pub fn fields(&self) -> &[Field] {
        match &self.value {
            Value::Map(fields, _) => fields,
            _ => &[],
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(..))
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// The field with exactly this key, which may hold dots.
    pub fn field_named(&self, key: &str) -> Option<&Field> {
        self.fields().iter().find(|field| field.key == key)
    }

    /// The field at a dotted path, unless it is null.
    pub fn field(&self, path: &str) -> Option<&Field> {
        let (key, rest) = match path.bytes().position(|byte| byte == b'.') {
            Some(dot) => (&path[..dot], Some(&path[dot + 1..])),
            None => (path, None),
        };
        let field = self
            .field_named(key)
            .filter(|field| !field.value.is_null())?;
        rest.map_or(Some(field), |rest| field.value.field(rest))
    }

    pub fn get(&self, path: &str) -> Option<&Node> {
        self.field(path).map(|field| &field.value)
    }

    pub fn has(&self, path: &str) -> bool {
        self.field(path).is_some()
    }

    pub fn text_at(&self, path: &str) -> Option<&str> {
        self.get(path)?.text()
    }

    /// The text at a path, unless part of it is unknown.
    pub fn known_at(&self, path: &str) -> Option<&str> {
        self.get(path)?.partial()?.known()
    }

    pub fn is_unknown_at(&self, path: &str) -> bool {
        self.get(path).is_some_and(Node::is_unknown)
    }

    pub fn located(&self, path: &str) -> Option<Located> {
        self.field(path).map(Field::located)
    }

    pub fn items_at(&self, path: &str) -> &[Node] {
        self.get(path).map_or(&[], Node::items)
    }

    pub fn fields_at(&self, path: &str) -> &[Field] {
        self.get(path).map_or(&[], Node::fields)
    }

    pub fn texts_at(&self, path: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.items_at(path).iter().filter_map(Node::text)
    }

    /// Kubernetes reads YAML 1.1, where `yes` and `on` are true.
    pub fn is_true(&self, path: &str) -> bool {
        let written = self.text_at(path).unwrap_or("").to_lowercase();
        ["true", "yes", "on", "y"].contains(&written.as_str())
    }

    pub fn children(&self) -> impl DoubleEndedIterator<Item = &Node> {
        let values = self.fields().iter().map(|field| &field.value);
        self.items().iter().chain(values)
    }

    /// This node and all below it, parents first.
    pub fn descendants(&self) -> impl Iterator<Item = &Node> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let node = waiting.pop()?;
            waiting.extend(node.children().rev());
            Some(node)
        })
    }

    /// The fields of this node and of all below it.
    pub fn all_fields(&self) -> impl Iterator<Item = &Field> {
        self.descendants().flat_map(Node::fields)
    }

    pub fn items_mut(&mut self) -> &mut [Node] {
        match &mut self.value {
            Value::List(items) => Arc::make_mut(items).as_mut_slice(),
            _ => &mut [],
        }
    }

    pub fn fields_mut(&mut self) -> &mut [Field] {
        match &mut self.value {
            Value::Map(fields, _) => Arc::make_mut(fields).as_mut_slice(),
            _ => &mut [],
        }
    }

    pub fn move_all(&mut self, change: &impl Fn(&mut Location)) {
        change(&mut self.at);
        for item in self.items_mut() {
            item.move_all(change);
        }
        for field in self.fields_mut() {
            change(&mut field.at);
            field.value.move_all(change);
        }
    }

    /// A JSON merge patch: maps merge, null deletes, anything else replaces.
    pub fn merged(&self, patch: &Node) -> Node {
        if !patch.is_map() {
            return patch.clone();
        }
        let mut fields = self.fields().to_vec();
        for change in patch.fields() {
            match fields.iter().position(|field| field.key == change.key) {
                Some(index) if change.value.is_null() => drop(fields.remove(index)),
                Some(index) if change.value.is_map() => {
                    fields[index].value = fields[index].value.merged(&change.value)
                }
                Some(index) => fields[index] = change.clone(),
                None if change.value.is_null() => {}
                None => fields.push(change.clone()),
            }
        }
        Node::map(fields, if self.is_map() { &self.at } else { &patch.at })
    }

    /// The maps merged in turn, so that the last is the strongest.
    pub fn merge_all<'a>(maps: impl IntoIterator<Item = &'a Node>) -> Node {
        let maps = maps.into_iter().filter(|map| map.is_map());
        maps.fold(Node::default(), |weaker, stronger| weaker.merged(stronger))
    }

    /// A copy in which `old`, which is one of this tree's nodes, and each alias of it have `new`'s value.
    pub fn with_replaced(&self, old: &Node, new: &Node) -> Node {
        let is_alias = self.defined_at.is_some()
            && self.defined_at == old.defined_at
            && discriminant(&self.value) == discriminant(&old.value);
        let mut copy = self.clone();
        if is_alias || std::ptr::eq(self, old) {
            copy.value = new.value.clone();
            return copy;
        }
        for (item, original) in copy.items_mut().iter_mut().zip(self.items()) {
            *item = original.with_replaced(old, new);
        }
        for (field, original) in copy.fields_mut().iter_mut().zip(self.fields()) {
            field.value = original.value.with_replaced(old, new);
        }
        copy
    }

    /// A copy in which every placeholder, in keys and values, is an unknown part.
    pub fn with_placeholders_unknown(&self) -> Node {
        if let Some(text) = self.text().filter(|text| PLACEHOLDER.is_match(text)) {
            return Node::scalar(Partial::from_template(text), &self.at);
        }
        let mut copy = self.clone();
        for item in copy.items_mut() {
            *item = item.with_placeholders_unknown();
        }
        for field in copy.fields_mut() {
            field.key = Partial::from_template(field.key.as_str());
            field.value = field.value.with_placeholders_unknown();
        }
        copy
    }
}
