//! Runs a period's pushes through the selection.

use std::sync::Arc;

use jiff::Timestamp;

use super::question::ExistingTags;
use super::search::Search;
use crate::model::{Gap, Inventory, Period, Policy, Ranked, Replay};

/// The tags that competed in a period.
pub struct Contest {
    period: Period,
    /// The pick as the period began.
    opening: Option<Ranked>,
    /// The best first; it holds every candidate pushed in the period.
    ranked: Vec<Ranked>,
}

impl Contest {
    pub async fn search(search: Search<'_>, period: Period) -> Result<Self, Gap> {
        let at_start = ExistingTags::at(search.package, Some(period.start)).await?;
        // A tag that the pushes do not show yet is new, so it was not there at the start.
        let is_new = |tag: &_| at_start.undated.contains(tag);
        let opening = Search {
            existing: &at_start.without(is_new),
            ..search
        };
        let during = Search {
            since: Some(period.start),
            ..search
        };
        let (opening, during) = futures_util::try_join!(opening.run(), during.run())?;
        if let Some(winner) = during
            .selection
            .winner()
            .filter(|winner| is_new(&winner.tag))
        {
            return Err(Gap::UndatedPush(winner.tag.clone()));
        }
        Ok(Self {
            period,
            opening: opening.selection.winner().cloned(),
            ranked: during.selection.ranked,
        })
    }

    pub fn replay(&self, inventory: &Arc<Inventory>, policy: Option<&Policy>) -> Replay {
        let leaders = self
            .leaders(inventory)
            .into_iter()
            .map(|(from, leader)| (from, leader.tag.clone(), None));
        let pushed = inventory
            .tags
            .iter()
            .filter(|tag| self.arrival(tag, inventory).is_some());
        Replay {
            pushes: inventory.count(pushed),
            ..Replay::new(self.period, leaders.collect(), policy, |_| {
                inventory.clone()
            })
        }
    }

    fn arrival(&self, tag: &str, inventory: &Inventory) -> Option<Timestamp> {
        inventory
            .pushed(tag)
            .filter(|pushed| self.period.contains(*pushed))
    }

    /// Each tag that took the lead, and when.
    fn leaders(&self, inventory: &Inventory) -> Vec<(Timestamp, &Ranked)> {
        let mut arrivals: Vec<_> = self
            .ranked
            .iter()
            .filter_map(|ranked| Some((self.arrival(&ranked.tag, inventory)?, ranked)))
            .collect();
        // Of tags that arrive together, the best comes first and the rest never lead.
        arrivals.sort_by_key(|(pushed, _)| *pushed);
        let mut leaders = Vec::from_iter(
            self.opening
                .iter()
                .map(|opening| (self.period.start, opening)),
        );
        for (pushed, candidate) in arrivals {
            if leaders.last().is_none_or(|(_, leader)| candidate > *leader) {
                leaders.push((pushed, candidate));
            }
        }
        leaders
    }
}
