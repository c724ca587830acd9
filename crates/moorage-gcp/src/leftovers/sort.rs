//! The collections that are listed, and what is read of each.

use moorage_core::{KindName, ResourceId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Address,
    Backend,
    Certificate,
    Check,
    Cluster,
    Disk,
    EndpointGroup,
    Firewall,
    ForwardingRule,
    HttpCheck,
    HttpProxy,
    HttpsProxy,
    Instance,
    InstanceGroup,
    Manager,
    Network,
    Route,
    Router,
    Subnetwork,
    TargetPool,
    Template,
    UrlMap,
}

/// Paths are in the syntax of a `fields` mask.
pub(super) struct Facts {
    pub collection: &'static str,
    kind: &'static str,
    /// Where it names what it keeps from being deleted.
    pub links: &'static [&'static str],
    /// What else is read, besides its name, id and description.
    pub details: &'static [&'static str],
}

impl Sort {
    pub const COMPUTE: [Self; 19] = [
        Self::Address,
        Self::Backend,
        Self::Certificate,
        Self::Check,
        Self::Disk,
        Self::EndpointGroup,
        Self::Firewall,
        Self::ForwardingRule,
        Self::HttpCheck,
        Self::HttpProxy,
        Self::HttpsProxy,
        Self::Instance,
        Self::InstanceGroup,
        Self::Network,
        Self::Route,
        Self::Router,
        Self::Subnetwork,
        Self::TargetPool,
        Self::UrlMap,
    ];

    pub fn facts(self) -> Facts {
        let facts = |collection, kind, links, details| Facts { collection, kind, links, details };
        let networks = &["network", "subnetwork"];
        match self {
            Self::Address => facts("addresses", "address", networks, &["address", "users"]),
            Self::Backend => facts(
                "backendServices",
                "backend_service",
                &["healthChecks", "backends/group", "network"],
                &[],
            ),
            Self::Certificate => facts("sslCertificates", "ssl_certificate", &[], &[]),
            Self::Check => facts("healthChecks", "health_check", &[], &[]),
            Self::Cluster => facts(
                "clusters",
                "cluster",
                &[
                    "networkConfig/network",
                    "networkConfig/subnetwork",
                    "ipAllocationPolicy/additionalIpRangesConfigs/subnetwork",
                ],
                &["location", "nodePools/instanceGroupUrls"],
            ),
            Self::Disk => facts("disks", "disk", &[], &["labels", "users"]),
            Self::EndpointGroup => {
                facts("networkEndpointGroups", "network_endpoint_group", networks, &[])
            }
            Self::Firewall => facts("firewalls", "firewall", &["network"], &["targetTags"]),
            Self::ForwardingRule => facts(
                "forwardingRules",
                "forwarding_rule",
                &["target", "backendService", "network", "subnetwork", "IPAddress"],
                &["labels"],
            ),
            Self::HttpCheck => facts("httpHealthChecks", "http_health_check", &[], &[]),
            Self::HttpProxy => facts("targetHttpProxies", "target_http_proxy", &["urlMap"], &[]),
            Self::HttpsProxy => facts(
                "targetHttpsProxies",
                "target_https_proxy",
                &["urlMap", "sslCertificates"],
                &[],
            ),
            Self::Instance => facts(
                "instances",
                "instance",
                &["networkInterfaces/network", "networkInterfaces/subnetwork", "disks/source"],
                &["labels", "metadata/items", "tags/items", "disks/autoDelete"],
            ),
            Self::InstanceGroup => facts("instanceGroups", "instance_group", networks, &[]),
            Self::Manager => facts(
                "instanceGroupManagers",
                "instance_group_manager",
                &["instanceTemplate", "versions/instanceTemplate"],
                &["targetSize"],
            ),
            Self::Network => facts("networks", "network", &[], &["autoCreateSubnetworks"]),
            Self::Route => facts(
                "routes",
                "route",
                &["network"],
                &[
                    "nextHopGateway",
                    "nextHopHub",
                    "nextHopInstance",
                    "nextHopNetwork",
                    "nextHopPeering",
                ],
            ),
            Self::Router => facts("routers", "router", &["network"], &["nats"]),
            Self::Subnetwork => facts("subnetworks", "subnetwork", &["network"], &[]),
            Self::TargetPool => {
                facts("targetPools", "target_pool", &["healthChecks", "backupPool"], &["instances"])
            }
            Self::Template => facts(
                "instanceTemplates",
                "instance_template",
                &[],
                &["properties(labels,metadata/items,tags/items)"],
            ),
            Self::UrlMap => facts(
                "urlMaps",
                "url_map",
                &["defaultService", "defaultRouteAction", "pathMatchers"],
                &[],
            ),
        }
    }

    /// Whether the collection is listed in `global` alone, and not by an aggregated list.
    pub fn is_global(self) -> bool {
        matches!(
            self,
            Self::Firewall | Self::HttpCheck | Self::Network | Self::Route | Self::Template
        )
    }

    pub fn kind(self, id: &ResourceId) -> KindName {
        let prefix = match self {
            Self::Cluster => "gcp.container.",
            Self::Address if id.as_str().contains("/global/") => "gcp.compute.global_",
            _ => "gcp.compute.",
        };
        KindName::new(format!("{prefix}{}", self.facts().kind))
    }

    /// The mask for one member.
    pub fn mask(self, more: &[&str]) -> String {
        let Facts { links, details, .. } = self.facts();
        [&["name", "id", "description"], links, details, more].concat().join(",")
    }
}
