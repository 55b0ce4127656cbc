use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{ConfigFault, Level, ProblemKind, SettingProblem, Topic};
use crate::text::Location;
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "invalid-controller-config",
    level: Level::Error,
    summary: "The controller's own configuration is faulty",
    explanation: "The controller does not start if its `registries.conf` has an unknown field or lacks a \
        required one, if it gets a flag that its release lacks, or if its commit template does \
        not parse. A credential source of no known kind fails every image of that registry. A \
        `tagsortmode` keeps it from reading any build, so newest-build follows the registry's \
        order and digest gets no digest. Values at the wrong level of the chart, and a commit \
        template that does not execute, are warnings.",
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
    if let Some(raised) = outside_registries(fault, &problem.at) {
        return Some(raised);
    }
    let (cause, remedy) = match fault {
        ConfigFault::NotYaml => (
            "it is not valid YAML".to_owned(),
            "Correct the syntax.".to_owned(),
        ),
        ConfigFault::UnknownField { key, meant } => (
            format!("there is no field {}", code(key)),
            meant
                .filter(|meant| *meant != "tagsortmode")
                .map_or("Remove it.".to_owned(), |meant| {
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
        _ => return None,
    };
    let message = format!("`registries.conf` does not load, so nothing is updated: {cause}.");
    Some(
        Raised::new(&problem.at, message)
            .remedy(remedy)
            .detail(cause),
    )
}

fn outside_registries(fault: &ConfigFault, at: &Location) -> Option<Raised> {
    Some(match fault {
        ConfigFault::UnknownCredentials { registry, written } => Raised::new(
            at,
            format!(
                "{} is no credential source, so no image of {} is updated.",
                code(written),
                code(registry)
            ),
        )
        .remedy(
            "Write `pullsecret:NAMESPACE/NAME` for a Docker config, or else \
             `secret:NAMESPACE/NAME#FIELD`, `env:VARIABLE` or `ext:/path`.",
        )
        .detail(written),
        ConfigFault::Misplaced { key, meant } => Raised::new(
            at,
            format!(
                "The chart reads {}, and passes over {}.",
                code(meant),
                code(key)
            ),
        )
        .level(Level::Warning)
        .remedy(format!("Move it to {}.", code(meant)))
        .detail(key),
        ConfigFault::UnknownFlag { flag, release } => Raised::new(
            at,
            format!(
                "Controller {release} has no flag {}, so it exits at once.",
                code(format!("--{flag}"))
            ),
        )
        .remedy("Remove the flag.")
        .detail(flag),
        ConfigFault::TemplateDoesNotParse(words) => Raised::new(
            at,
            format!(
                "The commit template does not parse ({}), so the controller does not start.",
                code(words)
            ),
        )
        .remedy("Correct it. It has only Go's own functions.")
        .detail("parse"),
        ConfigFault::TemplateDoesNotExecute(words) => Raised::new(
            at,
            format!(
                "The commit template fails ({}), so each commit gets a fallback message without \
                 it.",
                code(words)
            ),
        )
        .level(Level::Warning)
        .remedy(
            "Use `.AppName`, and inside `range .AppChanges` the fields `.Image`, `.OldTag` and \
             `.NewTag`.",
        )
        .detail("execute"),
        _ => return None,
    })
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
