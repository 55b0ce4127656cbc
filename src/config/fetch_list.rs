//! The addresses that the configuration lets a run download from.

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;
use url::Url;

/// Globs in which `*` stops at `/` and `**` does not. One that matches an address covers all below it.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "Vec<String>")]
pub struct FetchList(
    #[cfg_attr(test, schemars(with = "super::patterns::Strings"))] Vec<GlobMatcher>,
);

impl TryFrom<Vec<String>> for FetchList {
    type Error = String;

    fn try_from(written: Vec<String>) -> Result<Self, String> {
        let compile = |pattern: &String| {
            if !["https://", "http://", "oci://"]
                .iter()
                .any(|scheme| pattern.starts_with(scheme))
            {
                return Err(format!(
                    "`{pattern}` must start with `https://`, `http://` or `oci://`"
                ));
            }
            let glob = GlobBuilder::new(pattern.trim_end_matches('/').trim_end_matches(".git"))
                .literal_separator(true)
                .case_insensitive(true)
                .build();
            Ok(glob.map_err(|error| error.to_string())?.compile_matcher())
        };
        written
            .iter()
            .map(compile)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

impl FetchList {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn written(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|matcher| matcher.glob().glob())
    }

    pub fn covers(&self, address: &str) -> bool {
        let Some(address) = plain_address(address).filter(|_| !self.is_empty()) else {
            return false;
        };
        let starts = address
            .match_indices('/')
            .skip(2)
            .map(|(end, _)| &address[..end])
            .chain([address.as_str()]);
        starts.into_iter().any(|start| {
            self.0
                .iter()
                .any(|matcher| matcher.is_match(start.trim_end_matches(".git")))
        })
    }
}

/// The scheme, host and path, as a client would resolve them. An address for SSH stands for the same one over HTTPS.
pub fn plain_address(address: &str) -> Option<String> {
    let address = address.trim().trim_start_matches("git::");
    let with_scheme = match (
        address.strip_prefix("git@"),
        address.strip_prefix("ssh://git@"),
    ) {
        (Some(rest), _) => format!("https://{}", rest.replacen(':', "/", 1)),
        (_, Some(rest)) => format!("https://{rest}"),
        _ if address.contains("://") => address.to_owned(),
        _ => format!("https://{address}"),
    };
    let url = Url::parse(&with_scheme).ok().filter(|url| {
        url.username().is_empty() && !address.contains("..") && !address.contains(['%', '\\'])
    })?;
    let port = url
        .port()
        .map(|port| format!(":{port}"))
        .unwrap_or_default();
    Some(format!(
        "{}://{}{port}{}",
        url.scheme(),
        url.host_str()?,
        url.path().trim_end_matches('/')
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_lies_below_a_pattern_is_covered() {
        let list = FetchList::try_from(
            [
                "https://github.com/acme/*",
                "https://*.example.com",
                "oci://ghcr.io/acme/**",
            ]
            .map(String::from)
            .to_vec(),
        )
        .unwrap();
        for address in [
            "https://github.com/acme/web.git",
            "git@github.com:acme/web",
            "github.com/acme/web//deploy?ref=v1",
            "https://charts.example.com/stable",
            "oci://ghcr.io/acme/charts/web",
        ] {
            assert!(list.covers(address), "{address}");
        }
        for address in [
            "https://github.com/acme-labs/web",
            "https://github.com/acme/../other/web",
            "https://other.org?.example.com",
            "https://charts.example.com@other.org",
            "http://github.com/acme/web",
        ] {
            assert!(!list.covers(address), "{address}");
        }
    }
}
