//! Why a file was not read, or a source not rendered.

use std::fmt;

use crate::text::Located;
use crate::text::wording::code;
use crate::text::yaml::SyntaxFault;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FileFailure {
    Missing,
    /// It is a link that leads out of the repository.
    Outside,
    TooLarge {
        limit_mib: u64,
    },
    Syntax(SyntaxFault),
    /// In the system's words.
    Io(String),
}

/// A file that could not be read or parsed, with the line at fault.
pub type Unreadable = Located<FileFailure>;

/// Files that a manifest names, and that are not at hand.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Absence {
    Repository(String),
    Revision(String),
    Submodule(String),
    /// A repository that `fetch` names, with what git said.
    Unfetched {
        url: String,
        said: String,
    },
}

impl From<Unreadable> for RenderFailure {
    fn from(file: Unreadable) -> Self {
        Self::File(Box::new(file))
    }
}

impl RenderFailure {
    /// Another machine, or another try, could have rendered it.
    pub fn is_accident(&self) -> bool {
        self.is_past_limit()
            || matches!(
                self,
                Self::NotInstalled(_)
                    | Self::CouldNotStart { .. }
                    | Self::Died(_)
                    | Self::Scratch(_)
            )
            || matches!(self, Self::File(file) if matches!(file.value, FileFailure::Io(_) | FileFailure::TooLarge { .. }))
    }

    /// Argo CD would fail on the source too.
    pub fn is_refusal(&self) -> bool {
        match self {
            Self::File(file) => matches!(file.value, FileFailure::Syntax(_) | FileFailure::Missing),
            _ => matches!(
                self,
                Self::Failed { .. }
                    | Self::InvalidOutput(_)
                    | Self::SeveralTypes
                    | Self::MissingValuesFile(_)
                    | Self::NoSuchSource(_)
            ),
        }
    }

    pub fn is_past_limit(&self) -> bool {
        matches!(
            self,
            Self::TimedOut { .. } | Self::TooMuchMemory { .. } | Self::TooMuchOutput { .. }
        )
    }
}

/// Why a chart or an overlay was not rendered.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RenderFailure {
    NotInstalled(&'static str),
    CouldNotStart {
        program: &'static str,
        cause: String,
    },
    TimedOut {
        program: &'static str,
        seconds: u64,
    },
    TooMuchOutput {
        program: &'static str,
        limit_mib: u64,
    },
    Failed {
        program: &'static str,
        said: String,
    },
    TooMuchMemory {
        program: &'static str,
        limit_mib: u64,
    },
    Absent(Absence),
    InvalidOutput(SyntaxFault),
    File(Box<Unreadable>),
    /// The program was killed, or crashed.
    Died(&'static str),
    /// The copy to render could not be made, in the system's words.
    Scratch(String),
    /// The source has blocks of two types, which Argo CD refuses.
    SeveralTypes,
    MissingValuesFile(String),
    NeedsDownload(String),
    MissingDependency(String),
    Plugin,
    /// It has a part that is not rendered here: jsonnet, or a kustomization's `helmCharts`.
    Unsupported(&'static str),
    /// Nothing of the source's type is in this folder.
    NoSuchSource(String),
    Templated,
    NestedTooDeeply,
}

impl fmt::Display for FileFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: String = match self {
            Self::Missing => "it does not exist".into(),
            Self::Outside => "it is a link that leads out of the repository".into(),
            Self::TooLarge { limit_mib } => format!("it is larger than {limit_mib} MiB"),
            Self::Syntax(fault) => format!("its syntax is invalid ({})", code(fault)),
            Self::Io(words) => words.clone(),
        };
        f.write_str(&words)
    }
}

impl fmt::Display for RenderFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: String = match self {
            Self::NotInstalled(program) => format!("`{program}` is not installed"),
            Self::CouldNotStart { program, cause } => {
                format!("`{program}` could not start: {cause}")
            }
            Self::TimedOut { program, seconds } => {
                format!("`{program}` took more than {seconds} s")
            }
            Self::TooMuchOutput { program, limit_mib } => {
                format!("`{program}` printed more than {limit_mib} MiB")
            }
            Self::Failed { program, said } => {
                format!("`{program}` failed with {}", code(said))
            }
            Self::InvalidOutput(fault) => {
                format!("its output is not valid YAML ({})", code(fault))
            }
            Self::File(unreadable) => format!(
                "{} was not read, because {}",
                code(&unreadable.at),
                unreadable.value
            ),
            Self::Died(program) => format!("`{program}` crashed or was killed"),
            Self::Scratch(words) => {
                format!("its copy in the temporary folder failed ({})", code(words))
            }
            Self::SeveralTypes => {
                "its source has blocks of two types, which Argo CD refuses".into()
            }
            Self::MissingDependency(name) => format!(
                "its dependency {} is fetched only if `fetch` names it, or with `--allow-remote`",
                code(name)
            ),
            Self::Plugin => "a plugin renders it".into(),
            Self::Unsupported(what) => format!("it uses {what}"),
            Self::NoSuchSource(path) => {
                format!("{} is missing, or holds nothing to render", code(path))
            }
            Self::Templated => "part of its source is filled in only on deployment".into(),
            Self::TooMuchMemory { program, limit_mib } => {
                format!("`{program}` needed more than {limit_mib} MiB of memory")
            }
            Self::Absent(what) => format!("it reads {what}"),
            Self::MissingValuesFile(path) => {
                format!("its values file {} is not in this repository", code(path))
            }

            Self::NeedsDownload(url) => format!(
                "it needs {}, which is fetched only if `fetch` names it, or with `--allow-remote`",
                code(url)
            ),
            Self::NestedTooDeeply => "charts are nested too deeply".into(),
        };
        f.write_str(&words)
    }
}

/// What is missing, and in brackets how to supply it.
impl fmt::Display for Absence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: String = match self {
            Self::Repository(url) => format!(
                "{} (pass its checkout as `--source URL=DIR`; if it is this repository, add it to \
             `repository-urls`)",
                code(url)
            ),
            Self::Revision(name) => format!(
                "the revision {}, which the clone lacks (fetch it, as with `fetch-depth: 0`)",
                code(name)
            ),
            Self::Unfetched { url, said } => {
                format!("{}, which could not be fetched ({})", code(url), code(said))
            }
            Self::Submodule(path) => format!(
                "the submodule {}, which is not checked out (run `git submodule update --init`, or \
             set `submodules: true`)",
                code(path)
            ),
        };
        f.write_str(&words)
    }
}
