//! The front of an Ingress's load balancer: its URL map, proxies, certificates and rules.

use serde_json::{Value, json};

use super::backend::Backend;
use super::{Part, Site, annotation, key, names};
use crate::document::Document;
use crate::google::cloud::Cloud;
use crate::google::compute::{address, link};
use crate::google::token;

pub const KIND: &str = "ingress";
const DEFAULT_BACKEND: &str = "default-http-backend";

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    External,
    Internal,
}

impl Class {
    /// GKE goes by the annotation, and leaves an Ingress with only a class name to others.
    pub fn of(ingress: &Value) -> Option<Self> {
        match annotation(ingress, "kubernetes.io/ingress.class") {
            "" if ingress.has("spec.ingressClassName") => None,
            "" | "gce" => Some(Self::External),
            "gce-internal" => Some(Self::Internal),
            _ => None,
        }
    }

    pub(super) fn id(self, site: &Site, collection: &str, name: &str) -> String {
        match self {
            Self::External => site.global(collection, name),
            Self::Internal => site.regional(collection, name),
        }
    }

    pub(super) fn scheme(self) -> &'static str {
        match self {
            Self::External => "EXTERNAL",
            Self::Internal => "INTERNAL_MANAGED",
        }
    }
}

pub fn owner(ingress: &Value) -> String {
    format!("{KIND}/{}", key(ingress))
}

/// The Service that gets what no rule matches, unless an Ingress names its own.
pub fn default_backend() -> Value {
    json!({
        "metadata": { "name": DEFAULT_BACKEND, "namespace": "kube-system" },
        "spec": {
            "type": "NodePort",
            "ports": [{ "name": "http", "port": 80, "targetPort": 8080 }],
            "selector": { "k8s-app": "glbc" },
        },
    })
}

/// An Ingress's default backend, and then that of each path in turn.
pub fn backends(site: &Site, ingress: &Value, services: &[Value]) -> Vec<Result<Backend, String>> {
    let own = |it| Backend::find(site, services, ingress.text("metadata.namespace"), it);
    let default = match ingress.at("spec.defaultBackend.service") {
        Value::Null => {
            let system = json!({ "name": DEFAULT_BACKEND, "port": { "number": 80 } });
            Backend::find(site, services, "kube-system", &system)
        }
        named => own(named),
    };
    let paths = ingress.items("spec.rules").iter().flat_map(|rule| rule.items("http.paths"));
    [default].into_iter().chain(paths.map(|path| own(path.at("backend.service")))).collect()
}

pub struct Request<'a> {
    pub site: &'a Site,
    pub ingress: &'a Value,
    pub class: Class,
    pub services: &'a [Value],
    /// Those in its Secrets, in PEM.
    pub certificates: Vec<String>,
}

impl Request<'_> {
    /// The parts of the load balancer. A forwarding rule is the last.
    pub fn parts(&self, cloud: &Cloud) -> Result<Vec<Part>, String> {
        let backends: Vec<_> = backends(self.site, self.ingress, self.services)
            .into_iter()
            .collect::<Result<_, _>>()?;
        let mut parts: Vec<Part> = Vec::new();
        for part in backends.iter().flat_map(|backend| backend.parts(self.site, self.class)) {
            if parts.iter().all(|earlier| earlier.id != part.id) {
                parts.push(part);
            }
        }
        let map = self.url_map(&backends);
        let proxy = json!({ "description": self.description(), "urlMap": map.link() });
        parts.push(map);

        let mut proxies = Vec::new();
        if annotation(self.ingress, "kubernetes.io/ingress.allow-http") != "false" {
            proxies.push(("fr", 80, Part::new(self.id("targetHttpProxies", "tp"), proxy.clone())));
        }
        let mut certificates = self.shared_certificates(cloud)?;
        for certificate in self.certificates.iter().map(|pem| self.certificate(pem)) {
            certificates.push(certificate.link());
            parts.push(certificate);
        }
        if !certificates.is_empty() {
            let mut proxy = proxy;
            proxy.set("sslCertificates", certificates);
            proxies.push(("fs", 443, Part::new(self.id("targetHttpsProxies", "ts"), proxy)));
        }
        if proxies.is_empty() {
            return Err(
                "invalid ingress frontend configuration: both HTTP and HTTPS are disabled".into()
            );
        }

        let reserved = self.reserved_address(cloud)?;
        let address = reserved.clone().map_or_else(|| self.ephemeral_address(cloud), Ok)?;
        // Two rules can share an address only if it is reserved.
        if reserved.is_none() && proxies.len() == 2 {
            let mut body =
                json!({ "address": address, "addressType": "EXTERNAL", "status": "RESERVED" });
            if let Some(subnetwork) = self.subnetwork() {
                body.set("addressType", "INTERNAL");
                body.set("subnetwork", link(subnetwork));
            }
            parts.push(Part::new(self.id("addresses", "fr"), body));
        }
        for (role, port, proxy) in proxies {
            let rule = self.forwarding_rule(role, port, &proxy, &address);
            parts.extend([proxy, rule]);
        }
        Ok(parts)
    }

    fn id(&self, collection: &str, role: &str) -> String {
        let name = format!("k8s2-{role}-{}", names::ingress(self.site, self.ingress));
        self.class.id(self.site, collection, &name)
    }

    fn description(&self) -> String {
        format!(r#"{{"kubernetes.io/ingress-name": "{}"}}"#, key(self.ingress))
    }

    fn subnetwork(&self) -> Option<&str> {
        (self.class == Class::Internal).then_some(&self.site.subnetwork)
    }

    fn url_map(&self, backends: &[Backend]) -> Part {
        let mut links = backends.iter().map(|backend| link(&backend.id(self.site, self.class)));
        let default = links.next();
        let mut body = json!({ "defaultService": default });
        for rule in self.ingress.items("spec.rules") {
            let host = rule.given("host").unwrap_or("*");
            let name = format!("host{:.32}", token::hex(host));
            let path_rule = |(path, service): (&Value, String)| {
                let text = path.given("path").unwrap_or("/*");
                let stem = text.trim_end_matches('/');
                let mut paths = vec![text.to_owned()];
                if path["pathType"] == "Prefix" {
                    paths = [stem.to_owned(), format!("{stem}/*")]
                        .into_iter()
                        .filter(|it| !it.is_empty())
                        .collect();
                }
                json!({ "paths": paths, "service": service })
            };
            let rules: Vec<_> =
                rule.items("http.paths").iter().zip(&mut links).map(path_rule).collect();
            body.push("hostRules", json!({ "hosts": [host], "pathMatcher": name }));
            body.push(
                "pathMatchers",
                json!({ "name": name, "defaultService": default, "pathRules": rules }),
            );
        }
        Part::new(self.id("urlMaps", "um"), body)
    }

    fn certificate(&self, pem: &str) -> Part {
        let name = names::certificate(self.site, self.ingress, pem);
        let body = json!({ "certificate": pem, "selfManaged": { "certificate": pem }, "type": "SELF_MANAGED" });
        Part::new(self.class.id(self.site, "sslCertificates", &name), body)
    }

    /// Links to the user's own certificates, which are used and never owned.
    fn shared_certificates(&self, cloud: &Cloud) -> Result<Vec<String>, String> {
        let names =
            annotation(self.ingress, "ingress.gcp.kubernetes.io/pre-shared-cert").split(',');
        let existing = |name: &str| {
            let id = self.class.id(self.site, "sslCertificates", name);
            cloud
                .get(&id)
                .map(|_| link(&id))
                .ok_or_else(|| format!("the certificate {name} was not found"))
        };
        names.map(str::trim).filter(|name| !name.is_empty()).map(existing).collect()
    }

    /// The user's own address, which is used and never owned.
    fn reserved_address(&self, cloud: &Cloud) -> Result<Option<String>, String> {
        let scope = if self.class == Class::Internal { "regional" } else { "global" };
        let name =
            annotation(self.ingress, &format!("kubernetes.io/ingress.{scope}-static-ip-name"));
        match cloud.get(&self.class.id(self.site, "addresses", name)) {
            _ if name.is_empty() => Ok(None),
            Some(reserved) => Ok(Some(reserved.text("address").to_owned())),
            None => Err(format!(
                "the given static IP name {name} doesn't translate to an existing static IP"
            )),
        }
    }

    fn ephemeral_address(&self, cloud: &Cloud) -> Result<String, String> {
        let rule =
            ["fr", "fs"].into_iter().find_map(|role| cloud.get(&self.id("forwardingRules", role)));
        let current = rule.map(|rule| rule.text("IPAddress").to_owned());
        let address =
            current.or_else(|| Some(address::free(cloud, self.subnetwork())?.to_string()));
        address.ok_or_else(|| "the IP space is exhausted".to_owned())
    }

    fn forwarding_rule(&self, role: &str, port: u16, proxy: &Part, address: &str) -> Part {
        let mut body = json!({
            "IPAddress": address,
            "IPProtocol": "TCP",
            "description": self.description(),
            "loadBalancingScheme": self.class.scheme(),
            "networkTier": "PREMIUM",
            "portRange": format!("{port}-{port}"),
            "target": proxy.link(),
        });
        body.set("network", self.subnetwork().map(|_| link(&self.site.network)));
        body.set("subnetwork", self.subnetwork().map(link));
        Part::new(self.id("forwardingRules", role), body)
    }
}
