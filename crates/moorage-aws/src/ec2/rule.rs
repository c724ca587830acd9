//! A rule of a security group, ours or someone else's, with one peer.

use async_trait::async_trait;
use moorage_core::{
    Field, Fields, Invalid, Json, Live, Marking, ResourceId, STAMP_KEY, ServerId, Tie, Type,
};
use moorage_engine::{Create, Freshness};
use serde_json::json;

use super::{
    collection::{SECURITY_GROUP_RULES, SECURITY_GROUPS, tags_of},
    entry::{Part, Slot},
    ids::id_row,
    ranges,
    wire::{self, call, filter},
};
use crate::{
    client::{ApiError, Reply, Request},
    rows::{self, number, text},
    tags,
};

const SOURCE_GROUP: &str = "source_security_group_id";

/// Each sort of peer: its row, and the list and the name that a request has it under.
const PEERS: [(&str, &str, &str); 4] = [
    ("cidr_block", "IpRanges", "CidrIp"),
    ("ipv6_cidr_block", "Ipv6Ranges", "CidrIpv6"),
    ("prefix_list_id", "PrefixListIds", "PrefixListId"),
    (SOURCE_GROUP, "Groups", "GroupId"),
];

/// The protocols that EC2 calls by name, which are also the only ones that have ports.
const NAMED_PROTOCOLS: [(&str, &str); 4] =
    [("1", "icmp"), ("6", "tcp"), ("17", "udp"), ("58", "icmpv6")];
const ALL_PROTOCOLS: &str = "-1";
const ALL_PORTS: i64 = -1;

pub(super) struct Rule;

#[async_trait]
impl Part for Rule {
    const KIND: &'static str = "aws.ec2.security_group_rule";
    const MARKING: Marking = Marking::Shareable;
    const CONTAINER: &'static str = "security_group_id";
    const LINKS: &'static [(&'static str, Tie)] = &[(SOURCE_GROUP, Tie::Holds)];

    fn rows() -> Vec<Field> {
        vec![
            id_row!("security_group_id", "sg").required(),
            Field::new("type", Type::Enum(&["ingress", "egress"])).by_kind().required(),
            text("protocol").api("ipProtocol").required(),
            number("from_port"),
            number("to_port"),
            ranges::ipv4("cidr_block").api("cidrIpv4"),
            ranges::ipv6("ipv6_cidr_block").api("cidrIpv6"),
            id_row!("prefix_list_id", "pl"),
            id_row!("source_security_group_id", "sg").api("referencedGroupInfo.groupId"),
        ]
    }

    fn complete(fields: &mut Fields) -> Vec<Invalid> {
        normalise(fields);
        let mut faults = super::exactly_one(fields, &PEERS.map(|(path, ..)| path));
        if matches!(fields.text("protocol"), Some("tcp" | "udp")) {
            let is_port = |path: &&str| match fields.int(path) {
                Some(port) => (0..=65535).contains(&port),
                None => fields.contains_key(*path),
            };
            let wrong = ["from_port", "to_port"].into_iter().filter(|path| !is_port(path));
            faults.extend(wrong.map(|path| Invalid::new(path, "must be a port from 0 to 65535")));
        }
        faults
    }

    fn key(fields: &Fields) -> Option<String> {
        let (protocol, is_egress) = (fields.text("protocol")?, fields.text("type")? == "egress");
        let ports = match has_ports(protocol) {
            true => (Some(fields.int("from_port")?), Some(fields.int("to_port")?)),
            false => (None, None),
        };
        let peer = PEERS.iter().find_map(|(path, ..)| fields.text(path))?;
        Some(key(is_egress, protocol, ports.0, ports.1, peer))
    }

    /// Groups that name each other can go only after those rules, which therefore cannot wait to
    /// go with their group.
    fn tie_to_container(fields: &Fields) -> Tie {
        let names_another = fields.get(SOURCE_GROUP).is_some_and(|source| {
            !source.is_known() || Some(source) != fields.get(Self::CONTAINER)
        });
        if names_another { Tie::Holds } else { Tie::Within }
    }

    async fn read(slot: &Slot<'_>, freshness: Freshness) -> Result<Option<Live>, ApiError> {
        let pick = |rules: &[Json]| {
            let mut in_group = rules.iter().filter(|r| r.text("groupId") == Some(slot.container));
            in_group.find_map(|rule| read(slot, rule))
        };
        if freshness == Freshness::Survey
            && let Some(live) = pick(&SECURITY_GROUP_RULES.survey(slot.client).await?)
        {
            return Ok(Some(live));
        }
        let filters = vec![filter("group-id", slot.container)];
        let rules = SECURITY_GROUP_RULES.including(slot.client, filters, freshness).await;
        let Some(live) = crate::client::found(rules)?.and_then(|rules| pick(&rules)) else {
            return Ok(None);
        };
        // What a group of moorage's was born with is about to be revoked, so it cannot be shared.
        if matches!(slot.key, "egress/all/0.0.0.0/0" | "egress/all/::/0")
            && live.body.text("description").is_none()
        {
            let group = SECURITY_GROUPS.find(slot.client, slot.container, freshness).await?;
            if group.is_none_or(|group| tags_of(&group).contains_key(STAMP_KEY)) {
                return Ok(None);
            }
        }
        Ok(Some(live))
    }

    fn create(slot: &Slot<'_>, create: &Create<'_>) -> Request {
        let Create { fields, owner, .. } = create;
        let mut permission = json!({
            "IpProtocol": fields.text("protocol"),
            "FromPort": fields.int("from_port").unwrap_or(ALL_PORTS),
            "ToPort": fields.int("to_port").unwrap_or(ALL_PORTS),
        });
        for (path, list, name) in PEERS {
            if let Some(peer) = fields.text(path) {
                let description = format!("{STAMP_KEY}={owner}");
                permission[list] =
                    json!([{name: ranges::spelling(peer), "Description": description}]);
            }
        }
        let action = match fields.text("type") {
            Some("egress") => "AuthorizeSecurityGroupEgress",
            _ => "AuthorizeSecurityGroupIngress",
        };
        let request =
            call(action, json!({"GroupId": slot.container, "IpPermissions": [permission]}));
        wire::tagged(request, SECURITY_GROUP_RULES.resource_type, &tags::for_create(create))
    }

    fn delete(slot: &Slot<'_>, live: &Live) -> Result<Request, ApiError> {
        let action = match live.fields.text("type") {
            Some("egress") => "RevokeSecurityGroupEgress",
            _ => "RevokeSecurityGroupIngress",
        };
        let rule = live.server_id.as_str();
        Ok(call(action, json!({"GroupId": slot.container, "SecurityGroupRuleId": [rule]}))
            .idempotent())
    }
}

/// `rule`, if it is the one at `slot`.
fn read(slot: &Slot<'_>, rule: &Json) -> Option<Live> {
    let direction = if rule.flag("isEgress") == Some(true) { "egress" } else { "ingress" };
    let mut fields = rows::decode(slot.schema, rule).with("type", direction);
    fields.retain(|_, value| value.as_text() != Some(""));
    normalise(&mut fields);
    if Rule::key(&fields)? != slot.key {
        return None;
    }
    let mut live =
        Live::new(ServerId::new(rule.text("securityGroupRuleId")?), fields, rule.clone());
    tags::mark(&mut live, tags_of(rule));
    live.fields.remove("tags");
    Some(live)
}

fn normalise(fields: &mut Fields) {
    let Some(protocol) = fields.text("protocol").map(protocol_name) else { return };
    for path in ["from_port", "to_port"] {
        if !has_ports(&protocol) {
            fields.remove(path);
        } else if protocol.starts_with("icmp") && !fields.contains_key(path) {
            fields.set(path, ALL_PORTS);
        }
    }
    fields.set("protocol", protocol);
}

fn protocol_name(written: &str) -> String {
    match NAMED_PROTOCOLS.iter().find(|(number, _)| *number == written) {
        Some((_, name)) => (*name).to_owned(),
        None if written.eq_ignore_ascii_case("all") => ALL_PROTOCOLS.to_owned(),
        None => written.to_ascii_lowercase(),
    }
}

fn has_ports(protocol: &str) -> bool {
    NAMED_PROTOCOLS.iter().any(|(_, name)| *name == protocol)
}

/// `ingress/tcp/22-22/10.0.0.0/8`, or `egress/all/sg-0123`.
fn key(is_egress: bool, protocol: &str, from: Option<i64>, to: Option<i64>, peer: &str) -> String {
    let traffic = match protocol_name(protocol) {
        all if all == ALL_PROTOCOLS => "all".to_owned(),
        name if has_ports(&name) => {
            format!("{name}/{}-{}", from.unwrap_or(ALL_PORTS), to.unwrap_or(ALL_PORTS))
        }
        number => number,
    };
    let direction = if is_egress { "egress" } else { "ingress" };
    format!("{direction}/{traffic}/{}", ranges::spelling(peer))
}

/// The id that the ledger would have for this rule of `group`.
pub(crate) fn rule_id(
    group: &ResourceId,
    is_egress: bool,
    protocol: &str,
    from: Option<i64>,
    to: Option<i64>,
    peer: &str,
) -> ResourceId {
    ResourceId::new(format!("{group}/{}", key(is_egress, protocol, from, to, peer)))
}
