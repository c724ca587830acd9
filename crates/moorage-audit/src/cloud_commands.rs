//! The clouds' own commands, for what a sweep does not delete.

use moorage_core::inventory::Entry;

use crate::{
    Command,
    network::{collection, is_network, last_segment},
};

const GCLOUD: [(&str, &str); 20] = [
    ("addresses", "addresses"),
    ("backendServices", "backend-services"),
    ("disks", "disks"),
    ("firewalls", "firewall-rules"),
    ("forwardingRules", "forwarding-rules"),
    ("healthChecks", "health-checks"),
    ("httpHealthChecks", "http-health-checks"),
    ("instanceGroupManagers", "instance-groups managed"),
    ("instanceGroups", "instance-groups unmanaged"),
    ("instanceTemplates", "instance-templates"),
    ("instances", "instances"),
    ("networkEndpointGroups", "network-endpoint-groups"),
    ("networks", "networks"),
    ("routers", "routers"),
    ("routes", "routes"),
    ("subnetworks", "networks subnets"),
    ("targetHttpProxies", "target-http-proxies"),
    ("targetHttpsProxies", "target-https-proxies"),
    ("targetPools", "target-pools"),
    ("urlMaps", "url-maps"),
];

/// A kind, its command, and the flag that takes its name.
const AWS: [(&str, &str, &str); 18] = [
    ("autoscaling.group", "autoscaling delete-auto-scaling-group", "--auto-scaling-group-name"),
    (
        "ec2.egress_only_internet_gateway",
        "ec2 delete-egress-only-internet-gateway",
        "--egress-only-internet-gateway-id",
    ),
    ("ec2.instance", "ec2 terminate-instances", "--instance-ids"),
    ("ec2.internet_gateway", "ec2 delete-internet-gateway", "--internet-gateway-id"),
    ("ec2.key_pair", "ec2 delete-key-pair", "--key-name"),
    ("ec2.nat_gateway", "ec2 delete-nat-gateway", "--nat-gateway-id"),
    ("ec2.network_acl", "ec2 delete-network-acl", "--network-acl-id"),
    ("ec2.network_interface", "ec2 delete-network-interface", "--network-interface-id"),
    ("ec2.route_table", "ec2 delete-route-table", "--route-table-id"),
    ("ec2.security_group", "ec2 delete-security-group", "--group-id"),
    ("ec2.subnet", "ec2 delete-subnet", "--subnet-id"),
    ("ec2.vpc", "ec2 delete-vpc", "--vpc-id"),
    ("ec2.vpc_endpoint", "ec2 delete-vpc-endpoints", "--vpc-endpoint-ids"),
    (
        "ec2.vpc_peering_connection",
        "ec2 delete-vpc-peering-connection",
        "--vpc-peering-connection-id",
    ),
    ("elb.classic_load_balancer", "elb delete-load-balancer", "--load-balancer-name"),
    ("elb.load_balancer", "elbv2 delete-load-balancer", "--load-balancer-arn"),
    ("events.rule", "events delete-rule", "--name"),
    ("sqs.queue", "sqs delete-queue", "--queue-url"),
];

pub(crate) fn deletion(entry: &Entry) -> Option<Command> {
    let id = &entry.sighting.id;
    match entry.sighting.kind.as_str().strip_prefix("aws.") {
        Some(kind) => on_aws(kind, entry),
        None => {
            let (_, group) = GCLOUD.iter().find(|(known, _)| *known == collection(id))?;
            let link = format!("https://www.googleapis.com/compute/v1/{id}");
            Some(Command::new(&format!("gcloud compute {group} delete")).operand(&link))
        }
    }
}

fn on_aws(kind: &str, Entry { sighting, name, .. }: &Entry) -> Option<Command> {
    let [_, _, _, region, account, resource] =
        sighting.id.as_str().splitn(6, ':').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let aws = |words: &str| Command::new(&format!("aws {words}")).flag("--region", region);
    if kind == "ec2.security_group_rule" {
        let mut path = resource.split('/').skip(1);
        let (group, is_egress) = (path.next()?, path.next()? == "egress");
        let way = if is_egress { "egress" } else { "ingress" };
        let revoke = aws(&format!("ec2 revoke-security-group-{way}")).flag("--group-id", group);
        return Some(revoke.flag("--security-group-rule-ids", name));
    }
    let (_, words, flag) = AWS.iter().find(|(known, ..)| *known == kind)?;
    let deletion = match kind {
        "sqs.queue" => {
            let domain =
                if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
            aws(words).flag(flag, format!("https://sqs.{region}.{domain}/{account}/{name}"))
        }
        _ => aws(words).flag(flag, name),
    };
    Some(match sighting.holds.iter().find(|id| is_network(id)) {
        Some(vpc) if kind == "ec2.internet_gateway" => {
            let detach = aws("ec2 detach-internet-gateway").flag(flag, name);
            detach.flag("--vpc-id", last_segment(vpc)).then(deletion)
        }
        _ => deletion,
    })
}
