//! The path that every command takes: discover, follow the writes, forecast, apply the rules, conclude.

use std::collections::HashMap;

use jiff::Timestamp;

use super::assess::{self, Assessed};
use super::deliveries::{Deliveries, Follower, Reach};
use super::pairing::{Pairing, Side};
use super::query::Query;
use super::verdict::{self, Gate};
use super::{loosening, narrowing, novelty, running, second_opinion, starter, stops};
use crate::discovery::{self, Discovery, Revision};
use crate::forecast::{Forecaster, Options, Question, Siblings};
use crate::model::{
    Analysis, Cluster, Comparison, Finding, Forecast, Gap, Purpose, SubscriptionId, Verdict,
};
use crate::rules::{self, Facts};

pub struct Analyzer<'a> {
    pub forecaster: &'a Forecaster,
    /// Its tag families are left to each revision's configuration.
    pub options: Options,
    /// The time that the answer is for.
    pub now: Timestamp,
    pub gate: Gate,
    pub wants_details: bool,
    pub cluster: Option<&'a Cluster>,
    /// Narrows the analysis to one target, with settings to try on it.
    pub query: Option<Query>,
}

/// The revision that a change is compared with.
pub struct Base {
    pub commit: String,
    pub revision: Revision,
    /// Whether the images that the change does not touch are predicted too.
    pub predicts_all: bool,
}

impl Analyzer<'_> {
    pub fn run(&self, revision: &Revision) -> Analysis {
        let (mut discovery, emptiness) = self.discover(revision);
        let mut deliveries = self.follow(revision, &mut discovery);

        let mut forecasts = self.forecast(&assess::questions(&discovery), &discovery, revision);
        let mut assessed = Assessed::take(&mut discovery, &mut forecasts, &mut deliveries);
        if self.options.purpose.shows_state() {
            assessed.add_states(self.now);
        }
        if let Purpose::Report(period) = self.options.purpose {
            discovery
                .notes
                .extend(assessed.add_history(revision, period).err());
        }
        let findings = self.apply_rules(&assessed, &discovery, revision, false);
        let analysis = self.assemble(discovery, assessed, findings);
        verdict::conclude(
            Analysis {
                emptiness,
                ..analysis
            },
            self.gate,
        )
    }

    /// As `run`, but only what the change touches is followed, and only what it brings counts.
    pub fn compare(&self, base: &Base, head: &Revision) -> Analysis {
        let then = discovery::discover(&base.revision);
        let (now, emptiness) = self.discover(head);
        let standards = second_opinion::standards((&base.revision, &then), (head, &now));
        let mut analysis = self.review(base, then.clone(), head, now);
        for standard in standards {
            let mut now = discovery::discover(&standard);
            second_opinion::keep_policies(&then, &mut now);
            let opinion = self.review(base, then.clone(), &standard, now);
            second_opinion::merge(&mut analysis, opinion, &then, self.gate);
        }
        // Finding nothing counts against a change only if there was something before.
        if analysis
            .comparison
            .as_ref()
            .is_some_and(|comparison| comparison.removed.is_empty())
        {
            analysis.notes.extend(emptiness);
        } else {
            analysis.emptiness = emptiness;
        }
        verdict::conclude(analysis, self.gate)
    }

    /// The head against the base, under one configuration.
    fn review(
        &self,
        base: &Base,
        mut then: Discovery,
        head: &Revision,
        mut now: Discovery,
    ) -> Analysis {
        now.problems.extend(stops::find(&then, &now, &head.scope));
        let mut deliveries = self.follow_change(base, &mut then, head, &mut now);
        novelty::mark_old_inputs(&mut now, &then);

        let pairing = Pairing::new(Side::of(&then), Side::of(&now));
        let removed = pairing.removed_names(&then, &now, &head.scope);
        let questions = assess::paired_questions(&then, &now, &pairing, base.predicts_all);
        let mut forecasts = self.forecast(&questions, &now, head);

        let before = Assessed::take(&mut then, &mut forecasts, &mut deliveries);
        let old_findings = self.apply_rules(&before, &then, &base.revision, false);
        let assessed =
            Assessed::take(&mut now, &mut forecasts, &mut deliveries).with_past(before, &pairing);
        let mut findings = self.apply_rules(&assessed, &now, head, true);
        novelty::mark_old_findings(&mut findings, &old_findings, &pairing);
        novelty::mark_old_deliveries(&mut findings, &assessed.tracked);
        narrowing::excuse(&mut findings, &old_findings, &assessed.tracked, self.gate);

        let loosenings = loosening::find(
            &base.revision.config,
            &head.config,
            &assessed.tracked,
            &findings,
        );
        let comparison = Some(Comparison {
            commit: base.commit.clone(),
            loosenings,
            removed,
        });
        Analysis {
            comparison,
            ..self.assemble(now, assessed, findings)
        }
    }

    fn follow(&self, revision: &Revision, discovery: &mut Discovery) -> Deliveries {
        let follower = Follower::survey(revision, discovery);
        if self.query.is_none() {
            discovery.promoted = follower.promoted(discovery, &|_| true);
        }
        // First, since an image that the cluster shows is live whatever a render says.
        if let Some(cluster) = self.cluster {
            running::apply(cluster, discovery, true);
        }
        let deliveries = follower.follow(discovery, &|_| true);
        discovery.load_texts(&revision.tree);
        deliveries
    }

    /// Renders only what the change reaches, on both sides.
    fn follow_change(
        &self,
        base: &Base,
        then: &mut Discovery,
        head: &Revision,
        now: &mut Discovery,
    ) -> Deliveries {
        let followers = [
            Follower::survey(&base.revision, then),
            Follower::survey(head, now),
        ];
        let reach = Reach::of((&followers[0], then), (&followers[1], now));
        let mut deliveries = Deliveries::new();
        for (follower, discovery) in followers.iter().zip([&mut *then, &mut *now]) {
            deliveries.extend(follower.follow(discovery, &|one| {
                base.predicts_all || reach.subscriptions.contains(&one.id)
            }));
            discovery.promoted =
                follower.promoted(discovery, &|one| reach.applications.contains(&one.name));
        }
        if let Some(cluster) = self.cluster {
            running::apply(cluster, now, false);
        }
        then.load_texts(&base.revision.tree);
        now.load_texts(&head.tree);
        deliveries
    }

    /// With the reason why there is nothing to look at, if that is so.
    fn discover(&self, revision: &Revision) -> (Discovery, Option<Gap>) {
        if let Some(query) = &self.query {
            return query.discover(revision);
        }
        let discovery = discovery::discover(revision);
        let emptiness = discovery.emptiness(&revision.scope);
        (discovery, emptiness)
    }

    fn forecast(
        &self,
        questions: &[Question<'_>],
        discovery: &Discovery,
        revision: &Revision,
    ) -> HashMap<SubscriptionId, Forecast> {
        let options = Options {
            families: revision.config.families(),
            ..self.options.clone()
        };
        let siblings = Siblings::new(discovery.all_subscriptions());
        self.forecaster.answer(questions, &siblings, &options)
    }

    fn apply_rules(
        &self,
        assessed: &Assessed,
        discovery: &Discovery,
        revision: &Revision,
        has_base: bool,
    ) -> Vec<Finding> {
        rules::evaluate(&Facts {
            has_base,
            assessments: &assessed.tracked,
            promoted: &assessed.promoted,
            problems: &discovery.problems,
            saved_tags: &discovery.saved_tags,
            texts: &discovery.texts,
            levels: revision.config.levels(),
            families: &revision.config.families(),
            now: self.options.now,
        })
    }

    /// The verdict is still to be decided.
    fn assemble(
        &self,
        discovery: Discovery,
        assessed: Assessed,
        findings: Vec<Finding>,
    ) -> Analysis {
        let (silenced, findings) = findings
            .into_iter()
            .partition(|finding| finding.silenced.is_some());
        Analysis {
            purpose: self.options.purpose,
            wants_details: self.wants_details,
            starter: (self.options.purpose == Purpose::Check)
                .then(|| starter::propose(&assessed.tracked))
                .flatten(),
            now: self.now,
            asked_tag: self.options.asked_tag.clone(),
            notes: [discovery.notes, assessed.notes(&self.options.pushed)].concat(),
            assessments: assessed.tracked,
            neighbours: discovery.neighbours,
            saved_tags: discovery.saved_tags,
            findings,
            silenced,
            unresolved: discovery.unresolved,
            emptiness: None,

            comparison: None,
            texts: discovery.texts,
            verdict: Verdict::Incomplete,
        }
    }
}
