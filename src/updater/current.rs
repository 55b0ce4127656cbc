//! Reads an image's current tag from the layers that can set it, or from an Application's status.

use crate::model::image::{is_digest, is_tag};
use crate::model::{Certainty, Current, Image, Subscription, WriteKeys};
use crate::render::layers::{self, Layer};
use crate::text::yaml::Node;
use crate::text::{Location, paths};

/// An image with the keys that lead to it.
#[derive(Clone, Copy)]
pub struct Tracked<'a> {
    pub image: &'a Image,
    pub keys: &'a WriteKeys,
}

impl<'a> From<&'a Subscription> for Tracked<'a> {
    fn from(subscription: &'a Subscription) -> Self {
        Self {
            image: subscription.image(),
            keys: &subscription.write.keys,
        }
    }
}

impl Tracked<'_> {
    /// The names under which the image may be deployed, the preferred one first.
    pub fn live_names(self) -> Vec<String> {
        let renamed = self
            .keys
            .kustomize_name()
            .map(|name| Image::parse(name).identity());
        renamed.into_iter().chain([self.image.identity()]).collect()
    }

    /// `images` is an Application's `status.summary.images`.
    pub fn in_status(self, images: &Node) -> Option<Current> {
        self.live_names().iter().find_map(|name| {
            images.items().iter().find_map(|item| {
                let image = Image::parse(item.text()?);
                (image.identity() == *name).then(|| Current {
                    tag: image.tag,
                    digest: image.digest,
                    at: item.at.clone(),
                    certainty: Certainty::Running,
                    ..Current::default()
                })
            })
        })
    }

    pub fn in_layers(self, layers: &[Layer]) -> Option<Current> {
        self.in_values(layers)
            .or_else(|| layers.iter().find_map(|layer| self.in_image_entries(layer)))
    }

    fn in_values(self, layers: &[Layer]) -> Option<Current> {
        let written = layers::value(layers, self.keys.tag_parameter())?;
        if self.keys.helm_spec.is_some() {
            return from_reference(written.text()?, &written.at);
        }
        // The default parameter may be another image's.
        let name = layers::value(layers, "image.name")
            .or_else(|| layers::value(layers, "image.repository"));
        let is_another =
            |name: &str| name.contains('/') && paths::name(name) != paths::name(&self.image.name);
        if self.keys.helm_tag.is_none()
            && name.as_ref().and_then(Node::text).is_some_and(is_another)
        {
            return None;
        }
        let current = from_tag(&written)?;
        Some(match written.altered_number() {
            Some(number) => Current {
                miswritten: current.tag,
                tag: Some(number),
                ..current
            },
            None => current,
        })
    }

    /// The last of a layer's entries that names the image.
    pub fn entry_in(self, layer: &Layer) -> Option<&Node> {
        let is_ours = |entry: &&Node| {
            let mut names = ["name", "newName"]
                .iter()
                .filter_map(|key| entry.text_at(key));
            names.any(|name| self.live_names().contains(&Image::parse(name).identity()))
        };
        layer.image_entries().iter().rfind(is_ours)
    }

    fn in_image_entries(self, layer: &Layer) -> Option<Current> {
        let entry = self.entry_in(layer)?;
        match (entry.field("newTag"), entry.text_at("digest")) {
            (Some(tag), None) => from_tag(&Node {
                at: tag.at.clone(),
                ..tag.value.clone()
            }),
            (_, digest) => valid(entry.text_at("newTag"), digest, &entry.at),
        }
    }
}

/// `tag`, `tag@sha256:…` or a bare digest.
fn from_tag(written: &Node) -> Option<Current> {
    let text = written.text()?;
    let (tag, digest) = text.split_once('@').unwrap_or((text, text));
    valid(Some(tag), Some(digest), &written.at)
}

/// A tag, or a whole reference.
pub fn from_value(written: &Node) -> Option<Current> {
    from_tag(written)
        .filter(|_| !written.text().is_some_and(|text| text.contains('/')))
        .or_else(|| from_reference(written.text()?, &written.at))
}

pub fn from_reference(reference: &str, at: &Location) -> Option<Current> {
    let image = Image::parse(reference);
    valid(image.tag.as_deref(), image.digest.as_deref(), at)
}

fn valid(tag: Option<&str>, digest: Option<&str>, at: &Location) -> Option<Current> {
    let tag = tag.filter(|tag| is_tag(tag)).map(str::to_owned);
    let digest = digest.filter(|digest| is_digest(digest)).map(str::to_owned);
    (tag.is_some() || digest.is_some()).then(|| Current {
        tag,
        digest,
        at: at.clone(),
        ..Current::default()
    })
}
