//! A firewall rule of a VPC network.

use std::net::IpAddr;

use ipnet::IpNet;
use moorage_core::{Field, Fields, Invalid, Json, Order, Reference, Succession, Type, Value};
use serde_json::json;

use super::{Change, Compute, Link, PATCH, Stamp, Table};
use crate::{
    iam,
    names::{Collection, NETWORKS, Scope},
    rows::{
        between, boolean, defaulting, may_have_items, number, one_of, optional, output, reference,
        text,
    },
};

pub(super) static FIREWALL: Compute<Firewall> = Compute::new();

const TAGS: [&str; 2] = ["source_tags", "target_tags"];
const ACCOUNTS: [&str; 2] = ["source_service_accounts", "target_service_accounts"];
const SOURCES: [&str; 3] = ["source_ranges", "source_tags", "source_service_accounts"];

/// The protocols that Compute also knows by name.
const PROTOCOLS: [(&str, &str); 7] = [
    ("1", "icmp"),
    ("4", "ipip"),
    ("6", "tcp"),
    ("17", "udp"),
    ("50", "esp"),
    ("51", "ah"),
    ("132", "sctp"),
];

pub(super) struct Firewall;

impl Table for Firewall {
    const KIND: &'static str = "gcp.compute.firewall";
    const COLLECTION: Collection = Collection { name: "firewalls", scope: Scope::Global };
    const STAMP: Stamp = Stamp::Description;
    const LINKS: &'static [Link] = &[Link("network", NETWORKS)];

    fn rows() -> Vec<Field> {
        let set = |path| Field::new(path, Type::text_set()).in_place(PATCH);
        let ranges = |path| set(path).canonical(canonical_range).check(check_range);
        let metadata = &["INCLUDE_ALL_METADATA", "EXCLUDE_ALL_METADATA"];
        let mut rows = vec![
            reference("network", Type::Text).required(),
            one_of("direction", &["INGRESS", "EGRESS"]).absent_means("INGRESS"),
            defaulting(number("priority"), PATCH, 1000).check(between::<0, 65535>),
            optional(boolean("disabled"), PATCH),
            action("allow", "allowed"),
            action("deny", "denied"),
            ranges("source_ranges").resets(),
            ranges("destination_ranges"),
            optional(Field::new("log_config", Type::Block).api("logConfig.enable"), PATCH),
            one_of("log_config.metadata", metadata)
                .required()
                .in_place(PATCH)
                .absent_means(metadata[0])
                .resets_to(metadata[0]),
            output("creation_timestamp"),
        ];
        rows.extend(TAGS.into_iter().chain(ACCOUNTS).map(|path| set(path).resets()));
        rows
    }

    fn complete(fields: &mut Fields) -> Vec<Invalid> {
        let first_known = |paths: &[&'static str]| {
            paths.iter().copied().find(|path| !fields.list(path).is_empty())
        };
        let mut problems = Vec::new();
        for (one, other) in [(&["allow"][..], &["deny"][..]), (&TAGS, &ACCOUNTS)] {
            if let (Some(one), Some(other)) = (first_known(one), first_known(other)) {
                problems.push(Invalid::new(other, format!("cannot be in one rule with `{one}`")));
            }
        }
        if !may_have_items(fields, "allow") && !may_have_items(fields, "deny") {
            problems.push(Invalid::new("allow", "or `deny` is required"));
        }
        // Compute would take no source to mean the whole internet.
        let is_ingress = fields.get("direction").is_none_or(|d| d.as_text() == Some("INGRESS"));
        if is_ingress && !SOURCES.iter().any(|path| may_have_items(fields, path)) {
            let message = "or `source_tags` or `source_service_accounts` must name a source";
            let hint = "for a rule that applies to every address, write [\"0.0.0.0/0\"]";
            problems.push(Invalid::new("source_ranges", message).hint(hint));
        }
        problems
    }

    fn references(fields: &Fields) -> Vec<Reference> {
        let emails = ACCOUNTS.iter().flat_map(|path| fields.list(path)).filter_map(Value::as_text);
        emails.filter_map(iam::use_of_account).collect()
    }

    fn succession(_: &Fields) -> Succession {
        Succession::CreateFirst
    }

    fn clean(reply: &mut Json) {
        if reply["logConfig"]["enable"] != true {
            reply["logConfig"] = json!({"enable": false});
        }
    }

    fn bodies(mut change: Change<'_>) -> Vec<Json> {
        change.widen_logs();
        vec![change.body]
    }
}

/// A rule's protocols can change, but a rule that allows cannot become one that denies.
fn action(path: &str, api: &str) -> Field {
    let rows = vec![
        text("protocol").api("IPProtocol").required().canonical(canonical_protocol),
        Field::new("ports", Type::texts()).resets().check(check_ports),
    ];
    let keeps_its_action = |from: &Value, to: &Value| {
        [from, to].iter().all(|rules| rules.as_list().is_some_and(|rules| !rules.is_empty()))
    };
    Field::new(path, Type::blocks(Order::Unordered, rows))
        .api(api)
        .in_place_if(PATCH, keeps_its_action)
        .resets()
}

fn canonical_protocol(value: &Value) -> Value {
    let Some(text) = value.as_text() else { return value.clone() };
    let name = PROTOCOLS.iter().find(|(number, _)| *number == text).map_or(text, |(_, name)| name);
    name.to_ascii_lowercase().into()
}

fn parse_range(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
}

fn canonical_range(value: &Value) -> Value {
    value.as_text().and_then(parse_range).map_or_else(|| value.clone(), |r| r.to_string().into())
}

fn check_range(value: &Value) -> Option<String> {
    let bad = value.texts().into_iter().find(|text| parse_range(text).is_none());
    bad.map(|_| "must hold addresses or ranges, like \"10.0.0.0/8\"".to_owned())
}

fn check_ports(value: &Value) -> Option<String> {
    let is_valid = |text: &str| {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        matches!((first.parse::<u16>(), last.parse::<u16>()), (Ok(first), Ok(last)) if first <= last)
    };
    let bad = value.texts().into_iter().find(|text| !is_valid(text));
    bad.map(|_| "must hold ports or ranges of them, like \"443\" or \"8000-8080\"".to_owned())
}
