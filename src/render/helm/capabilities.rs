//! What `.Capabilities.APIVersions.Has` is true of.
//!
//! Argo CD v3.5.1 passes every group, version and kind of the cluster (controller/state.go and
//! util/helm/cmd.go). These are the ones that any cluster with the controller has.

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

/// As `--api-versions` takes them.
pub fn api_versions() -> String {
    let mut all = Vec::new();
    for (version, kinds) in KINDS {
        all.push(version.to_owned());
        all.extend(kinds.iter().map(|kind| format!("{version}/{kind}")));
    }
    all.join(",")
}
