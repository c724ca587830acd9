//! The persistent disk driver: its provisioner and its attacher.

use reqwest::Result;
use serde_json::Value;

use super::{Pass, find, is_leaving};
use crate::document::Document;
use crate::google::controllers::{annotation, volume};
use crate::kubernetes::api::{STORAGE_CLASSES, VOLUMES};

pub const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";
const FINALIZER: &str = "external-provisioner.volume.kubernetes.io/finalizer";

/// The names of the claims that a pod mounts.
pub fn claims_of(pod: &Value) -> impl Iterator<Item = &str> {
    pod.items("spec.volumes").iter().filter_map(|it| it.given("persistentVolumeClaim.claimName"))
}

pub async fn sync(
    pass: &Pass<'_>,
    claims: &[Value],
    volumes: &mut [Value],
    pods: &[Value],
) -> Result<()> {
    if !pass.site.cluster.flag("addonsConfig.gcePersistentDiskCsiDriverConfig.enabled") {
        return Ok(());
    }
    for claim in claims.iter().filter(|it| !it.has("spec.volumeName") && !is_leaving(it)) {
        if find(volumes, "", &volume::name(claim)).is_none() {
            provision(pass, claim).await?;
        }
    }
    for volume in volumes {
        tend(pass, volume, pods).await?;
    }
    Ok(())
}

async fn provision(pass: &Pass<'_>, claim: &Value) -> Result<()> {
    let (api, site) = (pass.api, &pass.site);
    let Some(name) = claim.given("spec.storageClassName") else { return Ok(()) };
    let class = api.get(STORAGE_CLASSES, "", name).await?;
    let Some(class) = class.filter(|it| volume::is_ours(it.text("provisioner"))) else {
        return Ok(());
    };
    let selected = site.machines.iter().find(|it| it.name() == annotation(claim, SELECTED_NODE));
    let immediate = class["volumeBindingMode"] == "Immediate";
    let Some(machine) = selected.or(site.machines.first().filter(|_| immediate)) else {
        return Ok(());
    };
    match pass.in_cloud(|cloud| volume::provision(cloud, site, claim, &class, machine.zone())) {
        Ok(volume) => api.create(VOLUMES, &volume).await.map(drop),
        Err(cause) => pass.warn("PersistentVolumeClaim", claim, "ProvisioningFailed", &cause).await,
    }
}

/// Attaches a volume's disk where pods use it, and deletes it once it is released, if that is asked.
async fn tend(pass: &Pass<'_>, volume: &mut Value, pods: &[Value]) -> Result<()> {
    let (api, site) = (pass.api, &pass.site);
    let Some(disk) = volume::disk_of(site, volume) else { return Ok(()) };
    let claim = volume.at("spec.claimRef");
    let mounts = |pod: &&Value| {
        pod.at("metadata.namespace") == &claim["namespace"]
            && claims_of(pod).any(|it| it == claim.text("name"))
    };
    let is_bound = volume.text("status.phase") == "Bound";
    let nodes: Vec<_> = pods
        .iter()
        .filter(mounts)
        .filter(|_| is_bound)
        .map(|pod| pod.text("spec.nodeName"))
        .collect();
    let deletes = volume.text("spec.persistentVolumeReclaimPolicy") == "Delete"
        && volume::is_ours(annotation(volume, volume::PROVISIONED_BY));
    let is_due =
        deletes && (volume.text("status.phase") == "Released" || (is_leaving(volume) && !is_bound));
    let outcome = pass.in_cloud(|cloud| {
        volume::attach(cloud, site, &disk, &nodes);
        if is_due { volume::delete(cloud, &disk) } else { Ok(()) }
    });
    if let Err(cause) = outcome {
        return pass.warn("PersistentVolume", volume, "VolumeFailedDelete", &cause).await;
    }
    let wanted = if deletes && !is_due { &[FINALIZER][..] } else { &[] };
    if api.set_finalizers(VOLUMES, volume, &[FINALIZER], wanted).await? && is_due {
        api.delete(VOLUMES, volume).await?;
    }
    Ok(())
}
