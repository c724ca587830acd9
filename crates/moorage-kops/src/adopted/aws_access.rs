//! Access lists on AWS. Each entry is a few rules in kOps's security groups, so an edit revokes
//! rules that were adopted and adds rules of our own.

use std::collections::{BTreeMap, BTreeSet};

use moorage_core::{Address, Fields, Place};
use moorage_manifest::{Manifests, Role};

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
        let rules = |manifests| rules_of(list, manifests, versions.adopted);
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
        let mut adopted = holding.within(&rule.group_address()).into_iter();
        match (adopted.find(|(_, record)| rule.is(&record.applied)), after.get(rule)) {
            (Some((address, _)), None) => holding.let_go(address),
            // Older versions of kOps make no rule for path MTU replies.
            (None, Some(_)) if rule.traffic.0.starts_with("icmp") && before.contains(rule) => {}
            (None, Some(place)) => _ = graph.resource(rule.block(group_id, place)),
            _ => {}
        }
    }
}

/// The rules for the entries of `manifests`, in a cluster that is laid out as `adopted` says.
fn rules_of(list: List, manifests: &Manifests, adopted: &Manifests) -> BTreeMap<Rule, Place> {
    let Manifests { cluster, groups, .. } = adopted;
    let tcp = |port| ("tcp", port, port);
    let has_bastion = groups.iter().any(|group| *group.role == Role::Bastion);
    let (targets, traffic): (&[&'static str], Vec<Traffic>) = match list {
        List::Api => match &cluster.api.load_balancer {
            Some(balancer) if balancer.ssl_certificate.is_some() => {
                (&["api-elb"], vec![tcp(443), tcp(8443)])
            }
            Some(_) => (&["api-elb"], vec![tcp(443)]),
            None => (&["masters"], vec![tcp(443)]),
        },
        List::NodePorts => {
            let ports = &cluster.node_port_range;
            let (first, last) = (i64::from(*ports.start()), i64::from(*ports.end()));
            (&["nodes"], vec![("tcp", first, last), ("udp", first, last)])
        }
        List::Ssh if has_bastion => (&["bastion-elb"], vec![tcp(22)]),
        List::Ssh => (&["masters", "nodes"], vec![tcp(22)]),
    };
    let mut rules = BTreeMap::new();
    for (entry, &group) in
        list.of(manifests).iter().flat_map(|it| targets.iter().map(move |t| (it, t)))
    {
        let peer = spelling(entry);
        let replies = if peer.contains(':') { ("icmpv6", -1, -1) } else { ("icmp", 3, 4) };
        let replies = group.ends_with("-elb").then_some(replies);
        for traffic in traffic.iter().copied().chain(replies) {
            rules.insert(Rule { group, traffic, peer: peer.clone() }, entry.place.clone());
        }
    }
    rules
}

impl Rule {
    fn group_address(&self) -> Address {
        Address::new(keyed("security_group", self.group))
    }

    fn is(&self, fields: &Fields) -> bool {
        let (protocol, from, to) = self.traffic;
        fields.text("type") == Some("ingress")
            && fields.text("protocol") == Some(protocol)
            && (fields.int("from_port"), fields.int("to_port")) == (Some(from), Some(to))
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
