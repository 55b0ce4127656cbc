//! What merging a change does, with the images that change alike in one row.

use itertools::Itertools;

use super::phrases;
use crate::model::{Analysis, Change, Pick, Restarts};
use crate::text::gather;
use crate::text::wording::{code, count, series};

const ABSENT: &str = "none";

pub struct Row {
    pub names: Vec<String>,
    /// Each with its value before and after. Empty for an image that the change adds.
    pub settings: Vec<(&'static str, String, String)>,
    /// Before and after. `None` for images that are set by hand.
    pub picks: Option<(String, String)>,
    pub origin: Option<String>,
    /// The address of the commits between the two builds.
    pub commits: Option<String>,
    pub restarts: String,
}

/// Those where another build comes first, and then the rest.
pub fn rows(analysis: &Analysis) -> Vec<Row> {
    let mut changes: Vec<&Change> = analysis
        .comparison
        .iter()
        .flat_map(|comparison| &comparison.changes)
        .collect();
    changes.sort_by_key(|change| change.picks.is_some() && !change.moves_pick());
    let likeness = |change: &&Change| {
        let apart = analysis.wants_details.then(|| change.name.clone());
        (
            change.differences.clone(),
            change.is_added,
            change.moves_pick(),
            change.origin.as_ref().map(phrases::branches),
            apart,
        )
    };
    gather(changes, likeness)
        .iter()
        .map(|group| row(group))
        .collect()
}

fn row(group: &[&Change]) -> Row {
    // The first image's, since a list of picks would not say whose each is.
    let each = |words: fn(&(Option<Pick>, Pick)) -> String| {
        let mut all = group
            .iter()
            .filter_map(|change| change.picks.as_ref().map(words));
        let first = all.next()?;
        Some(if all.all(|other| other == first) {
            first
        } else {
            format!("{first}, …")
        })
    };
    let before = each(|(before, _)| {
        before
            .as_ref()
            .map_or("new image".to_owned(), phrases::pick)
    });
    let shown = |value: &Option<String>| value.as_ref().map_or(ABSENT.to_owned(), code);
    let first = group[0];
    Row {
        names: group.iter().map(|change| change.name.clone()).collect(),
        settings: first
            .differences
            .iter()
            .map(|difference| {
                (
                    difference.name,
                    shown(&difference.before),
                    shown(&difference.after),
                )
            })
            .collect(),
        picks: before.zip(each(|(_, after)| phrases::pick(after))),
        origin: first.origin.as_ref().map(phrases::branches),
        commits: first
            .commits
            .as_ref()
            .filter(|range| {
                group
                    .iter()
                    .all(|change| change.commits.as_ref() == Some(range))
            })
            .map(|range| range.url()),
        restarts: restarts(group),
    }
}

fn restarts(group: &[&Change]) -> String {
    let known = group.iter().flat_map(|change| match &change.restarts {
        Restarts::Workloads(workloads) => workloads.as_slice(),
        Restarts::Unknown => &[],
    });
    let names = series(
        known
            .unique()
            .map(|(kind, name)| code(format!("{kind}/{name}"))),
        "and",
    );
    match (
        names.is_empty(),
        group
            .iter()
            .any(|change| change.restarts == Restarts::Unknown),
    ) {
        (true, false) => "nothing".to_owned(),
        (true, true) => "not known".to_owned(),
        (false, false) => names,
        (false, true) => format!("{names}; others not known"),
    }
}

/// How many images are no longer tracked, and with `--details` which.
pub fn removed(analysis: &Analysis) -> Option<String> {
    Some(match analysis.comparison.as_ref()?.removed.as_slice() {
        [] => return None,
        [only] => code(only),
        names if analysis.wants_details => names.iter().map(code).join(", "),
        names => format!("{}. `--details` lists them.", count(names.len(), "image")),
    })
}
