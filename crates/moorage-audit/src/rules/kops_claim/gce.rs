//! On GCE kOps searches the cluster's region for names, and follows links from what it finds.

use std::collections::{BTreeSet, HashMap, HashSet};

use moorage_core::ResourceId;

use moorage_core::names::{self, HASH_LENGTH};

use super::Claim;
use crate::{
    judgement::{At, ClusterId, Judgement},
    kops_names,
    network::collection,
};

const BY_NAME: [&str; 4] = ["addresses", "forwardingRules", "routers", "targetPools"];

/// kOps tries this many words before the cluster's name.
const MOST_WORDS: usize = 8;

/// Any number of clusters may claim an empty backend service. A finding names this many.
const MOST_CLAIMANTS: usize = 3;

struct Search<'j, 'a> {
    judgement: &'j Judgement<'a>,
    by_name: HashMap<String, ClusterId>,
    by_hash: HashMap<String, ClusterId>,
    by_region: HashMap<&'a str, BTreeSet<ClusterId>>,
    firewalls: HashSet<&'a str>,
}

pub(super) fn claims(judgement: &Judgement) -> Vec<Claim> {
    let search = Search::new(judgement);
    let mut claims = Vec::new();
    for at in judgement.all() {
        let id = judgement.id(at);
        let (Some(region), true) = (region(id), id.as_str().contains("/regions/")) else {
            continue;
        };
        let Some(here) = search.by_region.get(region) else { continue };
        let mut found = match collection(id) {
            "backendServices" => search.by_backends(at, here),
            sort if BY_NAME.contains(&sort) => search.by_name(at),
            _ => continue,
        };
        found.extend(search.by_node_tag(at));
        for (cluster, reason) in found.into_iter().filter(|(cluster, _)| here.contains(cluster)) {
            claims.push(Claim { at, cluster, reason });
            let is_check = |held: &At| judgement.kind(*held).ends_with("health_check");
            claims.extend(judgement.held_by(at).filter(is_check).map(|check| Claim {
                at: check,
                cluster,
                reason: format!("it is the health check of {id}"),
            }));
        }
    }
    claims
}

impl<'j, 'a> Search<'j, 'a> {
    fn new(judgement: &'j Judgement<'a>) -> Self {
        let names = judgement.clusters.of_kops().map(|(id, name)| (names::dashed(name), id));
        let by_name: HashMap<_, _> = names.collect();
        let by_hash = by_name.iter().map(|(name, id)| (names::hash(name), *id)).collect();
        let of_kops: HashSet<_> = by_name.values().copied().collect();
        let (mut by_region, mut firewalls) = (HashMap::<_, BTreeSet<_>>::new(), HashSet::new());
        for at in judgement.all() {
            let cluster = judgement.cluster_id(at).filter(|cluster| of_kops.contains(cluster));
            if let Some((region, cluster)) = region(judgement.id(at)).zip(cluster) {
                by_region.entry(region).or_default().insert(cluster);
            }
            firewalls.extend(judgement.entries[at].name.strip_prefix("k8s-fw-"));
        }
        Self { judgement, by_name, by_hash, by_region, firewalls }
    }

    fn by_name(&self, at: At) -> Vec<(ClusterId, String)> {
        let name = &self.judgement.entries[at].name;
        let endings = kops_names::endings(name).skip(1).take(MOST_WORDS).filter_map(|ending| {
            Some((*self.by_name.get(ending)?, format!("its name ends in -{ending}")))
        });
        let stretches = (0..name.len()).filter_map(|from| name.get(from..from + HASH_LENGTH));
        let hashes = stretches.filter_map(|hash| {
            let reason = || format!("its name holds {hash}, the hash of that cluster's");
            Some((*self.by_hash.get(hash)?, reason()))
        });
        endings.chain(hashes).collect()
    }

    /// A load balancer is taken if its firewall rule's tags merely begin with the cluster's name.
    fn by_node_tag(&self, at: At) -> Vec<(ClusterId, String)> {
        let judgement = self.judgement;
        let is_pool = |at: At| judgement.kind(at) == "gcp.compute.target_pool";
        let is_found = self.firewalls.contains(judgement.entries[at].name.as_str())
            && judgement.held_by(at).chain([at]).any(is_pool);
        let Some(owner) = judgement.cluster(at).filter(|_| is_found) else { return Vec::new() };
        let name = names::dashed(owner.label());
        let shorter = name.match_indices('-').map(|(end, _)| &name[..end]).filter_map(|start| {
            let reason = || format!("its firewall rule targets tags that begin with {start}-");
            Some((*self.by_name.get(start)?, reason()))
        });
        shorter.collect()
    }

    fn by_backends(&self, at: At, here: &BTreeSet<ClusterId>) -> Vec<(ClusterId, String)> {
        let judgement = self.judgement;
        let is_backend = |id: &&ResourceId| collection(id).contains("Group");
        let backends = judgement.entries[at].sighting.holds.iter().filter(is_backend);
        let owners: BTreeSet<_> = backends
            .map(|id| id.as_str().replace("/instanceGroups/", "/instanceGroupManagers/"))
            .map(|manager| judgement.cluster_id(judgement.place_of(&ResourceId::new(manager))?))
            .collect();
        match Vec::from_iter(owners)[..] {
            [] => {
                let reason = "it has no backends, and some releases take that to mean that all \
                              its backends are the cluster's";
                here.iter().take(MOST_CLAIMANTS).map(|id| (*id, reason.to_owned())).collect()
            }
            [Some(only)] => vec![(only, "all its backends are that cluster's groups".to_owned())],
            _ => Vec::new(),
        }
    }
}

/// Of something regional or zonal.
fn region(id: &ResourceId) -> Option<&str> {
    let mut place = id.as_str().split('/').skip(2);
    match (place.next()?, place.next()?) {
        ("regions", region) => Some(region),
        ("zones", zone) => Some(zone.rsplit_once('-')?.0),
        _ => None,
    }
}
