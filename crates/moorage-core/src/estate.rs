//! What a cluster makes by itself: load balancers, routes, disks. No file declares them, so they
//! are proved by derivation: a controller's signature, *and* a tie to an identity that only one
//! cluster of ours has.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Address, ConnectionName, Identity, KindName, ResourceId, Scope, ServerId};

/// All that is needed to tell what one cluster made. It outlives the cluster's record, until a
/// listing shows nothing of it left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estate {
    pub address: Address,
    pub kind: KindName,
    pub id: ResourceId,
    pub connection: ConnectionName,
    #[serde(flatten)]
    pub traits: Traits,
}

/// What is known of a cluster. It only grows: a Service may be deleted and leave its rule behind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traits {
    /// Where what it makes can be.
    pub scopes: BTreeSet<Scope>,
    /// Each is unique to this cluster, among all clusters that ever were.
    pub identities: BTreeSet<Identity>,
    /// What another cluster could share, like its name. At most this makes something likely.
    pub likenesses: BTreeSet<Identity>,
}

impl Traits {
    pub fn absorb(&mut self, other: Traits) {
        self.scopes.extend(other.scopes);
        self.identities.extend(other.identities);
        self.likenesses.extend(other.likenesses);
    }
}

/// One resource of a listing, with the evidence that it bears. That is read off the resource
/// alone, with no cluster in mind.
#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub kind: KindName,
    pub id: ResourceId,
    pub server_id: ServerId,
    /// What a controller signed it as: "for Service default/web". `None` if none did.
    pub signature: Option<String>,
    /// The identities in its name, description, labels or targets. What it merely points at is
    /// no tie: another team's load balancer may point at our nodes.
    pub ties: BTreeSet<Identity>,
    /// If this is proved a cluster's, so are these identities: a load balancer's firewall rule
    /// vouches for the load balancer's name.
    pub vouches_for: BTreeSet<Identity>,
    /// What cannot be deleted while this exists.
    pub holds: BTreeSet<ResourceId>,
    pub nature: Nature,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    /// Outlives its cluster unless someone deletes it.
    Leftover,
    /// The service deletes it with the cluster: a node, or the service's own firewall rule.
    Fixture,
    /// Holds the user's data, and is deleted only when they ask.
    Data,
}

impl Estate {
    /// Follows the chain from what is proved to what that vouches for. True if it learnt anything.
    pub fn learn_from<'a>(&mut self, sightings: impl IntoIterator<Item = &'a Sighting>) -> bool {
        let vouchers: Vec<_> =
            sightings.into_iter().filter(|s| !s.vouches_for.is_empty()).collect();
        let at_first = self.traits.identities.len();
        loop {
            let before = self.traits.identities.len();
            for voucher in &vouchers {
                if self.proves(voucher).is_some() {
                    self.traits.identities.extend(voucher.vouches_for.iter().cloned());
                }
            }
            if self.traits.identities.len() == before {
                return before > at_first;
            }
        }
    }

    /// The signature and the tie that together prove `sighting` this cluster's.
    pub(crate) fn proves<'a>(&self, sighting: &'a Sighting) -> Option<(&'a str, &'a Identity)> {
        let mut ties = sighting.ties.iter().filter(|tie| self.traits.identities.contains(tie));
        // A voucher bears the identity that it vouches for, but that is not what proved it.
        let own = ties.clone().find(|tie| !sighting.vouches_for.contains(tie));
        Some((sighting.signature.as_deref()?, own.or_else(|| ties.next())?))
    }
}
