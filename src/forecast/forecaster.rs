//! Answers many questions at once, reading each package only once.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use itertools::Itertools;
use tokio::runtime::{Builder, Runtime};

use super::predict::Predictor;
use super::question::{ExistingTags, Options, Question};
use super::siblings::Siblings;
use super::{commit, lookup};
use crate::model::image::is_tag;
use crate::model::{
    Current, Deployed, Forecast, Gap, Inventory, Lookup, PackageName, Pick, Purpose, Pushes,
    Strategy, SubscriptionId, Tag,
};
use crate::registry::{LikelyReads, Package, Registry};

const PACKAGES_AT_ONCE: usize = 64;

pub struct Forecaster {
    /// `None` offline.
    pub registry: Option<Registry>,
    pub runtime: Runtime,
    /// Is told how many packages are done, and of how many.
    pub on_progress: Box<dyn Fn(usize, usize)>,
    /// The packages whose versions are to be listed next, so that none is opened twice.
    pub left_open: RefCell<HashMap<PackageName, Package>>,
}

/// All that is asked of one package.
#[derive(Default)]
struct Asked<'a> {
    questions: Vec<&'a Question<'a>>,
    builds: Vec<&'a Deployed>,
    /// Of each of those builds, among all.
    positions: Vec<usize>,
}

impl Forecaster {
    pub fn new(registry: Option<Registry>) -> std::io::Result<Self> {
        let runtime = Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()?;
        Ok(Self {
            registry,
            runtime,
            on_progress: Box::new(|_, _| {}),
            left_open: RefCell::default(),
        })
    }

    /// A forecast for each question, and for each build a lookup, in order.
    pub fn answer(
        &self,
        questions: &[Question<'_>],
        builds: &[&Deployed],
        siblings: &Siblings<'_>,
        options: &Options,
    ) -> (HashMap<SubscriptionId, Forecast>, Vec<Lookup>) {
        let mut forecasts = HashMap::with_capacity(questions.len());
        let mut lookups: Vec<Lookup> = builds
            .iter()
            .map(|deployed| lookup::by_name(deployed, &options.families))
            .collect();
        let mut by_package: BTreeMap<PackageName, Asked<'_>> = BTreeMap::new();
        for question in questions {
            match question.plan(self.registry.is_none()) {
                Ok(package) => by_package
                    .entry(package)
                    .or_default()
                    .questions
                    .push(question),
                Err(pick) => drop(forecasts.insert(question.subscription.id, (*pick).into())),
            }
        }
        for (position, deployed) in builds
            .iter()
            .enumerate()
            .filter(|(_, deployed)| !deployed.is_settings_only)
        {
            if let Some(package) = deployed.image.package() {
                let asked = by_package.entry(package).or_default();
                asked.builds.push(deployed);
                asked.positions.push(position);
            }
        }
        let answers = self.for_each_package(&by_package, async |registry, name, asked| {
            let answer = async {
                let package = open(registry, name, asked, options).await?;
                let answers = Box::pin(ask(&package, asked, siblings, options)).await;
                if matches!(options.purpose, Purpose::Keep | Purpose::Report(_)) && name.is_ghcr() {
                    self.left_open.borrow_mut().insert(name.clone(), package);
                }
                answers
            };
            (name.clone(), answer.await)
        });
        for (name, answer) in answers {
            let asked = &by_package[&name];
            let ids = asked
                .questions
                .iter()
                .map(|question| question.subscription.id);
            match answer {
                Ok((answers, found)) => {
                    forecasts.extend(ids.zip(answers));
                    asked
                        .positions
                        .iter()
                        .zip(found)
                        .for_each(|(position, lookup)| lookups[*position] = lookup);
                }
                Err(gap) => {
                    forecasts.extend(ids.map(|id| (id, Pick::Unknown(gap.clone()).into())));
                    asked
                        .positions
                        .iter()
                        .for_each(|position| lookups[*position].gap = Some(gap.clone()));
                }
            }
        }
        // A name tells its branch even where the registry was not asked, or no longer has the tag.
        for Question { subscription, .. } in questions {
            if let (Some(tag), Some(forecast)) = (
                subscription.current_tag(),
                forecasts.get_mut(&subscription.id),
            ) && forecast.current_origin.is_none()
            {
                forecast.current_origin =
                    Inventory::holding(tag, None, &options.families).origin(tag);
            }
        }
        (forecasts, lookups)
    }

    /// Works on many packages at once, and gives the results in any order. Offline there are none.
    pub fn for_each_package<Input, Output>(
        &self,
        packages: &BTreeMap<PackageName, Input>,
        work: impl AsyncFn(&Registry, &PackageName, &Input) -> Output,
    ) -> Vec<Output> {
        let Some(registry) = &self.registry else {
            return Vec::new();
        };
        (self.on_progress)(0, packages.len());
        let results = stream::iter(packages)
            .map(|(name, input)| work(registry, name, input))
            .buffer_unordered(PACKAGES_AT_ONCE);
        let counted = results.enumerate().map(|(earlier, result)| {
            (self.on_progress)(earlier + 1, packages.len());
            result
        });
        let results = self.runtime.block_on(counted.collect());
        registry.finish();
        results
    }
}

/// With any tags that are to be taken as pushed.
async fn open(
    registry: &Registry,
    name: &PackageName,
    Asked { questions, .. }: &Asked<'_>,
    options: &Options,
) -> Result<Package, Gap> {
    let pushed = options
        .pushed
        .iter()
        .filter(|image| image.package().as_ref() == Some(name));
    let likely = LikelyReads {
        tags: &|pushes| likely_winners(questions, pushes, options),
        children: &|child| {
            questions
                .iter()
                .any(|question| question.subscription.selector.wants(&child.platform))
        },
    };
    let mut package = match registry.open(name, &likely).await {
        // With no rivals, a pushed tag wins wherever it competes, so this can hide no danger.
        Err(failure) if failure.may_mean_no_package() && pushed.clone().next().is_some() => {
            Package::empty(name)
        }
        opened => opened.map_err(Gap::Registry)?,
    };
    let platforms = questions
        .iter()
        .flat_map(|question| &question.subscription.selector.platforms);
    package.imagine_push(
        pushed
            .filter_map(|image| Some(image.tag.as_deref()?.into()))
            .collect(),
        options.at.unwrap_or(options.now),
        platforms,
    );
    Ok(package)
}

/// One forecast for each question and one lookup for each build, in order.
async fn ask(
    package: &Package,
    Asked {
        questions, builds, ..
    }: &Asked<'_>,
    siblings: &Siblings<'_>,
    options: &Options,
) -> Result<(Vec<Forecast>, Vec<Lookup>), Gap> {
    let existing = &ExistingTags::at(package, options.at).await?;
    let has_recent =
        |pushes: &Pushes| pushes.is_ordered && pushes.until(options.at).count() >= options.recent;
    let push_times_failure = package.pushes_until(has_recent).await.err();

    // The picks need only the tags' names. What they read then ties more tags to their branches.
    let mut inventory = Inventory::new(existing.tags.clone(), &options.families);
    let predictor = Predictor {
        package,
        inventory: &inventory,
        existing,
        options,
        siblings,
    };
    let drafts = join_all(questions.iter().map(|question| predictor.draft(question))).await;

    lookup::find_digests(package, &inventory, builds).await;
    let pushes = package.pushes();
    inventory.learn_digests(pushes.as_deref(), &package.known_digests());
    if let Some(pushes) = pushes.filter(|pushes| pushes.is_ordered || pushes.is_complete) {
        inventory.learn_recent(&pushes, options.recent, options.at);
    }
    inventory.push_times_failure = push_times_failure.filter(|_| package.name.is_ghcr());
    let inventory = Arc::new(inventory);
    let predictor = Predictor {
        package,
        inventory: &inventory,
        existing,
        options,
        siblings,
    };
    let mut forecasts = join_all(
        drafts
            .into_iter()
            .map(|draft| predictor.finish(draft, inventory.clone())),
    )
    .await;
    let may_ask =
        |deployed: &Deployed| deployed.policy.is_some() || options.purpose != Purpose::Check;
    let lookups = builds.iter().map(|deployed| {
        lookup::look_up(
            package,
            &inventory,
            deployed,
            &options.families,
            may_ask(deployed),
        )
    });
    let mut lookups = join_all(lookups).await;
    if let Some(commit) = &options.asked_commit {
        let currents = questions
            .iter()
            .filter_map(|question| question.subscription.certain_current())
            .chain(builds.iter().map(|deployed| &deployed.current));
        let picks = questions
            .iter()
            .zip(&forecasts)
            .filter_map(|(question, forecast)| {
                forecast.pick.written(question.subscription.strategy())
            });
        let versions = picks
            .chain(currents.map(Current::version))
            .unique()
            .collect();
        let source = forecasts
            .iter()
            .find_map(|forecast| forecast.source.clone())
            .map(|source| source.name);
        let facts = Some(Arc::new(
            Box::pin(commit::inquire(
                package, &inventory, commit, versions, source,
            ))
            .await,
        ));
        forecasts
            .iter_mut()
            .for_each(|forecast| forecast.commit.clone_from(&facts));
        lookups
            .iter_mut()
            .for_each(|lookup| lookup.commit.clone_from(&facts));
    }
    package.save_to_cache();
    Ok((forecasts, lookups))
}

/// Under newest-build, the last push that each filter admits, and the last of all.
fn likely_winners(questions: &[&Question<'_>], pushes: &Pushes, options: &Options) -> Vec<Tag> {
    let newest_first = || {
        pushes
            .until(options.at)
            .flat_map(|push| &push.tags)
            .filter(|tag| is_tag(tag))
    };
    let by_date = questions
        .iter()
        .filter(|question| question.subscription.strategy() == Strategy::NewestBuild)
        // An exhaustive search may find them in the cache, by their digests.
        .filter(|_| !options.is_exhaustive);
    let tags = by_date.flat_map(|Question { subscription, .. }| {
        let current = newest_first().find(|tag| subscription.current_tag() == Some(tag));
        [
            newest_first().find(|tag| subscription.selector.admits(tag)),
            newest_first().next(),
            current,
        ]
    });
    Vec::from_iter(tags.flatten().cloned().collect::<BTreeSet<_>>())
}
