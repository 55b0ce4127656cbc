//! Reads the entries of an image list as the controller does.

use std::sync::Arc;

use crate::model::{Behaviour, Flaw, Image, Listing};
use crate::text::{Location, partial};

/// A longer list is refused. It would not fit in the 256 KiB that Kubernetes allows for annotations.
pub const MOST_ENTRIES: usize = 10_000;

/// The controller knows no separator but the comma.
pub fn parse_list(list: &str, at: &Location, behaviour: Behaviour) -> Vec<Listing> {
    let entries = list
        .split(',')
        .map(str::trim)
        .filter(|entry| !entry.is_empty());
    let field: Arc<str> = list.into();
    entries
        .map(|entry| Listing {
            field: field.clone(),
            ..parse_entry(entry, at, behaviour)
        })
        .collect()
}

pub fn parse_entry(written: &str, at: &Location, behaviour: Behaviour) -> Listing {
    let (alias, reference) = match written.split_once('=') {
        Some((alias, reference)) if behaviour.reads_resources => {
            (Some(alias.trim()), reference.trim())
        }
        Some((alias, reference)) => (Some(alias), reference),
        None => (None, written),
    };
    let mut image = Image::parse(reference);
    let has_both = image.digest.is_some() && image.tag.is_some();
    let drops_tag =
        has_both && !behaviour.keeps_tag_before_digest && Image::strict(reference).is_some();
    if drops_tag {
        image.tag = None;
    }
    let flaw = match fatal_flaw(written, alias, reference, &image) {
        literal @ Some(Flaw::LiteralAction { .. } | Flaw::MissingParameter { .. }) => literal,
        _ if !partial::is_known(written) => None,
        Some(Flaw::CutLibrary { .. }) if behaviour.keeps_library_project => None,
        None if drops_tag => Some(Flaw::TagBeforeDigest {
            reference: reference.to_owned(),
        }),
        None => swallowed_entry(written, &image),
        fatal => fatal,
    };
    let alias = alias.filter(|alias| !alias.is_empty()).map(str::to_owned);
    Listing {
        alias,
        image,
        flaw,
        field: written.into(),
        at: at.clone(),
    }
}

/// Entries that lack a comma end up in the constraint of the one before, which itself still works.
fn swallowed_entry(written: &str, image: &Image) -> Option<Flaw> {
    let constraint = image.tag.as_deref()?;
    let holds_entry = constraint.contains('/') && constraint.contains(char::is_whitespace);
    holds_entry.then(|| Flaw::MissingComma {
        written: written.to_owned(),
        swallows_only: true,
    })
}

fn is_range_tail(written: &str) -> bool {
    let is_bare_version = written.contains('.')
        && written
            .trim_start_matches('v')
            .chars()
            .all(|c| c.is_ascii_digit() || ".x*".contains(c));
    is_bare_version || written.starts_with(['<', '>', '=', '!', '~', '^'])
}

/// What keeps an entry from ever matching a running image.
fn fatal_flaw(written: &str, alias: Option<&str>, reference: &str, image: &Image) -> Option<Flaw> {
    let alias = alias.unwrap_or("");
    let constraint = image.tag.as_deref().unwrap_or("");
    let has_host = !image.registry.is_empty();
    let written = written.to_owned();
    let action = written
        .split_once("{{")
        .and_then(|(_, rest)| rest.split("}}").next())
        .map(str::trim);
    Some(
        if action.is_some_and(|action| !action.starts_with(['.', '-']) && !action.contains(' ')) {
            Flaw::MissingParameter { written }
        } else if action.is_some() {
            Flaw::LiteralAction { written }
        } else if is_range_tail(&written) {
            Flaw::RangeTail { written }
        } else if alias.contains(':') {
            Flaw::RangeAsAlias {
                written,
                alias: alias.to_owned(),
                image: reference.to_owned(),
            }
        } else if reference != reference.trim() || alias != alias.trim() {
            Flaw::SpacesAroundEquals { written }
        } else if image.identity().contains(char::is_whitespace) || alias.contains('\n') {
            Flaw::MissingComma {
                written,
                swallows_only: false,
            }
        } else if !has_host && constraint.contains('/') && !constraint.contains(char::is_whitespace)
        {
            Flaw::HostWithoutDot {
                written,
                name: image.name.clone(),
            }
        } else if image.name.contains(char::is_uppercase) {
            Flaw::Capitals {
                image: image.identity(),
            }
        } else if image.package().is_none() {
            Flaw::NotAReference { written }
        } else {
            let name = image.name.strip_prefix("library/").filter(|_| has_host)?;
            if !image.package()?.is_docker_hub() {
                return Some(Flaw::CutLibrary {
                    image: image.identity(),
                });
            }
            Flaw::KeptLibrary {
                image: image.identity(),
                meant: format!("{}/{name}", image.registry),
            }
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Release;
    use crate::updater::releases;

    fn read(list: &str, release: Release) -> Vec<String> {
        let describe = |Listing {
                            alias, image, flaw, ..
                        }: Listing| {
            let flaw = flaw.map_or("", |flaw| {
                if flaw.stops_updates() {
                    " stopped"
                } else {
                    " flawed"
                }
            });
            format!(
                "{}|{}|{}{flaw}",
                alias.unwrap_or_default(),
                image.identity(),
                image.tag.clone().unwrap_or_default()
            )
        };
        parse_list(list, &Location::default(), releases::behaviour(release))
            .into_iter()
            .map(describe)
            .collect()
    }

    #[test]
    fn entries_are_read_as_the_controller_reads_them() {
        let pinned = format!("a=r/x:1@sha256:{}", "a".repeat(64));
        for (list, wanted) in [
            ("a=r/x:>=1.0 <2.0,", vec!["a|r/x|>=1.0 <2.0"]),
            ("a=r/x:>=1.0,<=2.0", vec!["a|r/x|>=1.0", "<|2.0| stopped"]),
            ("r/x:>=1.0", vec!["r/x:>|1.0| stopped"]),
            ("a = r/x", vec!["a | r/x| stopped"]),
            ("a=r/x:1.x\nb=r/y", vec!["a|r/x|1.x\nb=r/y flawed"]),
            (
                "nginx, library/nginx, docker.io/library/nginx",
                vec!["|nginx|", "|library/nginx|", "|docker.io/nginx|"],
            ),
            (
                "docker.io/library/nginx:~1.2",
                vec!["|docker.io/library/nginx|~1.2 stopped"],
            ),
            (
                "host:5000/x:1.x, host:5000/x:~1.2",
                vec!["|host:5000/x|1.x", "|host|5000/x:~1.2 stopped"],
            ),
            (
                "ghcr.io/Owner/x, ghcr.io/a/../b",
                vec!["|ghcr.io/Owner/x| stopped", "|ghcr.io/a/../b| stopped"],
            ),
            (&pinned, vec!["a|r/x| flawed"]),
        ] {
            assert_eq!(read(list, Release(0, 16, 0)), wanted);
        }
        assert_eq!(
            read(&format!("b = r/x, {pinned}"), releases::NEWEST),
            ["b|r/x|", "a|r/x|1"]
        );
    }
}
