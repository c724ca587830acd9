//! The identities that only a cluster's API can tell, read while it still answers.

use std::{collections::BTreeSet, time::Duration};

use moorage_core::{Identity, Json, Traits};
use moorage_engine::{CloudError, Visit};
use moorage_kube::{ApiError, ClusterApi, Collection, has_load_balancer, remove_load_balancers};

use super::access::connect;
use crate::{client::Client, container::ids::ClusterId, leftovers::identity};

const WIND_DOWN_LIMIT: Duration = Duration::from_secs(120);
const DISK_DRIVER: &str = "pd.csi.storage.gke.io";

type Found = Result<Vec<Identity>, ApiError>;

pub(crate) async fn identify(client: &Client, visit: &Visit<'_>) -> Result<Traits, CloudError> {
    let Some(api) = enter(client, visit).await? else { return Ok(Traits::default()) };
    let found = tokio::join!(
        kube_system(&api),
        ingress_uids(&api),
        services(&api),
        nodes(&api, &visit.live.body),
        disks(&api),
    );
    let found: [Found; 5] = found.into();
    if let Some(error) = found.iter().find_map(|found| found.as_ref().err()) {
        warn(visit, error);
    }
    Ok(Traits { identities: found.into_iter().flatten().flatten().collect(), ..Traits::default() })
}

pub(crate) async fn wind_down(client: &Client, visit: &Visit<'_>) -> Result<Traits, CloudError> {
    let Some(api) = enter(client, visit).await? else { return Ok(Traits::default()) };
    let mut seen = BTreeSet::new();
    if let Err(error) = remove_load_balancers(&api, WIND_DOWN_LIMIT, &mut seen).await {
        warn(visit, &error);
    }
    let identities = seen.iter().map(|uid| identity::service(uid)).collect();
    Ok(Traits { identities, ..Traits::default() })
}

async fn enter(client: &Client, visit: &Visit<'_>) -> Result<Option<ClusterApi>, CloudError> {
    if !visit.access.allowed {
        return Ok(None);
    }
    let api = connect(client, ClusterId::of(visit.proof.id())?, &visit.live.body).await;
    Ok(api.inspect_err(|error| warn(visit, error)).ok())
}

fn warn(visit: &Visit, error: &dyn std::fmt::Display) {
    (visit.access.warn)(format!(
        "{}: {error}; moorage relies on Compute and its own records to find what this cluster made",
        visit.proof.id()
    ));
}

async fn kube_system(api: &ClusterApi) -> Found {
    let namespace = api.find(&Collection::NAMESPACES, "", "kube-system").await?;
    Ok(namespace.iter().filter_map(uid).flat_map(identity::kube_system).collect())
}

async fn ingress_uids(api: &ClusterApi) -> Found {
    let map = api.find(&Collection::CONFIG_MAPS, "kube-system", "ingress-uid").await?;
    let uids = ["uid", "provider-uid"].map(|key| map.as_ref()?["data"][key].as_str());
    Ok(uids.into_iter().flatten().flat_map(identity::ingress_uid).collect())
}

async fn services(api: &ClusterApi) -> Found {
    let services = api.list(&Collection::SERVICES).await?;
    let balanced = services.iter().filter(|service| has_load_balancer(service));
    Ok(balanced.filter_map(uid).map(identity::service).collect())
}

/// Only a route bears a Node's uid. Nodes come and go, and a ledger forgets none.
async fn nodes(api: &ClusterApi, cluster: &Json) -> Found {
    if cluster["ipAllocationPolicy"]["useIpAliases"] == true {
        return Ok(Vec::new());
    }
    Ok(api.list(&Collection::NODES).await?.iter().filter_map(uid).map(identity::node).collect())
}

async fn disks(api: &ClusterApi) -> Found {
    let volumes = api.list(&Collection::PERSISTENT_VOLUMES).await?;
    Ok(volumes.iter().filter_map(provisioned_disk).map(identity::volume_disk).collect())
}

/// The disk that the driver made for a volume. One that the volume merely names is the user's.
pub(super) fn provisioned_disk(volume: &Json) -> Option<&str> {
    let (metadata, spec) = (&volume["metadata"], &volume["spec"]);
    let annotation = |key| metadata["annotations"][key].as_str();
    let maker = annotation("pv.kubernetes.io/provisioned-by")?;
    // The driver also serves the storage classes of the in-tree plugin that it replaced.
    let disk = match maker {
        DISK_DRIVER => spec["csi"]["volumeHandle"].as_str()?,
        "kubernetes.io/gce-pd" => spec["gcePersistentDisk"]["pdName"].as_str()?,
        _ => return None,
    };
    // A manifest copied from another cluster keeps the annotation and the name, but its claim
    // there has another uid than the one that the disk is named after.
    let claim = spec["claimRef"]["uid"].as_str()?;
    disk.ends_with(&format!("pvc-{claim}")).then_some(disk)
}

fn uid(object: &Json) -> Option<&str> {
    object["metadata"]["uid"].as_str().filter(|uid| !uid.is_empty())
}
