//! One run of `helm template`. It mirrors `helmTemplate` in Argo CD v3.5.1's
//! reposerver/repository/repository.go.

use super::super::job::Job;
use super::chart::{CHART_FILE, Chart, address_of};
use super::stage::{Extent, Staging, absent_helpers, chart_files};
use super::values::{ValuesFile, parameter_argument, values_files};
use crate::model::{Application, RenderFailure, Source};
use crate::render::confinement::Confinement;
use crate::render::context::Context;
use crate::repo::Tree;
use crate::text::hash;

#[rustfmt::skip]
const KINDS: [(&str, &[&str]); 14] = [
    ("v1", &["ConfigMap", "Namespace", "PersistentVolumeClaim", "Pod", "Secret", "Service", "ServiceAccount"]),
    ("apps/v1", &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"]),
    ("batch/v1", &["CronJob", "Job"]),
    ("autoscaling/v1", &["HorizontalPodAutoscaler"]),
    ("autoscaling/v2", &["HorizontalPodAutoscaler"]),
    ("policy/v1", &["PodDisruptionBudget"]),
    ("networking.k8s.io/v1", &["Ingress", "IngressClass", "NetworkPolicy"]),
    ("rbac.authorization.k8s.io/v1", &["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"]),
    ("apiextensions.k8s.io/v1", &["CustomResourceDefinition"]),
    ("admissionregistration.k8s.io/v1", &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"]),
    ("scheduling.k8s.io/v1", &["PriorityClass"]),
    ("storage.k8s.io/v1", &["StorageClass"]),
    ("argoproj.io/v1alpha1", &["Application", "ApplicationSet", "AppProject"]),
    ("argocd-image-updater.argoproj.io/v1alpha1", &["ImageUpdater"]),
];

/// A chart with everything that it is rendered with.
#[derive(Debug)]
pub struct Release {
    /// The one that holds the chart.
    pub tree: Tree,
    pub chart: Chart,
    /// The dependencies that are not here may be downloaded.
    pub fetches_dependencies: bool,
    name: String,
    namespace: Option<String>,
    /// The weakest first.
    pub values: Vec<ValuesFile>,
    parameters: Vec<String>,
    /// Each with the key that it sets.
    file_parameters: Vec<(String, ValuesFile)>,
    source: Source,
    /// Those of the chart's own files that Helm reads.
    files: Vec<String>,
}

impl Release {
    /// `source` has its override files applied.
    pub fn of(
        context: &Context<'_>,
        tree: &Tree,
        chart: Chart,
        application: &Application,
        source: &Source,
    ) -> Self {
        let site = (Some(tree), Some(chart.folder.as_str()));
        let file_parameters = source
            .node
            .items_at("helm.fileParameters")
            .iter()
            .filter_map(|parameter| {
                let file = ValuesFile::named(
                    context,
                    application,
                    source,
                    parameter.text_at("path")?,
                    site,
                );
                Some((parameter.text_at("name")?.to_owned(), file))
            });
        let parameters = source.node.items_at("helm.parameters").iter();
        let option = |path: &str| source.node.text_at(path).filter(|text| !text.is_empty());
        Self {
            name: option("helm.releaseName")
                .unwrap_or(application.name.as_str())
                .to_owned(),
            namespace: option("helm.namespace")
                .or(application.destination_namespace())
                .map(str::to_owned),
            values: values_files(context, application, source, site.0, site.1),
            parameters: parameters
                .filter_map(|parameter| parameter_argument(parameter, application, source))
                .collect(),
            file_parameters: file_parameters.collect(),
            source: source.clone(),
            files: chart_files(tree, &chart),
            fetches_dependencies: context.allows_remote
                || !chart.absent.is_empty()
                    && chart
                        .absent
                        .iter()
                        .map(address_of)
                        .all(|address| address.contains("://") && context.may_fetch(&address)),
            tree: tree.clone(),
            chart,
        }
    }

    /// All that it reads in the chart's tree, besides the source's values files.
    pub fn files(&self) -> impl Iterator<Item = String> {
        let parameters = self
            .file_parameters
            .iter()
            .filter_map(|(_, file)| file.path.clone());
        self.files
            .iter()
            .cloned()
            .chain([self.chart.path("values.yaml")])
            .chain(parameters)
    }

    /// The chart's own values and then the source's files, the weakest first.
    pub fn all_values_files(&self) -> Vec<String> {
        let present = self
            .values
            .iter()
            .filter(|file| file.tree.is_ok() && !file.is_missing());
        std::iter::once(self.chart.path("values.yaml"))
            .chain(present.filter_map(|file| file.path.clone()))
            .collect()
    }

    pub fn job(&self, extent: Extent<'_>) -> Result<Job, RenderFailure> {
        let mut job = Job::new("helm", self.fetches_dependencies);
        let staging = Staging {
            tree: &self.tree,
            files: &self.files,
            extent,
            allows_remote: self.fetches_dependencies,
            keeps_schemas: !self.source.node.is_true("helm.skipSchemaValidation")
                && Confinement::of("helm") == Confinement::Full,
        };
        staging.add_chart(&self.chart, "chart", &mut job)?;
        if self.fetches_dependencies && !self.chart.absent.is_empty() {
            job.preparation = Some(["dependency", "update", "chart"].map(String::from).into());
        } else if matches!(extent, Extent::Only(_)) {
            job.put(
                "chart/templates/_absent-helpers.tpl",
                absent_helpers(&self.tree, &self.chart),
            );
        }
        let templates = job
            .files
            .iter()
            .filter(|(path, _)| path.contains("/templates/"));
        job.subject = hash::fingerprint(templates.collect::<Vec<_>>());
        job.arguments = self.arguments();
        self.add_values(&mut job)?;
        Ok(job)
    }

    fn add_values(&self, job: &mut Job) -> Result<(), RenderFailure> {
        let ignores_missing = self.source.node.is_true("helm.ignoreMissingValueFiles");
        let files = self
            .values
            .iter()
            .filter(|file| !(ignores_missing && file.is_missing()));
        let inline = self
            .source
            .inline_values()
            .map(|values| Ok(values.to_json().to_string().into()));
        for (index, content) in files.map(ValuesFile::content).chain(inline).enumerate() {
            job.put(&format!("values-{index}.yaml"), content?);
            job.arguments.push(format!("--values=values-{index}.yaml"));
        }
        job.arguments.extend(self.parameters.iter().cloned());
        for (index, (key, file)) in self.file_parameters.iter().enumerate() {
            // Helm would take what follows for another key, with a file or a URL of its own.
            if key.contains([',', '=']) {
                return Err(RenderFailure::Unsupported(
                    "a file parameter with `,` or `=` in its name",
                ));
            }
            job.put(&format!("file-{index}"), file.content()?);
            job.arguments.push(format!("--set-file={key}=file-{index}"));
        }
        Ok(())
    }

    fn arguments(&self) -> Vec<String> {
        let name = Some(self.name.as_str()).filter(|name| is_helm_name(name));
        let namespace = self.namespace.as_deref().filter(|name| is_helm_name(name));
        let mut arguments = vec![
            "template".to_owned(),
            name.unwrap_or("release").to_owned(),
            "chart".to_owned(),
            "--skip-tests".to_owned(),
            format!("--namespace={}", namespace.unwrap_or("argocd")),
            format!("--api-versions={}", api_versions()),
        ];
        let options = &self.source.node;
        arguments.extend(
            options
                .texts_at("helm.apiVersions")
                .map(|version| format!("--api-versions={version}")),
        );
        arguments.extend(
            options
                .known_at("helm.kubeVersion")
                .map(|version| format!("--kube-version={version}")),
        );
        arguments
    }

    /// The repository file behind a path that Helm prints after `# Source:`.
    pub fn template_file(&self, printed: &str) -> String {
        let file = self.chart.source_of(printed);
        if self.tree.is_file(&file) {
            file
        } else {
            self.chart.path(CHART_FILE)
        }
    }
}

/// Helm refuses any other name, and one that starts with a dash would be taken for a flag.
fn is_helm_name(name: &str) -> bool {
    name.len() <= 53
        && name.starts_with(char::is_alphanumeric)
        && name
            .chars()
            .all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '.'))
}

/// What `.Capabilities.APIVersions.Has` is true of.
///
/// Argo CD v3.5.1 passes every group, version and kind of the cluster (controller/state.go and
/// util/helm/cmd.go). These are the ones that any cluster with the controller has.
fn api_versions() -> String {
    let mut all = Vec::new();
    for (version, kinds) in KINDS {
        all.push(version.to_owned());
        all.extend(kinds.iter().map(|kind| format!("{version}/{kind}")));
    }
    all.join(",")
}
