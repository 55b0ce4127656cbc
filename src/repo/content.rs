//! One file's bytes, with what is worked out from them once however often it is asked for.

use std::hash::{Hash, Hasher};
use std::io::{self, Read};
use std::sync::{Arc, OnceLock};

use flate2::read::GzDecoder;
use sha2::{Digest, Sha256};

use crate::text::yaml::{self, Parsed};
use crate::text::{encoding, paths};

/// Helm's own default is 100 MiB.
const LARGEST_ARCHIVE: u64 = 100 << 20;

/// A clone is cheap.
#[derive(Clone, Debug, Default)]
pub struct Content(Arc<Derived>);

#[derive(Debug, Default)]
struct Derived {
    bytes: Vec<u8>,
    digest: OnceLock<[u8; 32]>,
    yaml: OnceLock<Parsed>,
    members: OnceLock<Vec<(String, Content)>>,
}

impl Content {
    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    pub fn text(&self) -> String {
        encoding::text(self.bytes())
    }

    /// The same as plain UTF-8, which is all that helm and kustomize read.
    pub fn as_utf8(&self) -> Self {
        match self.text() {
            text if text.as_bytes() == self.bytes() => self.clone(),
            text => text.into(),
        }
    }

    pub fn digest(&self) -> &[u8; 32] {
        self.0
            .digest
            .get_or_init(|| Sha256::digest(self.bytes()).into())
    }

    /// `path` is the file's own.
    pub fn yaml(&self, path: &str) -> &Parsed {
        self.0.yaml.get_or_init(|| yaml::parse(path, &self.text()))
    }

    /// The files in a `.tgz`. A broken one has none, and helm is left to refuse it.
    pub fn members(&self) -> &[(String, Self)] {
        self.0
            .members
            .get_or_init(|| unpack(self.bytes()).unwrap_or_default())
    }
}

fn unpack(archive: &[u8]) -> io::Result<Vec<(String, Content)>> {
    let mut members = Vec::new();
    for entry in tar::Archive::new(GzDecoder::new(archive).take(LARGEST_ARCHIVE)).entries()? {
        let mut entry = entry?;
        let path = paths::join("", &paths::from_bytes(&entry.path_bytes()));
        if let Some(path) = path.filter(|_| entry.header().entry_type().is_file()) {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            members.push((path, bytes.into()));
        }
    }
    Ok(members)
}

impl From<Vec<u8>> for Content {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Arc::new(Derived {
            bytes,
            ..Derived::default()
        }))
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

impl Hash for Content {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest().hash(state);
    }
}
