//! The disk behind a PersistentVolume.
//!
//! Disks are not in the books: the volume names its disk, and a disk may outlive its volume.

use serde_json::{Value, json};

use super::Site;
use crate::clock;
use crate::document::Document;
use crate::google::cloud::{Change, Cloud};
use crate::google::compute::{self, link};
use crate::google::container::marks;
use crate::google::{geography, id, token};

pub const CSI_DRIVER: &str = "pd.csi.storage.gke.io";
/// Its volumes keep their old form, though the CSI driver does the work.
pub const IN_TREE_DRIVER: &str = "kubernetes.io/gce-pd";
pub const PROVISIONED_BY: &str = "pv.kubernetes.io/provisioned-by";
const ZONE_LABEL: &str = "topology.kubernetes.io/zone";

pub fn is_ours(provisioner: &str) -> bool {
    [CSI_DRIVER, IN_TREE_DRIVER].contains(&provisioner)
}

/// The name of a claim's volume, and of its disk.
pub fn name(claim: &Value) -> String {
    format!("pvc-{}", claim.text("metadata.uid"))
}

/// Makes a claim's disk, and returns the PersistentVolume for it.
pub fn provision(
    cloud: &mut Cloud,
    site: &Site,
    claim: &Value,
    class: &Value,
    zone: &str,
) -> Result<Value, String> {
    let (name, metadata) = (name(claim), &claim["metadata"]);
    let asked = claim.text("spec.resources.requests.storage");
    let size = gibibytes(asked).ok_or_else(|| format!("no disk has the size {asked}"))?;
    let mut zones = vec![zone.to_owned()];
    let mut id = site.zonal(zone, "disks", &name);
    if class["parameters"]["replication-type"] == "regional-pd" {
        zones.extend(geography::zones(site.region()).into_iter().find(|other| other != zone));
        id = site.regional("disks", &name);
    }
    if cloud.get(&id).is_none() {
        let disk = disk(site, &id, claim, class, size, &zones);
        cloud.apply(vec![Change::put(&id, compute::made(&id, disk, &token::time(clock::now())))]);
    }

    let in_zones = json!({ "key": ZONE_LABEL, "operator": "In", "values": zones });
    let mut volume = json!({
        "metadata": { "name": name, "annotations": { PROVISIONED_BY: class["provisioner"] } },
        "spec": {
            "accessModes": claim.at("spec.accessModes"),
            "capacity": { "storage": format!("{size}Gi") },
            "claimRef": {
                "apiVersion": "v1",
                "kind": "PersistentVolumeClaim",
                "name": metadata["name"],
                "namespace": metadata["namespace"],
                "uid": metadata["uid"],
            },
            "nodeAffinity": { "required": { "nodeSelectorTerms": [{ "matchExpressions": [in_zones] }] } },
            "persistentVolumeReclaimPolicy": class["reclaimPolicy"],
            "storageClassName": class.at("metadata.name"),
            "volumeMode": claim.at("spec.volumeMode"),
        },
    });
    if class["provisioner"] == IN_TREE_DRIVER {
        volume["metadata"]["annotations"]["pv.kubernetes.io/migrated-to"] = CSI_DRIVER.into();
        volume.set("metadata.labels", json!({ ZONE_LABEL: zones.join("__") }));
        volume.set("spec.gcePersistentDisk", json!({ "fsType": "ext4", "pdName": name }));
    } else {
        volume
            .set("spec.csi", json!({ "driver": CSI_DRIVER, "fsType": "ext4", "volumeHandle": id }));
    }
    Ok(volume)
}

fn disk(site: &Site, id: &str, claim: &Value, class: &Value, size: u64, zones: &[String]) -> Value {
    let description = json!({
        "kubernetes.io/created-for/pv/name": id::name(id),
        "kubernetes.io/created-for/pvc/name": claim.at("metadata.name"),
        "kubernetes.io/created-for/pvc/namespace": claim.at("metadata.namespace"),
        "storage.gke.io/created-by": CSI_DRIVER,
    });
    let mut labels = marks::labels(&site.id, &site.cluster);
    labels["goog-gke-volume"] = "".into();
    for (key, value) in
        class.text("parameters.labels").split(',').filter_map(|it| it.split_once('='))
    {
        labels[key.trim()] = value.trim().into();
    }
    let disk_type = class.given("parameters.type").unwrap_or("pd-standard");
    let mut disk = json!({
        "description": description.to_string(),
        "labelFingerprint": token::fingerprint(&labels),
        "labels": labels,
        "sizeGb": size.to_string(),
        "status": "READY",
        "type": link(&format!("{}/diskTypes/{disk_type}", id::scope(id))),
    });
    let replicas =
        zones.iter().map(|zone| link(&format!("projects/{}/zones/{zone}", site.project())));
    disk.set("replicaZones", (zones.len() > 1).then(|| replicas.collect::<Vec<_>>()));
    disk
}

/// A quantity as the API server spells it, rounded up.
fn gibibytes(quantity: &str) -> Option<u64> {
    let (digits, unit) =
        quantity.split_at(quantity.find(|c: char| !c.is_ascii_digit()).unwrap_or(quantity.len()));
    let power =
        |units: [&str; 6]| (0..).zip(units).find(|(_, it)| *it == unit).map(|(power, _)| power);
    let binary = power(["", "Ki", "Mi", "Gi", "Ti", "Pi"]).map(|power| 1024_u64.pow(power));
    let decimal = power(["", "k", "M", "G", "T", "P"]).map(|power| 1000_u64.pow(power));
    let bytes = digits.parse::<u64>().ok()?.checked_mul(binary.or(decimal)?)?;
    Some(bytes.div_ceil(1 << 30)).filter(|size| (1..=65536).contains(size))
}

/// The id of the disk that a volume names, if it names one.
pub fn disk_of(site: &Site, volume: &Value) -> Option<String> {
    if volume.text("spec.csi.driver") == CSI_DRIVER {
        let handle = volume.text("spec.csi.volumeHandle");
        return (id::collection(handle) == "disks").then(|| handle.to_owned());
    }
    let name = volume.given("spec.gcePersistentDisk.pdName")?;
    Some(match volume.at("metadata.labels")[ZONE_LABEL].as_str()? {
        zones if zones.contains("__") => site.regional("disks", name),
        zone => site.zonal(zone, "disks", name),
    })
}

/// Makes these nodes the disk's users, among the cluster's machines.
pub fn attach(cloud: &mut Cloud, site: &Site, id: &str, nodes: &[&str]) {
    let Some(disk) = cloud.get(id) else { return };
    // A machine that a smaller pool no longer has is ours too, and has let go.
    let is_foreign = |user: &&Value| {
        let user = id::from_link(user.as_str().unwrap_or_default());
        site.machines.iter().all(|machine| machine.id != user) && cloud.get(user).is_some()
    };
    let ours = site.machines.iter().filter(|machine| nodes.contains(&machine.name()));
    let foreign = disk.items("users").iter().filter(is_foreign).cloned();
    let users: Vec<_> = foreign.chain(ours.map(|machine| link(&machine.id).into())).collect();
    if users != disk.items("users") {
        let mut disk = disk.into_owned();
        disk.set_items("users", users);
        cloud.apply(vec![Change::put(id, disk)]);
    }
}

pub fn delete(cloud: &mut Cloud, id: &str) -> Result<(), String> {
    if let Some(holder) = compute::holder(cloud, id, &[]) {
        return Err(compute::in_use_message(id, &holder));
    }
    if cloud.get(id).is_some() {
        cloud.apply(vec![Change::remove(id)]);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_size_is_rounded_up_to_whole_gibibytes() {
        let sizes = ["1", "1536Mi", "10Gi", "10G", "1Ti", "0", "1Pi", "1x"].map(super::gibibytes);
        assert_eq!(sizes, [Some(1), Some(2), Some(10), Some(10), Some(1024), None, None, None]);
    }
}
