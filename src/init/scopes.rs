//! The fewest and most general selectors that set some Applications apart from the others.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::branches::Followed;
use crate::model::{Application, Policy};
use crate::text::paths;

/// The most general first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Selector {
    Label(String, String),
    Namespace(String),
    /// The start, the end or the middle of a name.
    Affix(String),
    Folder(String),
    File(String),
    Name(String),
}

pub struct Scope {
    pub selector: Selector,
    pub policy: Policy,
}

pub fn set_apart(followed: &Followed<'_>, usual: &Policy) -> Vec<Scope> {
    let selectors: Vec<Vec<Selector>> = followed
        .iter()
        .map(|(application, _)| selectors_of(application))
        .collect();
    let covered: HashMap<&Selector, Vec<usize>> = selectors
        .iter()
        .enumerate()
        .flat_map(|(member, own)| own.iter().map(move |selector| (selector, member)))
        .into_group_map();
    let policy_of = |member: usize| followed[member].1.as_ref();
    let policies = (0..followed.len())
        .filter_map(policy_of)
        .filter(|policy| *policy != usual)
        .unique()
        .sorted_by_key(|policy| (policy.laxity(), *policy));
    let (mut scopes, mut placed) = (Vec::new(), HashSet::new());
    for policy in policies {
        let is_other = |member: &usize, placed: &HashSet<usize>| {
            policy_of(*member).is_some_and(|own| own != policy) && !placed.contains(member)
        };
        let mut left: BTreeSet<usize> = (0..followed.len())
            .filter(|member| policy_of(*member) == Some(policy) && !placed.contains(member))
            .collect();
        while let Some(first) = left.pop_first() {
            let takes_no_other = |selector: &&Selector| match selector {
                Selector::Name(glob) if glob.contains('*') => !(0..followed.len()).any(|other| {
                    is_other(&other, &placed)
                        && followed[first]
                            .0
                            .name
                            .could_be(followed[other].0.name.as_str())
                }),
                _ => !covered[selector]
                    .iter()
                    .any(|other| is_other(other, &placed)),
            };
            let reach = |selector: &Selector| {
                covered[selector]
                    .iter()
                    .filter(|member| left.contains(member))
                    .count()
            };
            // One that only fits today's Applications by chance would give the next a branch unasked.
            let is_telling = |selector: &&Selector| {
                reach(selector) > 0
                    || selector.names_a_stage()
                    || matches!(selector, Selector::File(_) | Selector::Name(_))
            };
            let rank = |selector: &&Selector| {
                (
                    Reverse(reach(selector)),
                    !selector.names_a_stage(),
                    matches!(selector, Selector::File(_)) && reach(selector) == 0,
                    (*selector).clone(),
                )
            };
            // With no selector, it stays under the strictest policy.
            if let Some(selector) = selectors[first]
                .iter()
                .filter(takes_no_other)
                .filter(is_telling)
                .min_by_key(rank)
            {
                placed.extend(&covered[selector]);
                left.retain(|member| !placed.contains(member));
                scopes.push(Scope {
                    selector: selector.clone(),
                    policy: policy.clone(),
                });
            }
        }
    }
    scopes
}

impl Selector {
    fn names_a_stage(&self) -> bool {
        const STAGES: [&str; 14] = [
            "dev",
            "develop",
            "development",
            "test",
            "testing",
            "qa",
            "uat",
            "stage",
            "staging",
            "stg",
            "preview",
            "sandbox",
            "prod",
            "production",
        ];
        let text = match self {
            Self::Label(_, text) | Self::Namespace(text) => text,
            Self::Affix(text) => text.trim_matches(['*', '-']),
            Self::Folder(path) => paths::name(path),
            Self::File(_) | Self::Name(_) => "",
        };
        STAGES.contains(&text)
    }
}

/// Each covers just the Applications that have it, but for a name with an unknown part.
fn selectors_of(application: &Application) -> Vec<Selector> {
    let is_literal = |text: &&str| {
        !text.is_empty()
            && text
                .chars()
                .all(|c| c.is_alphanumeric() || "-_./ ".contains(c))
    };
    let labels = application
        .labels
        .iter()
        .filter_map(|(key, value)| Some(Selector::Label(key.clone(), value.known()?.to_owned())));
    let namespaces = application
        .namespaces()
        .filter(is_literal)
        .map(|namespace| Selector::Namespace(namespace.to_owned()));
    let name = application.name.as_glob();
    let words = name.split('-').collect_vec();
    let affixes = words
        .iter()
        .enumerate()
        .filter(|(_, word)| is_literal(word) && words.len() > 1)
        .map(|(position, word)| match position {
            0 => format!("{word}-*"),
            _ if position + 1 == words.len() => format!("*-{word}"),
            _ => format!("*-{word}-*"),
        });
    let files = || {
        application
            .files()
            .map(|file| file.trim_end_matches('/'))
            .filter(is_literal)
    };
    let folders = files()
        .flat_map(|file| paths::ancestors(paths::parent(file)))
        .filter(is_literal)
        .map(|folder| Selector::Folder(folder.to_owned()));
    let mut all = labels
        .chain(namespaces)
        .chain(affixes.map(Selector::Affix))
        .chain(folders)
        .collect_vec();
    all.extend(files().map(|file| Selector::File(file.to_owned())));
    all.extend(is_literal(&name.replace('*', "x").as_str()).then(|| Selector::Name(name.clone())));
    all.into_iter().unique().collect()
}
