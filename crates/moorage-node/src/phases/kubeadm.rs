//! The control plane's certificates, kubeconfigs and static pods, by kubeadm's phases.

use moorage_blueprint::{Blueprint, Role, paths};
use moorage_pki::Keys;
use serde_json::json;

use super::Node;
use crate::{
    Result, leaves, log,
    system::{KEPT, PUBLIC, SECRET, System, sha256},
};

pub(crate) const SERVING_CERTIFICATE: &str = "/etc/kubernetes/pki/apiserver.crt";
const CONFIGURATION: &str = "/etc/kubernetes/kubeadm.yaml";
const PAIRS: [&str; 3] = ["apiserver", "apiserver-kubelet-client", "front-proxy-client"];

pub(super) fn write_control_plane(node: &Node, keys: &Keys) -> Result<()> {
    let (system, mut blueprint) = (node.system, node.blueprint.clone());
    if let Some(control_plane) = &mut blueprint.control_plane {
        control_plane.kubeadm.init["patches"]["directory"] = paths::KUBEADM_PATCHES.into();
    }
    system.make_folder(paths::KUBEADM_PATCHES)?;
    let documents = blueprint.kubeadm_documents(&node.identity()).unwrap_or_default();
    system.write(CONFIGURATION, SECRET, &documents)?;
    write_keys(system, keys)?;

    // kubeadm does not write atomically, and stops at what it half wrote. So until the receipt says
    // that a run has ended, all that it writes is made anew.
    let (receipt, digest) = (format!("{KEPT}/kubeadm"), sha256(&documents));
    if system.text(&receipt)? == digest && !leaves::is_due(system, SERVING_CERTIFICATE)? {
        return Ok(());
    }
    system.remove(&receipt)?;
    issue_leaves(system, &blueprint)?;
    write_pods(system, blueprint.role)?;
    system.run("sync", &["--file-system", paths::PKI])?;
    system.write(&receipt, PUBLIC, digest)
}

pub(super) fn phase(system: &System, name: &[&str]) -> Result<()> {
    log(format_args!("kubeadm: {}", name.join(" ")));
    let arguments = [&["init", "phase"], name, &["--config", CONFIGURATION]].concat();
    system.run("kubeadm", &arguments).map(drop)
}

fn write_keys(system: &System, keys: &Keys) -> Result<()> {
    let write = |name, mode, pem| system.write(&format!("{}/{name}", paths::PKI), mode, pem);
    write("ca.crt", PUBLIC, keys.cluster.certificate_pem())?;
    write("ca.key", SECRET, keys.cluster.key_pem())?;
    write("front-proxy-ca.crt", PUBLIC, keys.front_proxy.certificate_pem())?;
    write("front-proxy-ca.key", SECRET, keys.front_proxy.key_pem())?;
    write("sa.pub", PUBLIC, keys.service_account.public_pem())?;
    write("sa.key", SECRET, keys.service_account.pem())
}

fn issue_leaves(system: &System, blueprint: &Blueprint) -> Result<()> {
    for name in PAIRS {
        system.remove(&format!("{}/{name}.crt", paths::PKI))?;
        system.remove(&format!("{}/{name}.key", paths::PKI))?;
    }
    phase(system, &["certs", "all"])?;

    // Not `all`: the kubelet's would hold a certificate that it cannot rotate.
    let mut users = vec!["admin"];
    users.extend((blueprint.kubernetes_version.minor >= 29).then_some("super-admin"));
    if blueprint.role == Role::ControlPlane {
        users.extend(["controller-manager", "scheduler"]);
    }
    for user in users {
        system.remove(&format!("/etc/kubernetes/{user}.conf"))?;
        phase(system, &["kubeconfig", user])?;
    }
    Ok(())
}

fn write_pods(system: &System, role: Role) -> Result<()> {
    // A pod reads its kubeconfig once. New certificates change its manifest, so it starts anew.
    let issue = sha256(system.text(SERVING_CERTIFICATE)?);
    let patch = json!({"metadata": {"annotations": {"moorage/certificates": issue}}});
    for pod in ["kube-apiserver", "kube-controller-manager", "kube-scheduler"] {
        let path = format!("{}/{pod}-certificates+merge.json", paths::KUBEADM_PATCHES);
        system.write(&path, PUBLIC, patch.to_string())?;
    }
    phase(system, &["control-plane", if role == Role::ControlPlane { "all" } else { "apiserver" }])
}
