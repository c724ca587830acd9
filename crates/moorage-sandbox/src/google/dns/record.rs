//! Record sets. Each write is a change to the zone.

use std::net::{Ipv4Addr, Ipv6Addr};

use serde_json::{Value, json};

use super::zone::Zone;
use super::{change, invalid, is_absolute, listing, not_found};
use crate::document::{Document, merge_patch};
use crate::google::call::{Call, Outcome};
use crate::google::error::Result;
use crate::google::id;

pub const KIND: &str = "dns#resourceRecordSet";

const TYPES: [&str; 19] = [
    "A", "AAAA", "ALIAS", "CAA", "CNAME", "DNSKEY", "DS", "HTTPS", "IPSECKEY", "MX", "NAPTR", "NS",
    "PTR", "SOA", "SPF", "SRV", "SSHFP", "TLSA", "TXT",
];

pub fn handle(call: &Call, zone: &Zone) -> Result<Outcome> {
    let existing = || {
        let (name, kind) = (id::collection(&call.path), id::name(&call.path));
        let found = zone.records.get(&zone.id_of(&json!({ "name": name, "type": kind })));
        found.cloned().ok_or_else(|| not_found("parameters.name", name))
    };
    let (deleted, added) = match call.verb() {
        "list" => return list(call, zone),
        "get" => return existing().map(Outcome::read),
        "create" => (None, Some(call.body.clone())),
        "delete" => (Some(existing()?), None),
        _ => {
            let mut patched = existing()?;
            merge_patch(&mut patched, &call.body);
            (Some(existing()?), Some(patched))
        }
    };
    let added = added.map(|record| admit(zone, record, "entity.rrset")).transpose()?;
    let changes = change::apply(zone, deleted.as_slice(), added.as_slice())?;
    Ok(Outcome::write(added.unwrap_or_else(|| json!({})), changes))
}

fn list(call: &Call, zone: &Zone) -> Result<Outcome> {
    if call.parameter("filter").is_some() {
        return Err(call.unhandled());
    }
    let (name, kind) = (call.parameter("name"), call.parameter("type"));
    if name.map_or(kind.is_some(), |name| !is_absolute(name)) {
        return Err(invalid("parameters.name", name.unwrap_or_default()));
    }
    let wanted = zone.records.clone().into_iter().filter(|(_, record)| {
        name.is_none_or(|name| record.text("name").eq_ignore_ascii_case(name))
            && kind.is_none_or(|kind| record["type"] == kind)
    });
    listing(call, "rrsets", wanted)
}

/// Adds what every record set has, where it is missing: a planted one may have nothing.
pub fn identified(id: &str, mut body: Value) -> Value {
    body.fill_all(
        &json!({ "kind": KIND, "name": id::collection(id), "ttl": 0, "type": id::name(id) }),
    );
    body
}

/// A record set as the zone would keep it. `place` is where the request has it.
pub fn admit(zone: &Zone, mut record: Value, place: &str) -> Result<Value> {
    let (name, kind) = (record.text("name").to_lowercase(), record.text("type"));
    let apex = zone.body.text("dnsName");
    if !is_absolute(&name) || !format!(".{name}").ends_with(&format!(".{apex}")) {
        return Err(invalid(&format!("{place}.name"), name));
    }
    if !TYPES.contains(&kind) {
        return Err(invalid(&format!("{place}.type"), kind));
    }
    if record.integer("ttl") < 0 {
        return Err(invalid(&format!("{place}.ttl"), &record["ttl"]));
    }
    let data = record.texts("rrdatas");
    let fits = |datum: &&str| match kind {
        "A" => datum.parse::<Ipv4Addr>().is_ok(),
        "AAAA" => datum.parse::<Ipv6Addr>().is_ok(),
        "CNAME" => is_absolute(datum) && data.len() == 1,
        "NS" | "PTR" => is_absolute(datum),
        _ => !datum.is_empty(),
    };
    if data.is_empty() != record.has("routingPolicy") || !data.iter().all(fits) {
        return Err(invalid(&format!("{place}.rrdata"), data.join(" ")));
    }
    if matches!(kind, "TXT" | "SPF") {
        let quote = |word: &str| format!("\"{word}\"");
        let quoted = |datum: &&str| match datum.starts_with('"') {
            true => (*datum).to_owned(),
            false => datum.split_whitespace().map(quote).collect::<Vec<_>>().join(" "),
        };
        let data = data.iter().map(quoted).map(Value::from).collect();
        record.set_items("rrdatas", data);
    }
    record.set("name", name);
    Ok(identified(&zone.id_of(&record), record))
}
