//! The current tags over a period, from the log of the files that the controller writes.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use rayon::prelude::*;

use super::revision::Revision;
use crate::model::{Destination, Gap, Period, Subscription, SubscriptionId, Tag};
use crate::render::layers::Layer;
use crate::repo::{Log, Tree};
use crate::text::{encoding, yaml};
use crate::updater::current::Tracked;

/// Each tag with its start and its commit. One that held as the period began starts with it.
pub type Tags = Vec<(Timestamp, Tag, Option<String>)>;

/// Has nothing for a subscription whose tag git does not hold.
pub fn read<'a>(
    revision: &Revision,
    subscriptions: impl Iterator<Item = &'a Subscription>,
    period: Period,
) -> Result<HashMap<SubscriptionId, Tags>, Gap> {
    let with_file = subscriptions.filter_map(|one| Some((one, one.destination.as_ref()?)));
    let is_here = |(_, to): &(_, &Destination)| {
        revision.identity.is_url(&to.url) && revision.identity.is_revision(&to.branch)
    };
    let written: Vec<_> = with_file.filter(is_here).collect();
    let files: HashSet<&str> = written.iter().map(|(_, to)| to.file.as_str()).collect();
    let git = revision.checkouts.git().filter(|_| !files.is_empty());
    let Some(log) = git.and_then(|git| Log::since(git, period.start, &files).ok()) else {
        return Ok(HashMap::new());
    };
    if log.is_cut_off {
        return Err(Gap::ShallowHistory);
    }
    let tags_of = |(subscription, to): &(&Subscription, &Destination)| {
        let tags = tags(subscription, to, &log, &revision.tree, period);
        (!tags.is_empty()).then_some((subscription.id, tags))
    };
    Ok(written.par_iter().filter_map(tags_of).collect())
}

fn tags(
    subscription: &Subscription,
    to: &Destination,
    log: &Log,
    tree: &Tree,
    period: Period,
) -> Tags {
    let tag_in = |bytes: Option<Vec<u8>>| {
        let document = yaml::parse(&to.file, &encoding::text(&bytes?))
            .documents
            .into_iter()
            .next()?;
        let current =
            Tracked::from(subscription).in_layers(&Layer::of_file(to.format, &document))?;
        Some((
            Tag::from(current.tag.or(current.digest.clone())?),
            current.digest,
        ))
    };
    let changes = log.changes(&to.file);
    let mut last = tag_in(changes.first().map_or_else(
        || Some(tree.content(&to.file).ok()?.bytes().to_vec()),
        |first| log.content(&first.before),
    ));
    let mut tags = Vec::from_iter(last.clone().map(|(tag, _)| (period.start, tag, None)));
    for change in changes.iter().take_while(|change| change.at <= period.end) {
        let now = tag_in(log.content(&change.after));
        if let Some((tag, _)) = now.clone().filter(|_| now != last) {
            tags.push((change.at, tag, Some(change.commit.clone())));
        }
        last = now;
    }
    tags
}
