//! Renders Applications. Equal work is done once a run, whichever revision or Application asks.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::output::{Output, Place};
use crate::model::{Application, RenderFailure, SourceType, UnknownCause};
use crate::render::Context;
use crate::render::source::{self, Prepared};
use crate::repo::Tree;
use crate::text::{Partial, hash};

type Rendered = Result<Arc<Output>, RenderFailure>;

#[derive(Default)]
pub struct Renders(Mutex<HashMap<u64, Arc<OnceLock<Rendered>>>>);

/// All that Argo CD would deploy for one Application, as far as that can be rendered.
#[derive(Default)]
pub struct Deployed {
    outputs: Vec<Arc<Output>>,
    /// The type of each source that was rendered, by its place in the Application.
    pub kinds: HashMap<usize, SourceType>,
    /// Why a source gave nothing.
    pub failures: Vec<RenderFailure>,
    pub omission: Option<RenderFailure>,
    /// The files that can set an image, the strongest first.
    pub inputs: Vec<(Tree, String)>,
}

impl Renders {
    pub fn deployed(&self, context: &Context<'_>, application: &Application) -> Deployed {
        let mut deployed = Deployed::default();
        for (position, one) in application.sources.iter().enumerate() {
            let Some(prepared) = source::prepare(context, application, one) else {
                continue;
            };
            match prepared.map(|prepared| (self.render(&prepared), prepared)) {
                Ok((Ok(output), prepared)) => {
                    deployed.outputs.push(output);
                    deployed.kinds.insert(position, prepared.kind);
                    deployed.omission = deployed.omission.or(prepared.omission);
                    deployed.inputs.extend(prepared.inputs);
                }
                // What was left out is the likelier cause.
                Ok((Err(failure @ RenderFailure::Failed { .. }), prepared)) => {
                    deployed.failures.push(prepared.omission.unwrap_or(failure))
                }
                Ok((Err(failure), _)) | Err(failure) => deployed.failures.push(failure),
            }
        }
        deployed
    }

    fn render(&self, prepared: &Prepared) -> Rendered {
        let key = hash::fingerprint(&prepared.work);
        let cell = self
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key)
            .or_default()
            .clone();
        cell.get_or_init(|| Ok(Arc::new(Output::of(&prepared.work.objects()?))))
            .clone()
    }
}

impl Deployed {
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.outputs.iter().flat_map(|output| &output.places)
    }

    pub fn containers(&self) -> impl Iterator<Item = &Place> {
        self.places().filter(|place| place.is_container())
    }

    /// Why there may be more than is here.
    pub fn doubt(&self) -> Option<UnknownCause> {
        Some(UnknownCause::Render(
            self.failures.first().or(self.omission.as_ref())?.clone(),
        ))
    }

    /// Why Pods may run that no template here shows.
    pub fn hidden_pods(&self) -> Option<UnknownCause> {
        let operated = self
            .outputs
            .iter()
            .find_map(|output| output.operated.clone());
        let has_placeholder = self
            .containers()
            .any(|container| !Partial::from_template(&container.text).is_known());
        self.doubt()
            .or(operated.map(UnknownCause::Operator))
            .or(has_placeholder.then_some(UnknownCause::Templated))
    }
}
