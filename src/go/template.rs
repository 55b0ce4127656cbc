//! Go's `text/template` with no added functions, as the controller uses it for branches and commit messages.

use gotmpl::{MissingKey, Template, Value};

const MOST_ITERATIONS: u64 = 1_000;

/// Each in the engine's words.
#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    Parse(String),
    Execute(String),
}

/// `data` stands for a struct, so a field that it lacks is an error.
pub fn fault(source: &str, data: &serde_json::Value) -> Option<Fault> {
    let template = match Template::new("")
        .missing_key(MissingKey::Error)
        .max_range_iters(MOST_ITERATIONS)
        .parse(source)
    {
        Ok(template) => template,
        Err(error) => return Some(Fault::Parse(error.to_string())),
    };
    let data: Value = gotmpl::to_value(data).ok()?;
    template
        .execute_fmt(&mut Discard, &data)
        .err()
        .map(|error| Fault::Execute(error.to_string()))
}

struct Discard;

impl std::fmt::Write for Discard {
    fn write_str(&mut self, _: &str) -> std::fmt::Result {
        Ok(())
    }
}
