//! Finds a build's branch where no name tells it: from its provenance, its labels, or its commit.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use crate::model::{
    Artifact, Build, Child, Claims, Family, Gap, Inventory, Origin, OriginBasis, Policy,
    RegistryFailure, Selector, SourceRepository, Strategy, Subscription, family,
};
use crate::registry::Package;

/// To the registry, for the pick and the current tag of one image together. A redirect is part of its request.
const MOST_REQUESTS: usize = 5;
/// The branches that GitHub is asked about for one commit.
const MOST_BRANCHES: usize = 8;

pub struct Tracer<'a> {
    package: &'a Package,
    inventory: &'a Inventory,
    policy: Option<&'a Policy>,
    /// It says which platform's labels to read. Without one, amd64's are.
    selector: Option<&'a Selector>,
    requests_left: Cell<usize>,
    source: RefCell<Option<SourceRepository>>,
    /// The first read that failed, and might have told an origin.
    failure: RefCell<Option<Gap>>,
}

impl<'a> Tracer<'a> {
    /// Unless `may_ask`, it goes by names alone.
    pub fn new(
        package: &'a Package,
        inventory: &'a Inventory,
        policy: Option<&'a Policy>,
        selector: Option<&'a Selector>,
        may_ask: bool,
    ) -> Self {
        let requests = if may_ask && !package.is_metered {
            MOST_REQUESTS
        } else {
            0
        };
        Self {
            package,
            inventory,
            policy,
            selector,
            requests_left: Cell::new(requests),
            source: RefCell::default(),
            failure: RefCell::default(),
        }
    }

    /// The origins of the pick and of the current tag.
    pub async fn both(
        &self,
        subscription: &Subscription,
        pick: Option<&str>,
    ) -> [Option<Origin>; 2] {
        let of_tag = async |tag: Option<&str>, is_read| {
            self.origin(tag.filter(|tag| self.inventory.contains(tag))?, is_read)
                .await
        };
        let of_pick = of_tag(pick, true).await;
        let of_current = match subscription.current_tag() {
            current if current == pick => of_pick.clone(),
            current => of_tag(current, subscription.strategy() == Strategy::NewestBuild).await,
        };
        [of_pick, of_current]
    }

    /// The repository that the traced builds name, or else the one that this build's labels do.
    pub fn source(self, build: Option<&Build>) -> Option<SourceRepository> {
        let labelled = || {
            Some(SourceRepository {
                name: self.own_repository(labels_of(build?)?.source.as_deref()?)?,
                silence: None,
            })
        };
        self.source.take().or_else(labelled)
    }

    pub fn failure(&self) -> Option<Gap> {
        self.failure.take()
    }

    async fn read(&self, reference: &str, wanted: &dyn Fn(&Child) -> bool) -> Option<Build> {
        self.noting(reference, self.package.build(reference, None, wanted).await)
    }

    /// What the registry lacks, or a snapshot left out, is no failure.
    fn noting<T>(&self, reference: &str, read: Result<T, RegistryFailure>) -> Option<T> {
        let note = |failure: &RegistryFailure| {
            if !failure.is_missing() && *failure != RegistryFailure::BuildNotRecorded {
                self.failure
                    .borrow_mut()
                    .get_or_insert(Gap::ManifestUnread {
                        reference: reference.to_owned(),
                        failure: failure.clone(),
                    });
            }
        };
        read.inspect_err(note).ok()
    }

    fn spend(&self, requests: usize) -> Option<()> {
        self.requests_left
            .set(self.requests_left.get().checked_sub(requests)?);
        Some(())
    }

    /// Of a tag or a digest. `is_read`: the search has read this build already.
    pub async fn origin(&self, reference: &str, is_read: bool) -> Option<Origin> {
        if let Some(origin) = self.inventory.origin(reference) {
            return Some(origin);
        }
        (self.requests_left.get() > 0).then_some(())?;
        self.spend(usize::from(!is_read))?;
        let outline = self.read(reference, &|_| false).await?;
        let provenance = self.provenance(&outline).await.unwrap_or_default();
        if let Some(origin) = attested(&provenance) {
            return Some(origin);
        }
        let is_enough = !provenance.has_ref_of_code()
            && provenance.commit.is_some()
            && provenance.source.is_some();
        let labels = if is_enough {
            None
        } else {
            self.labels(reference, &outline, is_read).await
        };
        let labels = labels
            .filter(|_| provenance.has_ref_of_code())
            .unwrap_or_default();
        if let Some(origin) = self.labelled(&labels) {
            return Some(origin);
        }
        let repository = provenance
            .source
            .as_deref()
            .or(labels.source.as_deref())
            .and_then(github_repository)?;
        self.compared(repository, provenance.commit.or(labels.commit)?)
            .await
    }

    /// The commit and the repository that a build's provenance or labels name.
    pub async fn commit(&self, reference: &str) -> Option<(Option<String>, Option<String>)> {
        self.spend(1)?;
        let outline = self.read(reference, &|_| false).await?;
        let claims = match self
            .provenance(&outline)
            .await
            .filter(|claims| claims.commit.is_some())
        {
            Some(claims) => claims,
            None => self.labels(reference, &outline, true).await?,
        };
        Some((
            claims.commit,
            claims.source.as_deref().and_then(github_repository),
        ))
    }

    async fn provenance(&self, build: &Build) -> Option<Claims> {
        let attestation = build
            .artifact
            .children()
            .iter()
            .find(|child| !child.is_runnable())?;
        self.spend(1)?;
        let claims = self.noting(
            &attestation.digest,
            self.package.provenance(&attestation.digest).await,
        )??;
        self.spend(1);
        Some(claims)
    }

    async fn labels(&self, reference: &str, outline: &Build, is_read: bool) -> Option<Claims> {
        self.spend(if is_read {
            0
        } else {
            1 + usize::from(!outline.artifact.children().is_empty())
        })?;
        let build = self.read(reference, &|child| self.wants(child)).await?;
        let labels = labels_of(&build)?;
        // An image inherits its base's labels, which then describe another account's project.
        let is_its_own = labels
            .source
            .as_deref()
            .is_none_or(|url| self.own_repository(url).is_some());
        is_its_own.then(|| labels.clone())
    }

    fn wants(&self, child: &Child) -> bool {
        self.selector
            .map_or(child.platform == "linux/amd64", |selector| {
                selector.wants(&child.platform)
            })
    }

    fn labelled(&self, labels: &Claims) -> Option<Origin> {
        let name = labels.name.as_deref()?;
        let is_pull_request = name
            .strip_prefix("pr-")
            .is_some_and(|number| number.parse::<u32>().is_ok());
        let is_allowed = Family::of(name, &[]).names_branch()
            && self.policy.is_some_and(|policy| policy.allows(name));
        let mut families = self
            .inventory
            .tags
            .iter()
            .filter_map(|tag| self.inventory.family(tag));
        (is_pull_request
            || is_allowed
            || families.any(|family| family.names_branch() && family.name == name))
        .then(|| Origin {
            branches: [name.to_owned()].into(),
            commit: labels.commit.clone(),
            basis: OriginBasis::Label,
        })
    }

    /// `owner/name`, if the URL is on GitHub and has the package's owner.
    fn own_repository(&self, url: &str) -> Option<String> {
        let repository = github_repository(url)?;
        let owner = |path: &str| path.split('/').next().map(str::to_lowercase);
        (owner(&repository) == owner(&self.package.name.path)).then_some(repository)
    }

    async fn compared(&self, repository: String, commit: String) -> Option<Origin> {
        let allowed = &self.policy?.branches;
        // A pattern, or the word for releases, names nothing that GitHub could be asked about.
        let names = allowed
            .iter()
            .map(String::as_str)
            .filter(|name| !name.contains(['*', '?', '[']) && *name != family::VERSION);
        let names: Vec<&str> = names.take(MOST_BRANCHES).collect();
        let answers = self
            .package
            .branches_hold(&repository, &names, &commit)
            .await;
        let holding = names
            .iter()
            .zip(&answers)
            .filter(|(_, answer)| **answer == Ok(true));
        let branches: BTreeSet<String> = holding.map(|(name, _)| (*name).to_owned()).collect();
        let silence = answers
            .iter()
            .filter_map(|answer| answer.err())
            .max()
            .filter(|_| branches.is_empty());
        self.source.borrow_mut().get_or_insert(SourceRepository {
            name: repository,
            silence,
        });
        let is_settled = !branches.is_empty() || silence.is_none() && names.len() == allowed.len();
        is_settled.then_some(Origin {
            branches,
            commit: Some(commit),
            basis: OriginBasis::Commit,
        })
    }
}

fn attested(provenance: &Claims) -> Option<Origin> {
    let reference = provenance
        .name
        .as_deref()
        .filter(|_| provenance.has_ref_of_code())?;
    let branch = match reference.strip_prefix("refs/")?.split_once('/')? {
        // A merge queue's branch is gone once its commit is the target's.
        ("heads", branch) if !branch.starts_with("gh-readonly-queue/") => branch.to_owned(),
        ("pull", rest) => format!("pr-{}", rest.split('/').next()?),
        _ => return None,
    };
    Some(Origin {
        branches: [branch].into(),
        commit: provenance.commit.clone(),
        basis: OriginBasis::Attestation,
    })
}

pub fn labels_of(build: &Build) -> Option<&Claims> {
    let children = build
        .artifact
        .children()
        .iter()
        .filter_map(|child| child.artifact.as_ref());
    children
        .chain([&build.artifact])
        .find_map(|image| match image {
            Artifact::Image(config) if !config.labels.is_empty() => Some(&config.labels),
            _ => None,
        })
}

/// `owner/name`, which is then safe to put in a route.
pub fn github_repository(url: &str) -> Option<String> {
    let path = ["https://github.com/", "git@github.com:"]
        .iter()
        .find_map(|start| url.strip_prefix(start))?;
    let path = path
        .split('#')
        .next()?
        .trim_end_matches('/')
        .trim_end_matches(".git");
    let is_safe = |part: &str| {
        !part.trim_matches('.').is_empty()
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let (owner, name) = path.split_once('/')?;
    (is_safe(owner) && is_safe(name)).then(|| path.to_owned())
}
