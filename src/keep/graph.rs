//! Which versions a package's roots need. It is a pure function, and asks for the manifests that it lacks.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::model::image::is_digest;
use crate::model::{KeepReason, Outline, Pushes, Tag};

/// A tag or a digest, and why it must stay.
pub type Root = (String, KeepReason);

pub struct Graph<'a> {
    pub versions: &'a Pushes,
    /// By tag or digest. `None` for one that the registry does not have.
    pub manifests: HashMap<String, Option<Outline>>,
    tags: HashSet<&'a str>,
    digests: HashSet<&'a str>,
    /// The tags of signatures and referrers, by the digest that they name.
    attached: HashMap<String, Vec<&'a str>>,
}

#[derive(Default)]
pub struct Walk {
    /// By digest.
    pub kept: HashMap<String, BTreeSet<KeepReason>>,
    /// Until these are read, `kept` is too short.
    pub unread: BTreeSet<String>,
}

impl<'a> Graph<'a> {
    /// Either list may lag behind the other, so a tag in one of them exists.
    pub fn new(versions: &'a Pushes, listed: &'a [Tag]) -> Self {
        let tags: HashSet<&str> = versions
            .list
            .iter()
            .flat_map(|version| &version.tags)
            .chain(listed)
            .map(|tag| &**tag)
            .collect();
        let mut attached: HashMap<_, Vec<_>> = HashMap::new();
        for tag in &tags {
            // `sha256-HEX` is the OCI's stand-in for the referrers API. Cosign adds `.sig`, `.att` or `.sbom`.
            if let Some(hex) = tag.strip_prefix("sha256-").and_then(|rest| rest.get(..64)) {
                attached
                    .entry(format!("sha256:{hex}"))
                    .or_default()
                    .push(*tag);
            }
        }
        Self {
            versions,
            tags,
            attached,
            digests: versions
                .list
                .iter()
                .map(|version| &*version.digest)
                .collect(),
            manifests: HashMap::new(),
        }
    }

    /// Every tag and digest that the package is known to have.
    pub fn references(&self) -> impl Iterator<Item = &'a str> {
        self.tags.iter().chain(&self.digests).copied()
    }

    pub fn lists(&self, reference: &str) -> bool {
        self.tags.contains(reference) || self.digests.contains(reference)
    }

    pub fn walk(&self, roots: &[Root]) -> Walk {
        let mut walk = Walk::default();
        let exists = |(reference, _): &&Root| is_digest(reference) || self.lists(reference);
        let mut queue: Vec<(Root, bool)> = roots
            .iter()
            .filter(exists)
            .map(|root| (root.clone(), true))
            .collect();
        let mut opened = HashSet::new();
        while let Some(((reference, reason), may_have_parts)) = queue.pop() {
            let digest = match self.manifests.get(&reference) {
                _ if !may_have_parts => reference,
                Some(Some(Outline { digest, parts })) => {
                    if opened.insert(digest) {
                        queue.extend(parts.iter().map(|part| {
                            (
                                (part.digest.clone(), KeepReason::PartOf(digest.clone())),
                                part.may_have_parts,
                            )
                        }));
                    }
                    // The list of versions may still show the tag where it was.
                    let former = self
                        .versions
                        .of(&reference)
                        .filter(|version| *version.digest != **digest);
                    queue.extend(
                        former.map(|version| ((version.digest.to_string(), reason.clone()), true)),
                    );
                    digest.clone()
                }
                Some(None) => continue,
                None => {
                    walk.unread.insert(reference);
                    continue;
                }
            };
            if !walk.kept.contains_key(&digest) {
                let attached = self.attached.get(&digest).into_iter().flatten();
                queue.extend(attached.map(|tag| {
                    (
                        ((*tag).to_owned(), KeepReason::AttachedTo(digest.clone())),
                        true,
                    )
                }));
            }
            walk.kept.entry(digest).or_default().insert(reason);
        }
        walk
    }
}
