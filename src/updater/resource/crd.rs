//! What each release's CRD accepts, as data. A new release extends it by rows.
//!
//! It describes the `spec` of config/crd/bases/argocd-image-updater.argoproj.io_imageupdaters.yaml, from
//! Image Updater v1.0.0 to its development branch at de2cfec6.

use std::ops::Range;

use crate::model::Release;
use crate::text::yaml::Node;

/// What a field may hold. A block is named after the key that holds it.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Text,
    Flag,
    Alias,
    Method,
    Texts,
    Labels,
    Block,
    /// No two items may have the same value of this key, if one is given.
    Blocks(Option<&'static str>),
}

pub struct FieldRow {
    pub block: &'static str,
    pub name: &'static str,
    pub shape: Shape,
    pub releases: Range<Release>,
}

/// A condition on a whole block.
pub struct RuleRow {
    pub block: &'static str,
    pub releases: Range<Release>,
    pub demand: Demand,
}

#[derive(Clone, Copy, Debug)]
pub enum Demand {
    /// It must be there, and a list must not be empty.
    Field(&'static str),
    ExactlyOne(&'static [&'static str]),
    AnyOf(&'static [&'static str]),
    /// The field must be there, unless the flag has this value.
    FieldUnless(&'static str, &'static str, bool),
}

const FIRST: Release = Release(1, 0, 0);
const FOREVER: Release = Release(u32::MAX, 0, 0);
const ALWAYS: Range<Release> = FIRST..FOREVER;
const V1_1: Release = Release(1, 1, 0);
const V1_2: Release = Release(1, 2, 0);
const V1_3: Release = Release(1, 3, 0);

/// One release for each CRD that has been released, newest first.
pub const LANDMARKS: [Release; 6] = [V1_3, V1_2, Release(1, 1, 1), V1_1, Release(1, 0, 3), FIRST];

const fn field(
    block: &'static str,
    name: &'static str,
    shape: Shape,
    releases: Range<Release>,
) -> FieldRow {
    FieldRow {
        block,
        name,
        shape,
        releases,
    }
}

const fn rule(block: &'static str, demand: Demand, releases: Range<Release>) -> RuleRow {
    RuleRow {
        block,
        releases,
        demand,
    }
}

#[rustfmt::skip]
pub const FIELDS: &[FieldRow] = &[
    field("spec", "namespace", Shape::Text, FIRST..V1_2),
    field("spec", "applicationRefs", Shape::Blocks(Some("namePattern")), ALWAYS),
    field("spec", "commonUpdateSettings", Shape::Block, ALWAYS),
    field("spec", "writeBackConfig", Shape::Block, ALWAYS),
    field("spec", "imagesVerification", Shape::Block, V1_3..FOREVER),
    field("applicationRefs", "namePattern", Shape::Text, ALWAYS),
    field("applicationRefs", "labelSelectors", Shape::Block, ALWAYS),
    field("applicationRefs", "useAnnotations", Shape::Flag, V1_1..FOREVER),
    field("applicationRefs", "images", Shape::Blocks(Some("alias")), ALWAYS),
    field("applicationRefs", "commonUpdateSettings", Shape::Block, ALWAYS),
    field("applicationRefs", "writeBackConfig", Shape::Block, ALWAYS),
    field("applicationRefs", "imagesVerification", Shape::Block, V1_3..FOREVER),
    field("labelSelectors", "matchLabels", Shape::Labels, ALWAYS),
    field("labelSelectors", "matchExpressions", Shape::Blocks(None), ALWAYS),
    field("matchExpressions", "key", Shape::Text, ALWAYS),
    field("matchExpressions", "operator", Shape::Text, ALWAYS),
    field("matchExpressions", "values", Shape::Texts, ALWAYS),
    field("images", "alias", Shape::Alias, ALWAYS),
    field("images", "imageName", Shape::Text, ALWAYS),
    field("images", "commonUpdateSettings", Shape::Block, ALWAYS),
    field("images", "manifestTargets", Shape::Block, ALWAYS),
    field("images", "imagesVerification", Shape::Block, V1_3..FOREVER),
    field("commonUpdateSettings", "updateStrategy", Shape::Text, ALWAYS),
    field("commonUpdateSettings", "allowTags", Shape::Text, ALWAYS),
    field("commonUpdateSettings", "ignoreTags", Shape::Texts, ALWAYS),
    field("commonUpdateSettings", "platforms", Shape::Texts, ALWAYS),
    field("commonUpdateSettings", "forceUpdate", Shape::Flag, ALWAYS),
    field("commonUpdateSettings", "pullSecret", Shape::Text, ALWAYS),
    field("manifestTargets", "helm", Shape::Block, ALWAYS),
    field("manifestTargets", "kustomize", Shape::Block, ALWAYS),
    field("manifestTargets", "plugin", Shape::Block, V1_3..FOREVER),
    field("helm", "name", Shape::Text, ALWAYS),
    field("helm", "tag", Shape::Text, ALWAYS),
    field("helm", "spec", Shape::Text, ALWAYS),
    field("kustomize", "name", Shape::Text, ALWAYS),
    field("plugin", "name", Shape::Text, ALWAYS),
    field("plugin", "tag", Shape::Text, ALWAYS),
    field("plugin", "spec", Shape::Text, ALWAYS),
    field("writeBackConfig", "method", Shape::Method, ALWAYS),
    field("writeBackConfig", "gitConfig", Shape::Block, ALWAYS),
    field("gitConfig", "repository", Shape::Text, ALWAYS),
    field("gitConfig", "branch", Shape::Text, ALWAYS),
    field("gitConfig", "writeBackTarget", Shape::Text, ALWAYS),
    field("gitConfig", "pullRequest", Shape::Block, V1_2..FOREVER),
    field("pullRequest", "github", Shape::Block, ALWAYS),
    field("pullRequest", "gitlab", Shape::Block, ALWAYS),
    field("pullRequest", "labels", Shape::Texts, Release(1, 4, 0)..FOREVER),
    field("imagesVerification", "enabled", Shape::Flag, ALWAYS),
    field("imagesVerification", "cosignKey", Shape::Block, ALWAYS),
    field("cosignKey", "secretName", Shape::Text, ALWAYS),
    field("cosignKey", "key", Shape::Text, ALWAYS),
];

#[rustfmt::skip]
pub const RULES: &[RuleRow] = &[
    rule("spec", Demand::Field("applicationRefs"), ALWAYS),
    // 1.0.3 was released after 1.1.0.
    rule("spec", Demand::Field("namespace"), FIRST..Release(1, 0, 3)),
    rule("spec", Demand::Field("namespace"), V1_1..Release(1, 1, 1)),
    rule("applicationRefs", Demand::Field("namePattern"), ALWAYS),
    rule("applicationRefs", Demand::Field("images"), FIRST..V1_1),
    rule("applicationRefs", Demand::FieldUnless("images", "useAnnotations", true), V1_1..FOREVER),
    rule("matchExpressions", Demand::Field("key"), ALWAYS),
    rule("matchExpressions", Demand::Field("operator"), ALWAYS),
    rule("images", Demand::Field("alias"), ALWAYS),
    rule("images", Demand::Field("imageName"), ALWAYS),
    rule("manifestTargets", Demand::ExactlyOne(&["helm", "kustomize"]), FIRST..V1_3),
    rule("manifestTargets", Demand::ExactlyOne(&["helm", "kustomize", "plugin"]), V1_3..FOREVER),
    rule("helm", Demand::Field("name"), FIRST..V1_1),
    rule("helm", Demand::Field("tag"), FIRST..V1_1),
    rule("kustomize", Demand::Field("name"), ALWAYS),
    rule("plugin", Demand::AnyOf(&["name", "spec"]), ALWAYS),
    rule("pullRequest", Demand::ExactlyOne(&["github", "gitlab"]), ALWAYS),
    rule("imagesVerification", Demand::FieldUnless("cosignKey", "enabled", false), ALWAYS),
    rule("cosignKey", Demand::Field("secretName"), ALWAYS),
    rule("cosignKey", Demand::Field("key"), ALWAYS),
];

impl Demand {
    /// The API server drops a field that is null before it looks.
    pub fn is_met_by(self, block: &Node) -> bool {
        let has = |name: &str| {
            let value = block.field_named(name).map(|field| &field.value);
            value.is_some_and(|value| {
                value.is_map() || value.text().is_some() || !value.items().is_empty()
            })
        };
        match self {
            Self::Field(name) => has(name),
            Self::ExactlyOne(names) => names.iter().filter(|name| has(name)).count() == 1,
            Self::AnyOf(names) => names.iter().any(|name| has(name)),
            Self::FieldUnless(name, flag, value) => {
                has(name) || block.is_unknown_at(flag) || has(flag) && block.is_true(flag) == value
            }
        }
    }
}
