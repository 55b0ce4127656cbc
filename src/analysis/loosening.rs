//! Ways in which a change relaxes the check itself, of which a reviewer must be told.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::Config;
use crate::model::{Assessment, Finding, Loosening};
use crate::rules;

pub fn find(
    base: &Config,
    head: &Config,
    assessments: &[Assessment],
    findings: &[Finding],
) -> Vec<Loosening> {
    let mut found = wider_policies(base, assessments);
    found.extend(lower_levels(base, head));
    found.extend(added(base, head, excluded).map(Loosening::Excluded));
    found.extend(added(base, head, settings_only).map(Loosening::SettingsOnly));
    found.extend(added(head, base, rollback_states).map(Loosening::RollbackStateDropped));
    found.extend(
        added(base, head, |config| {
            config.file.fetch.written().map(str::to_owned).collect()
        })
        .map(Loosening::Fetched),
    );
    found.extend(added(base, head, families).map(Loosening::NewFamily));
    for finding in findings
        .iter()
        .filter(|finding| finding.is_new() && finding.silenced.is_some())
    {
        found.push(Loosening::Silenced {
            at: finding.at.clone(),
            rule: finding.rule,
            subject: finding.subject(),
        });
    }
    found
}

fn wider_policies(base: &Config, assessments: &[Assessment]) -> Vec<Loosening> {
    let mut applications: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
    for Assessment {
        subscription,
        before,
        ..
    } in assessments
    {
        let then = before
            .as_ref()
            .map_or(subscription, |before| &before.subscription);
        let Some(from) = base.policy(&then.application) else {
            continue;
        };
        let to = subscription.policy.clone();
        if to
            .as_ref()
            .is_none_or(|to| to.branches.iter().any(|branch| !from.allows(branch)))
        {
            applications
                .entry((from, to))
                .or_default()
                .insert(subscription.application.name.to_string());
        }
    }
    let loosening = |((from, to), names): (_, BTreeSet<String>)| Loosening::Policy {
        from,
        to,
        applications: names.into_iter().collect(),
    };
    applications.into_iter().map(loosening).collect()
}

fn lower_levels(base: &Config, head: &Config) -> Vec<Loosening> {
    let levels = [base.levels(), head.levels()];
    let lowered = rules::ALL.iter().filter_map(|rule| {
        let [from, to] = levels
            .each_ref()
            .map(|levels| *levels.get(rule.id).unwrap_or(&rule.level));
        (to < from).then_some(Loosening::Level {
            rule: rule.id,
            from,
            to,
        })
    });
    lowered.collect()
}

fn added(
    from: &Config,
    to: &Config,
    items: fn(&Config) -> BTreeSet<String>,
) -> impl Iterator<Item = String> {
    (&items(to) - &items(from)).into_iter()
}

fn excluded(config: &Config) -> BTreeSet<String> {
    config.file.exclude.written().map(str::to_owned).collect()
}

fn settings_only(config: &Config) -> BTreeSet<String> {
    config
        .file
        .settings_only
        .written()
        .map(str::to_owned)
        .collect()
}

fn rollback_states(config: &Config) -> BTreeSet<String> {
    config
        .rollback_states()
        .into_iter()
        .map(str::to_owned)
        .collect()
}

fn families(config: &Config) -> BTreeSet<String> {
    config
        .families()
        .iter()
        .map(|family| format!("{} = {}", family.name, family.pattern))
        .collect()
}
