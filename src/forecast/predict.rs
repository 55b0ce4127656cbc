//! Everything that we work out for one subscription from one open package.

use std::sync::Arc;

use futures_util::future::join_all;
use futures_util::join;
use jiff::Timestamp;

use super::origin::Tracer;
use super::question::{ExistingTags, Options, Question};
use super::replay::Contest;
use super::search::{Search, Searched};
use super::siblings::Siblings;
use super::{lookup, suggest};
use crate::go::time;
use crate::model::{
    Advice, Build, Catalog, Child, Evidence, Exhausted, Filter, Forecast, Gap, Inventory, Loss,
    MissingTag, Pick, Purpose, Release, Selector, Strategy, Subscription, Suggestion, Tag, Winner,
};
use crate::registry::Package;
use crate::updater::releases;

/// Candidates to read for a side question, such as the unfiltered pick, where push times are lacking.
const SIDE_BUDGET: usize = 300;
/// The same for the pick itself, and for a side question, where reads count against a quota.
pub const METERED_BUDGET: usize = 25;
const METERED_SIDE_BUDGET: usize = 5;
const RUNNERS_UP_WITHIN: usize = 4;

#[derive(Clone, Copy)]
pub struct Predictor<'a> {
    pub package: &'a Package,
    pub inventory: &'a Inventory,
    pub existing: &'a ExistingTags,
    pub options: &'a Options,
    pub siblings: &'a Siblings<'a>,
}

/// A forecast that still lacks what the package's other searches will have learnt.
pub struct Draft<'q> {
    question: &'q Question<'q>,
    pick: Pick,
    unfiltered: Option<Pick>,
    searched: Searched,
    /// `None` while nothing shows that advice is needed.
    advice: Option<Advice>,
    current_built: Option<Timestamp>,
    missing_current: Option<MissingTag>,
    without_moving_tags: Option<Pick>,
    contest: Option<Result<Contest, Gap>>,
}

impl<'a> Predictor<'a> {
    pub async fn draft<'q>(&self, question: &'q Question<'q>) -> Draft<'q> {
        let subscription = question.subscription;

        let ((pick, searched), unfiltered, advice, current_built, missing_current, contest) = join!(
            self.pick(subscription),
            self.unfiltered(question),
            self.advise(question),
            self.current_built(subscription),
            Box::pin(self.missing_current(subscription)),
            self.contest(subscription),
        );
        let without_moving_tags = self.without_moving_tags(subscription, &pick).await;
        Draft {
            question,
            pick,
            unfiltered,
            searched,
            advice,
            current_built,
            missing_current,
            without_moving_tags,
            contest,
        }
    }

    pub async fn finish(&self, draft: Draft<'_>, inventory: Arc<Inventory>) -> Forecast {
        let subscription = draft.question.subscription;
        // Only digests show that a filter such as `^sha-` admits several branches, and they are
        // known last.
        let advice = match draft.advice {
            None => self.advise(draft.question).await,
            advice => advice,
        };
        let mut advice = advice.unwrap_or_default();
        suggest::drop_harmful(&mut advice, subscription, &inventory);
        let replay = draft
            .contest
            .map(|contest| Ok(contest?.replay(&inventory, subscription.policy.as_ref())));
        let may_ask = subscription.policy.is_some()
            || self.options.purpose != Purpose::Check && !draft.question.is_of_base;
        let tracer = Tracer::new(
            self.package,
            &inventory,
            subscription.policy.as_ref(),
            Some(&subscription.selector),
            may_ask,
        );
        let [pick_origin, current_origin] = tracer.both(subscription, draft.pick.tag()).await;
        let origin_failure = tracer.failure();
        let source = tracer.source(
            draft
                .pick
                .tag()
                .and_then(|tag| draft.searched.catalog.builds.get(tag)),
        );
        let evidence = Evidence {
            origin_failure,
            missing_current: draft.missing_current,
            inventory,
            other_release: other_release(subscription, &draft.searched.catalog, &draft.pick),
            catalog: draft.searched.catalog,
            selection: draft.searched.selection,
            advice,
            current_built: draft.current_built,
            without_moving_tags: draft.without_moving_tags,
        };
        Forecast {
            unfiltered: draft.unfiltered.unwrap_or_else(|| draft.pick.clone()),
            pick: draft.pick,
            evidence: Some(Arc::new(evidence)),
            replay,
            pick_origin,
            current_origin,
            source,
            commit: None,
        }
    }

    fn search<'s>(&self, subscription: &'s Subscription) -> Search<'s>
    where
        'a: 's,
    {
        Search {
            package: self.package,
            inventory: self.inventory,
            existing: self.existing,
            selector: &subscription.selector,
            current: subscription.current_tag(),
            now: self.options.now,
            is_exhaustive: self.options.is_exhaustive,
            budget: if self.package.is_metered {
                METERED_BUDGET
            } else {
                usize::MAX
            },
            since: None,
        }
    }

    async fn pick(&self, subscription: &Subscription) -> (Pick, Searched) {
        let selector = &subscription.selector;
        let is_query = matches!(self.options.purpose, Purpose::Query { .. });
        let since = is_query
            .then(|| self.push_of_last_rival(selector))
            .flatten();
        let mut searched = match (Search {
            since,
            ..self.search(subscription)
        })
        .run()
        .await
        {
            Ok(searched) => searched,
            Err(gap) => return (Pick::Unknown(gap), Searched::default()),
        };
        // The other strategies choose without reading the winner, so failing to read it changes nothing.
        let is_affordable = !self.package.is_metered || is_query;
        if selector.strategy != Strategy::NewestBuild
            && is_affordable
            && let Some(winner) = searched.selection.winner()
            && let Some(build) = self.build(&winner.tag, selector).await
        {
            searched.catalog.builds.insert(winner.tag.clone(), build);
        }
        let is_unread = |tag: &&str| searched.selection.loss_of(tag) == Some(&Loss::TooOldToRead);
        if let Some(tag) = self.options.asked_tag.as_deref().filter(is_unread)
            && let Some(build) = self.build(tag, selector).await
        {
            searched.catalog.builds.insert(tag.into(), build);
            searched.selection = selector.select(&searched.catalog);
        }
        (self.conclude(selector, &searched), searched)
    }

    /// When the last runner-up worth showing was pushed.
    fn push_of_last_rival(&self, selector: &Selector) -> Option<Timestamp> {
        let pushes = self.package.pushes()?;
        let competes = |tag: &Tag| self.inventory.contains(tag) && selector.admits(tag);
        let competing = pushes
            .list
            .iter()
            .filter(|push| push.tags.iter().any(competes));
        Some(competing.take(RUNNERS_UP_WITHIN).last()?.pushed)
    }

    async fn build(&self, tag: &str, selector: &Selector) -> Option<Build> {
        let wanted = |child: &Child| selector.wants(&child.platform);
        self.package.build(tag, None, &wanted).await.ok()
    }

    /// The pick under another filter, within a smaller budget.
    async fn side_pick(&self, subscription: &Subscription, filter: Filter) -> Pick {
        let budget = match self.options {
            _ if self.package.is_metered => METERED_SIDE_BUDGET,
            Options {
                is_exhaustive: false,
                is_recorded: false,
                ..
            } => SIDE_BUDGET,
            _ => usize::MAX,
        };
        let selector = &subscription.selector.with_filter(filter);
        match (Search {
            selector,
            budget,
            ..self.search(subscription)
        })
        .run()
        .await
        {
            Ok(searched) => self.conclude(selector, &searched),
            Err(gap) => Pick::Unknown(gap),
        }
    }

    fn conclude(&self, selector: &Selector, searched: &Searched) -> Pick {
        let Some(winner) = searched.selection.winner() else {
            return Pick::None(Exhausted::of(&searched.selection));
        };
        let pushes = self.package.pushes();
        let push = pushes.as_ref().and_then(|pushes| pushes.of(&winner.tag));
        let build = searched.catalog.builds.get(&winner.tag);
        let built = build.and_then(|build| selector.date_of(&build.artifact).ok());
        Pick::Picked(Winner {
            tag: winner.tag.clone(),
            digest: build
                .map(|build| build.digest.clone())
                .or(push.map(|push| push.digest.to_string())),
            built: built
                .filter(|built| selector.strategy == Strategy::NewestBuild || *built != time::ZERO),
            pushed: push.map(|push| push.pushed),
            is_exhaustive: searched.is_exhaustive,
            non_image: build
                .and_then(|build| build.artifact.non_image())
                .map(str::to_owned),
        })
    }

    /// `None` where it is the pick itself, or is not wanted.
    async fn unfiltered(&self, question: &Question<'_>) -> Option<Pick> {
        let filter = &question.subscription.selector.filter;
        if question.is_of_base || self.existing.tags.iter().all(|tag| filter.admits(tag)) {
            return None;
        }
        Some(self.side_pick(question.subscription, Filter::Absent).await)
    }

    async fn advise(&self, question: &Question<'_>) -> Option<Advice> {
        let subscription = question.subscription;
        if question.is_of_base || !suggest::is_needed(subscription, self.inventory) {
            return None;
        }
        let mut advice = suggest::propose(subscription, self.siblings, self.inventory);
        let is_too_costly = self.package.is_metered
            && subscription.strategy().reads_builds()
            && self.existing.tags.len() > METERED_BUDGET;
        if !is_too_costly {
            let trials = advice
                .options
                .into_iter()
                .map(|option| self.try_out(subscription, option));
            advice.options = join_all(trials).await.into_iter().flatten().collect();
        }
        Some(advice)
    }

    /// `None` if the filter would leave nothing to deploy.
    async fn try_out(&self, subscription: &Subscription, option: Suggestion) -> Option<Suggestion> {
        match self
            .side_pick(subscription, Filter::parse(&option.filter))
            .await
        {
            Pick::None(_) => None,
            pick => Some(Suggestion {
                pick: pick.tag().map(Tag::from),
                ..option
            }),
        }
    }

    async fn missing_current(&self, subscription: &Subscription) -> Option<MissingTag> {
        lookup::missing(
            self.package,
            subscription.current_tag()?,
            Some(&subscription.selector),
        )
        .await
    }

    async fn current_built(&self, subscription: &Subscription) -> Option<Timestamp> {
        let selector = &subscription.selector;
        let is_comparable = selector.strategy == Strategy::NewestBuild && !self.package.is_metered;
        let current = subscription
            .current_tag()
            .filter(|tag| is_comparable && self.inventory.contains(tag))?;
        selector
            .date_of(&self.build(current, selector).await?.artifact)
            .ok()
    }

    /// A long-running controller still gives each moving tag the date on which it first saw it.
    async fn without_moving_tags(&self, subscription: &Subscription, pick: &Pick) -> Option<Pick> {
        if subscription.strategy() != Strategy::NewestBuild || !self.inventory.moves(pick.tag()?) {
            return None;
        }
        let existing = &self.existing.without(|tag| self.inventory.moves(tag));
        let filter = subscription.selector.filter.clone();
        Some(
            Predictor { existing, ..*self }
                .side_pick(subscription, filter)
                .await,
        )
    }

    async fn contest(&self, subscription: &Subscription) -> Option<Result<Contest, Gap>> {
        let Purpose::Report(period) = self.options.purpose else {
            return None;
        };
        // The waits of the period before need its push times. Without them they are left out.
        let _ = self
            .package
            .pushes_until(|pushes| pushes.reaches(period.earlier().start))
            .await;
        Some(Contest::search(self.search(subscription), period).await)
    }
}

/// Releases differ only in how they choose among versions, which needs no more reading.
fn other_release(
    subscription: &Subscription,
    catalog: &Catalog,
    own: &Pick,
) -> Option<(Release, Option<Tag>)> {
    if subscription.strategy() != Strategy::Semver {
        return None;
    }
    releases::landmarks().into_iter().find_map(|release| {
        let selector = subscription
            .selector
            .with_behaviour(releases::behaviour(release));
        let winner = selector
            .select(catalog)
            .ranked
            .into_iter()
            .next()
            .map(|winner| winner.tag);
        let pick = winner.filter(|_| selector.blocker(subscription.likely_tag()).is_none());
        (pick.as_deref() != own.tag()).then_some((release, pick))
    })
}
