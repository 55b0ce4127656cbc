//! Tags, manifests and configs of one package, through the OCI distribution API.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use futures_util::future::join_all;
use futures_util::try_join;
use http::Method;
use serde::Deserialize;
use sha2::{Digest, Sha384, Sha512};
use url::Url;

use super::manifest::{self, Manifest};
use super::once::OncePerKey;
use super::provenance;
use super::session::Session;
use super::transport::Call;
use crate::model::image::{is_digest, is_tag};
use crate::model::{
    Artifact, Build, Child, Claims, Family, ImageConfig, NetCause, NetFailure, Outline,
    RegistryFailure, Tag,
};
use crate::net::Reply;
use crate::text::hash::sha256_hex;

const PAGE: usize = 1000;
const MOST_TAG_PAGES: usize = 2000;
const MOST_TAGS: usize = 500_000;

type Read<T> = Result<T, RegistryFailure>;

/// What each digest holds, which never changes. Tags are never cached.
pub type Records = HashMap<String, Artifact>;

pub struct Oci {
    session: Session,
    /// Manifest reads left, on a registry that counts them.
    allowance: Option<Rc<Cell<usize>>>,
    pub cached: Records,
    ahead: RefCell<HashMap<Tag, Reply>>,
    by_tag: OncePerKey<Read<Build>>,
    by_digest: OncePerKey<Read<Artifact>>,
}

#[derive(Deserialize)]
struct TagPage {
    tags: Option<Vec<Tag>>,
}

impl Oci {
    pub fn new(session: Session, allowance: Option<Rc<Cell<usize>>>) -> Self {
        Self {
            session,
            allowance,
            cached: Records::new(),
            ahead: RefCell::default(),
            by_tag: OncePerKey::new(),
            by_digest: OncePerKey::new(),
        }
    }

    fn url(&self, rest: &str) -> Read<Url> {
        let path = format!("v2/{}/{rest}", self.session.package.path);
        self.session
            .base
            .join(&path)
            .map_err(|error| RegistryFailure::InvalidAddress(error.to_string()))
    }

    /// The `likely` tags' manifests are fetched beside the first page, and their wanted children beside
    /// any later ones. The cache, which may hold those, opens only once the tags are listed.
    pub async fn tags(
        &self,
        likely: impl Future<Output = Vec<Tag>>,
        is_wanted: &dyn Fn(&Child) -> bool,
    ) -> Read<Vec<Tag>> {
        self.session.sign_in_early().await?;
        let url = self.url(&format!("tags/list?n={PAGE}"))?;
        let manifests = async { Ok(self.read_ahead(likely.await).await) };
        let (first_page, manifests) = try_join!(self.tag_page(&url), manifests)?;
        let is_long = first_page.1.is_some();
        let children =
            manifests.iter().filter(|_| is_long).flat_map(|reply| {
                match manifest::parse(&reply.body) {
                    Ok(Manifest::Complete(Artifact::Index(children))) => children,
                    _ => Vec::new(),
                }
            });
        let wanted = children
            .filter(is_wanted)
            .map(|child| child.digest.into())
            .collect();
        let children = async { Ok(self.read_ahead(wanted).await) };
        Ok(try_join!(self.tags_from(url, first_page), children)?.0)
    }

    async fn tags_from(&self, mut url: Url, first_page: (Vec<Tag>, Option<Url>)) -> Read<Vec<Tag>> {
        let mut tags = Vec::new();
        let mut seen_tags = HashSet::new();
        let mut seen_pages = HashSet::new();
        let mut sends_links = false;
        let mut in_hand = Some(first_page);
        while seen_pages.len() < MOST_TAG_PAGES
            && tags.len() <= MOST_TAGS
            && seen_pages.insert(url.clone())
        {
            let (page, next) = match in_hand.take() {
                Some(page) => page,
                None => match self.tag_page(&url).await {
                    // ECR's cursor is opaque, and it refuses a tag's name in its place.
                    Err(RegistryFailure::ListingRefused { answer, .. })
                        if !sends_links && matches!(answer.status, 400 | 404..500) =>
                    {
                        return Ok(tags);
                    }
                    page => page?,
                },
            };
            let (size, known) = (page.len(), tags.len());
            tags.extend(page.into_iter().filter(|tag| seen_tags.insert(tag.clone())));
            sends_links |= next.is_some();
            // The link is optional, so a full page without one need not be the last.
            let may_go_on = !sends_links && self.is_full_page(size) && tags.len() > known;
            url = match (next, tags.last()) {
                (Some(next), _) => next,
                (None, Some(last)) if may_go_on => {
                    self.url(&format!("tags/list?n={PAGE}&last={last}"))?
                }
                (None, _) => return Ok(tags),
            };
        }
        Err(RegistryFailure::EndlessListing {
            most_tags: MOST_TAGS,
            most_pages: MOST_TAG_PAGES,
        })
    }

    /// GHCR gives as many as are asked for. Others may stop at a round number of their own.
    fn is_full_page(&self, size: usize) -> bool {
        size == PAGE || !self.session.package.is_ghcr() && size.is_multiple_of(50)
    }

    /// The page's tags, and where the next page is.
    async fn tag_page(&self, url: &Url) -> Read<(Vec<Tag>, Option<Url>)> {
        let reply = self.session.fetch(&Call::json(url.clone())).await?;
        if !reply.status.is_success() {
            return Err(RegistryFailure::ListingRefused {
                package: self.session.package.clone(),
                answer: reply.answer(),
                had_credentials: self.session.has_credentials(),
            });
        }
        let page: TagPage = reply.json().map_err(RegistryFailure::MalformedListing)?;
        let tags = page.tags.unwrap_or_default();
        // The controller would rank such a name, and we could not even ask for it.
        if let Some(invalid) = tags.iter().find(|tag| !is_tag(tag)) {
            return Err(RegistryFailure::InvalidTag(invalid.to_string()));
        }
        let next = reply.next_link().map(|link| url.join(link)).transpose();
        Ok((tags, next.map_err(|_| RegistryFailure::InvalidNextPage)?))
    }

    /// Fetches manifests ahead of need, and nothing that they refer to. One that fails is asked for again.
    async fn read_ahead(&self, references: Vec<Tag>) -> Vec<Reply> {
        let read = async |reference: Tag| {
            let reply = self.manifest(&reference).await.ok()?;
            self.ahead.borrow_mut().insert(reference, reply.clone());
            Some(reply)
        };
        join_all(references.into_iter().map(read))
            .await
            .into_iter()
            .flatten()
            .collect()
    }

    /// What a tag points at now. `hint` is its digest according to the package's pushes.
    pub async fn tagged(&self, tag: &str, hint: Option<&str>) -> Read<Build> {
        self.by_tag.get(tag, self.read_tag(tag, hint)).await
    }

    async fn read_tag(&self, tag: &str, hint: Option<&str>) -> Read<Build> {
        let is_metered = self.allowance.is_some();
        let known_digest = match hint {
            None if is_metered => self.digest_for_free(tag).await,
            hint => hint.map(str::to_owned),
        };
        if let Some(digest) =
            known_digest.filter(|digest| is_metered || self.cached.contains_key(digest))
        {
            let artifact = self.stored(&digest).await?;
            return Ok(Build { digest, artifact });
        }
        let reply = self.manifest(tag).await?;
        let digest = digest_of(&reply);
        let artifact = self.cached_or(&digest, self.artifact(reply)).await?;
        Ok(Build { digest, artifact })
    }

    pub async fn stored(&self, digest: &str) -> Read<Artifact> {
        let read = async { self.artifact(self.manifest(digest).await?).await };
        self.cached_or(digest, read).await
    }

    /// Bytes that only a reader of the package can know, and that stay the same: the manifest of its first
    /// lasting tag. A package that was read with no credentials is public, and needs none.
    pub async fn secret(&self, tags: &[Tag]) -> Option<Vec<u8>> {
        if !self.session.has_credentials() {
            return Some(Vec::new());
        }
        let tag = tags
            .iter()
            .find(|tag| !Family::of(tag, &[]).moves)
            .or(tags.first())?;
        Some(
            self.read_ahead(vec![tag.clone()])
                .await
                .first()?
                .body
                .to_vec(),
        )
    }

    /// As the registry has it now, whatever the cache says.
    pub async fn outline(&self, reference: &str) -> Read<Outline> {
        let reply = self.manifest(reference).await?;
        Ok(Outline {
            parts: manifest::parts(&reply.body)?,
            digest: digest_of(&reply),
        })
    }

    /// Whether the registry says that it lacks this manifest. The cache is no evidence either way.
    pub async fn lacks(&self, digest: &str, is_read_anyway: bool) -> bool {
        let failure = if is_read_anyway && !self.cached.contains_key(digest) {
            self.stored(digest).await.err()
        } else {
            self.manifest(digest).await.err()
        };
        failure.is_some_and(|failure| failure.is_missing())
    }

    /// It is kept as the labels of an image, so that the cache can hold it.
    pub async fn provenance(&self, attestation: &str) -> Read<Option<Claims>> {
        let read = async {
            let manifest = self.manifest(attestation).await?.json().unwrap_or_default();
            let labels = match provenance::layer_in(&manifest) {
                Some(layer) => {
                    provenance::in_statement(&self.blob(layer).await?.json().unwrap_or_default())
                }
                None => Claims::default(),
            };
            Ok(Artifact::Image(ImageConfig {
                labels,
                ..ImageConfig::default()
            }))
        };
        Ok(
            match self
                .cached_or(&format!("claims of {attestation}"), read)
                .await?
            {
                Artifact::Image(config) if !config.labels.is_empty() => Some(config.labels),
                _ => None,
            },
        )
    }

    async fn cached_or(
        &self,
        digest: &str,
        read: impl Future<Output = Read<Artifact>>,
    ) -> Read<Artifact> {
        match self.cached.get(digest) {
            Some(artifact) => Ok(artifact.clone()),
            None => self.by_digest.get(digest, read).await,
        }
    }

    /// Docker Hub does not count `HEAD` requests.
    async fn digest_for_free(&self, tag: &str) -> Option<String> {
        let url = self.url(&format!("manifests/{tag}")).ok()?;
        let call = Call {
            method: Method::HEAD,
            accept: manifest::ACCEPT,
            verify: &Ok,
            ..Call::json(url)
        };
        declared_digest(&self.session.fetch(&call).await.ok()?).map(str::to_owned)
    }

    async fn manifest(&self, reference: &str) -> Read<Reply> {
        if let Some(reply) = self.ahead.borrow_mut().remove(reference) {
            return Ok(reply);
        }
        if let Some(left) = &self.allowance {
            left.set(
                left.get()
                    .checked_sub(1)
                    .ok_or(RegistryFailure::QuotaSpent)?,
            );
        }
        self.content("manifests", reference, manifest::ACCEPT).await
    }

    async fn blob(&self, digest: &str) -> Read<Reply> {
        self.content("blobs", digest, "*/*").await
    }

    async fn content(&self, section: &str, reference: &str, accept: &str) -> Read<Reply> {
        let url = self.url(&format!("{section}/{reference}"))?;
        let call = Call {
            accept,
            verify: &|reply| verified(reply, reference),
            ..Call::json(url)
        };
        let reply = self.session.fetch(&call).await?;
        if !reply.status.is_success() {
            return Err(RegistryFailure::ContentRefused(reply.answer()));
        }
        Ok(reply)
    }

    async fn artifact(&self, reply: Reply) -> Read<Artifact> {
        match manifest::parse(&reply.body)? {
            Manifest::Complete(artifact) => Ok(artifact),
            Manifest::NeedsConfig(digest) => {
                Ok(manifest::parse_config(&self.blob(&digest).await?.body))
            }
        }
    }

    pub fn newly_read(&self) -> Records {
        self.by_digest.successes()
    }

    pub fn read_tags(&self) -> HashMap<String, Build> {
        self.by_tag.successes()
    }
}

fn verified(reply: Reply, reference: &str) -> Result<Reply, NetFailure> {
    // A schema 1 digest leaves out the signature, so it cannot be checked against the body.
    let is_signed = reply
        .header("content-type")
        .is_some_and(|kind| kind.contains("prettyjws"));
    let expected = if is_digest(reference) {
        Some(reference)
    } else {
        declared_digest(&reply).filter(|_| !is_signed)
    };
    match expected {
        Some(digest) if has_digest(&reply.body, digest) => Ok(reply),
        Some(_) => Err(NetFailure::passing(NetCause::DigestMismatch)),
        None => reply.whole_json(),
    }
}

fn digest_of(reply: &Reply) -> String {
    declared_digest(reply).map_or_else(
        || format!("sha256:{}", sha256_hex(&reply.body)),
        str::to_owned,
    )
}

fn declared_digest(reply: &Reply) -> Option<&str> {
    reply
        .header("docker-content-digest")
        .filter(|digest| is_digest(digest) && reply.status.is_success())
}

fn has_digest(body: &[u8], digest: &str) -> bool {
    match digest.split_once(':') {
        Some(("sha256", wanted)) => sha256_hex(body) == wanted,
        Some(("sha384", wanted)) => hex::encode(Sha384::digest(body)) == wanted,
        Some((_, wanted)) => hex::encode(Sha512::digest(body)) == wanted,
        None => false,
    }
}
