//! A cluster's part of the state store, as the engine sees a cloud.
//!
//! An object's id is its URL. That is under the cluster's UID, so whatever is there is ours.

mod builds;
mod folders;
pub(crate) mod kinds;
mod published;

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use aws_lc_rs::digest::{SHA256, digest};
use moorage_core::{
    ConnectionName, Fields, Json, KindName, Live, Proof, ResourceId, Scope, ServerId, Sighting,
};
use moorage_engine::{Cloud, CloudError, Connector, Create, Delete, Fate, Read, Realm, Update};
use moorage_store::{Location, Store};

use self::{builds::Builds, published::Publishers};
pub(crate) use self::{builds::architecture_in, published::may_fetch};

pub(crate) const CONNECTION: &str = "store";

/// Serves the kinds whose names start with `store.`.
#[derive(Clone)]
pub struct Depot {
    store: Store,
    root: String,
    builds: Arc<Builds>,
    publishers: Arc<Publishers>,
}

impl Depot {
    /// `store` is at `root`, which is `STORE/_moorage/NAME`. A build for machines is taken from
    /// `node_builds`, or else is the running program.
    pub fn new(store: Store, root: &Location, realm: Realm, node_builds: Vec<PathBuf>) -> Self {
        let (builds, publishers) = (Builds::new(node_builds).into(), Publishers::new(realm).into());
        Self { store, root: root.to_string(), builds, publishers }
    }

    /// The folder and name of what is at `url`. `None` if that is in another store: the state has
    /// been moved since it was recorded.
    fn locate<'u>(&self, url: &'u str) -> Option<(Store, &'u str)> {
        Some(self.store.holder_of(url.strip_prefix(&self.root)?.strip_prefix('/')?))
    }

    async fn size_of(&self, url: &str) -> Result<Option<u64>, CloudError> {
        let Some((folder, name)) = self.locate(url) else { return Ok(None) };
        let objects = folder.objects().await.map_err(failure)?;
        Ok(objects.iter().find(|object| object.name == name).map(|object| object.size))
    }

    async fn write(&self, kind: &KindName, url: &str, fields: &Fields) -> Result<(), CloudError> {
        let bytes = match kind.as_str() {
            kinds::FOLDER => return Ok(()),
            kinds::BUILD if self.size_of(url).await?.map(size) == fields.int("size") => {
                return Ok(());
            }
            kinds::BUILD => {
                self.builds.bytes(text(fields, "architecture"), text(fields, "sha256"))?
            }
            _ => text(fields, "content").into(),
        };
        let elsewhere = || refusal(format!("{url} is not in {}", self.root));
        let (folder, name) = self.locate(url).ok_or_else(elsewhere)?;
        folder.put_object(name, bytes).await.map_err(failure)
    }

    /// The build that is pinned if it is in the store, so that a plan with no change reads none.
    async fn find_build(&self, asked: &Fields) -> Result<Fields, CloudError> {
        if self.size_of(text(asked, "pinned")).await?.is_some() {
            return Ok(Fields::new().with("is_stored", true));
        }
        let offer = self.builds.offer(text(asked, "architecture"))?;
        let described =
            |(sha256, bytes)| Fields::new().with("sha256", sha256).with("size", size(bytes));
        Ok(offer.map(described).unwrap_or_default())
    }
}

#[async_trait]
impl Connector for Depot {
    fn serves(&self, kind: &KindName) -> bool {
        kind.as_str().starts_with("store.")
    }

    async fn connect(&self, _: &ConnectionName, _: &Fields) -> Result<Arc<dyn Cloud>, CloudError> {
        Ok(Arc::new(self.clone()))
    }
}

#[async_trait]
impl Cloud for Depot {
    async fn read(&self, request: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let Read { kind, id, token, recorded, .. } = *request;
        // What has no record is written again, whatever an earlier state left in its place.
        let is_on_record = recorded.is_some() || token.is_some();
        let Some((folder, name)) = self.locate(id.as_str()).filter(|_| is_on_record) else {
            return Ok(None);
        };
        let fields = Fields::new().with("url", id.as_str());
        let fields = match kind.as_str() {
            kinds::FOLDER => recorded.cloned(),
            kinds::BUILD => {
                self.size_of(id.as_str()).await?.map(|it| fields.with("size", size(it)))
            }
            _ => folder.object(name).await.map_err(failure)?.map(|bytes| {
                let fields = fields.with("sha256", sha256(&bytes));
                match kind.as_str() {
                    kinds::BLUEPRINT => fields.with("content", &*String::from_utf8_lossy(&bytes)),
                    _ => fields,
                }
            }),
        };
        Ok(fields.map(|fields| Live::new(ServerId::new(id.as_str()), fields, Json::Null)))
    }

    async fn create(&self, request: &Create<'_>) -> Result<(), CloudError> {
        self.write(request.kind, request.id.as_str(), request.fields).await
    }

    async fn update(&self, request: &Update<'_>) -> Result<(), CloudError> {
        self.write(request.kind, request.proof.id().as_str(), request.fields).await
    }

    async fn delete(&self, request: &Delete<'_>) -> Result<(), CloudError> {
        match self.locate(request.proof.id().as_str()) {
            Some((folder, name)) if request.kind.as_str() != kinds::FOLDER => {
                folder.delete_object(name).await.map_err(failure)
            }
            _ => Ok(()),
        }
    }

    async fn look_up(&self, kind: &KindName, arguments: &Fields) -> Result<Fields, CloudError> {
        match kind.as_str() {
            kinds::BUILD => self.find_build(arguments).await,
            _ => self.publishers.fetch(text(arguments, "url")).await,
        }
    }

    async fn list(&self, scope: &Scope) -> Result<Vec<Sighting>, CloudError> {
        match self.locate(scope.as_str()) {
            Some((above, name)) => folders::list(above.child(name), scope).await.map_err(failure),
            None => Ok(Vec::new()),
        }
    }

    async fn delete_sighted(&self, _: &KindName, proof: &Proof) -> Result<(), CloudError> {
        match self.locate(proof.id().as_str()) {
            Some((folder, _)) => folders::empty(&folder).await.map_err(failure),
            None => Ok(()),
        }
    }
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}

fn id_of(fields: &Fields) -> Option<ResourceId> {
    fields.text("url").map(ResourceId::new)
}

fn size(bytes: u64) -> i64 {
    bytes.try_into().unwrap_or(i64::MAX)
}

fn text<'a>(fields: &'a Fields, path: &str) -> &'a str {
    fields.text(path).unwrap_or_default()
}

/// The store has tried again as often as is worth it, and a write is whole or not made.
fn failure(error: moorage_store::Error) -> CloudError {
    CloudError::new(Fate::Failed, error.to_string())
}

fn refusal(message: String) -> CloudError {
    CloudError::new(Fate::Refused, message)
}
