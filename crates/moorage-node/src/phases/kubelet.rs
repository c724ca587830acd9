//! The kubelet: its settings, its certificates and its unit.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use moorage_blueprint::{Blueprint, paths};
use moorage_join::{Cluster, Credentials};
use moorage_pki::Authority;
use serde_json::json;

use super::Node;
use crate::{
    Result,
    failure::Cannot,
    leaves::{self, Pair},
    log,
    system::{PUBLIC, SECRET, System},
    systemd::{self, Service},
};

const UNIT: &str = "kubelet.service";
/// The kubelet rotates its client certificate by moving this link, and refuses a plain file.
pub(crate) const CURRENT_CLIENT: &str = "/var/lib/kubelet/pki/kubelet-client-current.pem";
const FIRST_CLIENT: &str = "/var/lib/kubelet/pki/kubelet-client-joined.pem";
const SERVING: Pair =
    Pair { certificate: paths::KUBELET_SERVING_CERTIFICATE, key: paths::KUBELET_SERVING_KEY };
/// With systemd-resolved, `/etc/resolv.conf` names a loopback address that pods cannot reach.
const UPSTREAM_RESOLVERS: &str = "/run/systemd/resolve/resolv.conf";

pub(super) fn write(node: &Node) -> Result<()> {
    let (system, blueprint, identity) = (node.system, &node.blueprint, node.identity());
    let mut kubelet = blueprint.kubelet.clone();
    if kubelet.configuration.get("resolvConf").is_none() && system.has(UPSTREAM_RESOLVERS) {
        kubelet.configuration["resolvConf"] = UPSTREAM_RESOLVERS.into();
    }
    system.write(paths::KUBELET_CONFIGURATION, SECRET, kubelet.configuration_file(&identity))?;
    system.write(paths::AUTHORITY, PUBLIC, &blueprint.authority)?;
    system.write(paths::KUBELET_KUBECONFIG, SECRET, kubeconfig(blueprint))?;
    system.make_folder(paths::STATIC_PODS)?;

    let program = format!("{}/kubelet", paths::PROGRAMS);
    Service {
        name: UNIT,
        description: "The kubelet",
        // A hook may ask for it early. It would then make a serving certificate of its own.
        ordering: &format!(
            "Wants=containerd.service\nAfter=containerd.service\nConditionPathExists={}\n",
            SERVING.certificate
        ),
        command: [program].into_iter().chain(kubelet.arguments(&identity)).collect(),
        settings: "Restart=always\nRestartSec=2\nKillMode=process\n",
    }
    .write(system)
}

fn kubeconfig(blueprint: &Blueprint) -> String {
    let server = json!({"server": blueprint.api.url(), "certificate-authority": paths::AUTHORITY});
    let user = json!({"client-certificate": CURRENT_CLIENT, "client-key": CURRENT_CLIENT});
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "cluster", "cluster": server}],
        "users": [{"name": "kubelet", "user": user}],
        "contexts": [{"name": "kubelet", "context": {"cluster": "cluster", "user": "kubelet"}}],
        "current-context": "kubelet",
    });
    format!("{kubeconfig:#}\n")
}

/// From `authority` if this machine holds it, and else from the join service.
pub(super) async fn obtain_certificates(
    node: &Node<'_>,
    authority: Option<&Authority>,
) -> Result<()> {
    if has_certificates(node.system)? {
        return Ok(());
    }
    let credentials = match authority {
        Some(authority) => Credentials::issue(authority, &node.machine)
            .cannot("issue the kubelet's certificates")?,
        None => {
            log("joining the cluster");
            let cluster = cluster(&node.blueprint);
            moorage_join::join(&node.machine, &cluster).await.cannot("join the cluster")?
        }
    };
    write_certificates(node.system, &credentials)
}

/// The client certificate is the kubelet's to renew, unless it has let that one run out.
pub(crate) fn has_certificates(system: &System) -> Result<bool> {
    let has_lapsed = leaves::ends_within(&system.text(CURRENT_CLIENT)?, Duration::from_mins(5));
    Ok(!has_lapsed && !leaves::is_due(system, SERVING.certificate)?)
}

fn write_certificates(system: &System, credentials: &Credentials) -> Result<()> {
    let Credentials { client, serving } = credentials;
    system.write(FIRST_CLIENT, SECRET, format!("{}{}", client.certificate, client.key.pem()))?;
    system.link(CURRENT_CLIENT, FIRST_CLIENT.rsplit('/').next().unwrap_or(FIRST_CLIENT))?;
    SERVING.write(system, serving)
}

fn cluster(blueprint: &Blueprint) -> Cluster {
    let port = blueprint.join.port;
    let with_port = |host: &String| match host.parse::<IpAddr>() {
        Ok(address) => SocketAddr::new(address, port).to_string(),
        Err(_) => format!("{host}:{port}"),
    };
    Cluster {
        uid: blueprint.cluster.uid.clone(),
        authority: blueprint.authority.clone(),
        addresses: blueprint.join.hosts.iter().map(with_port).collect(),
    }
}

pub(super) fn start(system: &System) -> Result<()> {
    let inputs = [paths::KUBELET_CONFIGURATION, paths::KUBELET_KUBECONFIG, SERVING.certificate];
    systemd::keep_running(system, UNIT, &inputs)
}
