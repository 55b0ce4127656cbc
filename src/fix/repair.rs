//! Tries edits in memory, round after round, and takes back those that do not work out.

use std::collections::{BTreeMap, HashSet};

use super::edit;
use super::plan::{Planned, plan};
use super::refusal::{FindingKey, Refusal, Refusals};
use super::trial::Trial;
use crate::discovery::Revision;
use crate::model::{Analysis, Edit, Finding, Pick};
use crate::repo::Tree;

/// One repair can reveal another: a renamed key may hold a filter that lacks its `regexp:`.
const MOST_ROUNDS: usize = 5;

pub struct Repair {
    /// Of the repository with the edits made.
    pub analysis: Analysis,
    /// Each changed subscription's name, and its pick before and after.
    pub picks: Vec<(String, Pick, Pick)>,
    pub refusals: Refusals,
}

/// Leaves the edited files among the tree's substitutes, and writes nothing.
pub fn repair(revision: &mut Revision, analyse: &dyn Fn(&Revision) -> Analysis) -> Repair {
    let before = analyse(revision);
    let mut refusals = Refusals::new();
    // Each pass that does not settle refuses at least one more edit, so this ends.
    loop {
        revision.tree.substitutes_mut().clear();
        let Some((after, applied)) = edit_in_rounds(revision, &before, analyse, &mut refusals)
        else {
            return Repair {
                analysis: before,
                picks: Vec::new(),
                refusals,
            };
        };
        let trial = Trial::new(&before, &after, &applied);
        let objections = trial.objections();
        if objections.is_empty() {
            return Repair {
                picks: trial.changed_picks(),
                analysis: after,
                refusals,
            };
        }
        refusals.extend(objections);
    }
}

/// The last analysis, and the findings that were edited for. `None` if there was none.
fn edit_in_rounds(
    revision: &mut Revision,
    before: &Analysis,
    analyse: &dyn Fn(&Revision) -> Analysis,
    refusals: &mut Refusals,
) -> Option<(Analysis, Vec<Finding>)> {
    let mut latest: Option<Analysis> = None;
    let mut applied: Vec<Finding> = Vec::new();
    for _ in 0..MOST_ROUNDS {
        let tried: HashSet<_> = applied.iter().map(FindingKey::of).collect();
        let planned = plan(latest.as_ref().unwrap_or(before), &tried, refusals);
        if planned.is_empty() {
            break;
        }
        let made = make_edits(&mut revision.tree, &planned, refusals);
        if !made.is_empty() {
            applied.extend(made);
            latest = Some(analyse(revision));
        }
    }
    Some((latest?, applied))
}

/// The findings whose edits could be made.
fn make_edits(tree: &mut Tree, planned: &[Planned<'_>], refusals: &mut Refusals) -> Vec<Finding> {
    let mut by_file: BTreeMap<&str, Vec<&Edit>> = BTreeMap::new();
    let mut seen = HashSet::new();
    for (_, edit) in planned.iter().filter(|(_, edit)| seen.insert(*edit)) {
        by_file.entry(&edit.at().file).or_default().push(edit);
    }
    let refused: Vec<_> = by_file
        .into_iter()
        .flat_map(|(file, edits)| edit_file(tree, file, edits))
        .collect();

    let mut made = Vec::new();
    for (finding, edit) in planned {
        match refused.iter().find(|(refused, _)| refused == edit) {
            Some((_, refusal)) => drop(refusals.insert(FindingKey::of(finding), refusal.clone())),
            None => made.push(Finding::clone(finding)),
        }
    }
    made
}

/// The edits that were left out, and why.
fn edit_file<'a>(tree: &mut Tree, file: &str, edits: Vec<&'a Edit>) -> Vec<(&'a Edit, Refusal)> {
    let outcome = tree
        .content(file)
        .map_err(|_| Refusal::Unreadable)
        .and_then(|content| edit::apply(file, content.bytes(), &edits));
    match outcome {
        Ok(edited) => {
            if edited.left_out.len() < edits.len() {
                tree.substitutes_mut()
                    .insert(file.to_owned(), edited.bytes.into());
            }
            edited.left_out
        }
        Err(refusal) => edits
            .into_iter()
            .map(|edit| (edit, refusal.clone()))
            .collect(),
    }
}
