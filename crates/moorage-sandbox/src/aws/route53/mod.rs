//! Route 53: hosted zones and their records. No name is ever resolved.
//!
//! A zone's body also holds its `VPCs`, `ResourceRecordSets` and `Tags`. Reads show every write at
//! once; what takes time is a change's way to `INSYNC`.

mod batch;
mod change;
mod name;
mod record;
mod vpc;
mod zone;

use std::sync::LazyLock;

use super::call::Call;
use super::error::{ApiError, Result};
use super::schema::Schema;
use super::service::Service;
use crate::document::Document;

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::parse(include_str!("route53.schema")));

pub static SERVICE: Service = Service {
    signing_name: "route53",
    schema: &SCHEMA,
    throttling: "Throttling",
    kind: |arn| (arn.noun() == "hostedzone").then_some("aws.route53.zone"),
    actions: &[
        ("CreateHostedZone", zone::create),
        ("GetHostedZone", zone::get),
        ("ListHostedZones", zone::list),
        ("ListHostedZonesByName", zone::list_by_name),
        ("DeleteHostedZone", zone::delete),
        ("ChangeTagsForResource", zone::change_tags),
        ("ListTagsForResource", zone::list_tags),
        ("AssociateVPCWithHostedZone", vpc::associate),
        ("DisassociateVPCFromHostedZone", vpc::disassociate),
        ("ListHostedZonesByVPC", vpc::list_zones),
        ("ChangeResourceRecordSets", batch::apply),
        ("ListResourceRecordSets", record::list),
        ("GetChange", change::get),
    ],
};

const INVALID: &str = "InvalidInput";

/// The request's `MaxItems`, up to `most`.
fn limit(call: &Call, most: usize) -> Result<usize> {
    let asked = call.input.given("MaxItems").map_or(Ok(most), str::parse);
    (asked.ok().filter(|&asked| asked > 0).map(|asked| asked.min(most)))
        .ok_or_else(|| ApiError::new(INVALID, "maxitems must be a positive integer"))
}

/// Cuts a listing down to a page, and returns the item that the next page starts with.
fn cut<T>(items: &mut Vec<T>, limit: usize) -> Option<T> {
    items.drain(limit.min(items.len())..).next()
}
