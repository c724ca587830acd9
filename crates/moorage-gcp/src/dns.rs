//! The addresses of a name, in a Cloud DNS zone that someone else manages.
//!
//! A record set has no id and takes no stamp. It is ours while it has an address that we put
//! there, so one that was pointed elsewhere since is left alone.

use std::sync::LazyLock;

use async_trait::async_trait;
use futures::future::try_join;
use moorage_core::{
    Call, Field, Fields, Invalid, Json, KindName, Live, Marking, Model, Order, ResourceId, Schema,
    ServerId, Succession, Type, Value, Wire,
};
use moorage_engine::{CloudError, Create, Delete, Fate, Read, Update};
use serde_json::json;

use crate::{
    client::{Api, Client, Request, required_text},
    kind::Kind,
    names::{self, identity_row},
    rows::{number, one_of, text},
};

const CHANGE: Call = Call("changes");
const TARGETS: &str = "targets";

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let targets = Type::blocks(Order::Keyed(&["address"]), vec![text("address").required()]);
    let as_texts = Wire::Custom {
        encode: |targets| targets.texts().into(),
        decode: |data| {
            let target = |address| Fields::new().with("address", address);
            let addresses = data.as_array()?.iter().filter_map(Json::as_str);
            Some(addresses.map(target).collect::<Vec<_>>().into())
        },
    };
    Schema::new(vec![
        identity_row("project"),
        identity_row("managed_zone").required(),
        text("name").required().check(check_name),
        one_of("type", &["A", "AAAA"]).required(),
        number("ttl").in_place(CHANGE).zero_dropped(),
        Field::new(TARGETS, targets).api("rrdatas").wire(as_texts).in_place(CHANGE).resets(),
    ])
});

pub(crate) struct RecordSet;

impl Model for RecordSet {
    fn kind(&self) -> KindName {
        KindName::new("gcp.dns.record_set")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn marking(&self) -> Marking {
        Marking::Unmarked
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        Vec::from_iter(names::complete_project(fields, settings))
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        let [project, zone, name, ty] =
            ["project", "managed_zone", "name", "type"].map(|path| fields.text(path));
        let id = format!("projects/{}/managedZones/{}/rrsets/{}/{}", project?, zone?, name?, ty?);
        Some(ResourceId::new(id))
    }

    fn succession(&self, _: &Fields) -> Succession {
        Succession::CreateFirst
    }
}

#[async_trait]
impl Kind for RecordSet {
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let find = |path| client.find(Request::get(Api::Dns, path), read.freshness);
        let zone_id = zone_of(read.id);
        let (Some(zone), Some(body)) = try_join(find(zone_id), find(read.id.as_str())).await?
        else {
            return Ok(None);
        };
        let mut fields = SCHEMA.decode(&body).with("managed_zone", names::last_segment(zone_id));
        fields.extend(names::place_in(zone_id));
        let is_repointed = read.recorded.is_some_and(|recorded| {
            !recorded.list(TARGETS).iter().any(|ours| fields.list(TARGETS).contains(ours))
        });
        let zone = required_text(&zone, "id")?;
        let server_id = if is_repointed { format!("{zone}, repointed") } else { zone.to_owned() };
        Ok(Some(Live::new(ServerId::new(server_id), fields, body)))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        change(client, create.id, json!({"additions": [SCHEMA.encode(create.fields)]})).await
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let (before, mut after) = (&update.live.body, update.live.body.clone());
        for difference in update.updates {
            if let Some(row) = SCHEMA.row(&difference.path) {
                row.encode_into(&mut after, &difference.to);
            }
        }
        change(client, update.proof.id(), json!({"deletions": [before], "additions": [after]}))
            .await
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let all = delete.live.fields.list(TARGETS).iter();
        let others = all.filter(|target| !delete.fields.list(TARGETS).contains(target));
        let others: Vec<_> = others.flat_map(Value::texts).collect();
        let mut body = json!({"deletions": [delete.live.body]});
        if !others.is_empty() {
            body["additions"] = body["deletions"].clone();
            body["additions"][0]["rrdatas"] = others.into();
        }
        change(client, delete.proof.id(), body).await
    }
}

/// A change is made whole or not at all, and only if what it deletes is exactly as it says.
async fn change(client: &Client, id: &ResourceId, body: Json) -> Result<(), CloudError> {
    let rests_on_a_reading = body.get("deletions").is_some();
    match client.send(&Request::post(Api::Dns, zone_of(id), body).segment("changes")).await {
        Ok(_) => Ok(()),
        Err(error) if rests_on_a_reading && matches!(error.status, Some(404 | 412)) => {
            Err(CloudError { fate: Fate::Stale, ..error.into() })
        }
        Err(error) => Err(error.into()),
    }
}

fn zone_of(id: &ResourceId) -> &str {
    id.as_str().split_once("/rrsets/").map_or("", |(zone, _)| zone)
}

fn check_name(value: &Value) -> Option<String> {
    let is_label = |label: &str| {
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        (1..=63).contains(&label.len()) && label.chars().all(is_allowed)
    };
    let is_valid = value.as_text()?.strip_suffix('.').is_some_and(|n| n.split('.').all(is_label));
    (!is_valid).then(|| "must be a host name in lower case, with its final dot".to_owned())
}
