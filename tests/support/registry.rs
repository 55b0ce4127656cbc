//! The OCI distribution API, with GHCR's token flow, paging and redirects.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::http::{Reply, Request};
use super::hub::{State, TOKEN};
use super::package::Package;

const MOST_TAGS_A_PAGE: usize = 1000;

fn refusal(status: u16, message: &str) -> Reply {
    Reply::json(
        status,
        &json!({"errors": [{"code": "DENIED", "message": message}]}),
    )
}

impl State {
    pub(super) fn registry(&self, request: &Request) -> Reply {
        if request.path == "/token" {
            return self.token(request);
        }
        let mut parts = request.path.trim_start_matches("/v2/").rsplitn(3, '/');
        let (Some(reference), Some(section), Some(name)) =
            (parts.next(), parts.next(), parts.next())
        else {
            return refusal(404, "no such route");
        };
        if request.header("authorization") != format!("Bearer pull:{name}") {
            let challenge = format!(
                r#"Bearer realm="http://{}/token",service="stand-in""#,
                request.header("host")
            );
            return refusal(401, "authentication required").with("www-authenticate", challenge);
        }
        let Some(package) = self.packages.get(name) else {
            return refusal(404, "repository name not known");
        };
        if section == "tags" {
            return tag_page(package, request);
        }
        let digest = package
            .digests
            .get(reference)
            .map_or(reference, String::as_str);
        let is_gone = |tag: &String| {
            package.digests.get(tag).is_some_and(|index| {
                String::from_utf8_lossy(&package.content[index].1).contains(digest)
            })
        };
        match package
            .content
            .get(digest)
            .filter(|_| !self.gutted.iter().any(is_gone))
        {
            Some(_) if section == "blobs" => Reply::bytes(307, "")
                .with("location", format!("{}/{name}/{digest}", self.blobs_url)),
            Some((media_type, bytes)) if request.header("accept").contains(media_type) => {
                Reply::bytes(200, bytes.clone())
                    .with("content-type", media_type)
                    .with("docker-content-digest", digest)
            }
            _ => refusal(404, "manifest unknown"),
        }
    }

    fn token(&self, request: &Request) -> Reply {
        let name = request.query["scope"].split(':').nth(1).unwrap();
        let login = request
            .header("authorization")
            .strip_prefix("Basic ")
            .map(|login| BASE64_STANDARD.decode(login));
        let is_allowed = match login {
            Some(login) => login.unwrap().ends_with(TOKEN.as_bytes()),
            None => self.packages.contains_key(name) && !self.private.contains(name),
        };
        if is_allowed {
            Reply::json(200, &json!({"token": format!("pull:{name}")}))
        } else {
            refusal(403, "denied")
        }
    }

    pub(super) fn blob(&self, request: &Request) -> Reply {
        let (name, digest) = request.path[1..].rsplit_once('/').unwrap();
        Reply::bytes(200, self.packages[name].content[digest].1.clone())
    }
}

fn tag_page(package: &Package, request: &Request) -> Reply {
    let size = request.number("n").unwrap_or(100).min(MOST_TAGS_A_PAGE);
    let shown = package
        .tags
        .iter()
        .position(|tag| Some(tag) == request.query.get("last"))
        .map_or(0, |last| last + 1);
    let (page, rest) = package.tags[shown..].split_at(size.min(package.tags.len() - shown));
    let reply = Reply::json(200, &json!({"tags": page}));
    match page.last().filter(|_| !rest.is_empty()) {
        Some(last) => reply.with(
            "link",
            format!(r#"<{}?last={last}&n={size}>; rel="next""#, request.path),
        ),
        None => reply,
    }
}
