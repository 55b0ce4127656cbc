//! Which source the controller writes, as what type, and to which file of which repository.

use crate::model::{
    Application, Behaviour, Destination, FileFormat, Installation, Source, SourceChoice,
    SourceType, Target, WriteBack,
};
use crate::render::options::is_override_file;
use crate::repo::repository_name;
use crate::text::paths;

pub struct WriteSite {
    pub source_type: Option<SourceType>,
    pub source_position: usize,
    /// `None` for the other method, where the source is not here to say, and for a target above
    /// the root. A kustomization is given its usual name.
    pub destination: Option<Destination>,
}

/// `types` holds the type that Argo CD reports for each source, where that can be told.
pub fn locate(
    application: &Application,
    back: &WriteBack,
    installation: &Installation,
    types: &[Option<SourceType>],
) -> WriteSite {
    let behaviour = installation.controller.behaviour;
    let reported = reported_type(application, types, behaviour);
    let source_type = forced_type(back, behaviour).or(reported);
    let source_position = chosen_source(application, source_type, types, behaviour);
    // 1.x finds the folder before it has read the target: `newWBCFromSettings` in v1.3.0's argocd.go.
    let for_folder = if behaviour.reads_resources {
        chosen_source(application, reported, types, behaviour)
    } else {
        source_position
    };
    let destination = || {
        let folder = application.sources.get(for_folder)?.path().unwrap_or("");
        let (format, file) = file(application, back, folder, source_type, installation);
        Some(in_repository(
            application,
            back,
            application.sources.get(source_position)?,
            file?,
            format,
        ))
    };
    WriteSite {
        source_type,
        source_position,
        destination: back.is_git().then(destination).flatten(),
    }
}

/// Mirrors `getApplicationSourceType` in Image Updater v1.3.0's pkg/argocd/argocd.go.
fn reported_type(
    application: &Application,
    types: &[Option<SourceType>],
    behaviour: Behaviour,
) -> Option<SourceType> {
    if application.is_hydrated() {
        let declared = application.sources.first()?.declared_types().next();
        return declared
            .filter(|_| behaviour.reads_dry_source)
            .or(Some(SourceType::Directory));
    }
    SourceType::leading(types.iter().copied())
}

/// A write-back target overrides the type that Argo CD reports.
fn forced_type(back: &WriteBack, behaviour: Behaviour) -> Option<SourceType> {
    let is_values_file = |file: &str| {
        ["yaml", "yml"].contains(&paths::extension(file).as_str()) && !is_override_file(file)
    };
    match back.target() {
        _ if behaviour.reads_resources && !back.is_git() => None,
        Target::Kustomization { .. } => Some(SourceType::Kustomize),
        Target::HelmValues { .. } if behaviour.helm_values_force_type => Some(SourceType::Helm),
        Target::File(file) if behaviour.yaml_target_forces_type && is_values_file(file) => {
            Some(SourceType::Helm)
        }
        _ => None,
    }
}

fn chosen_source(
    application: &Application,
    kind: Option<SourceType>,
    types: &[Option<SourceType>],
    behaviour: Behaviour,
) -> usize {
    let sources = || application.sources.iter();
    let any_block = sources().position(|source| {
        source.has_block(SourceType::Helm) || source.has_block(SourceType::Kustomize)
    });
    let own_block = kind.and_then(|kind| sources().position(|source| source.has_block(kind)));
    let reported = types
        .iter()
        .position(|reported| kind.is_some() && *reported == kind);
    let chosen = match behaviour.source_choice {
        SourceChoice::AnyBlock => any_block,
        SourceChoice::OwnBlock => own_block,
        SourceChoice::OwnBlockThenAny => own_block.or(any_block),
        SourceChoice::OwnBlockThenReportedThenAny => own_block.or(reported).or(any_block),
    };
    chosen.unwrap_or(0)
}

fn file(
    application: &Application,
    back: &WriteBack,
    folder: &str,
    kind: Option<SourceType>,
    installation: &Installation,
) -> (FileFormat, Option<String>) {
    let behaviour = installation.controller.behaviour;
    match back.target() {
        Target::OverrideFile => (
            FileFormat::Override,
            paths::join(
                folder,
                &format!(
                    ".argocd-source-{}.yaml",
                    name_for_override(application, installation)
                ),
            ),
        ),
        Target::Kustomization { folder: below } => (
            FileFormat::Kustomization,
            paths::join(folder, below).map(|folder| paths::child(&folder, "kustomization.yaml")),
        ),
        Target::HelmValues { file } if behaviour.writes_overrides_as_values => {
            (FileFormat::Override, paths::join(folder, file))
        }
        Target::HelmValues { file } => (FileFormat::Values, paths::join(folder, file)),
        Target::File(file) => {
            let holds_values = behaviour.any_target_holds_values
                && kind == Some(SourceType::Helm)
                && !is_override_file(file);
            (
                if holds_values {
                    FileFormat::Values
                } else {
                    FileFormat::Override
                },
                paths::join("", file),
            )
        }
    }
}

/// `parseDefaultTarget`, in Image Updater v1.3.0's pkg/argocd/update.go, puts the namespace in front of
/// an Application that is outside the one which the controller takes for Argo CD's.
fn name_for_override(application: &Application, installation: &Installation) -> String {
    match application.namespace.as_deref() {
        Some(namespace)
            if namespace == installation.namespace()
                && installation.mistaken_namespace().is_some() =>
        {
            format!("{namespace}_{}", application.name)
        }
        _ => application.instance_name(),
    }
}

/// The source whose revision is the branch to push, where `git-branch` names none. It mirrors
/// `getWriteBackBranch` in Image Updater v1.3.0's pkg/argocd/git.go.
pub fn branch_giver<'a>(
    application: &'a Application,
    back: &WriteBack,
    written: &'a Source,
) -> &'a Source {
    let mut sources = application.sources.iter();
    sources
        .find(|source| back.repository() == Some(source.url()))
        .unwrap_or(written)
}

fn in_repository(
    application: &Application,
    back: &WriteBack,
    source: &Source,
    file: String,
    format: FileFormat,
) -> Destination {
    let url = back.repository().unwrap_or(source.url());
    let written = back.branch().unwrap_or("");
    let (stated, other_branch) = written.split_once(':').unwrap_or((written, ""));
    let branch = if stated.is_empty() {
        branch_giver(application, back, source).revision()
    } else {
        stated
    };
    Destination {
        url: url.to_owned(),
        repository: repository_name(url),
        branch: if branch == "HEAD" {
            ""
        } else {
            branch.trim_start_matches("refs/heads/")
        }
        .to_owned(),
        file,
        format,
        awaits_merge: !other_branch.is_empty() || back.pull_request.is_some(),
    }
}
