//! The results of renders, kept between runs by the content of their inputs and the program's version.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

use super::objects::Objects;
use super::sandbox::Sandbox;
use crate::model::RenderFailure;
use crate::repo::cache::Cache;

#[derive(Debug)]
pub struct Memory {
    cache: Cache,
    helm: OnceLock<Option<String>>,
    kustomize: OnceLock<Option<String>>,
}

impl Memory {
    pub fn new(folder: &Path) -> Self {
        Self {
            cache: Cache::new(folder, "renders-v1"),
            helm: OnceLock::new(),
            kustomize: OnceLock::new(),
        }
    }

    pub fn recall_or(
        &self,
        program: &'static str,
        job: &impl Hash,
        render: impl FnOnce() -> Result<Arc<Objects>, RenderFailure>,
    ) -> Result<Arc<Objects>, RenderFailure> {
        let Some(version) = self.version_of(program) else {
            return render();
        };
        let mut inputs = Inputs(Sha256::new());
        (env!("CARGO_PKG_VERSION"), version, job).hash(&mut inputs);
        let inputs = inputs.0.finalize();
        // The file is named by a hash of this, so its name does not give the key away.
        let entry = self.cache.entry(&inputs, &inputs);
        if let Some(objects) = entry.load() {
            return Ok(Arc::new(objects));
        }
        render().inspect(|objects| {
            if objects.holds_only_images() {
                entry.store(objects);
            }
        })
    }

    fn version_of(&self, program: &'static str) -> Option<&str> {
        let known = if program == "helm" {
            &self.helm
        } else {
            &self.kustomize
        };
        let ask = || {
            self.cache.trim();
            Sandbox::new(program, false)
                .ok()?
                .run(&["version".to_owned()])
                .ok()
        };
        known.get_or_init(ask).as_deref()
    }
}

/// Feeds what [`Hash`] sees to a hash that nobody can make collide.
struct Inputs(Sha256);

impl Hasher for Inputs {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0
            .clone()
            .finalize()
            .first_chunk()
            .map_or(0, |start| u64::from_le_bytes(*start))
    }
}
