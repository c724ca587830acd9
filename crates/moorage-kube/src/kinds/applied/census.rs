//! A plan reads hundreds of objects, so it lists each kind once in place of asking for each.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
};

use futures::future::join;
use moorage_core::Json;
use tokio::sync::OnceCell;

use super::ObjectId;
use crate::{ClusterApi, Collection};

/// What every member of an ApplySet has, which keeps the listing small in a large cluster.
const MEMBERS: &str = "applyset.kubernetes.io/part-of";
/// What the ConfigMap that is an ApplySet's parent has instead.
const PARENTS: &str = "applyset.kubernetes.io/id";

type ByName = Mutex<BTreeMap<String, Json>>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Currency {
    Latest,
    /// What the server has in memory, which spares it decoding each object from etcd.
    Cached,
}

pub(crate) struct Census {
    currency: Currency,
    /// By API version, kind, namespace and label.
    listings: Mutex<BTreeMap<[String; 4], Arc<OnceCell<ByName>>>>,
}

impl Census {
    pub(crate) fn new(currency: Currency) -> Self {
        Self { currency, listings: Mutex::default() }
    }

    /// The object's metadata, once. `None` proves nothing: it may have lost its label, its kind may
    /// have an unusual plural, or the listing may have been refused.
    pub(super) async fn find(
        &self,
        api: &ClusterApi,
        version: &str,
        id: &ObjectId,
    ) -> Option<Json> {
        let among = |label| self.among(label, api, version, id);
        if !id.is("", "ConfigMap") {
            return among(MEMBERS).await;
        }
        let (member, parent) = join(among(MEMBERS), among(PARENTS)).await;
        member.or(parent)
    }

    async fn among(
        &self,
        label: &str,
        api: &ClusterApi,
        version: &str,
        id: &ObjectId,
    ) -> Option<Json> {
        let key = [version, &id.kind, &id.namespace, label].map(str::to_owned);
        let listing = {
            let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
            listings.entry(key).or_default().clone()
        };
        let list = || async {
            let collection = Collection {
                api_version: version.to_owned().into(),
                plural: usual_plural(&id.kind).into(),
                is_namespaced: !id.namespace.is_empty(),
            };
            let mut path = collection.within(&id.namespace).query("labelSelector", label);
            if self.currency == Currency::Cached {
                path = path.query("resourceVersion", "0");
            }
            let objects = api.list_at(path.metadata_of_each()).await.unwrap_or_default();
            let named = |it: Json| Some((it["metadata"]["name"].as_str()?.to_owned(), it));
            Mutex::new(objects.into_iter().filter_map(named).collect())
        };
        listing.get_or_init(list).await.lock().ok()?.remove(&id.name)
    }
}

/// To ask would take a request for each API version, before any listing could begin.
fn usual_plural(kind: &str) -> String {
    let kind = kind.to_lowercase();
    match kind.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        _ if kind.ends_with('s') => kind + "es",
        _ => kind + "s",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_plurals_are_kubernetess_own() {
        let plurals = ["CSIDriver", "StorageClass", "NetworkPolicy", "Gateway"].map(usual_plural);
        assert_eq!(plurals, ["csidrivers", "storageclasses", "networkpolicies", "gateways"]);
    }
}
