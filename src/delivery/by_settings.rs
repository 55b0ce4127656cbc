//! The faults that show without a render.

use crate::model::{
    FileFormat, NoEffectCause, Outcome, Source, Subscription, UnknownCause, WriteFailure,
};
use crate::render::{Context, options};
use crate::repo::repository_name;
use crate::text::{Partial, paths};
use crate::updater::write_checks;

pub fn failure(context: &Context<'_>, subscription: &Subscription) -> Option<WriteFailure> {
    write_checks::failure(subscription).or_else(|| {
        let to = subscription.destination.as_ref()?;
        let may_be_tag =
            context.identity.is_url(&to.url) && !context.identity.is_revision(&to.branch);
        let is_tag = may_be_tag
            && !subscription.write.back.states_branch()
            && context.checkouts.is_tag(&to.branch);
        is_tag.then(|| WriteFailure::NotABranch(to.branch.clone()))
    })
}

/// Whether the write goes to a repository and branch that the Application reads.
pub fn elsewhere(context: &Context<'_>, subscription: &Subscription) -> Option<Outcome> {
    let to = subscription.destination.as_ref()?;
    let (identity, application) = (context.identity, &subscription.application);
    let is_ours = |url: &str| identity.has_remote() && identity.is_url(url);
    let git_sources = || {
        application
            .sources
            .iter()
            .filter(|source| !source.is_packaged())
    };
    let in_repository = |source: &&Source| {
        repository_name(source.url()) == to.repository || is_ours(source.url()) && is_ours(&to.url)
    };
    if !git_sources().all(|source| {
        Partial::from_template(&format!("{}{}", source.url(), source.revision())).is_known()
    }) {
        return Some(Outcome::Unknown(UnknownCause::Templated));
    }
    let read: Vec<&str> = git_sources()
        .filter(in_repository)
        .map(|source| source.revision().trim_start_matches("refs/heads/"))
        .collect();
    let Some(first) = read.first() else {
        let idle = match git_sources().next() {
            Some(source) => NoEffectCause::OtherRepository(source.url().to_owned()),
            None => NoEffectCause::NoFolderForOverrides,
        };
        return Some(Outcome::NoEffect(idle));
    };
    let is_default = |branch: &str| ["", "HEAD"].contains(&branch);
    let may_be_default = |branch: &str| is_default(branch) || identity.is_revision(branch);
    let is_written =
        |branch: &&str| *branch == to.branch || is_default(branch) && may_be_default(&to.branch);
    Some(match read.iter().any(is_written) {
        true => return None,
        false if is_default(first) && !is_ours(&to.url) => {
            Outcome::Unknown(UnknownCause::DefaultBranch(to.branch.clone()))
        }
        false if is_default(&to.branch) => return None,
        false => Outcome::NoEffect(NoEffectCause::OtherBranch((*first).to_owned())),
    })
}

/// Whether the file written is one that the source loads.
pub fn unread_file(subscription: &Subscription) -> Option<NoEffectCause> {
    let (to, application) = (
        subscription.destination.as_ref()?,
        &subscription.application,
    );
    let source = application.written_source(subscription.source_type)?;
    let folder = paths::join("", source.path().unwrap_or(""))?;
    match to.format {
        FileFormat::Override if source.is_packaged() => Some(NoEffectCause::NoFolderForOverrides),
        FileFormat::Override => {
            let is_read = options::override_files(application, &folder).contains(&to.file);
            (!is_read && subscription.write.back.target().is_some())
                .then_some(NoEffectCause::FileNotRead)
        }
        FileFormat::Values => (!application
            .sources
            .iter()
            .any(|source| may_load(source, &to.file)))
        .then_some(NoEffectCause::FileNotRead),
        FileFormat::Kustomization => None,
    }
}

fn may_load(source: &Source, file: &str) -> bool {
    let folder = source.path().and_then(|path| paths::join("", path));
    let names_it = |written: &str| {
        let path = match written
            .strip_prefix('$')
            .and_then(|rest| rest.split_once('/'))
        {
            Some((_, path)) => path,
            None => written,
        };
        let start = if path == written {
            folder.as_deref()
        } else {
            Some("")
        };
        let is_pattern =
            path.contains(['*', '?', '[', '$']) || !Partial::from_template(path).is_known();
        is_pattern || start.and_then(|start| paths::join(start, path)).as_deref() == Some(file)
    };
    let is_default = paths::name(file) == "values.yaml"
        && folder
            .as_deref()
            .is_some_and(|folder| paths::is_within(file, folder));
    is_default || source.node.texts_at("helm.valueFiles").any(names_it)
}
