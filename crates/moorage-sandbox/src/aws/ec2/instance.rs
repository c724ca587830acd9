//! Instances.

use serde_json::{Value, json};

use super::interface::{self, INTERFACE};
use super::kind::{Index, Kind, new_id};
use super::launch::{Launch, origin_tags};
use super::listing::Listing;
use super::volume::{self, VOLUME};
use super::{tagging, template};
use crate::aws::arn::ACCOUNT;
use crate::aws::autoscaling;
use crate::aws::call::{Call, stable_hex};
use crate::aws::cloud::{Cloud, Step};
use crate::aws::error::{Result, require};
use crate::document::{Document, entries};

pub static INSTANCE: Kind = Kind {
    name: "aws.ec2.instance",
    noun: "instance",
    prefix: "i",
    id: "InstanceId",
    not_found: "InvalidInstanceID.NotFound",
    complete,
};

const LISTING: Listing = Listing {
    ids: "InstanceIds",
    list: "Instances",
    page_sizes: 5..=1000,
    filters: &[
        ("availability-zone", "Placement.AvailabilityZone"),
        ("block-device-mapping.volume-id", "BlockDeviceMappings.Ebs.VolumeId"),
        ("client-token", "ClientToken"),
        ("iam-instance-profile.arn", "IamInstanceProfile.Arn"),
        ("image-id", "ImageId"),
        ("instance-id", "InstanceId"),
        ("instance-lifecycle", "InstanceLifecycle"),
        ("instance-state-code", "State.Code"),
        ("instance-state-name", "State.Name"),
        ("instance-type", "InstanceType"),
        ("instance.group-id", "SecurityGroups.GroupId"),
        ("ip-address", "PublicIpAddress"),
        ("key-name", "KeyName"),
        ("network-interface.group-id", "NetworkInterfaces.Groups.GroupId"),
        ("network-interface.network-interface-id", "NetworkInterfaces.NetworkInterfaceId"),
        ("owner-id", "OwnerId"),
        ("private-dns-name", "PrivateDnsName"),
        ("private-ip-address", "PrivateIpAddress"),
        ("subnet-id", "SubnetId"),
        ("vpc-id", "VpcId"),
    ],
};

/// The most instances that one request or one group gets.
pub const MAX_INSTANCES: i64 = 500;

pub fn state(name: &str) -> Value {
    let code = match name {
        "pending" => 0,
        "shutting-down" => 32,
        "terminated" => 48,
        "stopping" => 64,
        "stopped" => 80,
        _ => 16,
    };
    json!({ "Code": code, "Name": name })
}

/// Interfaces and volumes keep their attachments, and the instance shows them.
struct Attached<'a> {
    interfaces: Index<'a>,
    volumes: Index<'a>,
}

impl<'a> Attached<'a> {
    fn in_region(cloud: &'a Cloud, call: &Call) -> Self {
        Self {
            interfaces: INTERFACE.by(cloud, call, "Attachment.InstanceId"),
            volumes: VOLUME.by(cloud, call, "Attachments.InstanceId"),
        }
    }
}

fn complete(cloud: &Cloud, call: &Call, instance: &mut Value) {
    complete_from(&Attached::in_region(cloud, call), cloud, call, instance);
}

fn complete_from(all: &Attached, cloud: &Cloud, call: &Call, instance: &mut Value) {
    let id = instance.text(INSTANCE.id).to_owned();
    let attached = all.interfaces.get(&*id).into_iter().flatten();
    let mut interfaces: Vec<_> =
        attached.filter_map(|(id, _)| INTERFACE.get(cloud, call, id)).collect();
    interfaces.sort_by_key(|interface| interface.integer("Attachment.DeviceIndex"));
    let volumes = all.volumes.get(&*id).into_iter().flatten();
    let mappings = volumes.map(|(id, volume)| {
        let mut disk = volume["Attachments"][0].clone();
        disk.fill_all(&json!({ "VolumeId": id, "Status": disk["State"] }));
        json!({ "DeviceName": disk["Device"], "Ebs": disk })
    });
    let primary = interfaces.first().unwrap_or(&Value::Null);
    let host = match instance.given("PrivateIpAddress") {
        Some(ip) if instance.text("PrivateDnsNameOptions.HostnameType") != "resource-name" => {
            format!("ip-{}", ip.replace('.', "-"))
        }
        _ => id.clone(),
    };
    instance.fill("State.Name", "running");
    instance.fill_all(&json!({
        "State.Code": state(instance.text("State.Name"))["Code"],
        "ReservationId": format!("r-{}", stable_hex(&id, 17)),
        "Placement.AvailabilityZone": call.region.zones().next(),
        "PrivateDnsName": format!("{host}.{}.compute.internal", call.region),
        "PublicIpAddress": primary.at("Association.PublicIp"),
        "Ipv6Address": primary["Ipv6Addresses"][0]["Ipv6Address"],
        "SecurityGroups": primary.items("Groups"), "NetworkInterfaces": interfaces,
        "BlockDeviceMappings": mappings.collect::<Vec<_>>(),
    }));
    if instance.text("State.Name") == "terminated" {
        for member in ["SubnetId", "VpcId", "PrivateIpAddress", "IamInstanceProfile"] {
            instance.unset(member);
        }
    }
}

pub fn run(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (least, most) = (call.input.integer("MinCount"), call.input.integer("MaxCount"));
    let message = "MinCount must be at least 1, and at most MaxCount.";
    require((1..=most).contains(&least), "InvalidParameterValue", message)?;
    let message = format!("You have requested more than {MAX_INSTANCES} instances.");
    require(least <= MAX_INSTANCES, "InstanceLimitExceeded", message)?;
    tagging::check_specifications(&call.input, template::TAGGABLE)?;

    let (mut data, mut origin) = (json!({}), Vec::new());
    if let Some(wanted) = call.input.get("LaunchTemplate") {
        let template = template::find(cloud, call, wanted)?;
        let mut version =
            template::version(&template, wanted.given("Version").unwrap_or("$Default"))?;
        origin.extend(origin_tags(&version));
        data = version["LaunchTemplateData"].take();
    }
    entries(&call.input).for_each(|(member, value)| data.set(member, value.clone()));

    let reservation = new_id("r");
    let mut instances = Vec::new();
    for index in 0..most.min(MAX_INSTANCES) {
        let mut launch = Launch::prepare(cloud, call, &data)?;
        launch.tag(&origin)?;
        launch.instance.fill_all(&json!({
            "ReservationId": reservation, "AmiLaunchIndex": index, "ClientToken": data["ClientToken"],
        }));
        instances.push(launch.start(cloud, call, "running"));
    }
    Ok(json!({ "ReservationId": reservation, "OwnerId": ACCOUNT, "Instances": instances }))
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    // One look at the region's attachments serves a whole page.
    let (bare, attached) =
        (Kind { complete: |_, _, _| {}, ..INSTANCE }, Attached::in_region(cloud, call));
    let mut reply = LISTING.describe_as(&bare, cloud, call, |mut instance| {
        complete_from(&attached, cloud, call, &mut instance);
        Some(instance)
    })?;
    let mut reservations: Vec<Value> = Vec::new();
    for instance in reply.items_mut(LISTING.list).iter_mut().map(Value::take) {
        let id = &instance["ReservationId"];
        match reservations.iter_mut().find(|it| it["ReservationId"] == *id) {
            Some(reservation) => reservation.push("Instances", instance),
            None => reservations
                .push(json!({ "ReservationId": id, "OwnerId": ACCOUNT, "Instances": [instance] })),
        }
    }
    reply.set("Reservations", reservations);
    Ok(reply)
}

pub fn terminate(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut changes = Vec::new();
    for id in call.input.texts("InstanceIds") {
        let seen = cloud.seen(&INSTANCE.arn(cloud, call, id));
        let instance = seen.ok_or_else(|| INSTANCE.missing(id))?.into_owned();
        let message =
            format!("The instance '{id}' may not be terminated: it has 'disableApiTermination'.");
        require(!instance.flag("DisableApiTermination"), "OperationNotPermitted", message)?;
        let previous = instance.given("State.Name").unwrap_or("running");
        let current = if previous == "terminated" { previous } else { "shutting-down" };
        shut_down(cloud, call, id);
        autoscaling::replace(cloud, call, &instance);
        changes.push(json!({
            "InstanceId": id, "PreviousState": state(previous), "CurrentState": state(current),
        }));
    }
    Ok(json!({ "TerminatingInstances": changes }))
}

pub fn is_ending(instance: &Value) -> bool {
    matches!(instance.text("State.Name"), "shutting-down" | "terminated")
}

/// Ends an instance after the operation time. Until then it holds all that it uses.
pub fn shut_down(cloud: &mut Cloud, call: &Call, id: &str) {
    let Some(instance) = INSTANCE.get(cloud, call, id).filter(|it| !is_ending(it)) else { return };
    cloud.cancel(&INSTANCE.arn(cloud, call, id));
    INSTANCE.edit(cloud, call, id, |instance| instance.set("State", state("shutting-down")));
    INSTANCE.later(cloud, call, id, Step::Patch(json!({ "State": state("terminated") })));
    INSTANCE.later(cloud, call, id, Step::Retire);
    let fate = |attachment: &Value, detached| {
        if attachment.flag("DeleteOnTermination") { Step::Remove } else { detached }
    };
    for attached in instance.items("NetworkInterfaces") {
        let step = fate(&attached["Attachment"], interface::detached());
        INTERFACE.later(cloud, call, attached.text(INTERFACE.id), step);
    }
    for mapping in instance.items("BlockDeviceMappings") {
        let step = fate(&mapping["Ebs"], volume::detached());
        VOLUME.later(cloud, call, mapping.text("Ebs.VolumeId"), step);
    }
}
