//! What has no name of its own, and is proved by what it is inside and what it names.

use futures::future::try_join_all;
use moorage_core::{Fields, Problem};
use serde::Deserialize;

use super::{BALANCER, Listed, ROUTE_TABLE, SECURITY_GROUP, SUBNET, Site, Tags, VPC};
use crate::{
    Evidence,
    kops::search::{Search, Sighted, keyed, named_and},
};

/// The ports on which kOps has a load balancer listen: SSH, the API's two, the join service's and
/// that of Cilium's etcd.
const PORTS: [i64; 5] = [22, 443, 3988, 4003, 8443];

#[derive(Deserialize)]
pub(super) struct Rule {
    id: String,
    group: String,
    peer_group: Option<String>,
    description: Option<String>,
    tags: Tags,
}

pub(super) async fn search(
    search: &mut Search,
    site: &Site<'_>,
    all_rules: &[Rule],
    listed: &[&Listed],
) -> Result<(), Problem> {
    rules(search, site, all_rules).await?;
    let taken = search.taken.clone();
    for (address, whole) in &taken {
        let (id, body) = (whole.text("id"), &whole.live.body);
        let inside = |path: &str| site.place.clone().with(path, id);
        let (kind, fields, held) = match whole.kind.as_str() {
            SUBNET => ("aws.ec2.route_table_association", inside("subnet_id"), "route_table_id"),
            VPC => {
                let options = body["dhcpOptionsId"].as_str().unwrap_or_default();
                let fields = inside("vpc_id").with("dhcp_options_id", options);
                ("aws.ec2.vpc_dhcp_options_association", fields, "dhcp_options_id")
            }
            BALANCER => {
                listeners(search, site, address.as_str(), whole).await?;
                continue;
            }
            _ => continue,
        };
        let Some(found) = search.read_as(site.reader, kind, &fields).await? else { continue };
        let is_ours = |it: &Sighted| it.text("id") == found.text(held);
        if search
            .of_kind(ROUTE_TABLE)
            .chain(search.of_kind("aws.ec2.vpc_dhcp_options"))
            .any(is_ours)
        {
            let evidence = Evidence::Proof("it joins two of the cluster's resources".to_owned());
            search.consider(site.reader, format!("{address}.association"), &found, evidence);
        }
    }
    shared_tags(search, site, listed).await
}

/// kOps describes no rule, and the controllers describe theirs or have them name their own groups.
async fn rules(search: &mut Search, site: &Site<'_>, all: &[Rule]) -> Result<(), Problem> {
    let groups = search.taken.iter().filter(|(_, it)| it.kind.as_str() == SECURITY_GROUP);
    let groups: Vec<_> =
        groups.map(|(at, it)| (it.text("id").to_owned(), at.to_string())).collect();
    let address_of = |id: &str| groups.iter().find(|(own, _)| own == id).map(|(_, at)| at.clone());
    let balancer = site.cluster.api.load_balancer.iter().map(|it| &it.security_group_override);
    let overrides = site.manifests.groups.iter().map(|group| &group.aws.security_group_override);
    let overrides: Vec<_> = overrides.chain(balancer).flatten().map(|id| id.as_str()).collect();

    let weigh = |rule: &Rule| {
        let names_ours = rule.peer_group.as_deref().map(|peer| address_of(peer).is_some());
        let names_override = rule.peer_group.as_deref().is_some_and(|it| overrides.contains(&it));
        let is_tagged = site.is_tagged(&rule.tags);
        let because = match (address_of(&rule.group), names_ours) {
            _ if rule.description.is_some() => return None,
            (Some(_), None | Some(true)) => "it is in one of the cluster's security groups",
            (Some(_), _) if names_override => "it is in one of the cluster's security groups",
            (None, _) if !overrides.contains(&rule.group.as_str()) => return None,
            (None, _) if is_tagged => {
                "it is tagged as the cluster's, in a group that the manifests name"
            }
            (None, Some(true)) => "it admits the cluster's group to one that the manifests name",
            _ => return None,
        };
        let whole = address_of(&rule.group).unwrap_or_else(|| keyed("security_group", &rule.group));
        let key = rule.id.split_once(&format!("{}/", rule.group))?.1;
        Some((rule.id.clone(), format!("{whole}.{}", keyed("rule", key)), because))
    };
    let ours: Vec<_> = all.iter().filter_map(weigh).collect();
    let reads = ours.iter().map(|(id, ..)| site.reader.read("aws.ec2.security_group_rule", id));
    for ((_, address, because), found) in ours.iter().zip(try_join_all(reads).await?) {
        if let Some(found) = found {
            search.consider(site.reader, address, &found, Evidence::Proof((*because).to_owned()));
        }
    }
    Ok(())
}

async fn listeners(
    search: &mut Search,
    site: &Site<'_>,
    address: &str,
    balancer: &Sighted,
) -> Result<(), Problem> {
    for id in &balancer.live.holders {
        let Some(found) = site.reader.read("aws.elb.listener", id.as_str()).await? else {
            continue;
        };
        let port = found.live.fields.int("port").unwrap_or_default();
        let evidence = match PORTS.contains(&port) {
            true => named_and(
                search.owns(found.text("default_action.target_group_arn")),
                "it leads from the cluster's load balancer to its machines",
            ),
            false => Evidence::Likely(
                "it is on the cluster's load balancer, at no port of kOps's".into(),
            ),
        };
        search.consider(
            site.reader,
            format!("{address}.{}", keyed("listener", port)),
            &found,
            evidence,
        );
    }
    Ok(())
}

/// Of all that kOps puts on a shared network, only this tag says whose it is.
async fn shared_tags(
    search: &mut Search,
    site: &Site<'_>,
    listed: &[&Listed],
) -> Result<(), Problem> {
    let key = site.cluster_tag();
    let subnets = site.cluster.subnets.iter().filter_map(|subnet| subnet.id.as_ref());
    for id in subnets.chain(&site.cluster.network.id).map(|id| id.as_str()) {
        let is_tagged = |it: &&Listed| {
            it.id.ends_with(&format!("/{id}"))
                && it.tags.get(&key).is_some_and(|value| value == "shared")
        };
        let tag: Fields = site.place.clone().with("resource_id", id).with("key", &*key);
        if listed.iter().any(is_tagged)
            && let Some(found) = search.read_as(site.reader, "aws.ec2.tag", &tag).await?
        {
            let because = "it is the cluster's own tag, on what the manifests say that it shares";
            search.consider(
                site.reader,
                keyed("shared_tag", id),
                &found,
                Evidence::Proof(because.into()),
            );
        }
    }
    Ok(())
}
