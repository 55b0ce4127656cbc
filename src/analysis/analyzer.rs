//! The path that every command takes: discover, follow the writes, ask the registry, work out the exposure,
//! apply the rules, conclude.

use std::collections::HashMap;

use jiff::Timestamp;

use super::assess::{self, Answers, Assessed, Surveyed};
use super::deliveries::{self, Deliveries, Reach};
use super::deployed::{self, OurImages};
use super::pairing::{Pairing, Side};
use super::query::Query;
use super::running::{self, Running};
use super::standards::{self, Opinion, Policies, Standard};
use super::verdict::{self, Gate};
use super::{evidence, loosening, merging, novelty, past, push, scopes, stops, whereabouts};
use crate::config::{Config, FetchList};
use crate::discovery::{self, Discovery, Revision};
use crate::forecast::{Forecaster, Options, Question, Siblings};
use crate::gate::{self, Exposures, Past, Witnesses};
use crate::model::{
    Analysis, Application, BaseFailure, Breaches, Cluster, Comparison, Deployed, Finding, Gap,
    Purpose, Skip, Subscription, Upkeep, Verdict,
};
use crate::repo::Git;
use crate::rules::{self, Facts};
use crate::text::FileTexts;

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
    /// Gets the commit of a revision that the clone lacks, where the base itself may be fetched.
    pub fetch: Option<fn(&Git, &str) -> Option<String>>,
}

/// Both sides of a change, and the standard that it is held to.
struct Review<'a> {
    base: &'a Base,
    /// Under that standard's configuration.
    head: &'a Revision,
    /// The change's own.
    config: &'a Config,
    standard: Standard,
}

impl Analyzer<'_> {
    pub fn run(&self, revision: &Revision) -> Analysis {
        let (discovery, mut emptiness) = self.discover(revision);
        let policies = standards::policies_of(&revision.config, &discovery);
        let (mut discovery, mut assessed) = self.assess(revision, self.survey(revision, discovery));
        if self.options.purpose.shows_state() {
            assessed.add_states(self.now);
        }
        if let Purpose::Report(period) = self.options.purpose {
            discovery
                .notes
                .extend(past::record(revision, period, &mut assessed));
        }
        let breaches = breaches(&assessed, None, &policies, &revision.config);
        let mut findings =
            self.apply_rules(&assessed, &discovery, &breaches, &revision.config, None);
        assessed.mark_forbidden(&breaches);
        if let Some(query) = &self.query {
            findings.retain(|finding| !query.rests_on_assumption(finding));
            emptiness = emptiness.or_else(|| query.emptiness(&discovery, &assessed));
        }
        if let Some(commit) = &self.options.asked_commit {
            discovery.notes.extend(whereabouts::locate(
                revision,
                commit,
                self.now,
                &mut assessed,
            ));
            findings.retain(|finding| assessed.is_about_a_row(finding));
            let is_empty = assessed.tracked.is_empty() && assessed.builds.is_empty();
            emptiness = emptiness.or(is_empty.then(|| Gap::UnknownCommit {
                commit: commit.clone(),
                is_offline: self.forecaster.registry.is_none(),
            }));
        }
        let pushed = &self.options.pushed;
        if !pushed.is_empty() && self.options.purpose == Purpose::Check {
            push::count_only_arrivals(&mut findings, &assessed.tracked, &breaches, pushed);
        }
        discovery.notes.extend(push::notes(
            &assessed.tracked,
            pushed,
            &revision.config.families(),
        ));
        let mut analysis = self.assemble(discovery, assessed, &breaches, findings);
        analysis.gaps.extend(emptiness);
        verdict::conclude(analysis, self.gate)
    }

    /// As `run`, for a change whose base cannot be read. It cannot pass.
    pub fn run_without_base(&self, revision: &Revision, failure: BaseFailure) -> Analysis {
        let mut analysis = self.run(&Revision {
            fetch: FetchList::default(),
            ..revision.clone()
        });
        analysis.gaps.push(Gap::Base(failure));
        verdict::conclude(analysis, self.gate)
    }

    /// As `run`, but only what the change touches is followed, and only what it brings counts.
    pub fn compare(&self, base: &Base, head: &Revision) -> Analysis {
        let head = &Revision {
            fetch: base.revision.fetch.clone(),
            ..head.clone()
        };
        let seen = standards::base_as_seen_by(head, &base.revision);
        let mut then = discovery::discover(&seen);
        let (mut now, mut emptiness) = self.discover(head);
        if fetch_turned_revisions(base, head, &then, &now) {
            (now, emptiness) = self.discover(head);
        }
        if let Some(applied) = standards::without_newly_applied(&seen, &then, &now) {
            then = discovery::discover(&applied);
        }
        let others = standards::head_as_seen_by((&base.revision, &then), (head, &now));
        let own = Review {
            base,
            head,
            config: &head.config,
            standard: Standard::Own,
        };
        let mut analysis = self.review(&own, then.clone(), now).analysis;
        for head in &others {
            let review = Review {
                head,
                standard: Standard::Base,
                ..own
            };
            let opinion = self.review(&review, then.clone(), discovery::discover(head));
            standards::merge(&mut analysis, &opinion, &base.revision.config, self.gate);
        }
        // Finding nothing counts against a change only if images were tracked before, and their
        // Applications are gone too, as when they move to where we cannot read them.
        let has_removed = analysis
            .comparison
            .iter()
            .any(|comparison| !comparison.removed.is_empty());
        match emptiness {
            Some(
                gap @ Gap::NoSettings {
                    has_applications: false,
                    ..
                },
            ) if has_removed => analysis.gaps.push(gap),
            _ if has_removed || !analysis.pinned.is_empty() => {}
            note => analysis.notes.extend(note),
        }
        verdict::conclude(analysis, self.gate)
    }

    /// Follows everything, unless a push is asked about: then only what tracks its packages.
    fn survey(&self, revision: &Revision, mut discovery: Discovery) -> Surveyed {
        // First, since an image that the cluster shows is live whatever a render says.
        let running = self
            .cluster
            .map(|cluster| running::apply(cluster, &mut discovery, true))
            .unwrap_or_default();
        let deliveries = deliveries::follow(revision, &mut discovery, &|subscription| {
            self.is_asked_about(subscription)
        });
        let ours = OurImages::of(discovery.all_subscriptions(), &revision.identity);
        let (query, is_about_push) = (self.query.as_ref(), self.is_about_push());
        let is_wanted = |application: &Application| {
            !is_about_push && query.is_none_or(|query| query.may_concern(application))
        };
        let mut builds = deployed::find(revision, &discovery, &ours, &is_wanted);
        builds.retain(|deployed| {
            !deployed.is_pinned() || query.is_none_or(|query| query.names_pinned(deployed))
        });
        if let Some(time) = self
            .options
            .at
            .filter(|_| self.options.purpose.shows_state())
        {
            past::rewind(revision, time, &mut discovery.subscriptions, &mut builds);
        }
        if let Some(cluster) = self.cluster {
            running::add_builds(cluster, &discovery, &running, &mut builds, true);
        }
        discovery.load_texts(&revision.tree, &builds);
        let with_mark = |deployed: Deployed| {
            let is_asked = !self.is_about_push() && assess::needs_lookup(&deployed);
            (deployed, is_asked)
        };
        Surveyed {
            discovery,
            deliveries,
            running,
            builds: builds.into_iter().map(with_mark).collect(),
        }
    }

    fn is_about_push(&self) -> bool {
        self.options.purpose == Purpose::Check && !self.options.pushed.is_empty()
    }

    fn is_asked_about(&self, subscription: &Subscription) -> bool {
        !self.is_about_push() || push::is_of_pushed_package(subscription, &self.options.pushed)
    }

    fn assess(&self, revision: &Revision, surveyed: Surveyed) -> (Discovery, Assessed) {
        let question = |subscription| match self.is_asked_about(subscription) {
            true => Question::new(subscription),
            false => Question {
                skip: Some(Skip::NotPushed),
                ..Question::new(subscription)
            },
        };
        let questions: Vec<_> = surveyed
            .discovery
            .subscriptions
            .iter()
            .map(question)
            .collect();
        let mut answers = self.ask(&questions, &[&surveyed], &revision.config);
        surveyed.assess(&mut answers, &revision.config.families())
    }

    /// The head against the base, under one configuration.
    fn review(&self, review: &Review<'_>, mut then: Discovery, mut now: Discovery) -> Opinion {
        let Review { base, head, .. } = *review;
        let reach = Reach::of((&base.revision, &then), (head, &now));
        let ours = OurImages::of(
            then.all_subscriptions().chain(now.all_subscriptions()),
            &head.identity,
        );
        let is_followed = |subscription: &Subscription| {
            base.predicts_all || reach.subscriptions.contains(&subscription.id)
        };
        let deliveries = [
            deliveries::follow(&base.revision, &mut then, &is_followed),
            deliveries::follow(head, &mut now, &is_followed),
        ];
        let pairing = pair(&then, &now, &deliveries);

        let (broken_sources, lost_renders) =
            evidence::of_renders([&then, &now], &pairing, &reach, &ours);
        let problems = [
            stops::find(&then, &now, &head.scope),
            stops::orphaned_overrides(&then, (head, &now), &pairing),
            broken_sources,
        ];
        now.problems.extend(problems.concat());
        let removed = pairing.removed_names(&then, &now, &head.scope);
        let known = pairing
            .application_pairs(&then, &now)
            .into_iter()
            .map(|(_, new)| new.name.to_string())
            .collect();
        let read_before = then
            .subscriptions
            .iter()
            .flat_map(Subscription::files)
            .map(str::to_owned)
            .collect();
        let policies = standards::policies(
            review.standard,
            [&base.revision.config, review.config],
            [&then, &now],
            &pairing,
        );

        let is_rendered = |application: &Application| {
            base.predicts_all || reach.applications.contains(&application.id)
        };
        let builds = [
            deployed::find(&base.revision, &then, &ours, &is_rendered),
            deployed::find(head, &now, &ours, &is_rendered),
        ];
        let [before, after] =
            self.survey_change(review, [then, now], deliveries, builds, &pairing, &policies);
        let questions = assess::paired_questions(
            &before.discovery,
            &after.discovery,
            &pairing,
            base.predicts_all,
        );
        let mut answers = self.ask(&questions, &[&before, &after], &head.config);
        let families = head.config.families();
        let (then, past) = before.assess(&mut answers, &families);
        let (mut now, assessed) = after.assess(&mut answers, &families);
        let assessed = assessed.with_past(&past, &pairing);
        novelty::mark_old_inputs(&mut now, &then);

        let breaches = breaches(&assessed, Some((&past, &pairing)), &policies, &head.config);
        let mut findings =
            self.apply_rules(&assessed, &now, &breaches, &head.config, Some(&then.texts));
        let old_findings = self.apply_rules(&past, &then, &Breaches::default(), &head.config, None);
        novelty::mark_old_findings(&mut findings, &old_findings, &pairing);
        novelty::excuse(&mut findings, &assessed.tracked, self.gate);

        let comparison = Comparison {
            commit: base.commit.clone(),
            changes: merging::changes(&assessed.tracked, &assessed.builds, &base.revision.config),
            loosenings: loosening::find(
                &base.revision.config,
                &head.config,
                &assessed.tracked,
                &findings,
            ),
            removed,
        };
        let mut analysis = self.assemble(now, assessed, &breaches, findings);
        analysis.gaps.extend(lost_renders);
        Opinion {
            analysis: Analysis {
                comparison: Some(comparison),
                ..analysis
            },
            known,
            read_before,
        }
    }

    /// Gives both sides the standard's policies, and the head what the cluster shows.
    fn survey_change(
        &self,
        review: &Review<'_>,
        [mut then, mut now]: [Discovery; 2],
        [old_deliveries, deliveries]: [Deliveries; 2],
        [old_builds, mut builds]: [Vec<Deployed>; 2],
        pairing: &Pairing,
        policies: &Policies,
    ) -> [Surveyed; 2] {
        let running = self
            .cluster
            .map(|cluster| running::apply(cluster, &mut now, false))
            .unwrap_or_default();
        if let Some(cluster) = self.cluster {
            running::add_builds(cluster, &now, &running, &mut builds, false);
        }
        then.load_texts(&review.base.revision.tree, &old_builds);
        now.load_texts(&review.head.tree, &builds);
        let [old_builds, builds] =
            assess::paired_builds(old_builds, builds, pairing, review.base.predicts_all);
        let sides = [
            Surveyed {
                discovery: then,
                deliveries: old_deliveries,
                running: Running::new(),
                builds: old_builds,
            },
            Surveyed {
                discovery: now,
                deliveries,
                running,
                builds,
            },
        ];
        sides.map(|side| side.under(policies))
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

    /// The last of `sides` is the head.
    fn ask(&self, questions: &[Question<'_>], sides: &[&Surveyed], config: &Config) -> Answers {
        let options = Options {
            families: config.families(),
            ..self.options.clone()
        };
        let siblings = Siblings::new(
            sides
                .last()
                .into_iter()
                .flat_map(|head| head.discovery.all_subscriptions()),
        );
        let builds: Vec<&Deployed> = sides
            .iter()
            .flat_map(|side| side.builds_to_look_up())
            .collect();
        let (forecasts, lookups) = self
            .forecaster
            .answer(questions, &builds, &siblings, &options);
        Answers {
            forecasts,
            lookups: lookups.into_iter(),
        }
    }

    fn apply_rules(
        &self,
        assessed: &Assessed,
        discovery: &Discovery,
        breaches: &Breaches,
        config: &Config,
        base_texts: Option<&FileTexts>,
    ) -> Vec<Finding> {
        rules::evaluate(&Facts {
            assessments: &assessed.tracked,
            builds: &assessed.builds,
            breaches,
            base_texts,
            problems: &discovery.problems,
            saved_tags: &discovery.saved_tags,
            texts: &discovery.texts,
            levels: config.levels(),
            families: &config.families(),
            now: self.options.now,
            day: self.now,
        })
    }

    /// The verdict is still to be decided.
    fn assemble(
        &self,
        discovery: Discovery,
        assessed: Assessed,
        breaches: &Breaches,
        findings: Vec<Finding>,
    ) -> Analysis {
        let (silenced, findings) = findings
            .into_iter()
            .partition(|finding| finding.silenced.is_some());
        let (gaps, note) = evidence::of_lookups(&assessed, breaches);
        Analysis {
            purpose: self.options.purpose,
            wants_details: self.wants_details,
            asked_commit: self.options.asked_commit.clone(),
            scopes: match self.options.purpose {
                Purpose::Report(_) => scopes::summarise(&assessed),
                _ => Vec::new(),
            },
            now: self.now,
            asked_tag: self.options.asked_tag.clone(),
            notes: discovery.notes.into_iter().chain(note).collect(),
            beside: assessed
                .builds
                .iter()
                .map(|build| &build.deployed)
                .filter(|deployed| matches!(deployed.upkeep, Upkeep::Beside(_)))
                .cloned()
                .collect(),
            packages: Vec::new(),
            assessments: assessed.tracked,
            pinned: assessed
                .builds
                .into_iter()
                .filter(|build| build.deployed.is_pinned())
                .collect(),
            neighbours: discovery.neighbours,
            saved_tags: discovery.saved_tags,
            findings,
            silenced,
            unresolved: discovery.unresolved,
            gaps,
            comparison: None,
            texts: discovery.texts,
            verdict: Verdict::Incomplete,
        }
    }
}

/// Whether any was fetched, so that the head must be read again.
fn fetch_turned_revisions(base: &Base, head: &Revision, then: &Discovery, now: &Discovery) -> bool {
    let (Some(fetch), Some(git)) = (base.fetch, head.checkouts.git()) else {
        return false;
    };
    let turned = evidence::turned_revisions(then, now);
    let fetched: Vec<_> = turned
        .iter()
        .filter_map(|name| Some((name, fetch(git, name)?)))
        .collect();
    fetched
        .iter()
        .for_each(|(name, commit)| head.checkouts.learn(name, commit));
    !fetched.is_empty()
}

/// A subscription whose write now gets further has changed, whatever its settings say.
fn pair(then: &Discovery, now: &Discovery, [before, after]: &[Deliveries; 2]) -> Pairing {
    let mut pairing = Pairing::new(Side::of(then), Side::of(now));
    for (id, new) in after {
        let old = pairing.counterpart(*id).and_then(|id| before.get(&id));
        if old.is_some_and(|old| {
            old.outcome.is_broken() && !new.outcome.is_broken()
                || old.bystanders.len() < new.bystanders.len()
        }) {
            pairing.mark_changed(*id);
        }
    }
    pairing
}

/// Works out the exposure of each side by the same function, and holds the head's against the base's.
fn breaches(
    assessed: &Assessed,
    past: Option<(&Assessed, &Pairing)>,
    policies: &Policies,
    config: &Config,
) -> Breaches {
    if past.is_none() && policies.is_empty() {
        return Breaches::default();
    }
    let families = config.families();
    let earlier = past.map_or(&[][..], |(past, _)| &past.tracked);
    let mut witnesses = Witnesses::new(assessed.tracked.iter().chain(earlier), &families);
    let successors: HashMap<_, _> = assessed
        .tracked
        .iter()
        .filter_map(|after| Some((after.before.as_ref()?.subscription.id, &after.subscription)))
        .collect();
    let now = Exposures::of(
        &assessed.tracked,
        &assessed.builds,
        &mut witnesses,
        |after| Some(&after.before.as_ref()?.subscription),
        &families,
    );
    let Some((past, pairing)) = past else {
        return gate::breaches(&now, None, policies);
    };
    let then = Exposures::of(
        &past.tracked,
        &past.builds,
        &mut witnesses,
        |before| successors.get(&before.subscription.id).copied(),
        &families,
    );
    gate::breaches(
        &now,
        Some(&Past {
            exposures: &then,
            counterparts: &pairing.applications,
        }),
        policies,
    )
}
