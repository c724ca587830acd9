//! The parts of a load balancer that stand behind its forwarding rule.

use serde_json::{Value, json};

use super::collection::{Collection, Draft, Fingerprint};
use super::errors;
use super::write::check_fingerprint;
use crate::document::{Document, entries};
use crate::google::call::Call;
use crate::google::cloud::Cloud;
use crate::google::error::Result;

const BACKENDS: &str = "backendServices|backendBuckets";

pub const HTTP_PROXIES: Collection = Collection {
    links: &[("urlMap", "urlMaps")],
    fingerprint: Fingerprint::Required,
    ..Collection::plain("targetHttpProxies", |_, draft| require(draft, "urlMap"))
};

pub const HTTPS_PROXIES: Collection = Collection {
    links: &[("sslCertificates", "sslCertificates"), ("urlMap", "urlMaps")],
    fingerprint: Fingerprint::Required,
    ..Collection::plain("targetHttpsProxies", |_, draft| {
        require(draft, "urlMap")?;
        fill(draft, json!({ "quicOverride": "NONE" }))
    })
};

pub const URL_MAPS: Collection = Collection {
    links: &[
        ("defaultService", BACKENDS),
        ("pathMatchers.defaultService", BACKENDS),
        ("pathMatchers.pathRules.service", BACKENDS),
        ("pathMatchers.routeRules.service", BACKENDS),
    ],
    fingerprint: Fingerprint::Required,
    ..Collection::plain("urlMaps", admit_url_map)
};

pub const CERTIFICATES: Collection = Collection {
    output: &["expireTime", "subjectAlternativeNames"],
    ..Collection::plain("sslCertificates", admit_certificate)
};

pub const HEALTH_CHECKS: Collection = Collection::plain("healthChecks", |_, draft| {
    require(draft, "type")?;
    admit_probe(&mut draft.body)?;
    admit_check(draft)
});

pub const HTTP_HEALTH_CHECKS: Collection = Collection::plain("httpHealthChecks", |_, draft| {
    fill(draft, json!({ "host": "", "port": 80, "requestPath": "/" }))?;
    admit_check(draft)
});

pub const INSTANCE_GROUPS: Collection = Collection {
    links: &[("network", "networks")],
    output: &["size", "subnetwork"],
    fingerprint: Fingerprint::Required,
    act: set_named_ports,
    ..Collection::plain("instanceGroups", |_, draft| fill(draft, json!({ "size": 0 })))
};

pub const ENDPOINT_GROUPS: Collection = Collection {
    links: &[("network", "networks"), ("subnetwork", "subnetworks")],
    output: &["size"],
    ..Collection::plain("networkEndpointGroups", |_, draft| {
        fill(draft, json!({ "networkEndpointType": "GCE_VM_IP_PORT", "size": 0 }))
    })
};

fn fill(draft: &mut Draft, defaults: Value) -> Result<()> {
    draft.body.fill_all(&defaults);
    Ok(())
}

fn require(draft: &Draft, field: &str) -> Result<()> {
    if draft.body.has(field) { Ok(()) } else { Err(errors::required(field)) }
}

fn admit_url_map(_: &Cloud, draft: &mut Draft) -> Result<()> {
    if draft.body.has("defaultUrlRedirect") || draft.body.has("defaultRouteAction") {
        return Ok(());
    }
    require(draft, "defaultService")
}

/// The private key is never returned, so it is not kept.
fn admit_certificate(_: &Cloud, draft: &mut Draft) -> Result<()> {
    let body = &mut draft.body;
    body.fill("type", "SELF_MANAGED");
    if body.text("type") == "MANAGED" {
        body.set("managed.status", "PROVISIONING");
        return require(draft, "managed.domains");
    }
    if body.unset("privateKey").or(body.unset("selfManaged.privateKey")).is_none() {
        return Err(errors::required("privateKey"));
    }
    body.fill("certificate", body.at("selfManaged.certificate").clone());
    body.fill("selfManaged.certificate", body.at("certificate").clone());
    require(draft, "certificate")
}

fn set_named_ports(_: &Cloud, call: &Call, draft: &mut Draft) -> Result<()> {
    if call.body.has("fingerprint") {
        check_fingerprint(&call.body, "fingerprint", &draft.body)?;
    }
    draft.body.set("namedPorts", call.body["namedPorts"].clone());
    Ok(())
}

/// A health check has the settings of its own type, and of no other.
fn admit_probe(body: &mut Value) -> Result<()> {
    let (field, defaults) = match body.text("type") {
        "TCP" => ("tcpHealthCheck", json!({ "port": 80, "proxyHeader": "NONE" })),
        "SSL" => ("sslHealthCheck", json!({ "port": 443, "proxyHeader": "NONE" })),
        "HTTP" => {
            ("httpHealthCheck", json!({ "port": 80, "proxyHeader": "NONE", "requestPath": "/" }))
        }
        "HTTPS" => {
            ("httpsHealthCheck", json!({ "port": 443, "proxyHeader": "NONE", "requestPath": "/" }))
        }
        "HTTP2" => {
            ("http2HealthCheck", json!({ "port": 443, "proxyHeader": "NONE", "requestPath": "/" }))
        }
        "GRPC" => ("grpcHealthCheck", json!({})),
        _ => ("grpcTlsHealthCheck", json!({})),
    };
    if entries(body).any(|(name, _)| name.ends_with("HealthCheck") && name != field) {
        let why = format!("Only {field} can be specified with this type.");
        return Err(errors::invalid("type", &body["type"], &why));
    }
    let probe = &mut body[field];
    let has_no_port = probe["portSpecification"] == "USE_SERVING_PORT" || probe.has("portName");
    for (name, value) in entries(&defaults).filter(|(name, _)| *name != "port" || !has_no_port) {
        probe.fill(name, value.clone());
    }
    body.fill(field, json!({}));
    Ok(())
}

fn admit_check(draft: &mut Draft) -> Result<()> {
    let body = &mut draft.body;
    body.fill_all(
        &json!({ "checkIntervalSec": 5, "healthyThreshold": 2, "timeoutSec": 5, "unhealthyThreshold": 2 }),
    );
    if body.integer("timeoutSec") > body.integer("checkIntervalSec") {
        let why = "TimeoutSec should be less than checkIntervalSec.";
        return Err(errors::invalid("timeoutSec", body.at("timeoutSec"), why));
    }
    Ok(())
}
