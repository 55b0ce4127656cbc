use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use super::write_settings;
use crate::model::{
    Breakage, FileFormat, Level, NotLiveCause, Outcome, RenderFailure, Setting, SkippedImage, Topic,
};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "write-breaks-image",
    level: Level::Error,
    summary: "The update gives a container the wrong image",
    explanation: "After the controller's write, a container has another reference than the one meant, \
        or the Application no longer renders. Often the chart adds the registry to a name that already \
        has it.",
    remedy: "Name the keys that the chart builds this image from, and that no other image uses.",
    sample: r"
 AIU/image-list: web=ghcr.io/acme/web
-AIU/web.helm.image-spec: image.repository
+AIU/web.helm.image-tag: image.tag
",
    topic: Topic::Delivery,
    role: Role::Independent,
    checks: &[Check::Subscription(check), Check::Subscription(blanked)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let Outcome::Breaks(breakage) = &subject.delivery.outcome else {
        return None;
    };
    let result = match breakage {
        Breakage::Reference(workload) => format!(
            "gives {} in {} {} the image {}",
            code(workload.container.as_deref()?),
            workload.kind_in_words(),
            code(&workload.name),
            code(
                subject
                    .delivery
                    .after(workload, subject.forecast.pick.tag().unwrap_or("TAG"))
            )
        ),
        Breakage::Render(RenderFailure::Failed { said, .. }) => {
            format!("makes the render fail with {}", code(said))
        }
        Breakage::Label(name) => {
            let message = format!(
                "An update of {} puts the digest in the label {}, which the API server refuses.",
                subject.name(),
                code(name)
            );
            return Some(
                Raised::new(subject.subscription.strategy_at(), message).remedy(
                    "Have the chart cut the tag at the `@` for that label, or take the label from \
                     `appVersion`.",
                ),
            );
        }
        Breakage::Render(_) => "makes the render fail".to_owned(),
    };
    let mut settings: Vec<Setting> = subject
        .delivery
        .corrections
        .iter()
        .flatten()
        .map(|(setting, _)| *setting)
        .collect();
    settings.extend([
        Setting::HelmSpec,
        Setting::HelmTag,
        Setting::HelmName,
        Setting::KustomizeName,
    ]);
    let at = write_settings::line(subject.subscription, &settings);
    Some(write_settings::corrected(
        Raised::new(at, format!("An update of {} {result}.", subject.name())),
        subject,
    ))
}

fn blanked(subject: &Subject<'_>) -> Option<Raised> {
    let subscription = subject.subscription;
    let Outcome::NotLive(cause) = &subject.delivery.outcome else {
        return None;
    };
    let to = subscription
        .destination
        .as_ref()
        .filter(|to| to.format == FileFormat::Values)?;
    (subject.has_live_sibling
        && subscription.behaviour().skipped_image == SkippedImage::LosesItsTag)
        .then(|| {
            let message = format!(
                "{} is not live, so on controller {} each update of another image blanks its tag \
                 in {}.",
                subject.name(),
                subscription.controller().release,
                code(&to.file)
            );
            Raised::new(subscription.at(), message)
                .level(matches!(cause, NotLiveCause::Absent).then_some(Level::Warning))
                .remedy("Upgrade the controller to 1.2.0, or take the image off the list.")
        })
}
