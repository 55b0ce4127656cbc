//! Words what went wrong in a file, a program or a server.

use crate::model::{
    Answer, BaseFailure, NetCause, NetFailure, PackageName, Persistence, PushTimesFailure,
    RegistryFailure, SetFailure, SetFault, StateFailure,
};
use crate::net::api::InvalidSetup;
use crate::text::wording::code;

pub fn set(failure: &SetFailure) -> String {
    match failure {
        SetFailure::OutsideGenerator(name) => format!(
            "the {} generator needs data from outside the repository",
            code(name)
        ),
        SetFailure::TemplatedList => "its list of elements is itself a template".into(),
        SetFailure::Refused(fault) => format!("Argo CD refuses it, because {}", set_fault(fault)),
        SetFailure::Preserved(key) => {
            format!("its `preservedFields` leave {} to the cluster", code(key))
        }
        SetFailure::TooManyElements { limit } => {
            format!("it generates more than {limit} Applications")
        }
        SetFailure::Absent(what) => format!("its git generator reads {what}"),
        SetFailure::MaybeOtherRepository(url) => format!(
            "its git generator finds nothing here, and may read another repository, {}",
            code(url)
        ),
        SetFailure::TemplatedPaths => {
            "its git generator's paths depend on unknown parameters".into()
        }
        SetFailure::InvalidParameterFile(path) => format!(
            "its parameter file {} is not valid YAML or JSON",
            code(path)
        ),
        SetFailure::NoElements => "its generators yield no Application here".into(),
        SetFailure::Template(words) => format!("its template failed with {}", code(words)),
    }
}

fn set_fault(fault: &SetFault) -> String {
    match fault {
        SetFault::MatrixNeedsTwo => "a matrix needs exactly two generators".into(),
        SetFault::MergeNeedsTwo => "a merge needs two generators or more".into(),
        SetFault::NoMergeKeys => "a merge needs `mergeKeys`".into(),
        SetFault::RepeatedMergeKey(key) => format!("two elements have the merge key {}", code(key)),
        SetFault::HalvesDisagree(name) => format!(
            "the halves of its matrix disagree on {}, which needs `goTemplate`",
            code(name)
        ),
        SetFault::NotAString(name) => format!(
            "the parameter {} is no string, which needs `goTemplate`",
            code(name)
        ),
    }
}

pub fn rollback_state(failure: &StateFailure) -> String {
    match failure {
        StateFailure::File(cause) => cause.to_string(),

        StateFailure::NoGoodTags => "it has no `good_tags`".into(),
    }
}

pub fn base(failure: &BaseFailure) -> String {
    match failure {
        BaseFailure::NoCheckout => "this is not a git checkout".into(),
        BaseFailure::UnreadableCheckout => "git could not read the checkout".into(),
        BaseFailure::UnknownRevision(name) => format!("git knows no revision {}", code(name)),
        BaseFailure::UnreadableEvent => "the event's payload could not be read".into(),
        BaseFailure::EventLacks(side) => format!("the event names no {side} commit"),
        BaseFailure::OtherCommit => {
            "the checkout is neither the change's head nor its merge".into()
        }
        BaseFailure::TooShallow => {
            "the checkout does not reach back to where the branch began".into()
        }
        BaseFailure::FilesMissing => "this partial clone lacks some of its files".into(),
        BaseFailure::Fetch(words) => format!("fetching it failed ({})", code(words)),
        BaseFailure::Git(words) => words.clone(),
    }
}

fn answer(Answer { status, message }: &Answer) -> String {
    // An HTML error page says nothing in its first line.
    if message.is_empty() || message.starts_with('<') {
        format!("HTTP {status}")
    } else {
        format!("HTTP {status} {}", code(message))
    }
}

pub fn net(failure: &NetFailure) -> String {
    match &failure.cause {
        NetCause::Transport(words) => words.clone(),
        NetCause::Answered(it) if failure.persistence == Persistence::Throttled => {
            format!("a rate limit was reached ({})", answer(it))
        }
        NetCause::Answered(it) => answer(it),
        NetCause::TooLarge { limit_mib } => format!("a reply was larger than {limit_mib} MiB"),
        NetCause::CutShort => "a reply was cut short".into(),
        NetCause::DigestMismatch => "its content does not match its digest".into(),
        NetCause::Malformed { line, column } => {
            format!("a reply was not the JSON expected (line {line}, column {column})")
        }
    }
}

pub fn github(failure: &NetFailure) -> String {
    match failure.refusal() {
        Some(refusal) => format!("GitHub answered {}", answer(refusal)),
        None => net(failure),
    }
}

pub fn registry(failure: &RegistryFailure) -> String {
    match failure {
        RegistryFailure::InvalidAddress(words) => format!("its host is not valid: {words}"),
        RegistryFailure::Unreachable { host, failure } => unreachable(host, failure),
        RegistryFailure::InsecureRedirect => {
            "the registry redirected to an address without HTTPS".into()
        }
        RegistryFailure::EndlessRedirects => "the registry redirects without end".into(),
        RegistryFailure::ListingRefused {
            package,
            answer: refusal,
            had_credentials,
        } => format!(
            "the tags of {} could not be listed ({}). {}",
            code(package),
            answer(refusal),
            listing_remedy(package, refusal.status, *had_credentials)
        ),
        RegistryFailure::MalformedListing(cause) => net(cause),
        RegistryFailure::InvalidTag(tag) => {
            format!("the registry lists {}, which is not a valid tag", code(tag))
        }
        RegistryFailure::InvalidNextPage => {
            "the registry's link to the next page of tags is not a URL".into()
        }
        RegistryFailure::EndlessListing {
            most_tags,
            most_pages,
        } => {
            format!(
                "the list of tags repeats itself, or passes {most_tags} tags or {most_pages} pages"
            )
        }
        RegistryFailure::ContentRefused(refusal) => {
            format!("the registry answered {}.", answer(refusal))
        }
        RegistryFailure::InvalidManifest => "its manifest is not valid".into(),
        RegistryFailure::InvalidDigest => "its manifest holds an invalid digest".into(),
        RegistryFailure::TooManyChildren => "its index lists too many images".into(),
        RegistryFailure::NestedTooDeeply => "its indexes are nested too deeply.".into(),
        RegistryFailure::QuotaSpent => "this run's budget of Docker Hub manifest reads is spent. \
                                        Pass `--exhaustive` to lift it."
            .into(),
        RegistryFailure::PackageNotRecorded(package) => format!(
            "the snapshot does not hold {}. Take a new snapshot.",
            code(package)
        ),
        RegistryFailure::BuildNotRecorded => {
            "the snapshot does not hold it. Take a new snapshot.".into()
        }
        RegistryFailure::Recorded { words, .. } => words.clone(),
    }
}

fn unreachable(host: &str, failure: &NetFailure) -> String {
    let remedy = match failure.persistence {
        Persistence::Throttled => "Try again later, or sign in for a higher limit.",
        Persistence::Passing => {
            "Try again, or mark the registry `settings-only` if it cannot be reached from here."
        }
        Persistence::Lasting => "Check the registry, and any proxy or certificate in between.",
    };
    format!("`{host}` could not be read: {}. {remedy}", net(failure))
}

fn listing_remedy(package: &PackageName, status: u16, had_credentials: bool) -> String {
    match status {
        401 | 403 | 404 if package.is_ghcr() && had_credentials => {
            "It is misspelt, or the token may not read it. Check the name; then grant `packages: \
             read` and add this repository under the package's Manage Actions access, or set \
             `GHCR_TOKEN` to a token with `read:packages`."
                .into()
        }
        401 | 403 if package.is_ghcr() => "It is private or misspelt, and there is no token. Set \
                                           `GITHUB_TOKEN` or `GHCR_TOKEN`, or run `gh auth login \
                                           --scopes read:packages`."
            .into(),
        401 | 403 => format!(
            "It is private or misspelt. Run `docker login {}`, or mark it `settings-only`.",
            package.host
        ),
        404 => "Check the name.".into(),
        _ => "Try again, or mark it `settings-only`.".into(),
    }
}

pub fn push_times(failure: &PushTimesFailure) -> String {
    match failure {
        PushTimesFailure::NotGhcr => "only GHCR reports push times.".into(),
        PushTimesFailure::NoOwner => "the name has no owner.".into(),
        PushTimesFailure::NoToken => "there is no GitHub token. Set `GITHUB_TOKEN` or \
                                      `GHCR_TOKEN`, or run `gh auth login --scopes read:packages`."
            .into(),
        PushTimesFailure::InvalidToken => format!("{}.", InvalidSetup::Token),
        PushTimesFailure::InsecureApi => format!("{}.", InvalidSetup::Insecure),
        PushTimesFailure::Api(cause) => match cause.refusal() {
            Some(Answer { status: 401, .. }) => {
                format!("{}. The token is invalid or has expired.", github(cause))
            }
            Some(_) => format!(
                "{}. The token needs `packages: read` and access to the package, or the \
                 `read:packages` scope.",
                github(cause)
            ),
            None => format!(
                "GitHub's API could not be read: {}. Try again later.",
                net(cause)
            ),
        },
        PushTimesFailure::PagesMissing => {
            "not every page of package versions could be read.".into()
        }
        PushTimesFailure::NotRecorded => "the snapshot has none.".into(),
        PushTimesFailure::Recorded(words) => words.clone(),
    }
}
