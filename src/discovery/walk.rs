//! The one walk: each Application and set is expanded, and what comes out is queued, until nothing is new.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::guesses::Guesses;
use super::reading::Reading;
use super::scan::{File, Survey};
use super::sources::{self, Visit};
use super::{
    argo_charts, left_out, nested, passed_over, placeholders, sets, standalone, terraform,
};
use crate::model::manifest::{Kind, Manifest};
use crate::model::{Gap, PassedOver, Provenance, Unresolved};
use crate::render::Deployment;
use crate::text::yaml::{Field, Node};
use crate::updater::annotations::{IMAGE_LIST, short_key};
use crate::updater::image_list::MOST_ENTRIES;
use crate::updater::reverter::heals_itself;

/// Every Application and ImageUpdater, from whichever source, and what could not be expanded.
#[derive(Default)]
pub struct Walk {
    /// Each once. An Application comes with what it deploys.
    pub manifests: Vec<(Manifest, Option<Arc<Deployment>>)>,
    /// All else that was read. It holds no manifests.
    pub rest: Reading,
    /// The places in `manifests`, by file and name.
    positions: HashMap<(Arc<str>, Option<String>), Vec<usize>>,
    /// The folders of this tree that an Application deploys.
    reached: HashSet<String>,
}

/// Where a walk should not have started, as only its end shows.
#[derive(Default)]
struct FalseStarts {
    /// Guessed charts and overlays that an Application deploys after all.
    folders: BTreeSet<String>,
    /// Plain files that a parent leaves out, or that an overlay changes.
    files: HashSet<Arc<str>>,
}

pub fn walk(survey: &Survey<'_>) -> Walk {
    let mut walk = Walk::default();
    let scope = &survey.revision.scope;
    // Piped manifests are the rendered form of the repository, so reading both would count
    // everything twice.
    if scope.is_piped_only() {
        let files = || scope.piped.iter().filter_map(|name| survey.files.get(name));
        walk.expand(survey, read_each(files(), standalone::read));
        walk.rest.leftovers.clear();
        return walk;
    }

    let guesses = Guesses::find(survey);
    let passed_over = passed_over::find(survey);
    let is_plain =
        |file: &&File| !guesses.accounts_for(&file.path) && !passed_over.contains_key(&file.path);
    let plain: Vec<&File> = survey.files.all().filter(is_plain).collect();
    let false_starts = walk.start(survey, &plain, &guesses, &FalseStarts::default());
    if !false_starts.folders.is_empty() || !false_starts.files.is_empty() {
        walk = Walk::default();
        walk.start(survey, &plain, &guesses, &false_starts);
    }

    let deployments = walk
        .manifests
        .iter()
        .filter_map(|(manifest, deployment)| Some((manifest, deployment.as_deref()?)));
    let deployed = left_out::deployed_files(deployments.clone().map(|(_, deployment)| deployment));
    let excluded = left_out::excluded(survey, deployments.clone(), &deployed);
    walk.rest.problems.extend(left_out::not_applied(
        survey,
        deployments,
        &deployed,
        &plain,
        &excluded,
    ));
    let unused = excluded
        .into_iter()
        .map(|file| (file, PassedOver::ExcludedByParent))
        .chain(passed_over);
    for (file, why) in unused.filter(|(file, _)| !deployed.contains(file)) {
        if walk.rest.accounted_for.insert(file.clone()) && survey.files.settings_at(&file).is_some()
        {
            walk.rest.pass_over(&file, why);
        }
    }
    walk.read_stray_settings(survey, &guesses);
    walk
}

fn read_each<'a>(
    files: impl Iterator<Item = &'a File>,
    read: impl Fn(&File, &mut Reading),
) -> Reading {
    let mut reading = Reading::default();
    files.for_each(|file| read(file, &mut reading));
    reading
}

impl Walk {
    /// From what the files state outright; only then from the charts and overlays that nothing reached.
    fn start(
        &mut self,
        survey: &Survey<'_>,
        plain: &[&File],
        guesses: &Guesses,
        known: &FalseStarts,
    ) -> FalseStarts {
        let files = plain
            .iter()
            .copied()
            .filter(|file| !known.files.contains(&file.path));
        let mut stated = read_each(files, |file, reading| match terraform::module(file) {
            Some(module) => reading.absorb(module),
            None => standalone::read_manifests(file, &Provenance::default(), reading),
        });
        argo_charts::read(survey, &mut stated);
        self.expand(survey, stated);

        let unreached =
            |folder: &&str| !self.reached.contains(*folder) && !known.folders.contains(*folder);
        let guessed: Vec<&str> = guesses.folders().filter(unreached).collect();
        let readings: Vec<Reading> = guessed
            .par_iter()
            .map(|folder| guesses.read(survey, folder))
            .collect();
        self.expand(survey, readings.into_iter().collect());
        self.start_in_circles(survey, guesses, &known.folders);

        let deployments = self
            .manifests
            .iter()
            .filter_map(|(manifest, deployment)| Some((manifest, deployment.as_deref()?)));
        let deployed =
            left_out::deployed_files(deployments.clone().map(|(_, deployment)| deployment));
        let mut files = left_out::excluded(survey, deployments.clone(), &deployed);
        files.extend(left_out::in_overlays(
            deployments.map(|(_, deployment)| deployment),
            plain,
        ));
        let folders = guessed.into_iter().filter(|folder| {
            self.reached.contains(*folder) && guesses.may_hold_manifests(survey, folder)
        });
        FalseStarts {
            folders: folders.map(str::to_owned).collect(),
            files,
        }
    }

    /// A folder that only what comes out of it deploys starts from the Application that does so.
    fn start_in_circles(
        &mut self,
        survey: &Survey<'_>,
        guesses: &Guesses,
        folders: &BTreeSet<String>,
    ) {
        let unreached = folders
            .iter()
            .filter(|folder| !self.reached.contains(*folder));
        let mut readings: Vec<(&String, Reading)> = unreached
            .map(|folder| (folder, guesses.read(survey, folder)))
            .collect();
        for (folder, reading) in &mut readings {
            let manifests = reading.manifests.extract_if(.., |manifest| {
                sources::names_folder(survey, manifest, folder)
            });
            self.expand(
                survey,
                Reading {
                    manifests: manifests.collect(),
                    ..Reading::default()
                },
            );
        }
        for (folder, reading) in readings {
            if !self.reached.contains(folder) {
                self.expand(survey, reading);
            }
        }
    }

    /// The settings that no manifest so far accounts for.
    fn read_stray_settings(&mut self, survey: &Survey<'_>, guesses: &Guesses) {
        let is_stray = |file: &&File| {
            !self.rest.accounted_for.contains(&file.path) && !guesses.is_template(&file.path)
        };
        let mut strays = Reading {
            read_values: self.rest.read_values.clone(),
            ..Reading::default()
        };
        survey
            .files
            .all()
            .filter(is_stray)
            .for_each(|file| standalone::read_rest(file, &mut strays));
        loop {
            for leftover in std::mem::take(&mut self.rest.leftovers) {
                nested::read(&leftover, &mut strays);
            }
            self.expand(survey, strays);
            if self.rest.leftovers.is_empty() {
                return;
            }
            strays = Reading {
                read_values: self.rest.read_values.clone(),
                ..Reading::default()
            };
        }
    }

    fn expand(&mut self, survey: &Survey<'_>, reading: Reading) {
        let mut next = self.manifests.len();
        self.admit(reading);
        while next < self.manifests.len() {
            let waiting = &self.manifests[next..];
            let visits: Vec<Visit> = waiting
                .par_iter()
                .map(|(manifest, _)| visit(survey, manifest))
                .collect();
            for Visit {
                deployment,
                folders,
                reading,
            } in visits
            {
                self.manifests[next].1 = deployment.map(Arc::new);
                self.reached.extend(folders);
                self.admit(reading);
                next += 1;
            }
        }
    }

    fn admit(&mut self, mut reading: Reading) {
        for mut manifest in std::mem::take(&mut reading.manifests) {
            if let Some(refusal) = too_many_images(&manifest) {
                self.rest.unresolved.push(refusal);
                continue;
            }
            // A set marks its own Applications, since it knows which actions it leaves on purpose.
            if manifest.kind != Kind::ApplicationSet && !manifest.provenance.is_from_set() {
                self.rest
                    .unresolved
                    .extend(placeholders::mark(&mut manifest, &|_| false));
            }
            self.add(manifest);
        }
        self.rest.absorb(reading);
    }

    /// Several parents can deploy the very same manifest. Plain copies stay apart, since each needs
    /// its own repair.
    fn add(&mut self, manifest: Manifest) {
        let at = manifest
            .node
            .field("spec")
            .map_or(&manifest.node.at, |spec| &spec.at);
        let namesakes = self
            .positions
            .entry((at.file.clone(), manifest.name().map(str::to_owned)))
            .or_default();
        let Some(twin) = namesakes
            .iter()
            .find(|position| are_twins(&self.manifests[**position].0, &manifest))
        else {
            namesakes.push(self.manifests.len());
            return self.manifests.push((manifest, None));
        };
        let known = &mut self.manifests[*twin].0.provenance;
        let Provenance {
            mut inputs, parent, ..
        } = manifest.provenance;
        inputs.retain(|input| !known.inputs.contains(input));
        known.inputs.extend(inputs);
        if known.parent.is_none()
            || parent.as_deref().is_some_and(heals_itself) && !known.is_from_set()
        {
            known.parent = parent;
        }
    }
}

fn are_twins(a: &Manifest, b: &Manifest) -> bool {
    let is_same_text = !a.provenance.is_rendered
        && !b.provenance.is_rendered
        && a.node.at == b.node.at
        && a.node.bytes == b.node.bytes;
    is_same_text || a.node.to_json() == b.node.to_json()
}

fn visit(survey: &Survey<'_>, manifest: &Manifest) -> Visit {
    match manifest.kind {
        Kind::Application => sources::visit(survey, manifest),
        Kind::ApplicationSet => Visit {
            reading: sets::expand(survey, manifest),
            ..Visit::default()
        },
        Kind::ImageUpdater => Visit::default(),
    }
}

fn too_many_images(Manifest { node, .. }: &Manifest) -> Option<Unresolved> {
    let is_too_long = |field: &&Field| {
        let listed = field
            .value
            .text()
            .filter(|_| short_key(field) == Some(IMAGE_LIST));
        listed.is_some_and(|list| list.split(',').count() > MOST_ENTRIES)
            || field.key == "images" && field.value.items().len() > MOST_ENTRIES
    };
    let in_references = node
        .items_at("spec.applicationRefs")
        .iter()
        .flat_map(Node::fields);
    let list = node
        .fields_at("metadata.annotations")
        .iter()
        .chain(in_references)
        .find(is_too_long)?;
    Some(Unresolved::new(
        &list.at,
        Gap::TooManyImages {
            limit: MOST_ENTRIES,
        },
    ))
}
