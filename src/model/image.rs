//! An image reference, as the controller's two parsers read it.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::text::partial;
use crate::text::wording::pattern;

pub type Tag = Arc<str>;

const DOCKER_HUB: &str = "docker.io";
const LONGEST_NAME: usize = 255;

static HOST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)^(?:[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*|\[[0-9a-f:]+\])(?::[0-9]+)?$",
    )
});
static PATH_SEGMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$"));
static DIGEST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^sha(?:256:[0-9a-f]{64}|384:[0-9a-f]{96}|512:[0-9a-f]{128})$"));

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Image {
    /// Empty where Docker Hub is implied.
    pub registry: String,
    pub name: String,
    /// In an image list this is a constraint, never the running tag.
    pub tag: Option<String>,
    pub digest: Option<String>,
}

/// Where an image's tags are kept. Both parts are safe to put in a URL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PackageName {
    pub host: String,
    pub path: String,
}

/// A reference's parts just as they are written, whether or not it is valid.
#[derive(Debug, Clone, Copy)]
pub struct Reference<'a> {
    pub name: &'a str,
    pub tag: Option<&'a str>,
    pub digest: Option<&'a str>,
}

impl<'a> Reference<'a> {
    pub fn split(text: &'a str) -> Self {
        let (named, digest) = text
            .split_once('@')
            .map_or((text, None), |(named, digest)| (named, Some(digest)));
        let with_tag = named.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
        Self {
            name: with_tag.map_or(named, |(name, _)| name),
            tag: with_tag.map(|(_, tag)| tag),
            digest,
        }
    }
}

pub fn is_tag(text: &str) -> bool {
    (1..=128).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

pub fn is_digest(text: &str) -> bool {
    DIGEST.is_match(text)
}

pub fn names_host(segment: &str) -> bool {
    segment == "localhost" || segment.contains(|c: char| c == '.' || c == ':' || c.is_uppercase())
}

fn is_docker_hub(host: &str) -> bool {
    [
        DOCKER_HUB,
        "index.docker.io",
        "registry-1.docker.io",
        "registry.hub.docker.com",
    ]
    .contains(&host)
}

fn split_optional(text: &str, separator: char) -> (&str, Option<String>) {
    text.split_once(separator)
        .map_or((text, None), |(before, after)| {
            (before, Some(after.to_owned()))
        })
}

impl Image {
    pub fn parse(reference: &str) -> Self {
        Self::strict(reference).unwrap_or_else(|| Self::lenient(reference))
    }

    /// A valid Docker reference, normalised.
    pub fn strict(reference: &str) -> Option<Self> {
        let (named, digest) = split_optional(reference, '@');
        let (host, rest) = named
            .split_once('/')
            .filter(|(first, _)| names_host(first))
            .unwrap_or(("", named));
        let (path, tag) = split_optional(rest, ':');
        let is_valid = (host.is_empty() || HOST.is_match(host))
            && is_path(path)
            && tag.as_deref().is_none_or(is_tag)
            && digest.as_deref().is_none_or(is_digest);
        let name = path
            .strip_prefix("library/")
            .filter(|_| is_docker_hub(host))
            .unwrap_or(path);
        let registry = if host == "index.docker.io" { "" } else { host };
        is_valid.then(|| Self {
            registry: registry.to_owned(),
            name: name.to_owned(),
            tag,
            digest,
        })
    }

    /// The controller's fallback, which takes ranges and normalises nothing.
    fn lenient(reference: &str) -> Self {
        let (registry, rest) = reference
            .split_once('/')
            .filter(|(first, _)| first.contains('.'))
            .unwrap_or(("", reference));
        let (named, digest) = split_optional(rest, '@');
        let (name, tag) = split_optional(named, ':');
        Self {
            registry: registry.to_owned(),
            name: name.to_owned(),
            tag,
            digest,
        }
    }

    /// Registry and name, which must equal the running image's.
    pub fn identity(&self) -> String {
        if self.registry.is_empty() {
            self.name.clone()
        } else {
            format!("{}/{}", self.registry, self.name)
        }
    }

    pub fn is_known(&self) -> bool {
        partial::is_known(&self.registry) && partial::is_known(&self.name)
    }

    /// `None` if this is no valid reference.
    pub fn package(&self) -> Option<PackageName> {
        if !is_path(&self.name) || !(self.registry.is_empty() || HOST.is_match(&self.registry)) {
            return None;
        }
        let host = match self.registry.to_lowercase().as_str() {
            host if host.is_empty() || is_docker_hub(host) => DOCKER_HUB.to_owned(),
            host => host.to_owned(),
        };
        let is_official = host == DOCKER_HUB && !self.name.contains('/');
        Some(PackageName {
            path: if is_official {
                format!("library/{}", self.name)
            } else {
                self.name.clone()
            },
            host,
        })
    }
}

fn is_path(path: &str) -> bool {
    path.len() <= LONGEST_NAME
        && path
            .split('/')
            .all(|segment| PATH_SEGMENT.is_match(segment))
}

impl PackageName {
    pub fn is_docker_hub(&self) -> bool {
        self.host == DOCKER_HUB
    }

    /// `owner/name`. Where no build names its source, a package on GHCR is taken to have its repository's name.
    pub fn usual_repository(&self) -> Option<String> {
        self.is_ghcr()
            .then(|| self.path.split('/').take(2).collect::<Vec<_>>().join("/"))
    }

    pub fn is_ghcr(&self) -> bool {
        self.host == "ghcr.io"
    }
}

impl std::fmt::Display for PackageName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.host, self.path)
    }
}
