//! Snapshots of volumes.

use serde_json::{Value, json};

use super::image::{IMAGE, is_owned_by};
use super::kind::Kind;
use super::listing::Listing;
use super::volume::VOLUME;
use crate::aws::call::{Call, pick};
use crate::aws::cloud::{Cloud, Step};
use crate::aws::error::{Result, require};
use crate::document::Document;

pub static SNAPSHOT: Kind = Kind {
    name: "aws.ec2.snapshot",
    noun: "snapshot",
    prefix: "snap",
    id: "SnapshotId",
    not_found: "InvalidSnapshot.NotFound",
    complete: |_, _, it| {
        it.fill_all(&json!({ "State": "completed", "Progress": "100%", "VolumeSize": 1 }))
    },
};

const LISTING: Listing = Listing {
    ids: "SnapshotIds",
    list: "Snapshots",
    page_sizes: 5..=1000,
    filters: &[
        ("description", "Description"),
        ("encrypted", "Encrypted"),
        ("owner-id", "OwnerId"),
        ("snapshot-id", "SnapshotId"),
        ("status", "State"),
        ("volume-id", "VolumeId"),
        ("volume-size", "VolumeSize"),
    ],
};

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let volume = VOLUME.named(cloud, call)?;
    let mut body = pick(&volume, &["VolumeId", "Encrypted", "KmsKeyId"]);
    body.fill_all(&json!({
        "VolumeSize": volume["Size"], "Description": call.input.text("Description"),
        "State": "pending", "Progress": "", "StartTime": call.time(),
    }));
    let snapshot = SNAPSHOT.create(cloud, call, body)?;
    let done = json!({ "State": "completed", "Progress": "100%" });
    SNAPSHOT.later(cloud, call, snapshot.text(SNAPSHOT.id), Step::Patch(done));
    Ok(snapshot)
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let owners = call.input.texts("OwnerIds");
    LISTING.describe_as(&SNAPSHOT, cloud, call, |it| is_owned_by(&it, &owners).then_some(it))
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    SNAPSHOT.named(cloud, call)?;
    let id = call.input.text(SNAPSHOT.id);
    let images = IMAGE.ids_naming(cloud, call, "BlockDeviceMappings.Ebs.SnapshotId", id);
    let message = format!("The snapshot {id} is currently in use by {}", images.join(", "));
    require(images.is_empty(), "InvalidSnapshot.InUse", message)?;
    SNAPSHOT.remove(cloud, call, id);
    Ok(json!({}))
}
