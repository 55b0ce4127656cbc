//! The subscriptions that have something in common, so that a rule need not compare every pair.

use std::collections::HashMap;
use std::hash::Hash;

use super::subject::Facts;
use crate::model::{Outcome, Subscription};

#[derive(Default)]
pub struct Groups<'a> {
    members: Vec<Vec<&'a Subscription>>,
    /// For each assessment: its group, and its rank in that group.
    places: Vec<(usize, usize)>,
}

impl<'a> Groups<'a> {
    pub fn of<K: Hash + Eq>(facts: &Facts<'a>, key: impl Fn(&'a Subscription) -> K) -> Self {
        let mut groups = Self::default();
        let mut numbers = HashMap::new();
        for assessment in facts.assessments {
            let subscription = &assessment.subscription;
            // The controller skips an image that is not live, so it competes with nothing.
            let apart = matches!(assessment.delivery.outcome, Outcome::NotLive(_))
                .then_some(subscription.id);
            let number = *numbers
                .entry((key(subscription), apart))
                .or_insert_with(|| {
                    groups.members.push(Vec::new());
                    groups.members.len() - 1
                });
            groups.places.push((number, groups.members[number].len()));
            groups.members[number].push(subscription);
        }
        groups
    }

    /// The members of its group that come before the assessment at `position`.
    pub fn before(&self, position: usize) -> &[&'a Subscription] {
        let (number, rank) = self.places[position];
        &self.members[number][..rank]
    }
}
