//! A cluster's place in its network: its subnetwork, and its ranges for pods and services.

use serde_json::{Value, json};

use crate::document::Document;
use crate::google::cloud::{Change, Cloud, Loan};
use crate::google::compute::subnetwork;
use crate::google::error::{ApiError, Result};
use crate::google::{geography, id, ranges};

/// The range that Google manages for the services of a cluster that asks for no other, or only for
/// one of this size.
const MANAGED_SERVICES: &str = "34.118.224.0/20";

/// The ids of a cluster's network and subnetwork, which it may name in short.
pub fn networks_of(id: &str, cluster: &Value) -> [String; 2] {
    let named = |field| {
        cluster.at("networkConfig").given(field).or(cluster.given(field)).map(id::from_link)
    };
    let qualify = |name: &str, parent: String| {
        if name.contains('/') { name.to_owned() } else { format!("{parent}/{name}") }
    };
    let network = qualify(
        named("network").unwrap_or("default"),
        format!("projects/{}/global/networks", id::project(id)),
    );
    let parent = format!(
        "projects/{}/regions/{}/subnetworks",
        id::project(&network),
        geography::region_of(id::place(id))
    );
    let subnetwork = qualify(named("subnetwork").unwrap_or(id::name(&network)), parent);
    [network, subnetwork]
}

/// A cluster that takes addresses from the secondary range called `name`.
pub fn user_of_range<'a>(cloud: &'a Cloud, subnetwork: &str, name: &str) -> Option<&'a str> {
    let mut clusters = cloud.stored().filter(|(id, _)| id::collection(id) == "clusters");
    let uses = |cluster: &Value| {
        let policy = cluster.at("ipAllocationPolicy");
        policy["clusterSecondaryRangeName"] == name
            || policy["servicesSecondaryRangeName"] == name
            || policy.texts("additionalPodRangesConfig.podRangeNames").contains(&name)
            || cluster
                .items("nodePools")
                .iter()
                .any(|pool| pool.text("networkConfig.podRange") == name)
    };
    clusters
        .find(|(id, cluster)| networks_of(id, cluster)[1] == subnetwork && uses(cluster))
        .map(|(id, _)| id)
}

/// Settles a new cluster's network fields, and returns what is to be made for it.
pub fn place_cluster(cloud: &Cloud, id: &str, cluster: &mut Value) -> Result<Vec<Change>> {
    cluster.unset("networkConfig.network");
    cluster.unset("networkConfig.subnetwork");
    let mut changes = Vec::new();
    let [network, subnetwork] = networks_of(id, cluster);
    if cloud.get(&network).is_none() || id::collection(&network) != "networks" {
        return Err(ApiError::invalid(format!(
            "Network \"{}\" does not exist.",
            cluster.text("network")
        )));
    }
    let mut site = Site { cloud, borrower: id, network, subnetwork, changes: &mut changes };
    let mut policy = cluster.unset("ipAllocationPolicy").unwrap_or_default();
    let (name, short_id) = (id::name(id), cluster.text("id")[..8].to_owned());
    let own_name = |purpose| format!("gke-{name}-{purpose}-{short_id}");
    if policy.flag("createSubnetwork") {
        let name = policy.given("subnetworkName").map_or_else(|| own_name("subnet"), str::to_owned);
        site.make_subnetwork(
            &name,
            policy.given("nodeIpv4CidrBlock").unwrap_or("/22"),
            cluster.text("createTime"),
        )?;
    } else {
        site.check_subnetwork(cluster.given("subnetwork"))?;
    }

    let pod_block = policy
        .given("clusterIpv4CidrBlock")
        .or(cluster.given("clusterIpv4Cidr"))
        .map(str::to_owned);
    let (pods, services) = if policy.flag("useRoutes") {
        if policy.flag("useIpAliases") {
            return Err(ApiError::invalid("use_ip_aliases and use_routes cannot both be true."));
        }
        cluster.set("nodeIpv4CidrSize", 24);
        (site.free_range(pod_block.as_deref().unwrap_or("/14"))?, MANAGED_SERVICES.to_owned())
    } else {
        policy.set("useIpAliases", true);
        let pods = site.range(
            &mut policy,
            "clusterSecondaryRangeName",
            &own_name("pods"),
            pod_block.as_deref().unwrap_or("/14"),
        )?;
        let block = policy
            .given("servicesIpv4CidrBlock")
            .filter(|&block| block != "/20")
            .unwrap_or(MANAGED_SERVICES)
            .to_owned();
        let services = if block == MANAGED_SERVICES && !policy.has("servicesSecondaryRangeName") {
            block
        } else {
            site.range(&mut policy, "servicesSecondaryRangeName", &own_name("services"), &block)?
        };
        if pods == services {
            return Err(ApiError::invalid(
                "Pods and services cannot use the same secondary range.",
            ));
        }
        for (field, range) in [("clusterIpv4Cidr", &pods), ("servicesIpv4Cidr", &services)] {
            policy.set(field, range.as_str());
            policy.set(&format!("{field}Block"), range.as_str());
        }
        (pods, services)
    };

    cluster.set("ipAllocationPolicy", policy);
    cluster.set("clusterIpv4Cidr", pods);
    cluster.set("servicesIpv4Cidr", services);
    for (field, id) in [("network", site.network), ("subnetwork", site.subnetwork)] {
        cluster.set(field, id::name(&id));
        cluster.set(&format!("networkConfig.{field}"), id);
    }
    let additional = cluster.texts("ipAllocationPolicy.additionalPodRangesConfig.podRangeNames");
    check_ranges_exist(cloud, id, cluster, &additional)?;
    Ok(changes)
}

/// Settles a new pool's network fields, and adds to `changes` what is to be made for it.
pub fn place_pool(
    cloud: &Cloud,
    id: &str,
    cluster: &Value,
    pool: &mut Value,
    changes: &mut Vec<Change>,
) -> Result<()> {
    let [network, subnetwork] = networks_of(id, cluster);
    let mut config = pool.unset("networkConfig").unwrap_or_default();
    config.fill("subnetwork", subnetwork);
    let subnetwork = id::from_link(config.text("subnetwork")).to_owned();
    let mut site = Site { cloud, borrower: id, network, subnetwork, changes };
    let range = if config.unset("createPodRange").is_some() {
        let short_id = crate::google::token::random_hex();
        config.fill("podRange", format!("gke-{}-pods-{}", id::name(id), &short_id[..8]));
        Some(site.lend_range(
            config.text("podRange"),
            config.given("podIpv4CidrBlock").unwrap_or("/14"),
        )?)
    } else if let Some(name) = config.given("podRange") {
        Some(site.existing_range(name)?)
    } else {
        config.set("podRange", cluster.given("ipAllocationPolicy.clusterSecondaryRangeName"));
        cluster.given("ipAllocationPolicy.clusterIpv4CidrBlock").map(str::to_owned)
    };
    config.set("podIpv4CidrBlock", range);
    config.fill("networkTierConfig", cluster.at("ipAllocationPolicy.networkTierConfig").clone());
    config
        .fill("enablePrivateNodes", cluster.flag(super::endpoints::PRIVATE_NODES).then_some(true));
    pool.set("networkConfig", config);
    Ok(())
}

pub fn check_ranges_exist(cloud: &Cloud, id: &str, cluster: &Value, names: &[&str]) -> Result<()> {
    let [network, subnetwork] = networks_of(id, cluster);
    let site = Site { cloud, borrower: id, network, subnetwork, changes: &mut Vec::new() };
    names.iter().try_for_each(|name| site.existing_range(name).map(drop))
}

/// A subnetwork, as it will be once `changes` are made.
struct Site<'a> {
    cloud: &'a Cloud,
    borrower: &'a str,
    network: String,
    subnetwork: String,
    changes: &'a mut Vec<Change>,
}

impl Site<'_> {
    fn check_subnetwork(&self, named: Option<&str>) -> Result<()> {
        let (network, region) =
            (id::name(&self.network), geography::region_of(id::place(self.borrower)));
        let fits = self.cloud.get(&self.subnetwork).is_some_and(|body| {
            id::collection(&self.subnetwork) == "subnetworks"
                && id::place(&self.subnetwork) == region
                && body.given("network").is_none_or(|its| id::name(its) == network)
        });
        match named {
            _ if fits => Ok(()),
            Some(name) => Err(ApiError::invalid(format!(
                "Subnetwork \"{name}\" does not exist in network \"{network}\" and region \"{region}\"."
            ))),
            None => Err(ApiError::invalid(format!(
                "Network \"{network}\" requires specifying a subnetwork."
            ))),
        }
    }

    fn make_subnetwork(&mut self, name: &str, block: &str, created: &str) -> Result<()> {
        self.subnetwork = format!("{}/{name}", id::parent(&self.subnetwork));
        if !id::is_label(name, 63) || self.cloud.get(&self.subnetwork).is_some() {
            return Err(ApiError::invalid(format!(
                "Subnetwork \"{name}\" cannot be created: its name is invalid or taken."
            )));
        }
        let body = subnetwork::made_by_google(
            &self.subnetwork,
            &self.network,
            &self.free_range(block)?,
            created,
        );
        self.changes.push(Change::put(&self.subnetwork, body));
        self.lend(None);
        Ok(())
    }

    /// The range that `field` names. Without a name, one is made and its name is put there.
    fn range(
        &mut self,
        policy: &mut Value,
        field: &str,
        own_name: &str,
        block: &str,
    ) -> Result<String> {
        if let Some(name) = policy.given(field) {
            return self.existing_range(name);
        }
        policy.set(field, own_name);
        self.lend_range(own_name, block)
    }

    fn existing_range(&self, name: &str) -> Result<String> {
        let pending = self
            .pending()
            .find(|range| range["rangeName"] == name)
            .map(|range| range.text("ipCidrRange").to_owned());
        let stored = || {
            Some(subnetwork::secondary_range(&*self.cloud.get(&self.subnetwork)?, name)?.to_owned())
        };
        pending.or_else(stored).ok_or_else(|| {
            let (network, subnetwork) = (id::name(&self.network), id::name(&self.subnetwork));
            ApiError::invalid(format!("Secondary range \"{name}\" does not exist in network \"{network}\", subnetwork \"{subnetwork}\"."))
        })
    }

    fn lend_range(&mut self, name: &str, block: &str) -> Result<String> {
        if id::project(&self.network) != id::project(self.borrower) {
            return Err(ApiError::invalid(
                "A cluster in a shared VPC must name secondary ranges that already exist.",
            ));
        }
        if self.existing_range(name).is_ok() {
            return Err(ApiError::invalid(format!("Secondary range \"{name}\" already exists.")));
        }
        let range = self.free_range(block)?;
        self.lend(Some(json!({ "rangeName": name, "ipCidrRange": range })));
        Ok(range)
    }

    fn lend(&mut self, range: Option<Value>) {
        let (borrower, subnetwork) = (self.borrower.to_owned(), self.subnetwork.clone());
        self.changes.push(Change::Lend(Loan { borrower, subnetwork, range }));
    }

    /// What holds an `ipCidrRange` among the changes.
    fn pending(&self) -> impl Iterator<Item = &Value> {
        self.changes.iter().filter_map(|change| match change {
            Change::Lend(loan) => loan.range.as_ref(),
            Change::Put { body, .. } => Some(body),
            _ => None,
        })
    }

    /// `block` is a range, or only its size: `/14`.
    fn free_range(&self, block: &str) -> Result<String> {
        let mut taken = ranges::of_network(self.cloud, &self.network);
        taken.extend(self.pending().flat_map(ranges::of_subnetwork));
        let range = match block.strip_prefix('/') {
            Some(length) => {
                length.parse().ok().and_then(|length| ranges::find_free(length, &taken))
            }
            None => ranges::parse(block)
                .filter(|&range| !taken.iter().any(|&other| ranges::overlap(range, other))),
        };
        range.map(|range| range.to_string()).ok_or_else(|| {
            ApiError::invalid(format!(
                "The range \"{block}\" is invalid, or is not free in network \"{}\".",
                id::name(&self.network)
            ))
        })
    }
}
