//! GitHub's REST API: octocrab's typed routes, sent under our retry policy and limits.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{Method, Request, Response};
use http_body_util::{BodyExt, Full};
use octocrab::{AuthState, OctoBody, Octocrab, OctocrabBuilder};
use url::Url;

use super::client::can_carry_secrets;
use super::reply::{Reply, transport_failure};
use super::secret::{Secret, variable};
use super::throttle::Throttle;
use crate::model::{NetCause, NetFailure};

pub const PUBLIC_API: &str = "https://api.github.com";
const AT_ONCE: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum InvalidSetup {
    #[error("GITHUB_API_URL must be an https:// URL, or http:// on this machine")]
    Insecure,
    #[error("the GitHub token holds a space or a line break")]
    Token,
}

pub fn configured_url() -> String {
    variable("GITHUB_API_URL").unwrap_or_else(|| PUBLIC_API.to_owned())
}

/// `patience` is the longest pause that GitHub may ask for before we do without it.
pub fn connect(
    client: &reqwest::Client,
    url: &str,
    token: Secret,
    patience: Duration,
) -> Result<Octocrab, InvalidSetup> {
    if !Url::parse(url).is_ok_and(|url| can_carry_secrets(&url)) {
        return Err(InvalidSetup::Insecure);
    }
    if !token.expose().bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(InvalidSetup::Token);
    }
    let connection = Arc::new(Connection {
        client: client.clone(),
        url: url.trim_end_matches('/').to_owned(),
        token,
        throttle: Throttle::new(AT_ONCE, patience),
    });
    let service = tower::service_fn(move |request| connection.clone().exchange(request));
    let Ok(github) = OctocrabBuilder::new_empty()
        .with_service(service)
        .with_auth(AuthState::None)
        .build();
    Ok(github)
}

/// Why a call through [`connect`]'s client failed.
pub fn failure_of(error: octocrab::Error) -> NetFailure {
    let malformed = |error: &serde_json::Error| {
        NetFailure::lasting(NetCause::Malformed {
            line: error.line(),
            column: error.column(),
        })
    };
    match &error {
        octocrab::Error::Service { source, .. } => source
            .downcast_ref()
            .cloned()
            .unwrap_or_else(|| transport_failure(&error)),
        octocrab::Error::Serde { source, .. } => malformed(source),
        octocrab::Error::Json { source, .. } => malformed(source.inner()),
        _ => transport_failure(&error),
    }
}

struct Connection {
    client: reqwest::Client,
    url: String,
    token: Secret,
    throttle: Throttle,
}

impl Connection {
    async fn exchange(
        self: Arc<Self>,
        request: Request<OctoBody>,
    ) -> Result<Response<Full<Bytes>>, NetFailure> {
        let (head, body) = request.into_parts();
        let body = body
            .collect()
            .await
            .map_err(|error| transport_failure(&error))?
            .to_bytes();
        // Only the route is taken, so that nothing in a reply can lead the token elsewhere.
        let route = head
            .uri
            .path_and_query()
            .map_or("/", |route| route.as_str());
        let send = || self.send(&head.method, route, body.clone());
        let mut reply = match head.method {
            Method::GET => self.throttle.read(send).await?,
            _ => self.throttle.write(send).await?,
        };
        if let Some(moved) = self
            .moved_route(&reply)
            .filter(|_| head.method == Method::GET)
        {
            let query = head.uri.query().filter(|_| !moved.contains('?'));
            let route = query.map_or(moved.clone(), |query| format!("{moved}?{query}"));
            reply = self
                .throttle
                .read(|| self.send(&head.method, &route, body.clone()))
                .await?;
        }
        if !reply.status.is_success() {
            return Err(NetFailure::lasting(NetCause::Answered(reply.answer())));
        }
        let mut response = Response::new(Full::new(reply.body));
        *response.headers_mut() = reply.headers;
        Ok(response)
    }

    /// Where a renamed repository now is, if that is on this same API.
    fn moved_route(&self, reply: &Reply) -> Option<String> {
        let location = reply
            .headers
            .get("location")
            .filter(|_| reply.status.is_redirection())?;
        let route = location.to_str().ok()?.strip_prefix(&self.url)?;
        route.starts_with('/').then(|| route.to_owned())
    }

    async fn send(&self, method: &Method, route: &str, body: Bytes) -> Result<Reply, NetFailure> {
        let mut request = self
            .client
            .request(method.clone(), format!("{}{route}", self.url));
        request = request
            .bearer_auth(self.token.expose())
            .header("accept", "application/vnd.github+json");
        if !body.is_empty() {
            request = request
                .header("content-type", "application/json")
                .body(body);
        }
        Reply::to(request, &[&self.token]).await?.whole_json()
    }
}
