//! What a `Cluster` says of Kubernetes's own programs.

use std::net::IpAddr;

use serde_json::Value;

use super::{component, minor};
use crate::{
    Component, Components, Network, Networking, Target, Written,
    field::Field,
    read::networking,
    support::component::{API_SERVER, CONTROLLER_MANAGER, PROXY, SCHEDULER, Table},
    syntax,
};

const DNS_ADDRESS_INDEX: usize = 10;

pub(in crate::read) fn components(
    spec: &Field<'_>,
    network: &Network,
    networking: Networking,
) -> Components {
    let read = |table: &Table| component::read(table, &[spec.key(table.block)], minor(spec));
    let has_proxy =
        *spec.get("kubeProxy.enabled").flag(!networking::replaces_proxy(spec, networking));
    let proxy = read(&PROXY);
    if !has_proxy && !proxy.settings.is_empty() {
        spec.get("kubeProxy").warn("has settings with no effect: kube-proxy does not run");
    }
    let domain = spec.get("clusterDNSDomain");
    warn_of_what_falls_short(spec, network);
    Components {
        api_server: api_server(read(&API_SERVER), spec),
        controller_manager: read(&CONTROLLER_MANAGER),
        scheduler: read(&SCHEDULER),
        proxy: has_proxy.then_some(proxy),
        additional_names: spec.get("additionalSans").parse_each(certificate_name),
        dns_domain: domain.or(domain.parse(syntax::host_name), "cluster.local".into()),
        dns_address: dns_address(spec, network),
        file_repository: (spec.get("assets.fileRepository"))
            .parse(|text| syntax::http_url(text.trim_end_matches('/'))),
        image_repository: image_repository(&spec.get("assets")),
        manages_clock: spec.get("ntp.managed").flag(true),
    }
}

/// Drops what would lock the cluster's own programs out.
fn api_server(mut component: Component, spec: &Field<'_>) -> Component {
    let block = spec.get("kubeAPIServer");
    let modes = Target::Flag("authorization-mode");
    let has =
        |list: &Value, mode: &str| list.as_array().is_some_and(|it| it.contains(&mode.into()));
    let is_unfit = |it: &Value| !has(it, "Node") || !has(it, "RBAC") || has(it, "AlwaysAllow");
    if component.get(modes).is_some_and(|list| is_unfit(list)) {
        let reason = "it must have `Node` and `RBAC`, and not `AlwaysAllow`";
        block.get("authorizationMode").warn(format!("has no effect: {reason}"));
        component.settings.retain(|setting| setting.target != modes);
    }
    let anonymous = block.get("anonymousAuth");
    if !*anonymous.flag(true) {
        component.settings.retain(|setting| setting.target != Target::Flag("anonymous-auth"));
        anonymous.warn(
            match component.can_confine_anonymous_requests(minor(spec).unwrap_or(u32::MAX)) {
                true => "leaves the health checks open, for the kubelet to probe",
                false => {
                    "has no effect before Kubernetes 1.32, or beside the OIDC fields or \
                 `authenticationConfigFile`: the kubelet probes the API server anonymously"
                }
            },
        );
    }
    let encryption = spec.get("encryptionConfig");
    if *encryption.flag(false) && !block.get("encryptionProviderConfig").is_set() {
        let message = "`encryptionConfig` has no effect alone: Secrets are not encrypted in etcd";
        let hint = "write the configuration as a file asset for the control plane, \
                    and name it in `kubeAPIServer.encryptionProviderConfig`";
        spec.report.warn(encryption.place, message, Some(hint.into()));
    }
    component
}

fn certificate_name(text: &str) -> syntax::Parsed<String> {
    match text.strip_prefix("*.") {
        _ if text.parse::<IpAddr>().is_ok() => Ok(text.to_owned()),
        Some(domain) => Ok(format!("*.{}", syntax::host_name(domain)?)),
        None => syntax::host_name(text),
    }
}

fn dns_address(spec: &Field<'_>, network: &Network) -> Option<IpAddr> {
    let range = *network.service_cidr;
    let written = spec.get("kubeDNS.serverIP").raw().and_then(|text| text.parse().ok());
    written.or_else(|| range.hosts().filter(|it| *it != range.addr()).nth(DNS_ADDRESS_INDEX - 1))
}

fn image_repository(assets: &Field<'_>) -> Option<Written<String>> {
    let (registry, proxy) = (assets.get("containerRegistry"), assets.get("containerProxy"));
    if registry.is_set() && proxy.is_set() {
        proxy.error("cannot stand beside `containerRegistry`", "keep one");
    }
    let field = if proxy.is_set() { proxy } else { registry };
    let repository = field.parse(|text| {
        let hint = "write a host and perhaps a path, such as `registry.example.com/kubernetes`";
        syntax::accept(text, !text.contains("//"), hint)?;
        syntax::image(text.trim_end_matches('/')).map_err(|_| hint.into())
    })?;
    field.warn("serves Kubernetes's own images only: addons' need `containerd.registryMirrors`");
    Some(repository)
}

fn warn_of_what_falls_short(spec: &Field<'_>, network: &Network) {
    let version = spec.get("kubernetesVersion");
    if version.raw().is_some_and(|text| text.contains("://")) {
        version.warn("gives only the version: name the place in `assets.fileRepository`");
    }
    if network.non_masquerade_cidr.addr().is_ipv6() {
        let outcome = "nodes get neither IPv6 addresses nor pod ranges, so Kubernetes will not run";
        spec.get("nonMasqueradeCIDR")
            .warn(format!("is IPv6, which shapes cloud resources only: {outcome}"));
    }
}
