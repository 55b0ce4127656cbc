//! Go's `regexp`, by translating its syntax for the `regex` crate.

mod class;
mod sample;
mod translate;

use std::sync::{Arc, OnceLock};

use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind};
pub use sample::ANY_WORD;

const NESTING_LIMIT: u32 = 250;
const COMPILED_SIZE_LIMIT: usize = 64 << 20;

#[derive(Clone, Debug)]
pub struct Regexp {
    translated: Arc<str>,
    /// Compiled on first use, since checking settings alone never needs it.
    compiled: Arc<OnceLock<Option<Regex>>>,
}

impl Regexp {
    /// The error says why Go refuses the pattern.
    pub fn new(pattern: &str) -> Result<Self, &'static str> {
        Ok(Self {
            translated: translate::translate(pattern)?.into(),
            compiled: Arc::default(),
        })
    }

    /// `None` for a pattern that Go accepts but that is too large to run here.
    pub fn compiled(&self) -> Option<&Regex> {
        let build = || {
            RegexBuilder::new(&self.translated)
                .nest_limit(NESTING_LIMIT)
                .size_limit(COMPILED_SIZE_LIMIT)
                .build()
        };
        self.compiled.get_or_init(|| build().ok()).as_ref()
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.compiled().is_some_and(|regex| regex.is_match(text))
    }

    /// Texts that it matches, with [`ANY_WORD`] where it takes any word.
    pub fn samples(&self) -> Vec<String> {
        regex_syntax::parse(&self.translated)
            .map_or_else(|_| Vec::new(), |tree| sample::samples(&tree))
    }

    /// Whether every match would hold whitespace, which no tag does.
    pub fn needs_whitespace(&self) -> bool {
        regex_syntax::parse(&self.translated).is_ok_and(|tree| needs_whitespace(&tree))
    }
}

fn needs_whitespace(tree: &Hir) -> bool {
    match tree.kind() {
        HirKind::Literal(literal) => {
            String::from_utf8_lossy(&literal.0).contains(char::is_whitespace)
        }
        HirKind::Class(Class::Unicode(class)) => class
            .iter()
            .all(|range| (range.start()..=range.end()).all(char::is_whitespace)),
        HirKind::Repetition(repetition) => repetition.min > 0 && needs_whitespace(&repetition.sub),
        HirKind::Capture(group) => needs_whitespace(&group.sub),
        HirKind::Concat(parts) => parts.iter().any(needs_whitespace),
        HirKind::Alternation(choices) => choices.iter().all(needs_whitespace),
        _ => false,
    }
}
