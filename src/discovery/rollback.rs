//! The tags that a rollback script has saved as good, each mapped to the images that its key can mean.

use std::path::Path;

use super::result::Discovery;
use super::scan::Survey;
use crate::model::{
    FileFailure, Gap, SavedTag, StateFailure, Subscription, SubscriptionId, Unresolved,
};
use crate::repo;
use crate::text::yaml::{self, Field, Node};
use crate::text::{Located, Location, paths};

const SECTIONS: [&str; 3] = ["good_tags", "goodTags", "good-tags"];
const OWNER_KEYS: [&str; 3] = ["app", "application", "name"];

/// The ways in which a key can name an image. The first that matches anything decides.
const NAMINGS: [fn(&Subscription, &str) -> bool; 5] = [
    |subscription, key| {
        subscription.write.keys.names_helm_parameters()
            && subscription.write.keys.tag_parameter() == key
    },
    |subscription, key| subscription.alias() == Some(key) || subscription.name() == key,
    |subscription, key| {
        subscription.image().identity() == key
            || subscription.image().name == key
            || paths::name(&subscription.image().name) == key
    },
    |subscription, key| subscription.write.keys.tag_parameter() == key,
    |subscription, key| {
        subscription
            .alias()
            .is_some_and(|alias| key.strip_suffix(".image.tag") == Some(alias))
    },
];

struct SavedField {
    field: Field,
    /// The keys and names above it, one of which may be its Application's.
    owners: Vec<String>,
}

pub fn read(survey: &Survey<'_>, discovery: &mut Discovery) {
    for file in survey.config.rollback_states() {
        let mut covered: Vec<&Subscription> = discovery.subscriptions.iter().collect();
        covered.retain(|subscription| {
            survey
                .config
                .rollback_state_covers(file, &subscription.application)
        });
        match saved_fields(survey, file) {
            Ok(fields) => discovery
                .saved_tags
                .extend(fields.iter().flat_map(|saved| saved.tags(&covered))),
            Err(failure) => discovery.unresolved.push(Unresolved::new(
                &failure.at,
                Gap::RollbackState(failure.value),
            )),
        }
    }
}

fn saved_fields(
    survey: &Survey<'_>,
    written: &str,
) -> Result<Vec<SavedField>, Located<StateFailure>> {
    let inside = paths::join("", written).filter(|_| !written.starts_with('/'));
    let file = inside.as_deref().unwrap_or(written);
    let start = Location::line_of(file, 1);
    // Only a flag can name a file outside the repository, so that no pull request can.
    let is_flagged = survey
        .config
        .flags
        .rollback_states
        .iter()
        .any(|flagged| flagged == file);
    let text = if is_flagged && Path::new(file).is_absolute() {
        repo::read_outside(Path::new(file))
    } else {
        survey.context.tree.text(file)
    };
    let parsed = yaml::parse(
        file,
        &text.map_err(|failure| Located::new(StateFailure::File(failure), &start))?,
    );
    if let Some(error) = parsed.errors.first() {
        return Err(Located::new(
            StateFailure::File(FileFailure::Syntax(error.fault.clone())),
            &error.at,
        ));
    }
    if !parsed
        .documents
        .iter()
        .flat_map(Node::all_fields)
        .any(is_section)
    {
        return Err(Located::new(StateFailure::NoGoodTags, &start));
    }
    let mut fields = Vec::new();
    for document in &parsed.documents {
        find_saved(document, &[], false, &mut fields);
    }
    Ok(fields)
}

fn is_section(field: &Field) -> bool {
    SECTIONS.contains(&field.key.as_str())
}

fn find_saved(
    node: &Node,
    outer_owners: &[String],
    is_in_section: bool,
    found: &mut Vec<SavedField>,
) {
    let mut owners = outer_owners.to_vec();
    if !is_in_section {
        owners.extend(
            OWNER_KEYS
                .iter()
                .filter_map(|key| node.text_at(key))
                .map(str::to_owned),
        );
    }
    for item in node.items() {
        find_saved(item, &owners, is_in_section, found);
    }
    for field in node.fields() {
        if is_in_section && !field.value.is_map() {
            found.push(SavedField {
                field: field.clone(),
                owners: owners.clone(),
            });
        } else {
            let owners = [owners.as_slice(), &[field.key.to_string()]].concat();
            find_saved(
                &field.value,
                &owners,
                is_in_section || is_section(field),
                found,
            );
        }
    }
}

impl SavedField {
    /// The field holds one tag or a list of them.
    fn tags(&self, covered: &[&Subscription]) -> Vec<SavedTag> {
        let in_list = self.field.value.items().iter().map(|item| (item, &item.at));
        let saved_tag = |(node, at): (&Node, &Location)| {
            let written = node.text().filter(|text| !text.is_empty())?;
            // It may be saved as part of a full reference, or with its digest.
            let tag = written.split('@').next()?.rsplit(':').next()?;
            Some(SavedTag {
                key: self.field.key.to_string(),
                tag: Located::new(tag, at),
                subscriptions: self.meaning(covered),
                is_left_alone: false,
            })
        };
        in_list
            .chain([(&self.field.value, &self.field.at)])
            .filter_map(saved_tag)
            .collect()
    }

    fn meaning(&self, covered: &[&Subscription]) -> Vec<SubscriptionId> {
        let is_owned = |subscription: &&Subscription| {
            self.owners
                .iter()
                .any(|owner| subscription.application.name == owner.as_str())
        };
        let owned: Vec<&Subscription> = covered.iter().copied().filter(is_owned).collect();
        let candidates = if owned.is_empty() { covered } else { &owned };
        let mut meanings = NAMINGS.iter().map(|is_named| {
            let named = candidates
                .iter()
                .filter(|subscription| is_named(subscription, self.field.key.as_str()));
            named
                .map(|subscription| subscription.id)
                .collect::<Vec<_>>()
        });
        meanings.find(|ids| !ids.is_empty()).unwrap_or_default()
    }
}
