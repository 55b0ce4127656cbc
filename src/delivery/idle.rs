//! Why a write that changed nothing changed nothing.

use super::by_settings;
use super::renders::Deployed;
use crate::model::{FileFormat, NoEffectCause, SourceType, Subscription};
use crate::repo::Tree;
use crate::text::paths;
use crate::updater::current;

pub fn cause(subscription: &Subscription, kind: SourceType, before: &Deployed) -> NoEffectCause {
    let unread = by_settings::unread_file(subscription).or_else(|| {
        let file = &subscription.destination.as_ref()?.file;
        before
            .inputs
            .iter()
            .all(|(_, input)| input != file)
            .then_some(NoEffectCause::FileNotRead)
    });
    let otherwise = if kind == SourceType::Helm {
        NoEffectCause::KeyNotRead
    } else {
        NoEffectCause::ImageNotMatched
    };
    unread
        .or_else(|| outranked(subscription, &before.inputs))
        .unwrap_or(otherwise)
}

/// `inputs` come strongest first. The Application's own options rank below its override files.
pub fn outranked(subscription: &Subscription, inputs: &[(Tree, String)]) -> Option<NoEffectCause> {
    let to = subscription.destination.as_ref();
    let is_override = |file: &str| paths::name(file).starts_with(".argocd-source");
    let stronger = inputs
        .iter()
        .take_while(|(_, file)| to.map_or(is_override(file), |to| to.file != *file));
    let key = subscription.write.keys.tag_parameter();
    let in_file = |(tree, file): &(Tree, String)| {
        let document = tree.document(file)?;
        if is_override(file) {
            // Its list replaces the Application's, whatever the list holds.
            let list = document
                .field("helm.parameters")
                .or(document.field("kustomize.images"))
                .filter(|_| to.is_none());
            return current::in_overrides(subscription, &document)
                .map(|set| set.at)
                .or(list.map(|list| list.at.clone()));
        }
        let in_values = current::value_at(&document, key).map(|node| node.at.clone());
        in_values.or_else(|| Some(current::in_kustomization(subscription, &document)?.at))
    };
    let in_source = || {
        let source = subscription
            .application
            .written_source(subscription.source_type)?;
        let inline = || Some(current::value_at(&source.inline_values()?, key)?.at.clone());
        let mut parameters = source.node.items_at("helm.parameters").iter();
        let parameter = parameters.find(|parameter| parameter.text_at("name") == Some(key));
        parameter
            .map(|parameter| parameter.at.clone())
            .or_else(inline)
            .filter(|_| to.is_some_and(|to| to.format == FileFormat::Values))
    };
    stronger
        .into_iter()
        .find_map(in_file)
        .or_else(in_source)
        .map(NoEffectCause::Outranked)
}
