//! The one table of what differs between the controller's releases, and which of them an installation is
//! taken to be.

use crate::go::range::Range;
use crate::go::semver::{Library, Version};
use crate::model::{
    Basis, Behaviour, Controller, Installation, OwnNamespace, Release, SkippedImage, SourceChoice,
};

struct Row {
    release: Release,
    /// The first version of argo-helm's chart to ship it.
    chart: Option<Release>,
    /// What it does otherwise than the row above.
    changes: fn(&mut Behaviour),
}

const fn row(release: Release, chart: Option<Release>, changes: fn(&mut Behaviour)) -> Row {
    Row {
        release,
        chart,
        changes,
    }
}

/// In order of version, not of date: 0.18.0 came after 1.0.2, and 1.0.3 after 1.1.0. So a row may
/// take back what the one above brought.
#[rustfmt::skip]
const RELEASES: &[Row] = &[
    row(Release(0, 12, 0), Some(Release(0, 0, 0)), |it| {
        it.semver = Library::V3_2;
        it.running_tag_must_be_version = true;
        it.prereleases_compete_unasked = true;
        it.reads_schema_1 = true;
        it.defaults_write_back_method = true;
    }),
    row(Release(0, 12, 2), Some(Release(0, 8, 4)), |_| {}),
    row(Release(0, 13, 0), Some(Release(0, 10, 0)), |it| it.knows_new_strategy_names = true),
    row(Release(0, 13, 1), Some(Release(0, 10, 1)), |_| {}),
    row(Release(0, 14, 0), Some(Release(0, 11, 0)), |_| {}),
    row(Release(0, 15, 0), Some(Release(0, 11, 1)), |it| it.matches_any_variant = true),
    row(Release(0, 15, 1), Some(Release(0, 11, 2)), |_| {}),
    row(Release(0, 15, 2), Some(Release(0, 11, 4)), |_| {}),
    row(Release(0, 16, 0), Some(Release(0, 12, 1)), |it| {
        it.semver = Library::V3_3;
        it.edits_node_tree = true;
    }),
    row(Release(0, 17, 0), Some(Release(0, 13, 0)), |it| {
        it.semver = Library::V3_4;
        it.creates_values_file = true;
        it.reads_list_indexes = true;
    }),
    row(Release(0, 18, 0), None, |it| {
        it.keeps_short_image_name = true;
        it.source_choice = SourceChoice::OwnBlock;
        it.keeps_tag_before_digest = true;
        it.helm_values_force_type = true;
    }),
    row(Release(1, 0, 0), Some(Release(1, 0, 0)), |it| {
        it.reads_resources = true;
        it.source_choice = SourceChoice::AnyBlock;
        it.skipped_image = SkippedImage::FailsTheWrite;
        it.writes_overrides_as_values = true;
        it.honours_spec_namespace = true;
        it.force_erases_constraint = true;
        it.keeps_tag_before_digest = false;
        it.helm_values_force_type = false;
    }),
    row(Release(1, 0, 1), Some(Release(1, 0, 1)), |it| {
        it.force_erases_constraint = false;
        it.writes_overrides_as_values = false;
        it.any_target_holds_values = true;
    }),
    row(Release(1, 0, 2), Some(Release(1, 0, 3)), |it| it.keeps_tag_before_digest = true),
    row(Release(1, 0, 3), None, |it| it.honours_spec_namespace = false),
    row(Release(1, 1, 0), Some(Release(1, 1, 0)), |it| {
        it.can_use_annotations = true;
        it.source_choice = SourceChoice::OwnBlockThenAny;
        it.skipped_image = SkippedImage::LosesItsTag;
        it.honours_spec_namespace = true;
        it.helm_values_force_type = true;
        it.yaml_target_forces_type = true;
    }),
    row(Release(1, 1, 1), Some(Release(1, 1, 2)), |it| {
        it.honours_spec_namespace = false;
        it.running_tag_must_be_version = false;
    }),
    row(Release(1, 2, 0), Some(Release(1, 2, 0)), |it| {
        it.watches_own_namespace_only = true;
        it.skipped_image = SkippedImage::PassedOver;
    }),
    row(Release(1, 2, 1), Some(Release(1, 2, 2)), |_| {}),
    row(Release(1, 2, 2), Some(Release(1, 2, 4)), |_| {}),
    row(Release(1, 3, 0), Some(Release(1, 3, 0)), |it| {
        it.prereleases_compete_unasked = false;
        it.reads_schema_1 = false;
        it.defaults_write_back_method = false;
        it.accepts_plugins = true;
        it.reads_dry_source = true;
        it.source_choice = SourceChoice::OwnBlockThenReportedThenAny;
        it.prefers_nested_key = true;
        it.keeps_kustomize_names_apart = true;
        it.confines_pull_secrets = true;
        it.verifies_signatures = true;
        it.has_default_values_keys = true;
        it.copies_only_tracked_parameters = true;
        it.refuses_bare_kustomization = true;
        it.confines_git_secrets = true;
    }),
    // As the development branch stood at de2cfec6. The number is a guess.
    row(NEXT, None, |it| {
        it.inherits_strategy = true;
        it.keeps_library_project = true;
    }),
];

/// The oldest whose selection we model.
pub const OLDEST: Release = Release(0, 12, 0);
pub const NEWEST: Release = Release(1, 3, 0);
const NEXT: Release = Release(1, 4, 0);
pub const LAST_FOR_ANNOTATIONS: Release = Release(0, 18, 0);

pub fn behaviour(release: Release) -> Behaviour {
    let mut behaviour = Behaviour::default();
    for row in RELEASES
        .iter()
        .take_while(|row| row.release <= release.max(OLDEST))
    {
        (row.changes)(&mut behaviour);
    }
    behaviour
}

pub fn controller(release: Release, basis: Basis) -> Controller {
    let predicted_as = match release {
        _ if release < OLDEST => Some(OLDEST),
        Release(major, minor, _) if (major, minor) > (NEXT.0, NEXT.1) => Some(NEXT),
        _ => None,
    };
    Controller {
        release,
        basis,
        behaviour: behaviour(release),
        predicted_as,
    }
}

/// One release for each way of choosing among versions, newest first: the last that does so, or
/// else the last of the 0.x line.
pub fn landmarks() -> Vec<Release> {
    let way = |release: Release| {
        let it = behaviour(release);
        (
            it.semver,
            it.running_tag_must_be_version,
            it.prereleases_compete_unasked,
        )
    };
    let mut releases: Vec<Release> = RELEASES.iter().rev().map(|row| row.release).collect();
    releases.retain(|release| *release <= NEWEST);
    releases.retain(|release| {
        *release <= LAST_FOR_ANNOTATIONS || way(*release) != way(LAST_FOR_ANNOTATIONS)
    });
    releases.dedup_by_key(|release| way(*release));
    releases
}

/// The controller that a version, or the newest in a range, of argo-helm's chart installs. Later
/// charts are taken to ship the newest known controller.
pub fn shipped_by_chart(version: &str) -> Option<Release> {
    let range = Range::parse(version, Library::V3_4)?;
    let chart = if range.is_pin() {
        version.trim_start_matches('=').parse().ok()?
    } else {
        newest_chart_in(&range)?
    };
    let row = RELEASES
        .iter()
        .rfind(|row| row.chart.is_some_and(|first| first <= chart))?;
    Some(row.release)
}

fn newest_chart_in(range: &Range) -> Option<Release> {
    for major in (0..=NEWEST.0).rev() {
        for minor in (0..=14).rev() {
            for patch in (0..=9).rev() {
                let version = Version {
                    major: major.into(),
                    minor: minor.into(),
                    patch: patch.into(),
                    prerelease: String::new(),
                };
                if range.admits(&version) {
                    return Some(Release(major, minor, patch));
                }
            }
        }
    }
    None
}

/// What is stated or detected about the controller that serves an Application.
#[derive(Clone, Debug, Default)]
pub struct KnownInstallation {
    pub controller: Option<Controller>,
    pub platform: Option<String>,
    pub namespace: Option<String>,
    pub own_namespace: OwnNamespace,
}

impl KnownInstallation {
    pub fn or_assume(&self, release: Release) -> Installation {
        let assumed = || controller(release, Basis::Assumed);
        self.with(self.controller.clone().unwrap_or_else(assumed))
    }

    /// The installation that reads ImageUpdater resources, unless a 0.x is stated.
    pub(super) fn for_resources(&self) -> Option<Installation> {
        match &self.controller {
            Some(controller) if controller.behaviour.reads_resources => {
                Some(self.with(controller.clone()))
            }
            Some(controller) if controller.basis == Basis::Stated => None,
            // A detected 0.x may be a leftover or another cluster's, whereas a resource proves that
            // a 1.x is meant.
            _ => Some(self.with(controller(NEWEST, Basis::Assumed))),
        }
    }

    fn with(&self, controller: Controller) -> Installation {
        Installation {
            controller,
            stated_platform: self.platform.clone(),
            stated_namespace: self.namespace.clone(),
            own_namespace: self.own_namespace.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn charts_and_chart_ranges_name_their_controller() {
        for (chart, controller) in [
            ("0.12.3", "0.16.0"),
            ("v1.0.4", "1.0.2"),
            ("0.*", "0.17.0"),
            ("~1.1", "1.1.1"),
            ("*", "1.3.0"),
        ] {
            assert_eq!(
                shipped_by_chart(chart).unwrap().to_string(),
                controller,
                "{chart}"
            );
        }
        assert_eq!(shipped_by_chart("HEAD"), None);
    }

    #[test]
    fn each_way_of_choosing_has_one_landmark() {
        let landmarks: Vec<String> = landmarks().iter().map(Release::to_string).collect();
        assert_eq!(landmarks, ["1.3.0", "1.2.2", "0.18.0", "0.16.0", "0.15.2"]);
    }
}
