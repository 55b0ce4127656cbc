use super::rule::{Check, Raised, Role, Rule};
use super::subject::BuildSubject;
use crate::model::{Certainty, Level, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "missing-image",
    level: Level::Error,
    summary: "The current tag is not in the registry",
    explanation: "A Pod that starts on a new node cannot pull it. That includes a tag that is still \
        listed, and whose platform's manifest a clean-up has deleted. It is an error where the \
        change sets the tag, or where git or the cluster shows that it is the current one, and \
        otherwise a notice.",
    remedy: "Set a tag that exists, or push this one.",
    sample: r"
 # Tags: 1.0.0 1.1.0
 AIU/image-list: web=ghcr.io/acme/web
 AIU/write-back-method: git
 AIU/write-back-target: helmvalues:values.yaml
 AIU/web.helm.image-name: image.repository
 AIU/web.helm.image-tag: image.tag
 # File: charts/web/values.yaml
 image:
   repository: ghcr.io/acme/web
-  tag: 1.1.1
+  tag: 1.1.0
",
    topic: Topic::Current,
    role: Role::Independent,
    checks: &[Check::Build(check)],
};

fn check(subject: &BuildSubject<'_>) -> Option<Raised> {
    let build = subject.build;
    let (current, missing) = (&build.deployed.current, build.lookup.missing.as_ref()?);
    // A digest is pulled whatever has become of its tag.
    let tag = current
        .tag
        .as_deref()
        .filter(|_| current.digest.is_none())?;
    let mut message = format!(
        "{} has no tag {}.",
        code(build.deployed.image.identity()),
        code(tag)
    );
    if missing.is_listed {
        message = format!(
            "{} still lists {}, but its image has been deleted, so it cannot be pulled.",
            code(build.deployed.image.identity()),
            code(tag)
        );
    }
    if let Some(meant) = &missing.meant {
        message += &format!(" Did you mean {}?", code(meant));
    }
    let is_sure = current.certainty >= Certainty::InGit || build.is_set_by_change;
    Some(
        Raised::new(
            &current.at,
            format!(
                "{} is set to a build that is missing: {message}",
                subject.name()
            ),
        )
        .level((!is_sure).then_some(Level::Notice))
        .detail(tag),
    )
}
