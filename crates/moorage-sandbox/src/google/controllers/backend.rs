//! The back of an Ingress's load balancer: what is made for each Service port that it routes to.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::ingress::Class;
use super::{Part, Site, endpoint_group, key};
use crate::document::Document;

pub const FIREWALL_OWNER: &str = "ingress-firewall";

pub struct Backend {
    service: Value,
    /// One of the Service's `ports`.
    port: Value,
    /// Whether it has endpoint groups, in place of a port on the nodes.
    pub is_native: bool,
}

impl Backend {
    /// Looks up an Ingress's `{name, port: {name or number}}`.
    pub(super) fn find(
        site: &Site,
        services: &[Value],
        namespace: &str,
        wanted: &Value,
    ) -> Result<Self, String> {
        let name = format!("{namespace}/{}", wanted.text("name"));
        let service = services.iter().find(|service| key(service) == name);
        let service = service.ok_or_else(|| format!("could not find service \"{name}\""))?;
        let is_wanted = |port: &&Value| match wanted.given("port.name") {
            Some(name) => port["name"] == name,
            None => port["port"] == *wanted.at("port.number"),
        };
        let port = service.items("spec.ports").iter().find(is_wanted);
        let port = port.ok_or_else(|| {
            format!("could not find port {} in service \"{name}\"", wanted["port"])
        })?;
        let is_native = endpoint_group::serves_ingress(site, service);
        if !is_native && !port.has("nodePort") {
            return Err(format!(
                "service \"{name}\" is type \"ClusterIP\", expected \"NodePort\" or \"LoadBalancer\""
            ));
        }
        Ok(Self { service: service.clone(), port: port.clone(), is_native })
    }

    /// The Service's `NAMESPACE/NAME`.
    pub fn key(&self) -> String {
        key(&self.service)
    }

    pub fn port(&self) -> i64 {
        self.port.integer("port")
    }

    fn serving_port(&self) -> i64 {
        match self.is_native {
            true => self.port["targetPort"].as_i64().unwrap_or(self.port()),
            false => self.port.integer("nodePort"),
        }
    }

    fn name(&self, site: &Site) -> String {
        match self.is_native {
            true => endpoint_group::name(site, &self.service, self.port()),
            false => format!("k8s-be-{}--{}", self.serving_port(), site.ingress_uid()),
        }
    }

    pub(super) fn id(&self, site: &Site, class: Class) -> String {
        class.id(site, "backendServices", &self.name(site))
    }

    pub(super) fn parts(&self, site: &Site, class: Class) -> Vec<Part> {
        let (mut parts, interval, purpose, probe) = if self.is_native {
            let groups = endpoint_group::parts(site, &self.service, self.port());
            let purpose = if class == Class::Internal { " for ILB" } else { " for NEG" };
            (
                groups,
                15,
                purpose,
                json!({ "portSpecification": "USE_SERVING_PORT", "requestPath": "/" }),
            )
        } else {
            (
                site.instance_groups(),
                60,
                "",
                json!({ "port": self.serving_port(), "requestPath": "/" }),
            )
        };
        let check = json!({
            "checkIntervalSec": interval,
            "description": format!("Default kubernetes L7 Loadbalancing health check{purpose}."),
            "httpHealthCheck": probe,
            "timeoutSec": interval,
            "type": "HTTP",
        });
        let check = Part::new(class.id(site, "healthChecks", &self.name(site)), check);
        let description = format!(
            r#"{{"kubernetes.io/service-name":"{}","kubernetes.io/service-port":"\u0026ServiceBackendPort{{Name:,Number:{},}}"}}"#,
            self.key(),
            self.port()
        );
        let group = |group: &Part| json!({ "balancingMode": "RATE", "group": group.link() });
        let service = json!({
            "backends": parts.iter().map(group).collect::<Vec<_>>(),
            "description": description,
            "healthChecks": [check.link()],
            "loadBalancingScheme": class.scheme(),
            "protocol": "HTTP",
            "sessionAffinity": "NONE",
            "timeoutSec": 30,
        });
        parts.extend([check, Part::new(self.id(site, class), service)]);
        parts
    }
}

/// The one rule that lets Google's proxies reach the backends of all Ingresses.
pub fn firewall(site: &Site, backends: &[Backend]) -> Vec<Part> {
    let ports = backends.iter().map(|backend| match backend.is_native {
        true => backend.serving_port().to_string(),
        false => "30000-32767".to_owned(),
    });
    let rule = json!({
        "allowed": [{ "IPProtocol": "tcp", "ports": ports.collect::<BTreeSet<_>>() }],
        "description": "GCE L7 firewall rule",
        "sourceRanges": ["130.211.0.0/22", "35.191.0.0/16"],
    });
    let name = format!("k8s-fw-l7--{}", site.ingress_uid());
    Vec::from_iter((!backends.is_empty()).then(|| site.firewall(&name, rule)))
}
