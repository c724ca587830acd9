//! Listeners, with their default actions and no further rules. Certificates need not exist.

use serde_json::{Value, json};

use super::{
    BALANCER, INVALID, LISTENER, MISCONFIGURED, NAME, PAGING, TAGS, TARGET_GROUP, balancer,
    placement, target_group,
};
use crate::aws::arn::Arn;
use crate::aws::call::{Call, pick, random_hex};
use crate::aws::cloud::{Cloud, Step};
use crate::aws::error::{Result, require};
use crate::document::{Document, merge_patch};

const ACTIONS: &str = "DefaultActions";
const FORWARDED: &str = "ForwardConfig.TargetGroups";
const SETTINGS: &[&str] = &["Port", "Protocol", "SslPolicy", "Certificates", "AlpnPolicy", ACTIONS];

pub fn create(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (balancer_arn, balancer) = BALANCER.requested(cloud, call)?;
    let arn = prefix(balancer_arn) + &random_hex(16);
    let mut listener = LISTENER.completed(&arn, call.pick(SETTINGS));
    check(cloud, call, &balancer, &listener)?;
    if let Some(twin) = on_same_port(cloud, &listener) {
        require_free(pick(&twin, SETTINGS) == pick(&listener, SETTINGS))?;
        return Ok(json!({ "Listeners": [twin] }));
    }
    TAGS.add(&mut listener, call.input.items("Tags"))?;
    cloud.create(&arn, listener.clone());
    Ok(json!({ "Listeners": [listener] }))
}

/// A forward to one group is returned in both of the ways in which it can be written.
pub fn complete(arn: &str, listener: &mut Value) {
    listener.set("LoadBalancerArn", balancer_of(arn));
    if is_secure(listener) {
        listener.fill("SslPolicy", "ELBSecurityPolicy-2016-08");
    }
    for action in listener.items_mut(ACTIONS).iter_mut().filter(|it| it.text("Type") == "forward") {
        if let Some(group) = action.given("TargetGroupArn") {
            action.fill(FORWARDED, json!([{ "TargetGroupArn": group }]));
        } else if let [only] = action.items(FORWARDED) {
            action.set("TargetGroupArn", only["TargetGroupArn"].clone());
        }
        action.fill("ForwardConfig.TargetGroupStickinessConfig.Enabled", false);
    }
}

fn check(cloud: &Cloud, call: &Call, balancer: &Value, listener: &Value) -> Result<()> {
    let protocol = listener.text("Protocol");
    require(
        listener.has("Port") && !protocol.is_empty(),
        INVALID,
        "A listener needs a protocol and a port",
    )?;
    let is_supported =
        protocol != "GENEVE" && balancer::is_network(balancer) != target_group::is_http(protocol);
    let message = format!("A {} load balancer takes no {protocol} listener", balancer.text("Type"));
    require(is_supported, "UnsupportedProtocol", message)?;
    check_encryption(listener)?;

    require(!listener.items(ACTIONS).is_empty(), INVALID, "A default action must be specified")?;
    for action in listener.items(ACTIONS) {
        let is_valid = match action.text("Type") {
            "forward" => !action.items(FORWARDED).is_empty(),
            _ => !balancer::is_network(balancer),
        };
        require(
            is_valid,
            "InvalidLoadBalancerAction",
            "The action is not valid for this listener",
        )?;
    }
    for arn in groups_of(listener) {
        let group = TARGET_GROUP.find(cloud, arn)?;
        let message =
            format!("The target group '{arn}' is in a different VPC than the load balancer");
        require(placement::is_in(&group, balancer.text("VpcId")), MISCONFIGURED, message)?;
        let message =
            format!("The listener and the target group '{arn}' have incompatible protocols");
        require(can_forward(protocol, group.text("Protocol")), "IncompatibleProtocols", message)?;
        let users = target_group::balancers(cloud, call, &group);
        let message = format!(
            "The target group '{arn}' cannot be associated with more than one load balancer"
        );
        let is_free = users.iter().all(|user| user == balancer.text("LoadBalancerArn"));
        require(is_free, "TargetGroupAssociationLimit", message)?;
    }
    Ok(())
}

fn check_encryption(listener: &Value) -> Result<()> {
    let certificates = listener.items("Certificates");
    if !is_secure(listener) {
        let message = "Only TLS and HTTPS listeners take a certificate or a security policy";
        return require(certificates.is_empty() && !listener.has("SslPolicy"), INVALID, message);
    }
    require(certificates.len() == 1, INVALID, "Exactly one certificate must be specified")?;
    let (certificate, policy) =
        (certificates[0].text("CertificateArn"), listener.text("SslPolicy"));
    let message = format!("Certificate '{certificate}' not found");
    require(Arn::parse(certificate).is_some(), "CertificateNotFound", message)?;
    let message = format!("SSL policy '{policy}' not found");
    require(policy.starts_with("ELBSecurityPolicy-"), "SSLPolicyNotFound", message)
}

fn can_forward(from: &str, to: &str) -> bool {
    from == to
        || matches!(
            (from, to),
            ("TCP" | "UDP", "TCP_UDP") | ("TLS", "TCP") | ("HTTP", "HTTPS") | ("HTTPS", "HTTP")
        )
}

fn is_secure(listener: &Value) -> bool {
    matches!(listener.text("Protocol"), "TLS" | "HTTPS")
}

fn on_same_port(cloud: &Cloud, listener: &Value) -> Option<Value> {
    (cloud.list(&prefix(listener.text("LoadBalancerArn"))))
        .find(|(arn, other)| other["Port"] == listener["Port"] && listener["ListenerArn"] != *arn)
        .map(|(arn, other)| LISTENER.completed(arn, other.clone()))
}

fn require_free(is_free: bool) -> Result<()> {
    let message = "A listener already exists on this port for this load balancer";
    require(is_free, "DuplicateListener", message)
}

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let arns = call.input.texts("ListenerArns");
    let message = "You must specify either listener ARNs or a load balancer ARN";
    require(arns.is_empty() == call.input.has("LoadBalancerArn"), INVALID, message)?;
    let listeners = if arns.is_empty() {
        let (balancer, _) = BALANCER.requested(cloud, call)?;
        (cloud.list_seen(&prefix(balancer)))
            .map(|(arn, it)| (arn.to_owned(), LISTENER.completed(arn, it.into_owned())))
            .collect()
    } else {
        arns.iter().map(|&arn| Ok((arn.to_owned(), find(cloud, arn)?))).collect::<Result<_>>()?
    };
    PAGING.reply(call, "Listeners", listeners)
}

pub fn modify(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let arn = call.input.text("ListenerArn");
    let mut listener = find(cloud, arn)?;
    if call.input.has("Protocol") && !is_secure(&call.input) {
        merge_patch(&mut listener, &json!({ "Certificates": null, "SslPolicy": null }));
    }
    merge_patch(&mut listener, &call.pick(SETTINGS));
    complete(arn, &mut listener);
    check(cloud, call, &BALANCER.find(cloud, &balancer_of(arn))?, &listener)?;
    require_free(on_same_port(cloud, &listener).is_none())?;
    cloud.edit(arn, |stored| SETTINGS.iter().for_each(|it| stored.set(it, listener[it].clone())));
    Ok(json!({ "Listeners": [listener] }))
}

pub fn delete(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let arn = call.input.text("ListenerArn");
    find(cloud, arn)?;
    cloud.remove(arn);
    Ok(Value::Null)
}

/// A deleted balancer's listeners can no longer be found, but hold their groups for a while.
pub fn release_all(cloud: &mut Cloud, call: &Call, balancer: &str) {
    let arns: Vec<_> = cloud.list(&prefix(balancer)).map(|(arn, _)| arn.to_owned()).collect();
    for arn in arns {
        cloud.schedule(&arn, call.operation_time, Step::Remove);
    }
}

pub fn find(cloud: &Cloud, arn: &str) -> Result<Value> {
    let listener = LISTENER.find(cloud, arn)?;
    cloud.get(&balancer_of(arn)).map(|_| listener).ok_or_else(|| LISTENER.not_found(arn))
}

/// The ARNs of the listeners that forward to a target group.
pub fn forwarding_to<'a>(
    cloud: &'a Cloud,
    call: &Call,
    group: &'a str,
) -> impl Iterator<Item = &'a str> {
    (cloud.list(&call.arn(NAME, "listener/")))
        .filter(move |(_, listener)| groups_of(listener).any(|arn| arn == group))
        .map(|(arn, _)| arn)
}

fn groups_of(listener: &Value) -> impl Iterator<Item = &str> {
    let actions = listener.items(ACTIONS).iter();
    (actions.flat_map(|action| action.items(FORWARDED).iter().chain([action])))
        .filter_map(|it| it.given("TargetGroupArn"))
}

/// The beginning of the ARNs of a balancer's listeners.
fn prefix(balancer: &str) -> String {
    balancer.replacen(":loadbalancer/", ":listener/", 1) + "/"
}

pub fn balancer_of(listener: &str) -> String {
    let parent = listener.rsplit_once('/').map_or(listener, |(parent, _)| parent);
    parent.replacen(":listener/", ":loadbalancer/", 1)
}
