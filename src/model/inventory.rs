//! A package's tags by family, and the branches that their names and digests tie them to.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;

use super::commit;
use super::failure::PushTimesFailure;
use super::family::{self, CustomFamily, Family};
use super::image::Tag;
use super::origin::{Lineage, Origin, OriginBasis, Standing};
use super::policy::Policy;
use super::pushes::Pushes;

/// Numbers of tags, by family.
pub type Counts = BTreeMap<String, usize>;

#[derive(Debug, Default)]
pub struct Inventory {
    pub tags: Arc<[Tag]>,
    pub families: Counts,
    pub recent: Option<Recent>,
    /// Why there are no push times, on a registry that should have them.
    pub push_times_failure: Option<PushTimesFailure>,
    /// What stands before the branch in a package that several services share.
    services: BTreeSet<String>,
    /// Boxed, since up to half of a map's slots are empty.
    facts: HashMap<Tag, Box<TagFacts>>,
    by_digest: HashMap<Tag, Vec<Tag>>,
}

#[derive(Debug)]
struct TagFacts {
    family: Family,
    digest: Option<Tag>,
    pushed: Option<Timestamp>,
}

/// The newest pushes, untagged ones included.
#[derive(Debug)]
pub struct Recent {
    pub versions: usize,
    pub tags: Vec<Tag>,
    pub families: Counts,
}

impl Inventory {
    /// From the names alone.
    pub fn new(tags: Arc<[Tag]>, custom: &[CustomFamily]) -> Self {
        let facts_of = |tag: &Tag| {
            let family = Family::of(tag, custom);
            (
                tag.clone(),
                Box::new(TagFacts {
                    family,
                    digest: None,
                    pushed: None,
                }),
            )
        };
        let mut inventory = Self {
            facts: tags.iter().map(facts_of).collect(),
            ..Self::default()
        };
        inventory.families = inventory.count(tags.iter());
        let services = family::services(inventory.families.keys().map(String::as_str));
        Self {
            tags,
            services,
            ..inventory
        }
    }

    /// The branch in a family's name, without any service's name before it.
    pub fn branch_in<'a>(&self, family: &'a str) -> &'a str {
        let mut rests = self.services.iter().rev().filter_map(|service| {
            family
                .strip_prefix(service.as_str())?
                .strip_prefix(['-', '_'])
        });
        rests.next().unwrap_or(family)
    }

    /// `read` holds the digest of each tag that was read, which is fresher than the pushes'.
    pub fn learn_digests(&mut self, pushes: Option<&Pushes>, read: &HashMap<Tag, Tag>) {
        for tag in self.tags.iter() {
            let Some(facts) = self.facts.get_mut(tag) else {
                continue;
            };
            let push = pushes.and_then(|pushes| pushes.of(tag));
            facts.pushed = push.map(|push| push.pushed);
            facts.digest = read.get(tag).or(push.map(|push| &push.digest)).cloned();
            if let Some(digest) = &facts.digest {
                self.by_digest
                    .entry(digest.clone())
                    .or_default()
                    .push(tag.clone());
            }
        }
    }

    /// Counts the newest `count` pushes made by `time`.
    pub fn learn_recent(&mut self, pushes: &Pushes, count: usize, time: Option<Timestamp>) {
        let newest: Vec<_> = pushes.until(time).take(count).collect();
        let named = newest.iter().flat_map(|push| &push.tags);
        let tags: Vec<Tag> = named.filter(|tag| self.contains(tag)).cloned().collect();
        self.recent = Some(Recent {
            versions: newest.len(),
            families: self.count(&tags),
            tags,
        });
    }

    pub fn count<'a>(&self, tags: impl IntoIterator<Item = &'a Tag>) -> Counts {
        let mut counts = Counts::new();
        for family in tags.into_iter().filter_map(|tag| self.family(tag)) {
            *counts.entry(family.name.clone()).or_default() += 1;
        }
        counts
    }

    pub fn contains(&self, tag: &str) -> bool {
        self.facts.contains_key(tag)
    }

    pub fn family(&self, tag: &str) -> Option<&Family> {
        self.facts.get(tag).map(|facts| &facts.family)
    }

    pub fn is_kind(&self, tag: &str, kind: family::Kind) -> bool {
        self.family(tag).is_some_and(|family| family.kind == kind)
    }

    pub fn moves(&self, tag: &str) -> bool {
        self.family(tag).is_some_and(|family| family.moves)
    }

    /// Whether the tag names one build for good: it does not move, and is no signature.
    pub fn is_lasting_build(&self, tag: &str) -> bool {
        !self.moves(tag) && !self.is_kind(tag, family::Kind::Signature)
    }

    pub fn digest(&self, tag: &str) -> Option<&str> {
        self.facts.get(tag)?.digest.as_deref()
    }

    pub fn pushed(&self, tag: &str) -> Option<Timestamp> {
        self.facts.get(tag)?.pushed
    }

    /// Every name of the build that `tag` points at, as far as digests are known.
    pub fn names_of<'a>(&'a self, tag: &'a str) -> Vec<&'a str> {
        match self
            .digest(tag)
            .and_then(|digest| self.by_digest.get(digest))
        {
            Some(twins) => twins.iter().map(|twin| &**twin).collect(),
            None => vec![tag],
        }
    }

    /// The tags that say where this one's code came from: itself, or else others on its digest.
    fn witnesses<'a>(&'a self, tag: &'a str) -> Vec<(&'a str, &'a Family)> {
        let as_witness = |name: &'a str| {
            let family = self.family(name).filter(|family| family.names_branch())?;
            Some((name, family))
        };
        match as_witness(tag) {
            Some(own) => vec![own],
            None => self
                .names_of(tag)
                .into_iter()
                .filter_map(as_witness)
                .collect(),
        }
    }

    /// The branches that a tag comes from; pull requests count as one, `pr`.
    pub fn branches(&self, tag: &str) -> BTreeSet<String> {
        self.witnesses(tag)
            .into_iter()
            .map(|(_, family)| self.branch_in(&family.name).to_owned())
            .collect()
    }

    /// As far as the tag's name, or the other names of its build, tell.
    pub fn origin(&self, tag: &str) -> Option<Origin> {
        let is_own = self.witnesses(tag).first()?.0 == tag;
        let mut tokens = self.names_of(tag).into_iter().flat_map(family::tokens);
        let commit = tokens.find(|(_, token)| {
            family::is_hash(token)
                && !token.starts_with('g')
                && (token.len() == 7 || token.parse::<u64>().is_err())
        });
        Some(Origin {
            branches: self.branches(tag),
            commit: commit.map(|(_, hash)| hash.to_owned()),
            basis: if is_own {
                OriginBasis::Tag
            } else {
                OriginBasis::Digest
            },
        })
    }

    /// The tags that name the commit, and the other names of those builds.
    pub fn builds_of(&self, commit: &str) -> Vec<Tag> {
        let named = self
            .tags
            .iter()
            .filter(|tag| commit::names_commit(tag, commit));
        named
            .flat_map(|tag| self.names_of(tag))
            .unique()
            .map(Tag::from)
            .collect()
    }

    /// `known` if it has the tag, or else one of just that name.
    pub fn holding(tag: &str, known: Option<&Arc<Self>>, custom: &[CustomFamily]) -> Arc<Self> {
        let known = known.filter(|inventory| inventory.contains(tag));
        known
            .cloned()
            .unwrap_or_else(|| Arc::new(Self::new([tag.into()].into(), custom)))
    }

    /// As far as the tag's name, or the other names of its build, tell.
    pub fn lineage(&self, tag: &str) -> Lineage {
        let witnesses = self.witnesses(tag);
        let own = self.family(tag).map(|family| (tag, family));
        // A branch's name may end in what looks like a build number, or be a word that we take
        // for a moving tag.
        let aliases = witnesses.iter().chain(&own).flat_map(|(name, family)| {
            [
                &family.name,
                self.branch_in(&family.name),
                family::before_hash(name),
            ]
        });
        Lineage {
            aliases: aliases.map(str::to_owned).collect(),
            branches: (!witnesses.is_empty()).then(|| self.branches(tag)),
        }
    }

    /// Every tag that is known to point at the digest.
    pub fn tags_of(&self, digest: &str) -> &[Tag] {
        self.by_digest.get(digest).map_or(&[], Vec::as_slice)
    }

    /// The branches that the tag comes from, if there is a policy and it forbids them.
    pub fn forbidden(&self, tag: &str, policy: Option<&Policy>) -> Option<BTreeSet<String>> {
        let policy = policy?;
        match self.lineage(tag).standing(policy) {
            Standing::Forbidden(branches) => Some(branches),
            Standing::Allowed | Standing::Unknown => None,
        }
    }

    /// The branches among `tags`, unless one branch accounts for all that have any.
    pub fn mixed_branches<'a>(
        &self,
        tags: impl IntoIterator<Item = &'a Tag>,
    ) -> Option<BTreeSet<String>> {
        let mut each: Vec<_> = tags.into_iter().map(|tag| self.branches(tag)).collect();
        each.retain(|branches| !branches.is_empty());
        let is_in_all = |branch: &String| each.iter().all(|branches| branches.contains(branch));
        let has_common = each.first()?.iter().any(is_in_all);
        (!has_common).then(|| each.into_iter().flatten().collect())
    }
}

/// How many of the tags are signatures, attestations and build caches.
pub fn artifact_count(counts: &Counts) -> usize {
    let artifacts = counts.iter().filter(|(name, _)| family::is_artifact(name));
    artifacts.map(|(_, count)| count).sum()
}

/// The families of images, largest first.
pub fn by_size(counts: &Counts) -> Vec<(&str, usize)> {
    let mut sorted: Vec<_> = counts
        .iter()
        .map(|(name, count)| (name.as_str(), *count))
        .collect();
    sorted.retain(|(name, _)| !family::is_artifact(name));
    sorted.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    sorted
}
