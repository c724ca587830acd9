//! Which cluster uses each ingress uid.
//!
//! The uid is in an ordinary ConfigMap, which a migration copies to the next cluster. So wherever
//! the listing shows who uses one, that counts, and not who has it on record.

use std::collections::{BTreeSet, HashMap};

use moorage_core::Identity;

use super::{description::Description, identity, listing::Item, nodes, sighting::Evidence};
use crate::names::relative;

/// What the signed bearers of one uid show of the cluster that made them.
#[derive(Default)]
struct Claim {
    node_tags: BTreeSet<Identity>,
    kube_systems: BTreeSet<Identity>,
    networks: BTreeSet<String>,
}

impl Claim {
    fn note(&mut self, item: &Item) {
        self.node_tags.extend(nodes::targets(item));
        self.kube_systems.extend(kube_system(item));
        self.networks.extend(item.texts("network").into_iter().map(|n| relative(n).to_owned()));
    }

    fn is_contested(&self) -> bool {
        self.node_tags.len() > 1 || self.kube_systems.len() > 1 || self.networks.len() > 1
    }

    fn claimant(&self) -> Option<&Identity> {
        self.node_tags.first().or(self.kube_systems.first())
    }
}

/// Ties each bearer of a uid to the one cluster that is seen to use it. If several are, no bearer
/// is signed: to delete one cluster's would leave the other's looking uncontested.
pub(super) fn settle(found: &mut [(&Item, Evidence)]) {
    let mut claims: HashMap<String, Claim> = HashMap::new();
    for (item, evidence) in found.iter().filter(|(_, evidence)| evidence.signature.is_some()) {
        if let Some(uid) = &evidence.ingress_uid {
            claims.entry(identity::shortest_cut(uid).to_owned()).or_default().note(item);
        }
    }
    for (item, evidence) in found {
        let Some(uid) = evidence.ingress_uid.take() else { continue };
        let Some(claim) = claims.get(identity::shortest_cut(&uid)) else { continue };
        let as_written = identity::ingress_uid_as_written(&uid);
        if claim.is_contested() {
            evidence.withhold_signature();
            if kube_system(item).is_some() {
                evidence.ties.remove(&as_written);
            }
        } else if let Some(claimant) = claim.claimant() {
            evidence.ties.remove(&as_written);
            evidence.ties.insert(claimant.clone());
        }
    }
}

fn kube_system(item: &Item) -> Option<Identity> {
    match Description::parse(item.text("description")) {
        Description::Endpoints { kube_system_uid, .. } => {
            Some(identity::kube_system_uid(&kube_system_uid))
        }
        _ => None,
    }
}
