//! Where the server keeps each kind.

use std::{collections::BTreeMap, sync::Arc};

use moorage_core::Json;
use tokio::sync::Mutex;

use super::{ApiError, ClusterApi, Collection, Path, items};

/// The kinds of each API version, as last heard. Each has its own lock, so that reads which set
/// out together share one request.
pub(super) type Discovered = Mutex<BTreeMap<String, Arc<Mutex<BTreeMap<String, Collection>>>>>;

type Sought<'a> = &'a (dyn Fn(&str, &Collection) -> bool + Sync);
type Found = Result<Option<(String, Collection)>, ApiError>;

impl ClusterApi {
    /// `None` if the server has no such kind, for now.
    pub(crate) async fn discover(
        &self,
        api_version: &str,
        kind: &str,
    ) -> Result<Option<Collection>, ApiError> {
        Ok(self.search(api_version, &|name, _| name == kind).await?.map(|(_, found)| found))
    }

    /// The same, in whichever version of `group` has the kind. The core group's name is empty.
    pub(crate) async fn discover_in_group(
        &self,
        group: &str,
        kind: &str,
    ) -> Result<Option<Collection>, ApiError> {
        Ok(self.search_group(group, &|name, _| name == kind).await?.map(|(_, found)| found))
    }

    /// The kind that a definition's name stands for.
    pub(crate) async fn discover_plural(&self, group: &str, plural: &str) -> Found {
        self.search_group(group, &|_, collection| collection.plural == plural).await
    }

    /// Any proxy can say 404, so this sees that it was an API server that did.
    pub(crate) async fn check_is_there(&self) -> Result<(), ApiError> {
        self.get(&Path::of_group("v1")).await.map(drop)
    }

    async fn search_group(&self, group: &str, is_it: Sought<'_>) -> Found {
        if group.is_empty() {
            return self.search("v1", is_it).await;
        }
        let listing = self.describe(Path::of(&["apis", group])).await?;
        for version in items(&listing["versions"]) {
            let version = version["groupVersion"].as_str().unwrap_or_default();
            if let Some(found) = self.search(version, is_it).await? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    async fn search(&self, api_version: &str, is_it: Sought<'_>) -> Found {
        let kinds = self.discovered.lock().await.entry(api_version.to_owned()).or_default().clone();
        let mut kinds = kinds.lock().await;
        if !kinds.iter().any(|(kind, collection)| is_it(kind, collection)) {
            let listing = self.describe(Path::of_group(api_version)).await?;
            let collection = |resource: &Json| {
                let plural = resource["name"].as_str().filter(|name| !name.contains('/'))?;
                let collection = Collection {
                    api_version: api_version.to_owned().into(),
                    plural: plural.to_owned().into(),
                    is_namespaced: resource["namespaced"] == true,
                };
                Some((resource["kind"].as_str()?.to_owned(), collection))
            };
            kinds.extend(items(&listing["resources"]).iter().filter_map(collection));
        }
        let found = kinds.iter().find(|(kind, collection)| is_it(kind, collection));
        Ok(found.map(|(kind, collection)| (kind.clone(), collection.clone())))
    }

    /// Null for a group that the server does not have, which gets a bare 404.
    async fn describe(&self, path: Path) -> Result<Json, ApiError> {
        match self.get(&path).await {
            Err(error) if error.code() == Some(404) => {
                self.check_is_there().await.map(|()| Json::Null)
            }
            reply => reply,
        }
    }
}
