//! Runs every check, and turns what they raise into findings.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::rule::{Check, Raised, Role, Rule};
use super::silence;
use super::subject::{BuildSubject, Facts, Groups, Subject};
use crate::model::{
    Assessment, Deployed, Finding, Level, Novelty, Outcome, SettingProblem, Subscription,
};
use crate::text::{FileTexts, Location};

pub fn with_rules(rules: &[&Rule], facts: &Facts<'_>) -> Vec<Finding> {
    let (in_application, in_file) = rayon::join(
        || Groups::of(facts, |other| (other.application.id, other.slot())),
        || {
            Groups::of(facts, |other| {
                let to = other.destination.as_ref();
                let file = to.map(|to| (&to.repository, to.branch_or_usual(), &to.file));
                (file, other.slot())
            })
        },
    );
    // One that the change does not reach was not followed, and is taken to work.
    let live = || {
        facts
            .assessments
            .iter()
            .filter(|assessment| {
                !matches!(
                    assessment.delivery.outcome,
                    Outcome::NotLive(_) | Outcome::Unknown(_)
                )
            })
            .map(|assessment| &assessment.subscription)
    };
    let has_one_not_live = facts
        .assessments
        .iter()
        .any(|assessment| matches!(assessment.delivery.outcome, Outcome::NotLive(_)));
    let with_live_image: HashSet<_> = live()
        .filter(|_| has_one_not_live)
        .map(|subscription| subscription.application.id)
        .collect();
    let working_lines: HashSet<_> = live()
        .filter(|_| has_one_not_live)
        .map(|subscription| (subscription.at(), subscription.image()))
        .collect();
    let check_tracked = |(position, assessment): (usize, &Assessment)| {
        let subscription = &assessment.subscription;
        let subject = Subject {
            earlier: in_application.before(position),
            earlier_writers: in_file.before(position),
            has_live_sibling: with_live_image.contains(&subscription.application.id),
            line_works_elsewhere: working_lines
                .contains(&(subscription.at(), subscription.image())),
            ..Subject::new(assessment, facts)
        };
        check_subscription(rules, &subject, facts)
    };
    let tracked = facts.assessments.par_iter().enumerate();
    let mut findings: Vec<Finding> = tracked.flat_map_iter(check_tracked).collect();
    findings.extend(check_builds(rules, facts));
    for rule in rules {
        findings.extend(check_the_rest(rule, facts));
    }
    findings.retain(|finding| finding.level != Level::Off);
    findings.sort_by(|a, b| b.level.cmp(&a.level).then_with(|| place(a).cmp(&place(b))));
    findings.dedup_by(|a, b| a.rule == b.rule && place(a) == place(b) && a.message == b.message);
    findings
}

fn place(finding: &Finding) -> impl Ord {
    (&finding.at, &finding.application, finding.subscription)
}

fn check_subscription(rules: &[&Rule], subject: &Subject<'_>, facts: &Facts<'_>) -> Vec<Finding> {
    let mut all_raised = Vec::new();
    for rule in rules {
        for check in rule.checks {
            if let Check::Subscription(check) = check {
                all_raised.extend(check(subject).map(|raised| {
                    let role = if raised.level.is_none() || rule.role == Role::Symptom {
                        rule.role
                    } else {
                        Role::Independent
                    };
                    (role, finding(rule, raised, facts))
                }));
            }
        }
    }
    // A cause hides its symptoms only while it is shown, and as loudly as they would be.
    let shown_causes = all_raised
        .iter()
        .filter(|(role, finding)| *role == Role::Cause && finding.silenced.is_none());
    let loudest = shown_causes.map(|(_, finding)| finding.level).max();
    all_raised.retain(|(role, finding)| *role != Role::Symptom || loudest < Some(finding.level));
    all_raised
        .into_iter()
        .map(|(_, finding)| about_subscription(finding, subject.subscription))
        .collect()
}

fn check_builds(rules: &[&Rule], facts: &Facts<'_>) -> Vec<Finding> {
    let trackers: HashMap<_, _> = facts
        .assessments
        .iter()
        .map(|assessment| (assessment.subscription.id, assessment))
        .collect();
    let checks = rules
        .iter()
        .flat_map(|rule| rule.checks.iter().map(move |check| (rule, check)));
    let checks: Vec<_> = checks
        .filter_map(|(rule, check)| {
            if let Check::Build(check) = check {
                Some((rule, check))
            } else {
                None
            }
        })
        .collect();
    let mut findings = Vec::new();
    for (position, build) in facts.builds.iter().enumerate() {
        let tracker = build
            .deployed
            .subscription()
            .and_then(|id| trackers.get(&id));
        let subject = BuildSubject {
            build,
            breach: facts.breaches.of_builds.get(&position),
            tracker: tracker.map(|assessment| Subject::new(assessment, facts)),
            has_base: facts.base_texts.is_some(),
        };
        let raised = checks
            .iter()
            .filter_map(|(rule, check)| Some(finding(rule, check(&subject)?, facts)));
        findings.extend(raised.map(|finding| match tracker {
            Some(assessment) => about_subscription(finding, &assessment.subscription),
            None => about_pinned(finding, &build.deployed),
        }));
    }
    findings
}

fn check_the_rest(rule: &Rule, facts: &Facts<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for check in rule.checks {
        match check {
            Check::Subscription(_) | Check::Build(_) => {}
            Check::Problem(check) => findings.extend(facts.problems.iter().filter_map(|problem| {
                Some(about_problem(
                    finding(rule, check(problem)?, facts),
                    problem,
                ))
            })),
            Check::SavedTag(check) => {
                findings.extend(facts.saved_tags.iter().filter_map(|saved| {
                    let finding = finding(rule, check(saved, facts)?, facts);
                    Some(match saved.subscriptions[..] {
                        [only] => {
                            about_subscription(finding, &facts.assessment(only)?.subscription)
                        }
                        _ => finding,
                    })
                }))
            }
        }
    }
    findings
}

fn finding(rule: &Rule, raised: Raised, facts: &Facts<'_>) -> Finding {
    let (novelty, silenced) = standing(rule, &raised, facts);
    Finding {
        rule: rule.id,
        topic: rule.topic,
        title: raised.title.unwrap_or(rule.summary),
        level: configured_level(rule, &raised, facts),
        subscription: None,
        application: None,
        alias: None,
        silenced,
        at: raised.at,
        message: raised.message,
        remedy: raised.remedy.unwrap_or_else(|| rule.remedy.to_owned()),
        edit: raised.edit,
        edit_spares_others: raised.edit_spares_others,
        detail: raised.detail,
        is_rendered: false,
        extent: raised.extent,
        novelty,
    }
}

/// Whether it is new, as far as the gate has decided that, and the reason in the comment that silences it.
fn standing(rule: &Rule, raised: &Raised, facts: &Facts<'_>) -> (Novelty, Option<String>) {
    let comment = |texts: &FileTexts, at: &Location| {
        [rule.id]
            .into_iter()
            .chain(raised.on_behalf_of)
            .chain(raised.silenced_with)
            .find_map(|id| silence::reason(texts, at, id, facts.day))
    };
    let reason = comment(facts.texts, &raised.at);
    let (Some(exposure), Some(base_texts)) = (&raised.exposure, facts.base_texts) else {
        return (Novelty::New, reason);
    };
    let is_old_comment = reason.is_some()
        && exposure
            .lines_in_base
            .iter()
            .any(|at| comment(base_texts, at) == reason);
    match (exposure.is_added, is_old_comment) {
        (true, true) => (Novelty::OutgrowsComment, None),
        (true, false) => (Novelty::AddsExposure, reason),
        (false, false) if reason.is_some() => (Novelty::New, reason),
        (false, _) => (Novelty::NoNewExposure, reason),
    }
}

fn about_pinned(finding: Finding, Deployed { application, .. }: &Deployed) -> Finding {
    Finding {
        application: Some(application.name.to_string()),
        is_rendered: application.provenance.is_rendered,
        ..finding
    }
}

fn configured_level(rule: &Rule, raised: &Raised, facts: &Facts<'_>) -> Level {
    let own = raised.level.unwrap_or(rule.level);
    // A notice from a stricter rule points at something harmless, whatever is thought of the rule.
    let is_harmless = own == Level::Notice && rule.level > own;
    match facts
        .levels
        .get(rule.id)
        .or_else(|| facts.levels.get(raised.on_behalf_of?))
    {
        Some(configured) if raised.is_capped || is_harmless => own.min(*configured),
        Some(configured) => *configured,
        None => own,
    }
}

fn about_subscription(finding: Finding, subscription: &Subscription) -> Finding {
    let application = &subscription.application.name;
    Finding {
        subscription: Some(subscription.id),
        application: (!application.is_empty()).then(|| application.to_string()),
        alias: subscription.alias().map(str::to_owned),
        is_rendered: subscription.provenance().is_rendered,
        ..finding
    }
}

fn about_problem(finding: Finding, problem: &SettingProblem) -> Finding {
    Finding {
        application: Some(problem.application.clone()),
        alias: problem.alias.clone(),
        is_rendered: problem.is_rendered,
        ..finding
    }
}
