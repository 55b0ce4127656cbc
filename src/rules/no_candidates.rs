use super::remedy;
use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use crate::model::{Dropped, Level, Loss, Pick, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "no-candidates",
    level: Level::Error,
    summary: "No tag is left to deploy",
    explanation: "The settings are valid, but no tag in the registry passes all of them, so the \
                  image never updates and nothing is logged as wrong. The finding names the step \
                  that removed the last tags. It is a warning where that step was a platform that \
                  we assumed, and it gives way to a finding that explains it.",
    remedy: "Loosen the setting that the finding names.",
    sample: r"
 # Tags: main-1111111 main-2222222 develop-9999999
 AIU/image-list: web=ghcr.io/acme/web
 AIU/web.update-strategy: newest-build
-AIU/web.allow-tags: regexp:^master-
+AIU/web.allow-tags: regexp:^main-
",
    topic: Topic::Ranking,
    role: Role::Symptom,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let Pick::None(exhausted) = &subject.forecast.pick else {
        return None;
    };
    let subscription =
        Some(subject.subscription).filter(|subscription| !subscription.is_frozen())?;
    let (settings, installation) = (&subscription.settings, &subscription.installation);
    let raise = |at| {
        Raised::new(
            at,
            format!("{} never updates, because {exhausted}.", subject.name()),
        )
    };
    let is_tracked_tag_filtered = subscription
        .constraint()
        .is_some_and(|tag| !subscription.selector.filter.admits(tag));

    let raised = match exhausted.last.as_ref().map(|(_, loss)| loss) {
        Some(Loss::Filtered) if subscription.strategy().ranks_every_tag() => {
            raise(subscription.filter_at()).remedy(remedy::better_filter(subject))
        }
        Some(Loss::Filtered) => {
            raise(subscription.filter_at()).remedy("Correct `allow-tags`, or remove it.")
        }
        Some(Loss::Ignored(_)) => {
            raise(&settings.ignore_tags.as_ref()?.at).remedy("Narrow `ignore-tags`.")
        }
        Some(Loss::NotAVersion) => raise(subscription.strategy_at())
            .remedy("Use `newest-build` with `allow-tags` for tags that are not versions."),
        Some(Loss::Prerelease) => raise(subscription.at()).remedy(
            "End each bound with `-0`, as in `>=1.0.0-0`, and choose the flavour with \
             `allow-tags`.",
        ),
        Some(Loss::NotTheTrackedTag) if is_tracked_tag_filtered => raise(subscription.filter_at())
            .remedy("Remove `allow-tags`: the tracked tag does not pass it."),
        Some(Loss::OutOfRange | Loss::NotTheTrackedTag) => {
            raise(subscription.at()).remedy("Correct the constraint after the image's `:`.")
        }
        Some(Loss::Dropped(Dropped::OtherPlatform(_))) => match &settings.platforms {
            Some(platforms) => raise(&platforms.at)
                .remedy("List a platform that the image is built for, as `os/arch`."),
            None => raise(subscription.at())
                .level(
                    installation
                        .stated_platform
                        .is_none()
                        .then_some(Level::Warning),
                )
                .remedy(format!(
                    "Set `platforms` for the image, or `platform` in would-deploy.toml if the \
                     controller is not on {}.",
                    code(installation.platform())
                )),
        },
        _ => raise(subscription.at())
            .remedy("Check the image's name, and that its builds are pushed with a date."),
    };
    let filter = subscription
        .allow_tags()
        .map(|filter| filter.value.as_str());
    Some(raised.detail(format!("{filter:?} {:?}", subscription.image())))
}
