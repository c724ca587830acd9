//! The calls of a plain Compute kind.

use std::collections::BTreeMap;

use async_trait::async_trait;
use futures::future::{OptionFuture, join};
use moorage_core::{
    Call, Difference, Fields, Json, Live, Model, ResourceId, STAMP_KEY, ServerId, Token, Uid, Value,
};
use moorage_engine::{CloudError, Create, Delete, Fate, Freshness, Read, Update};
use serde_json::json;

use super::table::{Change, Compute, DESCRIPTION_LIMIT, PATCH, SET_LABELS, Stamp, Table};
use crate::{
    client::{Api, ApiError, Client, Request, found, operations_of, required_text},
    kind::{Kind, not_in_place},
    names::{self, Scope},
    settings, stamp,
};

#[async_trait]
impl<T: Table> Kind for Compute<T> {
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let mut live = self.get_once_settled(client, read).await?;
        // The ties that only the front end knows of are as it recorded them.
        if let Some((live, recorded)) = live.as_mut().zip(read.recorded) {
            let is_private =
                |path: &str| path.starts_with('_') && self.schema().row(path).is_some();
            live.fields.extend(recorded.clone().into_iter().filter(|(path, _)| is_private(path)));
        }
        Ok(live)
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let mut fields = create.fields.clone();
        // Most collections take labels only once the resource exists.
        let labels = if T::STAMP == Stamp::Labels { None } else { fields.remove("labels") };
        let labels = labels.filter(|labels| *labels != Fields::new().into());
        let mut body = self.schema().encode(&fields);
        if is_stamped::<T>(client) {
            stamp_into::<T>(&mut body, create.owner);
        }
        let collection = create.id.as_str().rsplit_once('/').map_or("", |(parent, _)| parent);
        let insert = Request::post(Api::Compute, collection, body).with_token(create.token);
        let operation = client.operate(insert).await?;
        client.note_success(create.token, &operation);

        let Some(labels) = labels else { return Ok(()) };
        let labelled = self.label(client, create, &operation, labels).await;
        // It exists now, so no later failure may pass for "nothing was done".
        labelled.map_err(|error| CloudError { fate: Fate::Failed, ..error.into() })
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let (id, server_id) = (update.proof.id(), update.proof.server_id());
        let _alone = client.locks().exclusive(id.as_str()).await;
        let mut calls: BTreeMap<Call, Vec<&Difference>> = BTreeMap::new();
        for difference in update.updates {
            let call = self.schema().row(&difference.path).and_then(|row| row.call());
            calls
                .entry(call.ok_or_else(|| not_in_place(difference))?)
                .or_default()
                .push(difference);
        }

        let mut calls = Vec::from_iter(calls);
        calls.sort_by_key(|(call, _)| Some(*call) == T::LAST_CALL);

        // Each write changes the fingerprint that the next must carry.
        let mut unspent = Some(update.live.clone());
        for (call, differences) in calls {
            let mut live = self.reuse_or_get(client, unspent.take(), id, server_id).await?;
            let moved =
                |d: &&Difference| live.fields.get(&d.path) != update.live.fields.get(&d.path);
            if differences.iter().any(moved) {
                return Err(CloudError::new(Fate::Stale, "it changed while it was being updated"));
            }
            let bodies = T::bodies(self.change(&live, &differences, update.owner));
            for (turn, body) in bodies.into_iter().enumerate() {
                if turn > 0 {
                    live = self.reuse_or_get(client, None, id, server_id).await?;
                }
                self.write(client, call, id, &live, body).await?;
            }
        }
        Ok(())
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let id = delete.proof.id().as_str();
        let _alone = client.locks().exclusive(id).await;
        found(client.operate(Request::delete(Api::Compute, id).with_fresh_token()).await)?;
        Ok(())
    }

    fn can_stamp(&self, live: &Live) -> bool {
        match T::STAMP {
            Stamp::Labels => true,
            Stamp::Description => stamp::fits(live, DESCRIPTION_LIMIT),
            Stamp::FixedDescription => false,
        }
    }

    async fn stamp(
        &self,
        client: &Client,
        request: &moorage_engine::Stamp<'_>,
    ) -> Result<(), CloudError> {
        let (id, live) = (request.proof.id(), request.live);
        let _alone = client.locks().exclusive(id.as_str()).await;
        if T::STAMP == Stamp::Labels {
            let body = json!({"labels": stamp::labels_for(request, "labels")});
            return Ok(self.write(client, SET_LABELS, id, live, body).await?);
        }
        let body = json!({"description": stamp::description_for(request, DESCRIPTION_LIMIT)});
        let change = Change { body, before: &live.body, after: self.schema().encode(&live.fields) };
        for body in T::bodies(change) {
            self.write(client, PATCH, id, live, body).await?;
        }
        Ok(())
    }
}

impl<T: Table> Compute<T> {
    /// Reads once the create or the delete that `read` tells of has ended.
    async fn get_once_settled(
        &self,
        client: &Client,
        read: &Read<'_>,
    ) -> Result<Option<Live>, ApiError> {
        let Some(token) = read.token else {
            let live = self.get(client, read.id, read.freshness).await?;
            let Some(doomed) = live.as_ref().filter(|_| read.freshness == Freshness::AfterDelete)
            else {
                return Ok(live);
            };
            await_deletion(client, read.id, &doomed.server_id).await?;
            return self.get(client, read.id, Freshness::Fresh).await;
        };
        let operations = settle(client, read.id, token).await?;
        let mut live = self.get(client, read.id, Freshness::Fresh).await?;
        if let Some(live) = &mut live {
            let made_it = |operation: &Json| {
                operation["operationType"] == "insert"
                    && operation["targetId"] == live.server_id.as_str()
            };
            live.token = operations.iter().any(made_it).then(|| token.clone());
        }
        Ok(live)
    }

    pub async fn get(
        &self,
        client: &Client,
        id: &ResourceId,
        freshness: Freshness,
    ) -> Result<Option<Live>, ApiError> {
        let itself = client.find(Request::get(Api::Compute, id.as_str()), freshness);
        let listing = T::MEMBERS.map(|(method, key)| members(client, id, method, key));
        let (body, listed) = join(itself, OptionFuture::from(listing)).await;
        let Some(mut body) = body? else { return Ok(None) };
        if let Some(((_, key), listed)) = T::MEMBERS.zip(listed) {
            body[key] = listed?.into();
        }
        T::clean(&mut body);
        let server_id = ServerId::new(required_text(&body, "id")?);
        let mut fields = self.schema().decode(&body);
        fields.extend(names::place_in(id.as_str()));
        fields.extend(T::decode(&body));
        let stamp = match T::STAMP {
            Stamp::Labels => stamp::take_from_labels(&mut fields, "labels"),
            _ if is_stamped::<T>(client) => stamp::take_from_description(&mut fields),
            _ => None,
        };
        let holders = T::holders(id, &body);
        Ok(Some(Live { stamp, holders, ..Live::new(server_id, fields, body) }))
    }

    /// The very resource that has `server_id`, and no successor under its name.
    async fn reuse_or_get(
        &self,
        client: &Client,
        known: Option<Live>,
        id: &ResourceId,
        server_id: &ServerId,
    ) -> Result<Live, ApiError> {
        let live = match known {
            Some(live) => Some(live),
            None => self.get(client, id, Freshness::Fresh).await?,
        };
        live.filter(|live| live.server_id == *server_id).ok_or_else(|| {
            ApiError::local(Fate::Stale, "it was deleted while it was being changed")
        })
    }

    async fn label(
        &self,
        client: &Client,
        create: &Create<'_>,
        insertion: &Json,
        labels: Value,
    ) -> Result<(), ApiError> {
        let server_id = ServerId::new(required_text(insertion, "targetId")?);
        let live = self.reuse_or_get(client, None, create.id, &server_id).await?;
        let body = self.schema().encode(&Fields::new().with("labels", labels));
        self.write(client, SET_LABELS, create.id, &live, body).await
    }

    async fn write(
        &self,
        client: &Client,
        call: Call,
        id: &ResourceId,
        live: &Live,
        body: Json,
    ) -> Result<(), ApiError> {
        let Err(mut error) = client.operate(request::<T>(call, id, &live.body, body)).await else {
            return Ok(());
        };
        // A body that was built on an old reading may be found invalid before its fingerprint is.
        // A disk has none, and refuses the very size that an earlier run's resize has just given it.
        if (error.fate, error.status) == (Fate::Refused, Some(400))
            && let Ok(Some(now)) = self.get(client, id, Freshness::Fresh).await
            && version_of(&now.body) != version_of(&live.body)
        {
            error.fate = Fate::Stale;
        }
        Err(error)
    }

    fn change<'a>(&self, live: &'a Live, differences: &[&Difference], owner: &Uid) -> Change<'a> {
        let changed: Fields = differences.iter().map(|d| (&d.path, d.to.clone())).collect();
        let mut body = self.schema().encode(&changed);
        let bearer = if T::STAMP == Stamp::Labels { "labels" } else { "description" };
        if changed.contains_key(bearer) {
            stamp_into::<T>(&mut body, owner);
        }
        let after = self.schema().encode(&live.fields.clone().into_iter().chain(changed).collect());
        Change { body, before: &live.body, after }
    }
}

/// What `method` of the resource at `id` lists under `key`: nothing, if that is not there.
pub(crate) async fn members(
    client: &Client,
    id: &ResourceId,
    method: &str,
    key: &str,
) -> Result<Vec<Json>, ApiError> {
    let request = Request::post(Api::Compute, id.as_str(), json!({})).segment(method).read_only();
    Ok(found(client.list(request, key).await)?.unwrap_or_default())
}

/// Waits for the operations that carry `token`, and returns those that succeeded.
pub(super) async fn settle(
    client: &Client,
    id: &ResourceId,
    token: &Token,
) -> Result<Vec<Json>, ApiError> {
    if let Some(operation) = client.success_of(token) {
        return Ok(vec![operation]);
    }
    let filter = format!("clientOperationId = {}", Json::from(token.as_str()));
    let listing = Request::get(Api::Compute, &operations_of(id.as_str())).query("filter", filter);
    let mut succeeded = Vec::new();
    for operation in client.list(listing, "items").await? {
        if operation["clientOperationId"] == token.as_str() {
            match client.finish(Api::Compute, id.as_str(), operation).await {
                Ok(operation) => succeeded.push(operation),
                Err(error) if error.fate == Fate::Unknown => return Err(error),
                Err(_) => {}
            }
        }
    }
    Ok(succeeded)
}

/// A Compute resource reads as usual until the moment that its deletion ends.
async fn await_deletion(
    client: &Client,
    id: &ResourceId,
    target: &ServerId,
) -> Result<(), ApiError> {
    let filter = format!("targetId = {}", Json::from(target.as_str()));
    let listing = Request::get(Api::Compute, &operations_of(id.as_str())).query("filter", filter);
    for operation in client.list(listing, "items").await? {
        if operation["operationType"] == "delete"
            && let Err(error) = client.finish(Api::Compute, id.as_str(), operation).await
            && error.fate == Fate::Unknown
        {
            return Err(error);
        }
    }
    Ok(())
}

/// The request for `call`, with the fingerprint that stops it if `before` is out of date.
fn request<T: Table>(call: Call, id: &ResourceId, before: &Json, mut body: Json) -> Request {
    if let Some(request) = T::request(call, id, &body) {
        return request.with_fresh_token();
    }
    let is_patch = call.0.starts_with(PATCH.0);
    let guard = if call == SET_LABELS { "labelFingerprint" } else { "fingerprint" };
    if let Some(fingerprint) = before.get(guard).filter(|_| is_patch || call == SET_LABELS) {
        body[guard] = fingerprint.clone();
    }
    if is_patch {
        return Request::patch(Api::Compute, id.as_str(), body).with_fresh_token();
    }
    let request = Request::post(Api::Compute, id.as_str(), body).segment(call.0);
    // The global `setLabels` methods alone take no `requestId`.
    let takes_token = call != SET_LABELS || T::COLLECTION.scope != Scope::Global;
    if takes_token { request.with_fresh_token() } else { request }
}

fn is_stamped<T: Table>(client: &Client) -> bool {
    T::STAMP != Stamp::FixedDescription || settings::is_for_kops(&client.settings)
}

fn stamp_into<T: Table>(body: &mut Json, owner: &Uid) {
    if T::STAMP == Stamp::Labels {
        body["labels"][STAMP_KEY] = owner.as_str().into();
        return;
    }
    let written = body["description"].as_str().unwrap_or_default();
    body["description"] = stamp::add_to_description(written, owner, DESCRIPTION_LIMIT).into();
}

/// What changes with each write. A body with a fingerprint may also change by itself.
fn version_of(body: &Json) -> &Json {
    body.get("fingerprint").unwrap_or(body)
}
