//! A remedy as a change to one YAML field.

use crate::text::Location;
use crate::text::wording::{code, series};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Edit {
    /// Sets `key` in the map that holds the field at `beside`.
    Set {
        beside: Location,
        key: String,
        value: NewValue,
    },
    Replace {
        at: Location,
        value: String,
    },
    Rename {
        at: Location,
        key: String,
    },
    /// Adds a JSON patch for one Application to the `patches` of the kustomization that `at` is in.
    AddPatch {
        at: Location,
        application: String,
        operations: String,
    },
    /// Several that belong together, in the file of the first.
    All(Box<Edit>, Vec<Edit>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum NewValue {
    Text(String),
    /// Text for a template, which may replace text with actions in it.
    Template(String),
    Flag(bool),
    List(Vec<String>),
    Block(Vec<(&'static str, NewValue)>),
}

impl Edit {
    pub fn at(&self) -> &Location {
        match self {
            Self::Set { beside: at, .. }
            | Self::Replace { at, .. }
            | Self::Rename { at, .. }
            | Self::AddPatch { at, .. } => at,
            Self::All(first, _) => first.at(),
        }
    }

    pub fn all(edits: Vec<Self>) -> Option<Self> {
        let (first, rest) = edits.split_first()?;
        let is_one_file = rest.iter().all(|edit| edit.at().file == first.at().file);
        is_one_file.then(|| Self::All(Box::new(first.clone()), rest.to_vec()))
    }

    /// For a person who makes an edit of a template or an overlay by hand.
    pub fn instruction(&self) -> String {
        let step = |part: &Self| match part {
            Self::Set {
                beside,
                key,
                value: NewValue::Template(text),
            } => Some(format!(
                "set {} at {}",
                code(format!("{key}: '{text}'")),
                code(beside)
            )),
            Self::AddPatch {
                at,
                application,
                operations,
            } => Some(format!(
                "add {} to `patches` in {}, with the name as it is before any `namePrefix` or \
                 `nameSuffix`",
                code(Self::patch(application, operations)),
                code(&at.file)
            )),
            _ => None,
        };
        series(self.parts().into_iter().filter_map(step), "and")
    }

    /// One item of `patches`, in YAML's flow style.
    pub fn patch(application: &str, operations: &str) -> String {
        format!(
            "{{target: {{kind: Application, name: {application}}}, patch: '{}'}}",
            operations.replace('\'', "''")
        )
    }

    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::All(first, rest) => std::iter::once(&**first)
                .chain(rest)
                .flat_map(Self::parts)
                .collect(),
            single => vec![single],
        }
    }
}
