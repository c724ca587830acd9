//! The VPCs of a private zone. An association holds nothing, and outlives its VPC.

use serde_json::{Value, json};

use super::zone::{MAX_PER_PAGE, Zone};
use super::{change, cut, limit};
use crate::aws::arn::ACCOUNT;
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result, require};
use crate::document::Document;

/// Checks that the request's `VPC` exists, and has no zone of this name yet.
pub fn check_new(cloud: &Cloud, call: &Call, name: &str) -> Result<()> {
    let (id, region) = (call.input.text("VPC.VPCId"), call.input.text("VPC.VPCRegion"));
    let in_region = format!("arn:{}:ec2:{region}:", call.region.partition());
    let suffix = format!(":vpc/{id}");
    let exists = cloud.list_seen(&in_region).any(|(arn, _)| arn.ends_with(&suffix));
    require(exists, "InvalidVPCId", format!("The VPC {id} in {region} is invalid."))?;

    let zones = Zone::all(cloud, call);
    let is_taken = zones.iter().any(|zone| zone.name() == name && position(zone, id).is_some());
    let message = format!("The VPC {id} is already associated with a hosted zone named {name}");
    require(!is_taken, "ConflictingDomainExists", message)
}

pub fn associate(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let zone = Zone::find(cloud, call, "HostedZoneId")?;
    let message = "Attempting to associate a public hosted zone with a VPC.";
    require(zone.is_private(), "PublicZoneVPCAssociation", message)?;
    check_new(cloud, call, zone.name())?;
    cloud.edit(&zone.arn, |zone| zone.push("VPCs", call.input.at("VPC").clone()));
    Ok(change::submit(cloud, call, call.input.given("Comment")))
}

pub fn disassociate(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (zone, id) = (Zone::find(cloud, call, "HostedZoneId")?, call.input.text("VPC.VPCId"));
    let index = position(&zone, id).ok_or_else(|| {
        let message = format!("The VPC {id} is not associated with the hosted zone {}", zone.id());
        ApiError::new("VPCAssociationNotFound", message).with_status(404)
    })?;
    let mut vpcs = zone.body.items("VPCs").to_vec();
    vpcs.remove(index);
    let message = "Cannot remove the last VPC association for the private zone.";
    require(!vpcs.is_empty(), "LastVPCAssociation", message)?;
    cloud.edit(&zone.arn, |zone| zone.set("VPCs", vpcs));
    Ok(change::submit(cloud, call, call.input.given("Comment")))
}

pub fn list_zones(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (mut zones, limit) = (Zone::all(cloud, call), limit(call, MAX_PER_PAGE)?);
    zones.retain(|zone| zone.id() >= call.input.text("NextToken"));
    zones.retain(|zone| position(zone, call.input.text("VPCId")).is_some());
    let next = cut(&mut zones, limit);
    let summary = |zone: &Zone| {
        let owner = json!({ "OwningAccount": ACCOUNT });
        json!({ "HostedZoneId": zone.id(), "Name": zone.name(), "Owner": owner })
    };
    Ok(json!({
        "HostedZoneSummaries": zones.iter().map(summary).collect::<Value>(),
        "NextToken": next.as_ref().map(Zone::id),
        "MaxItems": limit.to_string(),
    }))
}

fn position(zone: &Zone, vpc: &str) -> Option<usize> {
    zone.body.items("VPCs").iter().position(|associated| associated.text("VPCId") == vpc)
}
