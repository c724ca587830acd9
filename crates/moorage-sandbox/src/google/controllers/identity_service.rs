//! The identity service, which puts a load balancer in front of its proxy.

use serde_json::{Value, json};
use uuid::Uuid;

use super::service::{self, Design, TYPE_ANNOTATION};
use super::{Site, names};
use crate::document::Document;
use crate::google::cloud::Cloud;
use crate::google::id;

pub const NAMESPACE: &str = "anthos-identity-service";

pub fn is_enabled(site: &Site) -> bool {
    site.cluster.flag("identityServiceConfig.enabled")
}

pub fn envoy() -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {
            "name": "gke-oidc-envoy",
            "namespace": NAMESPACE,
            "annotations": { TYPE_ANNOTATION: "Internal" },
            "labels": { "addonmanager.kubernetes.io/mode": "Reconcile" },
        },
        "spec": {
            "type": "LoadBalancer",
            "ports": [{ "name": "https", "port": 443, "protocol": "TCP", "targetPort": 8443 }],
            "selector": { "k8s-app": "gke-oidc-envoy" },
        },
    })
}

/// Does for a cluster without Kubernetes what its controllers would do for that Service.
pub fn stand_in(cloud: &mut Cloud, cluster: &str) {
    let Some(plane) = cloud.control_planes.get(cluster).filter(|plane| plane.port.is_none()) else {
        return;
    };
    let uid =
        |of| Uuid::new_v5(&Uuid::nil(), format!("{} {of}", plane.unique).as_bytes()).to_string();
    let Some(site) = Site::of(cloud, cluster, &uid("kube-system")) else { return };
    let mut envoy = envoy();
    envoy.set("metadata.uid", uid("gke-oidc-envoy"));
    let owner = service::owner(&envoy);
    if site.made_for(cloud, &owner).iter().any(|part| id::name(part) == names::legacy(&envoy)) {
        envoy.set("metadata.finalizers", [Design::InstanceGroups.finalizer()]);
    }
    let design = Design::of(&site, &envoy).filter(|_| is_enabled(&site));
    let parts =
        design.map_or(Ok(Vec::new()), |design| service::parts(cloud, &site, &envoy, design));
    // There is no Service to report a failure on. The cluster's next change tries again.
    let _ = parts.and_then(|parts| site.converge(cloud, &owner, parts));
}
