//! What kOps calls each addon of our catalogue.

/// One addon, as kOps installs it.
#[derive(Debug)]
pub struct KopsAddon {
    pub name: &'static str,
    /// The value of the label `addon.kops.k8s.io/name`.
    pub kops_name: &'static str,
    /// The block under `spec` whose `enabled` switches it, if one does.
    pub block: Option<&'static str>,
    /// The account in `kube-system` as which it calls AWS, if it does.
    pub service_account: Option<&'static str>,
}

const fn addon(name: &'static str, kops_name: &'static str) -> KopsAddon {
    KopsAddon { name, kops_name, block: None, service_account: None }
}

impl KopsAddon {
    const fn under(self, block: &'static str) -> Self {
        Self { block: Some(block), ..self }
    }

    const fn calling_as(self, account: &'static str) -> Self {
        Self { service_account: Some(account), ..self }
    }
}

pub static ADDONS: [KopsAddon; 18] = [
    addon("amazon-vpc-cni", "networking.amazon-vpc-routed-eni"),
    addon("aws-cloud-controller-manager", "aws-cloud-controller.addons.k8s.io")
        .calling_as("aws-cloud-controller-manager"),
    addon("aws-ebs-csi-driver", "aws-ebs-csi-driver.addons.k8s.io")
        .calling_as("ebs-csi-controller-sa"),
    addon("aws-load-balancer-controller", "aws-load-balancer-controller.addons.k8s.io")
        .under("awsLoadBalancerController")
        .calling_as("aws-load-balancer-controller"),
    addon("calico", "networking.projectcalico.org"),
    addon("cert-manager", "certmanager.io").under("certManager").calling_as("cert-manager"),
    addon("cilium", "networking.cilium.io"),
    addon("cluster-autoscaler", "cluster-autoscaler.addons.k8s.io")
        .under("clusterAutoscaler")
        .calling_as("cluster-autoscaler"),
    addon("coredns", "coredns.addons.k8s.io"),
    addon("external-dns", "external-dns.addons.k8s.io").calling_as("external-dns"),
    addon("flannel", "networking.flannel"),
    addon("gcp-cloud-controller-manager", "gcp-cloud-controller.addons.k8s.io"),
    addon("gcp-pd-csi-driver", "gcp-pd-csi-driver.addons.k8s.io")
        .under("cloudConfig.gcpPDCSIDriver"),
    addon("karpenter", "karpenter.sh").under("karpenter").calling_as("karpenter"),
    addon("metrics-server", "metrics-server.addons.k8s.io").under("metricsServer"),
    addon("node-termination-handler", "node-termination-handler.aws")
        .under("nodeTerminationHandler")
        .calling_as("aws-node-termination-handler"),
    addon("pod-identity-webhook", "eks-pod-identity-webhook.addons.k8s.io")
        .under("podIdentityWebhook"),
    addon("snapshot-controller", "snapshot-controller.addons.k8s.io").under("snapshotController"),
];

impl KopsAddon {
    /// Whether `manifests` ask for it.
    pub fn is_on(&self, manifests: &moorage_manifest::Manifests) -> bool {
        let wanted = moorage_addons::wanted(manifests, &moorage_addons::Context::outline());
        wanted.addons.iter().any(|addon| addon.recipe.name == self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_addon_of_the_catalogue_has_its_name_in_kops() {
        let mut ours = moorage_manifest::CATALOGUE.to_vec();
        ours.retain(|name| *name != "additional-objects");
        ours.sort_unstable();
        assert_eq!(ADDONS.iter().map(|addon| addon.name).collect::<Vec<_>>(), ours);
    }
}
