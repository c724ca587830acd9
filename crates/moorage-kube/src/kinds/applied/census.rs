//! Listings that the reads before a plan share: a hundred objects take a request for each kind.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
};

use moorage_core::Json;
use tokio::sync::OnceCell;

use super::ObjectId;
use crate::{ClusterApi, Collection};

/// What every member of an ApplySet has, which keeps the listing small in a large cluster.
const MEMBERS: &str = "applyset.kubernetes.io/part-of";

type ByName = BTreeMap<String, Json>;

/// By API version, kind and namespace.
#[derive(Default)]
pub(crate) struct Census(Mutex<BTreeMap<[String; 3], Arc<OnceCell<ByName>>>>);

impl Census {
    /// The object's metadata. `None` proves nothing: it may have lost its label, or the listing
    /// may have been refused.
    pub(super) async fn find(
        &self,
        api: &ClusterApi,
        collection: &Collection,
        id: &ObjectId,
    ) -> Option<Json> {
        let key = [collection.api_version.to_string(), id.kind.clone(), id.namespace.clone()];
        let listing = {
            let mut listings = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            listings.entry(key).or_default().clone()
        };
        let list = || async {
            let path = collection.within(&id.namespace).query("labelSelector", MEMBERS);
            let objects = api.list_at(path.metadata_of_each()).await.unwrap_or_default();
            let named = |it: Json| Some((it["metadata"]["name"].as_str()?.to_owned(), it));
            objects.into_iter().filter_map(named).collect()
        };
        listing.get_or_init(list).await.get(&id.name).cloned()
    }
}
