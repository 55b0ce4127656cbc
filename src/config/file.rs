//! The format of `would-deploy.toml`. Released keys keep their meaning for good.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail};
use regex::Regex;
use serde::Deserialize;
use toml::Spanned;

use super::fetch_list::FetchList;
use super::patterns::{Patterns, Strings};
use crate::model::{Application, CustomFamily, Level, Release};
use crate::text::shortlist::{self, Need, Shortlist};
use crate::text::wording::{code, nearest};

pub const FILE_NAME: &str = "would-deploy.toml";
const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ConfigFile {
    /// As it was written.
    #[serde(skip)]
    pub text: String,
    #[serde(skip)]
    shortlist: Shortlist,
    /// The version of this format, which is 1.
    format: Option<u32>,
    /// The version of Argo CD Image Updater, such as `0.16.0`.
    pub controller_version: Option<StatedRelease>,
    /// The namespace that the controller runs in.
    pub controller_namespace: Option<String>,
    /// The controller's own platform, such as `linux/arm64`.
    pub platform: Option<Platform>,
    /// The branches whose builds may deploy. `version` stands for releases.
    pub deploy_branches: Strings,
    /// Files of tags that a rollback script has saved as good.
    pub rollback_state: Strings,
    /// Other addresses of this repository.
    pub repository_urls: Strings,
    /// The charts, bases and git repositories that may be downloaded.
    pub fetch: FetchList,
    /// Paths that are not read.
    pub exclude: Patterns,
    /// The images that no registry is asked about.
    pub settings_only: SettingsOnly,
    /// A level for each rule whose own is not wanted.
    #[cfg_attr(test, schemars(with = "BTreeMap<String, Level>"))]
    pub rules: BTreeMap<Spanned<String>, Level>,
    /// Tag schemes of your own.
    #[serde(rename = "family")]
    pub families: Vec<FamilyTable>,
    /// Settings for some Applications. The first scope that covers one holds.
    #[serde(rename = "scope")]
    pub scopes: Vec<Scope>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SettingsOnly {
    pub registries: Patterns,
    pub images: Patterns,
    pub paths: Patterns,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Scope {
    applications: Patterns,
    namespaces: Patterns,
    paths: Patterns,
    labels: BTreeMap<String, String>,
    pub deploy_branches: Option<Strings>,
    pub controller_version: Option<StatedRelease>,
    pub platform: Option<Platform>,
    pub rollback_state: Strings,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct FamilyTable {
    pattern: FamilyPattern,
    name: String,
    #[serde(default)]
    branch: bool,
}

impl FamilyTable {
    pub fn to_family(&self) -> CustomFamily {
        CustomFamily {
            pattern: self.pattern.0.clone(),
            name: self.name.clone(),
            is_branch: self.branch,
        }
    }
}

impl SettingsOnly {
    pub fn written(&self) -> impl Iterator<Item = &str> {
        [&self.registries, &self.images, &self.paths]
            .into_iter()
            .flat_map(Patterns::written)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct FamilyPattern(#[cfg_attr(test, schemars(with = "String"))] pub Regex);

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct StatedRelease(#[cfg_attr(test, schemars(with = "String"))] pub Release);

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct Platform(pub String);

impl TryFrom<String> for FamilyPattern {
    type Error = regex::Error;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        Regex::new(&pattern).map(Self)
    }
}

impl TryFrom<String> for StatedRelease {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        Ok(Self(text.parse()?))
    }
}

impl TryFrom<String> for Platform {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        let parts: Vec<&str> = text.split('/').collect();
        if !(2..=3).contains(&parts.len()) || parts.contains(&"") {
            bail!(
                "{} is not a platform; write it like `linux/arm64`",
                code(text)
            );
        }
        Ok(Self(text))
    }
}

impl Scope {
    fn needs(&self) -> Vec<Need> {
        let literals = |patterns: &Patterns| {
            patterns
                .written()
                .map(shortlist::literal_in)
                .collect::<Need>()
        };
        // A path's pattern also covers what lies below it, so its end is no edge.
        let in_paths = literals(&self.paths)
            .iter()
            .map(|text| text.trim().to_owned())
            .collect();
        let labels = self
            .labels
            .iter()
            .map(|(key, value)| vec![shortlist::label(key, value)]);
        labels
            .chain([
                literals(&self.applications),
                literals(&self.namespaces),
                in_paths,
            ])
            .collect()
    }

    /// Every selector that is given must match.
    pub fn covers(&self, application: &Application) -> bool {
        let has_label = |(key, value): (&String, &String)| {
            application
                .labels
                .get(key)
                .is_some_and(|label| label == value.as_str())
        };

        let by_name =
            self.applications.is_empty() || self.applications.matches(application.name.as_str());
        let by_namespace = self.namespaces.is_empty()
            || application
                .namespaces()
                .any(|namespace| self.namespaces.matches(namespace));
        let by_path =
            self.paths.is_empty() || application.files().any(|file| self.paths.covers_path(file));
        by_name && by_namespace && by_path && self.labels.iter().all(has_label)
    }
}

impl ConfigFile {
    pub fn parse(name: &str, text: &str, rule_ids: &[&str]) -> Result<Self> {
        let line_of = |offset: usize| {
            text.bytes()
                .take(offset)
                .filter(|byte| *byte == b'\n')
                .count()
                + 1
        };
        let file: Self = toml::from_str(text).map_err(|error| {
            let line = line_of(error.span().map_or(0, |span| span.start));
            anyhow!("{name}:{line}: {}", with_next_step(error.message()))
        })?;
        if let Some(format) = file.format.filter(|format| *format != FORMAT) {
            bail!(
                "{name} has format {format}, and this release reads format {FORMAT}. Upgrade \
                 would-deploy."
            );
        }
        if let Some(rule) = file
            .rules
            .keys()
            .find(|rule| !rule_ids.contains(&rule.get_ref().as_str()))
        {
            let meant = nearest(rule.get_ref(), rule_ids).map_or("", |(id, _)| id);
            bail!(
                "{name}:{}: there is no rule {}. Did you mean `{meant}`?",
                line_of(rule.span().start),
                code(rule)
            );
        }
        Ok(Self {
            text: text.to_owned(),
            shortlist: Shortlist::new(file.scopes.iter().map(Scope::needs).collect()),
            ..file
        })
    }

    /// In the file's order.
    pub fn scopes_of<'a>(
        &'a self,
        application: &'a Application,
    ) -> impl Iterator<Item = &'a Scope> {
        let candidates = self
            .shortlist
            .candidates(|| application.traits())
            .into_iter();
        candidates
            .map(|number| &self.scopes[number])
            .filter(|scope| scope.covers(application))
    }
}

/// serde lists every key or value that it expected; the nearest one is more use.
fn with_next_step(message: &str) -> String {
    let noun = match message {
        _ if message.starts_with("unknown field") => Some("key"),
        _ if message.starts_with("unknown variant") => Some("level"),
        _ => None,
    };
    let mut quoted = message.split('`').skip(1).step_by(2);
    if let Some(noun) = noun
        && let Some(written) = quoted.next()
        && let Some((meant, _)) = nearest(written, quoted)
    {
        return format!("unknown {noun} {}. Did you mean `{meant}`?", code(written));
    }
    let cause = message.trim_end_matches(['.', '\n']);
    format!("{cause}. Correct the line; docs/configuration.md shows every key.")
}
