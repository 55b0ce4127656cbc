use std::collections::HashMap;

use super::keys::{IMAGE_LIST, has_misspelt_prefix, short_key};
use crate::model::{Application, Behaviour, Listing, Settings, WriteBack, WriteKeys, WriteTarget};
use crate::text::yaml::Field;
use crate::text::{Located, Location, Partial};
use crate::updater::declared::Declared;
use crate::updater::image_list;

pub struct Annotations<'a> {
    pub application: &'a Application,
    pub behaviour: Behaviour,
    pub listings: Vec<Listing>,
    /// Every annotation, the controller's or not.
    pub fields: &'a [Field],
    by_short_key: HashMap<&'a str, &'a Field>,
}

impl<'a> Annotations<'a> {
    pub fn of(application: &'a Application, behaviour: Behaviour) -> Self {
        let fields = application.manifest.fields_at("metadata.annotations");
        let by_short_key = fields
            .iter()
            .filter_map(|field| Some((short_key(field)?, field)))
            .collect();
        let mut annotations = Self {
            application,
            behaviour,
            listings: Vec::new(),
            fields,
            by_short_key,
        };
        if let Some(list) = annotations.raw(IMAGE_LIST) {
            annotations.listings = image_list::parse_list(list.value.as_str(), &list.at, behaviour);
        }
        annotations
    }

    /// Where the annotations for the controller begin, if there are any.
    pub fn start(&self) -> Option<Location> {
        let is_ours =
            |field: &&Field| short_key(field).is_some() || has_misspelt_prefix(field.key.as_str());
        let list = self.by_short_key.get(IMAGE_LIST).copied();
        Some(
            list.or_else(|| self.fields.iter().find(is_ours))?
                .at
                .clone(),
        )
    }

    pub fn raw(&self, key: &str) -> Option<Located> {
        Some(self.by_short_key.get(key)?.located())
    }

    /// 1.x trims each value and takes an empty one for absent.
    fn value(&self, key: &str) -> Option<Located> {
        let raw = self.raw(key)?;
        if !self.behaviour.reads_resources {
            return Some(raw);
        }
        let trimmed = raw.map(|text| Partial::from(text.as_str().trim()));
        (!trimmed.value.is_empty()).then_some(trimmed)
    }

    fn filled(&self, key: &str) -> Option<Located> {
        self.value(key).filter(|text| !text.value.is_empty())
    }

    /// The alias as it is spelt in keys.
    pub fn key_alias(&self, listing: &Listing) -> Option<String> {
        let alias = listing.alias.as_ref()?;
        Some(if self.behaviour.reads_resources {
            alias.clone()
        } else {
            alias.replace('/', "_")
        })
    }

    pub fn write_back(&self) -> WriteBack {
        WriteBack {
            method: self.value("write-back-method"),
            target: self.filled("write-back-target"),
            repository: self.filled("git-repository"),
            branch: self.filled("git-branch"),
            pull_request: None,
        }
    }

    pub fn declared(&self) -> Vec<Declared> {
        let shared = Settings {
            platforms: None,
            ..self.settings("")
        };
        let declare = |listing: &Listing| {
            let alias = self.key_alias(listing);
            let (settings, keys) = match &alias {
                Some(alias) => (self.image_settings(alias, &shared), self.write_keys(alias)),
                None => (shared.clone(), self.keys_by_name(listing)),
            };
            Declared::in_annotations(
                listing.clone(),
                alias,
                settings,
                WriteTarget {
                    back: self.write_back(),
                    keys,
                },
            )
        };
        self.listings.iter().map(declare).collect()
    }

    fn image_settings(&self, alias: &str, shared: &Settings) -> Settings {
        let mut settings = self.settings(&format!("{alias}.")).over(shared);
        let has_filter = settings
            .allow_tags
            .as_ref()
            .is_some_and(|filter| !filter.value.is_empty());
        if !has_filter && !self.behaviour.reads_resources {
            settings.allow_tags = self
                .raw(&format!("{alias}.tag-match"))
                .or(settings.allow_tags);
        }
        settings
    }

    fn settings(&self, prefix: &str) -> Settings {
        let value = |name: &str| self.value(&format!("{prefix}{name}"));
        let items = |text: &Partial| -> Vec<Partial> {
            text.as_str()
                .split(',')
                .map(|item| item.trim().into())
                .collect()
        };
        let filled_items = |text: &Partial| {
            items(text)
                .into_iter()
                .filter(|item| !item.is_empty())
                .collect()
        };
        let is_true = |text: &Partial| {
            text == "true"
                || self.behaviour.reads_resources && go_boolean(text.as_str()) == Some(true)
        };
        Settings {
            strategy: value("update-strategy"),
            allow_tags: value("allow-tags"),
            // An empty list overrides an inherited one on 1.x too.
            ignore_tags: self
                .raw(&format!("{prefix}ignore-tags"))
                .map(|text| text.map(filled_items)),
            platforms: value("platforms").map(|text| text.map(items)),
            force_update: value("force-update").map(|text| text.map(is_true)),
            pull_secret: value("pull-secret"),
        }
    }

    /// For a values target, 0.x looks for the keys of an image that has no alias under its name:
    /// `marshalParamsOverride` in v0.16.0's pkg/argocd/update.go. Its tag still goes to the default parameters.
    pub fn keys_by_name(&self, listing: &Listing) -> WriteKeys {
        let keys = self.write_keys(&listing.image.name.replace('/', "_"));
        let are_the_defaults =
            (keys.name_parameter(), keys.tag_parameter()) == ("image.name", "image.tag");
        if are_the_defaults && !self.behaviour.reads_resources {
            keys
        } else {
            WriteKeys::default()
        }
    }

    pub fn write_keys(&self, alias: &str) -> WriteKeys {
        let own = |name: &str| self.filled(&format!("{alias}.{name}"));
        WriteKeys {
            helm_name: own("helm.image-name"),
            helm_tag: own("helm.image-tag"),
            helm_spec: own("helm.image-spec"),
            kustomize_name: own("kustomize.image-name"),
            plugin: None,
        }
    }
}

pub fn go_boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

/// The Application's image list, whether or not any controller reads it.
pub fn image_list_of(application: &Application) -> Option<Located> {
    let mut annotations = application
        .manifest
        .fields_at("metadata.annotations")
        .iter();
    Some(
        annotations
            .find(|field| short_key(field) == Some(IMAGE_LIST))?
            .located(),
    )
}
