//! Registries as they are now.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use futures_util::future::OptionFuture;
use url::Url;

use super::credentials::{self, Credential};
use super::oci::Oci;
use super::once::OncePerKey;
use super::package::{Contents, Package};
use super::packages_api::PackagesApi;
use super::pager::Pager;
use super::session::Session;
use super::transport::Transport;
use crate::model::{Child, PackageName, PushTimesFailure, Pushes, RegistryFailure, Tag};
use crate::net;
use crate::repo::cache::{Cache, Entry};

/// Docker Hub allows an anonymous caller 100 manifest reads in six hours.
const DOCKER_HUB_READS_PER_RUN: usize = 60;

pub struct LiveOptions {
    /// Where to reach a host. Only flags set this, so that a pull request cannot lead a token elsewhere.
    pub addresses: HashMap<String, Url>,
    pub cache: Option<Cache>,
    pub spares_quotas: bool,
    pub on_request: Rc<dyn Fn()>,
}

/// What a search will probably read, so that it can be fetched while the tags are listed.
pub struct LikelyReads<'a> {
    /// From the newest pushes.
    pub tags: &'a dyn Fn(&Pushes) -> Vec<Tag>,
    pub children: &'a dyn Fn(&Child) -> bool,
}

impl LikelyReads<'_> {
    pub const NONE: Self = Self {
        tags: &|_| Vec::new(),
        children: &|_| false,
    };
}

pub struct Live {
    options: LiveOptions,
    client: reqwest::Client,
    transport: Rc<Transport>,
    credentials: OncePerKey<Vec<Credential>>,
    /// One for each token.
    packages_apis: OnceCell<Vec<Result<Rc<PackagesApi>, PushTimesFailure>>>,
    /// With `SOURCE_TOKEN`, which reads source repositories and is sent to no registry.
    source_api: OnceCell<Option<Rc<PackagesApi>>>,
    /// With `GITHUB_TOKEN`, for the sources of images in other registries.
    workflow_api: OnceCell<Option<Rc<PackagesApi>>>,
    docker_hub_allowance: Rc<Cell<usize>>,
}

impl Live {
    pub fn new(options: LiveOptions) -> anyhow::Result<Self> {
        let client = net::client()?;

        Ok(Self {
            source_api: OnceCell::new(),
            workflow_api: OnceCell::new(),
            transport: Rc::new(Transport::new(client.clone(), options.on_request.clone())),
            options,
            client,
            credentials: OncePerKey::new(),
            packages_apis: OnceCell::new(),
            docker_hub_allowance: Rc::new(Cell::new(DOCKER_HUB_READS_PER_RUN)),
        })
    }

    pub(super) async fn open(
        &self,
        name: &PackageName,
        likely: &LikelyReads<'_>,
    ) -> Result<Package, RegistryFailure> {
        let address = self.address_of(name)?;
        let credentials = self
            .credentials
            .get(&name.host, credentials::find(name))
            .await;
        let is_metered = name.is_docker_hub() && self.options.spares_quotas;
        let session = Session::new(
            self.transport.clone(),
            address,
            name.clone(),
            credentials.clone(),
        );
        let mut oci = Oci::new(
            session,
            is_metered.then(|| self.docker_hub_allowance.clone()),
        );

        let opened = tokio::sync::OnceCell::new();
        let pager = || opened.get_or_init(|| self.pager(name, &credentials));
        let likely_tags = async {
            let pushes = pager().await.as_ref().map(Pager::read);
            pushes.map_or(Vec::new(), |pushes| (likely.tags)(&pushes))
        };
        let (tags, _) = futures_util::try_join!(oci.tags(likely_tags, likely.children), async {
            Ok(pager().await)
        })?;
        let pager = opened
            .into_inner()
            .unwrap_or(Err(PushTimesFailure::PagesMissing));
        // Only now, so that the cache never answers for a caller who has lost access.
        let sealed = async |cache: &Cache| {
            Some(cache.entry(name.to_string().as_bytes(), &oci.secret(&tags).await?))
        };
        let cache = OptionFuture::from(self.options.cache.as_ref().map(sealed))
            .await
            .flatten();
        oci.cached = cache.as_ref().and_then(Entry::load).unwrap_or_default();
        let for_packages = self
            .packages_apis
            .get()
            .into_iter()
            .flatten()
            .flatten()
            .filter(|_| name.is_ghcr());
        // A client can be made only inside the runtime.
        let connect =
            |token: Option<net::Secret>| PackagesApi::new(&self.client, &token?).ok().map(Rc::new);
        let for_sources = self
            .source_api
            .get_or_init(|| connect(net::Secret::from_variable("SOURCE_TOKEN")));
        let for_others = self
            .workflow_api
            .get_or_init(|| connect(credentials::token_for_packages_api()));
        let github = for_sources
            .iter()
            .chain(for_packages)
            .chain(for_others.iter().filter(|_| !name.is_ghcr()))
            .cloned()
            .collect();
        let contents = Contents::Live {
            oci: Box::new(oci),
            cache,
            github,
        };
        Ok(Package {
            name: name.clone(),
            tags: tags.into(),
            is_metered,
            pager,
            contents,
            origins: RefCell::default(),
            imagined: HashMap::new(),
        })
    }

    fn address_of(&self, name: &PackageName) -> Result<Url, RegistryFailure> {
        if let Some(address) = self.options.addresses.get(&name.host) {
            return Ok(address.clone());
        }
        let host = if name.is_docker_hub() {
            "registry-1.docker.io"
        } else {
            &name.host
        };
        Url::parse(&format!("https://{host}/"))
            .map_err(|error| RegistryFailure::InvalidAddress(error.to_string()))
    }

    async fn pager(
        &self,
        name: &PackageName,
        credentials: &[Credential],
    ) -> Result<Pager, PushTimesFailure> {
        if !name.is_ghcr() {
            return Err(PushTimesFailure::NotGhcr);
        }
        let connect = |credential: &Credential| {
            PackagesApi::new(&self.client, credential.secret()).map(Rc::new)
        };
        let mut first_failure = None;
        for api in self
            .packages_apis
            .get_or_init(|| credentials.iter().map(connect).collect())
        {
            let failure = match api {
                Ok(api) => match Pager::open(api, name).await {
                    Ok(pager) => return Ok(pager),
                    Err(failure) => failure,
                },
                Err(failure) => failure.clone(),
            };
            first_failure.get_or_insert(failure);
        }
        Err(first_failure.unwrap_or(PushTimesFailure::NoToken))
    }

    pub(super) fn trim_cache(&self) {
        if let Some(cache) = &self.options.cache {
            cache.trim();
        }
    }
}
