//! What a pool's machines are like.

use serde_json::{Value, json};

use super::check_labels;
use crate::document::Document;
use crate::google::cloud::Cloud;
use crate::google::error::{ApiError, Result};
use crate::google::service_accounts;

pub const IMAGE_TYPES: [&str; 4] =
    ["COS_CONTAINERD", "UBUNTU_CONTAINERD", "WINDOWS_LTSC_CONTAINERD", "CUSTOM_CONTAINERD"];

const READ_ONLY_PORT: &str = "insecureKubeletReadonlyPortEnabled";

pub fn default_scopes() -> Value {
    [
        "devstorage.read_only",
        "logging.write",
        "monitoring",
        "service.management.readonly",
        "servicecontrol",
        "trace.append",
    ]
    .map(|scope| format!("https://www.googleapis.com/auth/{scope}"))
    .into()
}

/// Completes a new pool's config. Only now does a pool take anything from `nodePoolDefaults`.
pub fn complete_new(cloud: &Cloud, cluster: &Value, config: &mut Value) -> Result<()> {
    let inherited = cluster.at("nodePoolDefaults.nodeConfigDefaults");
    config.fill(
        &format!("kubeletConfig.{READ_ONLY_PORT}"),
        inherited["nodeKubeletConfig"][READ_ONLY_PORT].clone(),
    );
    config.fill_all(&json!({
        "containerdConfig": inherited["containerdConfig"],
        "gcfsConfig": inherited.flag("gcfsConfig.enabled").then(|| &inherited["gcfsConfig"]),
        "imageType": "COS_CONTAINERD",
        "machineType": "e2-medium",
        "metadata.disable-legacy-endpoints": "true",
        "oauthScopes": default_scopes(),
        "serviceAccount": "default",
        "shieldedInstanceConfig": { "enableIntegrityMonitoring": true },
        "windowsNodeConfig": {},
        "workloadMetadataConfig.mode": cluster.has("workloadIdentityConfig.workloadPool").then_some("GKE_METADATA"),
    }));
    let sent = config.clone();
    config.fill_all(&json!({ "diskSizeGb": 100, "diskType": "pd-balanced" }));
    set_boot_disk(config, &sent);

    let account = config.text("serviceAccount");
    let built_in =
        account == "default" || account.ends_with("-compute@developer.gserviceaccount.com");
    if !built_in && service_accounts::find(cloud, "-", account).is_none() {
        return Err(ApiError::invalid(format!("Service account \"{account}\" does not exist.")));
    }
    complete(cluster, config)
}

/// The boot disk is told twice, and `sent` may use either form.
pub fn set_boot_disk(config: &mut Value, sent: &Value) {
    let sizes =
        [sent.integer("bootDisk.sizeGb"), sent.integer("diskSizeGb"), config.integer("diskSizeGb")];
    if let Some(size) = sizes.into_iter().find(|&size| size != 0) {
        config.set("diskSizeGb", size);
        config.set("bootDisk.sizeGb", size.to_string());
    }
    let kind = sent
        .given("bootDisk.diskType")
        .or(sent.given("diskType"))
        .or(config.given("diskType"))
        .map(str::to_owned);
    config.set("diskType", kind.clone());
    config.set("bootDisk.diskType", kind);
}

/// Checks a config, and puts back what GKE adds to every pool whatever it is sent.
pub fn complete(cluster: &Value, config: &mut Value) -> Result<()> {
    config.set("imageType", config.given("imageType").map(str::to_uppercase));
    check(cluster, config)?;
    config.fill(&format!("kubeletConfig.{READ_ONLY_PORT}"), false);
    config.fill("kubeletConfig.maxParallelImagePulls", 2);
    let v1 = config.text("linuxNodeConfig.cgroupMode") == "CGROUP_MODE_V1";
    config.set(
        "effectiveCgroupMode",
        if v1 { "EFFECTIVE_CGROUP_MODE_V1" } else { "EFFECTIVE_CGROUP_MODE_V2" },
    );
    let model =
        if config.flag("spot") || config.flag("preemptible") { "spot" } else { "on-demand" };
    config.set("resourceLabels.goog-gke-node-pool-provisioning-model", model);

    let accelerator =
        config.items("accelerators").first().map(|first| first.text("acceleratorType").to_owned());
    if accelerator.is_some()
        && !config.items("taints").iter().any(|taint| taint["key"] == "nvidia.com/gpu")
    {
        config.push(
            "taints",
            json!({ "key": "nvidia.com/gpu", "value": "present", "effect": "NO_SCHEDULE" }),
        );
    }
    config.set("resourceLabels.goog-gke-accelerator-type", accelerator);
    Ok(())
}

fn check(cluster: &Value, config: &Value) -> Result<()> {
    let refuse = |why: &str| Err(ApiError::invalid(why));
    for accelerator in config.items("accelerators") {
        if accelerator.integer("acceleratorCount") <= 0 {
            return refuse("Accelerator count must be greater than zero.");
        }
        if !accelerator.has("acceleratorType") {
            return refuse("Accelerator type must be specified.");
        }
    }
    if let Some(image) = config.given("imageType").filter(|image| !IMAGE_TYPES.contains(image)) {
        return refuse(&format!("Image type \"{image}\" is not supported."));
    }
    if config.flag("spot") && config.flag("preemptible") {
        return refuse("Nodes cannot be both spot and preemptible.");
    }
    if config.has("diskSizeGb") && !(10..=65536).contains(&config.integer("diskSizeGb")) {
        return refuse("The boot disk must be between 10 and 65536 GB.");
    }
    if config.items("taints").iter().any(|taint| !taint.has("key") || !taint.has("effect")) {
        return refuse("A taint needs a key and an effect.");
    }
    if config.text("workloadMetadataConfig.mode") == "GKE_METADATA"
        && !cluster.has("workloadIdentityConfig.workloadPool")
    {
        return refuse(
            "Workload Identity must be enabled on the cluster before a node pool can use GKE_METADATA.",
        );
    }
    check_labels(config.at("resourceLabels"))
}
