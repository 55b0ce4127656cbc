//! Where the controller is told to write an update.

use super::settings::Setting;
use crate::text::{Located, Location, Partial, partial};

#[derive(Clone, Debug, Default)]
pub struct WriteTarget {
    pub back: WriteBack,
    pub keys: WriteKeys,
}

/// The method, and for git the place. An Application's images share it.
#[derive(Clone, Debug, Default)]
pub struct WriteBack {
    pub method: Option<Located>,
    pub target: Option<Located>,
    pub repository: Option<Located>,
    pub branch: Option<Located>,
    /// The providers under `pullRequest`, where the write is to be proposed and not pushed.
    pub pull_request: Option<Located<usize>>,
}

/// What `write-back-target` says. A path counts from the source's folder, or with a leading `/`
/// from the root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target<'a> {
    /// The Application's own `.argocd-source-NAME.yaml`.
    OverrideFile,
    Kustomization {
        folder: &'a str,
    },
    HelmValues {
        file: &'a str,
    },
    /// It always counts from the root.
    File(&'a str),
}

impl<'a> Target<'a> {
    /// Mirrors `parseKustomizeBase` and `parseTarget` in Image Updater v1.3.0's pkg/argocd/update.go,
    /// which skip whichever character follows the prefix.
    fn parse(written: &'a str) -> Self {
        let after_separator = |rest: &'a str| rest.get(1..).unwrap_or("");
        match (
            written.strip_prefix("kustomization"),
            written.strip_prefix("helmvalues"),
        ) {
            (Some(rest), _) if after_separator(rest) == "/" => Self::OverrideFile,
            (Some(rest), _) => Self::Kustomization {
                folder: after_separator(rest),
            },
            (_, Some("")) => Self::HelmValues {
                file: "values.yaml",
            },
            (_, Some(rest)) => Self::HelmValues {
                file: after_separator(rest),
            },
            _ => Self::File(written),
        }
    }
}

/// The file that a git write-back edits.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Destination {
    pub url: String,
    /// Equal for all URLs of one repository.
    pub repository: String,
    /// Empty for the default branch.
    pub branch: String,
    pub file: String,
    pub format: FileFormat,
    /// It is pushed to another branch, which is to be merged into `branch`.
    pub awaits_merge: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FileFormat {
    /// That of `.argocd-source.yaml`.
    Override,
    Values,
    Kustomization,
}

/// The Helm parameters, or the Kustomize image, that receive one image's update.
#[derive(Clone, Debug, Default)]
pub struct WriteKeys {
    pub helm_name: Option<Located>,
    pub helm_tag: Option<Located>,
    pub helm_spec: Option<Located>,
    pub kustomize_name: Option<Located>,
    /// Where a target for a plugin is stated.
    pub plugin: Option<Location>,
}

impl WriteTarget {
    pub fn get(&self, setting: Setting) -> Option<&Located> {
        match setting {
            Setting::HelmName => self.keys.helm_name.as_ref(),
            Setting::HelmTag => self.keys.helm_tag.as_ref(),
            Setting::HelmSpec => self.keys.helm_spec.as_ref(),
            Setting::KustomizeName => self.keys.kustomize_name.as_ref(),
            Setting::Method => self.back.method.as_ref(),
            Setting::Target => self.back.target.as_ref(),
            Setting::Repository => self.back.repository.as_ref(),
            Setting::Branch => self.back.branch.as_ref(),
            Setting::Strategy | Setting::AllowTags | Setting::IgnoreTags => None,
        }
    }

    pub fn set(&mut self, setting: Setting, value: Located) {
        let place = match setting {
            Setting::HelmName => &mut self.keys.helm_name,
            Setting::HelmTag => {
                self.keys.helm_spec = None;
                &mut self.keys.helm_tag
            }
            Setting::HelmSpec => &mut self.keys.helm_spec,
            Setting::KustomizeName => &mut self.keys.kustomize_name,
            Setting::Method => &mut self.back.method,
            Setting::Target => &mut self.back.target,
            Setting::Repository => &mut self.back.repository,
            Setting::Branch => &mut self.back.branch,
            Setting::Strategy | Setting::AllowTags | Setting::IgnoreTags => return,
        };
        *place = Some(value);
    }

    pub fn is_known(&self) -> bool {
        // The controller fills in the actions of the branch that it pushes to.
        let [method, target, repository, branch] = self.back.values();
        let base_branch = branch.and_then(|branch| branch.split(':').next());
        let texts = [method, target, repository, base_branch]
            .into_iter()
            .chain(self.keys.values());
        texts
            .flatten()
            .all(|text| Partial::from_template(text).is_known())
    }
}

impl Destination {
    pub fn branch_or_usual(&self) -> &str {
        if self.branch.is_empty() {
            "main"
        } else {
            &self.branch
        }
    }
}

fn text(setting: &Option<Located>) -> Option<&str> {
    setting.as_ref().map(|setting| setting.value.as_str())
}

impl WriteBack {
    pub fn over(self, inherited: &Self) -> Self {
        let inherited = inherited.clone();
        Self {
            method: self.method.or(inherited.method),
            target: self.target.or(inherited.target),
            repository: self.repository.or(inherited.repository),
            branch: self.branch.or(inherited.branch),
            pull_request: self.pull_request.or(inherited.pull_request),
        }
    }

    /// The method without its credentials.
    fn method_name(&self) -> &str {
        let method = text(&self.method).unwrap_or("").trim();
        method.split_once(':').map_or(method, |(name, _)| name)
    }

    pub fn is_git(&self) -> bool {
        self.method_name() == "git"
    }

    pub fn is_cluster(&self) -> bool {
        text(&self.method).is_none_or(|method| method.trim() == "argocd")
    }

    /// The method, if the controller has none of that name.
    pub fn invalid_method(&self) -> Option<&Located> {
        let is_known = partial::is_known(self.method_name());
        self.method
            .as_ref()
            .filter(|_| is_known && !self.is_git() && !self.is_cluster())
    }

    /// The settings without their places.
    pub fn values(&self) -> [Option<&str>; 4] {
        [&self.method, &self.target, &self.repository, &self.branch].map(text)
    }

    /// Whether it names the branch to start from, which is otherwise the source's revision.
    pub fn states_branch(&self) -> bool {
        self.branch().is_some_and(|branch| !branch.starts_with(':'))
    }

    pub fn target(&self) -> Target<'_> {
        text(&self.target).map_or(Target::OverrideFile, Target::parse)
    }

    pub fn repository(&self) -> Option<&str> {
        text(&self.repository)
    }

    pub fn branch(&self) -> Option<&str> {
        text(&self.branch).map(str::trim)
    }
}

impl WriteKeys {
    /// The Helm parameter that receives the tag, alone or in a full reference.
    pub fn tag_parameter(&self) -> &str {
        text(&self.helm_spec)
            .or(text(&self.helm_tag))
            .unwrap_or("image.tag")
    }

    pub fn name_parameter(&self) -> &str {
        text(&self.helm_name).unwrap_or("image.name")
    }

    pub fn kustomize_name(&self) -> Option<&str> {
        text(&self.kustomize_name)
    }

    /// Before 1.3, a values target has no default keys.
    pub fn suffice_for_values(&self) -> bool {
        self.helm_spec.is_some() || self.helm_name.is_some() && self.helm_tag.is_some()
    }

    pub fn names_helm_parameters(&self) -> bool {
        self.helm_name.is_some() || self.helm_tag.is_some() || self.helm_spec.is_some()
    }

    /// The keys without their places.
    pub fn values(&self) -> [Option<&str>; 4] {
        [
            &self.helm_name,
            &self.helm_tag,
            &self.helm_spec,
            &self.kustomize_name,
        ]
        .map(text)
    }
}

/// What receives an image's update. Two updates that share one undo each other.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    HelmParameter(String),
    Image(String),
}
