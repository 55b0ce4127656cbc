//! Places in files, and the lines that stand there.

use std::collections::HashMap;
use std::fmt;
use std::num::NonZeroU32;
use std::sync::{Arc, OnceLock};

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

/// The text of the files that findings point into, by line.
#[derive(Clone, Debug, Default)]
pub struct FileTexts(HashMap<Arc<str>, FileText>);

#[derive(Clone, Debug)]
struct FileText {
    whole: Arc<str>,
    line_starts: OnceLock<Vec<usize>>,
}

impl FileTexts {
    pub fn insert(&mut self, file: Arc<str>, whole: Arc<str>) {
        let line_starts = OnceLock::new();
        self.0.insert(file, FileText { whole, line_starts });
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(file, text)| (&**file, &*text.whole))
    }

    pub fn get(&self, file: &str) -> Option<&str> {
        self.0.get(file).map(|text| &*text.whole)
    }

    pub fn line(&self, file: &str, number: usize) -> Option<&str> {
        let FileText { whole, line_starts } = self.0.get(file)?;
        let starts = line_starts.get_or_init(|| {
            let after_breaks = whole.match_indices('\n').map(|(end, _)| end + 1);
            std::iter::once(0).chain(after_breaks).collect()
        });
        let start = *starts.get(number.checked_sub(1)?)?;
        whole[start..].lines().next()
    }
}
