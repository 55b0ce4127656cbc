use super::rule::{Check, Raised, Role, Rule};
use super::sentences::GO_TEMPLATE;
use super::subject::Subject;
use crate::model::{Flaw, Level, ProblemKind, Rejection, SettingProblem, Topic};
use crate::text::wording::code;

pub static RULE: Rule = Rule {
    id: "invalid-image-list",
    level: Level::Error,
    summary: "An image entry is read other than it looks",
    explanation: "The controller splits `image-list` at commas only, takes the text before the first `=` \
        for the alias, and skips an image whose name differs from the running one in any way. So \
        a range is cut at its comma, and a capital letter or a stray space stops all updates. \
        This rule also covers settings that the controller refuses as a whole, such as a \
        malformed `namePattern`.",
    remedy: "Write each entry as `alias=registry/name[:constraint]`, with commas between entries \
        only.",
    sample: r"
-AIU/image-list: web=ghcr.io/acme/web:>=1.0, <2.0
+AIU/image-list: web=ghcr.io/acme/web:>=1.0 <2.0
",
    topic: Topic::Selection,
    role: Role::Cause,
    checks: &[Check::Subscription(flawed_entry), Check::Problem(rejected)],
};

fn flawed_entry(subject: &Subject<'_>) -> Option<Raised> {
    let flaw = subject.subscription.listing.flaw.as_ref()?;
    let remedy = match flaw {
        Flaw::LiteralAction { .. } => GO_TEMPLATE.into(),
        Flaw::MissingParameter { .. } => {
            "Give the element that parameter, unless it is to track no image.".into()
        }
        Flaw::RangeTail { .. } => "Separate the bounds with a space, as in `>=1.0 <2.0`.".into(),
        Flaw::RangeAsAlias { written, .. } => {
            format!("Give it an alias: {}.", code(format!("app={written}")))
        }
        Flaw::SpacesAroundEquals { .. } => "Remove the spaces.".into(),
        Flaw::MissingComma { .. } => "Put a comma after each entry.".into(),
        Flaw::HostWithoutDot { .. } => {
            "Use a host name with a dot, or a constraint that is also a valid tag, such as `1.x`."
                .into()
        }
        Flaw::Capitals { image } => format!("Write it as {}.", code(image.to_lowercase())),
        Flaw::NotAReference { .. } => {
            "Write it as `alias=registry/name`, with `:constraint` if needed.".into()
        }
        Flaw::KeptLibrary { meant, .. } => format!("Write it as {}.", code(meant)),
        Flaw::CutLibrary { .. } => {
            "Push the image to a project of another name. No setting gets around this up to 1.3.0."
                .into()
        }
        Flaw::TagBeforeDigest { .. } => "Remove the `@sha256:…` part.".into(),
    };
    Some(
        Raised::new(subject.subscription.at(), format!("In this entry, {flaw}."))
            .level(matches!(flaw, Flaw::MissingParameter { .. }).then_some(Level::Warning))
            .remedy(remedy)
            .detail(flaw),
    )
}

fn rejected(problem: &SettingProblem) -> Option<Raised> {
    let ProblemKind::Rejected(rejection) = &problem.kind else {
        return None;
    };
    let (cause, remedy) = match rejection {
        Rejection::EmptyList => (
            "the image list is empty".into(),
            "List an image, or remove the annotations.",
        ),
        Rejection::NotABoolean(value) => (
            format!("{} is not a boolean", code(value)),
            r#"Write `"true"` or `"false"`."#,
        ),
        Rejection::HelmAndKustomize { alias } => (
            format!("{} has both Helm and Kustomize keys", code(alias)),
            "Keep the keys for the Application's own type.",
        ),
        Rejection::InvalidPattern => (
            "`namePattern` is not a valid glob".into(),
            "Give a name or a pattern such as `shop-*`.",
        ),
    };
    let message = format!("Nothing here takes effect, because {cause}.");
    Some(
        Raised::new(&problem.at, message)
            .remedy(remedy)
            .title("The settings are refused as a whole")
            .detail(cause),
    )
}
