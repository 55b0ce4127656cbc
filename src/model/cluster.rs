//! What a dump of the cluster shows.

use std::collections::BTreeSet;

use super::subscription::Current;

#[derive(Debug, Default)]
pub struct Cluster {
    pub applications: Vec<LiveApplication>,
    pub pods: Vec<Pod>,
}

#[derive(Debug)]
pub struct LiveApplication {
    pub name: String,
    pub namespace: Option<String>,
    pub images: Vec<String>,
    /// What Argo CD says of its last sync.
    pub sync_message: Option<String>,
}

#[derive(Debug)]
pub struct Pod {
    pub namespace: Option<String>,
    /// The Application that Argo CD's annotation names.
    pub tracked_by: Option<String>,
    /// An Application's name, or else a Helm release's.
    pub instance: Option<String>,
    pub containers: Vec<Container>,
    pub is_finished: bool,
}

#[derive(Debug)]
pub struct Container {
    pub image: String,
    /// Kubernetes' reason why it cannot start.
    pub failure: Option<String>,
}

/// What the dump shows of one subscription.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    pub builds: Vec<Current>,
    /// What the repository holds meanwhile.
    pub written: Option<Current>,
    pub sync_message: Option<String>,
}

impl Observed {
    pub fn tags(&self) -> BTreeSet<&str> {
        self.builds
            .iter()
            .filter_map(|build| build.tag.as_deref())
            .collect()
    }
}

impl Cluster {
    /// Every reference in it, whichever Application it belongs to.
    pub fn images(&self) -> impl Iterator<Item = &str> {
        let in_pods = self
            .pods
            .iter()
            .flat_map(|pod| &pod.containers)
            .map(|container| &container.image);
        self.applications
            .iter()
            .flat_map(|live| &live.images)
            .chain(in_pods)
            .map(String::as_str)
    }
}
