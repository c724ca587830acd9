//! What each type of volume allows.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use crate::aws::error::{ApiError, Result, require};
use crate::document::Document;

const INVALID: &str = "InvalidParameterValue";
const MISMATCH: &str = "InvalidParameterCombination";
const GP3_IOPS: i64 = 3000;

struct VolumeType {
    name: &'static str,
    gibibytes: RangeInclusive<i64>,
    /// The IOPS that can be provisioned, in all and for each GiB.
    iops: Option<(RangeInclusive<i64>, i64)>,
}

const TYPES: &[VolumeType] = &[
    VolumeType { name: "gp2", gibibytes: 1..=16_384, iops: None },
    VolumeType { name: "gp3", gibibytes: 1..=65_536, iops: Some((GP3_IOPS..=80_000, 500)) },
    VolumeType { name: "io1", gibibytes: 4..=16_384, iops: Some((100..=64_000, 50)) },
    VolumeType { name: "io2", gibibytes: 4..=65_536, iops: Some((100..=256_000, 1000)) },
    VolumeType { name: "sc1", gibibytes: 125..=16_384, iops: None },
    VolumeType { name: "st1", gibibytes: 125..=16_384, iops: None },
    VolumeType { name: "standard", gibibytes: 1..=1024, iops: None },
];

pub fn takes_iops(name: &str) -> bool {
    TYPES.iter().any(|it| it.name == name && it.iops.is_some())
}

/// Checks a request's type, size, IOPS and throughput, and returns them as a volume has them.
pub fn settle(request: &Value) -> Result<Value> {
    let (name, size) = (request.given("VolumeType").unwrap_or("gp2"), request.integer("Size"));
    let found = TYPES.iter().find(|it| it.name == name);
    let found =
        found.ok_or_else(|| ApiError::new(INVALID, format!("Unknown volume type {name}")))?;
    within("size", size, &found.gibibytes, name)?;
    let mut volume = json!({ "VolumeType": name, "Size": size });

    let unsupported =
        |what: &str| format!("The parameter {what} is not supported for {name} volumes.");
    if let Some((range, per_gibibyte)) = &found.iops {
        let message = format!("The parameter iops must be specified for {name} volumes.");
        require(name == "gp3" || request.has("Iops"), MISMATCH, message)?;
        let iops = request["Iops"].as_i64().unwrap_or(GP3_IOPS);
        within("iops", iops, range, name)?;
        let message = format!("Iops to volume size ratio is too high; maximum is {per_gibibyte}");
        require(iops <= (size * per_gibibyte).max(*range.start()), INVALID, message)?;
        volume.set("Iops", iops);
    } else {
        require(!request.has("Iops"), MISMATCH, unsupported("iops"))?;
        volume.set("Iops", (name == "gp2").then(|| (size * 3).clamp(100, 16_000)));
    }
    if name == "gp3" {
        let throughput = request["Throughput"].as_i64().unwrap_or(125);
        within("throughput", throughput, &(125..=2000), name)?;
        let message =
            "Throughput (MiBps) to iops ratio is too high; maximum is 0.25 MiBps per iops";
        require(throughput * 4 <= volume.integer("Iops"), INVALID, message)?;
        volume.set("Throughput", throughput);
    } else {
        require(!request.has("Throughput"), MISMATCH, unsupported("throughput"))?;
    }
    let is_shared = request.flag("MultiAttachEnabled");
    require(!is_shared || name.starts_with("io"), MISMATCH, unsupported("multiAttachEnabled"))?;
    volume.set("MultiAttachEnabled", is_shared);
    Ok(volume)
}

fn within(what: &str, value: i64, range: &RangeInclusive<i64>, name: &str) -> Result<()> {
    let (min, max) = (range.start(), range.end());
    let message = format!("Volume {what} of {value} is invalid; {name} allows {min} to {max}.");
    require(range.contains(&value), INVALID, message)
}
