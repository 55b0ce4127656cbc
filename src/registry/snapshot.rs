//! A versioned record of what registries held. Every released format must stay readable; see
//! `tests/data/formats`.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, anyhow, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::package::{Contents, Package};
use super::pager::Pager;
use super::provenance::OriginFacts;
use crate::model::{Build, PackageName, Push, PushTimesFailure, Pushes, RegistryFailure, Tag};
use crate::text::encoding;
use crate::text::wording::code;

const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Snapshot {
    format: u32,
    pub taken: Timestamp,
    pub packages: BTreeMap<String, Recorded>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recorded {
    /// Why the tags could not be listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<RecordedFailure>,
    pub tags: Vec<Tag>,
    pub versions: Option<Vec<Push>>,
    /// Why versions are absent or stop short of the oldest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub versions_failure: Option<String>,
    pub builds: BTreeMap<Tag, Build>,
    #[serde(skip_serializing_if = "OriginFacts::is_empty")]
    pub origins: OriginFacts,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub failures: BTreeMap<Tag, RecordedFailure>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RecordedFailure {
    pub reason: String,
    /// The registry said that it does not have it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub missing: bool,
}

impl From<RecordedFailure> for RegistryFailure {
    fn from(recorded: RecordedFailure) -> Self {
        Self::Recorded {
            words: recorded.reason,
            is_missing: recorded.missing,
        }
    }
}

impl Snapshot {
    pub fn new(taken: Timestamp, packages: BTreeMap<String, Recorded>) -> Self {
        Self {
            format: FORMAT,
            taken,
            packages,
        }
    }

    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let text = encoding::text(bytes);
        let invalid = |error: serde_json::Error| {
            anyhow!(
                "{name}:{}: not a snapshot ({}). Record one with `would-deploy snapshot --output \
                 FILE`.",
                error.line(),
                code(&error)
            )
        };
        match serde_json::from_str::<Header>(&text)
            .map_err(invalid)?
            .format
        {
            FORMAT => serde_json::from_str(&text).map_err(invalid),
            other => bail!(
                "{name} is a snapshot of format {other}, and this release reads format {FORMAT}. \
                 Upgrade would-deploy."
            ),
        }
    }

    pub fn open(&self, name: &PackageName) -> Result<Package, RegistryFailure> {
        let Some(recorded) = self.packages.get(&name.to_string()).cloned() else {
            return Err(RegistryFailure::PackageNotRecorded(name.clone()));
        };
        if let Some(failure) = recorded.failure {
            return Err(failure.into());
        }
        let pager = match (recorded.versions, recorded.versions_failure) {
            (Some(pushes), failure) => Ok(Pager::fixed(Pushes::new(pushes, failure.is_none()))),
            (None, Some(words)) => Err(PushTimesFailure::Recorded(words)),
            (None, None) => Err(PushTimesFailure::NotRecorded),
        };
        let failures = recorded
            .failures
            .into_iter()
            .map(|(tag, failure)| (tag, Err(failure.into())));
        let builds = recorded
            .builds
            .into_iter()
            .map(|(tag, build)| (tag, Ok(build)));
        Ok(Package {
            name: name.clone(),
            tags: recorded.tags.into(),
            is_metered: false,
            pager,
            origins: RefCell::new(recorded.origins),
            imagined: HashMap::new(),
            contents: Contents::Recorded(failures.chain(builds).collect()),
        })
    }
}
