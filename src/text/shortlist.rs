//! Finds the few entries, out of many, that may match a subject, without trying each one.

use std::collections::{BTreeSet, HashMap};

use aho_corasick::AhoCorasick;
use itertools::Itertools;

/// Texts of which a subject must hold at least one.
pub type Need = Vec<String>;

/// It stands before and after each of a subject's texts, so that a need can be for a whole one.
const EDGE: &str = "\n";

#[derive(Clone, Debug, Default)]
pub struct Shortlist {
    texts: Option<AhoCorasick>,
    /// For each of those texts.
    entries: Vec<Vec<usize>>,
    without_needs: Vec<usize>,
}

/// The longest run of a glob that any match must hold.
pub fn literal_in(glob: &str) -> String {
    let whole = format!("{EDGE}{glob}{EDGE}");
    let before_groups = whole.split(['[', '{', '\\']).next().unwrap_or("");
    // `**/` may match nothing, slash included.
    before_groups
        .split(['*', '?', '/'])
        .max_by_key(|run| run.len())
        .unwrap_or("")
        .to_owned()
}

pub fn label(key: &str, value: &str) -> String {
    format!("{EDGE}{key}={value}{EDGE}")
}

impl Shortlist {
    /// Each entry goes by that of its needs which the fewest others share.
    pub fn new(entries: Vec<Vec<Need>>) -> Self {
        let counts = entries.iter().flatten().flatten().counts();
        let mut by_text: HashMap<&String, Vec<usize>> = HashMap::new();
        let mut without_needs = Vec::new();
        for (number, needs) in entries.iter().enumerate() {
            let telling = needs
                .iter()
                .filter(|need| !need.is_empty() && need.iter().all(|text| !text.trim().is_empty()));
            match telling.min_by_key(|need| need.iter().map(|text| counts[text]).sum::<usize>()) {
                Some(need) => need
                    .iter()
                    .for_each(|text| by_text.entry(text).or_default().push(number)),
                None => without_needs.push(number),
            }
        }
        let (texts, numbers): (Vec<_>, Vec<_>) = by_text.into_iter().unzip();
        match AhoCorasick::new(texts) {
            Ok(texts) => Self {
                texts: Some(texts),
                entries: numbers,
                without_needs,
            },
            Err(_) => Self {
                without_needs: (0..entries.len()).collect(),
                ..Self::default()
            },
        }
    }

    pub fn candidates<Texts: Iterator<Item: std::fmt::Display>>(
        &self,
        subject: impl FnOnce() -> Texts,
    ) -> BTreeSet<usize> {
        let Some(texts) = self.texts.as_ref().filter(|_| !self.entries.is_empty()) else {
            return self.without_needs.iter().copied().collect();
        };
        let subject = format!("{EDGE}{}{EDGE}", subject().format(EDGE));
        let found = texts
            .find_overlapping_iter(&subject)
            .flat_map(|found| &self.entries[found.pattern()]);
        found.chain(&self.without_needs).copied().collect()
    }
}
