//! From the manifests found to subscriptions, each with its controller, policy and current tag.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::controller::{Choice, Installations};
use super::result::{Discovery, Served};
use super::scan::Survey;
use super::walk::Walk;
use super::{controller_checks, secrets};
use crate::config::Config;
use crate::model::manifest::Kind;
use crate::model::{
    Application, ApplicationId, Basis, Blocker, Certainty, Controller, Current, Destination,
    FileFormat, Gap, Image, Installation, OwnNamespace, ProblemKind, Selector, SourceType,
    Subscription, SubscriptionId, WriteBack,
};
use crate::render::kustomize::kustomization_in;
use crate::render::layers::Layer;
use crate::render::options::is_override_file;
use crate::render::{ArgoCd, Context, Deployment};
use crate::repo::Identity;
use crate::text::paths;
use crate::updater::current::Tracked;
use crate::updater::write::WriteSite;
use crate::updater::{self, Entry, KnownInstallation, Resource, declared, releases, reverter};

/// The objects by which other tools update images: a group, a kind, and what to call them.
const OTHER_TOOLS: [(&str, &str, &str); 2] = [
    (
        "image.toolkit.fluxcd.io",
        "ImagePolicy",
        "Flux's ImagePolicies",
    ),
    ("kargo.akuity.io", "Warehouse", "Kargo's Warehouses"),
];

struct Subscriber<'a> {
    survey: &'a Survey<'a>,
    installations: Installations,
    deployments: HashMap<ApplicationId, Arc<Deployment>>,
}

pub fn subscribe(survey: &Survey<'_>, walk: Walk, argo_cd: Arc<ArgoCd>) -> Discovery {
    let installations = Installations::gather(survey, &walk);
    let (mut applications, mut resources, mut deployments) =
        (Vec::new(), Vec::new(), HashMap::new());
    let read = walk
        .manifests
        .into_par_iter()
        .map(|(manifest, deployment)| {
            let application =
                deployment.map(|deployment| (argo_cd.application(&manifest), deployment));
            (manifest, application)
        });
    for (manifest, application) in read.collect::<Vec<_>>() {
        if let Some((application, deployment)) = application {
            // In the walk's order, whichever thread was first.
            let application = Arc::new(Application {
                id: ApplicationId::fresh(),
                ..application
            });
            deployments.insert(application.id, deployment);
            applications.push(application);
        } else if manifest.kind == Kind::ImageUpdater {
            resources.push(Resource::read(&manifest.node, manifest.provenance));
        }
    }
    let subscriber = Subscriber {
        survey,
        installations,
        deployments,
    };

    let resolution = updater::resolve(&applications, &resources, &|application| {
        subscriber.known(application)
    });
    let served = |application: &Arc<Application>| Served {
        judged: subscriber.known(application).controller,
        installed: subscriber.installed(application),
    };
    let controllers: HashMap<_, _> = applications
        .par_iter()
        .map(|application| (application.id, served(application)))
        .collect();
    let as_installed = controllers.values().any(Served::disagrees).then(|| {
        let prefer_installed = |application: &Application| {
            let known = subscriber.known(application);
            KnownInstallation {
                controller: subscriber.installed(application).or(known.controller),
                ..known
            }
        };
        subscriber
            .subscriptions(updater::resolve(&applications, &resources, &prefer_installed).entries)
    });

    let rest = walk.rest;
    let passed_over = rest
        .passed_over
        .into_iter()
        .map(|(why, files)| Gap::PassedOver {
            why,
            files: files.into_iter().collect(),
        });
    let unnamed = (!rest.unnamed.is_empty()).then_some(Gap::NamesUnknown(rest.unnamed));
    let hidden_scopes = survey
        .config
        .flag_hides_scopes()
        .then_some(Gap::FlagHidesScopes);
    let mut discovery = Discovery {
        problems: [rest.problems, resolution.problems].concat(),
        unresolved: [
            survey.files.unreadable.clone(),
            rest.unresolved,
            resolution.unresolved,
        ]
        .concat(),
        notes: passed_over
            .chain(unnamed)
            .chain(other_tools(survey))
            .chain(hidden_scopes)
            .collect(),
        subscriptions: subscriber.subscriptions(resolution.entries),
        applications,
        deployments: subscriber.deployments,
        argo_cd,
        as_installed,
        controllers,
        ..Discovery::default()
    };
    let installations = &subscriber.installations;
    discovery.notes.extend(controller_checks::notes(
        installations,
        &discovery,
        resolution.refusing_releases,
    ));
    discovery
        .problems
        .extend(controller_checks::problems(installations, &discovery));
    discovery
        .problems
        .extend(secrets::made_elsewhere(survey, installations, &discovery));
    let is_whole_story = installations.exist() && discovery.unresolved.is_empty();
    for problem in &mut discovery.problems {
        if let ProblemKind::SettingsIgnored { is_certain, .. } = &mut problem.kind {
            *is_certain = is_whole_story;
        }
    }
    discovery
}

fn other_tools(survey: &Survey<'_>) -> impl Iterator<Item = Gap> {
    OTHER_TOOLS
        .into_iter()
        .filter_map(|(group, kind, objects)| {
            let files = survey.files.all().filter(|file| {
                file.text.contains(group)
                    && file
                        .objects()
                        .any(|object| object.text_at("kind") == Some(kind))
            });
            let files: Vec<String> = files.map(|file| file.path.to_string()).collect();
            (!files.is_empty()).then_some(Gap::OtherTool { objects, files })
        })
}

pub fn stated_installation(config: &Config, application: &Application) -> KnownInstallation {
    let release = config.controller_version(application);
    KnownInstallation {
        controller: release.map(|release| releases::controller(release, Basis::Stated)),
        platform: config.platform(application),
        namespace: config.file.controller_namespace.clone(),
        own_namespace: OwnNamespace::default(),
    }
}

impl Subscriber<'_> {
    fn installed(&self, application: &Application) -> Option<Controller> {
        match self.installations.serving(application) {
            Choice::One(controller) => Some(controller),
            Choice::None | Choice::Unclear(_) => None,
        }
    }

    fn known(&self, application: &Application) -> KnownInstallation {
        let stated = stated_installation(self.survey.config, application);
        let controller = match self
            .survey
            .revision
            .pinned_controllers
            .get(&application.name)
        {
            Some(pinned) => pinned.clone(),
            None => stated.controller.or_else(|| self.installed(application)),
        };
        let own_namespace = if stated.namespace.is_some() {
            OwnNamespace::default()
        } else {
            self.installations.own_namespace()
        };
        KnownInstallation {
            controller,
            own_namespace,
            ..stated
        }
    }

    /// In file order.
    fn subscriptions(&self, mut entries: Vec<Entry>) -> Vec<Subscription> {
        entries.sort_by_cached_key(|entry| (entry.listing.at.file.clone(), entry.listing.at.line));
        let ids: Vec<SubscriptionId> = entries.iter().map(|_| SubscriptionId::fresh()).collect();
        entries
            .into_par_iter()
            .zip(ids)
            .map(|(entry, id)| self.subscription(entry, id))
            .collect()
    }

    fn subscription(&self, entry: Entry, id: SubscriptionId) -> Subscription {
        let Survey {
            context, config, ..
        } = self.survey;
        let (application, image) = (&entry.application, &entry.listing.image);
        let deployment = self
            .deployments
            .get(&application.id)
            .cloned()
            .unwrap_or_default();
        let site = write_site(
            context,
            application,
            &deployment,
            &entry.write.back,
            &entry.installation,
        );
        let tracked = Tracked {
            image,
            keys: &entry.write.keys,
        };
        let status = application.manifest.get("status.summary.images");
        let current = match status {
            Some(images) => tracked.in_status(images),
            None => written_current(context, tracked, &deployment, &site),
        };

        let selector = Selector::compile(image, &entry.settings, &entry.installation);
        let setups = self.installations.setups_for(application);
        let filters = setups
            .iter()
            .filter(|_| !entry.installation.controller.behaviour.reads_resources);
        let not_selected = filters
            .into_iter()
            .find_map(|setup| setup.excluding_filter(application))
            .cloned()
            .map(Blocker::NotSelected);
        let obstacle = entry
            .is_rejected
            .then_some(Blocker::RejectedResource)
            .or(not_selected);
        let files = Subscription::files_of(
            application,
            &entry.listing,
            &entry.settings,
            &entry.declaration,
        );
        Subscription {
            id,
            obstacle: obstacle.or_else(|| {
                declared::obstacle(
                    &entry,
                    site.source_type,
                    status.is_some() && current.is_none(),
                )
            }),
            sort_mode: setups
                .iter()
                .find_map(|setup| setup.sort_mode(image))
                .filter(|_| selector.strategy.reads_builds()),
            reverter: reverter::of(
                application,
                application.sources.get(site.source_position),
                site.source_type,
            ),
            policy: config.policy(application),
            is_settings_only: config.is_settings_only(image, files),
            is_foreign: is_foreign(context.identity, image),
            source_type: site.source_type,
            source_position: site.source_position,
            destination: site.destination,
            current,

            selector,
            application: entry.application,
            listing: entry.listing,
            settings: entry.settings,
            write: entry.write,
            declaration: entry.declaration,
            installation: entry.installation,
        }
    }
}

/// Where the controller writes, with the name that a kustomization there really has.
pub fn write_site(
    context: &Context<'_>,
    application: &Application,
    deployment: &Deployment,
    back: &WriteBack,
    installation: &Installation,
) -> WriteSite {
    // Without a remote, a folder of that name may be another repository's.
    let is_sure =
        |kind: &SourceType| *kind != SourceType::Directory || context.identity.has_remote();
    let types = deployment
        .sources
        .iter()
        .enumerate()
        .map(|(position, source)| {
            let declared = source.source.declared_types().next();
            application
                .live_source_type(position)
                .or(declared)
                .or(source.kind.filter(is_sure))
        });
    let mut site =
        updater::write::locate(application, back, installation, &types.collect::<Vec<_>>());
    if let Some(to) = site
        .destination
        .as_mut()
        .filter(|to| to.format == FileFormat::Kustomization)
        && let Ok(tree) = context.tree_at(&to.url, &to.branch)
        && let Some(existing) = kustomization_in(&tree, paths::parent(&to.file))
    {
        to.file = existing;
    }
    site
}

/// What the layers set, which is the same with or without a renderer.
fn written_current(
    context: &Context<'_>,
    tracked: Tracked<'_>,
    deployment: &Deployment,
    site: &WriteSite,
) -> Option<Current> {
    let source = deployment.sources.get(site.source_position)?;
    let written_here = site
        .destination
        .as_ref()
        .and_then(|to| Some((to, context.tree_at(&to.url, &to.branch).ok()?)));
    // Where the source cannot be followed, it is taken to read the file that is written.
    let in_unfollowed_file = || {
        let (Destination { file, format, .. }, tree) = written_here
            .as_ref()
            .filter(|_| source.has_unnamed_inputs)?;
        tracked.in_layers(&Layer::of_file(*format, &tree.document(file).ok()??))
    };
    let current = tracked
        .in_layers(&source.layers)
        .or_else(in_unfollowed_file)?;
    let is_stated =
        current.at.file == source.source.node.at.file || is_override_file(&current.at.file);
    let is_in_written_file = written_here
        .as_ref()
        .is_some_and(|(to, _)| *to.file == *current.at.file);
    let certainty = match written_here {
        // A chart's default key may be any image's.
        Some(_)
            if is_stated
                || is_in_written_file
                || tracked.keys.names_helm_parameters()
                || site.source_type == Some(SourceType::Kustomize) =>
        {
            Certainty::InGit
        }
        None if is_stated => Certainty::Declared,
        _ => Certainty::Initial,
    };
    Some(Current {
        certainty,
        ..current
    })
}

fn is_foreign(identity: &Identity, image: &Image) -> bool {
    const PUBLIC: [&str; 7] = [
        "ghcr.io",
        "docker.io",
        "quay.io",
        "registry.k8s.io",
        "public.ecr.aws",
        "lscr.io",
        "mcr.microsoft.com",
    ];
    let Some(package) = image
        .package()
        .filter(|package| PUBLIC.contains(&package.host.as_str()))
    else {
        return false;
    };
    let account = package.path.split('/').next().unwrap_or("");
    account == "library" || identity.is_owner(account) == Some(false)
}
