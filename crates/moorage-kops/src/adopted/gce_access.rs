//! Access lists on GCE. kOps makes a rule for each list and family of addresses, and disables one
//! that has no source, so an edit changes only rules that are there.

use moorage_core::Address;
use moorage_manifest::{DnsKind, Manifests, Role};

use super::{Holding, List, Versions, spelling};
use crate::graph::{Graph, keyed};

pub(super) fn declare(graph: &mut Graph, versions: &Versions, holding: &mut Holding) {
    for (list, is_ipv6) in List::ALL.into_iter().flat_map(|list| [(list, false), (list, true)]) {
        let ranges = |manifests| {
            let all = list.of(manifests).iter().map(|entry| spelling(entry));
            let mut ranges: Vec<_> = all.filter(|range| range.contains(':') == is_ipv6).collect();
            ranges.sort();
            ranges
        };
        let (now, place) = (ranges(versions.now), list.place(versions));
        for (rule, is_required) in rules_of(list, versions.adopted) {
            let name = format!("{rule}{}", if is_ipv6 { "-ipv6" } else { "" });
            let address = Address::new(keyed("firewall", &name));
            if holding.record(&address).is_none() {
                if is_required && now != ranges(versions.adopted) {
                    graph.cannot_apply(list.refusal(versions, &format!("the rule {name}")));
                }
                continue;
            }
            holding.edit(&address, "disabled", now.is_empty(), Some(&place));
            // A rule with no source would be open to all, should anyone enable it.
            if !now.is_empty() {
                holding.edit(&address, "source_ranges", now.clone(), Some(&place));
            }
        }
    }
}

/// Each with whether every version of kOps makes it.
fn rules_of(
    list: List,
    Manifests { cluster, groups, .. }: &Manifests,
) -> Vec<(&'static str, bool)> {
    let has_bastion = groups.iter().any(|group| *group.role == Role::Bastion);
    match list {
        List::Api if cluster.api.load_balancer.is_none() => vec![("kubernetes-master-https", true)],
        List::Api if *cluster.dns.kind == DnsKind::None => {
            vec![("https-api", true), ("kops-controller", false)]
        }
        List::Api => vec![("https-api", true)],
        List::NodePorts => vec![("nodeport-external-to-node", true)],
        List::Ssh if has_bastion => vec![("ssh-external-to-bastion", true)],
        List::Ssh => vec![("ssh-external-to-master", true), ("ssh-external-to-node", true)],
    }
}
