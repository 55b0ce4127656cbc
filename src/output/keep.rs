//! `keep`: a row a package for people, and lists for the actions that delete.

use std::io::{self, Write};

use itertools::Itertools;
use serde::{Serialize, Serializer};

use super::blocks::{Block, Cell, Row, Table};
use super::{escape, gap};
use crate::model::{Analysis, KeepReason, KeptVersion, PackageSummary, Retention, Tag};
use crate::text::gather;
use crate::text::wording::{code, count};

const SCHEMA: u32 = 1;

pub fn blocks(analysis: &Analysis) -> Vec<Block<'_>> {
    let row = |(package, retention): (&PackageSummary, &Retention)| {
        let by_first_reason = retention
            .kept
            .iter()
            .filter_map(|version| version.reasons.first())
            .sorted()
            .dedup_by_with_count(|a, b| kind(a) == kind(b));
        Row::from(vec![
            Cell::literal(&package.name),
            Cell::prose(retention.kept.len()),
            Cell::prose(retention.rest().count()),
            Cell::prose(format!(
                "{}, then {}",
                package.requests, retention.requests_after
            )),
            Cell::prose(
                by_first_reason
                    .map(|(number, reason)| format!("{number} {}", kind(reason)))
                    .join(", "),
            ),
        ])
    };
    let rest = retentions(analysis)
        .map(|(_, retention)| retention.rest().count())
        .sum();
    vec![
        Block::Table(Table {
            columns: &[
                "Package",
                "Keep",
                "Can go",
                "Requests a round",
                "Kept because",
            ],
            rows: retentions(analysis).map(row).collect(),
        }),
        Block::Notes(vec![
            "Only this repository, and any `--source` or `--running`, was looked at. Another \
             repository or cluster may run more."
                .to_owned(),
        ]),
        Block::Closing(format!(
            "{} can go, and nothing was deleted. `--format digests` gives the list to keep.",
            count(rest, "version")
        )),
    ]
}

/// For the report, where a package's list may be unknown.
pub fn overview(analysis: &Analysis) -> Table {
    let row = |package: &PackageSummary| {
        Row::from(vec![
            Cell::literal(&package.name),
            Cell::prose(
                package
                    .versions
                    .map_or("-".to_owned(), |versions| versions.to_string()),
            ),
            Cell::prose(
                package
                    .retention
                    .as_ref()
                    .map_or("not known".to_owned(), |retention| {
                        retention.rest().count().to_string()
                    }),
            ),
            Cell::prose(package.requests),
        ])
    };
    Table {
        columns: &[
            "Package",
            "Versions",
            "Could go",
            "Controller's requests a round",
        ],
        rows: analysis.packages.iter().map(row).collect(),
    }
}

/// Why there is no list, each cause once.
pub fn doubts(analysis: &Analysis) -> Vec<String> {
    let named = analysis.packages.iter().filter_map(|package| {
        Some((
            package.name.to_string(),
            gap::words(package.retention.as_ref().err()?),
        ))
    });
    gather(named, |(_, cause)| cause.clone())
        .iter()
        .map(|group| super::unknowns::once(group))
        .collect()
}

fn retentions(analysis: &Analysis) -> impl Iterator<Item = (&PackageSummary, &Retention)> {
    analysis
        .packages
        .iter()
        .filter_map(|package| Some((package, package.retention.as_ref().ok()?)))
}

fn kept_digests(analysis: &Analysis) -> impl Iterator<Item = &str> {
    retentions(analysis)
        .flat_map(|(_, retention)| &retention.kept)
        .map(|version| version.digest.as_str())
        .unique()
}

pub fn digests(analysis: &Analysis) -> String {
    kept_digests(analysis).join(",")
}

pub fn regex(analysis: &Analysis) -> String {
    format!("^({})$", kept_digests(analysis).join("|"))
}

fn kind(reason: &KeepReason) -> &'static str {
    match reason {
        KeepReason::Current(_) => "current",
        KeepReason::Running => "running",
        KeepReason::Picked(_) => "picked",
        KeepReason::Pinned(_) => "pinned",
        KeepReason::SavedAsGood => "saved as good",
        KeepReason::Rollback(_) => "for rollback",
        KeepReason::Named(_) => "named in a file",
        KeepReason::PartOf(_) => "in a kept index",
        KeepReason::AttachedTo(_) => "signing a kept version",
    }
}

fn in_full(reason: &KeepReason) -> String {
    match reason {
        KeepReason::Current(name)
        | KeepReason::Picked(name)
        | KeepReason::Pinned(name)
        | KeepReason::Rollback(name) => format!("{} in {}", kind(reason), code(name)),
        KeepReason::Running | KeepReason::SavedAsGood => kind(reason).to_owned(),
        KeepReason::Named(file) => format!("named in {}", code(file)),
        KeepReason::PartOf(digest) => format!("part of {digest}"),
        KeepReason::AttachedTo(digest) => format!("signs or describes {digest}"),
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Document<'a> {
    schema: u32,
    #[serde(serialize_with = "packages_one_by_one")]
    #[cfg_attr(test, schemars(with = "Vec<Package>"))]
    packages: &'a Analysis,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Package<'a> {
    image: String,
    keep: Vec<Kept<'a>>,
    rest: Vec<Rest<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Kept<'a> {
    digest: &'a str,
    tags: &'a [Tag],
    reasons: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Rest<'a> {
    id: Option<u64>,
    digest: &'a str,
    tags: &'a [Tag],
}

pub fn json(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    escape::json(
        &Document {
            schema: SCHEMA,
            packages: analysis,
        },
        out,
    )
}

/// So that all versions of all packages are never held twice.
fn packages_one_by_one<'a, S: Serializer>(
    analysis: &&'a Analysis,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let kept = |version: &'a KeptVersion| Kept {
        digest: &version.digest,
        tags: &version.tags,
        reasons: version.reasons.iter().map(in_full).collect(),
    };
    let package = |(package, retention): (&PackageSummary, &'a Retention)| Package {
        image: package.name.to_string(),
        keep: retention.kept.iter().map(kept).collect(),
        rest: retention
            .rest()
            .map(|version| Rest {
                id: version.id,
                digest: &version.digest,
                tags: &version.tags,
            })
            .collect(),
    };
    serializer.collect_seq(retentions(analysis).map(package))
}
