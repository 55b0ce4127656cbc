//! GHCR's package versions, through GitHub's REST API.

use std::time::Duration;

use octocrab::Octocrab;
use octocrab::models::packages::{PackageType, PackageVersion};
use tokio::sync::OnceCell;

use super::credentials;
use super::once::OncePerKey;
use crate::model::image::is_digest;
use crate::model::{PackageName, Push, PushTimesFailure, Silence, Tag};
use crate::net::Secret;
use crate::net::api::{self, InvalidSetup};

/// Picks do not need push times, so they are not worth a long wait.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct PackagesApi {
    github: Octocrab,
    kinds_by_owner: OncePerKey<Result<Vec<OwnerKind>, PushTimesFailure>>,
    own_login: OnceCell<Option<String>>,
    /// By route, since several packages may come from one repository.
    comparisons: OncePerKey<Result<bool, Silence>>,
}

/// It decides under which route GitHub lists an owner's packages.
#[derive(Clone, Copy)]
enum OwnerKind {
    Organisation,
    User,
    /// A user's private packages are documented only under `/user`.
    OwnAccount,
}

/// One package's versions.
pub struct Listing {
    github: Octocrab,
    owner_kind: OwnerKind,
    owner: String,
    name: String,
}

pub struct Page {
    pub pushes: Vec<Push>,
    pub has_next: bool,
    pub last: Option<u32>,
}

impl PackagesApi {
    pub fn new(client: &reqwest::Client, token: &Secret) -> Result<Self, PushTimesFailure> {
        let github = api::connect(
            client,
            &credentials::packages_api_url(),
            token.clone(),
            PATIENCE,
        )
        .map_err(|invalid| match invalid {
            InvalidSetup::Insecure => PushTimesFailure::InsecureApi,
            InvalidSetup::Token => PushTimesFailure::InvalidToken,
        })?;
        Ok(Self {
            github,
            kinds_by_owner: OncePerKey::new(),
            own_login: OnceCell::new(),
            comparisons: OncePerKey::new(),
        })
    }

    /// The package's listing, and its first page.
    pub async fn open(&self, package: &PackageName) -> Result<(Listing, Page), PushTimesFailure> {
        let mut last_failure = PushTimesFailure::NoOwner;
        let (owner, name) = package
            .path
            .split_once('/')
            .ok_or(PushTimesFailure::NoOwner)?;
        let listing = |owner_kind| Listing {
            github: self.github.clone(),
            owner_kind,
            owner: owner.to_owned(),
            name: name.to_owned(),
        };
        // Most owners are organisations, so an owner's first package is asked for while the owner is looked up.
        let mut guess = None;
        let kinds = async {
            let of_organisation = listing(OwnerKind::Organisation);
            let (kinds, page) = futures_util::join!(self.kinds_of(owner), of_organisation.page(1));
            match guess.insert(page) {
                Ok(_) => Ok(vec![OwnerKind::Organisation]),
                Err(_) => kinds,
            }
        };
        for owner_kind in self.kinds_by_owner.get(owner, kinds).await? {
            let listing = listing(owner_kind);
            let page = match (owner_kind, guess.take()) {
                (OwnerKind::Organisation, Some(page)) => page,
                _ => listing.page(1).await,
            };
            match page {
                Ok(page) => return Ok((listing, page)),
                Err(failure) => last_failure = failure,
            }
        }
        Err(last_failure)
    }

    async fn kinds_of(&self, owner: &str) -> Result<Vec<OwnerKind>, PushTimesFailure> {
        match self
            .github
            .users(owner)
            .profile()
            .await
            .map_err(api::failure_of)
        {
            Ok(profile) if profile.r#type == "Organization" => Ok(vec![OwnerKind::Organisation]),
            Ok(_) if self.own_login().await == Some(owner) => {
                Ok(vec![OwnerKind::User, OwnerKind::OwnAccount])
            }
            Ok(_) => Ok(vec![OwnerKind::User]),
            Err(failure) if failure.refusal().is_some_and(|answer| answer.status != 401) => {
                Ok(vec![OwnerKind::Organisation, OwnerKind::User])
            }
            Err(failure) => Err(PushTimesFailure::Api(failure)),
        }
    }

    /// Whether the branch holds the commit. GitHub refuses alike for a branch that is not there and for a
    /// repository that the token may not read.
    pub async fn branch_holds(
        &self,
        repository: &str,
        branch: &str,
        commit: &str,
    ) -> Result<bool, Silence> {
        let branch: String = url::form_urlencoded::byte_serialize(branch.as_bytes()).collect();
        let route = format!("/repos/{repository}/compare/{branch}...{commit}");
        self.comparisons.get(&route, self.is_behind(&route)).await
    }

    async fn is_behind(&self, route: &str) -> Result<bool, Silence> {
        // octocrab's model demands every field of every commit, and one is enough.
        #[derive(serde::Deserialize)]
        struct Comparison {
            status: String,
        }

        let reply: Result<Comparison, _> = self
            .github
            .get(route, Some(&[("per_page", 1)]))
            .await
            .map_err(api::failure_of);
        match reply.as_ref().map(|comparison| comparison.status.as_str()) {
            Ok("identical" | "behind") => Ok(true),
            Ok("ahead" | "diverged") => Ok(false),
            Err(failure) if failure.refusal().is_some() => Err(Silence::Refused),
            _ => Err(Silence::Failed),
        }
    }

    async fn own_login(&self) -> Option<&str> {
        let ask = async || {
            Some(
                self.github
                    .current()
                    .user()
                    .await
                    .ok()?
                    .login
                    .to_lowercase(),
            )
        };
        self.own_login.get_or_init(ask).await.as_deref()
    }
}

impl Listing {
    /// Asking does not count against the quota.
    pub async fn requests_left(&self) -> Option<usize> {
        let limits: serde_json::Value = self.github.get("/rate_limit", None::<&()>).await.ok()?;
        limits
            .pointer("/resources/core/remaining")?
            .as_u64()?
            .try_into()
            .ok()
    }

    pub async fn page(&self, number: u32) -> Result<Page, PushTimesFailure> {
        let packages = match self.owner_kind {
            OwnerKind::Organisation => self.github.packages().org(&self.owner),
            OwnerKind::User => self.github.packages().user(&self.owner),
            OwnerKind::OwnAccount => self.github.packages().current(),
        };
        let request = packages
            .list_versions(PackageType::Container, &self.name)
            .per_page(100)
            .page(number);
        let page = request
            .send()
            .await
            .map_err(|error| PushTimesFailure::Api(api::failure_of(error)))?;
        Ok(Page {
            has_next: page.next.is_some(),
            last: page.number_of_pages(),
            pushes: page.items.into_iter().filter_map(push_of).collect(),
        })
    }
}

fn push_of(version: PackageVersion) -> Option<Push> {
    let container = version.metadata.and_then(|metadata| metadata.container);
    let tags = container.into_iter().flat_map(|container| container.tags);
    is_digest(&version.name).then(|| Push {
        id: Some(version.id.into_inner()),
        digest: version.name.into(),
        pushed: version.created_at,
        tags: tags.map(Tag::from).collect(),
    })
}
