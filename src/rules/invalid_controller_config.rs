use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{ConfigFault, Level, ProblemKind, SettingProblem, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "invalid-controller-config",
    level: Level::Error,
    summary: "The controller's own configuration is faulty",
    explanation: "The controller does not start if its `registries.conf` has an unknown field or lacks \
        a required one. A `tagsortmode` there keeps it from reading any build, so newest-build follows \
        the registry's order and digest gets no digest.",
    remedy: "Correct the entry in `registries.conf`, or under the chart's `config.registries`.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web
 # File: controller/config.yaml
 apiVersion: v1
 kind: ConfigMap
 metadata: {name: argocd-image-updater-config}
 data:
   registries.conf: |
     registries:
       - name: GHCR
         prefix: ghcr.io
-        apiurl: https://ghcr.io
+        api_url: https://ghcr.io
",
    topic: Topic::Setup,
    role: Role::Independent,
    checks: &[
        Check::Problem(does_not_load),
        Check::Subscription(defeats_strategy),
    ],
};

fn does_not_load(problem: &SettingProblem) -> Option<Raised> {
    let ProblemKind::InvalidControllerConfig(fault) = &problem.kind else {
        return None;
    };
    let (cause, remedy) = match fault {
        ConfigFault::NotYaml => (
            "it is not valid YAML".to_owned(),
            "Correct the syntax.".to_owned(),
        ),
        ConfigFault::UnknownField { key, meant } => (
            format!("there is no field {}", code(key)),
            meant.map_or("Remove it.".to_owned(), |meant| {
                format!("Rename it to {}.", code(meant))
            }),
        ),
        ConfigFault::MissingField(key) => (
            format!("this entry has no {}", code(key)),
            "Add it.".to_owned(),
        ),
        ConfigFault::UnknownSortMode(mode) => (
            format!("{} is no sort mode", code(mode)),
            "Remove the line.".to_owned(),
        ),
        ConfigFault::SecondDefault => (
            "two registries are the default".to_owned(),
            "Keep `default` on one.".to_owned(),
        ),
    };
    let message = format!("`registries.conf` does not load, so nothing is updated: {cause}.");
    Some(
        Raised::new(&problem.at, message)
            .remedy(remedy)
            .detail(cause),
    )
}

fn defeats_strategy(subject: &Subject<'_>) -> Option<Raised> {
    let mode = subject.subscription.sort_mode.as_ref()?;
    let strategy = subject.subscription.strategy().name();
    let message = format!(
        "Under {} the controller reads no builds, which {strategy} needs for {}.",
        code(&mode.value),
        subject.name()
    );
    Some(Raised::new(&mode.at, message).remedy("Remove `tagsortmode`."))
}
