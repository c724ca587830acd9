//! The Flannel pod network.

use moorage_manifest::Networking;
use serde_json::json;

use super::{
    Entry, Layer, probe,
    site::{Site, chart},
};
use crate::Addon;

const NAME: &str = "flannel";
const VERSION: &str = "v0.28.9";

pub(super) const ENTRY: Entry =
    Entry { name: NAME, layer: Layer::PodNetwork, addon, dependents: &[probe::PODS] };

fn addon(site: &Site) -> Option<Addon> {
    let networking = Some(&site.cluster.networking).filter(|it| ***it == Networking::Flannel)?;
    let flags = site
        .values("networking.flannel", json!({"ip-masq": true, "kube-subnet-mgr": true}))
        .pass(&[("iptablesResyncSeconds", "iptables-resync")]);
    let values = site
        .values("networking.flannel", json!({"flannel": {"args": flags.into_flags()}}))
        .set("podCidr", site.cluster.network.pod_cidr.as_ref().map(ToString::to_string))
        .pass(&[("backend", "flannel.backend")]);
    let origin = chart("https://flannel-io.github.io/flannel", NAME);
    Some(site.addon(NAME, &networking.place, VERSION, origin).values(values))
}
