//! EBS volumes.

use serde_json::{Value, json};
use uuid::Uuid;

use super::instance::INSTANCE;
use super::kind::Kind;
use super::listing::{Listing, narrow};
use super::snapshot::SNAPSHOT;
use super::{volume_type, zone};
use crate::aws::call::{Call, pick};
use crate::aws::cloud::{Cloud, Step};
use crate::aws::error::{ApiError, Result, require};
use crate::document::{Document, merge_patch};

pub static VOLUME: Kind = Kind {
    name: "aws.ec2.volume",
    noun: "volume",
    prefix: "vol",
    id: "VolumeId",
    not_found: "InvalidVolume.NotFound",
    complete,
};

pub const LISTING: Listing = Listing {
    ids: "VolumeIds",
    list: "Volumes",
    page_sizes: 5..=1000,
    filters: &[
        ("attachment.delete-on-termination", "Attachments.DeleteOnTermination"),
        ("attachment.device", "Attachments.Device"),
        ("attachment.instance-id", "Attachments.InstanceId"),
        ("attachment.status", "Attachments.State"),
        ("availability-zone", "AvailabilityZone"),
        ("encrypted", "Encrypted"),
        ("size", "Size"),
        ("snapshot-id", "SnapshotId"),
        ("status", "State"),
        ("volume-id", "VolumeId"),
        ("volume-type", "VolumeType"),
    ],
};

const MODIFICATIONS: Listing = Listing {
    ids: "VolumeIds",
    list: "VolumesModifications",
    page_sizes: 1..=500,
    filters: &[("modification-state", "ModificationState"), ("volume-id", "VolumeId")],
};

const MODIFIABLE: [&str; 5] = ["Iops", "MultiAttachEnabled", "Size", "Throughput", "VolumeType"];

fn complete(_: &Cloud, call: &Call, volume: &mut Value) {
    volume.fill_all(&json!({
        "State": if volume.items("Attachments").is_empty() { "available" } else { "in-use" },
        "AvailabilityZone": call.region.zones().next(), "Attachments": [], "SnapshotId": "",
        "Size": 1, "VolumeType": "gp2", "Encrypted": false, "MultiAttachEnabled": false,
    }));
}

/// The body of a new volume, from members named as in `CreateVolume`.
pub fn draft(call: &Call, zone: &str, request: &Value) -> Result<Value> {
    let mut body = volume_type::settle(request)?;
    let is_encrypted = request.flag("Encrypted");
    let message = "The parameter KmsKeyId requires the parameter Encrypted to be set.";
    require(is_encrypted || !request.has("KmsKeyId"), "InvalidParameterDependency", message)?;
    let key = request.given("KmsKeyId").unwrap_or("alias/aws/ebs");
    body.fill_all(&json!({
        "AvailabilityZone": zone, "CreateTime": call.time(), "SnapshotId": request["SnapshotId"],
        "Encrypted": is_encrypted, "KmsKeyId": is_encrypted.then(|| key_arn(call, key)),
    }));
    Ok(body)
}

/// A volume shows its key's ARN, however the key was named.
fn key_arn(call: &Call, key: &str) -> String {
    match key.split_once("alias/") {
        Some((_, alias)) => call
            .arn("kms", &format!("key/{}", Uuid::new_v5(&Uuid::NAMESPACE_OID, alias.as_bytes()))),
        None if key.starts_with("arn:") => key.to_owned(),
        None => call.arn("kms", &format!("key/{key}")),
    }
}

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let missing =
        |what| ApiError::new("MissingParameter", format!("The request must contain {what}"));
    let zone = zone::chosen(call, &call.input)?.ok_or_else(|| missing("an availability zone"))?;
    let mut request = call.input.clone();
    if request.has("SnapshotId") {
        let snapshot = SNAPSHOT.named(cloud, call)?;
        request.fill("Size", snapshot["VolumeSize"].clone());
        let fits = request.integer("Size") >= snapshot.integer("VolumeSize");
        require(fits, "InvalidParameterValue", "The volume is smaller than its snapshot")?;
        request.fill_all(&pick(&snapshot, &["Encrypted", "KmsKeyId"]));
    }
    request.get("Size").ok_or_else(|| missing("a size or a snapshot"))?;
    let mut body = draft(call, &zone, &request)?;
    body.set("State", "creating");
    let volume = VOLUME.create(cloud, call, body)?;
    VOLUME.later(cloud, call, volume.text(VOLUME.id), Step::Patch(json!({ "State": "available" })));
    Ok(volume)
}

fn check_available(volume: &Value) -> Result<()> {
    let (id, state) = (volume.text(VOLUME.id), volume.text("State"));
    let instance = volume["Attachments"][0].text("InstanceId");
    let message = format!("Volume {id} is currently attached to {instance}");
    require(state != "in-use", "VolumeInUse", message)?;
    require(state == "available", "IncorrectState", format!("The volume '{id}' is '{state}'."))
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let volume = VOLUME.named(cloud, call)?;
    if volume.text("State") != "deleting" {
        check_available(&volume)?;
        VOLUME.edit(cloud, call, volume.text(VOLUME.id), |it| it.set("State", "deleting"));
        VOLUME.later(cloud, call, volume.text(VOLUME.id), Step::Remove);
    }
    Ok(json!({}))
}

pub fn modify(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let volume = VOLUME.named(cloud, call)?;
    let (id, state) = (volume.text(VOLUME.id), volume.text("State"));
    let message = format!("The volume '{id}' is '{state}'.");
    require(matches!(state, "available" | "in-use"), "IncorrectState", message)?;
    let is_busy = volume.text("Modification.ModificationState") == "modifying";
    let message = format!("Volume {id} cannot be modified in modification state MODIFYING");
    require(!is_busy, "IncorrectModificationState", message)?;

    let mut request = call.pick(&MODIFIABLE);
    request.fill_all(&pick(&volume, &["MultiAttachEnabled", "Size", "VolumeType"]));
    if [&request, &volume].iter().all(|it| volume_type::takes_iops(it.text("VolumeType"))) {
        request.fill("Iops", volume["Iops"].clone());
    }
    if request.text("VolumeType") == "gp3" {
        request.fill("Throughput", volume["Throughput"].clone());
    }
    let target = volume_type::settle(&request)?;
    let grows = target.integer("Size") >= volume.integer("Size");
    require(grows, "InvalidParameterValue", "New size cannot be smaller than existing size")?;

    let mut modification = json!({
        "VolumeId": id, "ModificationState": "modifying", "Progress": 0, "StartTime": call.time(),
    });
    let mut done = json!({ "Modification": { "ModificationState": "completed", "Progress": 100 } });
    for member in MODIFIABLE {
        modification.set(&format!("Original{member}"), volume[member].clone());
        modification.set(&format!("Target{member}"), target[member].clone());
        done[member] = target[member].clone();
    }
    VOLUME.edit(cloud, call, id, |volume| volume.set("Modification", modification.clone()));
    VOLUME.later(cloud, call, id, Step::Patch(done));
    Ok(json!({ "VolumeModification": modification }))
}

pub fn describe_modifications(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let volumes = VOLUME.listed(cloud, call).into_iter();
    let mut all = volumes.filter_map(|mut volume| volume.unset("Modification")).collect();
    narrow(&mut all, VOLUME.id, &call.input.texts(MODIFICATIONS.ids)).map_err(|id| {
        let message = format!("Modification for volume '{id}' does not exist.");
        ApiError::new("InvalidVolumeModification.NotFound", message)
    })?;
    MODIFICATIONS.of(&VOLUME, call, all)
}

/// What a volume's body gains when it is attached.
pub fn attached(
    call: &Call,
    volume: &str,
    instance: &str,
    device: &str,
    is_ephemeral: bool,
) -> Value {
    let attachment = json!({
        "VolumeId": volume, "InstanceId": instance, "Device": device, "State": "attached",
        "AttachTime": call.time(), "DeleteOnTermination": is_ephemeral,
    });
    json!({ "VolumeId": volume, "State": "in-use", "Attachments": [attachment] })
}

pub fn detached() -> Step {
    Step::Patch(json!({ "State": "available", "Attachments": [] }))
}

pub fn attach(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (volume, instance) = (VOLUME.named(cloud, call)?, INSTANCE.named(cloud, call)?);
    check_available(&volume)?;
    let (id, device) = (volume.text(VOLUME.id), call.input.text("Device"));
    let is_ready = matches!(instance.text("State.Name"), "running" | "stopped");
    require(is_ready, "IncorrectState", "The instance is not 'running'.")?;
    let is_near = volume["AvailabilityZone"] == *instance.at("Placement.AvailabilityZone");
    let message = format!("The volume '{id}' is not in the same availability zone as the instance");
    require(is_near, "InvalidVolume.ZoneMismatch", message)?;
    let is_free = instance.items("BlockDeviceMappings").iter().all(|it| it["DeviceName"] != device);
    require(
        is_free,
        "InvalidParameterValue",
        format!("Attachment point {device} is already in use"),
    )?;

    let mut patch = attached(call, id, instance.text(INSTANCE.id), device, false);
    VOLUME.edit(cloud, call, id, |volume| merge_patch(volume, &patch));
    let mut attachment = patch["Attachments"][0].take();
    attachment.set("State", "attaching");
    Ok(attachment)
}

pub fn detach(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let volume = VOLUME.named(cloud, call)?;
    let (id, mut attachment) = (volume.text(VOLUME.id), volume["Attachments"][0].clone());
    let message = format!("Volume '{id}' is in the '{}' state.", volume.text("State"));
    require(attachment.is_object(), "IncorrectState", message)?;
    let agrees = |member: &&str| call.input.get(member).is_none_or(|it| *it == attachment[member]);
    let message = format!("The volume '{id}' is not attached there");
    require(["InstanceId", "Device"].iter().all(agrees), "InvalidAttachment.NotFound", message)?;
    let instance = INSTANCE.get(cloud, call, attachment.text("InstanceId")).unwrap_or_default();
    let is_root = instance.text("State.Name") == "running"
        && instance["RootDeviceName"] == attachment["Device"];
    require(!is_root, "IncorrectState", format!("Unable to detach root volume '{id}'"))?;

    attachment.set("State", "detaching");
    VOLUME.edit(cloud, call, id, |volume| volume.set("Attachments", json!([attachment])));
    VOLUME.later(cloud, call, id, detached());
    Ok(attachment)
}
