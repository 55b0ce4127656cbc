use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{Level, State, Topic};
use crate::text::wording::{code, series};

pub static RULE: Rule = Rule {
    id: "not-synced",
    level: Level::Warning,
    summary: "Git holds the pick, and the cluster runs another tag",
    explanation: "The controller's work ends with its commit. Argo CD has not applied that yet: the sync \
        may have failed, be manual, or wait for a sync window. Raised only by `status`, `where` \
        and `report`, with `--running`.",
    remedy: "Look at the last sync of this Application in Argo CD.",
    sample: r"
 # Run: would-deploy status --running pods.yaml
 # Tags: 1.0.0 1.1.0
 AIU/image-list: web=ghcr.io/acme/web
 AIU/write-back-method: git
 AIU/web.helm.image-name: image.repository
 # File: charts/web/values.yaml
 image: {repository: ghcr.io/acme/web, tag: 1.1.0}
 # File: pods.yaml
 kind: Pod
 metadata: {labels: {app.kubernetes.io/instance: web}}
-spec: {containers: [{name: web, image: 'ghcr.io/acme/web:1.0.0'}]}
+spec: {containers: [{name: web, image: 'ghcr.io/acme/web:1.1.0'}]}
",
    topic: Topic::Operation,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let observed = subject
        .assessment
        .observed
        .as_ref()
        .filter(|_| subject.state == Some(State::NotSynced))?;
    let written = observed.written.as_ref()?;
    let others = observed
        .builds
        .iter()
        .filter(|build| build.build() != written.build());
    let mut message = format!(
        "Git holds {} for {}, and the cluster runs {}.",
        code(written.version()),
        subject.name(),
        series(others.map(|build| code(build.version())), "and")
    );
    if let Some(said) = &observed.sync_message {
        message += &format!(" Of its last sync, Argo CD says {}.", code(said));
    }
    Some(Raised::new(&written.at, message))
}
