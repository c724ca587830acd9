//! The network, its subnetworks, their NAT, and the firewall rules.

use futures::future::try_join_all;
use moorage_core::Problem;
use moorage_kops::adopted::fit;

use super::{LIMIT, Site, TEMPLATE, is_used, links};
use crate::kops::search::{Search, Sighted, keyed, named_and};

pub(super) const NETWORK: &str = "gcp.compute.network";
const SUBNETWORK: &str = "gcp.compute.subnetwork";

/// Every rule that some version of kOps makes. Most have a twin for IPv6.
const RULES: [&str; 19] = [
    "bastion-to-master-ssh",
    "bastion-to-node-ssh",
    "cidr-to-master",
    "cidr-to-node",
    "cilium-etcd",
    "https-api",
    "kops-controller",
    "kubernetes-master-https",
    "lb-health-checks",
    "master-to-master",
    "master-to-node",
    "node-to-master",
    "node-to-node",
    "nodeport-external-to-node",
    "pod-cidrs-to-https-api",
    "pod-cidrs-to-node",
    "ssh-external-to-bastion",
    "ssh-external-to-master",
    "ssh-external-to-node",
];

const ROLES: [&str; 6] = ["apiserver", "bastion", "control-plane", "etcd", "master", "node"];

pub(super) async fn search(search: &mut Search, site: &Site<'_>) -> Result<(), Problem> {
    let is_used_as = |search: &Search, key: &str, found: &Sighted| {
        is_used(search, TEMPLATE, &format!("/properties/networkInterfaces/0/{key}"), found)
    };
    let shared = &site.cluster.network;
    let project = shared.project.as_ref().map_or(site.project, |project| project.as_str());
    let name = shared.id.as_ref().map_or_else(|| fit(&site.dashed, LIMIT), ToString::to_string);
    let network = format!("projects/{project}/global/networks/{name}");
    if shared.id.is_none() {
        match site.reader.read(NETWORK, &network).await? {
            Some(found) => {
                let is_tied = is_used_as(search, "network", &found);
                let evidence = named_and(is_tied, "the cluster's machines are in it");
                search.consider(site.reader, "network", &found, evidence);
            }
            None => search.miss("network", &name),
        }
    }
    let is_in_network = |found: &Sighted| links(&found.live.body, "/network") == [network.as_str()];
    let (is_ours, region) = (search.owns(&network), &site.cluster.region);

    for subnet in site.cluster.subnets.iter().filter(|subnet| subnet.id.is_none()) {
        let (address, name) = (keyed("subnet", &subnet.name), site.name(&subnet.name));
        let id = format!("projects/{project}/regions/{region}/subnetworks/{name}");
        let Some(found) = site.reader.read(SUBNETWORK, id).await? else {
            search.miss(&address, &name);
            continue;
        };
        let evidence = match is_ours && is_in_network(&found) {
            true => named_and(true, "it is in the cluster's own network"),
            false => named_and(
                is_used_as(search, "subnetwork", &found),
                "the cluster's machines are in it",
            ),
        };
        search.consider(site.reader, address, &found, evidence);
    }

    nat(search, site, &format!("projects/{project}/regions/{region}")).await?;

    let names = RULES.map(|rule| [rule.to_owned(), format!("{rule}-ipv6")]).concat();
    let id = |rule: &String| format!("projects/{project}/global/firewalls/{}", site.name(rule));
    let rules = names.iter().map(|rule| site.reader.read("gcp.compute.firewall", id(rule)));
    let (tags, has_machines) =
        (ROLES.map(|role| site.tag(role)), search.of_kind(TEMPLATE).count() > 0);
    for (name, found) in names.iter().zip(try_join_all(rules).await?) {
        let Some(found) = found else { continue };
        let targets = links(&found.live.body, "/targetTags");
        let serves_only_ours = !targets.is_empty()
            && targets.iter().all(|target| tags.iter().any(|tag| tag == target));
        let is_tied = has_machines && serves_only_ours && is_in_network(&found);
        let evidence = named_and(is_tied, "it applies to the cluster's machines and no others");
        search.consider(site.reader, keyed("firewall", name), &found, evidence);
    }
    Ok(())
}

async fn nat(search: &mut Search, site: &Site<'_>, region: &str) -> Result<(), Problem> {
    let name = site.name("nat");
    let id = format!("{region}/routers/{name}");
    let Some(router) = site.reader.read("gcp.compute.router", &id).await? else { return Ok(()) };
    let nat = site.reader.read("gcp.compute.router_nat", format!("{id}/nats/{name}")).await?;
    let subnetworks = nat.iter().flat_map(|nat| nat.live.fields.list("subnetwork"));
    let subnetworks: Vec<_> = subnetworks.filter_map(|it| it.as_map()?.text("name")).collect();
    let is_served = |link: &&str| {
        let link = link.find("projects/").map_or(*link, |start| &link[start..]);
        let uses = |it: &Sighted| {
            links(&it.live.body, "/properties/networkInterfaces/0/subnetwork") == [link]
        };
        search.owns(link) || search.of_kind(TEMPLATE).any(uses)
    };
    let is_tied = !subnetworks.is_empty() && subnetworks.iter().all(is_served);
    let evidence = named_and(is_tied, "it is the NAT of the cluster's subnetworks alone");
    if search.consider(site.reader, "router", &router, evidence).is_some()
        && let Some(nat) = nat
    {
        let evidence = named_and(true, "it is in the cluster's router");
        search.consider(site.reader, "router.nat", &nat, evidence);
    }
    Ok(())
}
