//! The flags of `argocd-image-updater run`, from cmd/run.go at v0.12.2 to v1.3.0. It exits at once on any other.

use crate::model::Release;

#[rustfmt::skip]
const IN_BOTH_LINES: [&str; 23] = [
    "argocd-namespace", "disable-kube-events", "docker-webhook-secret", "dry-run", "enable-webhook", "ghcr-webhook-secret",
    "git-commit-email", "git-commit-message-path", "git-commit-sign-off", "git-commit-signing-key", "git-commit-signing-method",
    "git-commit-user", "harbor-webhook-secret", "interval", "kubeconfig", "logformat", "loglevel", "once", "quay-webhook-secret",
    "registries-conf-path", "warmup-cache", "webhook-port", "webhook-ratelimit-allowed",
];
#[rustfmt::skip]
const BEFORE_1_0: [&str; 13] = [
    "application-namespace", "applications-api", "argocd-auth-token", "argocd-grpc-web", "argocd-insecure", "argocd-plaintext",
    "argocd-server-addr", "disable-kubernetes", "health-port", "match-application-label", "match-application-name",
    "max-concurrency", "metrics-port",
];
/// Each with the first release that has it.
#[rustfmt::skip]
const FROM_1_0: [(Release, &[&str]); 4] = [
    (Release(1, 0, 0), &[
        "enable-http2", "health-probe-bind-address", "leader-election", "leader-election-namespace", "max-concurrent-apps",
        "max-concurrent-reconciles", "metrics-bind-address", "metrics-secure",
    ]),
    (Release(1, 1, 0), &["cloudevents-webhook-secret"]),
    (Release(1, 2, 0), &["aliyun-acr-webhook-secret", "disable-tls", "tlsciphers", "tlsmaxversion", "tlsminversion", "watch-namespaces"]),
    (Release(1, 3, 0), &["acr-webhook-secret", "git-commit-method", "webhook-require-secret"]),
];

/// Whether the release certainly has no such flag. A release after the newest known may have any new one.
pub fn lacks(release: Release, flag: &str) -> bool {
    match FROM_1_0.iter().find(|(_, flags)| flags.contains(&flag)) {
        Some((first, _)) => release < *first,
        None if BEFORE_1_0.contains(&flag) => release.0 >= 1,
        None => !IN_BOTH_LINES.contains(&flag) && release <= super::releases::NEWEST,
    }
}
