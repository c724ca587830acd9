//! The names that the controllers give.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Site;
use crate::document::Document;
use crate::google::token;

/// The name of a Service's load balancer in `cloud-provider-gcp`.
pub fn legacy(service: &Value) -> String {
    format!("a{:.31}", service.text("metadata.uid").replace('-', ""))
}

/// `k8s2-KS-NS-NAME-HASH`, or `k8s2-PROTOCOL-KS-NS-NAME-HASH` for a forwarding rule.
pub fn l4(site: &Site, service: &Value, protocol: Option<&str>) -> String {
    let (cluster, [namespace, name]) = (cluster_hash(site), path(service));
    let infix = protocol.map(|name| format!("{}-", name.to_lowercase())).unwrap_or_default();
    let readable = trimmed(39 - infix.len(), &[namespace, name]);
    let hash = base36(&format!("{cluster};{namespace};{name}"), 8);
    format!("k8s2-{infix}{cluster}-{readable}-{hash}")
}

/// `KS-NS-NAME-HASH`, the ending of the names of an Ingress's front parts.
pub fn ingress(site: &Site, ingress: &Value) -> String {
    let [namespace, name] = path(ingress);
    let hash = base36(&format!("{};{namespace};{name}", site.system_uid), 8);
    format!("{}-{}-{hash}", cluster_hash(site), trimmed(36, &[namespace, name]))
}

pub fn certificate(site: &Site, object: &Value, pem: &str) -> String {
    let balancer = base36(&ingress(site, object), 16);
    format!("k8s2-cr-{}-{balancer}-{:.16}", cluster_hash(site), token::hex(pem))
}

/// `k8s1-UID8-NS-NAME-PORT-HASH`.
pub fn endpoint_group(site: &Site, service: &Value, port: i64) -> String {
    let (uid, [namespace, name], port) = (site.ingress_uid(), path(service), port.to_string());
    let hash = token::hex(&format!("{uid:.8};{namespace};{name};{port}"));
    format!("k8s1-{uid:.8}-{}-{hash:.8}", trimmed(38, &[namespace, name, &port]))
}

/// The eight characters by which `ingress-gce` tells clusters apart.
pub fn cluster_hash(site: &Site) -> String {
    base36(&site.system_uid, 8)
}

pub fn endpoint_group_description(site: &Site, service: &Value, port: i64) -> String {
    let (cluster, [namespace, name]) = (&site.system_uid, path(service));
    format!(
        r#"{{"cluster-uid":"{cluster}","namespace":"{namespace}","service-name":"{name}","port":"{port}"}}"#
    )
}

fn path(object: &Value) -> [&str; 2] {
    [object.text("metadata.namespace"), object.text("metadata.name")]
}

fn base36(text: &str, length: usize) -> String {
    let digest = Sha256::digest(text);
    digest[..length].iter().filter_map(|byte| char::from_digit((byte % 36).into(), 36)).collect()
}

/// Joins the fields, each cut in proportion so that together they have `limit` characters.
fn trimmed(limit: usize, fields: &[&str]) -> String {
    let total: usize = fields.iter().map(|field| field.len()).sum();
    if total <= limit {
        return fields.join("-");
    }
    let share =
        |field: &&str| (field.len() - field.len() * (total - limit) / total).saturating_sub(1);
    let spare = limit.saturating_sub(fields.iter().map(share).sum());
    let cut = |(index, field)| format!("{field:.0$}", share(field) + usize::from(index < spare));
    fields.iter().enumerate().map(cut).collect::<Vec<_>>().join("-")
}
