//! How what runs stands with what should.

/// Worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Blocked,
    Stalled,
    Unknown,
    Pending,
    UpToDate,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Blocked => "blocked",
            Self::Stalled => "stalled",
            Self::Unknown => "unknown",
            Self::Pending => "pending",
            Self::UpToDate => "up-to-date",
        }
    }
}
