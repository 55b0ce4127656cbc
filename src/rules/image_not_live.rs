use super::rule::{Check, Raised, Role, Rule};
use super::subject::Subject;
use super::write_settings;
use crate::model::{Edit, Image, Level, NotLiveCause, Outcome, Subscription, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "image-not-live",
    level: Level::Error,
    summary: "The Application does not run this image",
    explanation: "The controller updates only an image that a Pod runs under exactly the listed registry \
        and name, and skips any other without a word. It is a notice where the same line works \
        for another Application. It is a warning for `replicas: 0` that nothing scales, and \
        where another listed image is live and the render does not mention this one at all.",
    remedy: "List the image under the name that it runs as, or remove the entry.",
    sample: r"
-AIU/image-list: web=ghcr.io/acme/webapp
+AIU/image-list: web=ghcr.io/acme/web
",
    topic: Topic::Delivery,
    role: Role::Independent,
    checks: &[Check::Subscription(check)],
};

fn check(subject: &Subject<'_>) -> Option<Raised> {
    let Outcome::NotLive(cause) = &subject.delivery.outcome else {
        return None;
    };
    let (subscription, name) = (subject.subscription, subject.name());
    let listed = code(subscription.image().identity());
    let raise = |more: &str| {
        Raised::new(
            subscription.at(),
            format!("{name} never updates: nothing in the Application runs {listed}.{more}"),
        )
    };
    let raised = match cause {
        NotLiveCause::ScaledToZero(workload) => Raised::new(
            subscription.at(),
            format!(
                "{name} does not update while {} has `replicas: 0`, because no Pod runs it.",
                code(workload)
            ),
        )
        .level(Level::Warning)
        .remedy("Set `force-update`, if it is to be kept up to date meanwhile."),
        NotLiveCause::RunsAs(running) => {
            let raised = raise(&format!(
                " The nearest image that does run is {}.",
                code(running)
            ));
            match relisted(subscription, running) {
                Some(edit) => raised
                    .remedy(format!(
                        "List it as {}.",
                        code(
                            subscription
                                .constraint()
                                .map_or(running.clone(), |constraint| format!(
                                    "{running}:{constraint}"
                                ))
                        )
                    ))
                    .edit(edit),
                None => raised,
            }
        }
        NotLiveCause::OnlyMentioned => {
            raise(" The render names it, but not as a container's image.")
                .remedy("Set `force-update`, or remove the entry.")
        }
        NotLiveCause::Absent => raise("")
            .level(subject.has_live_sibling.then_some(Level::Warning))
            .remedy(
                "Remove the entry if it has outlived its workload. If its Pods come only at \
                 times, set `force-update`.",
            ),
    };
    if subject.line_works_elsewhere {
        return Some(raised.level(Level::Notice).edit(None).remedy(
            "Nothing to do if that is meant: the same line works for another Application.",
        ));
    }
    Some(write_settings::corrected(raised, subject))
}

/// Where the entry lacks only the registry that the workload names.
fn relisted(subscription: &Subscription, running: &str) -> Option<Edit> {
    let (listed, field) = (subscription.image(), &subscription.listing.field);
    (listed.registry.is_empty() && Image::parse(running).name == listed.name).then_some(())?;
    let relist = |entry: &str| {
        let reference = entry
            .split_once('=')
            .filter(|(alias, _)| !alias.contains(':'))
            .map_or(entry, |(_, reference)| reference);
        match Image::parse(reference.trim()).identity() == listed.name {
            true => format!(
                "{}{}",
                &entry[..entry.len() - reference.len()],
                reference.replacen(&listed.name, running, 1)
            ),
            false => entry.to_owned(),
        }
    };
    Some(Edit::Replace {
        at: subscription.at().clone(),
        value: field.split(',').map(relist).collect::<Vec<_>>().join(","),
    })
}
