//! Issues certificates, those of other addons' webhooks among them.

use serde_json::json;

use super::{
    Entry, Layer, Probe,
    identity::{Identity, control_plane_tolerations},
    site::{NAMESPACE, Site, chart},
    values::{entries, environment, spelt},
};
use crate::Addon;

pub(super) const NAME: &str = "cert-manager";
const VERSIONS: [(u32, &str); 2] = [(32, "v1.20.3"), (36, "v1.21.1")];
const GROUP: &str = "cert-manager.io";

pub(super) const ENTRY: Entry = Entry {
    name: NAME,
    layer: Layer::Service,
    addon,
    dependents: &[
        Probe::all(GROUP, "Certificate"),
        Probe::all(GROUP, "ClusterIssuer"),
        Probe::all(GROUP, "Issuer"),
    ],
};

fn addon(site: &Site) -> Option<Addon> {
    let settings = site.cluster.addons.cert_manager.as_ref().filter(|it| *it.managed)?;
    // Without a role of its own it calls no cloud, and so may run anywhere.
    let Identity { variables, volumes, mounts, .. } = Identity::of(site, NAME);
    let tolerations = control_plane_tolerations();
    let values = json!({
        "cainjector": {"tolerations": tolerations},
        "crds": {"enabled": true},
        // So that a certificate's Secret goes with it.
        "enableCertificateOwnerRef": true,
        "extraEnv": environment(&variables),
        "global": {
            "leaderElection": {"namespace": NAMESPACE},
            "priorityClassName": "system-cluster-critical",
        },
        // Its Job only waits for the webhook to answer, as each apply through it does.
        "startupapicheck": {"enabled": false},
        "tolerations": tolerations,
        "volumeMounts": mounts,
        "volumes": volumes,
        "webhook": {"tolerations": tolerations},
    });
    let values = site.values("certManager", values);
    let gates = values.get("featureGates").map(|gates| {
        entries(gates).map(|(gate, is_on)| format!("{gate}={is_on}")).collect::<Vec<_>>().join(",")
    });
    let issuer = values.text("defaultIssuer").map(|name| {
        json!({"defaultIssuerName": name, "defaultIssuerKind": "ClusterIssuer", "defaultIssuerGroup": GROUP})
    });
    let name_servers = values.get("nameservers").map(spelt);
    let values = values
        .set("featureGates", gates)
        .set("ingressShim", issuer)
        .set("dns01RecursiveNameservers", name_servers)
        .image("image", "image");
    let origin = chart("https://charts.jetstack.io", NAME);
    Some(site.addon(NAME, &settings.place, site.pinned(&VERSIONS), origin).values(values))
}
