//! What a group launches: a template, or a mixed instances policy around one.

use serde_json::{Value, json};

use super::{check, invalid};
use crate::aws::call::{Call, pick};
use crate::aws::cloud::Cloud;
use crate::aws::ec2::{image, instance_type, template};
use crate::aws::error::{ApiError, Result};
use crate::document::{Document, each, entries};

const POLICY: &str = "MixedInstancesPolicy";
const POLICY_TEMPLATE: &str = "MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification";
const OVERRIDES: &str = "MixedInstancesPolicy.LaunchTemplate.Overrides";
const DISTRIBUTION: &str = "MixedInstancesPolicy.InstancesDistribution";

const SPOT_STRATEGIES: &[&str] = &[
    "capacity-optimized",
    "capacity-optimized-prioritized",
    "lowest-price",
    "price-capacity-optimized",
];

pub fn unusable(error: ApiError) -> ApiError {
    invalid(format!("You must use a valid fully-formed launch template. {}", error.message))
}

/// Gives a group the request's template or policy, in place of whichever it had.
pub fn apply(cloud: &Cloud, call: &Call, group: &mut Value) -> Result<()> {
    let input = &call.input;
    let message = "Valid requests must contain either LaunchTemplate or MixedInstancesPolicy.";
    check(input.has("LaunchTemplate") != input.has(POLICY), message)?;
    if let Some(wanted) = input.get("LaunchTemplate") {
        group.unset(POLICY);
        group.set("LaunchTemplate", specification(cloud, call, wanted)?);
        return Ok(());
    }
    // What an update leaves out of a policy stays as it was.
    group.unset("LaunchTemplate");
    if input.has(POLICY_TEMPLATE) || !group.has(POLICY_TEMPLATE) {
        group.set(POLICY_TEMPLATE, specification(cloud, call, input.at(POLICY_TEMPLATE))?);
    }
    if input.has(OVERRIDES) {
        group.set(OVERRIDES, input.at(OVERRIDES).clone());
    }
    check_overrides(group.items(OVERRIDES))?;
    let distribution = distribution(group, input.at(DISTRIBUTION))?;
    group.set(DISTRIBUTION, distribution);
    let is_spot = version(cloud, call, group)?.has("LaunchTemplateData.InstanceMarketOptions");
    check(
        !is_spot,
        "Incompatible launch template: a mixed instances policy cannot use one that requests Spot Instances.",
    )
}

fn specification(cloud: &Cloud, call: &Call, wanted: &Value) -> Result<Value> {
    let template = template::find(cloud, call, wanted).map_err(unusable)?;
    let mut specification = pick(&template, &["LaunchTemplateId", "LaunchTemplateName"]);
    specification.set("Version", wanted.given("Version").unwrap_or("$Default"));
    Ok(specification)
}

fn check_overrides(overrides: &[Value]) -> Result<()> {
    let has_requirements = overrides.iter().any(|it| it.has("InstanceRequirements"));
    for (index, it) in overrides.iter().enumerate() {
        let Some(name) = it.given("InstanceType") else { continue };
        check(!has_requirements, "Overrides cannot mix InstanceType with InstanceRequirements.")?;
        instance_type::find(name).map_err(|error| invalid(error.message))?;
        let is_repeated = overrides[..index].iter().any(|other| other["InstanceType"] == name);
        check(!is_repeated, "Cannot add same instance type override more than once.")?;
    }
    Ok(())
}

fn distribution(group: &Value, given: &Value) -> Result<Value> {
    let mut it = group.at(DISTRIBUTION).clone();
    entries(given).for_each(|(member, value)| it.set(member, value.clone()));
    let by_requirements = !each(group.at(OVERRIDES), "InstanceRequirements").is_empty();
    it.fill_all(&json!({
        "OnDemandAllocationStrategy": if by_requirements { "lowest-price" } else { "prioritized" },
        "OnDemandBaseCapacity": 0, "OnDemandPercentageAboveBaseCapacity": 100,
        "SpotAllocationStrategy": "lowest-price",
    }));
    let strategy = it.text("OnDemandAllocationStrategy");
    let is_valid = strategy == "lowest-price" || (strategy == "prioritized" && !by_requirements);
    check(is_valid, format!("OnDemandAllocationStrategy {strategy} is not valid here."))?;
    let strategy = it.text("SpotAllocationStrategy");
    check(
        SPOT_STRATEGIES.contains(&strategy),
        format!("SpotAllocationStrategy {strategy} is not valid."),
    )?;
    if strategy == "lowest-price" {
        it.fill("SpotInstancePools", 2);
        check(
            (1..=20).contains(&it.integer("SpotInstancePools")),
            "SpotInstancePools must be 1 to 20.",
        )?;
    } else {
        let message =
            "SpotInstancePools option is only available with the lowest-price allocation strategy.";
        check(!given.has("SpotInstancePools"), message)?;
        it.unset("SpotInstancePools");
    }
    let is_valid = (0..=100).contains(&it.integer("OnDemandPercentageAboveBaseCapacity"));
    check(is_valid, "OnDemandPercentageAboveBaseCapacity must be between 0 and 100.")?;
    if it["SpotMaxPrice"] == "" {
        it.unset("SpotMaxPrice");
    }
    Ok(it)
}

/// The version of its template that a group would launch now.
pub fn version(cloud: &Cloud, call: &Call, group: &Value) -> Result<Value> {
    let wanted = group.get("LaunchTemplate").unwrap_or_else(|| group.at(POLICY_TEMPLATE));
    let key =
        if wanted.has("LaunchTemplateId") { "LaunchTemplateId" } else { "LaunchTemplateName" };
    template::find(cloud, call, &pick(wanted, &[key]))
        .and_then(|it| template::version(&it, wanted.given("Version").unwrap_or("$Default")))
        .map_err(unusable)
}

/// Whether a policy makes a Spot Instance of the one that follows `count` others.
pub fn is_spot(group: &Value, count: i64) -> bool {
    let distribution = group.at(DISTRIBUTION);
    let share = distribution["OnDemandPercentageAboveBaseCapacity"].as_i64().unwrap_or(100);
    let above = count.saturating_sub(distribution.integer("OnDemandBaseCapacity"));
    let on_demand = |total: i64| total.saturating_mul(share).saturating_add(99) / 100;
    above >= 0 && on_demand(above + 1) == on_demand(above)
}

pub fn has_spot_share(group: &Value) -> bool {
    group.at(DISTRIBUTION)["OnDemandPercentageAboveBaseCapacity"]
        .as_i64()
        .is_some_and(|it| it < 100)
}

/// The instance type that a policy puts in place of its template's: its first choice.
pub fn overriding_type(cloud: &Cloud, call: &Call, group: &Value, data: &Value) -> Option<String> {
    let first = group.items(OVERRIDES).first()?;
    let Some(wanted) = first.get("InstanceRequirements") else {
        return first.given("InstanceType").map(String::from);
    };
    let architecture = image::find(cloud, call, data.text("ImageId")).ok()?["Architecture"].take();
    instance_type::common().find(|name| {
        let info = instance_type::find(name).unwrap_or_default();
        info.items("ProcessorInfo.SupportedArchitectures").contains(&architecture)
            && info.integer("VCpuInfo.DefaultVCpus") >= wanted.integer("VCpuCount.Min")
            && info.integer("MemoryInfo.SizeInMiB") >= wanted.integer("MemoryMiB.Min")
    })
}
