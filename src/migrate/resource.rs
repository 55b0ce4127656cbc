//! The ImageUpdaters that say what annotations say. Each image's settings stand on the image, and the
//! method on its reference, since the CRD's defaults would reset whatever was inherited.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use serde::Serialize;

use crate::model::manifest::UPDATER_GROUP;
use crate::model::{Application, Behaviour, FileFormat, SourceType, Subscription};
use crate::text::{Located, Partial, paths};

/// How an Application is referred to. Where one form changes what happens, the next is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// A pattern with `useAnnotations`, which also covers the template's next Application.
    Annotations,
    SpeltOut,
    /// With the repository, the branch and the target's whole path, which releases work out differently.
    Anchored,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    api_version: String,
    kind: &'static str,
    pub metadata: Metadata,
    spec: Spec,
}

#[derive(Serialize)]
pub struct Metadata {
    name: &'static str,
    pub namespace: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<String>,
    application_refs: Vec<Reference>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Reference {
    name_pattern: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    use_annotations: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    write_back_config: Option<WriteBack>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    images: Vec<Image>,
}

/// The fields that have a value.
type Fields = BTreeMap<&'static str, String>;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WriteBack {
    method: String,
    #[serde(skip_serializing_if = "Fields::is_empty")]
    git_config: Fields,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Image {
    alias: String,
    image_name: String,
    common_update_settings: Settings,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    manifest_targets: BTreeMap<&'static str, Fields>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    update_strategy: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    allow_tags: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ignore_tags: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    platforms: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    force_update: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pull_secret: Option<String>,
}

/// One for each namespace, since a resource sees only the Applications in its own.
pub fn all(applications: &[(Vec<&Subscription>, Form)], behaviour: Behaviour) -> Vec<Resource> {
    let namespace = |first: &Subscription| {
        first
            .application
            .namespace
            .as_deref()
            .unwrap_or(first.installation.namespace())
            .to_owned()
    };
    let by_namespace = applications
        .iter()
        .into_group_map_by(|(images, _)| namespace(images[0]));
    let resource = |(namespace, members): (String, Vec<&(Vec<&Subscription>, Form)>)| {
        // Of two references with one pattern, the CRD would refuse the second.
        let references = members
            .iter()
            .sorted_by_key(|(_, form)| std::cmp::Reverse(*form))
            .map(|(images, form)| reference(images, *form, behaviour));
        Resource {
            api_version: format!("{UPDATER_GROUP}/v1alpha1"),
            kind: "ImageUpdater",
            spec: Spec {
                namespace: behaviour.honours_spec_namespace.then(|| namespace.clone()),
                application_refs: references
                    .unique_by(|reference| reference.name_pattern.clone())
                    .sorted_by(|a, b| a.name_pattern.cmp(&b.name_pattern))
                    .collect(),
            },
            metadata: Metadata {
                name: "migrated-applications",
                namespace,
            },
        }
    };
    by_namespace
        .into_iter()
        .sorted_by(|a, b| a.0.cmp(&b.0))
        .map(resource)
        .collect()
}

fn reference(images: &[&Subscription], form: Form, behaviour: Behaviour) -> Reference {
    let application = &images[0].application;
    if form == Form::Annotations {
        return Reference {
            name_pattern: pattern_of_template(application),
            use_annotations: true,
            ..Reference::default()
        };
    }
    let mut aliases = HashSet::new();
    Reference {
        name_pattern: application.name.as_glob(),
        use_annotations: false,
        write_back_config: Some(write_back(images[0], form)),
        images: images
            .iter()
            .map(|subscription| Image {
                alias: alias(subscription, &mut aliases),
                image_name: [
                    Some(subscription.image().identity().as_str()),
                    subscription.constraint(),
                ]
                .into_iter()
                .flatten()
                .join(":"),
                common_update_settings: settings(subscription),
                manifest_targets: targets(subscription, behaviour),
            })
            .collect(),
    }
}

/// A set's template shows how its Applications are named. Of a chart's next one, nothing is known.
fn pattern_of_template(application: &Application) -> String {
    let set = application
        .provenance
        .parent
        .as_ref()
        .filter(|_| application.provenance.is_from_set());
    let template = set
        .and_then(|set| set.node.text_at("spec.template.metadata.name"))
        .map(Partial::from_template);
    let fitting = template.filter(|template| template.could_be(application.name.as_str()));
    fitting.map_or("*".to_owned(), |template| {
        template
            .as_glob()
            .chars()
            .dedup_by(|a, b| (*a, *b) == ('*', '*'))
            .collect()
    })
}

/// The CRD wants `^[a-zA-Z0-9][a-zA-Z0-9-._]*$`, and no two alike.
fn alias(subscription: &Subscription, taken: &mut HashSet<String>) -> String {
    let wanted = subscription
        .alias()
        .unwrap_or(paths::name(&subscription.image().name));
    let tame = wanted.replace(
        |c: char| !c.is_ascii_alphanumeric() && !"-._".contains(c),
        "-",
    );
    let stem = Some(tame.trim_start_matches(['-', '.', '_']))
        .filter(|stem| !stem.is_empty())
        .unwrap_or("image");
    let mut choices = std::iter::once(stem.to_owned())
        .chain((2..).map(|number: usize| format!("{stem}-{number}")));
    choices
        .find(|choice| taken.insert(choice.clone()))
        .unwrap_or_default()
}

fn settings(subscription: &Subscription) -> Settings {
    let settings = &subscription.settings;
    let texts = |items: &[Partial]| items.iter().map(Partial::to_string).collect();
    Settings {
        update_strategy: subscription.strategy_name().to_owned(),
        allow_tags: subscription
            .allow_tags()
            .map(|filter| filter.value.to_string()),
        ignore_tags: texts(settings.ignored()),
        platforms: texts(settings.platforms.as_ref().map_or(&[], |list| &list.value)),
        force_update: settings.is_forced(),
        pull_secret: text(&settings.pull_secret),
    }
}

fn text(setting: &Option<Located>) -> Option<String> {
    Some(setting.as_ref()?.value.as_str().trim().to_owned()).filter(|text| !text.is_empty())
}

fn fields<const N: usize>(pairs: [(&'static str, Option<String>); N]) -> Fields {
    pairs
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)))
        .collect()
}

/// Annotations may hold keys for both types, and a resource only those of one.
fn targets(subscription: &Subscription, behaviour: Behaviour) -> BTreeMap<&'static str, Fields> {
    let keys = &subscription.write.keys;
    let is_helm = subscription
        .source_type
        .map_or(keys.names_helm_parameters(), |kind| {
            kind == SourceType::Helm
        });
    // The CRD of 1.0 demands both keys, even beside `spec`.
    let or_default = |key, default: &str| {
        text(key).or(
            (!behaviour.can_use_annotations && keys.names_helm_parameters())
                .then(|| default.to_owned()),
        )
    };
    let target = match is_helm {
        true => (
            "helm",
            fields([
                ("name", or_default(&keys.helm_name, "image.name")),
                ("tag", or_default(&keys.helm_tag, "image.tag")),
                ("spec", text(&keys.helm_spec)),
            ]),
        ),
        false => ("kustomize", fields([("name", text(&keys.kustomize_name))])),
    };
    [target]
        .into_iter()
        .filter(|(_, fields)| !fields.is_empty())
        .collect()
}

fn write_back(subscription: &Subscription, form: Form) -> WriteBack {
    let back = &subscription.write.back;
    let [mut target, mut repository, mut branch] =
        [&back.target, &back.repository, &back.branch].map(text);
    if let Some(to) = subscription
        .destination
        .as_ref()
        .filter(|_| form == Form::Anchored)
    {
        target = Some(match to.format {
            FileFormat::Values => format!("helmvalues:/{}", to.file),
            FileFormat::Kustomization => format!(
                "kustomization:/{}",
                Some(paths::parent(&to.file))
                    .filter(|folder| !folder.is_empty())
                    .unwrap_or(".")
            ),
            FileFormat::Override => to.file.clone(),
        });
        repository = Some(to.url.clone());
        if !back.states_branch() && !to.branch.is_empty() {
            branch = Some(to.branch.clone() + branch.as_deref().unwrap_or(""));
        }
    }
    WriteBack {
        method: text(&back.method).unwrap_or("argocd".to_owned()),
        git_config: if back.is_git() {
            fields([
                ("repository", repository),
                ("branch", branch),
                ("writeBackTarget", target),
            ])
        } else {
            Fields::new()
        },
    }
}
