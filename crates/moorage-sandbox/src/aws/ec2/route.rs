//! The routes in a route table.

use serde_json::{Value, json};

use super::gateway::{EGRESS_ONLY, INTERNET};
use super::instance::INSTANCE;
use super::interface::INTERFACE;
use super::kind::{Kind, names, share_vpc};
use super::nat::NAT;
use super::planted::{ENDPOINT, PEERING};
use super::ranges::Family;
use super::route_table::ROUTE_TABLE;
use super::vpc::VPC;
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result, require};
use crate::document::Document;

const DESTINATIONS: [(&str, Option<Family>); 3] = [
    ("DestinationCidrBlock", Some(Family::V4)),
    ("DestinationIpv6CidrBlock", Some(Family::V6)),
    ("DestinationPrefixListId", None),
];

/// The members that name a target. A transit gateway is often another account's, so any exists.
static TARGETS: [(&str, Option<&Kind>); 8] = [
    ("EgressOnlyInternetGatewayId", Some(&EGRESS_ONLY)),
    ("GatewayId", Some(&INTERNET)),
    ("InstanceId", Some(&INSTANCE)),
    ("NatGatewayId", Some(&NAT)),
    ("NetworkInterfaceId", Some(&INTERFACE)),
    ("TransitGatewayId", None),
    ("VpcEndpointId", Some(&ENDPOINT)),
    ("VpcPeeringConnectionId", Some(&PEERING)),
];

/// Adds the local routes, which follow the VPC's ranges, and tells which routes lead nowhere.
pub fn complete_all(cloud: &Cloud, call: &Call, table: &mut Value) {
    let vpc = VPC.get(cloud, call, table.text("VpcId")).unwrap_or_default();
    let mut routes = Vec::new();
    for (member, family) in DESTINATIONS {
        let ranges = family.into_iter().flat_map(|it| it.ranges(&vpc)).map(|it| it.to_string());
        routes.extend(ranges.filter(|range| !names(&table["Routes"], member, range)).map(
            |range| json!({ member: range, "GatewayId": "local", "Origin": "CreateRouteTable" }),
        ));
    }
    routes.extend_from_slice(table.items("Routes"));
    for route in &mut routes {
        let is_lost = TARGETS.iter().any(|&(member, kind)| {
            let kind = kind.filter(|kind| route.text(member).starts_with(kind.prefix));
            kind.is_some_and(|it| cloud.get(&it.arn(cloud, call, route.text(member))).is_none())
        });
        route.fill("State", if is_lost { "blackhole" } else { "active" });
        route.fill("Origin", "CreateRoute");
    }
    table.set("Routes", routes);
}

/// The route that a request means: its table, and its destination.
struct Slot {
    table: Value,
    member: &'static str,
    family: Option<Family>,
    destination: String,
}

impl Slot {
    fn named(cloud: &Cloud, call: &Call) -> Result<Self> {
        let table = ROUTE_TABLE.named(cloud, call)?;
        let (member, family) = exactly_one(call, &DESTINATIONS)?;
        let given = call.input.text(member);
        let canonical = family.map(|family| family.parse(given)).transpose()?;
        let destination = canonical.map_or_else(|| given.to_owned(), |range| range.to_string());
        Ok(Self { table, member, family, destination })
    }

    fn holds(&self, route: &Value) -> bool {
        route.text(self.member) == self.destination
    }

    fn present(&self) -> Option<&Value> {
        self.table.items("Routes").iter().find(|route| self.holds(route))
    }

    fn set(&self, cloud: &mut Cloud, call: &Call, route: Option<Value>) -> Result<Value> {
        let is_local = self.present().is_some_and(|route| route.text("GatewayId") == "local");
        let message = format!("cannot change the local route {}", self.destination);
        require(!is_local, "InvalidParameterValue", message)?;
        ROUTE_TABLE.edit(cloud, call, self.table.text(ROUTE_TABLE.id), |table| {
            table.remove_items("Routes", |route| self.holds(route));
            route.into_iter().for_each(|route| table.push("Routes", route));
        });
        Ok(json!({ "Return": true }))
    }

    /// The route to the target that the request names.
    fn route(&self, cloud: &Cloud, call: &Call) -> Result<Value> {
        let (member, kind) = exactly_one(call, &TARGETS)?;
        let id = call.input.text(member);
        if let Some(kind) = kind {
            let target = kind.find(cloud, call, id).map_err(|error| match member {
                "GatewayId" => ApiError::new("InvalidGatewayID.NotFound", error.message),
                "NatGatewayId" => ApiError::new("InvalidNatGatewayID.NotFound", error.message),
                _ => error,
            })?;
            // A gateway belongs to a VPC through its attachment.
            let owner = target.get("Attachments").map_or(Some(&target), |all| all.get(0));
            let message = format!("The route table and {id} belong to different networks");
            let is_near = owner.is_some_and(|owner| share_vpc(owner, &self.table));
            require(is_near, "InvalidParameterValue", message)?;
        }
        let fits = match (member, self.family) {
            ("EgressOnlyInternetGatewayId", Some(Family::V4)) => false,
            ("NatGatewayId", Some(Family::V6)) => self.destination == "64:ff9b::/96",
            _ => true,
        };
        let message = format!("{id} cannot be the target of a route to {}", self.destination);
        require(fits, "InvalidParameterValue", message)?;
        Ok(json!({ self.member: self.destination, member: id, "Origin": "CreateRoute" }))
    }

    fn refusal(&self, code: &str, problem: &str) -> ApiError {
        let table = self.table.text(ROUTE_TABLE.id);
        ApiError::new(code, format!("The route to {} in {table} {problem}.", self.destination))
    }
}

fn exactly_one<T: Copy>(call: &Call, choices: &[(&'static str, T)]) -> Result<(&'static str, T)> {
    let given: Vec<_> = choices.iter().filter(|(member, _)| call.input.has(member)).collect();
    let code = match given[..] {
        [one] => return Ok(*one),
        [] => "MissingParameter",
        _ => "InvalidParameterCombination",
    };
    let members: Vec<_> = choices.iter().map(|(member, _)| *member).collect();
    Err(ApiError::new(
        code,
        format!("The request must contain exactly one of {}", members.join(", ")),
    ))
}

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let slot = Slot::named(cloud, call)?;
    let route = slot.route(cloud, call)?;
    match slot.present() {
        None => slot.set(cloud, call, Some(route)),
        Some(present) if TARGETS.iter().all(|(it, _)| present[it] == route[it]) => {
            Ok(json!({ "Return": true }))
        }
        Some(_) => Err(slot.refusal("RouteAlreadyExists", "already exists")),
    }
}

pub fn replace(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let slot = Slot::named(cloud, call)?;
    let route = slot.route(cloud, call)?;
    slot.present().ok_or_else(|| slot.refusal("InvalidParameterValue", "does not exist"))?;
    slot.set(cloud, call, Some(route))
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let slot = Slot::named(cloud, call)?;
    slot.present().ok_or_else(|| slot.refusal("InvalidRoute.NotFound", "does not exist"))?;
    slot.set(cloud, call, None)
}
