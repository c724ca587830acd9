//! Managed zones.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{already_exists, invalid, is_absolute, listing, not_found, record, refusal};
use crate::document::{Document, merge_patch};
use crate::google::call::{Call, Outcome};
use crate::google::cloud::{Change, Cloud};
use crate::google::error::Result;
use crate::google::operation::Operation;
use crate::google::projects::EPOCH;
use crate::google::{id, token};

const COLLECTION: &str = "managedZones";
const OUTPUT: [&str; 4] = ["creationTime", "id", "kind", "nameServers"];
const FIXED: [&str; 3] = ["dnsName", "name", "visibility"];

pub struct Zone {
    pub id: String,
    pub body: Value,
    /// By id. The apex's NS and SOA are implied, and stored only once they are changed.
    pub records: BTreeMap<String, Value>,
}

impl Zone {
    /// The zone in a call's path, by name or by number.
    pub fn find(cloud: &Cloud, call: &Call) -> Result<Self> {
        let key = id::segment(&call.path, 3);
        let (id, body) = all(cloud, call)
            .find(|(id, body)| id::name(id) == key || body["id"] == key)
            .ok_or_else(|| not_found("parameters.managedZone", key))?;
        let mut zone = Self { id, body, records: BTreeMap::new() };
        let stored =
            cloud.stored().filter(|(id, _)| id::parent(id::parent(id)) == zone.record_sets());
        let stored: Vec<_> =
            stored.map(|(id, body)| record::identified(id, body.clone())).collect();
        for record in zone.apex().into_iter().chain(stored) {
            zone.records.insert(zone.id_of(&record), record);
        }
        Ok(zone)
    }

    fn record_sets(&self) -> String {
        format!("{}/rrsets", self.id)
    }

    pub fn id_of(&self, record: &Value) -> String {
        format!(
            "{}/{}/{}",
            self.record_sets(),
            record.text("name").to_lowercase(),
            record.text("type")
        )
    }

    pub fn apex(&self) -> [Value; 2] {
        let servers = &self.body["nameServers"];
        let primary = servers[0].as_str().unwrap_or_default();
        let authority =
            format!("{primary} cloud-dns-hostmaster.google.com. 1 21600 3600 259200 300");
        [("NS", servers.clone()), ("SOA", json!([authority]))].map(|(kind, data)| {
            json!({
                "kind": record::KIND,
                "name": self.body["dnsName"],
                "rrdatas": data,
                "ttl": 21600,
                "type": kind,
            })
        })
    }
}

fn all(cloud: &Cloud, call: &Call) -> impl Iterator<Item = (String, Value)> {
    let zones = cloud.list_stored(&format!("projects/{}", call.project()), COLLECTION);
    zones.into_iter().map(|(id, body)| (id.clone(), identified(&id, body.into_owned())))
}

/// Adds what every zone has, where it is missing: a planted one may have nothing.
fn identified(id: &str, mut body: Value) -> Value {
    if body.text("visibility") != "private"
        && body.items("privateVisibilityConfig.networks").is_empty()
    {
        body.unset("privateVisibilityConfig");
    }
    let servers = match body.text("visibility") {
        "private" => vec!["ns-gcp-private.googledomains.com.".to_owned()],
        _ => (1..=4).map(|number| format!("ns-cloud-a{number}.googledomains.com.")).collect(),
    };
    body.fill_all(&json!({
        "cloudLoggingConfig.kind": "dns#managedZoneCloudLoggingConfig",
        "creationTime": EPOCH,
        "description": "",
        "id": token::numeric_id(id),
        "kind": "dns#managedZone",
        "name": id::name(id),
        "nameServers": servers,
        "visibility": "public",
    }));
    body
}

pub fn list(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let wanted = call.parameter("dnsName");
    let zones =
        all(cloud, call).filter(|(_, zone)| wanted.is_none_or(|name| zone["dnsName"] == name));
    listing(call, COLLECTION, zones)
}

pub fn create(cloud: &Cloud, call: &Call) -> Result<Outcome> {
    let name = call.body.text("name");
    if !id::is_label(name, 63) {
        return Err(invalid("entity.managedZone.name", name));
    }
    let id = format!("{}/{name}", call.path);
    if cloud.get(&id).is_some() {
        return Err(already_exists("entity.managedZone", name));
    }
    let mut body = sent(call);
    body.set("id", token::numeric_id(&token::random_hex()));
    body.set("creationTime", token::time(call.now));
    let body = identified(&id, body);
    check(cloud, &body)?;
    Ok(Outcome::write(body.clone(), vec![Change::put(&id, body)]))
}

fn sent(call: &Call) -> Value {
    let mut body = call.body.clone();
    for field in OUTPUT {
        body.unset(field);
    }
    body
}

fn check(cloud: &Cloud, body: &Value) -> Result<()> {
    if !is_absolute(body.text("dnsName")) {
        return Err(invalid("entity.managedZone.dnsName", body.text("dnsName")));
    }
    if let Some(key) = id::bad_resource_label(&body["labels"]) {
        return Err(invalid("entity.managedZone.labels", key));
    }
    let networks = body.items("privateVisibilityConfig.networks").iter();
    for link in networks.map(|network| network.text("networkUrl")) {
        let is_url = link.starts_with("http");
        if body["visibility"] != "private" || !is_url || cloud.get(id::from_link(link)).is_none() {
            return Err(invalid(
                "entity.managedZone.privateVisibilityConfig.networks.networkUrl",
                link,
            ));
        }
    }
    Ok(())
}

pub fn handle(cloud: &Cloud, call: &Call, zone: Zone) -> Result<Outcome> {
    match call.method.id {
        "managedZones.get" => Ok(Outcome::read(zone.body)),
        "managedZones.patch" => patch(cloud, call, &zone),
        "managedZones.delete" => delete(&zone),
        "managedZoneOperations.get" => {
            let name = id::name(&call.path);
            let operation = cloud.operation(&format!("{}/operations/{name}", zone.id)).cloned();
            operation.map(Outcome::read).ok_or_else(|| not_found("parameters.operation", name))
        }
        _ => Err(call.unhandled()),
    }
}

fn patch(cloud: &Cloud, call: &Call, zone: &Zone) -> Result<Outcome> {
    let mut body = zone.body.clone();
    merge_patch(&mut body, &sent(call));
    if let Some(field) = FIXED.into_iter().find(|field| body[field] != zone.body[field]) {
        return Err(refusal(
            "immutableField",
            format!("The field 'entity.managedZone.{field}' cannot be modified."),
        ));
    }
    check(cloud, &body)?;
    let name = token::numeric_id(&token::random_hex());
    let shown = json!({
        "id": name,
        "kind": "dns#operation",
        "startTime": token::time(call.now),
        "type": "UPDATE",
        "zoneContext": { "newValue": body, "oldValue": zone.body },
    });
    let operation = pending(call, zone, format!("{}/operations/{name}", zone.id), shown);
    Ok(Outcome::start(operation, vec![Change::put(&zone.id, body)]))
}

/// An operation whose changes are made already, and are on their way to the name servers.
pub fn pending(call: &Call, zone: &Zone, id: String, mut running: Value) -> Operation {
    let mut done = running.clone();
    running.set("status", "pending");
    done.set("status", "done");
    Operation { id, target: zone.id.clone(), due: call.due, on_finish: Vec::new(), running, done }
}

fn delete(zone: &Zone) -> Result<Outcome> {
    let apex = zone.apex().map(|record| zone.id_of(&record));
    if zone.records.keys().any(|id| !apex.contains(id)) {
        let name = id::name(&zone.id);
        let message =
            format!("The resource named '{name}' cannot be deleted because it is not empty");
        return Err(refusal("containerNotEmpty", message));
    }
    Ok(Outcome::write(
        json!({}),
        apex.iter().chain([&zone.id]).map(|id| Change::remove(id)).collect(),
    ))
}
