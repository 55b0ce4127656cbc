//! Text of which some parts are filled in only on deployment.

use std::borrow::Borrow;
use std::fmt;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};

use super::wording::pattern;

/// An unknown part is spelt `⟦name⟧`. That is plain text to YAML, Helm and the controller's parsers,
/// so what surrounds it is read as usual, and it comes out of them as it went in.
const OPEN: char = '⟦';
const CLOSE: char = '⟧';

/// Go template and Jinja actions; Terraform, shell, envsubst and Kustomize variables; and the tokens
/// that pipelines and secret plugins replace.
pub static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?s)\{\{.*?\}\}|\{%.*?%\}|[$%#]\{[^{}\n]*\}#?|\$[A-Z][A-Z0-9_]+|\$\([A-Za-z_][A-Za-z0-9_.]*\)",
        r"|__[A-Z][A-Z0-9_]*__|@[A-Z][A-Z0-9_]*@|%[A-Z][A-Z0-9_]+%|<path:[^>]*>|^<[A-Za-z_-]+>$"
    ))
});

/// Text that may have unknown parts. To decide anything by it, ask for [`Partial::known`].
#[derive(Clone, Debug)]
pub enum Partial {
    Known(Arc<str>),
    Open(Arc<Open>),
}

#[derive(Debug)]
pub struct Open {
    /// What stands before, between and after the unknown parts.
    literals: Vec<String>,
    spelling: String,
}

impl Partial {
    /// The unknown that a placeholder stands for, named after the first variable in it.
    pub fn unknown(placeholder: &str) -> Self {
        let is_separator = |c: char| !c.is_alphanumeric() && !"._$".contains(c);
        let words: Vec<&str> = placeholder
            .split(is_separator)
            .filter(|word| word.len() > 1)
            .collect();
        let variable = words.iter().find(|word| word.starts_with(['.', '$']));
        let name = variable.or(words.first()).unwrap_or(&"");
        format!("{OPEN}{}{CLOSE}", name.trim_start_matches(['.', '$'])).into()
    }

    /// `template` with an unknown part in place of each placeholder.
    pub fn from_template(template: &str) -> Self {
        let unknown = |placeholder: &Captures<'_>| Self::unknown(&placeholder[0]).to_string();
        Self::from(&*PLACEHOLDER.replace_all(template, unknown))
    }

    pub fn known(&self) -> Option<&str> {
        match self {
            Self::Known(text) => Some(text),
            Self::Open(_) => None,
        }
    }

    pub fn is_known(&self) -> bool {
        self.known().is_some()
    }

    /// Whether it has unknown parts, and nothing else but blanks.
    pub fn is_wholly_unknown(&self) -> bool {
        match self {
            Self::Known(_) => false,
            Self::Open(open) => open.literals.iter().all(|part| part.trim().is_empty()),
        }
    }

    pub fn starts_unknown(&self) -> bool {
        self.as_str().starts_with(OPEN)
    }

    /// Whether filling in the unknown parts can give `text`.
    pub fn could_be(&self, text: &str) -> bool {
        let Self::Open(open) = self else {
            return self == text;
        };
        let [first, middle @ .., last] = open.literals.as_slice() else {
            return self == text;
        };
        let between = text
            .strip_prefix(first.as_str())
            .and_then(|rest| rest.strip_suffix(last.as_str()));
        let Some(mut rest) = between else {
            return false;
        };
        for part in middle {
            let Some((_, after)) = rest.split_once(part.as_str()) else {
                return false;
            };
            rest = after;
        }
        true
    }

    /// The name and the spelling of its unknown part, if it has just one.
    pub fn only_unknown(&self) -> Option<(&str, &str)> {
        let Self::Open(open) = self else { return None };
        let [before, after] = open.literals.as_slice() else {
            return None;
        };
        let spelling = open.spelling.strip_prefix(before)?.strip_suffix(after)?;
        Some((spelling.trim_matches([OPEN, CLOSE]), spelling))
    }

    /// With `*` for each unknown part.
    pub fn as_glob(&self) -> String {
        match self {
            Self::Known(text) => text.to_string(),
            Self::Open(open) => open.literals.join("*"),
        }
    }

    /// As it is shown to people, and passed through parsers.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Known(text) => text,
            Self::Open(open) => &open.spelling,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.as_str().is_empty()
    }
}

/// The same as [`Partial::is_known`], for text that has been through a parser.
pub fn is_known(spelling: &str) -> bool {
    !spelling.contains(OPEN)
}

impl From<&str> for Partial {
    fn from(spelling: &str) -> Self {
        if is_known(spelling) {
            return Self::Known(spelling.into());
        }
        let literals = spelling.split([OPEN, CLOSE]).step_by(2);
        Self::Open(Arc::new(Open {
            literals: literals.map(str::to_owned).collect(),
            spelling: spelling.to_owned(),
        }))
    }
}

impl From<String> for Partial {
    fn from(spelling: String) -> Self {
        spelling.as_str().into()
    }
}

impl Default for Partial {
    fn default() -> Self {
        Self::Known(Arc::default())
    }
}

impl fmt::Display for Partial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Borrow<str> for Partial {
    fn borrow(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq for Partial {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Partial {}

impl PartialEq<str> for Partial {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for Partial {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl std::hash::Hash for Partial {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_literal_parts_limit_what_it_could_be() {
        let name = Partial::from_template("web-{{ .env }}-${REGION}.eu");
        assert_eq!(
            (name.known(), name.as_str()),
            (None, "web-⟦env⟧-⟦REGION⟧.eu")
        );
        assert!(name.could_be("web-prod-west.eu"));
        assert!(!name.could_be("web-prod.eu") && !name.could_be("api-prod-west.eu"));
    }
}
