//! A NAT gateway: one entry in its router's list. A write sends the other entries back unchanged.

use std::sync::LazyLock;

use async_trait::async_trait;
use moorage_core::{
    Disposal, Field, Fields, Invalid, Json, KindName, Live, Marking, Model, Order, Reference,
    ResourceId, Schema, ServerId, Tie, Token, Type, Value,
};
use moorage_engine::{CloudError, Create, Delete, Fate, Freshness, Read, Update};
use serde_json::json;

use super::{
    PATCH,
    address::ADDRESSES,
    calls::settle,
    router::{ROUTER, ROUTERS},
};
use crate::{
    client::{Api, ApiError, Client, Request, whole},
    deletion_policy,
    kind::Kind,
    names::{self, Collection, SUBNETWORKS},
    rows::{
        self, between, boolean, defaulting, may_have_items, number, one_of, optional, reference,
        text,
    },
};

const SOURCE: &str = "source_subnetwork_ip_ranges_to_nat";
const ALLOCATION: &str = "nat_ip_allocate_option";

/// The fields that name other resources: the repeated block that each is in, if any, and its path.
const LINKS: [(Option<&str>, &str, Collection); 7] = [
    (None, "nat_ips", ADDRESSES),
    (None, "drain_nat_ips", ADDRESSES),
    (Some("subnetwork"), "name", SUBNETWORKS),
    (Some("rules"), "action.source_nat_active_ips", ADDRESSES),
    (Some("rules"), "action.source_nat_drain_ips", ADDRESSES),
    (Some("rules"), "action.source_nat_active_ranges", SUBNETWORKS),
    (Some("rules"), "action.source_nat_drain_ranges", SUBNETWORKS),
];

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let links = |path| reference(path, Type::text_set());
    let enums = |values| Box::new(Type::Enum(values));
    let ranges = &["ALL_IP_RANGES", "PRIMARY_IP_RANGE", "LIST_OF_SECONDARY_IP_RANGES"];
    let subnetwork = vec![
        reference("name", Type::Text).required(),
        Field::new("source_ip_ranges_to_nat", Type::Set(enums(ranges))).required(),
        Field::new("secondary_ip_range_names", Type::text_set()).resets(),
    ];
    let mut rule = vec![
        number("rule_number").required().zero_dropped().check(between::<0, 65000>),
        text("match").required(),
        text("description").zero_dropped().resets(),
    ];
    let actions = LINKS.iter().filter(|(block, ..)| *block == Some("rules"));
    rule.extend(actions.map(|(_, path, _)| links(path).resets()));
    let sources = &[
        "ALL_SUBNETWORKS_ALL_IP_RANGES",
        "ALL_SUBNETWORKS_ALL_PRIMARY_IP_RANGES",
        "LIST_OF_SUBNETWORKS",
    ];
    let endpoints = &["ENDPOINT_TYPE_VM", "ENDPOINT_TYPE_SWG", "ENDPOINT_TYPE_MANAGED_PROXY_LB"];
    Schema::new(vec![
        text("name").required().check(|name| names::check_label(name, 2..=63)),
        names::identity_row("router").required(),
        names::identity_row("project"),
        names::identity_row("region"),
        deletion_policy::row(),
        one_of("type", &["PUBLIC", "PRIVATE"]).default("PUBLIC").absent_means("PUBLIC"),
        Field::new("endpoint_types", Type::List(enums(endpoints))),
        one_of(ALLOCATION, &["AUTO_ONLY", "MANUAL_ONLY"]).in_place(PATCH),
        one_of("auto_network_tier", &["PREMIUM", "STANDARD"]).in_place(PATCH),
        optional(links("nat_ips"), PATCH),
        links("drain_nat_ips").in_place(PATCH),
        one_of(SOURCE, sources).required().in_place(PATCH),
        optional(Field::new("subnetwork", Type::blocks(Order::Unordered, subnetwork)), PATCH)
            .api("subnetworks"),
        optional(Field::new("rules", Type::blocks(Order::Unordered, rule)), PATCH),
        number("min_ports_per_vm").in_place(PATCH).zero_dropped(),
        optional(number("max_ports_per_vm"), PATCH),
        boolean("enable_dynamic_port_allocation").in_place(PATCH).zero_dropped(),
        boolean("enable_endpoint_independent_mapping").in_place(PATCH).zero_dropped(),
        defaulting(number("icmp_idle_timeout_sec"), PATCH, 30),
        defaulting(number("udp_idle_timeout_sec"), PATCH, 30),
        defaulting(number("tcp_established_idle_timeout_sec"), PATCH, 1200),
        defaulting(number("tcp_transitory_idle_timeout_sec"), PATCH, 30),
        defaulting(number("tcp_time_wait_timeout_sec"), PATCH, 120),
        optional(boolean("log_config.enable"), PATCH).required(),
        one_of("log_config.filter", &["ALL", "ERRORS_ONLY", "TRANSLATIONS_ONLY"])
            .required()
            .in_place(PATCH)
            .absent_means("ALL")
            .resets_to("ALL"),
    ])
});

pub(crate) struct RouterNat;

pub(crate) fn id(router: &ResourceId, name: &str) -> ResourceId {
    ResourceId::new(format!("{router}/nats/{name}"))
}

/// The router and the name in a NAT's id.
fn split(id: &ResourceId) -> (ResourceId, &str) {
    let (router, name) = id.as_str().rsplit_once("/nats/").unwrap_or_default();
    (ResourceId::new(router), name)
}

impl Model for RouterNat {
    fn kind(&self) -> KindName {
        KindName::new("gcp.compute.router_nat")
    }

    fn schema(&self) -> &Schema {
        &SCHEMA
    }

    fn marking(&self) -> Marking {
        Marking::Unmarked
    }

    fn disposal(&self, fields: &Fields) -> Disposal {
        deletion_policy::disposal(fields)
    }

    fn complete(&self, fields: &mut Fields, settings: &Fields) -> Vec<Invalid> {
        rows::normalise(&SCHEMA, fields);
        let mut problems = ROUTERS.locate(fields, "router", settings);
        let place = names::place(fields);
        for (block, path, collection) in LINKS {
            let Some(block) = block else {
                problems.extend(collection.expand(fields, path, &place));
                continue;
            };
            let Some(Value::List(blocks)) = fields.get_mut(block) else { continue };
            let bad = rows::blocks_in(blocks).filter_map(|b| collection.expand(b, path, &place));
            problems.extend(bad.map(|bad| Invalid {
                path: block.to_owned(),
                message: format!("has a `{path}` that {}", bad.message),
                ..bad
            }));
        }
        problems.extend(goes_with(fields, "nat_ips", ALLOCATION, "MANUAL_ONLY"));
        problems.extend(goes_with(fields, "subnetwork", SOURCE, "LIST_OF_SUBNETWORKS"));
        problems
    }

    fn identify(&self, fields: &Fields) -> Option<ResourceId> {
        Some(id(&ROUTERS.id(fields, fields.text("router")?)?, fields.text("name")?))
    }

    fn references(&self, fields: &Fields) -> Vec<Reference> {
        let router = fields.text("router").and_then(|name| ROUTERS.id(fields, name));
        let mut references = Vec::from_iter(router.map(|id| Reference { id, tie: Tie::Within }));
        for (block, path, _) in LINKS {
            let blocks = block.map(|block| fields.list(block).iter().filter_map(Value::as_map));
            for fields in blocks.map_or(vec![fields], Iterator::collect) {
                references.extend(names::references(fields.get(path), Tie::Holds));
            }
        }
        references
    }
}

/// The list at `path` has items when `mode` is `value`, and only then.
fn goes_with(fields: &Fields, path: &str, mode: &str, value: &str) -> Option<Invalid> {
    let message = match fields.text(mode)? == value {
        true if !may_have_items(fields, path) => format!("is required when `{mode}` is {value:?}"),
        false if !fields.list(path).is_empty() => format!("needs `{mode} = {value:?}`"),
        _ => return None,
    };
    Some(Invalid::new(path, message))
}

#[async_trait]
impl Kind for RouterNat {
    async fn read(&self, client: &Client, read: &Read<'_>) -> Result<Option<Live>, CloudError> {
        let (router, name) = split(read.id);
        let mut freshness = read.freshness;
        if let Some(token) = read.token {
            settle(client, &router, token).await?;
            freshness = Freshness::Fresh;
        }
        let Some(live) = ROUTER.get(client, &router, freshness).await? else { return Ok(None) };
        let Some(nat) = nats_of(&live)?.into_iter().find(|nat| nat["name"] == name) else {
            return Ok(None);
        };
        let mut fields = SCHEMA.decode(&nat).with("router", names::last_segment(router.as_str()));
        fields.extend(names::place_in(router.as_str()));
        Ok(Some(Live::new(live.server_id, fields, nat)))
    }

    async fn create(&self, client: &Client, create: &Create<'_>) -> Result<(), CloudError> {
        let edit = |nats: &mut Vec<Json>, position: Option<usize>| {
            if position.is_some() {
                return Err(ApiError::local(Fate::Refused, "its router has a NAT of that name"));
            }
            nats.push(SCHEMA.encode(create.fields));
            Ok(())
        };
        match rewrite(client, create.id, Leave::Intent(create.token), edit).await? {
            Outcome::Done => Ok(()),
            Outcome::NoRouter => {
                let message = format!("its router, {}, does not exist", split(create.id).0);
                Err(CloudError::new(Fate::Refused, message))
            }
        }
    }

    async fn update(&self, client: &Client, update: &Update<'_>) -> Result<(), CloudError> {
        let gone = || ApiError::local(Fate::Stale, "it was deleted while it was being changed");
        let edit = |nats: &mut Vec<Json>, position: Option<usize>| {
            let nat = &mut nats[position.ok_or_else(gone)?];
            for difference in update.updates {
                if let Some(row) = SCHEMA.row(&difference.path) {
                    row.encode_into(nat, &difference.to);
                }
            }
            // An entry is replaced whole, and Compute takes no limit of 0 for "no limit".
            if let Some(nat) = nat.as_object_mut() {
                nat.retain(|key, value| !(key == "maxPortsPerVm" && *value == 0));
            }
            Ok(())
        };
        let leave = Leave::Router(update.proof.server_id());
        match rewrite(client, update.proof.id(), leave, edit).await? {
            Outcome::Done => Ok(()),
            Outcome::NoRouter => Err(gone().into()),
        }
    }

    async fn delete(&self, client: &Client, delete: &Delete<'_>) -> Result<(), CloudError> {
        let edit = |nats: &mut Vec<Json>, position: Option<usize>| {
            if let Some(position) = position {
                nats.remove(position);
            }
            Ok(())
        };
        rewrite(client, delete.proof.id(), Leave::Router(delete.proof.server_id()), edit).await?;
        Ok(())
    }
}

/// What entitles a write.
#[derive(Clone, Copy)]
enum Leave<'a> {
    Intent(&'a Token),
    /// The entry is ours only in the router that has this id.
    Router(&'a ServerId),
}

enum Outcome {
    Done,
    NoRouter,
}

/// Lets `edit` change the router's list, given where in it the NAT `id` is.
///
/// A router has no fingerprint, so all that protects the other entries is the lock and a reading
/// taken under it.
async fn rewrite(
    client: &Client,
    id: &ResourceId,
    leave: Leave<'_>,
    edit: impl FnOnce(&mut Vec<Json>, Option<usize>) -> Result<(), ApiError>,
) -> Result<Outcome, ApiError> {
    let (router, name) = split(id);
    let _alone = client.locks().exclusive(router.as_str()).await;
    let live = ROUTER.get(client, &router, Freshness::Fresh).await?;
    let is_other = |live: &Live| matches!(leave, Leave::Router(ours) if *ours != live.server_id);
    let Some(live) = live.filter(|live| !is_other(live)) else { return Ok(Outcome::NoRouter) };

    let before = nats_of(&live)?;
    let mut nats = before.clone();
    edit(&mut nats, before.iter().position(|nat| nat["name"] == name))?;
    if nats == before {
        return Ok(Outcome::Done);
    }
    let request = Request::patch(Api::Compute, router.as_str(), json!({"nats": nats}));
    let request = match leave {
        Leave::Intent(token) => request.with_token(token),
        Leave::Router(_) => request.with_fresh_token(),
    };
    client.operate(request).await?;
    Ok(Outcome::Done)
}

fn nats_of(router: &Live) -> Result<Vec<Json>, ApiError> {
    whole(router.body.clone(), "nats")
}
