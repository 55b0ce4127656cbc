//! Reads the fewest tags that settle a pick.
//!
//! An image is built before it is pushed. So, walking from the newest push, nothing can win once
//! pushes are older than the best build so far. Whenever that premise is in doubt, every candidate
//! is read.

use std::collections::HashMap;

use futures_util::{StreamExt, stream};
use jiff::{SignedDuration, Timestamp};

use super::question::ExistingTags;
use crate::model::{
    CLOCK_SKEW, Catalog, Child, Gap, Inventory, Pushes, RegistryFailure, Selection, Selector,
    Strategy, Tag,
};
use crate::registry::Package;

/// Reading this few tags is cheaper than paging to find their push times.
const HANDFUL: usize = 8;
const MOST_MOVING_TAGS: usize = 4;
pub const TAGS_AT_ONCE: usize = 256;

#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub package: &'a Package,
    pub inventory: &'a Inventory,
    pub existing: &'a ExistingTags,
    pub selector: &'a Selector,
    /// The current tag is always read, since it may be dated in the future.
    pub current: Option<&'a str>,
    pub now: Timestamp,
    pub is_exhaustive: bool,
    /// The most candidates worth reading where push times cannot narrow them down.
    pub budget: usize,
    /// Also read every candidate pushed after this time.
    pub since: Option<Timestamp>,
}

#[derive(Debug, Default)]
pub struct Searched {
    pub catalog: Catalog,
    pub selection: Selection,
    pub is_exhaustive: bool,
}

/// What one search has read so far.
struct Reads {
    catalog: Catalog,
    /// Of the tags that the controller would not drop.
    dates: HashMap<Tag, Timestamp>,
    failures: HashMap<Tag, RegistryFailure>,
}

impl Reads {
    fn has(&self, tag: &str) -> bool {
        self.catalog.builds.contains_key(tag) || self.failures.contains_key(tag)
    }

    /// The first failure, by name, that `matters`.
    fn check(&self, matters: impl Fn(&Tag, &RegistryFailure) -> bool) -> Result<(), Gap> {
        let mattering = self
            .failures
            .iter()
            .filter(|(tag, failure)| matters(tag, failure));
        match mattering.min_by_key(|(tag, _)| *tag) {
            Some((tag, failure)) => Err(Gap::UnreadCandidate {
                tag: tag.clone(),
                failure: failure.clone(),
            }),
            None => Ok(()),
        }
    }
}

fn shifted(time: Timestamp, by: SignedDuration) -> Timestamp {
    time.saturating_add(by).unwrap_or(time)
}

impl Search<'_> {
    pub async fn run(self) -> Result<Searched, Gap> {
        let mut reads = Reads {
            catalog: Catalog::of_names(self.existing.tags.clone()),
            dates: HashMap::new(),
            failures: HashMap::new(),
        };
        let is_exhaustive =
            !self.selector.strategy.reads_builds() || self.read_candidates(&mut reads).await?;
        reads.catalog.pushes = self.package.pushes();
        let selection = self.selector.select(&reads.catalog);

        // The controller would drop an unreadable tag and deploy an older one. We say that we
        // cannot tell, unless the tag could not have won.
        reads.check(|tag, failure| {
            !self.is_harmless(tag, failure, &selection, &reads.catalog, is_exhaustive)
        })?;
        if let Some(winner) = selection
            .winner()
            .filter(|winner| self.existing.undated.contains(&winner.tag))
        {
            return Err(Gap::UndatedWinner(winner.tag.clone()));
        }
        Ok(Searched {
            catalog: reads.catalog,
            selection,
            is_exhaustive,
        })
    }

    /// True if it took reading them all.
    async fn read_candidates(&self, reads: &mut Reads) -> Result<bool, Gap> {
        let candidates: Vec<&Tag> = self
            .existing
            .tags
            .iter()
            .filter(|tag| self.selector.admits(tag))
            .collect();
        let may_stop_early = !self.is_exhaustive && self.selector.strategy != Strategy::Digest;
        if may_stop_early && self.walk(&candidates, reads).await? {
            return Ok(false);
        }
        self.read_rest(&candidates, reads).await?;
        Ok(true)
    }

    /// The bounded search. False if it cannot be trusted.
    async fn walk(&self, candidates: &[&Tag], reads: &mut Reads) -> Result<bool, Gap> {
        let mut stride = 1;
        loop {
            let Some(pushes) = self
                .package
                .pushes()
                .filter(|pushes| self.can_trust(pushes, reads))
            else {
                return Ok(false);
            };
            let cutoff = self.cutoff(reads);
            reads.check(|tag, failure| {
                !failure.is_missing()
                    && pushes
                        .pushed(tag)
                        .is_none_or(|pushed| Some(pushed) >= cutoff)
            })?;

            let mut batch = self.next_batch(candidates, &pushes, reads, cutoff, stride);
            if batch.is_empty() {
                let unread = candidates.iter().copied().filter(|tag| !reads.has(tag));
                batch = unread.filter(|tag| pushes.of(tag).is_none()).collect();
                let has_met_one = candidates.iter().any(|tag| pushes.of(tag).is_some());
                let rest_is_older = !pushes.is_complete
                    && has_met_one
                    && cutoff.is_some_and(|cutoff| pushes.reaches(cutoff));
                if batch.is_empty() || rest_is_older {
                    return Ok(true);
                }
                if batch.len() > HANDFUL {
                    if self.package.more_pushes(&pushes).await {
                        continue;
                    }
                    return Ok(false);
                }
            }
            self.read(batch, None, reads).await;
            stride *= 4;
        }
    }

    fn can_trust(&self, pushes: &Pushes, reads: &Reads) -> bool {
        let is_dated_after_push = |(tag, built): (&Tag, &Timestamp)| {
            *built > shifted(pushes.pushed(tag).unwrap_or(self.now), CLOCK_SKEW)
        };
        pushes.is_ordered && !reads.dates.iter().any(is_dated_after_push)
    }

    /// Nothing pushed before this can beat the best build so far.
    fn cutoff(&self, reads: &Reads) -> Option<Timestamp> {
        let certain = reads
            .dates
            .iter()
            .filter(|(tag, _)| !self.existing.undated.contains(*tag));
        let best = certain.map(|(_, built)| *built).max()?;
        Some(shifted(best, -CLOCK_SKEW))
    }

    /// Unread candidates that could still win; before any date is known, the newest `stride` of them.
    fn next_batch<'t>(
        &self,
        candidates: &[&'t Tag],
        pushes: &Pushes,
        reads: &Reads,
        cutoff: Option<Timestamp>,
        stride: usize,
    ) -> Vec<&'t Tag> {
        let unread = candidates.iter().filter(|tag| !reads.has(tag));
        let mut dated: Vec<(Timestamp, &Tag)> = unread
            .filter_map(|tag| Some((pushes.pushed(tag)?, *tag)))
            .collect();
        dated.sort_unstable_by(|a, b| b.cmp(a));
        let guess = dated
            .get(stride - 1)
            .or(dated.last())
            .map(|(pushed, _)| shifted(*pushed, -CLOCK_SKEW));
        let from = cutoff.or(guess).into_iter().chain(self.since).min();
        let recent = dated.iter().take_while(|(pushed, _)| Some(*pushed) >= from);

        let mut batch: Vec<&Tag> = recent.map(|(_, tag)| *tag).collect();
        batch.extend(
            self.beyond_push_times(candidates, pushes)
                .filter(|tag| !reads.has(tag)),
        );
        batch.sort_unstable();
        batch.dedup();
        batch
    }

    /// The pushes may lag behind new tags, which are listed last, and behind tags that have just moved.
    fn beyond_push_times<'t>(
        &self,
        candidates: &[&'t Tag],
        pushes: &Pushes,
    ) -> impl Iterator<Item = &'t Tag> {
        let last_dated = candidates.iter().rposition(|tag| pushes.of(tag).is_some());
        let newer = last_dated.map_or(&[][..], |position| &candidates[position + 1..]);
        let moving = candidates
            .iter()
            .filter(|tag| self.inventory.moves(tag))
            .take(MOST_MOVING_TAGS);
        let current = candidates.iter().filter(|tag| self.current == Some(tag));
        newer.iter().chain(moving).chain(current).copied()
    }

    async fn read_rest(&self, candidates: &[&Tag], reads: &mut Reads) -> Result<(), Gap> {
        let has_all_pushes = self
            .package
            .pushes()
            .is_some_and(|pushes| pushes.is_complete);
        if candidates.len() > self.budget && !has_all_pushes {
            return Err(Gap::OverBudget {
                candidates: candidates.len(),
                is_metered: self.package.is_metered,
            });
        }
        let rest: Vec<&Tag> = candidates
            .iter()
            .copied()
            .filter(|tag| !reads.has(tag))
            .collect();
        // The pushes name each tag's digest, which the cache may know.
        let hints = if rest.len() > HANDFUL && self.package.has_cache() {
            self.package.all_pushes().await.ok()
        } else {
            None
        };
        self.read(rest, hints.as_deref(), reads).await;
        Ok(())
    }

    async fn read(&self, tags: Vec<&Tag>, hints: Option<&Pushes>, reads: &mut Reads) {
        let selector = self.selector;
        let wanted = |child: &Child| {
            selector.strategy == Strategy::NewestBuild && selector.wants(&child.platform)
        };
        let read_one = async |tag: Tag| {
            let push = hints
                .and_then(|pushes| pushes.of(&tag))
                .filter(|_| !self.inventory.moves(&tag));
            let build = self
                .package
                .build(&tag, push.map(|push| &*push.digest), &wanted)
                .await;
            (tag, build)
        };
        let mut results = stream::iter(tags)
            .map(|tag| read_one(tag.clone()))
            .buffer_unordered(TAGS_AT_ONCE);
        while let Some((tag, result)) = results.next().await {
            match result {
                Ok(build) => {
                    if let Ok(date) = selector.date_of(&build.artifact) {
                        reads.dates.insert(tag.clone(), date);
                    }
                    reads.catalog.builds.insert(tag, build);
                }
                Err(failure) => {
                    if failure.is_missing() {
                        reads.catalog.missing.insert(tag.clone());
                    }
                    reads.failures.insert(tag, failure);
                }
            }
        }
    }

    /// Whether a tag that could not be read could not have won either.
    fn is_harmless(
        &self,
        tag: &Tag,
        failure: &RegistryFailure,
        selection: &Selection,
        catalog: &Catalog,
        is_exhaustive: bool,
    ) -> bool {
        let Some(winner) = selection.winner() else {
            return false;
        };
        let pushed = catalog.pushed(tag);
        let is_old = pushed.zip(winner.date()).is_some_and(|(pushed, best)| {
            shifted(pushed, CLOCK_SKEW) < best && self.since.is_none_or(|since| pushed <= since)
        });
        if !failure.is_missing() {
            return is_old && !is_exhaustive && self.current != Some(tag);
        }
        // Cleaning out untagged versions often leaves old indexes without their children.
        let position = |tag: &Tag| catalog.tags.iter().position(|listed| listed == tag);
        let is_listed_earlier =
            || !self.inventory.moves(tag) && position(tag) < position(&winner.tag);
        // Elsewhere nothing tells a tag's age, and the controller drops one whose content is gone.
        is_old || pushed.is_none() && (!self.package.name.is_ghcr() || is_listed_earlier())
    }
}
