use serde::Serialize;

use crate::text::Location;

/// Both are null for a default, and for a setting that came from a flag.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FileLine<'a> {
    file: Option<&'a str>,
    line: Option<usize>,
}

impl<'a> FileLine<'a> {
    pub fn of(at: Option<&'a Location>) -> Self {
        let at = at.filter(|at| at.is_in_file());
        Self {
            file: at.map(|at| &*at.file),
            line: at.map(|at| at.line),
        }
    }
}
