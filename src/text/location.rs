use std::fmt;
use std::num::NonZeroU32;
use std::sync::Arc;

use super::partial::Partial;

/// A place in a file. Lines and columns count from 1, columns in characters.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub file: Arc<str>,
    pub line: usize,
    /// Narrow, as is the next, since every node of every file holds a place.
    pub column: u32,
    /// Characters to underline; `None` runs to the end of the line.
    pub width: Option<NonZeroU32>,
}

impl Location {
    pub fn line_of(file: &str, line: usize) -> Self {
        Self {
            file: file.into(),
            line,
            column: 1,
            width: None,
        }
    }
}

impl Location {
    /// A value that came from the command line, which has a name but no line.
    pub fn flag(name: &str) -> Self {
        Self::line_of(name, 0)
    }

    pub fn is_in_file(&self) -> bool {
        self.line > 0
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => write!(f, "{}", self.file),
            line => write!(f, "{}:{line}", self.file),
        }
    }
}

/// A value with the place that a person would edit to change it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Located<T = Partial> {
    pub value: T,
    pub at: Location,
}

impl<T> Located<T> {
    pub fn new(value: impl Into<T>, at: &Location) -> Self {
        Self {
            value: value.into(),
            at: at.clone(),
        }
    }

    pub fn map<U>(&self, change: impl FnOnce(&T) -> U) -> Located<U> {
        Located {
            value: change(&self.value),
            at: self.at.clone(),
        }
    }
}
