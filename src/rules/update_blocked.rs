use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{Blocker, Level, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "update-blocked",
    level: Level::Error,
    summary: "The controller cannot update this image",
    explanation: "Before 1.1.1, semver fails on an image whose running tag is not a version, such as \
        `latest`. It is a warning where git holds only the tag that the image starts on. A \
        warning also covers two other dead ends: a status that shows no running image of this \
        name, and from 1.3.0 a pull secret outside the Application's namespace.",
    remedy: "Deploy a version once by hand, or upgrade the controller to 1.1.1 or later.",
    sample: r"
 # Run: would-deploy check --controller-version 0.18.0
 AIU/image-list: web=ghcr.io/acme/web
 AIU/write-back-method: git
 AIU/write-back-target: helmvalues:values.yaml
 AIU/web.helm.image-name: image.repository
 AIU/web.helm.image-tag: image.tag
 # File: charts/web/values.yaml
 image:
   repository: ghcr.io/acme/web
-  tag: latest
+  tag: 1.0.0
",
    topic: Topic::Setup,
    role: Role::Cause,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject
        .certain()
        .filter(|other| other.listing.flaw.is_none())?;
    let never_updates = format!("{} never updates", subject.name());
    let (at, remedy) = match subscription.obstacle {
        Some(Blocker::NotRunning { .. }) => (
            subscription.at(),
            "List the image under exactly the name it runs as, or set `force-update`.",
        ),
        Some(Blocker::ForeignPullSecret) => (
            &subscription.settings.pull_secret.as_ref()?.at,
            "Move the secret to the Application's namespace.",
        ),
        _ => {
            let current = subscription.current.as_ref()?;
            let tag = current
                .tag
                .as_deref()
                .filter(|tag| subscription.selector.is_stopped_by(tag))?;
            if subscription.likely_current().is_none() {
                let message = format!(
                    "{} starts on {}, which is not a version. Unless the cluster has moved on, \
                     that stops semver in controller {}.",
                    subject.name(),
                    code(tag),
                    subscription.controller()
                );
                return Some(
                    Raised::new(&current.at, message)
                        .level(Level::Warning)
                        .detail(tag),
                );
            }
            let message = format!(
                "{never_updates}: its current tag, {}, is not a version, which stops semver in \
                 controller {}.",
                code(tag),
                subscription.controller()
            );
            return Some(Raised::new(&current.at, message).detail(tag));
        }
    };
    let message = format!("{never_updates}: {}.", subscription.blocker()?);
    Some(
        Raised::new(at, message)
            .level(Level::Warning)
            .remedy(remedy),
    )
}
