//! The settings that a reference's images end up with: the spec's, then the reference's, then their own.

use std::sync::Arc;

use super::read::{Resource, write_back};
use super::reference::Reference;
use crate::model::{Behaviour, Listing, Settings, Strategy, StrategyReset, WriteKeys, WriteTarget};
use crate::text::yaml::{Field, Node};
use crate::text::{Located, Location};
use crate::updater::declared::Declared;
use crate::updater::image_list;
use crate::updater::spelling::{InResource, SETTINGS_BLOCK};

impl Resource {
    /// The reference's own block and the inherited write-back method, if the one resets the other.
    pub(in crate::updater) fn write_back_reset(
        &self,
        reference: &Reference,
        behaviour: Behaviour,
    ) -> Option<(Location, Located)> {
        let block = reference.node.field("writeBackConfig")?;
        let inherited = write_back(&self.spec);
        let is_reset = behaviour.defaults_write_back_method
            && !block.value.has("method")
            && inherited.is_git();
        is_reset.then_some((block.at.clone(), inherited.method?))
    }

    pub(in crate::updater) fn declared(
        &self,
        reference: &Reference,
        behaviour: Behaviour,
    ) -> Vec<Declared> {
        let images = reference.images().iter();
        images
            .filter_map(|image| self.declare(reference, image, behaviour))
            .collect()
    }

    fn declare(
        &self,
        reference: &Reference,
        image: &Node,
        behaviour: Behaviour,
    ) -> Option<Declared> {
        let levels = [&self.spec, &reference.node, image];
        let mut inheritance = Inheritance::default();
        for block in levels
            .iter()
            .filter_map(|level| level.field(SETTINGS_BLOCK))
        {
            if behaviour.inherits_strategy {
                inheritance.settings = settings_in(&block.value).over(&inheritance.settings);
            } else {
                inheritance.enter(block);
            }
        }

        let name = image.located("imageName")?;
        let entry = format!("{}={}", image.text_at("alias").unwrap_or(""), name.value);
        let mut listing = Listing {
            field: name.value.as_str().into(),
            ..image_list::parse_entry(&entry, &name.at, behaviour)
        };
        if behaviour.force_erases_constraint && inheritance.settings.is_forced() {
            listing.image.tag = None;
        }

        let mut back = write_back(&reference.node).over(&write_back(&self.spec));
        if let Some((block, _)) = self.write_back_reset(reference, behaviour) {
            back.method = Some(Located::new("argocd", &block));
        }
        let shares_settings = !image.has(SETTINGS_BLOCK) && self.image_count > 1;
        Some(Declared {
            listing,
            settings: inheritance.settings,
            write: WriteTarget {
                back,
                keys: write_keys(image),
            },
            spelling: Arc::new(InResource {
                image_at: name.at,
                shares_settings,
            }),
            is_on_application: false,
            strategy_reset: inheritance.reset,
            needs_signature: behaviour.verifies_signatures && asks_for_signature(levels),
        })
    }
}

fn write_keys(image: &Node) -> WriteKeys {
    let key = |path: &str| image.located(&format!("manifestTargets.{path}"));
    WriteKeys {
        helm_name: key("helm.name"),
        helm_tag: key("helm.tag"),
        helm_spec: key("helm.spec"),
        kustomize_name: key("kustomize.name"),
        plugin: image
            .field("manifestTargets.plugin")
            .filter(|block| block.value.is_map())
            .map(|block| block.at.clone()),
    }
}

fn asks_for_signature(levels: [&Node; 3]) -> bool {
    let blocks = levels
        .iter()
        .filter_map(|level| level.get("imagesVerification"));
    let verification = blocks.fold(Node::default(), |outer, inner| outer.merged(inner));
    verification.has("cosignKey") && verification.text_at("enabled") != Some("false")
}

#[derive(Default)]
struct Inheritance {
    settings: Settings,
    reset: Option<StrategyReset>,
}

impl Inheritance {
    /// The CRD fills `updateStrategy` and `forceUpdate` into every block that is present, so those
    /// two are never inherited past one.
    fn enter(&mut self, block: &Field) {
        let own = settings_in(&block.value);
        let is_not_default = |name: &Located| {
            Strategy::named(name.value.as_str()).is_some_and(|named| named != Strategy::Semver)
        };
        let outer = self.settings.strategy.take().filter(is_not_default);
        let lost = outer.or(self.reset.take().map(|reset| reset.inherited));
        if let Some(inherited) = lost.filter(|_| own.strategy.is_none()) {
            let first_field = block.value.fields().first().map(|field| field.at.clone());
            self.reset = Some(StrategyReset {
                inherited,
                block: block.at.clone(),
                first_field,
            });
        }
        self.settings.force_update = None;
        self.settings = own.over(&self.settings);
    }
}

fn settings_in(block: &Node) -> Settings {
    let list = |key: &str| {
        let field = block.field(key)?;
        let items = field.value.items().iter().chain([&field.value]);
        let texts: Vec<_> = items.filter_map(Node::partial).cloned().collect();
        Some(Located::new(texts, &field.at))
    };
    Settings {
        strategy: block.located("updateStrategy"),
        allow_tags: block.located("allowTags"),
        ignore_tags: list("ignoreTags"),
        platforms: list("platforms").filter(|platforms| !platforms.value.is_empty()),
        force_update: block
            .located("forceUpdate")
            .map(|flag| flag.map(|_| block.is_true("forceUpdate"))),
        pull_secret: block.located("pullSecret"),
    }
}
