//! Persistent disks, zonal and regional.

use serde_json::json;

use super::collection::{Collection, Draft};
use super::write::label_fingerprint;
use super::{errors, link};
use crate::document::Document;
use crate::google::cloud::Cloud;
use crate::google::error::Result;
use crate::google::id;

pub const DISKS: Collection = Collection {
    output: &["lastAttachTimestamp", "lastDetachTimestamp", "status", "users"],
    ..Collection::plain("disks", admit)
};

fn admit(_: &Cloud, draft: &mut Draft) -> Result<()> {
    let body = &mut draft.body;
    body.fill_all(&json!({
        "labelFingerprint": label_fingerprint(body),
        "physicalBlockSizeBytes": "4096",
        "sizeGb": "500",
        "status": "READY",
    }));
    let disk_type = body.given("type").map_or("pd-standard", id::name);
    body.set("type", link(&format!("{}/diskTypes/{disk_type}", id::scope(draft.id))));
    if body.integer("sizeGb") < 1 {
        return Err(errors::invalid("sizeGb", body.at("sizeGb"), "Must be at least 1."));
    }
    if id::segment(draft.id, 2) == "regions" && body.items("replicaZones").len() != 2 {
        let why = "A regional disk must have exactly two replica zones.";
        return Err(errors::invalid("replicaZones", body.at("replicaZones"), why));
    }
    Ok(())
}
