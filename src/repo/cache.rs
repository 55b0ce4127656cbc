//! What is kept between runs. It is disposable: any trouble with it costs only time.
//!
//! A pull request from a fork can read the Actions cache. So each file is sealed with a key that is made
//! from something which only a reader of the package, or of the rendered files, can know.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use aws_lc_rs::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::disk::write_atomically;
use crate::text::hash::sha256_hex;

const LARGEST_TOTAL: u64 = 256 << 20;

#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
}

/// One file of the cache.
#[derive(Clone)]
pub struct Entry {
    file: PathBuf,
    key: [u8; 32],
}

impl Cache {
    /// `kind` changes whenever the form of its values does.
    pub fn new(directory: &Path, kind: &str) -> Self {
        Self {
            folder: directory.join(kind),
        }
    }

    pub fn entry(&self, name: &[u8], secret: &[u8]) -> Entry {
        Entry {
            file: self.folder.join(sha256_hex(name)),
            key: Sha256::new_with_prefix("would-deploy cache key")
                .chain_update(secret)
                .finalize()
                .into(),
        }
    }

    /// Removes the files used longest ago until the rest fit.
    pub fn trim(&self) {
        self.trim_to(LARGEST_TOTAL);
    }

    fn trim_to(&self, limit: u64) {
        let describe = |item: fs::DirEntry| {
            item.metadata()
                .ok()
                .and_then(|about| Some((about.modified().ok()?, about.len(), item.path())))
        };
        let mut files: Vec<_> = fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(describe)
            .collect();
        files.sort();
        let mut total = 0;
        for (_, size, path) in files.iter().rev() {
            total += size;
            if total > limit {
                let _ = fs::remove_file(path);
            }
        }
    }
}

impl Entry {
    fn cipher(&self) -> Option<LessSafeKey> {
        UnboundKey::new(&CHACHA20_POLY1305, &self.key)
            .ok()
            .map(LessSafeKey::new)
    }

    /// `None` too for a file that is torn, altered, or sealed with another key.
    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        let mut bytes = fs::read(&self.file).ok()?;
        let (nonce, sealed) = bytes.split_at_mut_checked(NONCE_LEN)?;
        let json = self
            .cipher()?
            .open_in_place(
                Nonce::try_assume_unique_for_key(nonce).ok()?,
                Aad::empty(),
                sealed,
            )
            .ok()?;
        // Marks the file as recently used.
        let _ = fs::File::options()
            .write(true)
            .open(&self.file)
            .and_then(|file| file.set_modified(SystemTime::now()));
        serde_json::from_slice(json).ok()
    }

    /// `None` if it could not be written.
    pub fn store(&self, value: &impl Serialize) -> Option<()> {
        let mut bytes = serde_json::to_vec(value).ok()?;
        // Made from the content, so that no two contents share one.
        let digest = Sha256::new_with_prefix(self.key)
            .chain_update(&bytes)
            .finalize();
        let nonce = &digest[..NONCE_LEN];
        self.cipher()?
            .seal_in_place_append_tag(
                Nonce::try_assume_unique_for_key(nonce).ok()?,
                Aad::empty(),
                &mut bytes,
            )
            .ok()?;
        fs::create_dir_all(self.file.parent()?).ok()?;
        write_atomically(&self.file, &[nonce, &bytes].concat()).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_used_longest_ago_go_first() {
        let directory = tempfile::tempdir().unwrap();
        let cache = Cache::new(directory.path(), "test");
        let [used, idle] = [b"used", b"idle"].map(|name| cache.entry(name, b""));
        for entry in [&used, &idle] {
            entry.store(&1).unwrap();
            fs::File::options()
                .write(true)
                .open(&entry.file)
                .unwrap()
                .set_modified(SystemTime::UNIX_EPOCH)
                .unwrap();
        }
        assert_eq!(used.load(), Some(1));
        cache.trim_to(fs::metadata(&used.file).unwrap().len());
        assert_eq!([used.load(), idle.load()], [Some(1), None]);
    }

    #[test]
    fn only_the_secret_opens_a_file() {
        let directory = tempfile::tempdir().unwrap();
        let cache = Cache::new(directory.path(), "test");
        cache.entry(b"name", b"secret").store(&"branch").unwrap();
        assert_eq!(cache.entry(b"name", b"guess").load::<String>(), None);
        assert_eq!(
            cache.entry(b"name", b"secret").load::<String>().unwrap(),
            "branch"
        );
    }
}
