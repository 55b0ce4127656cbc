//! Annotations that the controller passes over or refuses.

use std::collections::HashMap;

use super::keys::{
    APPLICATION_ONLY, IMAGE_LIST, INHERITED, has_misspelt_prefix, image_settings, short_key,
};
use super::read::{Annotations, go_boolean};
use crate::model::{Listing, ProblemKind, Rejection, SettingProblem, UnreadBecause};
use crate::text::wording::{SLIP, nearest};
use crate::text::yaml::Field;
use crate::text::{partial, wording};
use crate::updater::spelling::annotation_key;

/// An alias that is one edit from another is taken for a slip only if it is longer than this.
const SHORT_ALIAS: usize = 4;
/// Comparing each unread key with the keys of every alias would take quadratic time.
const MOST_ALIASES_COMPARED: usize = 30;

/// Why `useAnnotations` refuses the whole Application, if it does.
pub fn rejection(annotations: &Annotations<'_>) -> Option<SettingProblem> {
    let keys = KnownKeys::of(annotations);
    let rejected = |at, rejection| {
        Some(SettingProblem::new(
            annotations.application,
            at,
            ProblemKind::Rejected(rejection),
        ))
    };
    for field in annotations.fields {
        let is_flag =
            short_key(field).is_some_and(|key| key.ends_with("force-update") && keys.contains(key));
        let value = field.located().value;
        let is_invalid = value
            .known()
            .map(str::trim)
            .is_some_and(|text| !text.is_empty() && go_boolean(text).is_none());
        if is_flag && is_invalid {
            return rejected(&field.at, Rejection::NotABoolean(value.to_string()));
        }
    }
    let has_both = |listing: &&Listing| {
        let keys = listing
            .alias
            .as_ref()
            .map(|alias| annotations.write_keys(alias))
            .unwrap_or_default();
        keys.names_helm_parameters() && keys.kustomize_name.is_some()
    };
    let listing = annotations.listings.iter().find(has_both)?;
    rejected(
        &listing.at,
        Rejection::HelmAndKustomize {
            alias: listing.alias.clone()?,
        },
    )
}

pub fn problems(annotations: &Annotations<'_>) -> Vec<SettingProblem> {
    let application = annotations.application;
    let keys = KnownKeys::of(annotations);
    let mut problems: Vec<_> = annotations
        .fields
        .iter()
        .filter_map(|field| keys.problem_with(field))
        .collect();
    if let Some(list) = annotations
        .raw(IMAGE_LIST)
        .filter(|_| annotations.listings.is_empty())
    {
        problems.push(SettingProblem::new(
            application,
            &list.at,
            ProblemKind::Rejected(Rejection::EmptyList),
        ));
    }
    let lacks_list = !keys.has_list && problems.is_empty() && !application.provenance.is_incomplete;
    if let Some(at) = annotations.start().filter(|_| lacks_list) {
        let list_key = annotation_key(None, IMAGE_LIST);
        problems.push(SettingProblem::new(
            application,
            &at,
            ProblemKind::SettingsWithoutList { list_key },
        ));
    }
    if let Some(method) = annotations.write_back().invalid_method() {
        let kind = ProblemKind::UnknownWriteBackMethod(method.value.to_string());
        problems.push(SettingProblem::new(application, &method.at, kind));
    }
    problems
}

/// The keys that are read for one image list.
struct KnownKeys<'a> {
    annotations: &'a Annotations<'a>,
    by_key_alias: HashMap<String, &'a Listing>,
    has_list: bool,
    /// Otherwise any key may belong to an alias that we cannot see.
    are_aliases_known: bool,
}

impl<'a> KnownKeys<'a> {
    fn of(annotations: &'a Annotations<'a>) -> Self {
        let listings = annotations.listings.iter();
        let is_known = |listing: &Listing| match &listing.alias {
            Some(alias) => partial::is_known(alias),
            None => listing.image.is_known(),
        };
        Self {
            annotations,
            by_key_alias: listings
                .clone()
                .filter_map(|listing| Some((annotations.key_alias(listing)?, listing)))
                .collect(),
            has_list: annotations.raw(IMAGE_LIST).is_some(),
            are_aliases_known: listings.clone().all(is_known),
        }
    }

    fn image_settings(&self) -> impl Iterator<Item = &'static str> + use<> {
        let has_tag_match = !self.annotations.behaviour.reads_resources;
        image_settings().filter(move |name| has_tag_match || *name != "tag-match")
    }

    fn contains(&self, key: &str) -> bool {
        let follows_alias = |name: &str| {
            let alias = key
                .strip_suffix(name)
                .and_then(|rest| rest.strip_suffix('.'));
            alias.is_some_and(|alias| self.by_key_alias.contains_key(alias))
        };
        let is_read_by_name = |listing: &Listing| {
            listing.alias.is_none()
                && key.starts_with(&format!("{}.helm.", listing.image.name.replace('/', "_")))
                && self.annotations.keys_by_name(listing).suffice_for_values()
        };
        APPLICATION_ONLY.contains(&key)
            || key.contains(".helm.")
                && !self.image_settings().any(follows_alias)
                && self
                    .annotations
                    .listings
                    .iter()
                    .take(MOST_ALIASES_COMPARED)
                    .any(is_read_by_name)
            || INHERITED.contains(&key)
            || self.image_settings().any(follows_alias)
    }

    /// Those that `key` may be a slip for. In a long list they are only its own alias's, or the first aliases'.
    fn near(&self, key: &str) -> Vec<String> {
        let mut prefixes = key.match_indices('.').map(|(end, _)| &key[..end]);
        let aliases = match prefixes.find(|prefix| self.by_key_alias.contains_key(*prefix)) {
            Some(own) if self.by_key_alias.len() > MOST_ALIASES_COMPARED => vec![own.to_owned()],
            _ => {
                let listings = self.annotations.listings.iter().take(MOST_ALIASES_COMPARED);
                listings
                    .filter_map(|listing| self.annotations.key_alias(listing))
                    .collect()
            }
        };
        let mut keys = Vec::new();
        for alias in aliases {
            keys.extend(self.image_settings().map(|name| format!("{alias}.{name}")));
        }
        keys.extend(
            APPLICATION_ONLY
                .into_iter()
                .chain(INHERITED)
                .map(str::to_owned),
        );
        keys
    }

    /// The alias that the key starts with.
    fn owner(&self, key: &str) -> Option<String> {
        let mut prefixes = key.match_indices('.').map(|(end, _)| &key[..end]);
        prefixes.find_map(|prefix| self.by_key_alias.get(prefix)?.alias.clone())
    }

    fn problem_with(&self, field: &Field) -> Option<SettingProblem> {
        let (_, key) = field.key.as_str().split_once('/')?;
        let is_near_list = || nearest(key, [IMAGE_LIST]).is_some_and(|(_, edits)| edits <= SLIP);
        let kind = if short_key(field).is_none() {
            has_misspelt_prefix(field.key.as_str()).then(|| self.unread(field, key))?
        } else if self.contains(key) {
            self.misread(field, key)?
        } else if !field.key.is_known() || !self.are_aliases_known {
            return None;
        } else {
            // Without a list no alias is known, so only a misspelt list is worth naming.
            (self.has_list || is_near_list()).then(|| self.unread(field, key))?
        };
        let problem = SettingProblem::new(self.annotations.application, &field.at, kind);
        Some(SettingProblem {
            alias: self.owner(key),
            ..problem
        })
    }

    /// A key that is read, but not as its author may think.
    fn misread(&self, field: &Field, key: &str) -> Option<ProblemKind> {
        if key.ends_with(".tag-match") {
            return Some(ProblemKind::TagMatch);
        }
        let value = field.value.text()?;
        if let Some(number) = field.value.altered_number() {
            return Some(ProblemKind::UnquotedNumber {
                written: value.to_owned(),
                number,
            });
        }
        let is_strict_flag =
            !self.annotations.behaviour.reads_resources && key.ends_with("force-update");
        let means_yes =
            || ["true", "yes", "on", "1"].contains(&value.trim().to_lowercase().as_str());
        (is_strict_flag && value != "true" && means_yes())
            .then(|| ProblemKind::UnreadYes(value.to_owned()))
    }

    fn unread(&self, field: &Field, key: &str) -> ProblemKind {
        let known = self.near(key);
        let setting =
            image_settings().find(|name| key == *name || key.ends_with(&format!(".{name}")));
        let closest = || {
            nearest(
                key,
                known.iter().filter(|known| !known.ends_with("tag-match")),
            )
        };
        let (because, near) = match setting {
            _ if short_key(field).is_none() => (UnreadBecause::WrongPrefix, closest()),
            Some("tag-match") if self.annotations.behaviour.reads_resources => (
                UnreadBecause::TagMatchIsGone,
                nearest(&key.replace("tag-match", "allow-tags"), &known),
            ),
            Some(name) => {
                let suffix = format!(".{name}");
                let because = match key.strip_suffix(&suffix) {
                    Some(alias) => UnreadBecause::UnknownAlias(alias.to_owned()),
                    None => UnreadBecause::NeedsAlias(name),
                };
                (
                    because,
                    nearest(key, known.iter().filter(|known| known.ends_with(&suffix))),
                )
            }
            None => (UnreadBecause::NoSuchSetting, closest()),
        };
        let is_plainly_meant = |(near, edits): &(&String, usize)| {
            let is_as_near =
                |other: &&String| nearest(key, [other]).is_some_and(|(_, others)| others <= *edits);
            // `api2.allow-tags` may be left over from another image, however close it is to `api`.
            let is_alias_sure = setting.is_none_or(|name| {
                *edits == 0 || *edits == 1 && key.len() - name.len() > SHORT_ALIAS + 1
            });
            *edits <= SLIP
                && is_alias_sure
                && known.iter().filter(is_as_near).count() <= 1
                && self.annotations.raw(near).is_none()
        };
        // A shared alias would make any two keys look alike.
        let is_worth_naming = |(near, edits): &(&String, usize)| {
            let [written, meant] = [key, near].map(|key| key.rsplit('.').next().unwrap_or(key));
            setting.is_some() || wording::is_near(written, meant, *edits)
        };
        ProblemKind::UnreadKey {
            key: short_key(field).unwrap_or(field.key.as_str()).to_owned(),
            because,
            meant: near
                .filter(is_plainly_meant)
                .map(|(near, _)| annotation_key(None, near)),
            nearest: near.filter(is_worth_naming).map(|(near, _)| near.clone()),
        }
    }
}
