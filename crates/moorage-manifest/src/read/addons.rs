//! Which addons are on, and which they need beside them.

use super::{addon_settings, own_addons};
use crate::{
    Addons, CertManager, Cloud, DnsKind, DnsProvider, Iam, LoadBalancerController,
    NodeTerminationHandler, Written,
    field::{Field, choose},
    syntax,
};

pub(super) fn read(spec: &Field<'_>, cloud: Cloud, dns: DnsKind, iam: &Iam) -> Addons {
    let enabled = |block: &str| spec.get(block).get("enabled").flag(false);
    let karpenter = enabled("karpenter");
    let controller = spec.get("awsLoadBalancerController");
    let ebs = spec.get("cloudConfig.awsEBSCSIDriver");
    if !*ebs.get("enabled").flag(true) {
        let hint = "remove it, or write `managed: false` to install the driver yourself";
        ebs.get("enabled").error("cannot be false: Kubernetes has no other driver for EBS", hint);
    }
    let addons = Addons {
        node_termination_handler: match cloud {
            Cloud::Aws => termination_handler(&spec.get("nodeTerminationHandler"), *karpenter),
            Cloud::Gce => None,
        },
        load_balancer_controller: enabled("awsLoadBalancerController").then(|| {
            LoadBalancerController {
                place: controller.get("enabled").place.clone(),
                waf: controller.get("enableWAF").flag(false),
                waf_v2: controller.get("enableWAFv2").flag(false),
                shield: controller.get("enableShield").flag(false),
            }
        }),
        cert_manager: enabled("certManager").then(|| cert_manager(&spec.get("certManager"))),
        external_dns: dns_provider(&spec.get("externalDns"), dns),
        cluster_autoscaler: enabled("clusterAutoscaler"),
        karpenter,
        ebs_csi_driver: ebs.get("managed").flag(cloud == Cloud::Aws),
        pd_csi_driver: spec.get("cloudConfig.gcpPDCSIDriver.enabled").flag(cloud == Cloud::Gce),
        snapshot_controller: enabled("snapshotController"),
        pod_identity_webhook: enabled("podIdentityWebhook"),
        metrics_server: enabled("metricsServer"),
        settings: addon_settings::read(spec),
        own: own_addons::read(&spec.get("addons")),
    };
    check_needs(spec, cloud, &addons, iam);
    addons
}

fn cert_manager(block: &Field<'_>) -> CertManager {
    let (managed, zones) = (block.get("managed").flag(true), block.get("hostedZoneIDs"));
    let mut hosted_zone_ids = zones.parse_each(syntax::name);
    if !*managed && !hosted_zone_ids.is_empty() {
        zones.warn("has no effect: a cert-manager that you install gets no role from moorage");
        hosted_zone_ids.clear();
    }
    CertManager { place: block.get("enabled").place.clone(), managed, hosted_zone_ids }
}

fn termination_handler(block: &Field<'_>, has_karpenter: bool) -> Option<NodeTerminationHandler> {
    let enabled = block.get("enabled");
    if !*enabled.flag(!has_karpenter) {
        return None;
    }
    if has_karpenter {
        enabled.error("cannot be true beside Karpenter, which does that work", "turn one off");
    }
    let (tag, spot) = (block.get("managedASGTag"), block.get("enableSpotInterruptionDraining"));
    let monitoring = block.get("enableRebalanceMonitoring");
    let handler = NodeTerminationHandler {
        place: enabled.place.clone(),
        queue_mode: block.get("enableSQSTerminationDraining").flag(true),
        managed_asg_tag: tag
            .or(tag.parse(syntax::line), "aws-node-termination-handler/managed".into()),
        spot_interruption_draining: spot.flag(true),
        scheduled_event_draining: block.get("enableScheduledEventDraining").flag(true),
        rebalance_monitoring: monitoring.flag(false),
        rebalance_draining: block.get("enableRebalanceDraining").flag(false),
    };
    if *handler.queue_mode {
        let hint = "remove it, or set `enableSQSTerminationDraining` to false";
        if !*handler.spot_interruption_draining {
            spot.error("cannot be false while the handler reads a queue", hint);
        }
        if *handler.rebalance_monitoring && !*handler.rebalance_draining {
            monitoring
                .error("needs `enableRebalanceDraining` while the handler reads a queue", hint);
        }
    }
    Some(handler)
}

fn dns_provider(block: &Field<'_>, dns: DnsKind) -> Option<Written<DnsProvider>> {
    const PROVIDERS: [(&str, Option<DnsProvider>); 3] = [
        ("dns-controller", Some(DnsProvider::DnsController)),
        ("external-dns", Some(DnsProvider::ExternalDns)),
        ("none", None),
    ];
    let field = block.get("provider");
    let provider = field.parse(|text| choose(text, &PROVIDERS));
    let provider = field.or(provider, Some(DnsProvider::DnsController));
    if dns == DnsKind::None && *provider == Some(DnsProvider::ExternalDns) {
        field.error("cannot be `external-dns` in a cluster without DNS", "set `topology.dns.type`");
    }
    if *provider == Some(DnsProvider::DnsController) && !provider.is_default {
        field.warn("has no effect: moorage makes the cluster's own records, and no others");
    }
    let is_on = dns != DnsKind::None && !*block.get("disable").flag(false);
    if !is_on || *provider != Some(DnsProvider::ExternalDns) {
        let settings = ["priorityClassName", "watchIngress", "watchNamespace"];
        for setting in settings.map(|name| block.get(name)).iter().filter(|it| it.is_set()) {
            setting.warn("has no effect: the provider `external-dns` is not on");
        }
    }
    provider.filter(|_| is_on).map(|value| provider.with(value))
}

fn check_needs(spec: &Field<'_>, cloud: Cloud, addons: &Addons, iam: &Iam) {
    let needs_certificates = [
        ("awsLoadBalancerController", true),
        ("podIdentityWebhook", true),
        ("metricsServer", !*spec.get("metricsServer.insecure").flag(true)),
    ];
    for (block, needs) in needs_certificates {
        let enabled = spec.get(block).get("enabled");
        if needs && *enabled.flag(false) && addons.cert_manager.is_none() {
            enabled.error("needs cert-manager", "set `certManager.enabled` to true");
        }
    }
    if cloud == Cloud::Aws && !*iam.use_service_account_external_permissions {
        let hint = "set `iam.useServiceAccountExternalPermissions` to true";
        if *addons.karpenter {
            spec.get("karpenter.enabled").error("needs a role for its service account", hint);
        }
        if addons.cert_manager.as_ref().is_some_and(|addon| !addon.hosted_zone_ids.is_empty()) {
            spec.get("certManager.hostedZoneIDs")
                .error("needs a role for its service account", hint);
        }
    }
    spec.get("clusterAutoscaler.expander").one_of(match cloud {
        Cloud::Aws => &["least-waste", "random", "most-pods", "priority"],
        Cloud::Gce => &["least-waste", "random", "most-pods", "priority", "price"],
    });
}
