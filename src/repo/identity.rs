//! Whether a URL and a revision in a manifest mean the repository that we are reading.

#[derive(Clone, Debug, Default)]
pub struct Identity {
    /// Each as `owner/name`.
    names: Vec<String>,
    /// The branches that the files here stand for, besides the usual default ones.
    branches: Vec<String>,
}

impl Identity {
    pub fn new(urls: &[String], branches: Vec<String>) -> Self {
        Self {
            names: Vec::new(),
            branches,
        }
        .with_urls(urls)
    }

    pub fn with_urls(mut self, urls: &[String]) -> Self {
        self.names
            .extend(urls.iter().filter_map(|url| name_in(url)));
        self
    }

    /// With no remote to compare, any URL may be ours, and callers go by whether the path exists.
    pub fn is_url(&self, url: &str) -> bool {
        self.names.is_empty() || name_in(url).is_some_and(|name| self.names.contains(&name))
    }

    /// Whether that account holds this repository. `None` without a remote.
    pub fn is_owner(&self, account: &str) -> Option<bool> {
        self.has_remote()
            .then(|| self.owners().any(|owner| owner == account))
    }

    /// The accounts that hold this repository, under each of its names.
    pub fn owners(&self) -> impl Iterator<Item = &str> + Clone {
        self.names.iter().filter_map(|name| name.split('/').next())
    }

    /// A URL that [`Self::is_url`] holds for.
    pub fn url(&self) -> String {
        format!(
            "https://github.com/{}",
            self.names.first().map_or("", String::as_str)
        )
    }

    pub fn has_remote(&self) -> bool {
        !self.names.is_empty()
    }

    /// Whether the files here show what that revision holds.
    pub fn is_revision(&self, revision: &str) -> bool {
        let branch = revision.trim_start_matches("refs/heads/");
        ["", "HEAD", "main", "master"].contains(&branch)
            || self.branches.iter().any(|known| known == branch)
    }
}

/// Equal for the URLs of one repository.
pub fn repository_name(url: &str) -> String {
    name_in(url).unwrap_or_else(|| url.to_owned())
}

/// `owner/name`, without the host, which SSH aliases and mirrors change. `None` for a local path.
fn name_in(url: &str) -> Option<String> {
    let url = url.trim().trim_end_matches('/').to_lowercase();
    let is_host = |word: &str| word.contains('.') && !word.starts_with('.');
    let (_host, path) = match url.split_once("://") {
        Some(("file", _)) => return None,
        Some((_, rest)) => rest.split_once('/')?,
        None if url.contains(':') => url.split_once(':')?,
        None => url.split_once('/').filter(|(host, _)| is_host(host))?,
    };
    Some(
        path.trim_start_matches('/')
            .trim_end_matches(".git")
            .to_owned(),
    )
}
