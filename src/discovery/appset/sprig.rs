//! The Sprig functions in common use, and Argo CD's own. A template that needs another is listed as unresolved.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use base64::Engine;
use gotmpl::{FuncMap, Template, TemplateError, Value, ValueFunc};
use regex::Regex;
use serde_json::Value as Json;

use crate::source::{paths, yaml};

/// Templates come from pull requests, so none may grow a value without bound.
pub const LARGEST_VALUE: usize = 1 << 20;

type Function = fn(&Arguments<'_>) -> Option<Value>;

struct Arguments<'a>(&'a [Value]);

impl Arguments<'_> {
    fn any(&self, index: usize) -> Option<&Value> {
        self.0.get(index)
    }

    fn text(&self, index: usize) -> Option<&str> {
        self.any(index)?.as_str()
    }

    fn number(&self, index: usize) -> Option<i64> {
        let value = self.any(index)?;
        Some(value.as_int().or_else(|| value.as_str()?.parse().ok()).unwrap_or(0))
    }

    fn list(&self, index: usize) -> Option<&[Value]> {
        if let Value::List(items) = self.any(index)? { Some(items) } else { None }
    }

    fn map(&self, index: usize) -> Option<&BTreeMap<Arc<str>, Value>> {
        if let Value::Map(fields) = self.any(index)? { Some(fields) } else { None }
    }

    fn regex(&self) -> Option<Regex> {
        Regex::new(self.text(0)?).ok()
    }

    fn joined(&self, show: impl Fn(String) -> String) -> Option<Value> {
        let shown: Vec<_> =
            self.0.iter().filter(|value| !matches!(value, Value::Nil)).map(|value| show(value.to_string())).collect();
        text(shown.join(" "))
    }
}

#[expect(clippy::unnecessary_wraps, reason = "it ends functions that can fail")]
fn text(value: impl AsRef<str>) -> Option<Value> {
    Some(Value::String(value.as_ref().into()))
}

fn list(items: impl IntoIterator<Item = Value>) -> Value {
    Value::List(items.into_iter().collect())
}

fn map(fields: impl IntoIterator<Item = (Arc<str>, Value)>) -> Value {
    Value::Map(Arc::new(fields.into_iter().collect()))
}

/// Checked before an operation that multiplies its input, so that the memory is never taken.
fn fits(times: usize, each: usize) -> Option<()> {
    (times.saturating_mul(each) <= LARGEST_VALUE).then_some(())
}

fn indent(arguments: &Arguments<'_>) -> Option<String> {
    let (width, body) = (usize::try_from(arguments.number(0)?).ok()?, arguments.text(1)?);
    fits(body.split('\n').count(), width)?;
    let margin = " ".repeat(width);
    Some(format!("{margin}{}", body.replace('\n', &format!("\n{margin}"))))
}

fn characters(body: &str, start: i64, end: i64) -> Option<Value> {
    let clamp = |index: i64| usize::try_from(index).unwrap_or(0);
    text(body.chars().take(clamp(end)).skip(clamp(start)).collect::<String>())
}

fn parsed(arguments: &Arguments<'_>) -> Option<Value> {
    let parsed = yaml::parse("", arguments.text(0)?);
    parsed
        .errors
        .is_empty()
        .then(|| parsed.documents.first().map_or(Value::Nil, |document| from_json(&document.to_json())))
}

/// A name fit for Kubernetes, as Argo CD's `normalize` makes it.
pub fn normalize(name: &str) -> String {
    let safe = name
        .to_lowercase()
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' })
        .take(253)
        .collect::<String>();
    safe.trim_matches(['-', '.']).to_owned()
}

const TEXT_FUNCTIONS: &[(&str, Function)] = &[
    ("lower", |a| text(a.text(0)?.to_lowercase())),
    ("upper", |a| text(a.text(0)?.to_uppercase())),
    ("title", |a| {
        let capitalised = |word: &str| {
            word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>()
        };
        text(
            a.text(0)?.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').map(capitalised).collect::<String>(),
        )
    }),
    ("trim", |a| text(a.text(0)?.trim())),
    ("trimAll", |a| text(a.text(1)?.trim_matches(|c| a.text(0).is_some_and(|set| set.contains(c))))),
    ("trimPrefix", |a| text(a.text(1)?.strip_prefix(a.text(0)?).or(a.text(1))?)),
    ("trimSuffix", |a| text(a.text(1)?.strip_suffix(a.text(0)?).or(a.text(1))?)),
    ("nospace", |a| text(a.text(0)?.replace(char::is_whitespace, ""))),
    ("replace", |a| {
        fits(a.text(2)?.matches(a.text(0)?).count(), a.text(1)?.len())?;
        text(a.text(2)?.replace(a.text(0)?, a.text(1)?))
    }),
    ("contains", |a| Some(Value::Bool(a.text(1)?.contains(a.text(0)?)))),
    ("hasPrefix", |a| Some(Value::Bool(a.text(1)?.starts_with(a.text(0)?)))),
    ("hasSuffix", |a| Some(Value::Bool(a.text(1)?.ends_with(a.text(0)?)))),
    ("quote", |a| a.joined(|shown| Json::from(shown).to_string())),
    ("squote", |a| a.joined(|shown| format!("'{shown}'"))),
    ("cat", |a| a.joined(|shown| shown)),
    ("toString", |a| text(a.any(0)?.to_string())),
    ("trunc", |a| match (a.number(0)?, a.text(1)?) {
        (length @ 0.., body) => characters(body, 0, length),
        (from_end, body) => characters(body, i64::try_from(body.len()).ok()? + from_end, i64::MAX),
    }),
    ("substr", |a| {
        characters(a.text(2)?, a.number(0)?, Some(a.number(1)?).filter(|end| *end >= 0).unwrap_or(i64::MAX))
    }),
    ("indent", |a| text(indent(a)?)),
    ("nindent", |a| text(format!("\n{}", indent(a)?))),
    ("base", |a| text(paths::name(a.text(0)?.trim_end_matches('/')))),
    ("dir", |a| text(Some(paths::parent(a.text(0)?)).filter(|parent| !parent.is_empty()).unwrap_or("."))),
    ("ext", |a| {
        text(
            paths::name(a.text(0)?).rsplit_once('.').map_or_else(String::new, |(_, extension)| format!(".{extension}")),
        )
    }),
    ("normalize", |a| text(normalize(a.text(0)?))),
    ("b64enc", |a| text(base64::engine::general_purpose::STANDARD.encode(a.text(0)?))),
    ("sha256sum", |a| text(crate::source::sha256_hex(a.text(0)?.as_bytes()))),
    ("regexMatch", |a| Some(Value::Bool(a.regex()?.is_match(a.text(1)?)))),
    ("regexFind", |a| text(a.regex()?.find(a.text(1)?).map_or("", |found| found.as_str()))),
    ("regexReplaceAll", |a| {
        fits(a.text(1)?.len() + 1, a.text(2)?.len())?;
        text(a.regex()?.replace_all(a.text(1)?, a.text(2)?))
    }),
    ("splitList", |a| Some(list(a.text(1)?.split(a.text(0)?).filter_map(text)))),
    ("split", |a| {
        Some(map(a
            .text(1)?
            .split(a.text(0)?)
            .enumerate()
            .filter_map(|(n, part)| Some((format!("_{n}").into(), text(part)?)))))
    }),
    ("join", |a| {
        let items = a.list(1).unwrap_or(a.0.get(1..)?);
        fits(items.len(), a.text(0)?.len())?;
        text(items.iter().map(Value::to_string).collect::<Vec<_>>().join(a.text(0)?))
    }),
];

const DATA_FUNCTIONS: &[(&str, Function)] = &[
    ("default", |a| a.any(1).filter(|given| given.is_truthy()).or(a.any(0)).cloned()),
    ("empty", |a| Some(Value::Bool(!a.any(0)?.is_truthy()))),
    ("coalesce", |a| Some(a.0.iter().find(|value| value.is_truthy()).cloned().unwrap_or(Value::Nil))),
    ("ternary", |a| a.any(usize::from(!a.any(2)?.is_truthy())).cloned()),
    ("int", |a| Some(Value::Int(a.number(0)?))),
    ("atoi", |a| Some(Value::Int(a.number(0)?))),
    ("add", |a| (0..a.0.len()).try_fold(0_i64, |sum, index| sum.checked_add(a.number(index)?)).map(Value::Int)),
    ("add1", |a| a.number(0)?.checked_add(1).map(Value::Int)),
    ("sub", |a| a.number(0)?.checked_sub(a.number(1)?).map(Value::Int)),
    ("list", |a| Some(list(a.0.iter().cloned()))),
    ("first", |a| Some(a.list(0)?.first().cloned().unwrap_or(Value::Nil))),
    ("last", |a| Some(a.list(0)?.last().cloned().unwrap_or(Value::Nil))),
    ("rest", |a| Some(list(a.list(0)?.iter().skip(1).cloned()))),
    ("initial", |a| Some(list(a.list(0)?.split_last().map_or(&[][..], |(_, others)| others).iter().cloned()))),
    ("append", |a| Some(list(a.list(0)?.iter().chain([a.any(1)?]).cloned()))),
    ("concat", |a| Some(list((0..a.0.len()).map(|index| a.list(index)).collect::<Option<Vec<_>>>()?.concat()))),
    ("compact", |a| Some(list(a.list(0)?.iter().filter(|item| item.is_truthy()).cloned()))),
    ("has", |a| Some(Value::Bool(a.list(1).unwrap_or(&[]).contains(a.any(0)?)))),
    ("sortAlpha", |a| {
        let mut words: Vec<_> = a.list(0)?.iter().map(Value::to_string).collect();
        words.sort();
        Some(list(words.iter().filter_map(text)))
    }),
    ("dict", |a| Some(map(a.0.as_chunks().0.iter().map(|[key, value]| (key.to_string().into(), value.clone()))))),
    ("get", |a| a.map(0)?.get(a.text(1)?).cloned().or_else(|| text(""))),
    ("hasKey", |a| {
        Some(Value::Bool(a.map(0).is_some_and(|fields| a.text(1).is_some_and(|key| fields.contains_key(key)))))
    }),
    ("keys", |a| Some(list(a.map(0)?.keys().filter_map(text)))),
    ("dig", |a| {
        let [keys @ .., fallback, data] = a.0 else { return None };
        Some(keys.iter().try_fold(data, |data, key| data.field(key.as_str()?)).unwrap_or(fallback).clone())
    }),
    ("kindIs", |a| {
        let kind = match a.any(1)? {
            Value::Nil => "invalid",
            Value::Bool(_) => "bool",
            Value::String(_) => "string",
            Value::List(_) => "slice",
            Value::Map(_) => "map",
            _ => "float64",
        };
        Some(Value::Bool(a.text(0)? == kind))
    }),
    ("toJson", |a| text(to_json(a.any(0)?).to_string())),
    ("toRawJson", |a| text(to_json(a.any(0)?).to_string())),
    ("toPrettyJson", |a| text(format!("{:#}", to_json(a.any(0)?)))),
    ("toYaml", |a| text(yaml::to_block_yaml(&to_json(a.any(0)?)))),
    ("fromJson", parsed),
    ("fromYaml", parsed),
    ("fromYamlArray", parsed),
];

/// The engine's own functions that return text, which are wrapped to bound it.
const BUILT_IN: [&str; 6] = ["print", "printf", "println", "html", "js", "urlquery"];

fn call_built_in(name: &str, arguments: &[Value]) -> Option<Value> {
    let operands: String = (0..arguments.len()).map(|index| format!(" (index . {index})")).collect();
    let template = Template::new("").parse(&format!("{{{{{name}{operands}}}}}")).ok()?;
    text(template.execute_to_string(&list(arguments.iter().cloned())).ok()?)
}

/// What is left of `budget` after counting the value's size, if anything. Depth costs dearly, to protect the stack.
fn spend(value: &Value, depth: usize, budget: usize) -> Option<usize> {
    let budget = budget.checked_sub(value.as_str().map_or(0, str::len) + 8).filter(|_| depth < 64)?;
    match value {
        Value::List(items) => items.iter().try_fold(budget, |left, item| spend(item, depth + 1, left)),
        Value::Map(fields) => {
            fields.iter().try_fold(budget, |left, (key, item)| spend(item, depth + 1, left.checked_sub(key.len())?))
        }
        _ => Some(budget),
    }
}

fn bounded(
    name: &'static str,
    function: impl Fn(&[Value]) -> Option<Value> + Send + Sync + 'static,
) -> (String, ValueFunc) {
    let call = move |arguments: &[Value]| {
        let result = function(arguments).filter(|result| spend(result, 0, LARGEST_VALUE).is_some());
        result.ok_or_else(|| TemplateError::Exec(format!("wrong arguments for {name}, or too large a result")))
    };
    (name.to_owned(), Arc::new(call))
}

pub fn functions() -> FuncMap {
    static ALL: LazyLock<FuncMap> = LazyLock::new(|| {
        let ours = TEXT_FUNCTIONS
            .iter()
            .chain(DATA_FUNCTIONS)
            .map(|(name, function)| bounded(name, |values| function(&Arguments(values))));
        ours.chain(BUILT_IN.map(|name| bounded(name, move |values| call_built_in(name, values)))).collect()
    });
    ALL.clone()
}

pub fn from_json(data: &Json) -> Value {
    gotmpl::to_value(data).unwrap_or(Value::Nil)
}

fn to_json(value: &Value) -> Json {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::Uint(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::String(body) => Json::from(&**body),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(fields) => fields.iter().map(|(key, value)| (&**key, to_json(value))).collect(),
        _ => Json::Null,
    }
}
