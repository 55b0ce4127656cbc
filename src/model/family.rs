//! Groups tags as their makers meant them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::text::wording::pattern;

const MOVING: [&str; 18] = [
    "latest",
    "stable",
    "edge",
    "nightly",
    "next",
    "canary",
    "current",
    "lts",
    "alpha",
    "beta",
    "rc",
    "unstable",
    "snapshot",
    "buildcache",
    "cache",
    "build-cache",
    "mainline",
    "debug",
];
/// Alone, each is a moving tag. After a version, it is a variant.
const BASE_IMAGES: [&str; 8] = [
    "alpine",
    "slim",
    "distroless",
    "bookworm",
    "bullseye",
    "trixie",
    "jammy",
    "noble",
];
/// Words that number a series of builds without naming a branch.
const SERIES: [&str; 11] = [
    "build",
    "b",
    "ci",
    "run",
    "nightly",
    "snapshot",
    "latest",
    "v",
    "version",
    "buildcache",
    "cache",
];
const HASH_PREFIXES: [&str; 6] = ["sha", "git", "commit", "rev", "sha1", "hash"];
pub const ARCHITECTURES: [&str; 14] = [
    "amd64", "arm64", "arm64v8", "arm", "armv6", "armv7", "arm32v7", "armhf", "aarch64", "x86",
    "i386", "ppc64le", "s390x", "riscv64",
];
pub const DEFAULT_BRANCHES: [&str; 2] = ["main", "master"];
/// After a version, hash or date most words are flavours; only these are taken for branches.
const TRUNKS: [&str; 3] = ["main", "master", "develop"];
const USUAL_BRANCHES: [&str; 16] = [
    "dev",
    "development",
    "trunk",
    "staging",
    "stage",
    "qa",
    "test",
    "uat",
    "prod",
    "production",
    "feature",
    "feat",
    "fix",
    "bugfix",
    "hotfix",
    "release",
];

/// Branches that hold work on its way to the main one.
const SIDE_BRANCHES: [&str; 19] = [
    "develop",
    "dev",
    "development",
    "staging",
    "stage",
    "qa",
    "test",
    "uat",
    "feature",
    "feat",
    "fix",
    "bugfix",
    "hotfix",
    "chore",
    "pr",
    "merge",
    "revert",
    "renovate",
    "dependabot",
];
/// What a pipeline adds to the tag of a build that has come through it.
const STATUSES: [&str; 10] = [
    "ok", "pass", "passed", "success", "failed", "tested", "verified", "signed", "approved",
    "green",
];

static SIGNATURE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^sha256-[0-9a-f]{64}(?:\.\w+)?$"));
static PULL_REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)^(?:(?:refs-)?(?:pr|mr|pull|pull-request)[-_.]?\d+|\d+-merge)(?:$|[-_.])")
});
static LEADING_STAMP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)^(?:(?<date>v?20\d\d(?:[-_.]\d\d[-_.]\d\d|(?:0\d|1[0-2])[0-3]\d(?:\d{2}|\d{4}|\d{6})?)(?:T[\d.]+Z?)?|1\d{9}(?:\d{3})?)",
        r"|(?<hash>[0-9a-f]{7,64})|(?<version>v\d+(?:\.\d+)*[a-z]{0,5}\d*|\d+(?:\.\d+)+[a-z]{0,5}\d*)|(?<number>\d+))(?:$|[-_.])",
    ))
});
static COUNTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)^(?:v|r|b|rc|build|run)?\d+(?:T\d+)?Z?$"));
static RELEASE_LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)^release[-_]v?\d+\.(?:\d+|x)$"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Branch,
    PullRequest,
    Hash,
    Version,
    Date,
    Number,
    Moving,
    Signature,
    Series,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Family {
    pub name: String,
    pub kind: Kind,
    /// Nothing in the tag is particular to one build, so it gets pushed again and again.
    pub moves: bool,
}

/// A family that the configuration describes.
#[derive(Clone, Debug)]
pub struct CustomFamily {
    pub pattern: Regex,
    /// May use the pattern's groups, as `$1`.
    pub name: String,
    pub is_branch: bool,
}

impl CustomFamily {
    fn of(&self, tag: &str) -> Option<Family> {
        let mut name = String::new();
        self.pattern.captures(tag)?.expand(&self.name, &mut name);
        let is_stamped = tag
            .replacen(&name, "", 1)
            .contains(|c: char| c.is_ascii_digit());
        Some(Family {
            name,
            kind: if self.is_branch {
                Kind::Branch
            } else {
                Kind::Series
            },
            moves: !is_stamped && Family::of(tag, &[]).moves,
        })
    }
}

impl Family {
    fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self {
            name: name.into(),
            kind,
            moves: kind == Kind::Moving,
        }
    }

    /// Whether the tag says where its code came from.
    pub fn names_branch(&self) -> bool {
        matches!(self.kind, Kind::Branch | Kind::PullRequest)
    }

    pub fn of(tag: &str, custom: &[CustomFamily]) -> Self {
        if let Some(family) = custom.iter().find_map(|family| family.of(tag)) {
            return family;
        }
        if SIGNATURE.is_match(tag) {
            return Self::new("signature", Kind::Signature);
        }
        if PULL_REQUEST.is_match(tag) {
            return Self::new("pr", Kind::PullRequest);
        }
        match LEADING_STAMP.captures(tag) {
            Some(stamp) => {
                let kinds = [
                    ("date", Kind::Date),
                    ("hash", Kind::Hash),
                    ("version", Kind::Version),
                ];
                let (name, kind) = kinds
                    .into_iter()
                    .find(|(name, _)| stamp.name(name).is_some())
                    .unwrap_or(("number", Kind::Number));
                Self::stamped(name, kind, &tag[stamp[0].len()..])
            }
            None => Self::worded(tag),
        }
    }

    /// A tag that starts with a version, hash, date or number.
    fn stamped(name: &str, kind: Kind, rest: &str) -> Self {
        let first_word = tokens(rest)
            .find(|(_, token)| !is_hash(token) && !token.starts_with(|c: char| c.is_ascii_digit()));
        let Some((start, word)) = first_word else {
            return Self::new(name, kind);
        };
        let word = word.to_lowercase();
        if TRUNKS.contains(&word.as_str())
            || kind != Kind::Version && USUAL_BRANCHES.contains(&word.as_str())
        {
            return Self::new(stem(&rest[start..]).0, Kind::Branch);
        }
        match word.trim_end_matches(|c: char| c.is_ascii_digit()) {
            _ if kind != Kind::Version => Self::new(name, kind),
            _ if ARCHITECTURES.contains(&word.as_str()) => {
                Self::new(format!("{name}-{word}"), kind)
            }
            flavour if flavour.len() < 2 || HASH_PREFIXES.contains(&flavour) => {
                Self::new(name, kind)
            }
            flavour => Self::new(format!("{name}-{flavour}"), kind),
        }
    }

    fn worded(tag: &str) -> Self {
        if let Some((build, status)) = tag.rsplit_once(['-', '_', '.'])
            && STATUSES.contains(&status)
        {
            let family = Self::of(build, &[]);
            if !family.moves {
                let name = if family.names_branch() {
                    family.name
                } else {
                    format!("{}-{status}", family.name)
                };
                return Self { name, ..family };
            }
        }
        let (name, is_stamped) = stem(tag);
        let lower = name.to_lowercase();
        let is_among = |words: &[&str]| words.contains(&lower.as_str());
        let is_moving = |word: &str| {
            MOVING.contains(&word) || BASE_IMAGES.contains(&word) || ARCHITECTURES.contains(&word)
        };
        match is_stamped {
            true if is_among(&HASH_PREFIXES) => Self::new(name, Kind::Hash),
            true if is_among(&SERIES) => Self::new(name, Kind::Series),
            true => Self::new(name, Kind::Branch),
            false
                if is_among(&MOVING)
                    || is_among(&BASE_IMAGES)
                    || lower.starts_with("latest")
                    || tokens(&lower).all(|(_, word)| is_moving(word)) =>
            {
                Self::new(name, Kind::Moving)
            }
            false if name.len() > 1 && COUNTER.is_match(name) => Self::new(
                name.trim_end_matches(|c: char| c.is_ascii_digit()),
                Kind::Series,
            ),
            false => match lower.trim_end_matches(|c: char| c.is_ascii_digit()) {
                word if word != lower && TRUNKS.contains(&word) => Self::new(word, Kind::Branch),
                _ => Self {
                    moves: true,
                    ..Self::new(name, Kind::Branch)
                },
            },
        }
    }
}

/// The family of tags such as `v1.2.3`. In a policy it stands for releases.
pub const VERSION: &str = "version";

/// Whether the family holds signatures, attestations or build caches, and no images.
pub fn is_artifact(name: &str) -> bool {
    ["signature", "cache", "build-cache"].contains(&name)
        || tokens(name).any(|(_, word)| word == "buildcache")
}

pub fn is_side_branch(name: &str) -> bool {
    tokens(name)
        .next()
        .is_some_and(|(_, word)| SIDE_BRANCHES.contains(&word))
}

/// The words that stand before the branch in names such as `api-main`. Beside a plain `main`, such a
/// name could be a branch of its own, so it then takes a second branch to show a service.
pub fn services<'a>(names: impl Iterator<Item = &'a str> + Clone) -> BTreeSet<String> {
    let has_plain_trunk = names.clone().any(|name| TRUNKS.contains(&name));
    let mut branches: BTreeMap<&str, usize> = BTreeMap::new();
    for (service, branch) in names
        .filter(|name| !is_side_branch(name))
        .filter_map(|name| name.rsplit_once(['-', '_']))
    {
        if TRUNKS.contains(&branch) {
            *branches.entry(service).or_default() += 1;
        }
    }
    branches
        .into_iter()
        .filter(|(_, count)| !has_plain_trunk || *count > 1)
        .map(|(service, _)| service.to_owned())
        .collect()
}

/// The pieces between `-`, `_` and `.`, each with its offset.
pub fn tokens(tag: &str) -> impl Iterator<Item = (usize, &str)> {
    tag.split(['-', '_', '.']).scan(0, |next, token| {
        let start = *next;
        *next += token.len() + 1;
        Some((start, token))
    })
}

pub fn is_hash(token: &str) -> bool {
    let is_hex = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_mixed = token.contains(|c: char| c.is_ascii_digit())
        && token.contains(|c: char| c.is_ascii_alphabetic());
    is_hex(token) && (token.len() >= 7 || token.len() == 6 && is_mixed)
        || token
            .strip_prefix('g')
            .is_some_and(|rest| rest.len() >= 7 && is_hex(rest))
}

/// The tag up to its first hash or date.
pub fn before_hash(tag: &str) -> &str {
    tokens(tag)
        .skip(1)
        .find(|(_, token)| is_hash(token))
        .map_or(tag, |(start, _)| &tag[..start - 1])
}

/// The words that all of a branch's tags share, and whether anything particular to one build followed them.
fn stem(tag: &str) -> (&str, bool) {
    let mut stem = before_hash(tag);
    let mut is_stamped = stem.len() < tag.len();
    while let Some((start, last)) = tokens(stem).skip(1).last() {
        let word = last.to_lowercase();
        let is_counter = COUNTER.is_match(last);
        let is_filler = ARCHITECTURES.contains(&word.as_str())
            || ["latest", "linux", ""].contains(&word.as_str());
        let is_label = is_stamped
            && (HASH_PREFIXES.contains(&word.as_str())
                || ["build", "run", "snapshot"].contains(&word.as_str()));
        let ends_release_line = RELEASE_LINE.is_match(stem) && !tag[stem.len()..].starts_with('.');
        if ends_release_line || !(is_counter || is_filler || is_label) {
            break;
        }
        is_stamped |= is_counter;
        stem = &stem[..start - 1];
    }
    (stem, is_stamped)
}

/// Whether people commonly give a branch this name, or one that starts so.
pub fn is_usual_branch(name: &str) -> bool {
    let is_usual = |word| TRUNKS.contains(&word) || USUAL_BRANCHES.contains(&word);
    is_side_branch(name) || tokens(name).next().is_some_and(|(_, word)| is_usual(word))
}

/// Whether the tag's word can hardly be anything but a branch. In `node-20` or `changeme` it can.
pub fn surely_names_branch(tag: &str) -> bool {
    let family = Family::of(tag, &[]);
    let has_commit = tokens(tag)
        .any(|(_, token)| is_hash(token) && (token.len() == 7 || token.parse::<u64>().is_err()));
    family.names_branch() && (has_commit || is_usual_branch(&family.name))
}

pub fn is_default_branch(name: &str) -> bool {
    DEFAULT_BRANCHES.contains(&name)
}

/// Whether the word names what an image is built on or with, as against a stage on the way to a release.
pub fn is_variant(word: &str) -> bool {
    const OTHERS: [&str; 8] = [
        "debian",
        "ubuntu",
        "ubi",
        "apache",
        "fpm",
        "rootless",
        "cuda",
        "management",
    ];
    BASE_IMAGES.contains(&word) || OTHERS.contains(&word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_fall_into_the_families_their_makers_meant() {
        let signature = format!("sha256-{}.sig", "ab".repeat(32));
        for (name, kind, tags) in [
            (
                "main",
                Kind::Branch,
                "main main-32e4b43 main-412 main412 main-20260820-32e4b43 main-1234567 \
                 main_32e4b43 main-latest",
            ),
            (
                "main",
                Kind::Branch,
                "main-sha-32e4b43 main-32e4b43-arm64 main-2026-08-20T10.00.00-32e4b43 32e4b43-main 1.2.3-main.4",
            ),
            (
                "feature-login",
                Kind::Branch,
                "feature-login feature-login-9f8e7d6 20260820-feature-login-9f8e7d6",
            ),
            (
                "release-1.2",
                Kind::Branch,
                "release-1.2 release-1.2-e7b8295",
            ),
            ("release", Kind::Branch, "release-1.2.3 release-412"),
            ("sha", Kind::Hash, "sha-0a1b2c3 sha-1234567"),
            (
                "hash",
                Kind::Hash,
                "4821907 0123456 c0ffee1 c0ffee1-r1 48219077",
            ),
            (
                "version",
                Kind::Version,
                "1.2 v1 v1.2.3 1.2.3.4 1.2.3-4 v1.2.3-4-g32e4b43",
            ),
            (
                "version-alpine",
                Kind::Version,
                "1.2-alpine 1.2.3-alpine3.19",
            ),
            ("version-arm64", Kind::Version, "1.2.3-arm64"),
            (
                "date",
                Kind::Date,
                "20260820 2026-08-20 2026.08.20 2024-12-17T16.34.22-32e4b43 2026082010 1755684000",
            ),
            ("number", Kind::Number, "87 2024"),
            ("build", Kind::Series, "build-72 build72"),
            ("pr", Kind::PullRequest, "pr-12 pr-12-32e4b43 PR12 12-merge"),
            ("latest", Kind::Moving, "latest latest-arm64"),
            ("signature", Kind::Signature, &signature),
        ] {
            for tag in tags.split(' ') {
                let family = Family::of(tag, &[]);
                assert_eq!((family.name.as_str(), family.kind), (name, kind), "{tag}");
            }
        }
    }

    #[test]
    fn only_tags_without_a_stamp_move() {
        let moving: Vec<_> = [
            "main",
            "main-412",
            "main-latest",
            "latest",
            "nightly-20260820",
        ]
        .into_iter()
        .filter(|tag| Family::of(tag, &[]).moves)
        .collect();
        assert_eq!(moving, ["main", "main-latest", "latest"]);
    }
}
