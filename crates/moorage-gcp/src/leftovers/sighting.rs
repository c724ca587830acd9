//! From what a listing shows to the evidence that each resource bears.

use std::collections::BTreeSet;

use moorage_core::{Identity, Nature, Sighting};

use super::{
    controllers,
    description::Description,
    holds::{self, Holds},
    identity,
    listing::Item,
    nodes::{self, Groups},
    sort::Sort,
};

/// The part of a [`Sighting`] that speaks of who made it.
pub(super) struct Evidence {
    pub signature: Option<String>,
    pub ties: BTreeSet<Identity>,
    pub vouches_for: BTreeSet<Identity>,
    pub nature: Nature,
}

impl Default for Evidence {
    fn default() -> Self {
        let (ties, vouches_for) = Default::default();
        Self { signature: None, ties, vouches_for, nature: Nature::Leftover }
    }
}

pub(super) fn of_all(items: &[Item]) -> Vec<Sighting> {
    let (groups, holds) = (Groups::of(items), Holds::of(items));
    let mut sightings = Vec::new();
    for item in items.iter().filter(|item| !holds.is_network_itself(item)) {
        let Evidence { signature, mut ties, vouches_for, nature } = evidence(item, &groups);
        ties.extend(nodes::label_ties(item));
        sightings.push(Sighting {
            kind: item.sort.kind(&item.id),
            id: item.id.clone(),
            server_id: item.server_id.clone(),
            signature,
            ties,
            vouches_for,
            holds: holds.held_by(item),
            nature,
        });
        sightings.extend(holds::nats(item));
    }
    sightings
}

fn evidence(item: &Item, groups: &Groups) -> Evidence {
    let description = Description::parse(item.text("description"));
    let by_controller = || controllers::evidence(item, &description);
    match item.sort {
        Sort::Cluster => nodes::cluster(item),
        Sort::Instance => nodes::instance(item, groups),
        Sort::InstanceGroup => nodes::managed_group(item, groups).unwrap_or_else(by_controller),
        Sort::Disk => nodes::disk(item, &description, groups),
        Sort::Route => nodes::route(item, &description),
        // Whichever cluster made it, another depends on it.
        Sort::Firewall if nodes::spans_clusters(item) => {
            Evidence { ties: by_controller().ties, ..Evidence::default() }
        }
        Sort::Firewall => {
            let mut evidence = nodes::own_rule(item).unwrap_or_else(by_controller);
            evidence.ties.extend(nodes::sole_target(item).map(identity::node_tag));
            evidence
        }
        _ => by_controller(),
    }
}
