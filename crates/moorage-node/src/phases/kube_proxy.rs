//! kube-proxy, which kubeadm installs, but neither restarts nor removes.

use moorage_blueprint::Kubeadm;
use serde_json::{Value, json};

use super::kubeadm;
use crate::{
    Result,
    failure::Cannot,
    log,
    system::{System, sha256},
};

/// On the DaemonSet, it says that this is ours, and what it was made from.
const ANNOTATION: &str = "moorage/configuration";
const DAEMON_SET: &str = "daemonset/kube-proxy";
/// What kubeadm makes beside the DaemonSet.
const COMPANIONS: [&str; 5] = [
    "configmap/kube-proxy",
    "serviceaccount/kube-proxy",
    "role/kube-proxy",
    "rolebinding/kube-proxy",
    "clusterrolebinding/kubeadm:node-proxier",
];

pub(crate) fn settle(
    system: &System,
    documents: &Kubeadm,
    kubectl: impl Fn(&[&str]) -> Result<String>,
) -> Result<()> {
    let kubectl = |arguments: &[&str]| kubectl(&[arguments, &["--namespace=kube-system"]].concat());
    let found = match kubectl(&["get", DAEMON_SET, "--ignore-not-found", "-ojson"])?.trim() {
        "" => None,
        text => Some(serde_json::from_str::<Value>(text).cannot("read kube-proxy's DaemonSet")?),
    };
    let installed =
        found.as_ref().and_then(|it| it["metadata"]["annotations"][ANNOTATION].as_str());

    match digest(documents) {
        // Not kubeadm again: it would drop the pods' annotation, and so restart them.
        wanted if wanted.as_deref() == installed => {}
        Some(digest) => {
            kubeadm::phase(system, &["addon", "kube-proxy"])?;
            let metadata = json!({"annotations": {ANNOTATION: digest}});
            let mut patch = json!({"metadata": metadata});
            if found.is_some() {
                patch["spec"]["template"]["metadata"] = metadata;
            }
            kubectl(&["patch", DAEMON_SET, "--type=merge", "--patch", &patch.to_string()])?;
        }
        None => {
            log("removing kube-proxy");
            // The DaemonSet goes last, so that a run that dies here still knows the rest for ours.
            for objects in [&COMPANIONS[..], &[DAEMON_SET]] {
                kubectl(&[&["delete", "--ignore-not-found"], objects].concat())?;
            }
        }
    }
    Ok(())
}

/// Of what kubeadm makes kube-proxy from, which all members share. `None` if it is off.
fn digest(documents: &Kubeadm) -> Option<String> {
    let shared = ["controlPlaneEndpoint", "imageRepository", "kubernetesVersion"];
    let shared = shared.map(|field| &documents.cluster[field]);
    Some(sha256(json!([documents.proxy.as_ref()?, shared]).to_string()))
}
