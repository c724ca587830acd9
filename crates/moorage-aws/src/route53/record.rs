//! A DNS record, plain or alias.
//!
//! A record has no id, date or tag, so it is known by what it points at. One that someone has
//! pointed elsewhere is theirs from then on, and a new target of ours takes a new record.

use std::{collections::BTreeSet, sync::LazyLock};

use async_trait::async_trait;
use http::Method;
use moorage_core::{
    Call, Field, Fields, Invalid, Json, Live, Marking, Model, ResourceId, Schema, ServerId, Type,
    Value,
};
use moorage_engine::{CloudError, Create, Delete, Fate, Read, Update};

use super::{NAMESPACE, ZONE, call, plain_name};
use crate::{
    arn::last_segment,
    client::{ApiError, Client, Reply, Xml, found},
    description::Description,
    entry::Entry,
    kind::Kind,
    rows::{self, flag, number, text},
};

/// Its name is `NAME/TYPE`.
const RECORD: Entry = Entry { container: ZONE, sort: "recordset" };
const CHANGE: Call = Call("ChangeResourceRecordSets");
const EVALUATES_HEALTH: &str = "alias.evaluate_target_health";

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    rows::global(vec![
        super::zone_row(ZONE).by_kind(),
        super::name_row("name").api("Name"),
        text("type").api("Type").required(),
        number("ttl").api("TTL").in_place(CHANGE),
        Field::new("records", Type::text_set()).by_kind(),
        super::name_row("alias.name").api("AliasTarget.DNSName"),
        super::zone_row("alias.zone_id").api("AliasTarget.HostedZoneId"),
        flag(EVALUATES_HEALTH)
            .api("AliasTarget.EvaluateTargetHealth")
            .default(false)
            .in_place(CHANGE),
    ])
});

static MODEL: Description = Description {
    complete,
    ..Description::new("aws.route53.record", &SCHEMA, Marking::Unmarked, identify)
};

fn identify(fields: &Fields) -> Option<ResourceId> {
    let name = format!("{}/{}", plain_name(fields.text("name")?), fields.text("type")?);
    Some(RECORD.id(&super::zone_arn(fields)?, &name))
}

fn complete(fields: &mut Fields) -> Vec<Invalid> {
    if let Some(name) = fields.text("name").map(plain_name) {
        fields.set("name", name);
    }
    let is_alias = fields.has_block("alias");
    let why = if is_alias { "cannot go with `alias`" } else { "is required without `alias`" };
    let wrong = ["records", "ttl"].into_iter().filter(|p| fields.contains_key(*p) == is_alias);
    wrong.map(|path| Invalid::new(path, why)).collect()
}

pub(super) struct Record;

#[async_trait]
impl Kind for Record {
    fn model(&self) -> &dyn Model {
        &MODEL
    }

    /// One by one even in a survey: the zone is someone else's, and may have thousands.
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let (zone, record) = RECORD.split(read.id)?;
        let (zone, (name, ty)) = (last_segment(zone), record.rsplit_once('/').unwrap_or_default());
        let request = call("ListResourceRecordSets", Method::GET, &[zone, "rrset"]);
        let request = request.with("name", name).with("type", ty).with("maxitems", 1);
        let page = found(client.send(&request).await)?.unwrap_or_default();
        // The list starts at the name, or at whatever follows where it would be.
        let is_it = |set: &&Json| {
            set.text("Name").is_some_and(|other| plain_name(other) == name)
                && set.text("Type") == Some(ty)
        };
        Ok(page.records("ResourceRecordSets.ResourceRecordSet")?.iter().find(is_it).map(|set| {
            let values = set.texts("ResourceRecords.ResourceRecord", "Value");
            let fields = rows::decode(&SCHEMA, set).with(ZONE, zone).with("records", values);
            Live::new(destination(set), fields, set.clone())
        }))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        Ok(send(client, create.fields, [change("CREATE", create.fields)]).await?)
    }

    /// Unlike an upsert, this batch fails whole unless the record is just as it was read.
    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let (old, mut new) = (&update.live.fields, update.live.fields.clone());
        new.extend(rows::changed_by(&SCHEMA, update, CHANGE));
        let changes = [change("DELETE", old), change("CREATE", &new)];
        send(client, old, changes).await.map_err(stale_if_changed)
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let fields = &delete.live.fields;
        send(client, fields, [change("DELETE", fields)]).await.map_err(stale_if_changed)
    }
}

fn destination(set: &Json) -> ServerId {
    let values = set.texts("ResourceRecords.ResourceRecord", "Value").into_iter();
    let mut parts: BTreeSet<_> = values.map(str::to_owned).collect();
    parts.extend(set.text("AliasTarget.DNSName").map(|to| format!("alias of {}", plain_name(to))));
    parts.extend(set.text("SetIdentifier").map(|name| format!("routed as {name}")));
    ServerId::new(Vec::from_iter(parts).join(", "))
}

fn change(action: &str, fields: &Fields) -> Xml {
    let element = |(name, path)| {
        let value = fields.get(path)?;
        Some(Xml::text(name, value.as_text().map_or_else(|| value.to_string(), str::to_owned)))
    };
    let target = if fields.has_block("alias") {
        let parts = [
            ("HostedZoneId", "alias.zone_id"),
            ("DNSName", "alias.name"),
            ("EvaluateTargetHealth", EVALUATES_HEALTH),
        ];
        Xml::element("AliasTarget", parts.into_iter().filter_map(element))
    } else {
        let values = fields.list("records").iter().filter_map(Value::as_text);
        let record = |value| Xml::element("ResourceRecord", [Xml::text("Value", value)]);
        Xml::element("ResourceRecords", values.map(record))
    };
    let head = [("Name", "name"), ("Type", "type"), ("TTL", "ttl")].into_iter().filter_map(element);
    let set = Xml::element("ResourceRecordSet", head.chain([target]));
    Xml::element("Change", [Xml::text("Action", action), set])
}

async fn send(
    client: &Client,
    fields: &Fields,
    changes: impl IntoIterator<Item = Xml>,
) -> Result<(), ApiError> {
    let batch = Xml::element("ChangeBatch", [Xml::element("Changes", changes)]);
    let body = Xml::element("ChangeResourceRecordSetsRequest", [batch]).namespace(NAMESPACE);
    let zone = last_segment(fields.text(ZONE).unwrap_or_default());
    client.write(&call(CHANGE.0, Method::POST, &[zone, "rrset", ""]).xml(&body)).await
}

fn stale_if_changed(error: ApiError) -> CloudError {
    let has_changed = error.has_code("InvalidChangeBatch") || error.is_not_found();
    CloudError { fate: if has_changed { Fate::Stale } else { error.fate }, ..error.into() }
}
