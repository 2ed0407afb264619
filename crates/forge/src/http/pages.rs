//! Lists that take several requests. The URL in a `Link` is never used, since a forge behind a proxy
//! puts another host there.

use baton_core::forge::ForgeKind;
use serde::de::DeserializeOwned;

use super::{Client, encode};
use crate::error::{Error, Result};

const MAX_PAGES: u64 = 1000;

impl Client {
    pub fn get_list<T: DeserializeOwned>(&self, path: &str, what: &str) -> Result<Vec<T>> {
        self.get_pages(path, what, |page: Option<Vec<T>>| page.unwrap_or_default())
    }

    /// The items of every page, where `items` takes them out of one.
    pub fn get_pages<P: DeserializeOwned, T>(
        &self,
        path: &str,
        what: &str,
        items: impl Fn(P) -> Vec<T>,
    ) -> Result<Vec<T>> {
        self.get_pages_until(path, what, items, |_| false)
    }

    /// As [`Self::get_pages`], up to the first page whose last item `is_enough`.
    pub fn get_pages_until<P: DeserializeOwned, T>(
        &self,
        path: &str,
        what: &str,
        items: impl Fn(P) -> Vec<T>,
        is_enough: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>> {
        let separator = if path.contains('?') { '&' } else { '?' };
        let size = if self.kind == ForgeKind::GitHub { "per_page=100" } else { "limit=50" };
        let (mut all, mut longest) = (Vec::new(), 1);
        for number in 1..=MAX_PAGES {
            let reply = self.try_get(&format!("{path}{separator}{size}&page={number}"))?;
            let page = items(self.parse(&reply, what)?);
            longest = longest.max(page.len() as u64);
            let has_more = match (self.kind, reply.number("x-total-count")) {
                // A full last page stays unchanged when a new item starts the next one.
                (ForgeKind::GitHub, _) => {
                    reply.next_link().is_some() || (reply.is_cached && !page.is_empty())
                }
                // Gitea caps the size, and drops from a page what the token may not see.
                (ForgeKind::Gitea, Some(total)) => number * longest < total,
                (ForgeKind::Gitea, None) => !page.is_empty(),
            };
            let is_last = !has_more || page.last().is_some_and(&is_enough);
            all.extend(page);
            if is_last {
                return Ok(all);
            }
        }
        Err(self.too_long(what))
    }

    /// As [`Self::get_pages_until`], for a list of GitHub's whose pages have no numbers. `path` has
    /// a query.
    pub fn get_by_cursor<T: DeserializeOwned>(
        &self,
        path: &str,
        what: &str,
        is_enough: impl Fn(&T) -> bool,
    ) -> Result<Vec<T>> {
        let (mut all, mut after) = (Vec::new(), String::new());
        for _ in 0..MAX_PAGES {
            let reply = self.try_get(&format!("{path}&per_page=100{after}"))?;
            all.extend(self.parse::<Vec<T>>(&reply, what)?);
            match reply.next_cursor().filter(|_| !all.last().is_some_and(&is_enough)) {
                Some(cursor) => after = format!("&after={}", encode(&cursor)),
                None => return Ok(all),
            }
        }
        Err(self.too_long(what))
    }

    fn too_long(&self, what: &str) -> Error {
        self.unavailable(format!("the list of {what} has over {MAX_PAGES} pages"))
    }
}
