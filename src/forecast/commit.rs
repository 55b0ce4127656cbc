//! Ties a package's builds to one commit: by name, then by provenance or labels, then by asking GitHub.

use std::collections::HashMap;

use futures_util::future::join_all;
use itertools::Itertools;

use super::origin::Tracer;
use crate::model::commit::{commits_in, is_same_commit};
use crate::model::image::Reference;
use crate::model::{CommitFacts, Inventory, Relation, Silence, Tag};
use crate::registry::Package;

/// Of the builds whose names hold no commit, this many of the newest are read in search of one.
const MOST_UNNAMED: usize = 30;

struct Inquiry<'a> {
    package: &'a Package,
    inventory: &'a Inventory,
    commit: &'a str,
}

/// `versions` are the picks and current builds, each as `tag`, `tag@digest` or `digest`.
pub async fn inquire(
    package: &Package,
    inventory: &Inventory,
    commit: &str,
    versions: Vec<String>,
    source: Option<String>,
) -> CommitFacts {
    let inquiry = Inquiry {
        package,
        inventory,
        commit,
    };
    let traced = join_all(versions.iter().map(|version| inquiry.trace(version))).await;
    let named_source = traced.iter().find_map(|(_, source)| source.clone());
    let mut facts = CommitFacts {
        repository: source
            .or(named_source)
            .or_else(|| package.name.usual_repository()),
        builds: inventory.builds_of(commit),
        ..CommitFacts::default()
    };
    let others = traced
        .iter()
        .filter_map(|(built_from, _)| built_from.as_deref())
        .filter(|other| !is_same_commit(other, commit));
    let answers = inquiry.compare(&facts, others.unique().collect()).await;
    facts.has_failure = answers
        .values()
        .any(|answer| *answer == Err(Silence::Failed));
    for (version, (built_from, _)) in versions.iter().zip(&traced) {
        let relation = match built_from
            .as_deref()
            .map(|other| (other, answers.get(other)))
        {
            None => Relation::Untraced,
            Some((other, _)) if is_same_commit(other, commit) => Relation::Is,
            Some((_, Some(Ok(true)))) => Relation::Holds,
            Some((_, Some(Ok(false)))) => Relation::Lacks,
            Some(_) => Relation::Uncompared,
        };
        facts.relations.insert(version.clone(), relation);
    }
    if facts.builds.is_empty()
        && facts
            .relations
            .values()
            .any(|relation| *relation == Relation::Lacks)
    {
        facts.builds = inquiry.unnamed_builds().await;
    }
    facts
}

impl Inquiry<'_> {
    /// The commit that a build is of, and the repository if the build was read for it.
    async fn trace(&self, version: &str) -> (Option<String>, Option<String>) {
        let (tag, digest) = if version.starts_with("sha256:") {
            (None, Some(version))
        } else {
            let parts = Reference::split(version);
            (Some(parts.name), parts.digest)
        };
        // A container runs the digest, whatever the tag says.
        let names: Vec<&str> = match digest {
            Some(digest) => self
                .inventory
                .tags_of(digest)
                .iter()
                .map(|tag| &**tag)
                .collect(),
            None => tag
                .into_iter()
                .flat_map(|tag| self.inventory.names_of(tag))
                .collect(),
        };
        let hashes = || names.iter().flat_map(|name| commits_in(name));
        // A long run of digits is a date or a build number.
        let is_likely = |hash: &&str| hash.len() == 7 || hash.parse::<u64>().is_err();
        let named = hashes()
            .find(|hash| is_same_commit(hash, self.commit))
            .or_else(|| hashes().find(is_likely));
        match (named, digest.or(tag)) {
            (None, Some(reference)) => Tracer::new(self.package, self.inventory, None, None, true)
                .commit(reference)
                .await
                .unwrap_or_default(),
            _ => (named.map(str::to_owned), None),
        }
    }

    /// Whether each of the other commits holds it. Most repositories have never heard of the commit, so
    /// one refusal ends the asking, unless the package has a build of it.
    async fn compare<'c>(
        &self,
        facts: &CommitFacts,
        others: Vec<&'c str>,
    ) -> HashMap<&'c str, Result<bool, Silence>> {
        let Some(repository) = &facts.repository else {
            return HashMap::new();
        };
        let ask = async |other: &'c str| {
            let answers = self
                .package
                .branches_hold(repository, &[other], self.commit)
                .await;
            (
                other,
                answers.first().copied().unwrap_or(Err(Silence::Failed)),
            )
        };
        if let Some(first) = others.first().filter(|_| facts.builds.is_empty())
            && let refusal @ (_, Err(_)) = ask(first).await
        {
            return HashMap::from([refusal]);
        }
        join_all(others.into_iter().map(ask))
            .await
            .into_iter()
            .collect()
    }

    async fn unnamed_builds(&self) -> Vec<Tag> {
        let is_unnamed = |tag: &&Tag| {
            !self
                .inventory
                .is_kind(tag, crate::model::family::Kind::Signature)
                && self
                    .inventory
                    .names_of(tag)
                    .iter()
                    .all(|name| commits_in(name).next().is_none())
        };
        let newest = self
            .inventory
            .tags
            .iter()
            .rev()
            .filter(is_unnamed)
            .take(MOST_UNNAMED);
        let traced = join_all(newest.map(async |tag| (tag, self.trace(tag).await.0))).await;
        traced
            .into_iter()
            .filter(|(_, built_from)| {
                built_from
                    .as_ref()
                    .is_some_and(|other| is_same_commit(other, self.commit))
            })
            .map(|(tag, _)| tag.clone())
            .collect()
    }
}
