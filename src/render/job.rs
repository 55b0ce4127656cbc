//! One run of a renderer, with all that it reads. Equal jobs give equal output, so each runs once.

use std::collections::{BTreeMap, HashMap};
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use sha2::{Digest, Sha256};

use super::objects::Objects;
use super::sandbox::Sandbox;
use crate::model::RenderFailure;
use crate::repo::Content;
use crate::repo::cache::Cache;
use crate::text::hash;

pub type Rendered = Result<Arc<Objects>, RenderFailure>;

#[derive(Debug, Hash)]
pub struct Job {
    pub program: &'static str,
    /// By their paths in the sandbox.
    pub files: BTreeMap<String, Content>,
    /// The arguments of a run that must come first, such as a download.
    pub preparation: Option<Vec<String>>,
    pub arguments: Vec<String>,
    pub allows_remote: bool,
    /// The chart or overlay. Once it has run out of time or memory it is not run again.
    pub subject: u64,
}

impl Job {
    pub fn new(program: &'static str, allows_remote: bool) -> Self {
        Self {
            program,
            files: BTreeMap::new(),
            preparation: None,
            arguments: Vec::new(),
            allows_remote,
            subject: 0,
        }
    }

    /// `path` is a repository path, so it cannot climb out.
    pub fn put(&mut self, path: &str, content: impl Into<Content>) {
        self.files.insert(path.to_owned(), content.into());
    }

    fn run(&self) -> Rendered {
        let sandbox = Sandbox::new(self.program, self.allows_remote)?;
        for (path, content) in &self.files {
            sandbox.put(path, content.bytes())?;
        }
        if let Some(arguments) = &self.preparation {
            sandbox.run(arguments)?;
        }
        Objects::printed(&sandbox.run(&self.arguments)?).map(Arc::new)
    }
}

/// The jobs of one run, whichever revision or Application asked for them. A clone shares them.
#[derive(Clone, Debug, Default)]
pub struct Renders {
    jobs: Arc<Mutex<Jobs>>,
    memory: Option<Arc<Memory>>,
}

#[derive(Debug, Default)]
struct Jobs {
    by_fingerprint: HashMap<u64, Arc<OnceLock<Rendered>>>,
    runaways: HashMap<u64, RenderFailure>,
}

impl Renders {
    /// With a folder, results are kept between runs too.
    pub fn new(cache: Option<&Path>) -> Self {
        Self {
            memory: cache.map(|folder| Arc::new(Memory::new(folder))),
            ..Self::default()
        }
    }

    pub fn of(&self, job: &Job) -> Rendered {
        let fingerprint = hash::fingerprint(job);
        let result = self
            .jobs()
            .by_fingerprint
            .entry(fingerprint)
            .or_default()
            .clone();
        result.get_or_init(|| self.recall_or_run(job)).clone()
    }

    fn recall_or_run(&self, job: &Job) -> Rendered {
        // What a job downloads is no part of it.
        match self.memory.as_ref().filter(|_| !job.allows_remote) {
            Some(memory) => memory.recall_or(job.program, job, || self.run_unless_runaway(job)),
            None => self.run_unless_runaway(job),
        }
    }

    fn run_unless_runaway(&self, job: &Job) -> Rendered {
        if let Some(failure) = self.jobs().runaways.get(&job.subject) {
            return Err(failure.clone());
        }
        job.run().inspect_err(|failure| {
            if failure.is_past_limit() {
                self.jobs().runaways.insert(job.subject, failure.clone());
            }
        })
    }

    fn jobs(&self) -> MutexGuard<'_, Jobs> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The results of renders, kept between runs by the content of their inputs and the program's version.
#[derive(Debug)]
struct Memory {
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
