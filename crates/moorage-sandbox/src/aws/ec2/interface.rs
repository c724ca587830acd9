//! Network interfaces: a user's, an instance's, and those that other services manage.

use std::collections::BTreeSet;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::address::{self, ADDRESS};
use super::instance::INSTANCE;
use super::kind::{Kind, new_id, share_vpc};
use super::listing::Listing;
use super::ranges::Family;
use super::security_group::{self, GROUP};
use super::subnet::SUBNET;
use super::vpc::sole_attribute;
use crate::aws::arn::ACCOUNT;
use crate::aws::call::{Call, pick};
use crate::aws::cloud::{Cloud, Step};
use crate::aws::error::{ApiError, Result, require};
use crate::document::{Document, each};

pub static INTERFACE: Kind = Kind {
    name: "aws.ec2.network_interface",
    noun: "network-interface",
    prefix: "eni",
    id: "NetworkInterfaceId",
    not_found: "InvalidNetworkInterfaceID.NotFound",
    complete,
};

pub const LISTING: Listing = Listing {
    ids: "NetworkInterfaceIds",
    list: "NetworkInterfaces",
    page_sizes: 5..=1000,
    filters: &[
        ("addresses.private-ip-address", "PrivateIpAddresses.PrivateIpAddress"),
        ("association.allocation-id", "Association.AllocationId"),
        ("association.public-ip", "Association.PublicIp"),
        ("attachment.attachment-id", "Attachment.AttachmentId"),
        ("attachment.instance-id", "Attachment.InstanceId"),
        ("attachment.status", "Attachment.Status"),
        ("availability-zone", "AvailabilityZone"),
        ("description", "Description"),
        ("group-id", "Groups.GroupId"),
        ("interface-type", "InterfaceType"),
        ("network-interface-id", "NetworkInterfaceId"),
        ("owner-id", "OwnerId"),
        ("private-ip-address", "PrivateIpAddress"),
        ("requester-id", "RequesterId"),
        ("requester-managed", "RequesterManaged"),
        ("status", "Status"),
        ("subnet-id", "SubnetId"),
        ("vpc-id", "VpcId"),
    ],
};

fn complete(_: &Cloud, _: &Call, interface: &mut Value) {
    let tags = [interface.items("TagSet"), interface.items("Tags")].concat();
    interface.set("Tags", tags.clone());
    interface.set("TagSet", tags);
    if let Some(address) = interface.given("PrivateIpAddress") {
        interface
            .fill("PrivateIpAddresses", json!([{ "PrivateIpAddress": address, "Primary": true }]));
    }
    interface.fill_all(&json!({
        "Status": if interface.has("Attachment") { "in-use" } else { "available" },
        "InterfaceType": "interface", "Description": "", "Groups": [], "Ipv6Addresses": [],
        "RequesterManaged": false, "SourceDestCheck": true,
    }));
}

/// The body of a new interface in `subnet`, from members named as in `CreateNetworkInterface`.
pub fn draft(cloud: &Cloud, call: &Call, subnet: &Value, request: &Value) -> Result<Value> {
    let id = INTERFACE.new_id();
    let mut body = pick(request, &["Description", "InterfaceType", "RequesterId"]);
    body.fill_all(&pick(subnet, &["SubnetId", "VpcId", "AvailabilityZone", "AvailabilityZoneId"]));
    body.set("Groups", groups(cloud, call, subnet, &request.texts("Groups"))?);
    let octets = (1..=5).rev().map(|from_end| &id[id.len() - 2 * from_end..][..2]);
    body.set("MacAddress", ["02"].into_iter().chain(octets).collect::<Vec<_>>().join(":"));

    let neighbours = INTERFACE.naming(cloud, call, "SubnetId", subnet.text("SubnetId"));
    let addresses = neighbours.iter().flat_map(|(_, it)| {
        [each(it, "PrivateIpAddress"), each(it, "Ipv6Addresses.Ipv6Address")].concat()
    });
    let taken: BTreeSet<_> = addresses.filter_map(Value::as_str).collect();
    if let Some(&range) = Family::V4.ranges(subnet).first() {
        body.set("PrivateIpAddress", private_ip(range, request.given("PrivateIpAddress"), &taken)?);
    }
    let by_default = u64::from(subnet.flag("AssignIpv6AddressOnCreation"));
    let count = request["Ipv6AddressCount"].as_u64().unwrap_or(by_default).min(50) as usize;
    let ipv6 = Family::V6.ranges(subnet).into_iter().flat_map(|range| free(range, &taken));
    let ipv6: Vec<_> = ipv6.take(count).map(|it| json!({ "Ipv6Address": it })).collect();
    let message = format!("The subnet {} has no IPv6 CIDR block", subnet.text("SubnetId"));
    require(ipv6.len() == count, "InvalidParameterValue", message)?;
    body.set_items("Ipv6Addresses", ipv6);

    if let Some(allocation) = request.given("AllocationId") {
        let address = ADDRESS.find(cloud, call, allocation)?;
        let message = format!("resource {allocation} is already associated");
        require(!address.has("AssociationId"), "Resource.AlreadyAssociated", message)?;
        body.set("Association", address::association(&address));
    } else if request.flag("AssociatePublicIpAddress") && !subnet.flag("Ipv6Native") {
        body.set(
            "Association",
            json!({ "PublicIp": address::public_ip(&id), "IpOwnerId": "amazon" }),
        );
    }
    body.set(INTERFACE.id, id);
    Ok(body)
}

/// A range's addresses that are neither taken nor among the first four, which AWS keeps.
fn free(range: IpNet, taken: &BTreeSet<&str>) -> impl Iterator<Item = String> {
    let usable = range.hosts().filter(move |&host| host != range.network()).skip(3);
    usable.map(|host| host.to_string()).filter(|host| !taken.contains(host.as_str()))
}

fn private_ip(range: IpNet, wanted: Option<&str>, taken: &BTreeSet<&str>) -> Result<String> {
    free(range, taken).find(|host| wanted.is_none_or(|it| it == host)).ok_or_else(|| match wanted {
        None => ApiError::new("InsufficientFreeAddressesInSubnet", format!("{range} is full.")),
        Some(address) if taken.contains(address) => {
            ApiError::new("InvalidIPAddress.InUse", format!("Address {address} is in use."))
        }
        Some(address) => {
            let message = format!("Address {address} is not in the subnet's usable range");
            ApiError::new("InvalidParameterValue", message)
        }
    })
}

/// The security groups with these ids, which must be in the same VPC as `place`.
pub fn groups(cloud: &Cloud, call: &Call, place: &Value, ids: &[&str]) -> Result<Vec<Value>> {
    let group = |id: &&str| {
        let group = GROUP.find(cloud, call, id)?;
        let subnet = place.text("SubnetId");
        let message =
            format!("Security group {id} and subnet {subnet} belong to different networks.");
        require(share_vpc(&group, place), "InvalidParameter", message)?;
        Ok(pick(&group, &["GroupId", "GroupName"]))
    };
    ids.iter().map(group).collect()
}

/// Puts an interface that was given no security group into its VPC's default one.
pub fn join_default_group(cloud: &Cloud, call: &Call, body: &mut Value) {
    let all = GROUP.naming(cloud, call, "VpcId", body.text("VpcId"));
    let default = all.iter().find(|(_, group)| security_group::is_default(group));
    if let Some((id, _)) = default.filter(|_| body.items("Groups").is_empty()) {
        body.push("Groups", json!({ "GroupId": id, "GroupName": "default" }));
    }
}

pub fn attachment(call: &Call, instance: Option<&str>, index: i64, is_ephemeral: bool) -> Value {
    let mut attachment = json!({
        "AttachmentId": new_id("eni-attach"), "AttachTime": call.time(), "Status": "attached",
        "DeviceIndex": index, "DeleteOnTermination": is_ephemeral,
        "InstanceOwnerId": instance.map_or("amazon-aws", |_| ACCOUNT),
    });
    attachment.set("InstanceId", instance);
    attachment
}

/// Adds an interface that another service manages. `request` may also have a `RequesterId`, and
/// an `AllocationId` or `AssociatePublicIpAddress`.
pub fn lend(cloud: &mut Cloud, call: &Call, request: &Value) -> Result<Value> {
    let subnet = SUBNET.find(cloud, call, request.text("SubnetId"))?;
    let mut body = draft(cloud, call, &subnet, request)?;
    body.fill_all(&json!({
        "RequesterManaged": true, "Status": "in-use", "Attachment": attachment(call, None, 1, false),
    }));
    Ok(INTERFACE.add(cloud, call, body))
}

/// Removes the interfaces that were lent with this description, after the operation time.
pub fn recall(cloud: &mut Cloud, call: &Call, description: &str) {
    for id in INTERFACE.ids_naming(cloud, call, "Description", description) {
        INTERFACE.later(cloud, call, &id, Step::Remove);
    }
}

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut body = draft(cloud, call, &SUBNET.named(cloud, call)?, &call.input)?;
    join_default_group(cloud, call, &mut body);
    body.set("Status", "available");
    Ok(json!({ "NetworkInterface": INTERFACE.create(cloud, call, body)? }))
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let interface = INTERFACE.named(cloud, call)?;
    refuse_in_use(&interface)?;
    INTERFACE.remove(cloud, call, interface.text(INTERFACE.id));
    Ok(json!({}))
}

fn refuse_in_use(interface: &Value) -> Result<()> {
    let message =
        format!("Network interface '{}' is currently in use.", interface.text(INTERFACE.id));
    require(interface.text("Status") == "available", "InvalidNetworkInterface.InUse", message)
}

pub fn attach(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (interface, instance) = (INTERFACE.named(cloud, call)?, INSTANCE.named(cloud, call)?);
    refuse_in_use(&interface)?;
    let (id, index) = (instance.text(INSTANCE.id), call.input.integer("DeviceIndex"));
    let zone = instance.at("Placement.AvailabilityZone");
    let is_near = interface.get("AvailabilityZone").is_none_or(|it| it == zone);
    let message = "You may not attach a network interface to an instance in another zone";
    require(is_near, "InvalidParameterCombination", message)?;
    let is_taken =
        each(&instance, "NetworkInterfaces.Attachment.DeviceIndex").contains(&&json!(index));
    let message =
        format!("Instance '{id}' already has an interface attached at device index '{index}'.");
    require(!is_taken, "InvalidParameterValue", message)?;
    let attachment = attachment(call, Some(id), index, false);
    INTERFACE.edit(cloud, call, interface.text(INTERFACE.id), |interface| {
        interface.set("Attachment", attachment.clone());
        interface.set("Status", "in-use");
    });
    Ok(attachment)
}

pub fn detach(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let wanted = call.input.text("AttachmentId");
    let found = INTERFACE.naming(cloud, call, "Attachment.AttachmentId", wanted);
    let &(id, interface) = found.first().ok_or_else(|| {
        let message = format!("The attachment ID '{wanted}' does not exist");
        ApiError::new("InvalidAttachmentID.NotFound", message)
    })?;
    let is_fixed =
        interface.flag("RequesterManaged") || *interface.at("Attachment.DeviceIndex") == 0;
    let message = "A managed interface, or the one at device index 0, cannot be detached.";
    require(!is_fixed, "OperationNotPermitted", message)?;
    let id = id.to_owned();
    INTERFACE.edit(cloud, call, &id, |interface| interface.set("Attachment.Status", "detaching"));
    INTERFACE.later(cloud, call, &id, detached());
    Ok(json!({}))
}

pub fn detached() -> Step {
    Step::Patch(json!({ "Attachment": null, "Status": "available" }))
}

pub fn modify_attribute(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let interface = INTERFACE.named(cloud, call)?;
    let message = "You do not have permission to access the specified resource.";
    require(!interface.flag("RequesterManaged"), "AuthFailure", message)?;
    let input = &call.input;
    let (path, value) =
        match sole_attribute(call, &["Attachment", "Description", "Groups", "SourceDestCheck"])? {
            "Groups" => ("Groups", groups(cloud, call, &interface, &input.texts("Groups"))?.into()),
            "Attachment" => {
                let id = "Attachment.AttachmentId";
                let is_own = interface.has(id) && interface.at(id) == input.at(id);
                require(is_own, "InvalidAttachmentID.NotFound", "The attachment does not exist")?;
                (
                    "Attachment.DeleteOnTermination",
                    input.flag("Attachment.DeleteOnTermination").into(),
                )
            }
            name => (name, input[name]["Value"].clone()),
        };
    INTERFACE.edit(cloud, call, interface.text(INTERFACE.id), |it| it.set(path, value));
    Ok(json!({}))
}
