//! The machines of kOps clusters.
//!
//! A manager takes its instance group, its machines and their own disks with it. So in a listing a
//! stamped manager stands for them all: it holds what they hold, and what holds them holds it.

use std::collections::{BTreeSet, HashMap};

use futures::future::try_join_all;
use moorage_core::{Identity, Json, ResourceId, STAMP_KEY};

use super::{
    adopted,
    holds::Holds,
    identity,
    listing::{Item, texts_at},
    sort::Sort,
};
use crate::{
    client::{ApiError, Client},
    compute::{MACHINES, members},
    kops::{CLUSTER_LABEL, NAME_LABEL},
    names::{last_segment, relative},
    stamp,
};

/// Where a manager's body gains the ids of its machines.
pub(super) const MEMBERS: &str = "members";

/// Notes in each stamped or adopted manager which machines are its own.
///
/// A machine says who created it, but goes on saying so when it is abandoned or copied. So the
/// manager is asked, unless as many say so as it has.
pub(super) async fn settle_membership(client: &Client, items: &mut [Item]) -> Result<(), ApiError> {
    let mut claims: HashMap<String, Vec<Json>> = HashMap::new();
    for machine in items.iter().filter(|item| item.sort == Sort::Instance) {
        // It gives the project by number.
        if let Some(creator) = machine.metadata("created-by").map(last_segment) {
            let manager = format!("{}/instanceGroupManagers/{creator}", machine.place());
            claims.entry(manager).or_default().push(machine.id.as_str().into());
        }
    }
    let managers = items.iter_mut().filter(|item| item.sort == Sort::Manager).filter(|item| {
        stamp::is_in(item.text("description")) || adopted::is_manager(&client.settings, item)
    });
    let settle = managers.map(|manager| {
        let mut machines = claims.remove(manager.id.as_str()).unwrap_or_default();
        async move {
            if !machines.is_empty() && manager.body["targetSize"] != machines.len() {
                let listed = members(client, &manager.id, MACHINES.0, MACHINES.1).await?;
                machines = listed.into_iter().map(|machine| machine["instance"].clone()).collect();
            }
            manager.body[MEMBERS] = machines.into();
            Ok::<_, ApiError>(())
        }
    });
    try_join_all(settle).await.map(drop)
}

#[derive(Default)]
pub(super) struct Machines<'a> {
    by_id: HashMap<&'a str, &'a Item>,
    /// The manager of each part.
    wholes: HashMap<&'a str, &'a ResourceId>,
    /// The parts of each manager.
    parts: HashMap<&'a ResourceId, Vec<&'a Item>>,
}

impl<'a> Machines<'a> {
    pub fn of(items: &'a [Item]) -> Self {
        let by_id = items.iter().map(|item| (item.id.as_str(), item)).collect();
        let mut all = Self { by_id, ..Self::default() };
        let is_settled = |item: &&Item| item.sort == Sort::Manager && item.body[MEMBERS].is_array();
        for manager in items.iter().filter(is_settled) {
            let machines: Vec<_> =
                manager.texts(MEMBERS).into_iter().filter_map(|link| all.at(link)).collect();
            let attached = machines.iter().filter_map(|machine| machine.body["disks"].as_array());
            let disks = attached.flatten().filter(|disk| disk["autoDelete"] == true);
            let disks = disks.flat_map(|disk| texts_at(disk, "source")).filter_map(|l| all.at(l));
            let group = all.at(&format!("{}/instanceGroups/{}", manager.place(), manager.name()));
            let parts: Vec<_> = machines.iter().copied().chain(disks).chain(group).collect();
            all.wholes.extend(parts.iter().map(|part| (part.id.as_str(), &manager.id)));
            all.parts.insert(&manager.id, parts);
        }
        all
    }

    fn at(&self, link: &str) -> Option<&'a Item> {
        self.by_id.get(relative(link)).copied()
    }

    pub fn is_part(&self, item: &Item) -> bool {
        self.wholes.contains_key(item.id.as_str())
    }

    pub fn held_by(&self, item: &Item, holds: &Holds) -> BTreeSet<ResourceId> {
        let parts = self.parts.get(&item.id).into_iter().flatten().copied();
        let held = parts.chain([item]).flat_map(|holder| holds.held_by(holder));
        let whole =
            |id: ResourceId| self.wholes.get(id.as_str()).map_or(id, |&whole| whole.clone());
        held.map(whole).filter(|id| *id != item.id).collect()
    }

    /// The uid of the cluster of a managed machine.
    fn cluster_of(&self, link: &str) -> Option<&'a str> {
        self.at(link).filter(|machine| self.is_part(machine))?.label(CLUSTER_LABEL)
    }

    /// The route controller cannot be told a cluster's uid. What its route is for says whose it
    /// is: the machine, or once that is gone the network.
    pub fn route_tie(&self, route: &Item, prefix: &str) -> Option<Identity> {
        let hop = route.text("nextHopInstance");
        if self.at(hop).is_some() {
            return Some(identity::routes_to_machines(prefix, self.cluster_of(hop)?));
        }
        let network = self.at(route.text("network")).filter(|_| !hop.is_empty())?;
        Some(identity::routes_in_network(prefix, network.server_id.as_str()))
    }

    /// The likeness of a target pool that has members, all of one cluster.
    pub fn likeness_of(&self, pool: &Item) -> Option<Identity> {
        let mut clusters = pool.texts("instances").into_iter().map(|link| self.cluster_of(link));
        let first = clusters.next()??;
        clusters.all(|other| other == Some(first)).then(|| identity::serves_machines_of(first))
    }
}

/// What labels say of the cluster. Its name counts only where nothing better tells of another.
pub(super) fn label_tie(item: &Item) -> Option<Identity> {
    match (item.label(CLUSTER_LABEL), item.sort) {
        (Some(uid), Sort::Disk) => Some(identity::cluster_uid(uid)),
        (Some(uid), _) => Some(identity::inherited_uid(uid)),
        _ if item.label(STAMP_KEY).is_some() || stamp::is_in(item.text("description")) => None,
        _ => item.label(NAME_LABEL).map(identity::cluster_name_label),
    }
}
