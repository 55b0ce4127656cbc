//! How what runs stands with what should.

/// Worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Failing,
    Blocked,
    NotSynced,
    Stalled,
    Unknown,
    Frozen,
    Pending,
    UpToDate,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Failing => "failing",
            Self::Blocked => "blocked",
            Self::NotSynced => "not-synced",
            Self::Stalled => "stalled",
            Self::Unknown => "unknown",
            Self::Frozen => "frozen",
            Self::Pending => "pending",
            Self::UpToDate => "up-to-date",
        }
    }
}

/// One image's standing, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Health {
    Wrong,
    AtRisk,
    Unknown,
    Sound,
    Skipped,
}
