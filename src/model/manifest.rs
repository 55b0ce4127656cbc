//! The Kubernetes objects that we read: Applications, ApplicationSets and ImageUpdaters.

use std::sync::Arc;

use crate::text::Location;
use crate::text::yaml::Node;

pub const ARGO_GROUP: &str = "argoproj.io";
pub const UPDATER_GROUP: &str = "argocd-image-updater.argoproj.io";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Application,
    ApplicationSet,
    ImageUpdater,
}

impl Kind {
    pub const NAMES: [&str; 3] = ["Application", "ApplicationSet", "ImageUpdater"];

    pub fn of(node: &Node) -> Option<Self> {
        let (kind, group) = match node.text_at("kind")? {
            "Application" => (Self::Application, ARGO_GROUP),
            "ApplicationSet" => (Self::ApplicationSet, ARGO_GROUP),
            "ImageUpdater" => (Self::ImageUpdater, UPDATER_GROUP),
            _ => return None,
        };
        let is_in_group =
            node.text_at("apiVersion")?.starts_with(group) || node.is_unknown_at("apiVersion");
        let is_object = node.has("metadata") || node.has("spec");
        (is_object && is_in_group).then_some(kind)
    }
}

#[derive(Clone, Debug)]
pub struct Manifest {
    pub kind: Kind,
    pub node: Node,
    pub provenance: Provenance,
}

/// How a manifest came to be, where it was not simply written out.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// It came out of a template or an overlay, whose lines others may share.
    pub is_rendered: bool,
    /// Something unread may add to its settings or change them.
    pub is_incomplete: bool,
    /// Other files and folders that shaped it, the most particular first.
    pub inputs: Vec<Arc<str>>,
    /// The set that generates it, or the Application that deploys it.
    pub parent: Option<Arc<Manifest>>,
}

impl Provenance {
    /// The file that says where in the repository a manifest written at `at` belongs.
    pub fn main_file<'a>(&'a self, at: &'a Location) -> &'a Arc<str> {
        self.inputs.first().unwrap_or(&at.file)
    }

    pub fn is_from_set(&self) -> bool {
        self.parent
            .as_ref()
            .is_some_and(|parent| parent.kind == Kind::ApplicationSet)
    }

    /// Its own, its parent's and so on, for as long as each was rendered by the next.
    pub fn generations(&self) -> impl Iterator<Item = &Self> {
        let all =
            std::iter::successors(Some(self), |child| Some(&child.parent.as_ref()?.provenance));
        all.take_while(|generation| generation.is_rendered)
    }

    /// The files from which it, or a parent on the way to it, is made.
    pub fn shaping_files(&self) -> impl Iterator<Item = &Arc<str>> {
        let inputs = self.generations().flat_map(|generation| &generation.inputs);
        inputs.filter(|path| !path.ends_with('/'))
    }
}

impl Manifest {
    pub fn name(&self) -> Option<&str> {
        self.node.text_at("metadata.name")
    }

    /// Those among a document's objects that are of our kinds.
    pub fn all_in(document: &Node, provenance: &Provenance) -> Vec<Self> {
        let read = |node: &Node| {
            Some(Self {
                kind: Kind::of(node)?,
                node: node.clone(),
                provenance: provenance.clone(),
            })
        };
        objects(document).into_iter().filter_map(read).collect()
    }
}

/// The objects in a document: itself, or the items of a `List` or of a JSON array.
pub fn objects(document: &Node) -> Vec<&Node> {
    let is_list = document
        .text_at("kind")
        .is_some_and(|kind| kind.ends_with("List"));
    let items = if is_list {
        document.items_at("items")
    } else {
        document.items()
    };
    if items.iter().any(|item| item.has("kind")) {
        items.iter().flat_map(objects).collect()
    } else {
        vec![document]
    }
}
