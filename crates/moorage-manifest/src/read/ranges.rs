//! The network and its address ranges: those that are written, and those left to us.

use ipnet::IpNet;

use super::{assign, overlap};
use crate::{Cloud, Network, Networking, Subnet, Written, field::Field, syntax};

/// Fills in the ranges that `subnets` lack.
pub(super) fn read(
    spec: &Field<'_>,
    cloud: Cloud,
    networking: Networking,
    subnets: &mut [Subnet],
) -> Network {
    let (project, id) = shared_network(&spec.get("networkID"), cloud);
    let fields = ["networkCIDR", "nonMasqueradeCIDR", "podCIDR", "serviceClusterIPRange"];
    let [network, non_masquerade, pods, services] = fields.map(|name| spec.get(name));
    let additional = spec.get("additionalNetworkCIDRs");
    let mut cidr = network.parse(syntax::ipv4_cidr);
    let additional_cidrs = additional.parse_each(syntax::ipv4_cidr);
    let mut non_masquerade_cidr = non_masquerade.parse(|text| match syntax::cidr(text)? {
        IpNet::V6(range) if range.prefix_len() > 0 => Err("an IPv6 cluster takes `::/0`".into()),
        range => Ok(range),
    });
    let (mut pod_cidr, mut service_cidr) = (pods.parse(syntax::cidr), services.parse(syntax::cidr));

    // A default in place of a range that was in error would only lead to false complaints.
    let stands =
        |field: &Field<'_>, is_read: bool| is_read || !field.is_set() && !field.is_rejected();
    let mut blocks = spec.get("subnets").items().into_iter().zip(&*subnets);
    let is_sound = stands(&network, cidr.is_some())
        && stands(&non_masquerade, non_masquerade_cidr.is_some())
        && stands(&pods, pod_cidr.is_some())
        && stands(&services, service_cidr.is_some())
        && additional.items().len() == additional_cidrs.len()
        && blocks.all(|(block, subnet)| stands(&block.get("cidr"), subnet.cidr.is_some()));

    if cloud == Cloud::Aws && cidr.is_none() && !spec.get("networkID").is_set() {
        cidr = Some(spec.default(assign::AWS_NETWORK));
    }
    match cloud {
        Cloud::Aws if is_sound => assign::aws_subnets(cidr.as_deref(), subnets, spec.report),
        Cloud::Aws => {}
        Cloud::Gce => {
            let ranges = assign::GceRanges {
                non_masquerade: &mut non_masquerade_cidr,
                pods: &mut pod_cidr,
                services: &mut service_cidr,
            };
            assign::gce(spec, networking, subnets, ranges);
        }
    }
    let non_masquerade_cidr = match &cidr {
        Some(cidr) if networking == Networking::AmazonVpc => {
            spec.or(non_masquerade_cidr, cidr.value.into())
        }
        _ => spec.or(non_masquerade_cidr, assign::NON_MASQUERADE.into()),
    };
    let is_ipv6 = non_masquerade_cidr.addr().is_ipv6();
    let services = if is_ipv6 { assign::IPV6_SERVICES.into() } else { assign::SERVICES.into() };
    let mask = spec.get("kubeControllerManager.nodeCIDRMaskSize");
    let mask_size = mask.number(1..=if is_ipv6 { 128 } else { 32 });
    let untagged = spec.get("DisableSubnetTags").flag(false);
    let network = Network {
        id,
        project,
        cidr,
        additional_cidrs,
        pod_cidr: pod_cidr.or_else(|| assign::pods(&non_masquerade_cidr)),
        service_cidr: spec.or(service_cidr, services),
        non_masquerade_cidr,
        node_cidr_mask_size: mask.or(mask_size, if is_ipv6 { 64 } else { 24 }).map(|it| *it as u8),
        tag_subnets: untagged.map(|untagged| !untagged),
    };
    if is_sound {
        overlap::check(&network, cloud, networking, subnets, spec.report);
    }
    network
}

/// Its project, if that is written, and its id.
fn shared_network(
    field: &Field<'_>,
    cloud: Cloud,
) -> (Option<Written<String>>, Option<Written<String>>) {
    let parts = field.parse(|text| match (cloud, text.split_once('/')) {
        (Cloud::Aws, _) => Ok((None, syntax::aws_id("vpc")(text)?)),
        (Cloud::Gce, None) => Ok((None, syntax::gce_name(text)?)),
        (Cloud::Gce, Some((project, name))) => {
            let name =
                syntax::gce_name(name).map_err(|_| "write `NETWORK` or `PROJECT/NETWORK`")?;
            Ok((Some(syntax::gce_project(project)?), name))
        }
    });
    let (project, id) = parts.map(|parts| parts.value).unzip();
    (project.flatten().map(|project| field.written(project)), id.map(|id| field.written(id)))
}
