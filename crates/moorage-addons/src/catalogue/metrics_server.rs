//! Serves the usage of nodes and pods, for `kubectl top` and for autoscalers.

use serde_json::json;

use super::{
    Entry, Layer, cert_manager,
    site::{Site, chart},
};
use crate::Addon;

const NAME: &str = "metrics-server";
const VERSION: &str = "3.13.1";

pub(super) const ENTRY: Entry = Entry { name: NAME, layer: Layer::Service, addon, dependents: &[] };

fn addon(site: &Site) -> Option<Addon> {
    let is_on = &site.cluster.addons.metrics_server;
    let place = is_on.then_some(&is_on.place)?;
    let checks_certificates = site.settings.flag("metricsServer.insecure") == Some(false);
    let values = match checks_certificates {
        true => json!({
            "apiService": {"insecureSkipTLSVerify": false},
            "tls": {"type": "cert-manager", "clusterDomain": site.dns_domain()},
        }),
        false => json!({"args": ["--kubelet-insecure-tls"]}),
    };
    let values = site
        .values("metricsServer", values)
        .set("replicas", 2)
        .set("podDisruptionBudget", json!({"enabled": true, "maxUnavailable": 1}))
        .image("image", "image");
    let origin = chart("https://kubernetes-sigs.github.io/metrics-server", NAME);
    let addon = site.addon(NAME, place, VERSION, origin).values(values);
    Some(addon.needs(checks_certificates.then_some(cert_manager::NAME)))
}
