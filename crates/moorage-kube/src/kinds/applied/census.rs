//! A plan reads hundreds of objects, so it lists each kind once in place of asking for each.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
};

use moorage_core::{Json, Live};
use tokio::{
    sync::{OnceCell, Semaphore},
    task::JoinSet,
};

use super::{ObjectId, object::live};
use crate::{
    ClusterApi, Collection,
    api::{MOST_REQUESTS_AT_ONCE, Path},
};

/// What every member of an ApplySet has, which keeps the listing small in a large cluster.
const MEMBERS: &str = "applyset.kubernetes.io/part-of";
/// What the ConfigMap that is an ApplySet's parent has instead.
const PARENTS: &str = "applyset.kubernetes.io/id";
/// So that what a run is waiting for does not queue behind them.
const MOST_AT_ONCE: usize = MOST_REQUESTS_AT_ONCE / 2;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Currency {
    Latest,
    /// What the server has in memory, which spares it decoding each object from etcd.
    Cached,
}

pub(crate) struct Census {
    api: Arc<ClusterApi>,
    currency: Currency,
    turns: Arc<Semaphore>,
    begun: Mutex<Begun>,
}

#[derive(Default)]
struct Begun {
    listings: BTreeMap<Query, Arc<Listing>>,
    /// They end when this is dropped.
    tasks: JoinSet<()>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Query {
    version: String,
    kind: String,
    namespace: String,
    label: &'static str,
}

struct Listing {
    api: Arc<ClusterApi>,
    turns: Arc<Semaphore>,
    path: Path,
    by_name: OnceCell<Mutex<BTreeMap<String, Live>>>,
}

impl Census {
    pub(crate) fn new(api: Arc<ClusterApi>, currency: Currency) -> Self {
        Self { api, currency, turns: Semaphore::new(MOST_AT_ONCE).into(), begun: Mutex::default() }
    }

    /// Starts the listings that would show the object, unless they are under way.
    pub(super) fn begin(&self, version: &str, id: &ObjectId) {
        self.listings_for(version, id);
    }

    /// The object, once. `None` proves nothing: it may have lost its label, its kind may have an
    /// unusual plural, or the listing may have been refused.
    pub(super) async fn find(&self, version: &str, id: &ObjectId) -> Option<Live> {
        for listing in self.listings_for(version, id) {
            if let Some(found) = listing.objects().await.lock().ok()?.remove(&id.name) {
                return Some(found);
            }
        }
        None
    }

    fn listings_for(&self, version: &str, id: &ObjectId) -> Vec<Arc<Listing>> {
        let labels = if id.is("", "ConfigMap") { &[MEMBERS, PARENTS][..] } else { &[MEMBERS] };
        let Begun { listings, tasks } =
            &mut *self.begun.lock().unwrap_or_else(PoisonError::into_inner);
        let mut begin = |query: &Query| {
            let (api, turns, path) =
                (self.api.clone(), self.turns.clone(), query.path(self.currency));
            let listing = Arc::new(Listing { api, turns, path, by_name: OnceCell::new() });
            let fetched = listing.clone();
            tasks.spawn(async move { _ = fetched.objects().await });
            listing
        };
        let listing = |&label| {
            let [version, kind, namespace] = [version, &id.kind, &id.namespace].map(str::to_owned);
            let query = Query { version, kind, namespace, label };
            listings.entry(query).or_insert_with_key(&mut begin).clone()
        };
        labels.iter().map(listing).collect()
    }
}

impl Query {
    fn path(&self, currency: Currency) -> Path {
        let collection = Collection {
            api_version: self.version.clone().into(),
            plural: usual_plural(&self.kind).into(),
            is_namespaced: !self.namespace.is_empty(),
        };
        let path = collection.within(&self.namespace).brief_of_each();
        let path = path.query("labelSelector", self.label);
        if currency == Currency::Cached { path.query("resourceVersion", "0") } else { path }
    }
}

impl Listing {
    /// Its task, or else the first to ask, fetches them. The others wait for that.
    async fn objects(&self) -> &Mutex<BTreeMap<String, Live>> {
        let list = async || {
            let _turn = self.turns.acquire().await;
            let objects = self.api.list_at(self.path.clone()).await.unwrap_or_default();
            let named = |it: Json| Some((it["metadata"]["name"].as_str()?.to_owned(), live(it)));
            Mutex::new(objects.into_iter().filter_map(named).collect())
        };
        self.by_name.get_or_init(list).await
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
