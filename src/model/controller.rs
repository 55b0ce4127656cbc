//! The installation of Image Updater that serves an Application.

use std::fmt;
use std::str::FromStr;

use crate::go::semver::Library;
use crate::text::Location;
use crate::text::wording::code;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(pub u32, pub u32, pub u32);

/// What one release does, wherever releases differ. `updater/releases.rs` has the table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Behaviour {
    /// It takes its settings from ImageUpdater resources, and not from annotations.
    pub reads_resources: bool,
    /// A resource's reference may set `useAnnotations`.
    pub can_use_annotations: bool,
    /// It knows the strategies `newest-build` and `alphabetical`, and not only `latest` and `name`.
    pub knows_new_strategy_names: bool,
    /// It leaves `library/` in the names of other registries' images than Docker Hub's.
    pub keeps_library_project: bool,
    /// The CRD fills no strategy or `forceUpdate` into a settings block, so both are inherited.
    pub inherits_strategy: bool,
    /// The release of Masterminds/semver that it links.
    pub semver: Library,
    /// A wanted `os/arch` also accepts `os/arch/variant`.
    pub matches_any_variant: bool,
    /// `image:tag@sha256:…` in a list keeps its tag as the constraint.
    pub keeps_tag_before_digest: bool,
    /// `forceUpdate` drops the image's constraint.
    pub force_erases_constraint: bool,
    /// Under semver, a running tag that is no version stops all updates.
    pub running_tag_must_be_version: bool,
    /// Under semver with no constraint, prereleases are candidates.
    pub prereleases_compete_unasked: bool,
    /// It can date an image with a schema 1 manifest.
    pub reads_schema_1: bool,
    /// A resource's `spec.namespace` says where its Applications are.
    pub honours_spec_namespace: bool,
    /// It sees only the resources in its own namespace, unless it is told of others.
    pub watches_own_namespace_only: bool,
    /// The CRD fills `method: argocd` into each `writeBackConfig`.
    pub defaults_write_back_method: bool,
    /// A `helmvalues` target makes the Application a Helm one, whatever Argo CD reports.
    pub helm_values_force_type: bool,
    /// So does any git target that ends in `.yaml` or `.yml`, and is no override file.
    pub yaml_target_forces_type: bool,
    /// Which of several sources is written.
    pub source_choice: SourceChoice,
    /// It updates Applications that a plugin renders.
    pub accepts_plugins: bool,
    /// It looks at the dry source of an Application under `sourceHydrator`.
    pub reads_dry_source: bool,
    /// A pull secret must be in the Application's namespace.
    pub confines_pull_secrets: bool,
    /// It reads `imagesVerification`.
    pub verifies_signatures: bool,
    /// It edits a values file as a tree of nodes. Earlier releases each do it their own way, as
    /// they do several sources, and neither is modelled.
    pub edits_node_tree: bool,
    /// It puts an override file's format into a `helmvalues` target.
    pub writes_overrides_as_values: bool,
    /// For a Helm Application, a target without a prefix is a values file.
    pub any_target_holds_values: bool,
    /// A values file that is missing or empty is no failure.
    pub creates_values_file: bool,
    /// A key may hold `[0]`.
    pub reads_list_indexes: bool,
    /// A name that the values file holds without its registry is written without it.
    pub keeps_short_image_name: bool,
    /// A values target needs no `helm.image-name` or `helm.image-tag`.
    pub has_default_values_keys: bool,
    /// Where a values file has both `a.b` and `a: {b}`, the nested key is written.
    pub prefers_nested_key: bool,
    /// What a write to a values file does about a listed image that is not live.
    pub skipped_image: SkippedImage,
    /// An override file gets only the tracked images' parameters, and not all of the source's.
    pub copies_only_tracked_parameters: bool,
    /// Kustomize entries for one image under different names do not replace each other.
    pub keeps_kustomize_names_apart: bool,
    /// A target that names a kustomization file without the prefix is refused, not overwritten.
    pub refuses_bare_kustomization: bool,
    /// A git secret must be in the Application's namespace, and may be named without it.
    pub confines_git_secrets: bool,
}

/// Mirrors `getApplicationSource` in pkg/argocd/argocd.go. Each falls back to the first source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SourceChoice {
    /// The first with a `helm` or `kustomize` block.
    #[default]
    AnyBlock,
    /// The first with a block of the Application's type.
    OwnBlock,
    OwnBlockThenAny,
    /// Between those two, the first that Argo CD reports to be of that type.
    OwnBlockThenReportedThenAny,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SkippedImage {
    #[default]
    PassedOver,
    FailsTheWrite,
    /// Its tag is overwritten with its constraint, or with nothing.
    LosesItsTag,
}

/// The release to predict for, and how we came by it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Controller {
    pub release: Release,
    pub basis: Basis,
    pub behaviour: Behaviour,
    /// The release that stands in for one outside the span that we know.
    pub predicted_as: Option<Release>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    Stated,
    Detected(Location),
    Assumed,
}

#[derive(Clone, Debug)]
pub struct Installation {
    pub controller: Controller,
    pub stated_platform: Option<String>,
    pub stated_namespace: Option<String>,
    pub own_namespace: OwnNamespace,
}

/// The namespace that the repository installs the controller in, wherever nothing tells it of another.
#[derive(Clone, Debug, Default)]
pub struct OwnNamespace {
    /// It takes this for Argo CD's.
    pub taken_for_argo_cds: Option<String>,
    /// From 1.2.0, it sees only the ImageUpdaters in this one.
    pub only_watched: Option<String>,
}

impl Installation {
    pub fn platform(&self) -> &str {
        self.stated_platform.as_deref().unwrap_or("linux/amd64")
    }

    /// The namespace that a 1.x controller wrongly takes for Argo CD's.
    pub fn mistaken_namespace(&self) -> Option<&str> {
        let own = self
            .own_namespace
            .taken_for_argo_cds
            .as_deref()
            .filter(|_| {
                self.controller.behaviour.reads_resources && self.controller.basis != Basis::Assumed
            });
        own.filter(|own| *own != self.namespace() && *own != "default")
    }

    pub fn namespace(&self) -> &str {
        self.stated_namespace.as_deref().unwrap_or("argocd")
    }
}

impl Basis {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Stated => "stated",
            Self::Detected(_) => "detected",
            Self::Assumed => "assumed",
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{} is not a controller version; write it like `0.16.0`", code(.0))]
pub struct InvalidRelease(String);

impl FromStr for Release {
    type Err = InvalidRelease;

    fn from_str(text: &str) -> Result<Self, InvalidRelease> {
        let numbers = text.trim().trim_start_matches('v').split('.');
        let parts: Result<Vec<u32>, _> = numbers.map(str::parse).collect();
        match parts.as_deref() {
            Ok(&[major, minor]) => Ok(Self(major, minor, 0)),
            Ok(&[major, minor, patch]) => Ok(Self(major, minor, patch)),
            _ => Err(InvalidRelease(text.to_owned())),
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

impl fmt::Display for Controller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.basis {
            Basis::Detected(at) => write!(f, "{} (detected in {})", self.release, code(at)),
            basis => write!(f, "{} ({})", self.release, basis.name()),
        }
    }
}
