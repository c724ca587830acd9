//! Google Cloud, for a sweep beside Terraform: what Terraform manages is nobody's leftover.

use std::{collections::BTreeSet, sync::Arc};

use async_trait::async_trait;
use moorage_core::{ConnectionName, Fields, KindName, Live, Proof, ResourceId, Scope, Sighting};
use moorage_engine::{Cloud, CloudError, Connector, Create, Delete, Fate, Read, Update};
use moorage_gcp::Google;

pub type Spared = Arc<BTreeSet<ResourceId>>;

pub struct Sparing<T> {
    pub inner: T,
    pub spared: Spared,
}

#[async_trait]
impl Connector for Sparing<Google> {
    fn serves(&self, kind: &KindName) -> bool {
        self.inner.serves(kind)
    }

    async fn connect(
        &self,
        name: &ConnectionName,
        settings: &Fields,
    ) -> Result<Arc<dyn Cloud>, CloudError> {
        let inner = self.inner.connect(name, settings).await?;
        Ok(Arc::new(Sparing { inner, spared: self.spared.clone() }))
    }
}

#[async_trait]
impl Cloud for Sparing<Arc<dyn Cloud>> {
    async fn read(&self, request: &Read<'_>) -> Result<Option<Live>, CloudError> {
        self.inner.read(request).await
    }

    /// With no tie, a resource is foreign whatever `--include` says, and still holds what it holds.
    async fn list(&self, scope: &Scope) -> Result<Vec<Sighting>, CloudError> {
        let mut sightings = self.inner.list(scope).await?;
        let spared = sightings.iter_mut().filter(|sighting| self.spared.contains(&sighting.id));
        spared.for_each(|sighting| sighting.ties.clear());
        Ok(sightings)
    }

    async fn delete_sighted(&self, kind: &KindName, proof: &Proof) -> Result<(), CloudError> {
        self.inner.delete_sighted(kind, proof).await
    }

    async fn create(&self, _: &Create<'_>) -> Result<(), CloudError> {
        Err(no_part_of_a_sweep())
    }

    async fn update(&self, _: &Update<'_>) -> Result<(), CloudError> {
        Err(no_part_of_a_sweep())
    }

    async fn delete(&self, _: &Delete<'_>) -> Result<(), CloudError> {
        Err(no_part_of_a_sweep())
    }

    async fn look_up(&self, kind: &KindName, arguments: &Fields) -> Result<Fields, CloudError> {
        self.inner.look_up(kind, arguments).await
    }
}

fn no_part_of_a_sweep() -> CloudError {
    CloudError::new(Fate::Refused, "a sweep changes nothing but leftovers")
}
