//! Runs one set's Go templates, within limits.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;

use gotmpl::{MissingKey, Template, Value};

use super::{mutation, sprig};
use crate::model::SetFailure;
use crate::text::yaml::Node;

const MOST_ITERATIONS: u64 = 100_000;

type Compiled = Result<Template, SetFailure>;

pub struct Engine {
    /// False for the older syntax, which only substitutes parameters.
    pub is_go: bool,
    missing_keys_fail: bool,
    /// The template's strings that have actions.
    strings: Vec<String>,
    /// It is filled last, so no other string sees what it changes.
    patch: Option<String>,
    /// By source text and strictness, since every element renders the same few strings.
    compiled: RefCell<HashMap<(String, bool), Compiled>>,
}

fn failure(error: impl ToString) -> SetFailure {
    SetFailure::Template(error.to_string())
}

impl Engine {
    pub fn for_set(spec: &Node) -> Self {
        Self {
            is_go: spec.is_true("goTemplate"),
            missing_keys_fail: spec
                .texts_at("goTemplateOptions")
                .any(|option| option == "missingkey=error"),
            strings: spec
                .get("template")
                .into_iter()
                .flat_map(Node::descendants)
                .filter_map(Node::text)
                .filter(|text| text.contains("{{"))
                .map(str::to_owned)
                .collect(),
            patch: spec.text_at("templatePatch").map(str::to_owned),
            compiled: RefCell::default(),
        }
    }

    fn is_read_beside(&self, source: &str, key: Option<&str>) -> bool {
        let mut others = self
            .strings
            .iter()
            .chain(&self.patch)
            .filter(|other| *other != source);
        let reads = |text: &String| {
            key.is_none_or(|key| {
                text.contains(&format!(".{key}")) || text.contains(&format!("\"{key}\""))
            })
        };
        self.patch.as_deref() != Some(source) && others.any(reads)
    }

    /// With `is_strict`, a missing parameter is an error whatever the set's options say.
    pub fn execute(
        &self,
        source: &str,
        data: &Value,
        is_strict: bool,
    ) -> Result<String, SetFailure> {
        let is_strict = is_strict || self.missing_keys_fail;
        let mut compiled = self.compiled.borrow_mut();
        let template = compiled
            .entry((source.to_owned(), is_strict))
            .or_insert_with(|| {
                compile(
                    &mutation::rewrite(source, &|key| self.is_read_beside(source, key))?,
                    is_strict,
                )
            });
        let mut output = BoundedText(String::new());

        let outcome = template
            .as_ref()
            .map_err(SetFailure::clone)?
            .execute_fmt(&mut output, data)
            .map_err(failure);
        // One that runs into a limit would take as long again for every other element.
        if let Err(cause) = &outcome
            && (output.0.len() > sprig::LARGEST_VALUE || format!("{cause:?}").contains("iteration"))
        {
            *template = Err(cause.clone());
        }
        outcome.map(|()| output.0)
    }
}

fn compile(source: &str, is_strict: bool) -> Compiled {
    let missing = if is_strict {
        MissingKey::Error
    } else {
        MissingKey::Invalid
    };
    Template::new("")
        .funcs(sprig::functions())
        .missing_key(missing)
        .max_range_iters(MOST_ITERATIONS)
        .parse(source)
        .map_err(failure)
}

struct BoundedText(String);

impl fmt::Write for BoundedText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > sprig::LARGEST_VALUE {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}
