//! Runs every check, and turns what they raise into findings.

use rayon::prelude::*;

use super::groups::Groups;
use super::rule::{Check, Raised, Role, Rule};
use super::silence;
use super::subject::{Facts, Subject};
use crate::model::{Finding, Level, SettingProblem, Subscription};

pub fn with_rules(rules: &[&Rule], facts: &Facts<'_>) -> Vec<Finding> {
    let in_application = Groups::of(facts, |one| (one.application.id, one.slot()));
    let in_file = Groups::of(facts, |one| {
        let to = one.destination.as_ref();
        let file = to.map(|to| (&to.repository, to.branch_or_usual(), &to.file));
        (file, one.slot())
    });
    let check_tracked = |(position, assessment)| {
        let subject = Subject {
            earlier: in_application.before(position),
            earlier_writers: in_file.before(position),
            ..Subject::new(assessment, facts)
        };
        check_subscription(rules, &subject, facts)
    };
    let tracked = facts.assessments.par_iter().enumerate();
    let mut findings: Vec<Finding> = tracked.flat_map_iter(check_tracked).collect();
    for assessment in facts.promoted {
        let subject = Subject {
            is_tracked: false,
            ..Subject::new(assessment, facts)
        };
        let about_it = check_subscription(rules, &subject, facts).into_iter();
        findings.extend(about_it.map(|finding| Finding {
            subscription: None,
            ..finding
        }));
    }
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
            if let (Check::Subscription(check), true) | (Check::Current(check), _) =
                (check, subject.is_tracked)
            {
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

fn check_the_rest(rule: &Rule, facts: &Facts<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for check in rule.checks {
        match check {
            Check::Subscription(_) | Check::Current(_) => {}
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
    Finding {
        rule: rule.id,
        topic: rule.topic,
        title: raised.title.unwrap_or(rule.summary),
        level: configured_level(rule, &raised, facts),
        subscription: None,
        application: None,
        alias: None,
        silenced: silence::reason(facts.texts, &raised.at, rule.id),
        at: raised.at,
        message: raised.message,
        remedy: raised.remedy.unwrap_or_else(|| rule.remedy.to_owned()),
        edit: raised.edit,
        detail: raised.detail,
        is_rendered: false,
        is_new: true,
    }
}

fn configured_level(rule: &Rule, raised: &Raised, facts: &Facts<'_>) -> Level {
    let own = raised.level.unwrap_or(rule.level);
    // A notice from a stricter rule points at something harmless, whatever is thought of the rule.
    let is_harmless = own == Level::Notice && rule.level > own;
    match facts.levels.get(rule.id) {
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
