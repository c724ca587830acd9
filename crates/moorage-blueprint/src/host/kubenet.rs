//! The pod networks that need no addon: the cloud routes each node's range to it, and the stock
//! plugins hand that range out.

use moorage_manifest::{Manifests, Networking};

use crate::{File, Hook};

pub(super) const TEMPLATE: &str = "/etc/containerd/cni.template";

/// containerd fills the range in once the node has one.
const PLUGINS: &str = r#"{
  "cniVersion": "0.4.0",
  "name": "pods",
  "plugins": [
    {
      "type": "ptp",
      "mtu": MTU,
      "ipam": {
        "type": "host-local",
        "ranges": [[{"subnet": "{{.PodCIDR}}"}]],
        "routes": [{"dst": "0.0.0.0/0"}]
      }
    },
    {"type": "portmap", "capabilities": {"portMappings": true}}
  ]
}
"#;

pub(super) fn is_used(manifests: &Manifests) -> bool {
    matches!(*manifests.cluster.networking, Networking::Kubenet | Networking::Gce)
}

pub(super) fn template() -> File {
    // The smallest of either cloud's networks: GCE's default.
    File::new(TEMPLATE, 0o644, PLUGINS.replace("MTU", "1460"))
}

/// Pods reach what is outside the cluster from their node's address, which the cloud's NAT knows.
pub(super) fn masquerade(manifests: &Manifests) -> Option<Hook> {
    let network = &manifests.cluster.network;
    let pods = **network.pod_cidr.as_ref()?;
    let inside = Some(*network.non_masquerade_cidr).filter(|it| it.contains(&pods)).unwrap_or(pods);
    let rule =
        format!("POSTROUTING -s {pods} ! -d {inside} -m addrtype ! --dst-type LOCAL -j MASQUERADE");
    let unit = format!(
        "[Unit]\nDescription=Masquerade pods' traffic that leaves the cluster\n\
         Before=kubelet.service\n\n\
         [Service]\nType=oneshot\nRemainAfterExit=yes\n\
         ExecStart=/bin/sh -c 'iptables -w -t nat -C {rule} || iptables -w -t nat -A {rule}'\n\n\
         [Install]\nWantedBy=multi-user.target\n"
    );
    Some(Hook { name: "pod-masquerade.service".into(), unit: Some(unit) })
}
