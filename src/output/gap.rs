//! Words each gap: the cause, and then the way out.

use super::failure;
use crate::model::{BaseFailure, Gap, Language, PassedOver, Release, RenderFailure};
use crate::text::wording::{code, count, moment, series};
use crate::text::yaml::SyntaxFault;

const PIPE: &str = "pipe the rendered manifests to `would-deploy check -`.";
const PIPE_ADVICE: &str = "Pipe the rendered manifests to `would-deploy check -`.";
const CLUSTER_ADVICE: &str =
    "Pipe `kubectl get applications,imageupdaters -A -o yaml` to `would-deploy check -`.";

pub fn words(gap: &Gap) -> String {
    match gap {
        Gap::CurrentUnknown(name) => format!(
            "only the cluster holds the current tag of {}. Pass the output of `kubectl get \
             applications,pods -A -o json` as `--running`.",
            code(name)
        ),
        Gap::ImageUnknown {
            name,
            cause: Some(cause),
        } => format!("for {}, {}", code(name), words(cause)),
        Gap::ImageUnknown { name, cause: None } => format!(
            "{} is settings-only, so its pick is not known. Take it off that list.",
            code(name)
        ),
        Gap::MayNameBuilds(at) => format!(
            "{} could not be read in full, and may name any build. `would-deploy check` says why.",
            code(at)
        ),
        Gap::TooLittleHistory => "git's log does not reach back over the rollbacks to keep. Use a \
                                  full clone, as with `fetch-depth: 0`."
            .to_owned(),
        Gap::VersionsUnlisted(cause) => format!(
            "its versions could not be listed: {}",
            failure::push_times(cause)
        ),
        Gap::ManifestUnread {
            reference,
            failure: cause,
        } => format!(
            "the manifest of {} was not read: {}",
            code(reference),
            failure::registry(cause)
        ),
        Gap::QuotaTooSmall { needed, left } => format!(
            "listing the versions takes {} to GitHub's API, and the token has {left} left this \
             hour. Name fewer packages, or set `GHCR_TOKEN` to a personal token.",
            count(*needed, "more request")
        ),
        Gap::NothingKept => "nothing here runs or names any of its versions, so a clean-up would \
                             delete them all. Check the name, and that this is the repository \
                             that deploys it."
            .to_owned(),
        Gap::NoneSelected => "No Application matches `--app`, `--label` and `--namespace`. Run \
                              `would-deploy status` without them to see the names."
            .to_owned(),
        Gap::UnknownCommit {
            commit,
            is_offline: true,
        } => format!(
            "No current tag names commit {}. Run `where` without `--offline` to find the builds \
             that hold it.",
            code(commit)
        ),
        Gap::UnknownCommit { commit, .. } => format!(
            "No image is known to come from commit {}. Check the hash, and that it is pushed. If \
             its repository is private, set `SOURCE_TOKEN` to a token that reads it.",
            code(commit)
        ),
        Gap::NotCompared(names) => format!(
            "The registry or GitHub did not answer for {}, which may come from this commit too.",
            series(names.iter().map(code), "and")
        ),
        Gap::NothingOfOurs(name) => format!(
            "{} tracks no image, and is not known to run one of yours. `would-deploy status` \
             lists those that do.",
            code(name)
        ),
        Gap::File(cause) => format!(
            "the file was not read, because {}. If it holds no updater settings, add it to \
             `exclude`.",
            cause
        ),
        Gap::Syntax {
            fault,
            no_break_space_line,
        } => syntax(fault, *no_break_space_line),
        Gap::MisspeltKind { written, meant } => format!(
            "there is no kind {}, so this was not read. Did you mean `{meant}`?",
            code(written)
        ),
        Gap::NotExpanded(language) => {
            let what = match language {
                Language::Terraform => "Terraform",
                Language::Jsonnet => "jsonnet",
                Language::Other => "a template or script",
            };
            format!(
                "updater settings in {what} are not expanded; only what is literal was checked. \
                 {PIPE_ADVICE}"
            )
        }
        Gap::PassedOn => format!(
            "these updater settings are input to something that is not rendered here, such as a \
             remote chart. {PIPE_ADVICE}"
        ),
        Gap::TooManyImages { limit } => format!(
            "the list was refused, because it has more than {limit} images. Split it over several \
             Applications."
        ),
        Gap::Placeholder => format!(
            "a placeholder is filled in only on deployment; what is literal was checked. \
             {PIPE_ADVICE}"
        ),
        Gap::Set {
            failure,
            is_rendered,
        } => format!(
            "the ApplicationSet was checked only where it is literal: {}. {}",
            failure::set(failure),
            if *is_rendered {
                PIPE_ADVICE
            } else {
                CLUSTER_ADVICE
            }
        ),
        Gap::Chart {
            failure,
            is_partly_rendered,
            lacks_dependencies,
        } => {
            let outcome = if *is_partly_rendered {
                "rendered only in part"
            } else {
                "checked only where it is literal"
            };
            format!(
                "the chart was {outcome}: {}",
                unrendered(failure, *lacks_dependencies)
            )
        }
        Gap::Overlay(failure) => format!(
            "the overlay was checked only where it is literal: {}",
            unrendered(failure, false)
        ),
        Gap::RemoteBase(url) => format!(
            "the remote base {} was not fetched. Add it to `fetch`, or {PIPE}",
            code(url)
        ),
        Gap::MissingResource(path) => format!(
            "{} is missing or lies outside the repository. Correct the path.",
            code(path)
        ),
        Gap::ResourceUnderOldController => "the stated controller is a 0.x, which does not read \
                                            ImageUpdater resources. State the version that serves \
                                            this file, or exclude the file."
            .to_owned(),
        Gap::ApplicationsElsewhere { pattern } => format!(
            "{} takes its settings from annotations, but no Application here matches it. \
             {CLUSTER_ADVICE}",
            code(pattern)
        ),
        Gap::RollbackState(cause) => format!(
            "the rollback state was not read: {}. It should be JSON or YAML like `{}`.",
            failure::rollback_state(cause),
            r#"{"good_tags": {"app.image.tag": "main-32e4b43"}}"#
        ),

        Gap::Source(what) => format!(
            "the Application reads {}, so any updater settings there were not checked.",
            what
        ),
        Gap::SortMode(mode) => format!(
            "under the controller's `tagsortmode`, {}, the registry's order decides. Remove it.",
            code(mode)
        ),
        Gap::VersionsDisagree { stated, installed } => format!(
            "The stated controller is {stated}, but the repository installs {installed}. Correct \
             `controller-version`, or remove it."
        ),
        Gap::UnclearController {
            releases,
            applications,
        } => format!(
            "The repository installs controllers {}, and it is unclear which serves {}. State it \
             with `controller-version` in a `[[scope]]`.",
            series(releases.iter().map(Release::to_string), "and"),
            series(applications.iter().map(code), "and")
        ),
        Gap::PassedOver { why, files } => format!(
            "Passed over, as {}: {}.",
            passed_over(*why),
            series(files.iter().map(code), "and")
        ),
        Gap::OtherTool { objects, files } => format!(
            "{objects} were seen and not checked: {}.",
            series(files.iter().map(code), "and")
        ),
        Gap::NamesUnknown(places) => format!(
            "Each template is checked once for all the Applications that these generators make: \
             {}.",
            series(places.iter().map(code), "and")
        ),
        Gap::RefusedByOthers(releases) => format!(
            "The CRD of {} would refuse an ImageUpdater here, so the controller's version matters.",
            series(releases.iter().map(Release::to_string), "or")
        ),
        Gap::VersionHint(hint) => format!(
            "{} mentions controller {}. If that is what runs, state it as `controller-version`.",
            code(&hint.at),
            hint.value
        ),
        Gap::ShallowHistory => "The clone is too shallow to show what did deploy. Check out with \
                                `fetch-depth: 0`."
            .to_owned(),
        Gap::TrackedBy { image, names } if names.is_empty() => {
            format!("No Application here tracks {}.", code(image))
        }
        Gap::TrackedBy { image, names } => format!(
            "{} is tracked by {}.",
            code(image),
            names.iter().map(code).collect::<Vec<_>>().join(", ")
        ),
        Gap::UntrackedPush(image) => format!(
            "No Application here tracks {}, so pushing it deploys nothing.",
            code(image)
        ),
        Gap::PushLands { image, names, .. } if names.is_empty() => {
            format!("No Application would deploy this push of {}.", code(image))
        }
        Gap::PushLands {
            image,
            names,
            is_unjudged,
        } => format!(
            "This push of {} would deploy to {}.{}",
            code(image),
            names.iter().map(code).collect::<Vec<_>>().join(", "),
            if *is_unjudged {
                " None of its tags names a branch, so the policy was not checked. Pass the \
                 build's other tags too."
            } else {
                ""
            }
        ),
        Gap::Unrendered {
            applications,
            failure,
        } => format!(
            "The change reaches {}, and what that deploys is not known: {failure}.{}",
            series(applications.iter().map(code), "and"),
            match failure {
                RenderFailure::NotInstalled(_) => " Install it.",
                RenderFailure::Absent(_) => "",
                _ => " Try again.",
            }
        ),
        Gap::UncheckedOrigin { name, repository } => format!(
            "The branch of the build for {} is not known, because GitHub failed to answer for {}. \
             Try again.",
            code(name),
            code(repository)
        ),
        Gap::UncheckedBuild { name, cause } => format!(
            "The tag of {} was not looked up: {}",
            code(name),
            words(cause)
        ),
        Gap::FlagHidesScopes => "`--deploy-branch` overrides the `deploy-branches` of every \
                                 `[[scope]]`. Remove the flag, or the Action's `deploy-branch` \
                                 input, and state the policy in would-deploy.toml."
            .to_owned(),
        Gap::TemplatedSettings => {
            "part of its settings comes from a template that was not expanded.".to_owned()
        }
        Gap::FilterTooLarge => {
            "its allow-tags pattern is too large to run here. Simplify it.".to_owned()
        }
        Gap::Registry(cause) => failure::registry(cause),
        Gap::UnreadCandidate { tag, failure } => format!(
            "{} could win but was not read: {}",
            code(tag),
            failure::registry(failure)
        ),
        Gap::OverBudget {
            candidates,
            is_metered,
        } => format!(
            "reading {} is past the budget {}. Pass `--exhaustive` to read them all.",
            count(*candidates, "tag"),
            if *is_metered {
                "of Docker Hub's pull quota"
            } else {
                "without push times"
            }
        ),
        Gap::NoPushTimes { at, failure } => format!(
            "which tags existed at {} is unknown without push times: {}",
            moment(*at),
            failure::push_times(failure)
        ),
        Gap::UndatedWinner(tag) => format!(
            "{} would win, but the package's versions do not say when it was pushed. Try again \
             later.",
            code(tag)
        ),
        Gap::UndatedPush(tag) => format!(
            "the package's versions do not say when {} was pushed. Try again later.",
            code(tag)
        ),

        Gap::Base(cause @ BaseFailure::OtherCommit) => format!(
            "The base could not be read, so the answer is incomplete, and every finding counts: \
             {}. GitHub's merge commit can lag behind a push, so give the checkout `ref: ${{{{ \
             github.event.pull_request.head.sha }}}}`.",
            failure::base(cause)
        ),
        Gap::Base(cause) => format!(
            "The base could not be read, so the answer is incomplete, and every finding counts: {}. \
             Check out with `fetch-depth: 0`, or pass `--base`.",
            failure::base(cause)
        ),
        Gap::NoSettings {
            paths,
            has_applications,
        } => no_settings(paths, *has_applications),
        Gap::NoSuchTarget {
            target,
            nearest: Some(meant),
        } => format!(
            "{} names no tracked image. Did you mean {}?",
            code(target),
            code(meant)
        ),
        Gap::NoSuchTarget {
            target,
            nearest: None,
        } => format!(
            "{} names no tracked image. No Application here tracks any. Pass `--path DIR`, or \
             give an image with its host, as in `docker.io/library/nginx`.",
            code(target)
        ),
        Gap::NotAnImage { target } => format!(
            "{} is not an image reference. Write it in lower case, as `ghcr.io/owner/name`.",
            code(target)
        ),
    }
}

fn passed_over(why: PassedOver) -> &'static str {
    match why {
        PassedOver::OnlyMentions => "they only mention the updater",
        PassedOver::AdmissionPolicy => "they are admission policies about the updater",
        PassedOver::Generator => {
            "they generate manifests, and name no image or filter of their own"
        }
        PassedOver::Scaffold => "they are scaffolds that name no real image",
        PassedOver::ChartExample => "they are a chart's examples",
        PassedOver::SwitchedOff => "the chart's values switch their settings off",
        PassedOver::UpstreamBase => "Argo's own install manifests hold no settings",
        PassedOver::ExcludedByParent => {
            "the parent Application's `include` or `exclude` leaves them out"
        }
    }
}

fn syntax(fault: &SyntaxFault, no_break_space_line: Option<usize>) -> String {
    let remedy = match (fault, no_break_space_line) {
        (SyntaxFault::PastLimit(limit), _) => {
            return format!("the file was refused, because its {limit}. Simplify or split it.");
        }
        (_, Some(line)) => format!("Replace the no-break space on line {line} with a plain one."),
        (_, None) => "Correct the syntax.".to_owned(),
    };
    format!(
        "invalid YAML ({}) in a file that holds updater settings. {remedy}",
        code(fault)
    )
}

fn unrendered(cause: &RenderFailure, lacks_dependencies: bool) -> String {
    let remedy = match cause {
        RenderFailure::Failed { .. } if lacks_dependencies => {
            format!("If it needs its dependencies, pass `--allow-remote`; or {PIPE}")
        }
        RenderFailure::NotInstalled(_) => format!("Install it, or {PIPE}"),
        _ => PIPE_ADVICE.to_owned(),
    };
    format!("{}. {remedy}", cause)
}

fn no_settings(paths: &[String], has_applications: bool) -> String {
    let name = |path: &String| {
        if path.is_empty() {
            "the repository".to_owned()
        } else {
            code(path)
        }
    };
    let place = series(paths.iter().map(name), "or");
    let cause = if has_applications {
        format!("No Application in {place} has an `image-list` or is named by an ImageUpdater.")
    } else {
        format!("No Application or ImageUpdater was found in {place}.")
    };
    format!("{cause} Check the path, or pipe rendered manifests to `would-deploy check -`.")
}
