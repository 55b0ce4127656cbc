//! Tokens from the environment, which do not print.

use std::fmt;

/// A token or password that never prints itself.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn from_variable(name: &str) -> Option<Self> {
        variable(name).map(Self)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Servers may quote a request back in an error.
    pub fn removed_from(&self, text: &str) -> String {
        if self.0.is_empty() {
            text.to_owned()
        } else {
            text.replace(&self.0, "***")
        }
    }

    pub fn basic(&self, user: &str) -> Self {
        use base64::Engine;
        Self(base64::engine::general_purpose::STANDARD.encode(format!("{user}:{}", self.0)))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("***")
    }
}

/// A variable that is set and not empty. Actions sets empty ones for inputs left out.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?.trim().to_owned();
    (!value.is_empty()).then_some(value)
}
