#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Strategy {
    Semver,
    NewestBuild,
    Alphabetical,
    Digest,
}

impl Strategy {
    pub const ALL: [Self; 4] = [
        Self::Semver,
        Self::NewestBuild,
        Self::Alphabetical,
        Self::Digest,
    ];

    /// `None` for a name that the controller does not know, and replaces with semver.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let is_named =
            |strategy: &Self| strategy.name() == name || strategy.old_name() == Some(&name);
        Self::ALL.into_iter().find(is_named)
    }

    /// The same, for a release that may know only the old names. It mirrors `ParseUpdateStrategy` in
    /// Image Updater v0.12.2's pkg/image/options.go.
    pub fn named_for(name: &str, knows_new_names: bool) -> Option<Self> {
        Self::named(name).filter(|strategy| {
            name.eq_ignore_ascii_case(strategy.name_for(false)) || knows_new_names
        })
    }

    pub fn name_for(self, knows_new_names: bool) -> &'static str {
        self.old_name()
            .filter(|_| !knows_new_names)
            .unwrap_or(self.name())
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Semver => "semver",
            Self::NewestBuild => "newest-build",
            Self::Alphabetical => "alphabetical",
            Self::Digest => "digest",
        }
    }

    pub fn old_name(self) -> Option<&'static str> {
        match self {
            Self::NewestBuild => Some("latest"),
            Self::Alphabetical => Some("name"),
            Self::Semver | Self::Digest => None,
        }
    }

    /// Whether any tag at all can win, so that only a filter keeps strays out.
    pub fn ranks_every_tag(self) -> bool {
        matches!(self, Self::NewestBuild | Self::Alphabetical)
    }

    /// Whether it looks at what a tag points at, and not only at its name.
    pub fn reads_builds(self) -> bool {
        matches!(self, Self::NewestBuild | Self::Digest)
    }
}
