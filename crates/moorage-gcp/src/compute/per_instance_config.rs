//! One named machine of a managed group, with the disks and addresses that it keeps however often
//! the group makes it again.

use std::{sync::LazyLock, time::Duration};

use async_trait::async_trait;
use futures::future::try_join;
use moorage_core::{
    Call, Difference, Field, Fields, Invalid, Json, KindName, Live, Marking, Model, Reference,
    ResourceId, Schema, ServerId, Tie, Type, Value, set_json,
};
use moorage_engine::{CloudError, Create, Delete, Fate, Freshness, Read, Update};
use serde_json::json;

use super::{
    calls::{members, settle},
    group_manager::{MACHINES, MANAGERS},
};
use crate::{
    client::{Api, ApiError, Client, Pace, Request, found, required_text},
    kind::Kind,
    names::{self, identity_row, last_segment, relative},
    rows::{optional, output, reference, text},
};

const UPDATE: Call = Call("updatePerInstanceConfigs");

const GROUP: &str = "instance_group_manager";

/// Each row of a reserved address, and where the API has it.
const ADDRESSES: [(&str, &str); 2] =
    [("internal_address", "internalIPs"), ("external_address", "externalIPs")];

/// How long a machine may take to shut down.
const SHUTDOWN: Duration = Duration::from_secs(15 * 60);

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let mut rows = vec![
        text("name").required().check(names::check_name),
        identity_row(GROUP).required(),
        identity_row("project"),
        identity_row("zone"),
        // By device name.
        optional(Field::new("disks", Type::Map).by_kind(), UPDATE),
        output("status"),
    ];
    rows.extend(ADDRESSES.map(|(path, _)| optional(reference(path, Type::Text).by_kind(), UPDATE)));
    Schema::new(rows)
});

pub(super) struct PerInstanceConfig;

impl Model for PerInstanceConfig {
    fn kind(&self) -> KindName {
        KindName::new("gcp.compute.per_instance_config")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn marking(&self) -> Marking {
        Marking::Unmarked
    }

    fn is_stateful(&self, _: &Fields) -> bool {
        true
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        MANAGERS.locate(fields, GROUP, settings)
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        let (group, name) = (MANAGERS.id(fields, fields.text(GROUP)?)?, fields.text("name")?);
        Some(ResourceId::new(format!("{group}/perInstanceConfigs/{name}")))
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        let group = fields.text(GROUP).and_then(|name| MANAGERS.id(fields, name));
        let kept = ADDRESSES.map(|(path, _)| path).into_iter().chain(["disks"]);
        let held = kept.flat_map(|path| names::references(fields.get(path), Tie::Holds));
        held.chain(group.map(|id| Reference { id, tie: Tie::Within })).collect()
    }

    fn update_warnings(&self, updates: &[Difference], live: &Live) -> Vec<String> {
        let is_behind = !updates.is_empty() || live.fields.text("status") == Some("UNAPPLIED");
        let name = live.fields.text("name").unwrap_or_default();
        let warning = format!("machine {name} needs an update to take its new disks or addresses");
        Vec::from_iter(is_behind.then_some(warning))
    }
}

#[async_trait]
impl Kind for PerInstanceConfig {
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let (group, name) = split(read.id);
        let mut freshness = read.freshness;
        if let Some(token) = read.token {
            settle(client, &group, token).await?;
            freshness = Freshness::Fresh;
        }
        if freshness == Freshness::AfterDelete {
            await_shutdown(client, &group, name).await?;
        }
        let manager = client.find(Request::get(Api::Compute, group.as_str()), freshness);
        let (Some(manager), Some(config)) = try_join(manager, config(client, &group, name)).await?
        else {
            return Ok(None);
        };
        let mut fields = decode(&config).with(GROUP, last_segment(group.as_str()));
        fields.extend(names::place_in(group.as_str()));
        Ok(Some(Live::new(ServerId::new(required_text(&manager, "id")?), fields, config)))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let (group, name) = split(create.id);
        let config = encode(create.fields);
        // A machine outlives a configuration that someone deletes.
        let request = match machine(client, &group, name).await? {
            Some(_) => call(&group, UPDATE.0, json!({"perInstanceConfigs": [config]})),
            None => call(&group, "createInstances", json!({"instances": [config]})),
        };
        client.operate(request.with_token(create.token)).await?;
        Ok(())
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let mut fields = update.live.fields.clone();
        fields.extend(update.updates.iter().map(|d| (d.path.clone(), d.to.clone())));
        // The call replaces the whole configuration.
        let (before, mut config) = (&update.live.body, encode(&fields));
        for path in ["fingerprint", "preservedState.metadata"] {
            if let Some(value) = moorage_core::json_at(before, path) {
                set_json(&mut config, path, value.clone());
            }
        }
        let (group, _) = split(update.proof.id());
        let request = call(&group, UPDATE.0, json!({"perInstanceConfigs": [config]}));
        client.operate(request.with_fresh_token()).await?;
        Ok(())
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let (group, name) = split(delete.proof.id());
        if let Some(machine) = machine(client, &group, name).await? {
            let request =
                call(&group, "deleteInstances", json!({"instances": [machine["instance"]]}));
            found(client.operate(request.with_fresh_token()).await)?;
            await_shutdown(client, &group, name).await?;
        }
        if config(client, &group, name).await?.is_some() {
            let request = call(&group, "deletePerInstanceConfigs", json!({"names": [name]}));
            found(client.operate(request).await)?;
        }
        Ok(())
    }
}

/// The group and the name in an id.
fn split(id: &ResourceId) -> (ResourceId, &str) {
    let (group, name) = id.as_str().rsplit_once("/perInstanceConfigs/").unwrap_or_default();
    (ResourceId::new(group), name)
}

fn call(group: &ResourceId, method: &str, body: Json) -> Request {
    Request::post(Api::Compute, group.as_str(), body).segment(method)
}

async fn config(client: &Client, group: &ResourceId, name: &str) -> Result<Option<Json>, ApiError> {
    let configs = members(client, group, "listPerInstanceConfigs", "items").await?;
    Ok(configs.into_iter().find(|config| config["name"] == name))
}

async fn machine(
    client: &Client,
    group: &ResourceId,
    name: &str,
) -> Result<Option<Json>, ApiError> {
    let machines = members(client, group, MACHINES.0, MACHINES.1).await?;
    Ok(machines.into_iter().find(|m| m["instance"].as_str().map(last_segment) == Some(name)))
}

/// The operation that deletes a machine ends at once, while its disks are still attached.
async fn await_shutdown(client: &Client, group: &ResourceId, name: &str) -> Result<(), ApiError> {
    let mut pace = Pace::within(SHUTDOWN);
    while machine(client, group, name).await?.is_some_and(|m| m["currentAction"] == "DELETING") {
        if !pace.pause().await {
            return Err(ApiError::local(Fate::Failed, format!("machine {name} is still stopping")));
        }
    }
    Ok(())
}

fn encode(fields: &Fields) -> Json {
    let mut state = json!({});
    for (device, disk) in
        fields.get("disks").and_then(Value::as_map).into_iter().flat_map(|d| d.iter())
    {
        state["disks"][device] =
            json!({"source": disk.to_json(), "mode": "READ_WRITE", "autoDelete": "NEVER"});
    }
    for (path, key) in ADDRESSES {
        if let Some(address) = fields.text(path).filter(|address| !address.is_empty()) {
            state[key]["nic0"] = json!({"ipAddress": {"address": address}, "autoDelete": "NEVER"});
        }
    }
    json!({"name": fields.text("name"), "preservedState": state})
}

fn decode(config: &Json) -> Fields {
    let state = &config["preservedState"];
    let link = |json: &Json| Value::from(relative(json.as_str().unwrap_or_default()));
    let disks = state["disks"].as_object().into_iter().flatten();
    let disks: Fields = disks.map(|(device, disk)| (device, link(&disk["source"]))).collect();
    let mut fields = SCHEMA.decode(config).with("disks", disks);
    for (path, key) in ADDRESSES {
        fields.set(path, link(&state[key]["nic0"]["ipAddress"]["address"]));
    }
    fields
}
