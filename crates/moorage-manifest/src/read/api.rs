//! The API's load balancer, and the lists of who may connect.

use super::{refuse_repeats, required_text, subnets};
use crate::{
    Access, AccessLog, Api, ApiLoadBalancer, Cloud, LoadBalancerKind, LoadBalancerSubnet, Subnet,
    Written, field::Field, syntax,
};

pub(super) fn read(spec: &Field<'_>, cluster: &str, cloud: Cloud, subnets: &[Subnet]) -> Api {
    let (name, block) = (spec.get("masterPublicName"), spec.get("api.loadBalancer"));
    Api {
        access: access(&spec.get("kubernetesApiAccess"), cloud),
        public_name: name.or(name.parse(syntax::host_name), format!("api.{cluster}")),
        load_balancer: block.is_set().then(|| load_balancer(&block, cloud, subnets)),
    }
}

pub(super) fn access(list: &Field<'_>, cloud: Cloud) -> Vec<Written<Access>> {
    let entries = list.parse_each(|text| match cloud {
        _ if !text.starts_with("pl-") => syntax::cidr(text).map(Access::Range),
        Cloud::Aws => syntax::aws_id("pl")(text).map(Access::PrefixList),
        Cloud::Gce => Err("prefix lists are for AWS: write the ranges themselves".into()),
    });
    // An IPv6 range has several spellings.
    let mut distinct: Vec<Written<Access>> = Vec::new();
    for entry in entries {
        if distinct.iter().all(|earlier| earlier.value != entry.value) {
            distinct.push(entry);
        }
    }
    distinct
}

fn load_balancer(block: &Field<'_>, cloud: Cloud, subnets: &[Subnet]) -> ApiLoadBalancer {
    block.get("class").parse(|class| {
        let hint = "write `Network`: classic load balancers are not made, by kOps either";
        syntax::accept(class, class == "Network", hint)
    });
    let kind = block.get("type").keyword_or(LoadBalancerKind::Public);
    let is_internal = *kind == LoadBalancerKind::Internal;
    let for_internal_api = block.get("useForInternalApi");
    if is_internal && cloud == Cloud::Aws && *for_internal_api.flag(false) {
        for_internal_api.error(
            "cannot be true for an internal load balancer, whose targets cannot reach it",
            "remove it, or make the load balancer `Public`",
        );
    }
    let (certificate, policy) = (block.get("sslCertificate"), block.get("sslPolicy"));
    if policy.is_set() && !certificate.is_set() {
        policy.error("needs an `sslCertificate`", "add one, or remove the policy");
    }
    let blocks = block.get("subnets").items();
    let chosen: Vec<_> = blocks.iter().map(|it| subnet(it, is_internal, subnets)).collect();
    refuse_repeats(chosen.iter().map(|it| &it.name), "load balancer's subnet", block.report);
    let (log, security_group) = (block.get("accessLog"), syntax::aws_id("sg"));
    ApiLoadBalancer {
        place: block.place.clone(),
        kind,
        use_for_internal_api: for_internal_api.flag(false),
        cross_zone: block.get("crossZoneLoadBalancing").flag(false),
        security_group_override: block.get("securityGroupOverride").parse(&security_group),
        additional_security_groups: block
            .get("additionalSecurityGroups")
            .parse_each(security_group),
        ssl_certificate: certificate.parse(|text| {
            let from_iam = |hint| syntax::arn("iam", "server-certificate")(text).map_err(|_| hint);
            syntax::arn("acm", "certificate")(text).or_else(from_iam)
        }),
        ssl_policy: policy.parse(syntax::name),
        subnets: chosen,
        access_log: log.is_set().then(|| AccessLog {
            bucket: required_text(&log.get("bucket"), "name the bucket for the logs", syntax::name),
            prefix: log.get("bucketPrefix").parse(syntax::line),
        }),
    }
}

fn subnet(block: &Field<'_>, is_internal: bool, subnets: &[Subnet]) -> LoadBalancerSubnet {
    let name = required_text(&block.get("name"), "name a subnet of the cluster", syntax::line);
    let range = subnets::find(subnets, &name, block.report).and_then(|it| it.cidr.as_deref());
    let private_ipv4_address = block.get("privateIPv4Address").parse(|text| {
        let address = syntax::ipv4_address(text)?;
        match range {
            _ if !is_internal => Err("only an internal load balancer takes an address".into()),
            Some(range) if !range.contains(&address) => Err(format!("choose one in {range}")),
            _ => Ok(address),
        }
    });
    let allocation_id = block.get("allocationId").parse(|text| {
        syntax::accept(text, !is_internal, "only a public load balancer takes an elastic address")?;
        syntax::aws_id("eipalloc")(text)
    });
    LoadBalancerSubnet { name, private_ipv4_address, allocation_id }
}
