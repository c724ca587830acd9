//! One rule of a security group, and its place among the group's permissions.
//!
//! A permission is a protocol and ports, with lists of peers. Each peer is a rule, and keeps the
//! rule's id and tags.

use serde_json::{Value, json};

use super::kind::new_id;
use super::ranges::Family;
use super::security_group::is_plain;
use crate::aws::arn::ACCOUNT;
use crate::aws::call::{Call, pick, stable_hex};
use crate::aws::error::{ApiError, Result, require};
use crate::document::Document;

pub const RULE_ID: &str = "SecurityGroupRuleId";
const INVALID: &str = "InvalidParameterValue";

/// A permission's list, the member that names a peer in it, and that member's name in a rule.
pub const PEERS: [(&str, &str, &str); 4] = [
    ("IpRanges", "CidrIp", "CidrIpv4"),
    ("Ipv6Ranges", "CidrIpv6", "CidrIpv6"),
    ("PrefixListIds", "PrefixListId", "PrefixListId"),
    ("UserIdGroupPairs", "GroupId", "ReferencedGroupId"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Ingress,
    Egress,
}

impl Direction {
    pub const BOTH: [Self; 2] = [Self::Ingress, Self::Egress];

    pub fn member(self) -> &'static str {
        match self {
            Self::Ingress => "IpPermissions",
            Self::Egress => "IpPermissionsEgress",
        }
    }
}

#[derive(Clone)]
pub struct Rule {
    pub direction: Direction,
    /// `IpProtocol`, and the ports if it has any.
    traffic: Value,
    pub peer: Value,
}

impl Rule {
    pub fn all_traffic(direction: Direction, mut peer: Value) -> Self {
        peer.set(RULE_ID, new_id("sgr"));
        Self { direction, traffic: json!({ "IpProtocol": "-1" }), peer }
    }

    /// The rules in a permission that a request gives, in their canonical form and with no ids.
    pub fn requested(direction: Direction, permission: &Value) -> Result<Vec<Self>> {
        let traffic = checked_traffic(permission)?;
        let rule = |peer: &Value| {
            Ok(Self { direction, traffic: traffic.clone(), peer: checked_peer(peer)? })
        };
        peers(permission).map(rule).collect()
    }

    /// A group's rules. Those that were planted get ids that follow from what they allow.
    pub fn all_of(group: &Value) -> Vec<Self> {
        let mut rules = Vec::new();
        for direction in Direction::BOTH {
            for permission in group.items(direction.member()) {
                for peer in peers(permission) {
                    let mut rule =
                        Self { direction, traffic: traffic(permission), peer: peer.clone() };
                    if !rule.peer.has(RULE_ID) {
                        let seed = format!("{} {} {rule}", group["GroupId"], direction.member());
                        rule.peer.set(RULE_ID, format!("sgr-{}", stable_hex(&seed, 17)));
                    }
                    rules.push(rule);
                }
            }
        }
        rules
    }

    pub fn id(&self) -> &str {
        self.peer.text(RULE_ID)
    }

    pub fn allows_the_same(&self, other: &Self) -> bool {
        (self.direction, &self.traffic, peer_name(&self.peer))
            == (other.direction, &other.traffic, peer_name(&other.peer))
    }

    fn list(&self) -> &'static str {
        PEERS.iter().find(|(_, key, _)| self.peer.has(key)).map_or("IpRanges", |(list, ..)| list)
    }

    pub fn add_to(&self, group: &mut Value) {
        let member = self.direction.member();
        if !group.items(member).iter().any(|it| traffic(it) == self.traffic) {
            group.push(member, self.traffic.clone());
        }
        if let Some(permission) =
            group.items_mut(member).iter_mut().find(|it| traffic(it) == self.traffic)
        {
            permission.push(self.list(), self.peer.clone());
        }
    }

    pub fn remove_from(&self, group: &mut Value) {
        let member = self.direction.member();
        for permission in
            group.items_mut(member).iter_mut().filter(|it| traffic(it) == self.traffic)
        {
            permission.remove_items(self.list(), |peer| peer_name(peer) == peer_name(&self.peer));
        }
        group.remove_items(member, |permission| peers(permission).next().is_none());
    }

    /// As `DescribeSecurityGroupRules` shows it.
    pub fn describe(&self, call: &Call, group: &str) -> Value {
        let mut rule = self.traffic.clone();
        rule.fill_all(&json!({
            RULE_ID: self.id(), "GroupId": group, "GroupOwnerId": ACCOUNT,
            "SecurityGroupRuleArn": call.arn("ec2", &format!("security-group-rule/{}", self.id())),
            "IsEgress": self.direction == Direction::Egress, "FromPort": -1, "ToPort": -1,
            "Description": self.peer["Description"], "Tags": self.peer.items("Tags"),
        }));
        for (_, key, name) in PEERS {
            rule.set(name, self.peer[key].clone());
        }
        if let Some(id) = self.peer.given("GroupId") {
            rule.set("ReferencedGroupInfo", json!({ "GroupId": id, "UserId": ACCOUNT }));
        }
        rule
    }
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let protocol = self.traffic.text("IpProtocol").replace("-1", "all").to_uppercase();
        write!(f, "peer: {}, {protocol}", peer_name(&self.peer))?;
        if let (Some(from), Some(to)) = (self.traffic.get("FromPort"), self.traffic.get("ToPort")) {
            write!(f, ", from port: {from}, to port: {to}")?;
        }
        f.write_str(", ALLOW")
    }
}

fn peers(permission: &Value) -> impl Iterator<Item = &Value> {
    PEERS.iter().flat_map(|(list, ..)| permission.items(list))
}

fn peer_name(peer: &Value) -> &str {
    PEERS.iter().find_map(|(_, key, _)| peer.given(key)).unwrap_or_default()
}

/// Only four protocols have names, and only they have ports.
fn traffic(permission: &Value) -> Value {
    let given = permission.given("IpProtocol").unwrap_or("-1").to_ascii_lowercase();
    let protocol = match given.as_str() {
        "1" => "icmp",
        "6" => "tcp",
        "17" => "udp",
        "58" => "icmpv6",
        "all" => "-1",
        other => other,
    };
    let mut traffic = json!({ "IpProtocol": protocol });
    if matches!(protocol, "icmp" | "icmpv6" | "tcp" | "udp") {
        traffic.fill_all(&pick(permission, &["FromPort", "ToPort"]));
    }
    if protocol == "icmpv6" {
        traffic.fill_all(&json!({ "FromPort": -1, "ToPort": -1 }));
    }
    traffic
}

fn checked_traffic(permission: &Value) -> Result<Value> {
    let message = "The request must contain the parameter ipProtocol";
    require(permission.has("IpProtocol"), "MissingParameter", message)?;
    let traffic = traffic(permission);
    let ports = traffic["FromPort"].as_i64().zip(traffic["ToPort"].as_i64());
    let message = match (traffic.text("IpProtocol"), ports) {
        ("tcp" | "udp", Some((from, to))) if 0 <= from && from <= to && to <= 65535 => None,
        ("icmp" | "icmpv6", Some((-1, -1) | (0..=255, -1..=255))) | ("-1", _) => None,
        (name @ ("tcp" | "udp" | "icmp" | "icmpv6"), _) => Some(format!(
            "Invalid value for portRange. Must specify valid from and to ports with {name}."
        )),
        (number, _) if number.parse::<u8>().is_ok() => None,
        (other, _) => Some(format!("Invalid value '{other}' for IP protocol. Unknown protocol.")),
    };
    message.map_or(Ok(traffic), |message| Err(ApiError::new(INVALID, message)))
}

fn checked_peer(given: &Value) -> Result<Value> {
    let mut peer = given.clone();
    require(!peer_name(given).is_empty(), "MissingParameter", "A rule must name its peer.")?;
    require(is_plain(given.text("Description")), INVALID, "Invalid rule description.")?;
    for (key, family) in [("CidrIp", Family::V4), ("CidrIpv6", Family::V6)] {
        if let Some(range) = given.given(key) {
            peer.set(key, family.parse(range)?.to_string());
        }
    }
    if let Some(id) = given.given("PrefixListId") {
        let message = format!("The prefix list ID '{id}' is malformed");
        require(id.starts_with("pl-"), "InvalidPrefixListId.Malformed", message)?;
    }
    if given.has("GroupId") {
        peer.fill("UserId", ACCOUNT);
    }
    Ok(peer)
}
