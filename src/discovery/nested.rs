//! Settings somewhere inside other data, such as a chart's values.

use super::placeholders;
use super::reading::Reading;
use crate::model::manifest::Kind;
use crate::model::{Gap, Provenance, Unresolved};
use crate::render::helm::argo;
use crate::render::literal;
use crate::text::Location;
use crate::text::yaml::{Field, Node};
use crate::updater::markers;

pub fn read(node: &Node, reading: &mut Reading) {
    read_at(node, false, reading);
}

/// For data that is applied to the cluster as it stands.
pub fn read_deployed(node: &Node, reading: &mut Reading) {
    read_at(node, true, reading);
}

fn read_at(node: &Node, is_deployed: bool, reading: &mut Reading) {
    let mut search = Search {
        reading,
        first_unread: None,
    };
    search.visit(node, is_deployed);
    if let Some(at) = search.first_unread {
        reading.unresolved.push(Unresolved::new(&at, Gap::PassedOn));
    }
}

struct Search<'a> {
    reading: &'a mut Reading,
    /// The first settings of which we cannot say that they are deployed just as they stand.
    first_unread: Option<Location>,
}

impl Search<'_> {
    /// `is_deployed` holds below `extraObjects` and its kin, whose manifests a chart passes through.
    fn visit(&mut self, node: &Node, is_deployed: bool) {
        let Some(settings_at) = markers::settings_in(node) else {
            return;
        };
        let is_read = if node.text().is_some() {
            self.visit_text(node, is_deployed)
        } else if let Some(kind) = Kind::of(node) {
            self.take_manifest(node, kind) && is_deployed
        } else {
            self.visit_children(node, is_deployed);
            // Otherwise the settings lie further down, where each was either read or noted.
            !node.fields().iter().any(|field| field.at == *settings_at)
        };
        if !is_read {
            self.first_unread.get_or_insert_with(|| settings_at.clone());
        }
    }

    /// False unless the text is YAML that holds the settings.
    fn visit_text(&mut self, node: &Node, is_deployed: bool) -> bool {
        let mut documents = node.embedded();
        documents.retain(|document| document.text().is_none());
        if documents
            .iter()
            .any(|document| markers::settings_in(document).is_some())
        {
            for document in &documents {
                self.visit(document, is_deployed);
            }
            return true;
        }
        let provenance = Provenance {
            is_rendered: true,
            ..Provenance::default()
        };
        for mut manifest in literal::manifests(&node.at.file, node.text().unwrap_or("")) {
            node.adopt(&mut manifest);
            self.reading.add(&manifest, &provenance);
        }
        false
    }

    /// False if some setting in it is unknown.
    fn take_manifest(&mut self, node: &Node, kind: Kind) -> bool {
        // A set's actions are its own, and are filled when it is expanded.
        let manifest = if kind == Kind::ApplicationSet {
            node.clone()
        } else {
            node.with_placeholders_unknown()
        };
        self.reading.add(&manifest, &Provenance::default());
        placeholders::first(&manifest).is_none()
    }

    /// False unless the field is a list of one of Argo's own charts, and each entry in it is accounted for.
    fn take_entries(&mut self, field: &Field) -> bool {
        let entries = argo::entries(field);
        let is_read = |entry: &argo::Entry<'_>| self.reading.read_values.contains(&entry.body.at);
        let unread: Vec<_> = entries
            .iter()
            .filter(|entry| !is_read(entry) && markers::settings_in(entry.body).is_some())
            .collect();
        if entries.is_empty() || !unread.iter().all(|entry| entry.stands_alone()) {
            return false;
        }
        for entry in unread {
            self.visit(&entry.manifest(), true);
        }
        true
    }

    fn visit_children(&mut self, node: &Node, is_deployed: bool) {
        for item in node.items() {
            self.visit(item, is_deployed);
        }
        for field in node.fields() {
            let key = field.key.as_str();
            let passes_through =
                key.starts_with("extra") || ["resources", "manifests"].contains(&key);
            if !self.take_entries(field) {
                self.visit(&field.value, is_deployed || passes_through);
            }
        }
    }
}
