//! Publishes the names of Services and Ingresses, in the cluster's zone alone.

use moorage_core::{Json, Problem};
use moorage_manifest::{Cloud, DnsProvider};
use serde_json::json;

use super::{
    Entry, Layer, Probe,
    identity::Identity,
    probe::annotation,
    site::{Site, chart},
    values::{environment, pod_patch},
};
use crate::Addon;

const NAME: &str = "external-dns";
const VERSION: &str = "1.21.1";

pub(super) const ENTRY: Entry = Entry {
    name: NAME,
    layer: Layer::Service,
    addon,
    dependents: &[
        Probe { group: "", kind: "Service", depends: asks_for_a_name },
        Probe { group: "networking.k8s.io", kind: "Ingress", depends: asks_for_a_name },
    ],
};

fn addon(site: &Site) -> Option<Addon> {
    let cluster = site.cluster;
    let provider = cluster.addons.external_dns.as_ref();
    let place = &provider.filter(|it| ***it == DnsProvider::ExternalDns)?.place;
    let Some(zone) = &site.context.zone else {
        let message = "external-dns is left out: the cluster has no zone to publish in";
        site.warn(
            Problem::new(message).hint("create one for its name, or set `dnsZone`").at(place),
        );
        return None;
    };
    let (identity, provider) = match *cluster.cloud {
        Cloud::Aws => (Identity::of(site, NAME).with_region(site), "aws"),
        Cloud::Gce => (Identity::of(site, NAME), "google"),
    };
    let flags = site
        .values("externalDns", json!({"zone-id-filter": zone}))
        .set("google-project", cluster.project.as_ref().map(|project| project.as_str()))
        .pass(&[("watchNamespace", "namespace")]);
    let watches_ingresses = flags.flag("watchIngress") != Some(false);
    let values = json!({
        "env": environment(&identity.variables),
        "extraArgs": flags.into_flags(),
        "extraVolumeMounts": identity.mounts,
        "extraVolumes": identity.volumes,
        "nodeSelector": identity.node_selector,
        // It deletes only the records that it has marked with its owner's id.
        "policy": "sync",
        "priorityClassName": "system-cluster-critical",
        "provider": {"name": provider},
        "serviceAccount": {"name": NAME},
        "sources": if watches_ingresses { json!(["service", "ingress"]) } else { json!(["service"]) },
        "tolerations": identity.tolerations,
        "txtOwnerId": site.context.cluster_uid,
    });
    let values =
        site.values("externalDns", values).pass(&[("priorityClassName", "priorityClassName")]);
    let on_host = pod_patch("Deployment", NAME, json!({"hostNetwork": true}));
    let origin = chart("https://kubernetes-sigs.github.io/external-dns", NAME);
    let addon = site.addon(NAME, place, VERSION, origin).values(values);
    Some(addon.patches(identity.host_network.then_some(on_host)))
}

fn asks_for_a_name(object: &Json) -> bool {
    annotation(object, "external-dns.alpha.kubernetes.io/hostname").is_some()
}
