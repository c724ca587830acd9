//! Availability zones.

use serde_json::{Value, json};

use super::listing::{Listing, narrow};
use crate::aws::call::Call;
use crate::aws::cloud::Cloud;
use crate::aws::error::{ApiError, Result, require};
use crate::document::Document;

const LISTING: Listing = Listing {
    ids: "ZoneIds",
    list: "AvailabilityZones",
    page_sizes: 5..=1000,
    filters: &[
        ("group-name", "GroupName"),
        ("opt-in-status", "OptInStatus"),
        ("region-name", "RegionName"),
        ("state", "State"),
        ("zone-id", "ZoneId"),
        ("zone-name", "ZoneName"),
        ("zone-type", "ZoneType"),
    ],
};

pub fn describe(_: &mut Cloud, call: &Call) -> Result<Value> {
    let region = &call.region;
    let zone = |name: String| {
        json!({
            "ZoneId": region.zone_id(&name), "ZoneName": name, "ZoneType": "availability-zone",
            "RegionName": region.name(), "NetworkBorderGroup": region.name(),
            "GroupName": format!("{region}-zg-1"),
            "State": "available", "OptInStatus": "opt-in-not-required",
        })
    };
    let mut all = region.zones().map(zone).collect();
    narrow(&mut all, "ZoneName", &call.input.texts("ZoneNames")).map_err(unknown)?;
    narrow(&mut all, "ZoneId", &call.input.texts("ZoneIds")).map_err(unknown)?;
    LISTING.page(call, all, |zone| zone.text("ZoneName").to_owned())
}

/// The zone that `request` gives by its name or its id.
pub fn chosen(call: &Call, request: &Value) -> Result<Option<String>> {
    let (name, id) = (request.given("AvailabilityZone"), request.given("AvailabilityZoneId"));
    let message = "Only one of AvailabilityZone and AvailabilityZoneId may be given.";
    require(name.is_none() || id.is_none(), "InvalidParameterCombination", message)?;
    let Some(given) = name.or(id) else { return Ok(None) };
    let is_meant = |zone: &String| name == Some(zone) || call.region.zone_id(zone).as_deref() == id;
    call.region.zones().find(is_meant).map(Some).ok_or_else(|| unknown(given))
}

fn unknown(zone: &str) -> ApiError {
    ApiError::new("InvalidParameterValue", format!("Invalid availability zone: [{zone}]"))
}
