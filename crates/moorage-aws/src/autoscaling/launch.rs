//! What a group launches: a template as it is, or a template varied by a mixed instances policy.
//! AWS carries the template in a different place for each, and takes the policy only whole.

use moorage_core::{Field, Fields, Invalid, Json, Order, Removal, Type, Value, json_at, set_json};
use serde_json::json;

use super::group_fields::{SCHEMA, UPDATE};
use crate::{
    client::Reply,
    rows::{number, text},
};

pub(super) const TEMPLATE: &str = "launch_template.id";
pub(super) const VERSION: &str = "launch_template.version";
const POLICY: &str = "mixed_instances_policy";
const OVERRIDES: &str = "mixed_instances_policy.override";
const DISTRIBUTION: &str = "mixed_instances_policy.instances_distribution";

const ON_DEMAND_STRATEGY: &str = "on_demand_allocation_strategy";
const SPOT_STRATEGY: &str = "spot_allocation_strategy";
const SPOT_POOLS: &str = "spot_instance_pools";
const LOWEST_PRICE: &str = "lowest-price";

const POLICY_API: &str = "MixedInstancesPolicy";
const TEMPLATE_IN_POLICY: &str = "MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification";

pub(super) fn rows() -> Vec<Field> {
    let usually = |row: Field, api, value: Value| {
        let row = row.api(api).in_place(UPDATE).absent_means(value.clone()).resets_to(value);
        row.under(DISTRIBUTION, "MixedInstancesPolicy.InstancesDistribution")
    };
    vec![
        text(TEMPLATE).by_kind().required().in_place(UPDATE),
        text(VERSION).by_kind().default("$Latest").in_place(UPDATE),
        Field::new(POLICY, Type::Block).by_kind().in_place(UPDATE).resets(),
        Field::new(OVERRIDES, Type::blocks(Order::Ordered, override_rows()))
            .api("MixedInstancesPolicy.LaunchTemplate.Overrides")
            .in_place(UPDATE)
            .resets(),
        usually(text(ON_DEMAND_STRATEGY), "OnDemandAllocationStrategy", "prioritized".into()),
        usually(number("on_demand_base_capacity"), "OnDemandBaseCapacity", 0.into()),
        usually(
            number("on_demand_percentage_above_base_capacity"),
            "OnDemandPercentageAboveBaseCapacity",
            100.into(),
        ),
        usually(text(SPOT_STRATEGY), "SpotAllocationStrategy", LOWEST_PRICE.into()),
        usually(number(SPOT_POOLS), "SpotInstancePools", 2.into()),
        usually(text("spot_max_price"), "SpotMaxPrice", "".into()),
    ]
}

fn override_rows() -> Vec<Field> {
    let requirements = [
        number("vcpu_count.min").api("VCpuCount.Min"),
        number("vcpu_count.max").api("VCpuCount.Max").resets(),
        number("memory_mib.min").api("MemoryMiB.Min"),
        number("memory_mib.max").api("MemoryMiB.Max").resets(),
        text("burstable_performance").api("BurstablePerformance"),
        Field::new("excluded_instance_types", Type::text_set())
            .api("ExcludedInstanceTypes")
            .resets(),
    ];
    let requirements =
        requirements.map(|row| row.under("instance_requirements", "InstanceRequirements"));
    [text("instance_type").api("InstanceType")].into_iter().chain(requirements).collect()
}

pub(super) fn is_about(path: &str) -> bool {
    [TEMPLATE, VERSION].contains(&path) || path.starts_with(POLICY)
}

fn in_distribution(name: &str) -> String {
    format!("{DISTRIBUTION}.{name}")
}

/// Only the strategy of lowest price has pools.
fn has_pools(fields: &Fields) -> bool {
    fields.text(&in_distribution(SPOT_STRATEGY)).is_none_or(|strategy| strategy == LOWEST_PRICE)
}

pub(super) fn complete(fields: &mut Fields) -> Option<Invalid> {
    if !fields.has_block(POLICY) {
        return None;
    }
    fields.set(POLICY, true);
    let mut overrides = fields.list(OVERRIDES).iter().filter_map(Value::as_map);
    // Requirements put instance types in no order that could be followed.
    if overrides.any(|entry| entry.has_block("instance_requirements")) {
        fields.entry(in_distribution(ON_DEMAND_STRATEGY)).or_insert(LOWEST_PRICE.into());
    }
    let pools = in_distribution(SPOT_POOLS);
    (fields.contains_key(&pools) && !has_pools(fields))
        .then(|| Invalid::new(pools, format!("needs the spot allocation strategy {LOWEST_PRICE}")))
}

/// Puts what `fields` launch into the parameters of a create or an update. What a policy's
/// distribution leaves out would stay as it was, so each field in `released` is sent its default.
pub(super) fn encode_into(parameters: &mut Json, fields: &Fields, released: &[&str]) {
    let template =
        json!({"LaunchTemplateId": fields.text(TEMPLATE), "Version": fields.text(VERSION)});
    if !fields.has_block(POLICY) {
        parameters[POLICY_API] = Json::Null;
        parameters["LaunchTemplate"] = template;
        return;
    }
    let mut whole = fields.clone();
    for row in released.iter().filter_map(|path| SCHEMA.row(path)) {
        if let Removal::Reset(value) = &row.removal {
            whole.entry(row.path.clone()).or_insert(value.clone());
        }
    }
    if !has_pools(fields) {
        whole.remove(&in_distribution(SPOT_POOLS));
    }
    parameters[POLICY_API] = SCHEMA.encode(&whole)[POLICY_API].take();
    set_json(parameters, TEMPLATE_IN_POLICY, template);
}

/// The fields that the table cannot find by itself.
pub(super) fn decode(group: &Json) -> Fields {
    let in_policy = json_at(group, TEMPLATE_IN_POLICY);
    let template = in_policy.unwrap_or(&group["LaunchTemplate"]);
    let texts = [(TEMPLATE, "LaunchTemplateId"), (VERSION, "Version")].into_iter();
    let fields: Fields =
        texts.filter_map(|(path, api)| Some((path, template.text(api)?.into()))).collect();
    fields.with(POLICY, in_policy.is_some())
}
