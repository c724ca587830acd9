//! Which addons a cluster wants, and what each is made from. One file an addon.

mod amazon_vpc_cni;
mod aws_cloud_controller_manager;
mod aws_ebs_csi_driver;
mod aws_load_balancer_controller;
mod calico;
mod cert_manager;
mod cilium;
mod cluster_autoscaler;
mod coredns;
mod external_dns;
mod flannel;
mod gcp_cloud_controller_manager;
mod gcp_pd_csi_driver;
mod karpenter;
mod metrics_server;
mod node_termination_handler;
mod pod_identity_webhook;
mod snapshot_controller;

mod cloud_controller;
mod identity;
mod own;
mod probe;
mod site;
#[cfg(test)]
mod tests;
mod values;

use moorage_core::Problem;
use moorage_manifest::Manifests;

use self::site::Site;
pub use self::{
    probe::Probe,
    site::{Context, ScalingGroup},
};
use crate::Addon;

pub struct Wanted {
    /// Each after those that it needs.
    pub addons: Vec<Addon>,
    pub warnings: Vec<Problem>,
}

struct Entry {
    name: &'static str,
    layer: Layer,
    /// `None` if it is off.
    addon: fn(&Site) -> Option<Addon>,
    dependents: &'static [Probe],
}

/// No pod of a layer can be ready until the layer below works.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Layer {
    CloudController,
    PodNetwork,
    Dns,
    Service,
}

/// Each after those that it may need.
const ENTRIES: [Entry; 18] = [
    aws_cloud_controller_manager::ENTRY,
    gcp_cloud_controller_manager::ENTRY,
    amazon_vpc_cni::ENTRY,
    calico::ENTRY,
    cilium::ENTRY,
    flannel::ENTRY,
    coredns::ENTRY,
    cert_manager::ENTRY,
    aws_ebs_csi_driver::ENTRY,
    aws_load_balancer_controller::ENTRY,
    cluster_autoscaler::ENTRY,
    external_dns::ENTRY,
    gcp_pd_csi_driver::ENTRY,
    karpenter::ENTRY,
    metrics_server::ENTRY,
    node_termination_handler::ENTRY,
    pod_identity_webhook::ENTRY,
    snapshot_controller::ENTRY,
];

pub fn wanted(manifests: &Manifests, context: &Context) -> Wanted {
    let site = Site::new(manifests, context);
    let mut layered: Vec<(Layer, Addon)> = Vec::new();
    for entry in &ENTRIES {
        let Some(mut addon) = (entry.addon)(&site) else { continue };
        let below = layered.iter().rfind(|(layer, _)| *layer < entry.layer);
        addon.needs.extend(below.map(|(_, below)| below.recipe.name.clone()));
        layered.push((entry.layer, addon));
    }
    let mut addons: Vec<_> = layered.into_iter().map(|(_, addon)| addon).collect();
    addons.extend(site.cluster.addons.own.iter().map(|addon| own::addon(&site, addon)));
    for addon in &mut addons {
        addon.needs.retain(|name| !site.is_left_to_the_user(name));
    }
    addons.extend(own::additional_objects(&site, &addons));
    Wanted { addons, warnings: site.into_warnings() }
}

/// What to look for before `addon` is removed. It asks nothing of the manifests, which may no
/// longer mention the addon.
pub fn dependents(addon: &str) -> &'static [Probe] {
    ENTRIES.iter().find(|entry| entry.name == addon).map_or(&[], |entry| entry.dependents)
}

pub fn is_pod_network(addon: &str) -> bool {
    ENTRIES.iter().any(|entry| entry.name == addon && entry.layer == Layer::PodNetwork)
}
