//! Reads a package's pushes a few pages at a time, as the search asks for more.

use std::cell::RefCell;
use std::sync::Arc;

use futures_util::future::join_all;
use tokio::sync::Mutex;

use super::packages_api::{Listing, PackagesApi};
use crate::model::{PackageName, Push, PushTimesFailure, Pushes};

const MOST_PAGES: u32 = 2000;

pub struct Pager {
    read: RefCell<Arc<Pushes>>,
    /// `None` once nothing more can be read.
    progress: Mutex<Option<Progress>>,
}

struct Progress {
    listing: Listing,
    arrived: Vec<Push>,
    pages_read: u32,
    last_page: Option<u32>,
}

impl Pager {
    pub fn fixed(pushes: Pushes) -> Self {
        Self {
            read: RefCell::new(Arc::new(pushes)),
            progress: Mutex::new(None),
        }
    }

    pub async fn open(api: &PackagesApi, package: &PackageName) -> Result<Self, PushTimesFailure> {
        let (listing, page) = api.open(package).await?;
        let mut pager = Self::fixed(Pushes::new(page.pushes.clone(), !page.has_next));
        if page.has_next {
            *pager.progress.get_mut() = Some(Progress {
                listing,
                arrived: page.pushes,
                pages_read: 1,
                last_page: page.last,
            });
        }
        Ok(pager)
    }

    /// Puts a push before all that were read.
    pub fn add(&mut self, push: Push) {
        let read = self.read();
        let with_it = |earlier: &[Push]| [std::slice::from_ref(&push), earlier].concat();
        let mut pushes = Pushes::new(with_it(&read.list), read.is_complete);
        pushes.is_ordered = read.is_ordered;
        self.read.replace(Arc::new(pushes));
        if let Some(progress) = self.progress.get_mut() {
            progress.arrived = with_it(&progress.arrived);
        }
    }

    pub fn read(&self) -> Arc<Pushes> {
        self.read.borrow().clone()
    }

    pub fn unread_pages(&self) -> usize {
        let unread = |progress: &Progress| {
            progress
                .last_page
                .unwrap_or(0)
                .saturating_sub(progress.pages_read) as usize
        };
        self.progress
            .try_lock()
            .map_or(0, |progress| progress.as_ref().map_or(0, unread))
    }

    pub async fn requests_left(&self) -> Option<usize> {
        self.progress
            .lock()
            .await
            .as_ref()?
            .listing
            .requests_left()
            .await
    }

    /// Doubles the pages read, or reads them all. False if there is nothing more to be had than `seen`.
    pub async fn read_on(&self, seen: &Arc<Pushes>, to_the_end: bool) -> bool {
        let mut guard = self.progress.lock().await;
        if !Arc::ptr_eq(seen, &self.read()) {
            return true;
        }
        let Some(progress) = guard.as_mut() else {
            return false;
        };
        let next = progress.pages_read + 1;
        let last = progress.last_page.unwrap_or(next).max(next);
        let end = if to_the_end {
            last
        } else {
            last.min(2 * progress.pages_read)
        };
        let pages =
            join_all((next..=end.min(MOST_PAGES)).map(|number| progress.listing.page(number)))
                .await;

        let mut is_complete = false;
        for page in pages.into_iter().map_while(Result::ok) {
            is_complete = !page.has_next;
            progress.arrived.extend(page.pushes);
            progress.pages_read += 1;
        }
        self.read
            .replace(Arc::new(Pushes::new(progress.arrived.clone(), is_complete)));
        if is_complete || progress.pages_read < end {
            *guard = None;
        }
        true
    }
}
