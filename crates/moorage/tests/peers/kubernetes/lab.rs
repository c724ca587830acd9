//! A site whose clusters run Kubernetes, and what their users make there.

use moorage_sandbox::Options;
use moorage_testbed::kubernetes_bin;
use reqwest::Method;
use serde_json::json;

use super::kubectl::Kubectl;
use crate::harness::{Cloud, Resource, Site};

/// The cluster of the `leftovers` case.
pub const CLUSTER: &str = "projects/acme-lab/locations/europe-west4/clusters/lab";
pub const ENVOY: &str = "service gke-oidc-envoy -n anthos-identity-service";
pub const TYPE_ANNOTATION: &str = "networking.gke.io/load-balancer-type";

pub fn with_kubernetes(mut site: Site) -> Site {
    site.cloud = Cloud::with(Options::default().with_kubernetes(kubernetes_bin().unwrap()));
    site
}

pub fn take_api_down(site: &Site, cluster: &str) {
    site.cloud.call(Method::PUT, &format!("_sandbox/outages/{cluster}"), None);
}

/// `kind` is a Compute one, such as `disk`.
pub fn all(site: &Site, kind: &str) -> Vec<Resource> {
    let mut resources = site.cloud.resources();
    resources.retain(|resource| resource.kind == format!("gcp.compute.{kind}"));
    resources
}

/// The Services `api` and `web`, one internal and one external, and an Ingress for `web`.
pub fn publish(kubectl: &Kubectl) {
    kubectl.expose("api", json!({TYPE_ANNOTATION: "Internal"}), None);
    kubectl.expose("web", json!({}), None);
    kubectl.run("create ingress web --default-backend web:80");
    kubectl.wait_for_address("ingress web");
}

/// Makes a volume claim and a pod that uses it, and returns the id of its disk.
pub fn claim_volume(kubectl: &Kubectl, name: &str) -> String {
    kubectl.create(json!({
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": name},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    }));
    kubectl.create(json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name},
        "spec": {
            "containers": [{"name": "main", "image": "none"}],
            "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}],
        },
    }));
    // The disk is attached some time after the claim is bound, and before the pod runs.
    kubectl.wait_for(&format!("pod {name}"), |pod| pod["status"]["phase"] == "Running");
    let claim = kubectl.get(&format!("pvc {name}"));
    let volume = kubectl.get(&format!("pv {}", claim["spec"]["volumeName"].as_str().unwrap()));
    volume["spec"]["csi"]["volumeHandle"].as_str().unwrap().to_owned()
}
