//! The attributes of load balancers and target groups. Only those that were set are stored.

use serde_json::{Value, json};

use self::Values::{Any, Between, OneOf};
use super::{BALANCER, INVALID, MISCONFIGURED, TARGET_GROUP, balancer, target_group};
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result, require};
use crate::document::Document;

const LIST: &str = "Attributes";
const PROTECTION: &str = "deletion_protection.enabled";

#[derive(Clone, Copy)]
enum Values {
    Any,
    Between(u32, u32),
    OneOf(&'static str),
}

const BOOL: Values = OneOf("true false");

/// A key, its default, and what it takes.
type Row = (&'static str, &'static str, Values);

const ANY_BALANCER: &[Row] = &[
    (PROTECTION, "false", BOOL),
    ("access_logs.s3.enabled", "false", BOOL),
    ("access_logs.s3.bucket", "", Any),
    ("access_logs.s3.prefix", "", Any),
    ("ipv6.deny_all_igw_traffic", "false", BOOL),
    ("zonal_shift.config.enabled", "false", BOOL),
];
const NETWORK_BALANCER: &[Row] = &[
    ("load_balancing.cross_zone.enabled", "false", BOOL),
    ("secondary_ips.auto_assigned.per_subnet", "0", Between(0, 7)),
    (
        "dns_record.client_routing_policy",
        "any_availability_zone",
        OneOf(
            "any_availability_zone availability_zone_affinity partial_availability_zone_affinity",
        ),
    ),
];
const APPLICATION_BALANCER: &[Row] = &[
    ("load_balancing.cross_zone.enabled", "true", OneOf("true")),
    ("idle_timeout.timeout_seconds", "60", Between(1, 4000)),
    ("client_keep_alive.seconds", "3600", Between(60, 604_800)),
    ("routing.http.desync_mitigation_mode", "defensive", OneOf("monitor defensive strictest")),
    ("routing.http.drop_invalid_header_fields.enabled", "false", BOOL),
    ("routing.http.preserve_host_header.enabled", "false", BOOL),
    ("routing.http.xff_header_processing.mode", "append", OneOf("append preserve remove")),
    ("routing.http2.enabled", "true", BOOL),
    ("waf.fail_open.enabled", "false", BOOL),
];
const ANY_GROUP: &[Row] = &[
    ("deregistration_delay.timeout_seconds", "300", Between(0, 3600)),
    ("stickiness.enabled", "false", BOOL),
    (
        "load_balancing.cross_zone.enabled",
        "use_load_balancer_configuration",
        OneOf("true false use_load_balancer_configuration"),
    ),
];
const NETWORK_GROUP: &[Row] = &[
    ("stickiness.type", "source_ip", OneOf("source_ip")),
    ("deregistration_delay.connection_termination.enabled", "false", BOOL),
    ("preserve_client_ip.enabled", "true", BOOL),
    ("proxy_protocol_v2.enabled", "false", BOOL),
    ("target_health_state.unhealthy.connection_termination.enabled", "true", BOOL),
    ("target_health_state.unhealthy.draining_interval_seconds", "0", Between(0, 360_000)),
];
const APPLICATION_GROUP: &[Row] = &[
    ("stickiness.type", "lb_cookie", OneOf("lb_cookie app_cookie")),
    ("stickiness.lb_cookie.duration_seconds", "86400", Between(1, 604_800)),
    ("slow_start.duration_seconds", "0", Between(0, 900)),
    (
        "load_balancing.algorithm.type",
        "round_robin",
        OneOf("round_robin least_outstanding_requests weighted_random"),
    ),
];

pub fn describe(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (_, body, rows) = subject(cloud, call)?;
    let attribute = |(key, default, _): &Row| json!({ "Key": key, "Value": stored(&body, key).unwrap_or(default) });
    Ok(json!({ LIST: rows.iter().map(attribute).collect::<Value>() }))
}

pub fn modify(cloud: &mut Cloud, call: &Call) -> Result<Value> {
    let (arn, mut body, rows) = subject(cloud, call)?;
    for attribute in call.input.items(LIST) {
        let (key, value) = (attribute.text("Key"), attribute.text("Value"));
        let (_, default, values) =
            rows.iter().find(|(known, ..)| *known == key).ok_or_else(|| {
                ApiError::new(INVALID, format!("Attribute key '{key}' is not recognized"))
            })?;
        require(values.has(value), INVALID, format!("The value of '{key}' cannot be '{value}'"))?;
        let mut kept = body.items(LIST).to_vec();
        kept.retain(|old| old.text("Key") != key);
        kept.extend((value != *default).then(|| attribute.clone()));
        body.set_items(LIST, kept);
    }
    let has_bucket = stored(&body, "access_logs.s3.bucket").is_some();
    let message = "The value of 'access_logs.s3.bucket' cannot be empty";
    require(
        has_bucket || stored(&body, "access_logs.s3.enabled") != Some("true"),
        MISCONFIGURED,
        message,
    )?;
    cloud.edit(arn, |stored| stored.set(LIST, body[LIST].take()));
    describe(cloud, call)
}

pub fn is_protected(balancer: &Value) -> bool {
    stored(balancer, PROTECTION) == Some("true")
}

fn subject<'a>(cloud: &Cloud, call: &'a Call) -> Result<(&'a str, Value, Vec<Row>)> {
    if call.input.has("LoadBalancerArn") {
        let (arn, body) = BALANCER.requested(cloud, call)?;
        let own = if balancer::is_network(&body) { NETWORK_BALANCER } else { APPLICATION_BALANCER };
        Ok((arn, body, [ANY_BALANCER, own].concat()))
    } else {
        let (arn, body) = TARGET_GROUP.requested(cloud, call)?;
        let is_http = target_group::is_http(body.text("Protocol"));
        Ok((
            arn,
            body,
            [ANY_GROUP, if is_http { APPLICATION_GROUP } else { NETWORK_GROUP }].concat(),
        ))
    }
}

fn stored<'a>(body: &'a Value, key: &str) -> Option<&'a str> {
    body.items(LIST).iter().find(|it| it.text("Key") == key).map(|it| it.text("Value"))
}

impl Values {
    fn has(self, value: &str) -> bool {
        match self {
            Any => true,
            Between(min, max) => value.parse().is_ok_and(|it: u32| (min..=max).contains(&it)),
            OneOf(words) => words.split(' ').any(|word| word == value),
        }
    }
}
