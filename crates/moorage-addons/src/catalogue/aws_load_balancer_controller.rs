//! Makes application and network load balancers for Ingresses, Gateways and Services.

use moorage_core::Json;
use serde_json::json;

use super::{
    Entry, Layer, Probe, cert_manager,
    identity::{Identity, old_pod_goes_first},
    probe::{annotation, has_finalizer, has_ingress_class},
    site::{Site, chart},
};
use crate::Addon;

const NAME: &str = "aws-load-balancer-controller";
const VERSION: &str = "3.5.0";

pub(super) const ENTRY: Entry = Entry {
    name: NAME,
    layer: Layer::Service,
    addon,
    dependents: &[
        Probe { group: "networking.k8s.io", kind: "Ingress", depends: serves_ingress },
        Probe { group: "", kind: "Service", depends: serves },
        Probe::all("elbv2.k8s.aws", "TargetGroupBinding"),
        Probe {
            group: "gateway.networking.k8s.io",
            kind: "Gateway",
            depends: |gateway| has_finalizer(gateway, "gateway.k8s.aws/"),
        },
    ],
};

fn addon(site: &Site) -> Option<Addon> {
    let cluster = site.cluster;
    let settings = cluster.addons.load_balancer_controller.as_ref()?;
    let identity = Identity::of(site, NAME);
    let values = json!({
        "cluster": {"dnsDomain": site.dns_domain()},
        "clusterName": *cluster.name,
        "defaultTags": site.context.tags,
        "defaultTargetType": if cluster.is_ipv6_only() { "ip" } else { "instance" },
        "enableCertManager": true,
        // It would take every new Service from the cloud controller, and refuse them when it is down.
        "enableServiceMutatorWebhook": false,
        "enableShield": *settings.shield,
        "enableWaf": *settings.waf,
        "enableWafv2": *settings.waf_v2,
        "env": identity.variables,
        "extraVolumeMounts": identity.mounts,
        "extraVolumes": identity.volumes,
        "hostNetwork": identity.host_network,
        // It would be empty.
        "ingressClassParams": {"create": false},
        "nodeSelector": identity.node_selector,
        "region": *cluster.region,
        "replicaCount": identity.replicas,
        "serviceAccount": {"name": NAME},
        "tolerations": identity.tolerations,
        "updateStrategy": old_pod_goes_first(),
        "vpcId": site.context.network,
    });
    let values = site.values("awsLoadBalancerController", values);
    let values = values.pass(&[("version", "image.tag")]).resources("resources");
    let origin = chart("https://aws.github.io/eks-charts", NAME);
    let addon = site.addon(NAME, &settings.place, VERSION, origin);
    Some(addon.values(values).needs([cert_manager::NAME]))
}

fn serves_ingress(ingress: &Json) -> bool {
    has_ingress_class(ingress, "alb")
        || has_finalizer(ingress, "ingress.k8s.aws/")
        || has_finalizer(ingress, "group.ingress.k8s.aws/")
}

pub(super) fn serves(service: &Json) -> bool {
    let kind = annotation(service, "service.beta.kubernetes.io/aws-load-balancer-type");
    service["spec"]["loadBalancerClass"] == "service.k8s.aws/nlb"
        || matches!(kind, Some("external" | "nlb-ip"))
        || has_finalizer(service, "service.k8s.aws/")
}
