use std::cmp::Reverse;
use std::sync::Arc;

use super::super::setup::nearly_matches;
use super::reference::Reference;
use crate::model::{
    Application, DeclaringResource, ProblemKind, Provenance, SettingProblem, WriteBack, labels,
};
use crate::text::yaml::Node;
use crate::text::{Located, paths};

#[derive(Debug)]
pub struct Resource {
    pub about: Arc<DeclaringResource>,
    pub(super) spec: Node,
    /// In the order in which the controller tries them.
    pub(in crate::updater) references: Vec<Reference>,
    pub(super) image_count: usize,
}

impl Resource {
    pub fn read(manifest: &Node, mut provenance: Provenance) -> Self {
        let spec = manifest.get("spec").cloned().unwrap_or_default();
        let mut references: Vec<_> = spec
            .items_at("applicationRefs")
            .iter()
            .map(Reference::read)
            .collect();
        references.sort_by_key(|reference| Reverse(reference.specificity()));
        provenance.is_incomplete |= spec.all_fields().any(|field| field.key.is_wholly_unknown());
        let about = DeclaringResource {
            name: manifest
                .text_at("metadata.name")
                .unwrap_or("(unnamed)")
                .to_owned(),
            namespace: Application::namespace_of(manifest),
            at: manifest
                .field("metadata.name")
                .map_or(&manifest.at, |name| &name.at)
                .clone(),
            provenance,
        };
        let image_count = references
            .iter()
            .map(|reference| reference.images().len())
            .sum();
        Self {
            about: Arc::new(about),
            spec,
            references,
            image_count,
        }
    }

    /// A namespace that is not written down is set on deployment, and may be any.
    pub fn can_see(&self, application: &Application, honours_spec_namespace: bool) -> bool {
        let stated = self
            .spec
            .known_at("namespace")
            .filter(|_| honours_spec_namespace);
        match (
            stated.or(self.about.namespace.as_deref()),
            &application.namespace,
        ) {
            (Some(searched), Some(own)) => searched == own,
            _ => true,
        }
    }

    /// For a reference that matches nothing: the Application that it was likely meant for, among those
    /// that no resource claims.
    pub(in crate::updater) fn near_miss(
        &self,
        reference: &Reference,
        unclaimed: &[&Application],
    ) -> Option<SettingProblem> {
        let pattern = reference.pattern.value.known()?;
        let is_visible = |application: &Application| {
            application.name.is_known() && self.can_see(application, true)
        };
        let candidates = unclaimed
            .iter()
            .filter(|application| application.name.is_known());
        let (application, at, selector) = candidates.into_iter().find_map(|application| {
            let selector = reference.node.field("labelSelectors");
            if reference.matches_name(application)
                && !is_visible(application)
                && reference.exact_name().is_some()
            {
                Some((
                    application,
                    &reference.pattern.at,
                    format!("{pattern} in {}", self.about.namespace.as_deref()?),
                ))
            } else if !is_visible(application) {
                None
            } else if reference.matches_name(application) {
                let selector = selector?;
                let is_meant = reference.exact_name().is_some()
                    || labels::nearly_selects(&selector.value, &application.labels);
                is_meant.then(|| (application, &selector.at, "labelSelectors".to_owned()))
            } else {
                (nearly_matches(pattern, application.name.as_str())
                    || self.is_renamed_beside(application, pattern))
                .then(|| (application, &reference.pattern.at, pattern.to_owned()))
            }
        })?;
        let kind = ProblemKind::NotSelected {
            selector,
            near: application.name.to_string(),
        };
        Some(SettingProblem::new(&self.as_application(), at, kind))
    }

    /// An overlay's `namePrefix` or `nameSuffix` renames the Application, and leaves the pattern behind.
    fn is_renamed_beside(&self, application: &Application, pattern: &str) -> bool {
        let (own, its) = (&self.about.provenance, &application.provenance);
        let parts = application
            .name
            .as_str()
            .split_once(pattern.trim_end_matches('*'));
        let kustomization = own.inputs.first().filter(|file| {
            paths::name(file)
                .to_lowercase()
                .starts_with("kustomization")
        });
        parts.is_some()
            && its.is_rendered
            && kustomization.is_some()
            && kustomization == its.inputs.first()
    }

    /// Stands for the resource where a finding or a scope needs an Application.
    pub fn as_application(&self) -> Application {
        let name = match self.references.as_slice() {
            [only] if !only.pattern.value.is_empty() => only.pattern.value.clone(),
            _ => self.about.name.as_str().into(),
        };
        Application {
            namespace: self.about.namespace.clone(),
            provenance: self.about.provenance.clone(),
            ..Application::named(name, &self.about.at)
        }
    }

    /// Stands for the Applications that a reference matches outside the repository.
    pub(in crate::updater) fn absent_application(&self, reference: &Reference) -> Application {
        Application {
            id: reference.id,
            namespace: self.about.namespace.clone(),
            labels: labels::read(reference.node.fields_at("labelSelectors.matchLabels")),
            ..Application::named(reference.pattern.value.clone(), &reference.pattern.at)
        }
    }
}

/// `level` is the spec or one of its references.
pub fn write_back(level: &Node) -> WriteBack {
    let git = |key: &str| level.located(&format!("writeBackConfig.gitConfig.{key}"));
    WriteBack {
        method: level.located("writeBackConfig.method"),
        target: git("writeBackTarget"),
        repository: git("repository"),
        branch: git("branch"),
        pull_request: level
            .field("writeBackConfig.gitConfig.pullRequest")
            .map(|block| {
                let providers = block
                    .value
                    .fields()
                    .iter()
                    .filter(|field| field.value.is_map());
                Located::new(providers.count(), &block.at)
            }),
    }
}
