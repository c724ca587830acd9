//! What a new member of the control plane does through the API, once that answers.

use moorage_blueprint::{Blueprint, Role, Version};
use serde_json::{Value, json};

use super::{kube_proxy, kubeadm};
use crate::{
    Result,
    failure::Cannot,
    log,
    system::{KEPT, PUBLIC, System, wait_for},
};

/// It is done once in a machine's life: an old machine that reboots must not undo an upgrade.
pub(super) async fn configure(system: &System, blueprint: &Blueprint, node: &str) -> Result<()> {
    let receipt = format!("{KEPT}/configured");
    let Some(control_plane) = blueprint.control_plane.as_ref().filter(|_| !system.has(&receipt))
    else {
        return Ok(());
    };
    // From 1.29 on, `admin.conf` has no rights until they are granted below.
    let user = if blueprint.kubernetes_version.minor >= 29 { "super-admin" } else { "admin" };
    let kubeconfig = format!("--kubeconfig=/etc/kubernetes/{user}.conf");
    let kubectl = |arguments: &[&str]| {
        let options = [&kubeconfig, "--request-timeout=30s", "--cache-dir=/run/moorage/kubectl"];
        system.run("kubectl", &[&options, arguments].concat())
    };
    wait_for("the API server", || kubectl(&["get", "--raw=/readyz"])).await?;

    if blueprint.role == Role::ControlPlane {
        let file = "/etc/kubernetes/bindings.json";
        system.write(file, PUBLIC, bindings().to_string())?;
        let apply = ["apply", "--server-side", "--force-conflicts", "--field-manager=moorage"];
        kubectl(&[&apply[..], &["--validate=false", "--filename", file]].concat())?;
    }

    let path = format!("--raw=/api/v1/nodes/{node}");
    wait_for("this machine's Node", || kubectl(&["get", &path])).await?;

    if blueprint.role == Role::ControlPlane {
        let members =
            ["get", "nodes", "--selector=node-role.kubernetes.io/control-plane", "-ojson"];
        let members = serde_json::from_str(&kubectl(&members)?).cannot("read the list of nodes")?;
        if are_others_at(&members, &blueprint.group, &blueprint.kubernetes_version) {
            kubeadm::phase(system, &["upload-config", "all"])?;
            kube_proxy::settle(system, &control_plane.kubeadm, kubectl)?;
        } else {
            log("kube-proxy is left to the last member that is upgraded");
        }
    }
    system.write(&receipt, PUBLIC, "")
}

/// kube-proxy may not be newer than any API server. A node that is silent is of a machine that
/// was replaced. So may be one of our own group, which no controller has yet seen fall silent.
fn are_others_at(members: &Value, group: &str, version: &Version) -> bool {
    let is_silent = |status: &Value| {
        let mut conditions = status["conditions"].as_array().into_iter().flatten();
        conditions.any(|it| it["type"] == "Ready" && it["status"] == "Unknown")
    };
    (members["items"].as_array().into_iter().flatten())
        .filter(|node| node["metadata"]["labels"]["kops.k8s.io/instancegroup"] != group)
        .map(|node| &node["status"])
        .filter(|status| !is_silent(status))
        .filter_map(|status| status["nodeInfo"]["kubeletVersion"].as_str()?.parse::<Version>().ok())
        .all(|found| found.minor == version.minor)
}

/// kubeadm would grant some of these along with bootstrap tokens, which this cluster has none of.
fn bindings() -> Value {
    const GROUP: &str = "rbac.authorization.k8s.io";
    let bind = |name: &str, role: &str, kind: &str, subject: &str| {
        json!({
            "apiVersion": format!("{GROUP}/v1"),
            "kind": "ClusterRoleBinding",
            "metadata": {"name": name},
            "roleRef": {"apiGroup": GROUP, "kind": "ClusterRole", "name": role},
            "subjects": [{"apiGroup": GROUP, "kind": kind, "name": subject}],
        })
    };
    let own_renewal = "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient";
    let (kubelet_api, api_server) = ("system:kubelet-api-admin", "kube-apiserver-kubelet-client");
    let items = [
        bind("kubeadm:cluster-admins", "cluster-admin", "Group", "kubeadm:cluster-admins"),
        bind("moorage:kubelet-api", kubelet_api, "User", api_server),
        bind("moorage:node-certificate-rotation", own_renewal, "Group", "system:nodes"),
    ];
    json!({"apiVersion": "v1", "kind": "List", "items": items})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kube_proxy_waits_for_each_member_that_still_runs_another_version() {
        let goes_ahead = |group: &str, version: &str, ready: &str| {
            let conditions = [json!({"type": "Ready", "status": ready})];
            let node = json!({
                "metadata": {"labels": {"kops.k8s.io/instancegroup": group}},
                "status": {"nodeInfo": {"kubeletVersion": version}, "conditions": conditions},
            });
            are_others_at(&json!({"items": [node]}), "ours", &"1.34.3".parse().unwrap())
        };
        assert!(goes_ahead("other", "v1.34.0", "True"));
        assert!(goes_ahead("other", "v1.33.5", "Unknown"));
        assert!(goes_ahead("ours", "v1.33.5", "True"));
        assert!(!goes_ahead("other", "v1.33.5", "False"));
        assert!(!goes_ahead("other", "v1.35.0", "True"));
    }
}
