//! Reads a filter by trying it on the tags that branches have pushed, and on those that they would push.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools;

use crate::go::regexp::ANY_WORD;
use crate::model::image::is_tag;
use crate::model::{
    Assessment, CustomFamily, Family, Filter, Inventory, Lineage, PackageName, Policy, Selector,
    Strategy, Subscription, Witness, family,
};
use crate::text::hash;

/// A branch that nobody has heard of. It is shorter than a commit hash, so that no filter for hashes admits it.
const UNHEARD_OF: &str = "zebra";
const COMMIT: &str = "1a2b3c4";
const MOST_SHAPES: usize = 16;
/// Of the branches that only other images' filters name.
const MOST_BORROWED: usize = 64;

/// A branch that a filter admits, with a tag that shows it.
#[derive(Clone, Debug)]
pub struct Admitted {
    pub tag: String,
    pub lineage: Lineage,
    pub witness: Witness,
}

/// The branches and the shapes of tags to try. One of these serves the base and the change alike.
pub struct Witnesses<'a> {
    families: &'a [CustomFamily],
    inventories: HashMap<PackageName, &'a Inventory>,
    /// Those that the policies and the repository's filters name.
    branches: Vec<(String, Lineage)>,
    /// By a fingerprint of the question, since most subscriptions ask the same.
    answers: HashMap<u64, Arc<[Admitted]>>,
}

impl<'a> Witnesses<'a> {
    pub fn new(
        assessments: impl Iterator<Item = &'a Assessment> + Clone,
        families: &'a [CustomFamily],
    ) -> Self {
        let subscriptions = assessments
            .clone()
            .map(|assessment| &assessment.subscription);
        let policies = subscriptions
            .clone()
            .flat_map(|subscription| &subscription.policy)
            .unique();
        let stated = policies
            .flat_map(|policy| &policy.branches)
            .map(|branch| branch.replace('/', "-").replace('*', "x"));
        let stated = stated
            .filter(|branch| branch != family::VERSION && is_tag(branch))
            .unique()
            .map(|branch| {
                let lineage = Lineage::of_branch(&branch);
                (branch, lineage)
            });
        let spelt = subscriptions
            .unique_by(|subscription| wording(subscription))
            .flat_map(|subscription| literals(subscription, families));
        let usual = spelt
            .filter_map(by_branch)
            .filter(|(branch, _)| family::is_usual_branch(branch));
        let inventories = assessments.filter_map(|assessment| {
            let inventory = assessment.forecast.inventory()?;
            Some((assessment.subscription.image().package()?, inventory))
        });
        Self {
            families,
            inventories: inventories.collect(),
            branches: usual
                .unique_by(|(branch, _)| branch.clone())
                .take(MOST_BORROWED)
                .chain(stated)
                .collect(),
            answers: HashMap::new(),
        }
    }

    /// The branches whose tags would compete. `counterpart` is the same subscription on the other side of
    /// the change, whose words and shapes are tried too.
    pub fn admitted(
        &mut self,
        subscription: &Subscription,
        counterpart: Option<&Subscription>,
    ) -> Arc<[Admitted]> {
        let package = subscription
            .image()
            .package()
            .filter(|package| self.inventories.contains_key(package));
        let question = hash::fingerprint((
            &package,
            wording(subscription),
            counterpart.map(wording),
            subscription.controller().release,
        ));
        if let Some(answer) = self.answers.get(&question) {
            return answer.clone();
        }
        let inventory = package.map(|package| self.inventories[&package]);
        let both: Vec<&Subscription> = [subscription].into_iter().chain(counterpart).collect();
        let pushed = inventory
            .into_iter()
            .flat_map(|inventory| pushed_tags(inventory, subscription));
        let admitted = pushed
            .chain(self.made_up_tags(&both, inventory))
            .unique_by(|admitted| admitted.lineage.branches.clone());
        let answer: Arc<[Admitted]> = admitted.collect();
        self.answers.insert(question, answer.clone());
        answer
    }

    fn made_up_tags(&self, both: &[&Subscription], inventory: Option<&Inventory>) -> Vec<Admitted> {
        let (subscription, selector) = (both[0], &both[0].selector);
        let spelt = both
            .iter()
            .flat_map(|side| literals(side, self.families))
            .collect_vec();
        let in_package = inventory.filter(|_| !subscription.is_foreign);
        let branches = spelt.iter().cloned().filter_map(by_branch);
        let branches = branches
            .chain(in_package.into_iter().flat_map(branches_of))
            .chain(self.branches.iter().cloned());
        let of_patterns = both
            .iter()
            .flat_map(|side| shapes_of_filter(&side.selector));
        let shapes = inventory
            .into_iter()
            .flat_map(shapes_of_package)
            .chain(of_patterns)
            .filter(|shape| names_its_branch(shape, self.families));
        let shapes = shapes
            .unique_by(|shape| outline(shape))
            .take(MOST_SHAPES)
            .chain([ANY_WORD.to_string()])
            .collect_vec();
        let try_branch = |branch: &str, lineage: Lineage, witness: Witness| {
            let tag = shapes
                .iter()
                .map(|shape| shape.replace(ANY_WORD, branch))
                .find(|tag| selector.would_rank(tag))?;
            Some(Admitted {
                tag,
                lineage,
                witness,
            })
        };
        let mut admitted = Vec::from_iter(try_branch(
            UNHEARD_OF,
            Lineage::of_branch(UNHEARD_OF),
            Witness::AnyBranch,
        ));
        admitted.extend(
            spelt
                .iter()
                .filter(|literal| selector.would_rank(&literal.tag))
                .cloned(),
        );
        if let [_, counterpart] = both {
            admitted.extend(spelt.iter().filter_map(|literal| {
                past_lost_anchor(&literal.tag, selector, &counterpart.selector)
            }));
        }
        admitted.extend(
            branches.filter_map(|(branch, lineage)| try_branch(&branch, lineage, Witness::MadeUp)),
        );
        admitted
    }
}

/// A filter that loses its `^` also admits the branches whose names end as its own does.
fn past_lost_anchor(
    literal: &str,
    selector: &Selector,
    counterpart: &Selector,
) -> Option<Admitted> {
    let tag = format!("{UNHEARD_OF}-{literal}");
    let is_lost = [selector, counterpart]
        .iter()
        .all(|side| side.would_rank(literal))
        && selector.would_rank(&tag)
        && !counterpart.would_rank(&tag)
        && !selector.would_rank(&format!("{UNHEARD_OF}-{COMMIT}"));
    is_lost.then(|| Admitted {
        lineage: Lineage::of_branch(&Family::of(&tag, &[]).name),
        tag,
        witness: Witness::MadeUp,
    })
}

/// Equal for subscriptions that admit the same names.
fn wording(subscription: &Subscription) -> impl std::hash::Hash + Eq {
    let filter = subscription.allow_tags().map(|filter| &filter.value);
    (
        subscription.strategy().name(),
        subscription.constraint(),
        filter,
        subscription.settings.ignored(),
        subscription.is_foreign,
    )
}

fn by_branch(Admitted { lineage, .. }: Admitted) -> Option<(String, Lineage)> {
    let branch = lineage.names().next()?.clone();
    Some((branch, lineage))
}

/// Newest first. A tag that names no branch itself speaks for one only while its push is recent. So does
/// any tag of another project's, whose words are mostly variants.
fn pushed_tags(inventory: &Inventory, subscription: &Subscription) -> Vec<Admitted> {
    let recent = inventory.recent.iter().flat_map(|recent| &recent.tags);
    let names_branch = |tag: &str| inventory.family(tag).is_some_and(Family::names_branch);
    let named = inventory
        .tags
        .iter()
        .rev()
        .filter(|tag| !subscription.is_foreign && names_branch(tag));
    let competing = recent
        .chain(named)
        .filter(|tag| subscription.selector.would_rank(tag));
    let one_a_branch = competing.unique_by(|tag| inventory.branches(tag));
    let admitted = one_a_branch.map(|tag| Admitted {
        tag: tag.to_string(),
        lineage: inventory.lineage(tag),
        witness: Witness::Pushed,
    });
    admitted
        .filter(|admitted| admitted.lineage.branches.is_some())
        .collect()
}

/// The newest tag of each family that names a branch, with that family.
fn examples(inventory: &Inventory) -> impl Iterator<Item = (&str, &Family)> {
    let all = inventory
        .tags
        .iter()
        .rev()
        .filter_map(|tag| Some((&**tag, inventory.family(tag)?)));
    all.filter(|(_, family)| family.names_branch())
        .unique_by(|(_, family)| (&family.name, family.moves))
}

fn branches_of(inventory: &Inventory) -> impl Iterator<Item = (String, Lineage)> {
    examples(inventory).map(|(tag, family)| {
        (
            inventory.branch_in(&family.name).to_owned(),
            inventory.lineage(tag),
        )
    })
}

/// `main-32e4b43` shows the shape `*-1a2b3c4`.
fn shapes_of_package(inventory: &Inventory) -> impl Iterator<Item = String> {
    examples(inventory).filter_map(|(tag, family)| {
        let (before, after) = tag.split_once(inventory.branch_in(&family.name))?;
        let hashes = family::tokens(after)
            .map(|(_, token)| token)
            .filter(|token| token.len() == COMMIT.len() && family::is_hash(token));
        let after = hashes.fold(after.to_owned(), |text, hash| text.replace(hash, COMMIT));
        Some(format!("{before}{ANY_WORD}{after}"))
    })
}

fn samples(selector: &Selector) -> Vec<String> {
    match &selector.filter {
        Filter::Pattern(pattern) => pattern.samples(),
        _ => Vec::new(),
    }
}

/// Only a pattern's start is taken for the place of a branch: further on, `.*` mostly means a hash.
fn shapes_of_filter(selector: &Selector) -> impl Iterator<Item = String> {
    samples(selector).into_iter().filter_map(|sample| {
        let rest = sample.trim_start_matches(ANY_WORD);
        rest.starts_with(['-', '_', '.'])
            .then(|| format!("{ANY_WORD}{}", completed(rest)))
    })
}

/// Whether we would read a branch in a tag of this shape. After a version, most words are variants.
fn names_its_branch(shape: &str, families: &[CustomFamily]) -> bool {
    let family = Family::of(&shape.replace(ANY_WORD, "main"), families);
    let starts_with_version =
        Family::of(&shape.replace(ANY_WORD, UNHEARD_OF), families).kind == family::Kind::Version;
    family.names_branch() && family.name.ends_with("main") && !starts_with_version
}

/// Equal for shapes that differ only in their numbers and hashes.
fn outline(shape: &str) -> String {
    shape.replace(|character: char| character.is_ascii_hexdigit(), "0")
}

/// With a commit wherever the pattern leaves room for one.
fn completed(sample: &str) -> String {
    let text = sample.replace(ANY_WORD, COMMIT);
    if text.ends_with(['-', '_', '.']) {
        text + COMMIT
    } else {
        text
    }
}

/// The branches that a subscription's own settings spell out, each with a tag.
fn literals(subscription: &Subscription, families: &[CustomFamily]) -> Vec<Admitted> {
    let selector = &subscription.selector;
    let tracked = subscription
        .constraint()
        .filter(|_| selector.strategy == Strategy::Digest);
    let spelt = samples(selector).into_iter().chain(
        selector
            .ignored_patterns()
            .chain(tracked)
            .map(str::to_owned),
    );
    let tags = spelt.map(|sample| {
        let start = if sample.starts_with(['-', '_', '.']) {
            COMMIT
        } else {
            ""
        };
        // `develop.*` stands for `develop-1a2b3c4`, and not for a longer word.
        let open_ended = sample
            .strip_suffix(ANY_WORD)
            .filter(|stem| stem.ends_with(char::is_alphabetic))
            .map(|stem| format!("{stem}-"));
        let sample = open_ended.unwrap_or(sample);
        let open_started = sample
            .strip_prefix(ANY_WORD)
            .filter(|stem| stem.starts_with(char::is_alphabetic));
        format!("{start}{}", completed(open_started.unwrap_or(&sample)))
    });
    let names = Inventory::new(
        tags.filter(|tag| is_tag(tag))
            .unique()
            .map(Into::into)
            .collect(),
        families,
    );
    let literal = |tag: &str| {
        let mut lineage = names.lineage(tag);
        let branch = lineage.names().next()?.clone();
        // `^v` or `^sha` begins a longer word, and another project's words are mostly variants.
        let is_plausible = family::is_usual_branch(&branch)
            || !subscription.is_foreign && (tracked == Some(tag) || !names.moves(tag));
        lineage.aliases.extend(wider_readings(&branch));
        is_plausible.then(|| Admitted {
            tag: tag.to_owned(),
            lineage,
            witness: Witness::MadeUp,
        })
    };
    names.tags.iter().filter_map(|tag| literal(tag)).collect()
}

/// `^release-` may be meant for `release/*`, and `^api-prod-` for the `prod` builds of a service `api`.
fn wider_readings(branch: &str) -> Vec<String> {
    let endings = family::tokens(branch)
        .skip(1)
        .map(|(start, _)| branch[start..].to_owned());
    endings
        .filter(|_| !family::is_side_branch(branch))
        .chain([format!("{branch}-x")])
        .collect()
}

/// The branches that the settings themselves name and admit.
pub fn named_branches(subscription: &Subscription) -> BTreeSet<String> {
    let admitted = literals(subscription, &[])
        .into_iter()
        .filter(|literal| subscription.selector.would_rank(&literal.tag));
    admitted
        .filter_map(by_branch)
        .map(|(branch, _)| branch)
        .collect()
}

/// Whether the settings alone show that a branch outside the policy would compete.
pub fn admits_others(subscription: &Subscription, policy: &Policy) -> bool {
    let selector = &subscription.selector;
    let mut spelt = literals(subscription, &[]).into_iter();
    [UNHEARD_OF.to_owned(), format!("{UNHEARD_OF}-{COMMIT}")]
        .iter()
        .any(|tag| selector.would_rank(tag))
        || spelt.any(|literal| {
            selector.would_rank(&literal.tag) && literal.lineage.is_forbidden_by(policy)
        })
}
