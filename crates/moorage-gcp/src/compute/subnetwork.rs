//! A subnetwork of a VPC network.

use ipnet::IpNet;
use moorage_core::{Call, Field, Fields, Invalid, Json, Order, Type, Value};
use serde_json::json;

use super::{Change, Compute, Link, PATCH, Table};
use crate::{
    names::{self, Collection, NETWORKS, SUBNETWORKS},
    rows::{boolean, defaulting, number, one_of, optional, output, reference, text},
};

pub(crate) static SUBNETWORK: Compute<Subnetwork> = Compute::new();

const EXPAND: Call = Call("expandIpCidrRange");
const SET_ACCESS: Call = Call("setPrivateIpGoogleAccess");
// Compute takes each of these only in a request of its own.
const PATCH_LOGS: Call = Call("patch logs");
const PATCH_PURPOSE: Call = Call("patch purpose");
const PATCH_RANGES: Call = Call("patch ranges");
const PATCH_ROLE: Call = Call("patch role");

const RANGES: &str = "secondary_ip_range";
const SEND_EMPTY: &str = "send_secondary_ip_range_if_empty";

const PURPOSES: &[&str] = &[
    "PRIVATE",
    "PRIVATE_RFC_1918",
    "PRIVATE_NAT",
    "PRIVATE_SERVICE_CONNECT",
    "PEER_MIGRATION",
    "REGIONAL_MANAGED_PROXY",
    "GLOBAL_MANAGED_PROXY",
    "INTERNAL_HTTPS_LOAD_BALANCER",
];
const IPV6_GOOGLE_ACCESS: &[&str] = &[
    "DISABLE_GOOGLE_ACCESS",
    "ENABLE_OUTBOUND_VM_ACCESS_TO_GOOGLE",
    "ENABLE_BIDIRECTIONAL_ACCESS_TO_GOOGLE",
];
const INTERVALS: &[&str] = &[
    "INTERVAL_5_SEC",
    "INTERVAL_30_SEC",
    "INTERVAL_1_MIN",
    "INTERVAL_5_MIN",
    "INTERVAL_10_MIN",
    "INTERVAL_15_MIN",
];
const METADATA: &[&str] = &["INCLUDE_ALL_METADATA", "EXCLUDE_ALL_METADATA", "CUSTOM_METADATA"];

pub(crate) struct Subnetwork;

impl Table for Subnetwork {
    const KIND: &'static str = "gcp.compute.subnetwork";
    const COLLECTION: Collection = SUBNETWORKS;
    const CAN_BE_HELD: bool = true;
    const LINKS: &'static [Link] = &[Link("network", NETWORKS)];

    fn rows() -> Vec<Field> {
        let range = || text("ip_cidr_range").check(names::check_range);
        let internal_range = || reference("reserved_internal_range", Type::Text);
        let secondary =
            vec![text("range_name").required().check(names::check_name), range(), internal_range()];
        let log = |row: Field| row.under("log_config", "logConfig");
        let sampling = Field::new("flow_sampling", Type::Float).check(check_fraction);
        vec![
            reference("network", Type::Text).required(),
            range().in_place_if(EXPAND, grows),
            internal_range(),
            // GKE adds ranges of its own.
            Field::new(RANGES, Type::blocks(Order::Keyed(&["range_name"]), secondary))
                .api("secondaryIpRanges")
                .in_place(PATCH_RANGES)
                .resets()
                .stays_if_omitted(),
            boolean(SEND_EMPTY).local(),
            boolean("private_ip_google_access").in_place(SET_ACCESS).zero_dropped(),
            one_of("private_ipv6_google_access", IPV6_GOOGLE_ACCESS).in_place(PATCH),
            one_of("stack_type", &["IPV4_ONLY", "IPV4_IPV6", "IPV6_ONLY"]).in_place(PATCH),
            one_of("ipv6_access_type", &["EXTERNAL", "INTERNAL"]).in_place(PATCH),
            text("external_ipv6_prefix").zero_dropped().check(names::check_range),
            reference("ip_collection", Type::Text).in_place(PATCH),
            one_of("purpose", PURPOSES).in_place(PATCH_PURPOSE).canonical(canonical_purpose),
            one_of("role", &["ACTIVE", "BACKUP"]).in_place(PATCH_ROLE),
            optional(Field::new("log_config", Type::Block).api("logConfig.enable"), PATCH_LOGS),
            log(defaulting(one_of("aggregation_interval", INTERVALS), PATCH_LOGS, INTERVALS[0])),
            log(defaulting(sampling, PATCH_LOGS, 0.5)),
            log(defaulting(one_of("metadata", METADATA), PATCH_LOGS, METADATA[0])),
            log(optional(Field::new("metadata_fields", Type::text_set()), PATCH_LOGS)),
            log(defaulting(text("filter_expr"), PATCH_LOGS, "true")),
            output("gateway_address"),
            output("ipv6_cidr_range"),
            output("internal_ipv6_prefix"),
            output("state"),
            output("creation_timestamp"),
            number("subnetwork_id").api("id").computed(),
        ]
    }

    fn complete(fields: &mut Fields) -> Vec<Invalid> {
        // The provider removes the last ranges only when it is told to.
        if fields.get(RANGES).is_none_or(|ranges| ranges.as_list() == Some(&[])) {
            match fields.bool(SEND_EMPTY) {
                Some(true) => fields.set(RANGES, Value::List(Vec::new())),
                _ => _ = fields.remove(RANGES),
            }
        }

        let mut problems = Vec::new();
        let has_range = |fields: &Fields| {
            fields.contains_key("ip_cidr_range") || fields.contains_key("reserved_internal_range")
        };
        let may_be_ipv6 = fields
            .get("stack_type")
            .is_some_and(|stack| stack.as_text().is_none_or(|stack| stack == "IPV6_ONLY"));
        if !has_range(fields) && !may_be_ipv6 {
            problems.push(Invalid::new("ip_cidr_range", "is required"));
        }
        let mut seen = Vec::new();
        for range in fields.list(RANGES).iter().filter_map(Value::as_map) {
            let Some(name) = range.text("range_name") else { continue };
            if seen.contains(&name) {
                problems.push(Invalid::new(RANGES, format!("has two ranges named {name:?}")));
            } else if !has_range(range) {
                problems.push(Invalid::new(RANGES, format!("{name:?} needs an `ip_cidr_range`")));
            }
            seen.push(name);
        }
        let is_custom = fields.text("log_config.metadata").is_none_or(|m| m == "CUSTOM_METADATA");
        if !is_custom && !fields.list("log_config.metadata_fields").is_empty() {
            let message = "needs `metadata = \"CUSTOM_METADATA\"`";
            problems.push(Invalid::new("log_config.metadata_fields", message));
        }
        problems
    }

    /// Compute goes on reporting log settings that no longer apply.
    fn clean(reply: &mut Json) {
        let Some(logs) = reply.get_mut("logConfig").filter(|logs| logs.is_object()) else { return };
        if logs["enable"] != true {
            *logs = json!({"enable": false});
        } else if logs["metadata"] != "CUSTOM_METADATA" {
            logs["metadataFields"] = json!([]);
        }
    }

    fn bodies(mut change: Change<'_>) -> Vec<Json> {
        if let Some(wanted) = change.body["secondaryIpRanges"].as_array() {
            let live = change.before["secondaryIpRanges"].as_array();
            let steps = range_steps(live.map_or(&[], Vec::as_slice), wanted).into_iter();
            return steps.map(|ranges| json!({"secondaryIpRanges": ranges})).collect();
        }
        change.widen_logs();
        vec![change.body]
    }
}

/// The lists to send in turn. Compute cannot alter a secondary range, nor both remove and add in
/// one request. A range that stays is sent back just as it came, with fields that we do not know.
fn range_steps(live: &[Json], wanted: &[Json]) -> Vec<Vec<Json>> {
    let meets = |live: &Json, wanted: &Json| {
        let same =
            |a: &Json, b: &Json| a.as_str().map(names::relative) == b.as_str().map(names::relative);
        wanted.as_object().into_iter().flatten().all(|(key, value)| same(&live[key], value))
    };
    let kept: Vec<_> =
        live.iter().filter(|l| wanted.iter().any(|w| meets(l, w))).cloned().collect();
    let added = wanted.iter().filter(|w| !kept.iter().any(|l| meets(l, w)));
    let all: Vec<_> = kept.iter().chain(added).cloned().collect();
    if kept.len() < live.len() && kept.len() < all.len() { vec![kept, all] } else { vec![all] }
}

fn grows(from: &Value, to: &Value) -> bool {
    let range = |value: &Value| value.as_text()?.parse::<IpNet>().ok();
    range(from).zip(range(to)).is_some_and(|(from, to)| to.contains(&from))
}

fn canonical_purpose(purpose: &Value) -> Value {
    if purpose.as_text() == Some("PRIVATE_RFC_1918") { "PRIVATE".into() } else { purpose.clone() }
}

fn check_fraction(value: &Value) -> Option<String> {
    let fraction = value.to_json().as_f64()?;
    (!(0.0..=1.0).contains(&fraction)).then(|| "must be from 0 to 1".to_owned())
}
