//! The clock and the registry of one run.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use jiff::Timestamp;

use super::inputs::{is_stdin, read_whole};
use super::options::{FailOn, Present, Shared};
use super::terminal;
use crate::analysis::Analyzer;
use crate::discovery;
use crate::forecast::{Forecaster, Options};
use crate::model::{Cluster, Image, Purpose};
use crate::registry::snapshot::Snapshot;
use crate::registry::{Live, LiveOptions, Registry};
use crate::repo::cache::Cache;
use crate::text::encoding;
use crate::text::wording::count;

pub struct Session<'a> {
    shared: &'a Shared,
    pub forecaster: Forecaster,
    cluster: Option<Cluster>,
    pushed: Vec<Image>,
    /// When the registry's contents are from: the present, or when the snapshot was taken.
    present: Timestamp,
}

impl<'a> Session<'a> {
    pub fn new(shared: &'a Shared) -> Result<Self> {
        let progress = Rc::new(Progress::default());
        let mut present = Timestamp::from_second(Timestamp::now().as_second() + 1)?;
        let registry = match &shared.snapshot {
            Some(path) => {
                let snapshot = read_snapshot(path)?;
                present = snapshot.taken;
                Some(Registry::Snapshot(snapshot))
            }
            None if shared.offline => None,
            None => Some(Registry::Live(Box::new(live_registry(
                shared,
                progress.clone(),
            )?))),
        };
        let mut forecaster = Forecaster::new(registry).context("could not start")?;
        // A bar would garble the log.
        if !shared.verbose {
            forecaster.on_progress = Box::new(move |done, packages| progress.show(done, packages));
        }
        Ok(Self {
            shared,
            forecaster,
            present,
            cluster: None,
            pushed: Vec::new(),
        })
    }

    /// `paths` are the command's own, which may need standard input too.
    pub fn with_present(mut self, present: &Present, paths: &[PathBuf]) -> Result<Self> {
        self.pushed = present
            .push
            .iter()
            .flat_map(|pushed| pushed.0.clone())
            .collect();
        ensure!(
            self.pushed.is_empty() || !self.shared.offline,
            "`--push` needs the registry or a snapshot, so it cannot run with `--offline`"
        );
        if let Some(path) = &present.running {
            ensure!(
                !is_stdin(path) || !paths.iter().any(|path| is_stdin(path)),
                "standard input can hold the manifests or the dump, not both"
            );
            let name = if is_stdin(path) {
                "standard input".to_owned()
            } else {
                path.display().to_string()
            };
            let text = encoding::text(&read_whole(path)?);
            self.cluster = Some(discovery::dump::parse(&name, &text)?);
        }
        Ok(self)
    }

    pub fn now(&self) -> Timestamp {
        self.shared.at.unwrap_or(self.present)
    }

    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.forecaster.runtime.block_on(work)
    }

    pub fn analyzer(&self, purpose: Purpose, fail_on: FailOn) -> Analyzer<'_> {
        let shared = self.shared;
        let options = Options {
            now: self.present,
            at: shared.at.filter(|at| *at < self.present),
            recent: shared.recent as usize,
            is_exhaustive: shared.exhaustive,
            is_recorded: shared.snapshot.is_some(),
            purpose,
            families: Vec::new(),
            pushed: self.pushed.clone(),
            asked_tag: None,
            asked_commit: None,
        };
        Analyzer {
            forecaster: &self.forecaster,

            cluster: self.cluster.as_ref(),
            options,
            now: self.now(),
            gate: shared.gate(fail_on),
            wants_details: shared.details,
            query: None,
        }
    }
}

fn read_snapshot(path: &Path) -> Result<Snapshot> {
    let name = path.display().to_string();
    let bytes =
        std::fs::read(path).with_context(|| format!("could not read the snapshot `{name}`"))?;
    Snapshot::parse(&name, &bytes)
}

fn live_registry(shared: &Shared, progress: Rc<Progress>) -> Result<Live> {
    Live::new(LiveOptions {
        addresses: shared.registry.iter().cloned().collect(),
        cache: shared
            .cache_folder()
            .map(|folder| Cache::new(&folder, "digests-v3")),
        spares_quotas: !shared.exhaustive,
        on_request: Rc::new(move || progress.count_request()),
    })
}

#[derive(Default)]
struct Progress {
    bar: RefCell<Option<ProgressBar>>,
    requests: Cell<usize>,
}

impl Progress {
    fn show(&self, done: usize, packages: usize) {
        let mut bar = self.bar.borrow_mut();
        if done < packages {
            bar.get_or_insert_with(|| terminal::progress_bar(packages))
                .set_position(done as u64);
        } else if let Some(bar) = bar.take() {
            bar.finish_and_clear();
        }
    }

    fn count_request(&self) {
        self.requests.set(self.requests.get() + 1);
        if let Some(bar) = &*self.bar.borrow() {
            bar.set_message(count(self.requests.get(), "request"));
        }
    }
}
