//! Finds each registry's own credentials: in the environment, from `gh`, or in Docker's logins and helpers.

use std::process::{Command, Stdio};
use std::time::Duration;

use docker_credential::DockerCredential;
use url::Url;

use crate::model::PackageName;
use crate::net::{self, Secret, api};

const HELPER_TIME_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Credential {
    Password { user: String, secret: Secret },
    IdentityToken(Secret),
}

impl Credential {
    pub fn secret(&self) -> &Secret {
        match self {
            Self::Password { secret, .. } | Self::IdentityToken(secret) => secret,
        }
    }
}

/// On GitHub Enterprise, `GITHUB_TOKEN` and `GITHUB_API_URL` are that server's and have nothing to do with ghcr.io.
fn is_enterprise() -> bool {
    let server = net::variable("GITHUB_SERVER_URL")
        .or_else(|| net::variable("GITHUB_API_URL"))
        .and_then(|url| Url::parse(&url).ok());
    server.is_some_and(|url| {
        !net::is_loopback(&url) && !matches!(url.host_str(), Some("github.com" | "api.github.com"))
    })
}

/// Where ghcr.io's package versions are listed.
pub fn packages_api_url() -> String {
    if is_enterprise() {
        api::PUBLIC_API.to_owned()
    } else {
        api::configured_url()
    }
}

/// `GITHUB_TOKEN`, unless it belongs to another host than [`packages_api_url`].
pub fn token_for_packages_api() -> Option<Secret> {
    Secret::from_variable("GITHUB_TOKEN").filter(|_| !is_enterprise())
}

/// In the order in which to try them.
pub async fn find(package: &PackageName) -> Vec<Credential> {
    let tokens = if package.is_ghcr() {
        github_tokens().await
    } else {
        Vec::new()
    };
    let as_password = |secret| Credential::Password {
        user: "x-access-token".into(),
        secret,
    };
    let mut found: Vec<Credential> = tokens.into_iter().map(as_password).collect();
    let server = if package.is_docker_hub() {
        "https://index.docker.io/v1/".to_owned()
    } else {
        package.host.clone()
    };
    // Podman keeps Docker Hub's login under the plain host.
    let host = package.host.clone();
    found.extend(
        in_time(move || {
            docker_login(&server).or_else(|| (host != server).then(|| docker_login(&host))?)
        })
        .await,
    );
    found.dedup();
    found
}

async fn github_tokens() -> Vec<Secret> {
    if is_enterprise() {
        return Vec::from_iter(Secret::from_variable("GHCR_TOKEN"));
    }
    let names = ["GHCR_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"];
    let mut tokens: Vec<Secret> = names
        .into_iter()
        .filter_map(Secret::from_variable)
        .collect();
    if tokens.is_empty() {
        tokens.extend(in_time(gh_token).await);
    }
    tokens
}

/// A helper may wait for a keychain prompt that nobody answers.
async fn in_time<T: Send + 'static>(ask: impl FnOnce() -> Option<T> + Send + 'static) -> Option<T> {
    // A thread of its own, since the runtime would wait for a blocking task on the way out.
    let (sender, answer) = tokio::sync::oneshot::channel();
    std::thread::Builder::new()
        .spawn(move || sender.send(ask()))
        .ok()?;
    tokio::time::timeout(HELPER_TIME_LIMIT, answer)
        .await
        .ok()?
        .ok()?
}

fn gh_token() -> Option<Secret> {
    let output = Command::new("gh")
        .args(["auth", "token", "--hostname", "github.com"])
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let token = String::from_utf8(output.stdout)
        .ok()
        .filter(|token| output.status.success() && !token.trim().is_empty())?;
    Some(Secret::new(token.trim()))
}

fn docker_login(server: &str) -> Option<Credential> {
    Some(
        match docker_credential::get_credential(server)
            .or_else(|_| docker_credential::get_podman_credential(server))
            .ok()?
        {
            DockerCredential::UsernamePassword(user, password) => Credential::Password {
                user,
                secret: Secret::new(password),
            },
            DockerCredential::IdentityToken(token) => Credential::IdentityToken(Secret::new(token)),
        },
    )
}
