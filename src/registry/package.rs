//! One package, live or recorded, behind one interface.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::{join_all, try_join_all};
use jiff::Timestamp;

use super::oci::{Oci, Records};
use super::packages_api::PackagesApi;
use super::pager::Pager;
use super::provenance::OriginFacts;
use crate::model::{
    Artifact, Build, Child, Claims, ImageConfig, Outline, PackageName, Push, PushTimesFailure,
    Pushes, RegistryFailure, Silence, Tag,
};
use crate::repo::cache::Entry;
use crate::text::hash;

const DEEPEST_INDEX: usize = 3;
const MOST_CACHED: usize = 200_000;

pub enum Contents {
    Live {
        oci: Box<Oci>,
        cache: Option<Entry>,
        github: Vec<Rc<PackagesApi>>,
    },
    Recorded(BTreeMap<Tag, Result<Build, RegistryFailure>>),
}

pub struct Package {
    pub name: PackageName,
    /// In the registry's order, which on GHCR is oldest first.
    pub tags: Arc<[Tag]>,
    /// Whether manifest reads count against a small quota.
    pub is_metered: bool,
    pub(super) pager: Result<Pager, PushTimesFailure>,
    pub(super) contents: Contents,
    pub(super) origins: RefCell<OriginFacts>,
    /// The builds of tags that have not been pushed yet.
    pub(super) imagined: HashMap<Tag, Build>,
}

impl Package {
    /// One that nothing has been pushed to.
    pub fn empty(name: &PackageName) -> Self {
        Self {
            name: name.clone(),
            tags: Arc::default(),
            is_metered: false,
            pager: Ok(Pager::fixed(Pushes::new(Vec::new(), true))),
            contents: Contents::Recorded(BTreeMap::new()),
            origins: RefCell::default(),
            imagined: HashMap::new(),
        }
    }

    fn pager(&self) -> Result<&Pager, PushTimesFailure> {
        self.pager.as_ref().map_err(PushTimesFailure::clone)
    }

    /// From here on, answers as if one build for all `platforms` had been made and pushed at `time`.
    pub fn imagine_push<'a>(
        &mut self,
        tags: Vec<Tag>,
        time: Timestamp,
        platforms: impl Iterator<Item = &'a String>,
    ) {
        if tags.is_empty() {
            return;
        }
        let digest = format!("sha256:{}", hash::sha256_hex(tags.concat().as_bytes()));
        let child = |platform: &String| {
            let config = ImageConfig {
                platform: platform.clone(),
                created: Some(time.to_string()),
                ..ImageConfig::default()
            };
            Child {
                digest: digest.clone(),
                platform: platform.clone(),
                artifact: Some(Artifact::Image(config)),
            }
        };
        let build = Build {
            artifact: Artifact::Index(platforms.map(child).collect()),
            digest: digest.clone(),
        };
        self.imagined = tags
            .iter()
            .map(|tag| (tag.clone(), build.clone()))
            .collect();
        let earlier = self
            .tags
            .iter()
            .filter(|tag| !self.imagined.contains_key(*tag));
        self.tags = earlier
            .chain(tags.iter().collect::<BTreeSet<_>>())
            .cloned()
            .collect();
        if let Ok(pager) = &mut self.pager {
            pager.add(Push {
                id: None,
                digest: digest.into(),
                pushed: time,
                tags,
            });
        }
    }

    pub async fn provenance(&self, attestation: &str) -> Result<Option<Claims>, RegistryFailure> {
        if let Contents::Live { oci, .. } = &self.contents
            && let Some(claims) = oci.provenance(attestation).await?
        {
            self.origins
                .borrow_mut()
                .provenance
                .insert(attestation.to_owned(), claims);
        }
        Ok(self.origins.borrow().provenance.get(attestation).cloned())
    }

    /// Whether each of the branches holds the commit. It is not cached between runs, since a merge changes
    /// the answer.
    pub async fn branches_hold(
        &self,
        repository: &str,
        branches: &[&str],
        commit: &str,
    ) -> Vec<Result<bool, Silence>> {
        let key = |branch: &str| format!("{repository} {branch} {commit}");
        let known = |branch: &&str| {
            self.origins
                .borrow()
                .comparisons
                .get(&key(branch))
                .copied()
                .ok_or(Silence::Refused)
        };
        let mut answers: Vec<_> = branches.iter().map(known).collect();
        let Contents::Live { github, .. } = &self.contents else {
            return answers;
        };
        for api in github {
            if answers.iter().all(Result::is_ok) {
                break;
            }
            answers = join_all(
                branches
                    .iter()
                    .map(|branch| api.branch_holds(repository, branch, commit)),
            )
            .await;
            // One answer shows that the token reads the repository, so a refusal means that there is no such branch.
            if answers.iter().any(Result::is_ok) {
                answers
                    .iter_mut()
                    .filter(|answer| **answer == Err(Silence::Refused))
                    .for_each(|answer| *answer = Ok(false));
                break;
            }
        }
        let answered = branches
            .iter()
            .zip(&answers)
            .filter_map(|(branch, answer)| Some((key(branch), answer.ok()?)));
        self.origins.borrow_mut().comparisons.extend(answered);
        answers
    }

    pub fn origin_facts(&self) -> OriginFacts {
        self.origins.borrow().clone()
    }

    /// The pushes read so far, where the registry tells of any.
    pub fn pushes(&self) -> Option<Arc<Pushes>> {
        self.pager.as_ref().ok().map(Pager::read)
    }

    /// False if there is nothing more to be had than `seen`.
    pub async fn more_pushes(&self, seen: &Arc<Pushes>) -> bool {
        match &self.pager {
            Ok(pager) => pager.read_on(seen, !seen.is_ordered).await,
            Err(_) => false,
        }
    }

    /// Reads on until `enough` holds or nothing is left.
    pub async fn pushes_until(
        &self,
        enough: impl Fn(&Pushes) -> bool,
    ) -> Result<Arc<Pushes>, PushTimesFailure> {
        loop {
            let pushes = self.pager()?.read();
            if enough(&pushes) || !self.more_pushes(&pushes).await {
                return Ok(pushes);
            }
        }
    }

    pub async fn all_pushes(&self) -> Result<Arc<Pushes>, PushTimesFailure> {
        let pager = self.pager()?;
        while pager.read_on(&pager.read(), true).await {}
        Ok(pager.read())
    }

    /// How many requests [`Self::all_pushes`] still has to make.
    pub fn unread_pages(&self) -> usize {
        self.pager.as_ref().map_or(0, Pager::unread_pages)
    }

    /// How many requests the token may still make to GitHub's API this hour, where GitHub says.
    pub async fn requests_left(&self) -> Option<usize> {
        self.pager.as_ref().ok()?.requests_left().await
    }

    /// A snapshot does not record it.
    pub async fn outline(&self, reference: &str) -> Result<Outline, RegistryFailure> {
        match &self.contents {
            Contents::Live { oci, .. } => oci.outline(reference).await,
            Contents::Recorded(_) => Err(RegistryFailure::BuildNotRecorded),
        }
    }

    /// Whether knowing a tag's digest could save reading it.
    pub fn has_cache(&self) -> bool {
        matches!(&self.contents, Contents::Live { oci, .. } if !oci.cached.is_empty())
    }

    /// What a tag or a digest points at, with those of an index's children that are `wanted`.
    pub async fn build(
        &self,
        tag: &str,
        digest_hint: Option<&str>,
        wanted: &dyn Fn(&Child) -> bool,
    ) -> Result<Build, RegistryFailure> {
        if let Some(build) = self.imagined.get(tag) {
            return Ok(build.clone());
        }
        let mut build = match &self.contents {
            Contents::Live { oci, .. } => oci.tagged(tag, digest_hint).await?,
            Contents::Recorded(builds) => builds
                .get(tag)
                .or_else(|| {
                    builds
                        .values()
                        .find(|build| build.as_ref().is_ok_and(|build| build.digest == tag))
                })
                .ok_or(RegistryFailure::BuildNotRecorded)?
                .clone()?,
        };
        self.fill_children(&mut build.artifact, wanted, 0).await?;
        Ok(build)
    }

    /// Whether the tag is listed and cannot be pulled, as after a clean-up of untagged versions.
    pub async fn is_gutted(
        &self,
        tag: &str,
        wanted: &dyn Fn(&Child) -> bool,
        is_read_anyway: bool,
    ) -> bool {
        match (self.build(tag, None, &|_| false).await, &self.contents) {
            (Err(failure), _) => failure.is_missing(),
            (Ok(build), Contents::Live { oci, .. }) if !self.imagined.contains_key(tag) => {
                let children = build
                    .artifact
                    .children()
                    .iter()
                    .filter(|child| wanted(child));
                join_all(children.map(|child| oci.lacks(&child.digest, is_read_anyway)))
                    .await
                    .contains(&true)
            }
            (Ok(_), _) => false,
        }
    }

    async fn fill_children(
        &self,
        artifact: &mut Artifact,
        wanted: &dyn Fn(&Child) -> bool,
        depth: usize,
    ) -> Result<(), RegistryFailure> {
        let Artifact::Index(children) = artifact else {
            return Ok(());
        };
        let wanted_children = children.iter_mut().filter(|child| wanted(child));
        try_join_all(wanted_children.map(|child| Box::pin(self.fill(child, wanted, depth))))
            .await?;
        Ok(())
    }

    async fn fill(
        &self,
        child: &mut Child,
        wanted: &dyn Fn(&Child) -> bool,
        depth: usize,
    ) -> Result<(), RegistryFailure> {
        if depth >= DEEPEST_INDEX {
            return Err(RegistryFailure::NestedTooDeeply);
        }
        let artifact = match (child.artifact.take(), &self.contents) {
            (Some(artifact), _) => artifact,
            (None, Contents::Live { oci, .. }) => oci.stored(&child.digest).await?,
            (None, Contents::Recorded(_)) => return Err(RegistryFailure::BuildNotRecorded),
        };
        self.fill_children(child.artifact.insert(artifact), wanted, depth + 1)
            .await
    }

    /// The digest of each tag that has been read.
    pub fn known_digests(&self) -> HashMap<Tag, Tag> {
        let pair = |tag: &str, build: &Build| (tag.into(), build.digest.as_str().into());
        let mut digests: HashMap<Tag, Tag> = match &self.contents {
            Contents::Live { oci, .. } => oci
                .read_tags()
                .iter()
                .map(|(tag, build)| pair(tag, build))
                .collect(),
            Contents::Recorded(builds) => builds
                .iter()
                .filter_map(|(tag, build)| Some(pair(tag, build.as_ref().ok()?)))
                .collect(),
        };
        digests.extend(self.imagined.iter().map(|(tag, build)| pair(tag, build)));
        digests
    }

    pub fn save_to_cache(&self) {
        let Contents::Live {
            oci,
            cache: Some(cache),
            ..
        } = &self.contents
        else {
            return;
        };
        let mut records = oci.newly_read();
        if !records.is_empty() {
            // Read again, since another run may have added to it meanwhile.
            let room = MOST_CACHED.saturating_sub(records.len());
            records.extend(cache.load::<Records>().into_iter().flatten().take(room));
            cache.store(&records);
        }
    }
}
