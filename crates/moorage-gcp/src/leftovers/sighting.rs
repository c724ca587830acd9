//! From what a listing shows to the evidence that each resource bears.

use std::collections::{BTreeSet, HashMap};

use moorage_core::{Identity, Nature, Sighting};

use super::{
    claims,
    control_plane::Endpoints,
    controllers,
    description::Description,
    holds::{self, Holds},
    listing::Item,
    machines::{self, Machines},
    nodes::{self, Groups},
    sort::Sort,
};

/// The part of a [`Sighting`] that speaks of who made it.
pub(super) struct Evidence {
    pub signature: Option<String>,
    pub ties: BTreeSet<Identity>,
    pub vouches_for: BTreeSet<Identity>,
    pub nature: Nature,
    /// As its name has it.
    pub ingress_uid: Option<String>,
}

impl Default for Evidence {
    fn default() -> Self {
        let (ties, vouches_for) = Default::default();
        Self { signature: None, ties, vouches_for, nature: Nature::Leftover, ingress_uid: None }
    }
}

impl Evidence {
    pub fn fixture(signature: &str) -> Self {
        Self { signature: Some(signature.into()), nature: Nature::Fixture, ..Self::default() }
    }

    /// Leaves it likely at most.
    pub fn withhold_signature(&mut self) {
        self.signature = None;
        self.vouches_for.clear();
    }
}

pub(super) fn of_all(items: &[Item]) -> Vec<Sighting> {
    let (groups, endpoints, holds) = (Groups::of(items), Endpoints::of(items), Holds::of(items));
    let machines = Machines::of(items);
    let sighted =
        items.iter().filter(|item| !holds.is_network_itself(item) && !machines.is_part(item));
    let mut found: Vec<_> =
        sighted.map(|item| (item, evidence(item, &groups, &endpoints, &machines))).collect();
    claims::settle(&mut found);
    liken_by_members(&mut found, &groups, &machines);

    let mut sightings = Vec::new();
    for (item, mut evidence) in found {
        if item.sort == Sort::Firewall {
            heed_targets(item, &mut evidence);
        }
        let Evidence { signature, mut ties, vouches_for, nature, .. } = evidence;
        ties.extend(nodes::label_ties(item).chain(machines::label_tie(item)));
        sightings.push(Sighting {
            kind: item.sort.kind(&item.id),
            id: item.id.clone(),
            server_id: item.server_id.clone(),
            signature,
            ties,
            vouches_for,
            holds: machines.held_by(item, &holds),
            nature,
        });
        sightings.extend(holds::nats(item));
    }
    sightings
}

fn evidence(item: &Item, groups: &Groups, endpoints: &Endpoints, machines: &Machines) -> Evidence {
    let description = Description::parse(item.text("description"));
    let by_controller = || controllers::evidence(item, &description);
    match item.sort {
        Sort::Cluster => nodes::cluster(item),
        Sort::Instance => nodes::instance(item, groups),
        Sort::InstanceGroup => nodes::managed_group(item, groups).unwrap_or_else(by_controller),
        Sort::Disk => nodes::disk(item, &description, groups),
        Sort::Route => nodes::route(item, &description, machines),
        Sort::Firewall => nodes::own_rule(item).unwrap_or_else(by_controller),
        _ => endpoints.evidence(item).unwrap_or_else(by_controller),
    }
}

/// The nodes that a firewall rule serves outweigh whatever its name holds.
fn heed_targets(item: &Item, evidence: &mut Evidence) {
    if let Some(nodes) = nodes::sole_target(item) {
        evidence.ties = [nodes].into();
        return;
    }
    let tags: BTreeSet<_> = nodes::targets(item).collect();
    // Whichever cluster made it, another depends on it.
    if tags.len() > 1 {
        evidence.withhold_signature();
    }
}

/// A load balancer may have no firewall rule to prove it: in a shared network its controller is
/// seldom allowed to make one. Its target pool's members then say whose it likely is.
fn liken_by_members(found: &mut [(&Item, Evidence)], groups: &Groups, machines: &Machines) {
    let pools = found.iter().filter(|(i, e)| i.sort == Sort::TargetPool && e.signature.is_some());
    let likenesses =
        |pool| groups.likenesses_of(pool).into_iter().chain(machines.likeness_of(pool));
    let by_name: HashMap<_, Vec<_>> =
        pools.map(|&(pool, _)| (pool.name(), likenesses(pool).collect())).collect();
    for (item, evidence) in found.iter_mut().filter(|(_, e)| e.signature.is_some()) {
        evidence.ties.extend(by_name.get(item.name()).into_iter().flatten().cloned());
    }
}
