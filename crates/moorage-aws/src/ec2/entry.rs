//! What an entry inside another resource states about itself, and the kind that follows. Its id is
//! its container's ARN, a slash, and its key.

use std::{marker::PhantomData, sync::LazyLock};

use async_trait::async_trait;
use moorage_core::{
    Field, Fields, Invalid, Json, KindName, Live, Marking, Model, Reference, ResourceId, Schema,
    ServerId, Tie,
};
use moorage_engine::{CloudError, Create, Delete, Fate, Freshness, Read, Update};

use super::ids;
use crate::{
    arn::Arn,
    client::{ApiError, Client, Request},
    kind::Kind,
    rows,
};

#[async_trait]
pub(super) trait Part: Send + Sync + 'static {
    const KIND: &'static str;
    const MARKING: Marking;
    /// The field that names its container.
    const CONTAINER: &'static str;
    /// The other fields that name resources.
    const LINKS: &'static [(&'static str, Tie)] = &[];

    fn rows() -> Vec<Field>;

    fn complete(_fields: &mut Fields) -> Vec<Invalid> {
        Vec::new()
    }

    /// What tells it from all else in its container: `route/0.0.0.0/0`.
    fn key(fields: &Fields) -> Option<String>;

    fn tie_to_container(_fields: &Fields) -> Tie {
        Tie::Within
    }

    async fn read(slot: &Slot<'_>, freshness: Freshness) -> Result<Option<Live>, ApiError>;

    fn create(slot: &Slot<'_>, create: &Create<'_>) -> Request;

    /// `None` for a kind that has no row that changes in place.
    fn update(_slot: &Slot<'_>, _update: &Update<'_>) -> Result<Option<Request>, ApiError> {
        Ok(None)
    }

    fn delete(slot: &Slot<'_>, live: &Live) -> Result<Request, ApiError>;
}

/// Where an entry is, or would be.
pub(super) struct Slot<'a> {
    pub client: &'a Client,
    pub schema: &'a Schema,
    /// The container's id.
    pub container: &'a str,
    pub key: &'a str,
}

impl Slot<'_> {
    /// The key, without the word that it starts with.
    pub fn name(&self) -> &str {
        self.key.split_once('/').map_or("", |(_, name)| name)
    }

    /// An entry with no id of its own goes by its container's.
    pub fn live(&self, fields: Fields, body: &Json) -> Live {
        Live::new(ServerId::new(self.container), fields, body.clone())
    }
}

pub(super) struct Entry<T>(LazyLock<Schema>, PhantomData<T>);

impl<T: Part> Entry<T> {
    pub const fn new() -> Self {
        Self(LazyLock::new(|| rows::regional(T::rows())), PhantomData)
    }

    fn slot<'a>(&'a self, client: &'a Client, id: &'a ResourceId) -> Result<Slot<'a>, CloudError> {
        let mut parts = Arn::of(id)?.resource.splitn(3, '/').skip(1);
        match (parts.next(), parts.next()) {
            (Some(container), Some(key)) => Ok(Slot { client, schema: &self.0, container, key }),
            _ => {
                Err(CloudError::new(Fate::Refused, format!("{id} is not the id of a {}", T::KIND)))
            }
        }
    }
}

impl<T: Part> Model for Entry<T> {
    fn kind(&self) -> KindName {
        KindName::new(T::KIND)
    }

    fn schema(&self) -> &Schema {
        &self.0
    }

    fn marking(&self) -> Marking {
        T::MARKING
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        let shared = rows::complete(self.schema(), fields, settings);
        [shared, super::missing(self.schema(), fields), T::complete(fields)].concat()
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        let container = ids::arn_in(fields, fields.text(T::CONTAINER)?)?;
        Some(ResourceId::new(format!("{container}/{}", T::key(fields)?)))
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        ids::references(
            fields,
            &[&[(T::CONTAINER, T::tie_to_container(fields))], T::LINKS].concat(),
        )
    }
}

#[async_trait]
impl<T: Part> Kind for Entry<T> {
    fn model(&self) -> &dyn Model {
        self
    }

    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let slot = self.slot(client, read.id)?;
        let mut live = T::read(&slot, read.freshness).await?;
        live.iter_mut().for_each(|live| live.fields.set(T::CONTAINER, slot.container));
        Ok(live)
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        Ok(client.write(&T::create(&self.slot(client, create.id)?, create)).await?)
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let request = T::update(&self.slot(client, update.proof.id())?, update)?;
        let request = request.ok_or_else(|| ApiError::refused("it cannot change in place"))?;
        Ok(client.write(&request).await?)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        Ok(client.remove(&T::delete(&self.slot(client, delete.proof.id())?, delete.live)?).await?)
    }
}
