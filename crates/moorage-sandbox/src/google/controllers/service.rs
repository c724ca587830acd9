//! The load balancer of a Service.

use std::net::IpAddr;

use serde_json::{Value, json};

use super::{Part, Site, annotation, key, names};
use crate::document::Document;
use crate::google::cloud::Cloud;
use crate::google::compute::{address, link};
use crate::google::id;

pub const KIND: &str = "service";
pub const TYPE_ANNOTATION: &str = "networking.gke.io/load-balancer-type";
const HEALTH_CHECKERS: [&str; 4] =
    ["130.211.0.0/22", "209.85.152.0/22", "209.85.204.0/22", "35.191.0.0/16"];
const KUBE_PROXY_HEALTH_PORT: i64 = 10256;

#[derive(Clone, Copy, PartialEq)]
pub enum Design {
    /// External, by `cloud-provider-gcp`.
    TargetPool,
    /// Internal, by `cloud-provider-gcp`.
    InstanceGroups,
    /// External, by `ingress-gce`.
    BackendService,
    /// Internal, by `ingress-gce`.
    Subsetting,
}

impl Design {
    pub const ALL: [Self; 4] =
        [Self::TargetPool, Self::InstanceGroups, Self::BackendService, Self::Subsetting];

    /// The load balancer that a Service asks GKE for, if any.
    pub fn of(site: &Site, service: &Value) -> Option<Self> {
        if service.text("spec.type") != "LoadBalancer" {
            return None;
        }
        if let Some(class) = service.given("spec.loadBalancerClass") {
            return match class.strip_prefix("networking.gke.io/l4-regional-")? {
                "external-legacy" => Some(Self::TargetPool),
                "internal-legacy" => Some(Self::InstanceGroups),
                "external" => Some(Self::BackendService),
                "internal" => Some(Self::Subsetting),
                _ => None,
            };
        }
        let types = [TYPE_ANNOTATION, "cloud.google.com/load-balancer-type"];
        let named =
            types.map(|name| annotation(service, name)).into_iter().find(|it| !it.is_empty());
        let (older, newer, asks_for_newer) = if matches!(named, Some("Internal" | "internal")) {
            let subsetting = site.cluster.flag("networkConfig.enableL4ilbSubsetting");
            (Self::InstanceGroups, Self::Subsetting, subsetting)
        } else {
            let enabled = annotation(service, "cloud.google.com/l4-rbs") == "enabled";
            (Self::TargetPool, Self::BackendService, enabled)
        };
        // A load balancer stays with the controller that made it.
        let finalizers = service.texts("metadata.finalizers");
        let current = [older, newer].into_iter().find(|it| finalizers.contains(&it.finalizer()));
        current.or(Some(if asks_for_newer { newer } else { older }))
    }

    pub fn finalizer(self) -> &'static str {
        match self {
            Self::TargetPool => "gke.networking.io/l4-netlb-v1",
            Self::InstanceGroups => "gke.networking.io/l4-ilb-v1",
            Self::BackendService => "gke.networking.io/l4-netlb-v2",
            Self::Subsetting => "gke.networking.io/l4-ilb-v2",
        }
    }

    fn is_internal(self) -> bool {
        matches!(self, Self::InstanceGroups | Self::Subsetting)
    }

    pub fn is_legacy(self) -> bool {
        matches!(self, Self::TargetPool | Self::InstanceGroups)
    }

    fn scheme(self) -> &'static str {
        if self.is_internal() { "INTERNAL" } else { "EXTERNAL" }
    }
}

pub fn owner(service: &Value) -> String {
    format!("{KIND}/{}", key(service))
}

/// The parts of a Service's load balancer. The forwarding rule is the last.
pub fn parts(
    cloud: &Cloud,
    site: &Site,
    service: &Value,
    design: Design,
) -> Result<Vec<Part>, String> {
    let protocol = service.at("spec.ports")[0].given("protocol").unwrap_or("TCP");
    let (legacy, newer) = (names::legacy(service), names::l4(site, service, None));
    let rule = match design {
        Design::Subsetting => names::l4(site, service, Some(protocol)),
        _ => legacy.clone(),
    };
    let subnetwork = match annotation(service, "networking.gke.io/internal-load-balancer-subnet") {
        "" => site.subnetwork.clone(),
        name => format!("{}/{name}", id::parent(&site.subnetwork)),
    };
    let mut balancer = Balancer {
        site,
        service,
        design,
        protocol,
        name: if design.is_legacy() { legacy } else { newer },
        rule: site.regional("forwardingRules", &rule),
        subnetwork,
        address: String::new(),
    };
    balancer.address = balancer.choose_address(cloud)?;
    Ok(balancer.parts())
}

struct Balancer<'a> {
    site: &'a Site,
    service: &'a Value,
    design: Design,
    protocol: &'a str,
    name: String,
    /// The forwarding rule's id.
    rule: String,
    subnetwork: String,
    address: String,
}

impl Balancer<'_> {
    /// The controllers reserve an address only while they work, so none is left to be seen.
    fn choose_address(&self, cloud: &Cloud) -> Result<String, String> {
        let internal = self.design.is_internal();
        if internal && cloud.get(&self.subnetwork).is_none() {
            return Err(format!("the subnetwork {} was not found", self.subnetwork));
        }
        let current = cloud.get(&self.rule).and_then(|rule| {
            let same = rule.text("loadBalancingScheme") == self.design.scheme()
                && (!internal || rule.text("subnetwork") == link(&self.subnetwork));
            same.then(|| rule.text("IPAddress").to_owned())
        });
        let Some(wanted) = self.service.given("spec.loadBalancerIP") else {
            let free = || address::free(cloud, internal.then_some(&self.subnetwork));
            let address = current.or_else(|| Some(free()?.to_string()));
            return address.ok_or_else(|| "the IP space is exhausted".to_owned());
        };
        let is_usable = || match internal {
            true => {
                wanted.parse::<IpAddr>().is_ok_and(|it| address::fits(cloud, &self.subnetwork, it))
            }
            false => {
                let reserved = cloud.list_stored(id::scope(&self.rule), "addresses");
                reserved.values().any(|reserved| reserved.text("address") == wanted)
            }
        };
        if current.as_deref() == Some(wanted) || is_usable() {
            return Ok(wanted.to_owned());
        }
        Err(format!("requested ip \"{wanted}\" is neither static nor assigned to the LB"))
    }

    fn parts(&self) -> Vec<Part> {
        let check = self.health_check();
        let mut parts = vec![self.firewall(), self.health_check_firewall(&check), check.clone()];
        let groups = match self.design {
            Design::TargetPool => Vec::new(),
            Design::InstanceGroups | Design::BackendService => self.site.instance_groups(),
            Design::Subsetting => self.endpoint_groups(),
        };
        let back = match self.design {
            Design::TargetPool => self.target_pool(&check),
            _ => self.backend_service(&check, &groups),
        };
        let rule = self.forwarding_rule(&back);
        parts.extend(groups);
        parts.extend([back, rule]);
        parts
    }

    /// With `externalTrafficPolicy: Local` a Service has a check of its own, on this port.
    fn own_check_port(&self) -> Option<i64> {
        Some(self.service.integer("spec.healthCheckNodePort")).filter(|&port| port > 0)
    }

    fn check_port(&self) -> i64 {
        self.own_check_port().unwrap_or(KUBE_PROXY_HEALTH_PORT)
    }

    fn ports(&self) -> Vec<i64> {
        let mut ports: Vec<_> =
            self.service.items("spec.ports").iter().map(|port| port.integer("port")).collect();
        ports.sort_unstable();
        ports.dedup();
        ports
    }

    /// The description that names the Service, and perhaps its address.
    fn description(&self, with_address: bool) -> String {
        let (name, address) = (key(self.service), &self.address);
        match (self.design.is_legacy(), with_address) {
            (true, false) => format!(r#"{{"kubernetes.io/service-name":"{name}"}}"#),
            (true, true) => format!(
                r#"{{"kubernetes.io/service-name":"{name}", "kubernetes.io/service-ip":"{address}"}}"#
            ),
            (false, false) => format!(
                r#"{{"networking.gke.io/service-name":"{name}","networking.gke.io/api-version":"ga"}}"#
            ),
            (false, true) => format!(
                r#"{{"networking.gke.io/service-name":"{name}","networking.gke.io/api-version":"ga","networking.gke.io/service-ip":"{address}"}}"#
            ),
        }
    }

    fn health_check(&self) -> Part {
        let (site, shared) = (self.site, self.own_check_port().is_none());
        let name = match (shared, self.design.is_legacy()) {
            (false, _) => self.name.clone(),
            (true, true) => format!("k8s-{}-node", site.ingress_uid()),
            (true, false) => format!("k8s2-{}-l4-shared-hc", names::cluster_hash(site)),
        };
        let description = match (self.design, shared) {
            (Design::TargetPool, _) => format!(r#"{{"kubernetes.io/service-name":"{name}"}}"#),
            (_, false) => self.description(false),
            (Design::InstanceGroups, true) => String::new(),
            (Design::BackendService, true) => shared_description("XLB"),
            (Design::Subsetting, true) => shared_description("ILB"),
        };
        let mut body = json!({
            "checkIntervalSec": 8,
            "description": description,
            "healthyThreshold": 1,
            "timeoutSec": 1,
            "unhealthyThreshold": 3,
        });
        let probe = json!({ "port": self.check_port(), "requestPath": "/healthz" });
        if self.design == Design::TargetPool {
            body.fill_all(&probe);
            return Part::new(site.global("httpHealthChecks", &name), body);
        }
        body.fill_all(&json!({ "type": "HTTP", "httpHealthCheck": probe }));
        match self.design {
            Design::BackendService => Part::new(site.regional("healthChecks", &name), body),
            _ => Part::new(site.global("healthChecks", &name), body),
        }
    }

    fn health_check_firewall(&self, check: &Part) -> Part {
        let check = id::name(&check.id);
        let (name, description) = match (self.design, self.own_check_port()) {
            (Design::TargetPool, None) => (
                format!("{check}-http-hc"),
                format!(r#"{{"kubernetes.io/cluster-id":"{}"}}"#, self.site.ingress_uid()),
            ),
            (Design::TargetPool, Some(_)) => {
                (format!("k8s-{check}-http-hc"), self.description(true))
            }
            (Design::InstanceGroups, _) => (format!("{check}-hc"), String::new()),
            (_, None) => (format!("{check}-fw"), shared_description("")),
            (_, Some(_)) => (format!("{check:.60}-fw"), self.description(false)),
        };
        let allowed = json!([{ "IPProtocol": "tcp", "ports": [self.check_port().to_string()] }]);
        let rule = json!({ "allowed": allowed, "description": description, "sourceRanges": HEALTH_CHECKERS });
        self.site.firewall(&name, rule)
    }

    fn firewall(&self) -> Part {
        let ports: Vec<_> = self.ports().iter().map(i64::to_string).collect();
        let mut rule = json!({
            "allowed": [{ "IPProtocol": self.protocol.to_lowercase(), "ports": ports }],
            "description": self.description(true),
            "destinationRanges": [self.address],
        });
        rule.set_items(
            "sourceRanges",
            self.service.items("spec.loadBalancerSourceRanges").to_vec(),
        );
        let prefix = if self.design.is_legacy() { "k8s-fw-" } else { "" };
        self.site.firewall(&format!("{prefix}{}", self.name), rule)
    }

    fn endpoint_groups(&self) -> Vec<Part> {
        let description = names::endpoint_group_description(self.site, self.service, 0);
        self.site.in_each_zone("networkEndpointGroups", &self.name, |zone| {
            json!({ "description": description, "networkEndpointType": "GCE_VM_IP", "size": self.site.size_of(zone) })
        })
    }

    fn affinity(&self) -> &'static str {
        if self.service.text("spec.sessionAffinity") == "ClientIP" { "CLIENT_IP" } else { "NONE" }
    }

    fn target_pool(&self, check: &Part) -> Part {
        let mut body = json!({
            "description": self.description(false),
            "healthChecks": [check.link()],
            "sessionAffinity": self.affinity(),
        });
        let machines = self.site.machines.iter();
        body.set_items("instances", machines.map(|machine| link(&machine.id).into()).collect());
        Part::new(self.site.regional("targetPools", &self.name), body)
    }

    fn backend_service(&self, check: &Part, groups: &[Part]) -> Part {
        let backend =
            |group: &Part| json!({ "balancingMode": "CONNECTION", "group": group.link() });
        let body = json!({
            "backends": groups.iter().map(backend).collect::<Vec<_>>(),
            "description": self.description(false),
            "healthChecks": [check.link()],
            "loadBalancingScheme": self.design.scheme(),
            "protocol": self.protocol,
            "sessionAffinity": self.affinity(),
            "timeoutSec": 30,
        });
        Part::new(self.site.regional("backendServices", &self.name), body)
    }

    fn forwarding_rule(&self, back: &Part) -> Part {
        let description = match self.design {
            Design::TargetPool => self.description(false),
            Design::InstanceGroups => format!(
                r#"{{"kubernetes.io/service-name":"{}","kubernetes.io/api-version":"ga"}}"#,
                key(self.service)
            ),
            Design::BackendService | Design::Subsetting => self.description(true),
        };
        let mut body = json!({
            "IPAddress": self.address,
            "IPProtocol": self.protocol,
            "description": description,
            "loadBalancingScheme": self.design.scheme(),
            "networkTier": "PREMIUM",
        });
        let field = if self.design == Design::TargetPool { "target" } else { "backendService" };
        body.set(field, back.link());
        let ports = self.ports();
        if self.design.is_internal() {
            body.set("network", link(&self.site.network));
            body.set("subnetwork", link(&self.subnetwork));
            let global = "networking.gke.io/internal-load-balancer-allow-global-access";
            body.set("allowGlobalAccess", annotation(self.service, global) == "true");
            match ports.len() {
                ..=5 => body.set("ports", ports.iter().map(i64::to_string).collect::<Vec<_>>()),
                _ => body.set("allPorts", true),
            }
        } else if let Some((first, last)) = ports.first().zip(ports.last()) {
            body.set("portRange", format!("{first}-{last}"));
        }
        Part::new(self.rule.clone(), body)
    }
}

fn shared_description(kind: &str) -> String {
    format!(
        r#"{{"networking.gke.io/service-name":"","networking.gke.io/api-version":"ga","networking.gke.io/resource-description":"This resource is shared by all L4 {kind} Services using ExternalTrafficPolicy: Cluster."}}"#
    )
}
