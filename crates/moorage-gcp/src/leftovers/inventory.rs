//! A project as an audit sees it: the usual listing, with its failures kept as gaps.

use std::collections::HashMap;

use futures::future::{join_all, join3};
use moorage_core::{
    Fields, Json, ResourceId, STAMP_KEY, Scope, Sighting, Uid,
    inventory::{Entry, Gap, Inventory, Pool, Tool},
};
use moorage_engine::{CloudError, Freshness};

use super::{
    can_be_left_over, identity,
    listing::{self, Item, texts_at},
    machines, sighting,
    sort::Sort,
    traces::Traces,
};
use crate::{
    client::{Api, ApiError, Client, Request},
    names::relative,
    stamp,
};

/// What shows that a kOps cluster lives. These and GKE's clusters are listed last, so that a
/// cluster which is made meanwhile is not missed while something of it is seen.
const MACHINES: [Sort; 3] = [Sort::Instance, Sort::Manager, Sort::Template];

const PORT: &str = "insecureKubeletReadonlyPortEnabled";
const CREATED: &str = "creationTimestamp";

#[derive(Default)]
struct Haul {
    items: Vec<Item>,
    gaps: Vec<Gap>,
    doubts: Vec<(Tool, String)>,
}

impl Haul {
    fn note(&mut self, project: &Scope, sort: Sort, listed: Result<Vec<Item>, ApiError>) {
        let collection = sort.facts().collection;
        match listed {
            Ok(items) => self.items.extend(items),
            Err(error) => {
                let doubt = format!("the project's {collection} could not be listed");
                match sort {
                    Sort::Cluster => self.doubts.push((Tool::Gke, doubt)),
                    _ if MACHINES.contains(&sort) => self.doubts.push((Tool::Kops, doubt)),
                    _ => {}
                }
                self.gaps.push(gap(format!("{project}/{collection}"), error, true));
            }
        }
    }
}

pub(crate) async fn take(client: &Client, project: &Scope) -> Result<Inventory, CloudError> {
    let list = async |sort| (sort, listing::of_sort(client, project, sort, &[CREATED]).await);
    let mut haul = Haul::default();
    let others = Sort::COMPUTE.into_iter().filter(|sort| !MACHINES.contains(sort));
    let listed = join_all(others.map(list)).await;
    if let [(_, Err(error)), rest @ ..] = &listed[..]
        && rest.iter().all(|(_, items)| items.is_err())
    {
        return Err(error.clone().into());
    }
    let (port, autopilot_port) = (
        format!("nodePools/config/kubeletConfig/{PORT}"),
        format!("nodePoolAutoConfig/nodeKubeletConfig/{PORT}"),
    );
    let details = ["createTime", "autopilot/enabled", "nodePools/name", &port, &autopilot_port];
    let (machines, clusters, is_host) = join3(
        join_all(MACHINES.map(list)),
        listing::of_sort(client, project, Sort::Cluster, &details),
        is_shared_vpc_host(client, project),
    )
    .await;
    for (sort, items) in listed.into_iter().chain(machines) {
        haul.note(project, sort, items);
    }
    if let Err(error) = machines::settle_membership(client, &mut haul.items).await {
        haul.note(project, Sort::Manager, Err(error));
    }
    let is_host = is_host.unwrap_or_else(|error| {
        haul.gaps.push(gap(project.to_string(), error, false));
        true
    });

    // A project may well have no GKE. But the same refusal comes if only the credentials' own
    // project has none, so it is believed only where nothing of GKE's is to be seen.
    let has_no_gke = clusters.as_ref().is_err_and(ApiError::is_api_disabled)
        && !haul.items.iter().any(Traces::is_of_gke);
    if !has_no_gke {
        haul.note(project, Sort::Cluster, clusters);
    }
    let Haul { items, gaps, doubts } = haul;
    let (entries, pools) = (entries(&items), pools(&items));
    Ok(Inventory { scope: project.clone(), entries, pools, gaps, doubts, is_shared: is_host })
}

fn gap(id: String, error: ApiError, hides_holders: bool) -> Gap {
    let CloudError { message, hint, .. } = error.into();
    Gap { id: ResourceId::new(id), because: message, hint, hides_holders }
}

async fn is_shared_vpc_host(client: &Client, project: &Scope) -> Result<bool, ApiError> {
    let request = Request::get(Api::Compute, project.as_str()).query("fields", "xpnProjectStatus");
    Ok(client.read(request, Freshness::Fresh).await?["xpnProjectStatus"] == "HOST")
}

fn entries(items: &[Item]) -> Vec<Entry> {
    let by_id: HashMap<_, _> = items.iter().map(|item| (&item.id, item)).collect();
    let traces = Traces::of(items);
    let described = |entry: Entry, item: &Item| Entry {
        created: created(item),
        stamp: stamp_on(item),
        traces: traces.on(item, &entry.sighting),
        serves_machines: traces.serves_machines(item),
        is_removable: can_be_left_over(&entry.sighting.kind, &item.id),
        ..entry
    };
    let mut entries: Vec<Entry> = Vec::new();
    for mut sighting in sighting::of_all(items) {
        match (by_id.get(&sighting.id), entries.last_mut()) {
            (Some(item), _) => {
                if item.sort == Sort::Cluster {
                    vouch_for_parts(item, &mut sighting);
                }
                entries.push(described(Entry::of(sighting, item.name()), item));
            }
            // A NAT follows its router, and goes with it.
            (None, Some(Entry { sighting: router, .. })) => {
                sighting.holds.remove(&router.id);
                router.holds.append(&mut sighting.holds);
            }
            (None, None) => {}
        }
    }
    entries.extend(items.iter().filter(|item| item.sort == Sort::Network).map(|item| {
        described(Entry::plain(item.sort.kind(&item.id), item.id.clone(), item.name()), item)
    }));
    entries
}

fn vouch_for_parts(cluster: &Item, sighting: &mut Sighting) {
    let traits = identity::of_cluster(cluster.text("location"), cluster.name(), &cluster.server_id);
    let groups = cluster.texts("nodePools/instanceGroupUrls").into_iter();
    sighting.vouches_for.extend(traits.identities);
    sighting
        .vouches_for
        .extend(groups.flat_map(|link| [identity::node_group(link), identity::members_from(link)]));
}

fn created(item: &Item) -> Option<String> {
    [CREATED, "createTime"].iter().find_map(|key| item.body[key].as_str()).map(str::to_owned)
}

fn stamp_on(item: &Item) -> Option<Uid> {
    let description = item.text("description");
    let in_description =
        || stamp::take_from_description(&mut Fields::new().with("description", description));
    item.label(STAMP_KEY).map(Uid::new).or_else(in_description)
}

fn pools(items: &[Item]) -> Vec<Pool> {
    let managers = items.iter().filter(|item| item.sort == Sort::Manager);
    let managers: HashMap<_, _> = managers.map(|item| (item.id.as_str(), item)).collect();
    let mut pools = Vec::new();
    for cluster in items.iter().filter(|item| item.sort == Sort::Cluster) {
        let pool = |id, kubelet: &Json, since: Option<String>| Pool {
            id,
            cluster: cluster.id.clone(),
            created: since.or_else(|| created(cluster)),
            read_only_port: kubelet[PORT].as_bool(),
        };
        if cluster.body["autopilot"]["enabled"] == true {
            let kubelet = &cluster.body["nodePoolAutoConfig"]["nodeKubeletConfig"];
            pools.push(pool(cluster.id.clone(), kubelet, None));
            continue;
        }
        for body in cluster.body["nodePools"].as_array().into_iter().flatten() {
            let name = body["name"].as_str().unwrap_or_default();
            // A pool has no date of its own.
            let mut groups = texts_at(body, "instanceGroupUrls").into_iter();
            let since = groups.find_map(|link| created(managers.get(relative(link))?));
            let id = ResourceId::new(format!("{}/nodePools/{name}", cluster.id));
            pools.push(pool(id, &body["config"]["kubeletConfig"], since));
        }
    }
    pools
}
