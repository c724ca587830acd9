//! The load balancers of the API, the join service and etcd, and the names that lead to them.
//!
//! Any team can point a backend service at a cluster's groups, or have one with no backends at all.
//! So each part needs kOps's exact name as well as its tie.

use moorage_core::{Fields, Problem, ResourceId, Value};
use moorage_manifest::DnsKind;

use super::{MANAGER, Site, is_used, links};
use crate::kops::{
    search::{Search, Sighted, keyed, named_and},
    takeover::{by_destination, record_names},
};

const RULE: &str = "gcp.compute.forwarding_rule";
const BACKEND: &str = "gcp.compute.backend_service";
const POOL: &str = "gcp.compute.target_pool";
const ADDRESS: &str = "gcp.compute.address";

const SERVICES: [&str; 4] = ["api", "cilium-etcd", "etcd", "kops-controller"];

/// Returns the address at which clients reach the API, if a load balancer has one.
pub(super) async fn search(
    search: &mut Search,
    site: &Site<'_>,
    machines: &[String],
) -> Result<Option<String>, Problem> {
    let read = async |kind, collection, thing: &str| {
        site.reader.read(kind, site.regional(collection, &site.name(thing))).await
    };
    // The external front of each comes first, and then an internal one in each subnetwork.
    let subnets = || site.cluster.subnets.iter().map(|subnet| format!("-{}", subnet.name));
    let ends: Vec<_> = [String::new()].into_iter().chain(subnets()).collect();
    let fronts = SERVICES.iter().flat_map(|it| ends.iter().map(move |end| format!("{it}{end}")));
    let (fronts, mut rules): (Vec<_>, _) = (fronts.collect(), Vec::new());
    for front in &fronts {
        rules.extend(read(RULE, "forwardingRules", front).await?.map(|rule| (front, rule)));
    }
    let is_labelled = |search: &Search, rule: &Sighted| {
        matches!(site.by_label(search, rule), Some(crate::Evidence::Proof(_)))
    };
    let is_fronted = |search: &Search, pointer, back: &Sighted| {
        let mut rules = rules.iter().filter(|(_, rule)| is_labelled(search, rule));
        rules.any(|(_, rule)| links(&rule.live.body, pointer) == [back.id.as_str()])
    };

    if let Some(pool) = read(POOL, "targetPools", "api").await? {
        let is_tied =
            is_used(search, MANAGER, "/targetPools", &pool) || is_fronted(search, "/target", &pool);
        let evidence = named_and(is_tied, "it leads to the cluster's machines");
        search.consider(site.reader, part("target_pool", "api"), &pool, evidence);
    }
    for service in SERVICES {
        let Some(backend) = read(BACKEND, "backendServices", service).await? else { continue };
        let managers = search.model(BACKEND).references(&backend.live.fields);
        let managers: Vec<_> =
            managers.iter().filter(|it| it.id.as_str().contains("/zones/")).collect();
        let is_tied = match managers.is_empty() {
            true => is_fronted(search, "/backendService", &backend),
            false => managers.iter().all(|manager| search.owns(manager.id.as_str())),
        };
        let evidence = named_and(is_tied, "it leads to the cluster's groups and no others");
        search.consider(site.reader, part("backend_service", service), &backend, evidence);
    }
    checks(search, site).await?;

    let mut api_address = None;
    for (front, rule) in &rules {
        let back = ["/target", "/backendService"].map(|at| links(&rule.live.body, at)).concat();
        let leads_to_ours = back.iter().any(|back| search.owns(back));
        let evidence = site.by_label(search, rule);
        let evidence =
            evidence.unwrap_or(named_and(leads_to_ours, "it leads to the cluster's machines"));
        if let Some(address) =
            search.consider(site.reader, part("forwarding_rule", front), rule, evidence)
        {
            search.outlive(&address, back.into_iter().map(ResourceId::new));
            if front.starts_with("api") && api_address.is_none() {
                api_address = rule.live.body["IPAddress"].as_str().map(String::from);
            }
        }
    }
    for front in &fronts {
        let Some(address) = read(ADDRESS, "addresses", front).await? else { continue };
        let (users, ip) = (links(&address.live.body, "/users"), &address.live.body["address"]);
        let is_its = |rule: &Sighted| rule.live.body["IPAddress"] == *ip;
        let is_tied =
            search.of_kind(RULE).any(is_its) && users.iter().all(|user| search.owns(user));
        let evidence = named_and(is_tied, "the cluster's load balancer alone has it");
        search.consider(site.reader, part("address", front), &address, evidence);
    }
    search.order(&[RULE], &[ADDRESS]);

    records(search, site, machines).await?;
    Ok(api_address)
}

fn part(sort: &str, name: &str) -> String {
    format!("api.{}", keyed(sort, name))
}

async fn checks(search: &mut Search, site: &Site<'_>) -> Result<(), Problem> {
    let regional = ["api", "etcd-event", "etcd-main", "kops-controller"].map(|name| {
        ("health_check", name, site.regional("healthChecks", &site.name(name)), BACKEND)
    });
    let http =
        ("http_health_check", "api", site.global("httpHealthChecks", &site.name("api")), POOL);
    for (sort, name, id, user) in regional.into_iter().chain([http]) {
        if let Some(check) = site.reader.read(&format!("gcp.compute.{sort}"), id).await? {
            let is_tied = is_used(search, user, "/healthChecks", &check);
            let evidence = named_and(is_tied, "the cluster's load balancer uses it");
            search.consider(site.reader, part(sort, name), &check, evidence);
        }
    }
    Ok(())
}

/// kOps leaves these to dns-controller.
async fn records(search: &mut Search, site: &Site<'_>, machines: &[String]) -> Result<(), Problem> {
    if *site.cluster.dns.kind == DnsKind::None {
        return Ok(());
    }
    let project = Fields::new().with("project", site.project);
    let zones = site.reader.ask("gcp.dns.managed_zones", "the DNS zones", project.clone()).await?;
    let fronts = search.of_kind(RULE).filter_map(|rule| rule.live.body["IPAddress"].as_str());
    let ours: Vec<_> = fronts.map(String::from).chain(machines.iter().cloned()).collect();
    for name in record_names(site.cluster) {
        for zone in zones.list("managed_zones").iter().filter_map(Value::as_map) {
            let [Some(zone), Some(domain)] = ["name", "dns_name"].map(|it| zone.text(it)) else {
                continue;
            };
            if !format!(".{name}.").ends_with(&format!(".{domain}")) {
                continue;
            }
            let record =
                project.clone().with("managed_zone", zone).with("name", format!("{name}."));
            let found = search
                .read_as(site.reader, "gcp.dns.record_set", &record.with("type", "A"))
                .await?;
            let Some(found) = found else { continue };
            let targets = found.live.fields.get("targets").map(Value::texts).unwrap_or_default();
            let address = format!("{}.{}", keyed("dns", &name), keyed("zone", zone));
            search.consider(site.reader, address, &found, by_destination(&targets, &ours));
        }
    }
    Ok(())
}
