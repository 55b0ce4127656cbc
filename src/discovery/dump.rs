//! Reads what `kubectl get applications,pods -A` prints, keeping only names and images.

use anyhow::{Result, anyhow, bail, ensure};
use serde::Deserialize;

use crate::model::{self, Cluster, LiveApplication, Pod};
use crate::text::wording::{code, shorten};
use crate::text::yaml::{self, Node};

/// The kubelet's reasons for a container that is merely not started yet.
const STARTING: [&str; 2] = ["ContainerCreating", "PodInitializing"];
const ADVICE: &str = "Pass the whole output of `kubectl get applications,pods -A -o json`.";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    kind: Option<String>,
    metadata: Option<Metadata>,
    spec: Option<Spec>,
    status: Option<Status>,
    items: Option<Vec<Object>>,
}

#[derive(Default, Deserialize)]
struct Metadata {
    name: Option<String>,
    namespace: Option<String>,
    labels: Option<Marks>,
    annotations: Option<Marks>,
}

#[derive(Deserialize)]
struct Marks {
    #[serde(rename = "app.kubernetes.io/instance")]
    instance: Option<String>,
    #[serde(rename = "argocd.argoproj.io/tracking-id")]
    tracking_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    containers: Option<Vec<Container>>,
    init_containers: Option<Vec<Container>>,
}

#[derive(Deserialize)]
struct Container {
    name: Option<String>,
    image: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    phase: Option<String>,
    summary: Option<Summary>,
    operation_state: Option<Operation>,
    container_statuses: Option<Vec<ContainerStatus>>,
    init_container_statuses: Option<Vec<ContainerStatus>>,
}

#[derive(Deserialize)]
struct Operation {
    message: Option<String>,
}

#[derive(Deserialize)]
struct ContainerStatus {
    name: Option<String>,
    state: Option<ContainerState>,
}

#[derive(Deserialize)]
struct ContainerState {
    waiting: Option<Waiting>,
}

#[derive(Deserialize)]
struct Waiting {
    reason: Option<String>,
}

#[derive(Deserialize)]
struct Summary {
    images: Option<Vec<String>>,
}

pub fn parse(name: &str, text: &str) -> Result<Cluster> {
    let objects = if text.trim_start().starts_with('{') {
        from_json(name, text)?
    } else {
        from_yaml(name, text)?
    };
    // kubectl prints a list's kind after its items.
    let is_whole = !objects.is_empty() && objects.iter().all(|object| object.kind.is_some());
    ensure!(
        is_whole,
        "{name}:{}: the dump is cut short, or has no `kind`. {ADVICE}",
        text.lines().count().max(1)
    );
    let mut in_mixed_lists = objects
        .iter()
        .filter(|object| object.kind.as_deref() == Some("List"))
        .flat_map(|list| list.items.iter().flatten());
    if let Some(position) = in_mixed_lists.position(|item| item.kind.is_none()) {
        bail!(
            "{name}:1: item {} of the list has no `kind`. {ADVICE}",
            position + 1
        );
    }
    let mut cluster = Cluster::default();
    let mut other_kind = None;
    for object in objects {
        add(&mut cluster, object, "", &mut other_kind);
    }
    let has_nothing_of_ours = cluster.applications.is_empty() && cluster.pods.is_empty();
    match other_kind.filter(|_| has_nothing_of_ours) {
        Some(kind) => Err(anyhow!(
            "{name}:1: it holds a {}, and no Application or Pod. {ADVICE}",
            code(kind)
        )),
        None => Ok(cluster),
    }
}

fn from_json(name: &str, text: &str) -> Result<Vec<Object>> {
    let objects = serde_json::Deserializer::from_str(text)
        .into_iter()
        .collect::<Result<_, _>>();
    objects.map_err(|error| {
        let fault = if error.is_eof() {
            "cut short"
        } else {
            "not what kubectl prints"
        };
        anyhow!(
            "{name}:{}: the dump is {fault} ({}). {ADVICE}",
            error.line(),
            code(&error)
        )
    })
}

fn from_yaml(name: &str, text: &str) -> Result<Vec<Object>> {
    let read = |node: &Node| {
        Object::deserialize(node).map_err(|error| {
            anyhow!(
                "{}: the dump is not what kubectl prints ({}). {ADVICE}",
                node.at,
                code(shorten(&error.to_string(), 80))
            )
        })
    };
    let mut items = Vec::new();
    let parsed = yaml::parse_listing(name, text, &mut |item| items.push(read(&item)));
    if let Some(error) = parsed.errors.first() {
        return Err(anyhow!(
            "{}: the dump is cut short or invalid ({}). {ADVICE}",
            error.at,
            code(&error.fault)
        ));
    }
    let mut objects: Vec<Object> = parsed.documents.iter().map(read).collect::<Result<_>>()?;
    if let Some(list) = objects.iter_mut().find(|object| object.items.is_some()) {
        list.items = Some(items.into_iter().collect::<Result<_>>()?);
    }
    Ok(objects)
}

/// The items of a `PodList` do not repeat their kind, which is then `implied`.
fn add(cluster: &mut Cluster, object: Object, implied: &str, other_kind: &mut Option<String>) {
    let Metadata {
        name,
        namespace,
        labels,
        annotations,
    } = object.metadata.unwrap_or_default();
    let (spec, status) = (
        object.spec.unwrap_or_default(),
        object.status.unwrap_or_default(),
    );
    match object.kind.as_deref().unwrap_or(implied) {
        "Application" => cluster.applications.push(LiveApplication {
            name: name.unwrap_or_default(),
            namespace,
            images: status
                .summary
                .and_then(|summary| summary.images)
                .unwrap_or_default(),
            sync_message: status
                .operation_state
                .and_then(|operation| operation.message),
        }),
        "Pod" => {
            let containers = [spec.init_containers, spec.containers]
                .into_iter()
                .flatten()
                .flatten();
            let tracking_id = annotations.and_then(|marks| marks.tracking_id);
            cluster.pods.push(Pod {
                namespace,
                tracked_by: tracking_id
                    .and_then(|id| Some(id.split(':').next()?.replace('/', "_"))),
                instance: labels.and_then(|marks| marks.instance),
                containers: containers
                    .filter_map(|container| {
                        Some(model::Container {
                            failure: status.failure_of(&container),
                            image: container.image?,
                        })
                    })
                    .collect(),
                is_finished: matches!(status.phase.as_deref(), Some("Succeeded" | "Failed")),
            });
        }
        kind => match kind.strip_suffix("List") {
            Some(implied) => object
                .items
                .into_iter()
                .flatten()
                .for_each(|item| add(cluster, item, implied, other_kind)),
            None => *other_kind = Some(kind.to_owned()),
        },
    }
}

impl Status {
    fn failure_of(&self, container: &Container) -> Option<String> {
        let mut all = self
            .container_statuses
            .iter()
            .chain(&self.init_container_statuses)
            .flatten();
        let state = all
            .find(|status| status.name == container.name)?
            .state
            .as_ref()?;
        state
            .waiting
            .as_ref()?
            .reason
            .clone()
            .filter(|reason| !STARTING.contains(&reason.as_str()))
    }
}
