//! Access lists on AWS. Each entry is a few rules in kOps's security groups, so an edit revokes
//! rules that were adopted and adds rules of our own.

use std::collections::{BTreeMap, BTreeSet};

use moorage_core::{Address, Fields, Place, ResourceId};
use moorage_manifest::{Access, Manifests, Role, Written};

use super::{Holding, List, Versions, spelling};
use crate::graph::{Block, Graph, keyed};

/// What the rules that moorage adds are addressed within.
const ADDED: &str = "access";
const PEERS: [&str; 3] = ["cidr_block", "ipv6_cidr_block", "prefix_list_id"];

/// A protocol, and the first and last of its ports.
type Traffic = (&'static str, i64, i64);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Rule {
    /// What kOps calls the security group.
    group: &'static str,
    traffic: Traffic,
    peer: String,
}

pub(super) fn is_added(address: &Address) -> bool {
    address.is_within(&Address::new(ADDED))
}

pub(super) fn declare(graph: &mut Graph, versions: &Versions, holding: &mut Holding) {
    let (mut before, mut after) = (BTreeSet::new(), BTreeMap::new());
    for list in List::ALL {
        let (groups, traffic) = openings(list, versions.adopted, holding);
        let rules = |manifests| rules_of(list.of(manifests), &groups, &traffic);
        let [adopted, now] = [versions.adopted, versions.now].map(rules);
        let edited = adopted.keys().chain(now.keys());
        let mut edited = edited.filter(|rule| adopted.contains_key(rule) != now.contains_key(rule));
        if let Some(rule) = edited.find(|rule| holding.record(&rule.group_address()).is_none()) {
            let lacking = format!("the security group {}", rule.group);
            graph.cannot_apply(list.refusal(versions, &lacking));
        }
        before.extend(adopted.into_keys());
        after.extend(now);
    }

    for rule in before.iter().chain(after.keys()).collect::<BTreeSet<_>>() {
        let Some(group) = holding.record(&rule.group_address()) else { continue };
        let group_id = group.id.as_str().rsplit('/').next().unwrap_or_default();
        let mut adopted = holding.within(&rule.group_address());
        adopted.retain(|(_, record)| rule.has_its_peer(&record.applied));
        let (has_adopted_peer, mut adopted) = (!adopted.is_empty(), adopted.into_iter());
        match (adopted.find(|(_, record)| rule.has_its_traffic(&record.applied)), after.get(rule)) {
            (Some((address, _)), None) => holding.let_go(address),
            // Older versions of kOps make no rule for path MTU replies.
            (None, Some(_)) if rule.traffic.0.starts_with("icmp") && has_adopted_peer => {}
            (None, Some(place)) => _ = graph.resource(rule.block(group_id, place)),
            _ => {}
        }
    }
}

/// The security groups that a list opens, and to what.
fn openings(
    list: List,
    adopted: &Manifests,
    holding: &Holding,
) -> (Vec<&'static str>, Vec<Traffic>) {
    let Manifests { cluster, groups, .. } = adopted;
    let tcp = |port| ("tcp", port, port);
    // Network load balancers once took no security group, and kOps opened the machines' own.
    let front = |balancer, own, behind| {
        let record = holding.record(&Address::new(keyed("load_balancer", balancer)));
        let is_group = |id: &ResourceId| id.as_str().contains(":security-group/");
        vec![if record.is_none_or(|it| it.needs.iter().any(is_group)) { own } else { behind }]
    };
    match (list, &cluster.api.load_balancer) {
        (List::Api, Some(balancer)) => {
            let (front, ends_tls) =
                (front("api", "api-elb", "masters"), balancer.ssl_certificate.is_some());
            let second_port = (ends_tls && front == ["api-elb"]).then(|| tcp(8443));
            (front, [tcp(443)].into_iter().chain(second_port).collect())
        }
        (List::Api, None) => (vec!["masters"], vec![tcp(443)]),
        (List::NodePorts, _) => {
            let ports = &cluster.node_port_range;
            let (first, last) = (i64::from(*ports.start()), i64::from(*ports.end()));
            (vec!["nodes"], vec![("tcp", first, last), ("udp", first, last)])
        }
        (List::Ssh, _) if groups.iter().any(|group| *group.role == Role::Bastion) => {
            (front("bastion", "bastion-elb", "bastion"), vec![tcp(22)])
        }
        (List::Ssh, _) => (vec!["masters", "nodes"], vec![tcp(22)]),
    }
}

fn rules_of(
    entries: &[Written<Access>],
    groups: &[&'static str],
    traffic: &[Traffic],
) -> BTreeMap<Rule, Place> {
    let mut rules = BTreeMap::new();
    for entry in entries {
        let peer = spelling(entry);
        let replies = if peer.contains(':') { ("icmpv6", -1, -1) } else { ("icmp", 3, 4) };
        for &group in groups {
            let replies = group.ends_with("-elb").then_some(replies);
            for traffic in traffic.iter().copied().chain(replies) {
                rules.insert(Rule { group, traffic, peer: peer.clone() }, entry.place.clone());
            }
        }
    }
    rules
}

impl Rule {
    fn group_address(&self) -> Address {
        Address::new(keyed("security_group", self.group))
    }

    fn has_its_traffic(&self, fields: &Fields) -> bool {
        let (protocol, from, to) = self.traffic;
        fields.text("protocol") == Some(protocol)
            && (fields.int("from_port"), fields.int("to_port")) == (Some(from), Some(to))
    }

    /// Whether `fields` are those of any rule that admits what this one does.
    fn has_its_peer(&self, fields: &Fields) -> bool {
        fields.text("type") == Some("ingress")
            && PEERS.iter().any(|path| fields.text(path) == Some(&self.peer))
    }

    fn block(&self, group_id: &str, place: &Place) -> Block {
        let Self { group, traffic: (protocol, from, to), peer } = self;
        let address = keyed(ADDED, format_args!("{group} {protocol} {from}-{to} from {peer}"));
        let peer_path = match (peer.starts_with("pl-"), peer.contains(':')) {
            (true, _) => "prefix_list_id",
            (_, true) => "ipv6_cidr_block",
            _ => "cidr_block",
        };
        Block::new("aws.ec2.security_group_rule", address, place)
            .set("security_group_id", group_id)
            .set("type", "ingress")
            .set("protocol", *protocol)
            .set("from_port", *from)
            .set("to_port", *to)
            .set(peer_path, peer)
    }
}
