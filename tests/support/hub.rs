//! GHCR, its blob host and GitHub's API as three servers that share one state.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::Value;

use super::http::{self, Reply, Request};
use super::package::{self, Package, Push};

pub const TOKEN: &str = "ghp_standin00000000000000000000000000000";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Registry,
    Blobs,
    Api,
}

/// Sees each request first, and may call the function that gives the usual reply, with the usual effects.
type Interceptor = Box<dyn FnMut(&Request, &mut dyn FnMut() -> Reply) -> Reply + Send>;

#[derive(Default)]
pub struct State {
    pub packages: HashMap<String, Arc<Package>>,
    /// Packages that need `TOKEN`.
    pub private: HashSet<String>,
    /// Owners that are not organisations.
    pub users: HashSet<String>,
    /// Tags that the package versions do not show yet.
    pub lagging: HashSet<String>,
    pub lists_oldest_first: bool,
    /// Tags whose indexes' children a clean-up has deleted.
    pub gutted: HashSet<String>,
    /// `owner/repository branch` to the commits that it holds.
    pub branches: std::collections::BTreeMap<String, Vec<String>>,
    pub latency: Duration,
    pub check_runs: Vec<Value>,
    pub issues: Vec<Value>,
    pub requests: Vec<(Host, Request)>,
    pub(super) blobs_url: String,
    interceptor: Option<Interceptor>,
}

pub struct Hub {
    pub registry_url: String,
    pub api_url: String,
    state: Arc<Mutex<State>>,
}

impl Hub {
    pub fn new(packages: impl IntoIterator<Item = (impl ToString, Vec<Push>)>) -> Self {
        let built = packages
            .into_iter()
            .map(|(name, pushes)| (name.to_string(), Arc::new(Package::new(&pushes))));
        let state = Arc::new(Mutex::new(State {
            packages: built.collect(),
            ..State::default()
        }));
        let [registry_url, blobs_url, api_url] =
            [Host::Registry, Host::Blobs, Host::Api].map(|host| {
                let state = state.clone();
                http::serve(move |request| state.lock().unwrap().answer(host, request))
            });
        state.lock().unwrap().blobs_url = blobs_url;
        Self {
            registry_url,
            api_url,
            state,
        }
    }

    pub fn incident() -> Self {
        Self::new(package::incident())
    }

    /// One package, `acme/web`, pushed to daily.
    pub fn web(lines: &[impl AsRef<str>]) -> Self {
        Self::new([("acme/web", package::daily(lines))])
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn intercept(
        &self,
        with: impl FnMut(&Request, &mut dyn FnMut() -> Reply) -> Reply + Send + 'static,
    ) {
        self.state().interceptor = Some(Box::new(with));
    }

    /// Answers every request whose path holds `part` with `reply`.
    pub fn refuse(&self, part: &'static str, reply: Reply) {
        self.intercept(move |request, usual| {
            if request.path.contains(part) {
                reply.clone()
            } else {
                usual()
            }
        });
    }

    /// The requests whose path holds `part`.
    pub fn requests(&self, part: &str) -> Vec<Request> {
        let state = self.state();
        state
            .requests
            .iter()
            .map(|(_, request)| request)
            .filter(|request| request.path.contains(part))
            .cloned()
            .collect()
    }

    pub fn api_requests(&self) -> usize {
        self.state()
            .requests
            .iter()
            .filter(|(host, _)| *host == Host::Api)
            .count()
    }

    pub fn blob_requests(&self) -> Vec<Request> {
        let state = self.state();
        state
            .requests
            .iter()
            .filter(|(host, _)| *host == Host::Blobs)
            .map(|(_, request)| request.clone())
            .collect()
    }
}

impl State {
    fn answer(&mut self, host: Host, request: Request) -> Reply {
        let mut interceptor = self.interceptor.take();
        let mut usual = || match host {
            Host::Registry => self.registry(&request),
            Host::Blobs => self.blob(&request),
            Host::Api => self.api(&request),
        };
        let mut reply = match &mut interceptor {
            Some(interceptor) => interceptor(&request, &mut usual),
            None => usual(),
        };
        self.interceptor = interceptor;
        self.requests.push((host, request));
        reply.delay += self.latency;
        reply
    }
}
