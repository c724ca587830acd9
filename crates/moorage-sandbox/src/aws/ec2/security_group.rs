//! Security groups.

use serde_json::{Value, json};

use super::holders::is_held;
use super::instance::INSTANCE;
use super::interface::INTERFACE;
use super::kind::{Kind, names};
use super::listing::Listing;
use super::permission::{Direction, Rule};
use super::planted::ENDPOINT;
use super::ranges::Family;
use super::vpc::VPC;
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{Result, require};
use crate::document::Document;

pub static GROUP: Kind = Kind {
    name: "aws.ec2.security_group",
    noun: "security-group",
    prefix: "sg",
    id: "GroupId",
    not_found: "InvalidGroup.NotFound",
    complete,
};

pub const LISTING: Listing = Listing {
    ids: "GroupIds",
    list: "SecurityGroups",
    page_sizes: 5..=1000,
    filters: &[
        ("description", "Description"),
        ("egress.ip-permission.cidr", "IpPermissionsEgress.IpRanges.CidrIp"),
        ("egress.ip-permission.group-id", "IpPermissionsEgress.UserIdGroupPairs.GroupId"),
        ("group-id", "GroupId"),
        ("group-name", "GroupName"),
        ("ip-permission.cidr", "IpPermissions.IpRanges.CidrIp"),
        ("ip-permission.from-port", "IpPermissions.FromPort"),
        ("ip-permission.group-id", "IpPermissions.UserIdGroupPairs.GroupId"),
        ("ip-permission.ipv6-cidr", "IpPermissions.Ipv6Ranges.CidrIpv6"),
        ("ip-permission.prefix-list-id", "IpPermissions.PrefixListIds.PrefixListId"),
        ("ip-permission.protocol", "IpPermissions.IpProtocol"),
        ("ip-permission.to-port", "IpPermissions.ToPort"),
        ("owner-id", "OwnerId"),
        ("vpc-id", "VpcId"),
    ],
};

fn complete(_: &Cloud, call: &Call, group: &mut Value) {
    let id = group.text(GROUP.id);
    let lists =
        json!({ "IpRanges": [], "Ipv6Ranges": [], "PrefixListIds": [], "UserIdGroupPairs": [] });
    group.fill_all(&json!({
        "GroupName": id.replace("sg-", "group-"), "Description": "",
        "SecurityGroupArn": call.arn("ec2", &format!("security-group/{id}")),
        "IpPermissions": [], "IpPermissionsEgress": [],
    }));
    for direction in Direction::BOTH {
        group.items_mut(direction.member()).iter_mut().for_each(|it| it.fill_all(&lists));
    }
}

pub fn is_default(group: &Value) -> bool {
    group.text("GroupName") == "default"
}

/// Whether text may be the name or the description of a group or a rule.
pub fn is_plain(text: &str) -> bool {
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || ". _-:/()#,@[]+=&;{}!$*".contains(it);
    text.len() < 256 && text.chars().all(is_allowed)
}

/// A new group lets all traffic out.
fn open_group(vpc: &Value, name: &str, description: &str) -> Value {
    let mut group = json!({
        "GroupId": GROUP.new_id(), "GroupName": name, "Description": description,
        "VpcId": vpc["VpcId"], "IpPermissions": [],
    });
    Rule::all_traffic(Direction::Egress, json!({ "CidrIp": "0.0.0.0/0" })).add_to(&mut group);
    if !Family::V6.ranges(vpc).is_empty() {
        Rule::all_traffic(Direction::Egress, json!({ "CidrIpv6": "::/0" })).add_to(&mut group);
    }
    group
}

pub fn add_default(cloud: &mut Cloud, call: &Call, vpc: &Value) {
    let mut group = open_group(vpc, "default", "default VPC security group");
    Rule::all_traffic(Direction::Ingress, json!({ "GroupId": group["GroupId"] }))
        .add_to(&mut group);
    GROUP.add(cloud, call, group);
}

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    require(call.input.has("VpcId"), "VPCIdNotSpecified", "No default VPC for this user")?;
    let vpc = VPC.named(cloud, call)?;
    let (name, description) = (call.input.text("GroupName"), call.input.text("Description"));
    for (what, text) in [("name", name), ("description", description)] {
        let message = format!(
            "Invalid security group {what}. Valid {what}s are non-empty strings less than 256 \
             characters from the following set:  a-zA-Z0-9. _-:/()#,@[]+=&;{{}}!$*"
        );
        require(!text.is_empty() && is_plain(text), "InvalidParameterValue", message)?;
    }
    let message = "Group names may not be in the format sg-*.";
    require(!name.starts_with("sg-"), "InvalidParameterValue", message)?;
    let message = "Cannot use reserved security group name: default";
    require(name != "default", "InvalidParameterValue", message)?;
    let others = GROUP.naming(cloud, call, "VpcId", vpc.text("VpcId"));
    let is_taken =
        others.iter().any(|(_, other)| other.text("GroupName").eq_ignore_ascii_case(name));
    let message =
        format!("The security group '{name}' already exists for VPC '{}'", vpc.text("VpcId"));
    require(!is_taken, "InvalidGroup.Duplicate", message)?;
    GROUP.create(cloud, call, open_group(&vpc, name, description))
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let group = GROUP.named(cloud, call)?;
    let id = group.text(GROUP.id);
    let message =
        format!("the specified group: \"{id}\" name: \"default\" cannot be deleted by a user");
    require(!is_default(&group), "CannotDelete", message)?;
    let members = [
        (&INTERFACE, "Groups.GroupId"),
        (&INSTANCE, "SecurityGroups.GroupId"),
        (&ENDPOINT, "Groups.GroupId"),
    ];
    let refers = |other: &Value| {
        Direction::BOTH.iter().any(|it| names(&other[it.member()], "UserIdGroupPairs.GroupId", id))
    };
    let is_named = GROUP.all(cloud, call).iter().any(|(other, body)| *other != id && refers(body));
    let message = format!("resource {id} has a dependent object");
    require(!is_named && !is_held(cloud, call, id, &members), "DependencyViolation", message)?;
    GROUP.remove(cloud, call, id);
    Ok(json!({ "Return": true, "GroupId": id }))
}
