//! Classic load balancers, as far as it takes to make, find and delete one.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::arn::{Arn, tail};
use super::call::{Call, pick, stable_hex};
use super::cloud::Cloud;
use super::elbv2::placement::{self, Interfaces, PUBLIC};
use super::elbv2::{NAME, PAGING, TAGS, check_name};
use super::error::{ApiError, Result, require};
use super::schema::Schema;
use super::service::Service;
use super::tag_rules::remove_keys;
use crate::document::Document;

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::parse(include_str!("elb.schema")));

pub static SERVICE: Service = Service {
    signing_name: NAME,
    schema: &SCHEMA,
    throttling: "Throttling",
    kind: |arn| is_classic(arn).then_some("aws.elb.load_balancer"),
    actions: &[
        ("CreateLoadBalancer", create),
        ("DescribeLoadBalancers", describe),
        ("DeleteLoadBalancer", delete),
        ("AddTags", add_tags),
        ("RemoveTags", remove_tags),
        ("DescribeTags", describe_tags),
    ],
};

const SETTINGS: &[&str] = &["Scheme", "Subnets", "SecurityGroups", "ListenerDescriptions"];

fn is_classic(arn: &Arn) -> bool {
    arn.resource.strip_prefix("loadbalancer/").is_some_and(|name| !name.contains('/'))
}

fn arn(call: &Call, name: &str) -> String {
    call.arn(NAME, &format!("loadbalancer/{name}"))
}

/// Returns the load balancer that has the name already, if it has the same settings.
fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (input, name) = (&call.input, call.input.text("LoadBalancerName"));
    check_name(name)?;
    if input.has("AvailabilityZones") {
        return Err(ApiError::not_simulated("load balancers in a default VPC"));
    }
    let scheme = input.given("Scheme").unwrap_or(PUBLIC);
    require([PUBLIC, "internal"].contains(&scheme), "InvalidScheme", "The scheme is not valid")?;
    let subnets = placement::subnets(cloud, call, &input.texts("Subnets"), scheme)?;
    let groups = input.texts("SecurityGroups");
    placement::check_security_groups(cloud, call, &groups, subnets[0].text("VpcId"))?;

    let arn = arn(call, name);
    let listeners =
        input.items("Listeners").iter().map(|it| json!({ "Listener": it, "PolicyNames": [] }));
    let mut balancer = call.pick(SETTINGS);
    balancer.fill_all(&json!({
        "CreatedTime": call.time(),
        "VPCId": subnets[0]["VpcId"],
        "AvailabilityZones": subnets.iter().map(|it| it.text("AvailabilityZone")).collect::<Value>(),
        "ListenerDescriptions": listeners.collect::<Value>(),
    }));
    let mut balancer = complete(call, &arn, balancer);
    if let Some(twin) = cloud.get(&arn).map(|twin| complete(call, &arn, twin.clone())) {
        let message = format!(
            "Load Balancer named {name} already exists and it is configured with different parameters."
        );
        require(
            pick(&twin, SETTINGS) == pick(&balancer, SETTINGS),
            "DuplicateLoadBalancerName",
            message,
        )?;
        return Ok(twin);
    }
    TAGS.add(&mut balancer, input.items("Tags"))?;
    for id in input.items("Subnets") {
        Interfaces::of(&arn).add(cloud, call, &json!({ "SubnetId": id }), &groups)?;
    }
    cloud.create(&arn, balancer.clone());
    Ok(balancer)
}

fn complete(call: &Call, arn: &str, mut balancer: Value) -> Value {
    let (name, region) = (tail(arn), call.region.name());
    let internal = if balancer.text("Scheme") == "internal" { "internal-" } else { "" };
    balancer.fill_all(&json!({
        "LoadBalancerName": name,
        "DNSName": format!("{internal}{name}-{}.{region}.elb.amazonaws.com", stable_hex(arn, 10)),
        "CanonicalHostedZoneNameID": placement::hosted_zone(region, "application"),
        "CreatedTime": "2020-01-01T00:00:00Z",
        "Scheme": PUBLIC,
        "Subnets": [],
        "SecurityGroups": [],
        "Instances": [],
        "ListenerDescriptions": [],
    }));
    balancer
}

fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let mut balancers = named(cloud, call)?;
    if balancers.is_empty() {
        balancers = (cloud.list_seen(&arn(call, "")))
            .filter(|(arn, _)| Arn::parse(arn).is_some_and(|arn| is_classic(&arn)))
            .map(|(arn, body)| (arn.to_owned(), complete(call, arn, body.into_owned())))
            .collect();
    }
    PAGING.reply(call, "LoadBalancerDescriptions", balancers)
}

/// Succeeds if there is no such load balancer.
fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let name = call.input.text("LoadBalancerName");
    check_name(name)?;
    let arn = arn(call, name);
    cloud.remove(&arn);
    Interfaces::of(&arn).release(cloud, call);
    Ok(Value::Null)
}

fn add_tags(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    for (arn, _) in named(cloud, call)? {
        cloud.edit(&arn, |balancer| TAGS.add(balancer, call.input.items("Tags"))).transpose()?;
    }
    Ok(Value::Null)
}

fn remove_tags(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let keys: Vec<_> = call.input.items("Tags").iter().map(|tag| tag.text("Key")).collect();
    for (arn, _) in named(cloud, call)? {
        cloud.edit(&arn, |balancer| remove_keys(balancer, &keys));
    }
    Ok(Value::Null)
}

fn describe_tags(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let describe = |(arn, it): &(String, Value)| json!({ "LoadBalancerName": tail(arn), "Tags": it.items("Tags") });
    Ok(json!({ "TagDescriptions": named(cloud, call)?.iter().map(describe).collect::<Value>() }))
}

/// Those in the request's `LoadBalancerNames`, all of which must exist.
fn named(cloud: &Cloud, call: &Call) -> Result<Vec<(String, Value)>> {
    let find = |name: &str| {
        check_name(name)?;
        let arn = arn(call, name);
        let body = cloud.seen(&arn).ok_or_else(|| {
            let message = format!("There is no ACTIVE Load Balancer named '{name}'");
            ApiError::new("LoadBalancerNotFound", message)
        })?;
        Ok((arn.clone(), complete(call, &arn, body.into_owned())))
    };
    call.input.texts("LoadBalancerNames").into_iter().map(find).collect()
}
