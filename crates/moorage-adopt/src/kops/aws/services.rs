//! The termination handler's queue, rules and hooks, the DNS records, and the issuer's documents.
//!
//! kOps deletes queues and rules by a prefix of their names, which takes a sibling's too. Here each
//! is read by its whole name, and must have the tag.

use moorage_core::{Address, Fields, Problem, Value};
use moorage_kops::{address_of_addon, adopted::fit};
use moorage_manifest::{BucketScheme, DnsKind};

use super::{BALANCER, Site, VPC};
use crate::{
    Evidence,
    kops::{
        search::{Search, keyed, named_and},
        takeover::{by_destination, record_names},
    },
};

const EVENTS: [&str; 5] = [
    "ASGLifecycle",
    "InstanceScheduledChange",
    "InstanceStateChange",
    "RebalanceRecommendation",
    "SpotInterruption",
];

/// `machines` has the addresses of the cluster's machines.
pub(super) async fn search(
    search: &mut Search,
    site: &Site<'_>,
    machines: &[String],
) -> Result<(), Problem> {
    interruptions(search, site).await?;
    records(search, site, machines).await?;
    documents(search, site).await
}

async fn interruptions(search: &mut Search, site: &Site<'_>) -> Result<(), Problem> {
    let (reader, handler) = (site.reader, address_of_addon("node-termination-handler"));
    let queue = format!("{}-nth", fit(&site.cluster.name.replace('.', "-"), 75));
    if let Some(queue) = reader.read("aws.sqs.queue", site.arn("sqs", &queue)).await? {
        search.consider(reader, format!("{handler}.queue"), &queue, site.evidence(&queue));
    }
    for event in EVENTS {
        let id = site.arn("events", &format!("rule/{}-{event}", fit(&site.cluster.name, 40)));
        let Some(rule) = reader.read("aws.events.rule", id).await? else { continue };
        let address = format!("{handler}.{}", keyed("rule", event));
        if search.consider(reader, &address, &rule, site.evidence(&rule)).is_none() {
            continue;
        }
        for id in &rule.live.holders {
            let Some(target) = reader.read("aws.events.target", id.as_str()).await? else {
                continue;
            };
            let evidence = match search.owns(target.text("target_arn")) {
                true => Evidence::Proof("it leads from the cluster's rule to its queue".to_owned()),
                false => {
                    Evidence::Likely("it is on the cluster's rule, but leads elsewhere".to_owned())
                }
            };
            search.consider(reader, format!("{address}.target"), &target, evidence);
        }
    }
    for name in site.manifests.groups.iter().map(|group| &group.name) {
        let address = Address::new(keyed("group", name));
        let Some(group) = search.taken.get(&address) else { continue };
        let inside = site.place.clone().with("autoscaling_group_arn", group.id.as_str());
        let hook = inside.clone().with("name", format!("{name}-NTHLifecycleHook"));
        let parts = [
            ("lifecycle_hook", hook, format!("{handler}.{}", keyed("hook", name))),
            ("warm_pool", inside, format!("{address}.warm_pool")),
        ];
        for (sort, fields, address) in parts {
            if let Some(found) =
                search.read_as(reader, &format!("aws.autoscaling.{sort}"), &fields).await?
            {
                search.consider(
                    reader,
                    address,
                    &found,
                    named_and(true, "it is on the cluster's group"),
                );
            }
        }
    }
    Ok(())
}

async fn records(search: &mut Search, site: &Site<'_>, machines: &[String]) -> Result<(), Problem> {
    let (reader, dns) = (site.reader, &site.cluster.dns);
    if *dns.kind == DnsKind::None {
        return Ok(());
    }
    let own_vpc = search.of_kind(VPC).next().map(|vpc| vpc.text("id").to_owned());
    let mut question = match dns.zone.as_deref() {
        Some(name) if name.contains('.') => Fields::new().with("name", name.as_str()),
        Some(id) => Fields::new().with("zone_id", id.as_str()),
        None => Fields::new().with("containing", site.cluster.name.as_str()),
    };
    question.set("private_zone", *dns.kind == DnsKind::Private);
    let vpc = own_vpc.clone().or(site.cluster.network.id.as_ref().map(ToString::to_string));
    question.extend(vpc.map(|vpc| ("vpc_id".to_owned(), vpc.into())));
    let zone = match reader.ask("aws.route53.zone", "the cluster's hosted zone", question).await {
        Ok(zone) => zone,
        Err(problem) => {
            let message = format!("no DNS record is adopted: {}", problem.message);
            search.warnings.push(Problem::new(message).at(&dns.kind.place));
            return Ok(());
        }
    };
    let in_zone = site.place.clone().with("zone_id", zone.text("zone_id").unwrap_or_default());

    let balancers = search.of_kind(BALANCER).map(|it| it.text("dns_name").to_lowercase());
    let ours: Vec<_> = balancers.chain(machines.iter().cloned()).collect();
    for (name, family) in record_names(site.cluster).iter().flat_map(|it| [(it, "A"), (it, "AAAA")])
    {
        let record = in_zone.clone().with("name", name.as_str()).with("type", family);
        let Some(found) = search.read_as(reader, "aws.route53.record", &record).await? else {
            continue;
        };
        let alias = found.text("alias.name").to_lowercase();
        let alias = Some(alias.trim_start_matches("dualstack.").trim_end_matches('.'));
        let values = found.live.fields.list("records").iter().filter_map(Value::as_text);
        let targets: Vec<_> = values.chain(alias.filter(|it| !it.is_empty())).collect();
        let address = keyed("record", format_args!("{name} {family}"));
        search.consider(reader, address, &found, by_destination(&targets, &ours));
    }

    if let Some(vpc) = own_vpc.filter(|_| *dns.kind == DnsKind::Private)
        && let Some(found) =
            search.read_as(reader, ASSOCIATION, &in_zone.with("vpc_id", vpc)).await?
    {
        let evidence = Evidence::Proof("it joins the cluster's own VPC to its zone".to_owned());
        search.consider(reader, "network.zone", &found, evidence);
    }
    Ok(())
}

const ASSOCIATION: &str = "aws.route53.zone_association";

/// They have no tags. They are the cluster's if its provider trusts the issuer that they make up.
async fn documents(search: &mut Search, site: &Site<'_>) -> Result<(), Problem> {
    let Some(discovery) = &site.cluster.iam.issuer_discovery else { return Ok(()) };
    let (store, base) = (&discovery.store, site.cluster.config_base.as_ref());
    let is_in_kops_store =
        base.is_some_and(|base| format!("{store}/").starts_with(&format!("{base}/")));
    if store.scheme != BucketScheme::S3 || is_in_kops_store {
        return Ok(());
    }
    let is_trusted = search.of_kind("aws.iam.openid_connect_provider").any(|provider| {
        let url = provider.text("url").trim_start_matches("https://");
        let (host, path) = url.split_once('/').unwrap_or((url, ""));
        host.starts_with(&format!("{}.s3.", store.bucket)) && path == store.prefix
    });
    let documents =
        [("configuration", ".well-known/openid-configuration"), ("keys", "openid/v1/jwks")];
    for (part, path) in documents {
        let key = format!("{}/{path}", store.prefix);
        let object = site
            .place
            .clone()
            .with("bucket", &*store.bucket)
            .with("key", key.trim_start_matches('/'));
        match search.read_as(site.reader, "aws.s3.object", &object).await {
            Ok(Some(found)) => {
                let evidence =
                    named_and(is_trusted, "the cluster's OIDC provider trusts its issuer");
                search.consider(site.reader, format!("discovery.{part}"), &found, evidence);
            }
            Ok(None) => {}
            Err(problem) => search.warnings.push(problem.at(&discovery.place)),
        }
    }
    Ok(())
}
