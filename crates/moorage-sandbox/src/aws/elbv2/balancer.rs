//! Load balancers.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::placement::{self, Interfaces, PUBLIC};
use super::{BALANCER, INVALID, MISCONFIGURED, NAME, PAGING, TAGS, attributes, listener};
use crate::aws::arn::{Arn, tail};
use crate::aws::call::{Call, pick, random_hex};
use crate::aws::cloud::{Cloud, Step};
use crate::aws::ec2;
use crate::aws::error::{ApiError, Result, require};
use crate::document::{Document, merge_patch};

const ZONES: &str = "AvailabilityZones";
const GROUPS: &str = "SecurityGroups";
const ADDRESS_TYPE: &str = "IpAddressType";

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let name = call.input.text("Name");
    require(!name.starts_with("internal-"), INVALID, "The name cannot begin with 'internal-'")?;
    let short_type = match call.input.text("Type") {
        "network" => "net",
        "gateway" => return Err(ApiError::not_simulated("gateway load balancers")),
        _ => "app",
    };
    let arn = call.arn(NAME, &format!("loadbalancer/{short_type}/{name}/{}", random_hex(16)));
    let mut balancer = BALANCER.completed(&arn, call.pick(&["Scheme", ADDRESS_TYPE]));
    balancer.set_items(GROUPS, call.input.items(GROUPS).to_vec());
    place(cloud, call, &mut balancer)?;
    placement::check_security_groups(cloud, call, &balancer.texts(GROUPS), balancer.text("VpcId"))?;
    if let Some(twin) = BALANCER.twin(cloud, call, &|twin| settings(twin) == settings(&balancer))? {
        return Ok(json!({ "LoadBalancers": [twin] }));
    }

    balancer.set("CreatedTime", call.time());
    balancer.set("State.Code", "provisioning");
    TAGS.add(&mut balancer, call.input.items("Tags"))?;
    for zone in balancer.items(ZONES) {
        add_interface(cloud, call, &balancer, zone)?;
    }
    cloud.create(&arn, balancer.clone());
    cloud.schedule(
        &arn,
        call.operation_time,
        Step::Patch(json!({ "State": { "Code": "active" } })),
    );
    Ok(json!({ "LoadBalancers": [balancer] }))
}

fn settings(balancer: &Value) -> (Value, BTreeSet<&str>, BTreeSet<&str>) {
    let subnets = balancer.items(ZONES).iter().map(|zone| zone.text("SubnetId")).collect();
    let groups = balancer.texts(GROUPS).into_iter().collect();
    (pick(balancer, &["Type", "Scheme", ADDRESS_TYPE]), subnets, groups)
}

pub fn complete(arn: &str, balancer: &mut Value) {
    let region = Arn::parse(arn).map_or("", |arn| arn.region);
    let name = arn.rsplit('/').nth(1).unwrap_or_default();
    let (kind, host) = if arn.contains(":loadbalancer/net/") {
        ("network", format!("{name}-{}.elb.{region}.amazonaws.com", tail(arn)))
    } else {
        let internal = if balancer.text("Scheme") == "internal" { "internal-" } else { "" };
        ("application", format!("{internal}{name}-{}.{region}.elb.amazonaws.com", tail(arn)))
    };
    balancer.fill_all(&json!({
        "LoadBalancerName": name,
        "Type": kind,
        "DNSName": host,
        "CanonicalHostedZoneId": placement::hosted_zone(region, kind),
        "CreatedTime": "2020-01-01T00:00:00Z",
        "Scheme": PUBLIC,
        "State.Code": "active",
        ADDRESS_TYPE: "ipv4",
        ZONES: [],
    }));
}

/// The id of the hosted zone that a load balancer's DNS name is in, if there is such a balancer.
pub fn zone_of_host(cloud: &Cloud, host: &str) -> Option<String> {
    let is_it = |body: &&Value| body.text("DNSName").eq_ignore_ascii_case(host);
    let balancer = cloud.list("").map(|(_, body)| body).find(is_it)?;
    balancer.given("CanonicalHostedZoneId").map(str::to_owned)
}

/// Sets a balancer's zones and VPC from the request's subnets.
fn place(cloud: &Cloud, call: &Call, balancer: &mut Value) -> Result<()> {
    let (plain, mapped) = (call.input.items("Subnets"), call.input.items("SubnetMappings"));
    let message = "You can specify either subnets or subnet mappings, not both";
    require(plain.is_empty() || mapped.is_empty(), INVALID, message)?;
    let mappings: Vec<_> =
        plain.iter().map(|id| json!({ "SubnetId": id })).chain(mapped.to_vec()).collect();
    let ids: Vec<_> = mappings.iter().map(|mapping| mapping.text("SubnetId")).collect();
    let subnets = placement::subnets(cloud, call, &ids, balancer.text("Scheme"))?;
    let message = "At least two subnets in two different Availability Zones must be specified";
    require(is_network(balancer) || subnets.len() > 1, INVALID, message)?;
    let message = "The subnets must be in the load balancer's VPC";
    require(placement::is_in(&subnets[0], balancer.text("VpcId")), "InvalidSubnet", message)?;

    let zone = |(mapping, subnet): (&Value, &Value)| {
        let address = address(cloud, call, balancer, mapping)?;
        Ok(json!({
            "ZoneName": subnet["AvailabilityZone"],
            "SubnetId": mapping["SubnetId"],
            "LoadBalancerAddresses": address.as_slice(),
        }))
    };
    let zones: Value = mappings.iter().zip(&subnets).map(zone).collect::<Result<_>>()?;
    balancer.set(ZONES, zones);
    balancer.fill("VpcId", subnets[0].given("VpcId"));
    check_address_type(cloud, call, balancer)
}

/// The fixed addresses that a subnet mapping asks for, if any.
fn address(cloud: &Cloud, call: &Call, balancer: &Value, mapping: &Value) -> Result<Option<Value>> {
    let mut address = pick(mapping, &["AllocationId", "PrivateIPv4Address", "IPv6Address"]);
    if address == json!({}) {
        return Ok(None);
    }
    let is_public = balancer.text("Scheme") == PUBLIC;
    require(is_network(balancer), INVALID, "Only network load balancers take fixed addresses")?;
    let message = "Only internal load balancers take private addresses";
    require(!is_public || !mapping.has("PrivateIPv4Address"), MISCONFIGURED, message)?;
    if let Some(id) = mapping.given("AllocationId") {
        require(is_public, MISCONFIGURED, "Internal load balancers take no Elastic IPs")?;
        let message = format!("The allocation ID '{id}' does not exist");
        let elastic = ec2::find(cloud, call, id).filter(|_| id.starts_with("eipalloc-"));
        let elastic = elastic.ok_or_else(|| ApiError::new("AllocationIdNotFound", message))?;
        address.set("IpAddress", elastic.given("PublicIp"));
    }
    Ok(Some(address))
}

fn check_address_type(cloud: &Cloud, call: &Call, balancer: &Value) -> Result<()> {
    let has_ipv6 = |zone: &Value| {
        let subnet = ec2::find(cloud, call, zone.text("SubnetId")).unwrap_or_default();
        !subnet.items("Ipv6CidrBlockAssociationSet").is_empty()
    };
    let is_served =
        balancer.text(ADDRESS_TYPE) == "ipv4" || balancer.items(ZONES).iter().all(has_ipv6);
    require(is_served, INVALID, "You must specify subnets with an associated IPv6 CIDR block.")
}

fn add_interface(cloud: &mut Cloud, call: &Call, balancer: &Value, zone: &Value) -> Result<()> {
    let mut mapping = zone["LoadBalancerAddresses"][0].clone();
    mapping.set("SubnetId", zone.text("SubnetId"));
    let interfaces = Interfaces::of(balancer.text("LoadBalancerArn"));
    interfaces.add(cloud, call, &mapping, &balancer.texts(GROUPS))
}

pub fn is_network(balancer: &Value) -> bool {
    balancer.text("Type") == "network"
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    PAGING.reply(call, "LoadBalancers", BALANCER.select(cloud, call)?)
}

pub fn set_subnets(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, old) = BALANCER.requested(cloud, call)?;
    let mut new = old.clone();
    if let Some(address_type) = call.input.given(ADDRESS_TYPE) {
        new.set(ADDRESS_TYPE, address_type);
    }
    place(cloud, call, &mut new)?;
    for zone in new.items(ZONES) {
        match old.items(ZONES).iter().find(|old| old["SubnetId"] == zone["SubnetId"]) {
            None => add_interface(cloud, call, &new, zone)?,
            Some(old) => {
                let addresses = [old, zone].map(|it| it.items("LoadBalancerAddresses"));
                let message = "You cannot change the addresses of a subnet that is enabled";
                require(addresses[0] == addresses[1], MISCONFIGURED, message)?;
            }
        }
    }
    let kept: Vec<_> = new.items(ZONES).iter().map(|zone| zone.text("SubnetId")).collect();
    Interfaces::of(arn).release_outside(cloud, call, &kept);
    let changed = pick(&new, &[ZONES, ADDRESS_TYPE]);
    cloud.edit(arn, |balancer| merge_patch(balancer, &changed));
    Ok(changed)
}

pub fn set_security_groups(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    const ENFORCE: &str = "EnforceSecurityGroupInboundRulesOnPrivateLinkTraffic";
    let ((arn, balancer), groups) = (BALANCER.requested(cloud, call)?, call.input.texts(GROUPS));
    let message = "A network load balancer that was created without security groups takes none";
    require(!is_network(&balancer) || balancer.has(GROUPS), MISCONFIGURED, message)?;
    require(!groups.is_empty(), INVALID, "At least one security group must be specified")?;
    placement::check_security_groups(cloud, call, &groups, balancer.text("VpcId"))?;
    Interfaces::of(arn).set_groups(cloud, call, &groups);
    cloud.edit(arn, |it| merge_patch(it, &call.pick(&[GROUPS, ENFORCE])));
    Ok(json!({ "SecurityGroupIds": groups, ENFORCE: call.input[ENFORCE] }))
}

pub fn set_address_type(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, mut balancer) = BALANCER.requested(cloud, call)?;
    balancer.set(ADDRESS_TYPE, call.input.text(ADDRESS_TYPE));
    check_address_type(cloud, call, &balancer)?;
    cloud.edit(arn, |balancer| balancer.set(ADDRESS_TYPE, call.input.text(ADDRESS_TYPE)));
    Ok(balancer)
}

/// Succeeds if there is no such load balancer.
pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let arn = call.input.text("LoadBalancerArn");
    BALANCER.check(arn)?;
    let is_protected = cloud.get(arn).is_some_and(attributes::is_protected);
    let message =
        format!("Load balancer '{arn}' cannot be deleted because deletion protection is enabled");
    require(!is_protected, "OperationNotPermitted", message)?;
    cloud.remove(arn);
    listener::release_all(cloud, call, arn);
    Interfaces::of(arn).release(cloud, call);
    Ok(Value::Null)
}
