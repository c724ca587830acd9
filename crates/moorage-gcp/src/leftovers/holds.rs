//! What keeps what from being deleted.

use std::collections::{BTreeSet, HashMap, HashSet};

use moorage_core::{Json, Model, Nature, ResourceId, Sighting};

use super::{
    listing::{Item, texts_at},
    sort::Sort,
};
use crate::{
    compute::router_nat::{self, RouterNat},
    names::{last_segment, relative, segment_after},
};

/// What only the whole listing tells.
#[derive(Default)]
pub(super) struct Holds<'a> {
    /// By place and IP address. Internal ones repeat from one network to the next.
    addresses: HashMap<(&'a str, &'a str), Vec<&'a Item>>,
    /// By the user that they name.
    used_addresses: HashMap<&'a str, Vec<&'a Item>>,
    automatic_networks: HashSet<&'a ResourceId>,
}

impl<'a> Holds<'a> {
    pub fn of(items: &'a [Item]) -> Self {
        let mut holds = Self::default();
        for item in items {
            if item.sort == Sort::Address {
                holds.addresses.entry((item.place(), item.text("address"))).or_default().push(item);
                for user in item.texts("users") {
                    holds.used_addresses.entry(relative(user)).or_default().push(item);
                }
            } else if item.sort == Sort::Network && item.body["autoCreateSubnetworks"] == true {
                holds.automatic_networks.insert(&item.id);
            }
        }
        holds
    }

    /// Whether `item` is a network, or a part of one that goes with it.
    pub fn is_network_itself(&self, item: &Item) -> bool {
        let has = |key| !item.text(key).is_empty();
        match item.sort {
            Sort::Network => true,
            Sort::Subnetwork => link(item, item.text("network")).is_some_and(|network| {
                self.automatic_networks.contains(&network)
                    && last_segment(network.as_str()) == item.name()
            }),
            Sort::Route => {
                ["nextHopNetwork", "nextHopPeering", "nextHopHub"].into_iter().any(has)
                    || (has("nextHopGateway") && item.name().starts_with("default-route-"))
            }
            _ => false,
        }
    }

    pub fn held_by(&self, item: &Item) -> BTreeSet<ResourceId> {
        let mut held = links(item, &item.body, item.sort.facts().links);
        // A router's addresses are held by one of its NATs, which may be ours though it is not.
        if item.sort != Sort::Router {
            let used = self.used_addresses.get(item.id.as_str()).into_iter().flatten();
            held.extend(used.map(|address| address.id.clone()));
        }
        if item.sort == Sort::ForwardingRule && !item.text("IPAddress").is_empty() {
            let same_ip = self.addresses.get(&(item.place(), item.text("IPAddress")));
            let in_reach = |address: &&&Item| {
                links(address, &address.body, Sort::Address.facts().links).is_subset(&held)
            };
            let reserved: Vec<_> = same_ip.into_iter().flatten().filter(in_reach).collect();
            held.extend(reserved.into_iter().map(|address| address.id.clone()));
        }
        held
    }
}

/// Each NAT in `router`, under the id that it would have as a resource of ours.
pub(super) fn nats(router: &Item) -> impl Iterator<Item = Sighting> {
    router.body["nats"].as_array().into_iter().flatten().filter_map(|nat| {
        let mut holds = links(router, nat, &["natIps", "drainNatIps", "subnetworks/name", "rules"]);
        holds.insert(router.id.clone());
        Some(Sighting {
            kind: RouterNat.kind(),
            id: router_nat::id(&router.id, nat["name"].as_str()?),
            server_id: router.server_id.clone(),
            signature: None,
            ties: BTreeSet::new(),
            vouches_for: BTreeSet::new(),
            holds,
            nature: Nature::Leftover,
        })
    })
}

fn links(item: &Item, json: &Json, paths: &[&str]) -> BTreeSet<ResourceId> {
    let texts = paths.iter().flat_map(|path| texts_at(json, path));
    texts.filter_map(|text| link(item, text)).collect()
}

/// The id that `text` names, if it is a URL or a relative name. It may leave the project out.
fn link(item: &Item, text: &str) -> Option<ResourceId> {
    let name = relative(text);
    match name.split_once('/')?.0 {
        "projects" => Some(ResourceId::new(name)),
        "global" | "regions" | "zones" => {
            let project = segment_after(item.id.as_str(), "projects")?;
            Some(ResourceId::new(format!("projects/{project}/{name}")))
        }
        _ => None,
    }
}
