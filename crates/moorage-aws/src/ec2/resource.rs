//! What a kind with an id and tags of its own states about itself, and the kind that follows.

use std::{marker::PhantomData, sync::LazyLock};

use async_trait::async_trait;
use moorage_core::{
    Difference, Field, Fields, Invalid, Json, KindName, Live, Marking, Model, Phase, Reference,
    ResourceId, Schema, Scope, ServerId, Tie,
};
use moorage_engine::{CloudError, Create, Delete, Freshness, Read, Update};
use serde_json::json;

use super::{
    collection::{Collection, tags_of},
    ids,
    naming::Naming,
    wire::{self, call},
};
use crate::{
    arn::Arn,
    client::{ApiError, Client, Reply, Request},
    kind::Kind,
    rows, tags,
};

#[async_trait]
pub(super) trait Table: Send + Sync + 'static {
    const KIND: &'static str;
    const COLLECTION: &'static Collection;
    const CREATE: &'static str;
    const DELETE: &'static str;
    /// Whether the create takes a client token, and so can be sent twice.
    const TAKES_TOKEN: bool = false;
    const NAMING: Naming = Naming::ByTag;
    /// The fields that name other resources.
    const LINKS: &'static [(&'static str, Tie)] = &[];
    /// Whether what no manifest declares can keep it from being deleted.
    const CAN_BE_HELD: bool = false;
    const IS_STATEFUL: bool = false;

    /// All but the tags, and the rows that every kind has.
    fn rows() -> Vec<Field>;

    fn check(_fields: &Fields) -> Vec<Invalid> {
        Vec::new()
    }

    fn references(fields: &Fields) -> Vec<Reference> {
        ids::references(fields, Self::LINKS)
    }

    fn update_warnings(_updates: &[Difference]) -> Vec<String> {
        Vec::new()
    }

    /// `None` for what is deleted and still listed.
    fn phase(_item: &Json) -> Option<Phase> {
        Some(Phase::Ready)
    }

    /// Its fields, or `None` if a second request finds it gone.
    async fn fields(look: &Look<'_>) -> Result<Option<Fields>, ApiError> {
        Ok(Some(look.decoded()))
    }

    /// Adds to the create call what the table alone cannot.
    fn complete_create(request: Request, _create: &Create<'_>) -> Request {
        request
    }

    /// Changes all but the tags.
    async fn update(_change: &Change<'_>) -> Result<(), ApiError> {
        Ok(())
    }

    /// Undoes what would keep the delete call from succeeding.
    async fn release(_client: &Client, _delete: &Delete<'_>) -> Result<(), ApiError> {
        Ok(())
    }

    /// A refusal of the delete that ends by itself, beyond the usual ones.
    fn is_still_held(_error: &ApiError) -> bool {
        false
    }
}

/// An item of a listing, about to be read.
pub(super) struct Look<'a> {
    pub client: &'a Client,
    pub schema: &'a Schema,
    pub id: &'a str,
    pub item: &'a Json,
    pub freshness: Freshness,
}

impl Look<'_> {
    pub fn decoded(&self) -> Fields {
        rows::decode(self.schema, self.item)
    }
}

/// An update, about to be sent.
pub(super) struct Change<'a> {
    pub client: &'a Client,
    pub schema: &'a Schema,
    pub id: &'a str,
    pub update: &'a Update<'a>,
}

impl Change<'_> {
    pub fn by(&self, call: moorage_core::Call) -> Fields {
        rows::changed_by(self.schema, self.update, call)
    }
}

pub(super) struct Resource<T>(LazyLock<Schema>, PhantomData<T>);

impl<T: Table> Resource<T> {
    pub const fn new() -> Self {
        Self(LazyLock::new(|| rows::regional([T::rows(), vec![tags::row()]].concat())), PhantomData)
    }

    /// What a provisional id stands for: what its intent made, or else a namesake.
    async fn search(
        client: &Client,
        name: &str,
        read: &Read<'_>,
    ) -> Result<Option<Json>, ApiError> {
        let Some(token) = read.token else {
            let namesakes =
                T::NAMING.namesakes(client, T::COLLECTION, name, read.freshness).await?;
            let stands = |item: &Json| !matches!(T::phase(item), None | Some(Phase::Failed(_)));
            return Ok(namesakes.into_iter().find(stands));
        };
        let filters = vec![wire::filter(&format!("tag:{}", tags::INTENT_KEY), token.as_str())];
        let items = T::COLLECTION.including(client, filters, read.freshness).await?;
        let has_token =
            |item: &&Json| tags_of(item).get(tags::INTENT_KEY).is_some_and(|t| t == token.as_str());
        Ok(items.iter().filter(has_token).find(|item| T::phase(item).is_some()).cloned())
    }
}

impl<T: Table> Model for Resource<T> {
    fn kind(&self) -> KindName {
        KindName::new(T::KIND)
    }

    fn schema(&self) -> &Schema {
        &self.0
    }

    fn marking(&self) -> Marking {
        Marking::Marked
    }

    fn is_stateful(&self, _fields: &Fields) -> bool {
        T::IS_STATEFUL
    }

    fn holders_scope(&self, fields: &Fields) -> Option<Scope> {
        Arn::regional(fields, "ec2", "").filter(|_| T::CAN_BE_HELD).map(Arn::scope)
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        let shared = rows::complete(self.schema(), fields, settings);
        [shared, super::missing(self.schema(), fields), T::NAMING.check(fields), T::check(fields)]
            .concat()
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        let resource = format!("{}/{}", T::COLLECTION.resource_type, T::NAMING.name(fields)?);
        let arn = Arn::regional(fields, "ec2", &resource)?;
        Some(if T::NAMING == Naming::AsId { arn.id() } else { arn.provisional() })
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        T::references(fields)
    }

    fn update_warnings(&self, updates: &[Difference], _live: &Live) -> Vec<String> {
        T::update_warnings(updates)
    }
}

#[async_trait]
impl<T: Table> Kind for Resource<T> {
    fn model(&self) -> &dyn Model {
        self
    }

    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let (arn, is_provisional) = (Arn::of(read.id)?, read.id.provisional_name().is_some());
        let item = match is_provisional {
            true => Self::search(client, last_part(arn), read).await?,
            false => T::COLLECTION.find(client, last_part(arn), read.freshness).await?,
        };
        let Some(item) = item else { return Ok(None) };
        let phase = match T::phase(&item) {
            // A failed NAT gateway cannot be deleted. It holds nothing, and goes by itself.
            Some(Phase::Failed(_)) if read.freshness == Freshness::AfterDelete => return Ok(None),
            Some(phase) => phase,
            None => return Ok(None),
        };
        let (id, freshness) = (item.required(T::COLLECTION.id)?, read.freshness);
        let look = Look { client, schema: self.schema(), id, item: &item, freshness };
        let Some(fields) = T::fields(&look).await? else { return Ok(None) };
        let resource = format!("{}/{id}", T::COLLECTION.resource_type);
        let assigned = is_provisional.then(|| arn.beside(&resource).id());
        let (server_id, tags) = (ServerId::new(fields.text("id").unwrap_or(id)), tags_of(&item));
        let mut live = Live { assigned, phase, ..Live::new(server_id, fields, item) };
        tags::mark(&mut live, tags);
        Ok(Some(live))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let mut request = call(T::CREATE, wire::first_parameters(self.schema(), create.fields));
        if T::TAKES_TOKEN {
            request = request.with("ClientToken", create.token.as_str()).idempotent();
        }
        let tags = tags::for_create(create);
        let request = wire::tagged(request, T::COLLECTION.resource_type, &tags);
        let reply = client.send(&T::complete_create(request, create)).await?;
        // Only its tags can lead back to it, so a reply that shows it without them is acted on.
        let shown = reply.as_object().into_iter().flat_map(|parts| parts.values());
        let mut untagged = shown.filter(|item| !tags_of(item).contains_key(tags::INTENT_KEY));
        match untagged.find_map(|item| item.text(T::COLLECTION.id)) {
            Some(id) => Ok(client.write(&set_tags(id, &tags)).await?),
            None => Ok(()),
        }
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let id = update.proof.server_id().as_str();
        T::update(&Change { client, schema: self.schema(), id, update }).await?;
        // Removing comes first, since a resource has room for only so many.
        let tags::Retagging { set, removed } = tags::changes(update);
        if !removed.is_empty() {
            let keys: Json = removed.iter().map(|key| json!({"Key": key})).collect();
            let request = call("DeleteTags", json!({"ResourceId": [id], "Tag": keys}));
            client.write(&request.idempotent()).await?;
        }
        if !set.is_empty() {
            client.write(&set_tags(id, &set)).await?;
        }
        Ok(())
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        T::release(client, delete).await?;
        let request = call(T::DELETE, Json::Null)
            .with(T::COLLECTION.id_parameter, last_part(Arn::of(delete.proof.id())?))
            .waiting_out(T::is_still_held);
        // An id is never given out again, but a name can be.
        let request = if T::NAMING == Naming::AsId { request } else { request.idempotent() };
        Ok(client.remove(&request).await?)
    }
}

fn set_tags(id: &str, tags: &tags::Tags) -> Request {
    call("CreateTags", json!({"ResourceId": [id], "Tag": tags::encode(tags)})).idempotent()
}

/// All that follows the type: `vpc-0123` of `vpc/vpc-0123`.
fn last_part(arn: Arn<'_>) -> &str {
    arn.resource.split_once('/').map_or(arn.resource, |(_, rest)| rest)
}
