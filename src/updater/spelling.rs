//! How a setting is added to annotations, and to a resource.

use itertools::Itertools;

use super::member;
use crate::model::manifest::UPDATER_GROUP;
use crate::model::{Application, Edit, NewValue, Setting, Settings, Spelling};
use crate::text::{Location, Partial};

pub const SETTINGS_BLOCK: &str = "commonUpdateSettings";

pub fn annotation_key(alias: Option<&str>, key: &str) -> String {
    match alias {
        Some(alias) => format!("{UPDATER_GROUP}/{alias}.{key}"),
        None => format!("{UPDATER_GROUP}/{key}"),
    }
}

/// A new setting goes beside the strategy, or else beside the image.
fn beside(settings: &Settings, image_at: &Location) -> Location {
    settings
        .strategy
        .as_ref()
        .map_or(image_at, |strategy| &strategy.at)
        .clone()
}

#[derive(Debug)]
pub struct InAnnotations {
    pub key_alias: Option<String>,
    pub list_at: Location,
}

impl Spelling for InAnnotations {
    fn key(&self, setting: Setting) -> String {
        let key = match setting {
            Setting::Strategy => "update-strategy",
            Setting::AllowTags => "allow-tags",
            Setting::IgnoreTags => "ignore-tags",
            Setting::HelmName => "helm.image-name",
            Setting::HelmTag => "helm.image-tag",
            Setting::HelmSpec => "helm.image-spec",
            Setting::KustomizeName => "kustomize.image-name",
            Setting::Method => return annotation_key(None, "write-back-method"),
            Setting::Target => return annotation_key(None, "write-back-target"),
            Setting::Repository => return annotation_key(None, "git-repository"),
            Setting::Branch => return annotation_key(None, "git-branch"),
        };
        annotation_key(self.key_alias.as_deref(), key)
    }

    fn add_keys(&self, sibling: Option<&Location>, keys: &[(Setting, String)]) -> Option<Edit> {
        // These keys are read only under an alias.
        self.key_alias.as_ref()?;
        let set = |(setting, value): &(Setting, String)| Edit::Set {
            beside: sibling.unwrap_or(&self.list_at).clone(),
            key: self.key(*setting),
            value: NewValue::Text(value.clone()),
        };
        Edit::all(keys.iter().map(set).collect())
    }

    fn ignore_for_one(
        &self,
        application: &Application,
        settings: &Settings,
        tags: &[String],
    ) -> Option<Edit> {
        let all = settings
            .ignored()
            .iter()
            .map(Partial::as_str)
            .chain(tags.iter().map(String::as_str))
            .join(", ");
        member::annotate(
            application,
            &self.key(Setting::IgnoreTags),
            &tags.join(", "),
            &all,
        )
    }

    fn edit(&self, settings: &Settings, setting: Setting, value: NewValue) -> Edit {
        let value = match value {
            NewValue::List(items) => NewValue::Text(items.join(", ")),
            other => other,
        };
        Edit::Set {
            beside: beside(settings, &self.list_at),
            key: self.key(setting),
            value,
        }
    }
}

#[derive(Debug)]
pub struct InResource {
    pub image_at: Location,
    /// The image has no settings block of its own, and others inherit the same ones.
    pub shares_settings: bool,
}

fn field_name(setting: Setting) -> &'static str {
    match setting {
        Setting::Strategy => "updateStrategy",
        Setting::AllowTags => "allowTags",
        Setting::IgnoreTags => "ignoreTags",
        Setting::HelmName | Setting::KustomizeName => "name",
        Setting::HelmTag => "tag",
        Setting::HelmSpec => "spec",
        Setting::Method => "method",
        Setting::Target => "writeBackTarget",
        Setting::Repository => "repository",
        Setting::Branch => "branch",
    }
}

impl Spelling for InResource {
    fn key(&self, setting: Setting) -> String {
        let parents = match setting {
            Setting::HelmName | Setting::HelmTag | Setting::HelmSpec => "manifestTargets.helm.",
            Setting::KustomizeName => "manifestTargets.kustomize.",
            Setting::Target | Setting::Repository | Setting::Branch => "gitConfig.",
            _ => "",
        };
        format!("{parents}{}", field_name(setting))
    }

    fn add_keys(&self, sibling: Option<&Location>, keys: &[(Setting, String)]) -> Option<Edit> {
        let fields = keys
            .iter()
            .map(|(setting, value)| (field_name(*setting), NewValue::Text(value.clone())));
        if let Some(beside) = sibling {
            return Edit::all(
                fields
                    .map(|(key, value)| Edit::Set {
                        beside: beside.clone(),
                        key: key.to_owned(),
                        value,
                    })
                    .collect(),
            );
        }
        let kind = if keys.first()?.0 == Setting::KustomizeName {
            "kustomize"
        } else {
            "helm"
        };
        let value = NewValue::Block(vec![(kind, NewValue::Block(fields.collect()))]);
        Some(Edit::Set {
            beside: self.image_at.clone(),
            key: "manifestTargets".to_owned(),
            value,
        })
    }

    fn edit(&self, settings: &Settings, setting: Setting, value: NewValue) -> Edit {
        let ignored_at = settings
            .ignore_tags
            .as_ref()
            .map(|list| &list.at)
            .filter(|_| setting == Setting::IgnoreTags);
        let in_block = ignored_at.or([&settings.strategy, &settings.allow_tags]
            .into_iter()
            .flatten()
            .map(|setting| &setting.at)
            .next());
        if let Some(beside) = in_block.filter(|_| !self.shares_settings) {
            return Edit::Set {
                beside: beside.clone(),
                key: self.key(setting),
                value,
            };
        }
        // A block of the image's own must repeat what the CRD's defaults would otherwise reset.
        let strategy = NewValue::Text(settings.effective_strategy().name().to_owned());
        let mut block = vec![
            (field_name(Setting::Strategy), strategy),
            (field_name(setting), value),
        ];
        if settings.is_forced() {
            block.push(("forceUpdate", NewValue::Flag(true)));
        }
        Edit::Set {
            beside: self.image_at.clone(),
            key: SETTINGS_BLOCK.to_owned(),
            value: NewValue::Block(block),
        }
    }
}
