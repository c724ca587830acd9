//! Record sets. A zone's own NS and SOA records are stored only once they are changed.

use serde_json::{Value, json};

use super::zone::Zone;
use super::{INVALID, cut, limit, name};
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{Result, require};
use crate::document::Document;

pub const LIST: &str = "ResourceRecordSets";
pub const NAME_SERVERS: [&str; 4] =
    ["ns-1.awsdns-01.com", "ns-2.awsdns-02.net", "ns-3.awsdns-03.org", "ns-4.awsdns-04.co.uk"];
const MAX_PER_PAGE: usize = 300;

/// What identifies a record set, in the order of listings: name, type and set identifier.
pub type Key = (String, String, String);

pub fn key(record: &Value) -> Key {
    let name = name::order(&name::canonical(record.text("Name")));
    (name, record.text("Type").into(), record.text("SetIdentifier").into())
}

pub fn canonical(record: &Value) -> Value {
    let mut record = record.clone();
    for path in ["Name", "AliasTarget.DNSName"] {
        record.set(path, record.given(path).map(name::canonical));
    }
    record
}

/// Canonical and sorted.
pub fn all(zone: &Zone) -> Vec<Value> {
    let mut records: Vec<_> = zone.body.items(LIST).iter().map(canonical).collect();
    let servers = NAME_SERVERS.map(|server| json!({ "Value": format!("{server}.") }));
    let start =
        format!("{}. awsdns-hostmaster.amazon.com. 1 7200 900 1209600 86400", NAME_SERVERS[0]);
    records.extend([
        json!({ "Name": zone.name(), "Type": "NS", "TTL": 172_800, "ResourceRecords": servers }),
        json!({ "Name": zone.name(), "Type": "SOA", "TTL": 900, "ResourceRecords": [{ "Value": start }] }),
    ]);
    records.sort_by_cached_key(key);
    records.dedup_by_key(|record| key(record));
    records
}

pub fn is_required(zone: &Zone, record: &Value) -> bool {
    record.text("Name") == zone.name() && matches!(record.text("Type"), "NS" | "SOA")
}

/// The name and type are where the listing starts, not filters.
pub fn list(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (zone, input) = (Zone::find(cloud, call, "HostedZoneId")?, &call.input);
    let is_complete = input.has("StartRecordName") || !input.has("StartRecordType");
    require(is_complete, INVALID, "The input is not valid: a type needs a name.")?;
    let start = key(&json!({
        "Name": input["StartRecordName"],
        "Type": input["StartRecordType"],
        "SetIdentifier": input["StartRecordIdentifier"],
    }));
    let (mut records, limit) = (all(&zone), limit(call, MAX_PER_PAGE)?);
    records.retain(|record| key(record) >= start);
    let next = cut(&mut records, limit).unwrap_or_default();
    Ok(json!({
        LIST: records,
        "IsTruncated": !next.is_null(),
        "NextRecordName": next["Name"],
        "NextRecordType": next["Type"],
        "NextRecordIdentifier": next["SetIdentifier"],
        "MaxItems": limit.to_string(),
    }))
}
