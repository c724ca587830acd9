//! The flags of kube-controller-manager and kube-scheduler.

use moorage_manifest::Cloud;

use super::{Site, pod::Pod};
use crate::settings::{Flags, flags};

pub(super) fn manager<'a>(site: &Site<'a>) -> Pod<'a> {
    let cluster = &site.manifests.cluster;
    let mut defaults = flags([
        ("attach-detach-reconcile-sync-period", "1m0s"),
        ("cloud-provider", "external"),
        // kubeadm would add the two that look after bootstrap tokens, of which there are none.
        ("controllers", "*"),
    ]);
    // Alias ranges are the cloud's to hand out.
    let is_the_clouds = *cluster.cloud == Cloud::Gce && cluster.networking.uses_alias_ranges();
    if let Some(pods) = cluster.network.pod_cidr.as_ref().filter(|_| !is_the_clouds) {
        defaults.extend(flags([
            ("allocate-node-cidrs", "true"),
            ("cluster-cidr", &pods.to_string()),
            ("configure-cloud-routes", "false"),
            ("node-cidr-mask-size", &cluster.network.node_cidr_mask_size.to_string()),
            ("service-cluster-ip-range", &cluster.network.service_cidr.to_string()),
        ]));
    }
    let names = ("kube-controller-manager", "controllerManager");
    Pod::new(names, &cluster.components.controller_manager, defaults, site.minor())
}

pub(super) fn scheduler<'a>(site: &Site<'a>) -> Pod<'a> {
    let written = &site.manifests.cluster.components.scheduler;
    Pod::new(("kube-scheduler", "scheduler"), written, Flags::new(), site.minor())
}
