//! What an `InstanceGroup` says of launch templates and auto scaling groups.

use std::time::Duration;

use super::{refuse_repeats, volume};
use crate::{
    AwsGroup, Cloud, HttpTokens, InstanceRequirements, MixedInstances, Role, Tenancy, WarmPool,
    Written,
    field::{Field, one_of},
    syntax,
};

const PROCESSES: [&str; 9] = [
    "Launch",
    "Terminate",
    "AddToLoadBalancer",
    "AlarmNotification",
    "AZRebalance",
    "HealthCheck",
    "InstanceRefresh",
    "ReplaceUnhealthy",
    "ScheduledActions",
];

pub(super) fn read(
    spec: &Field<'_>,
    cluster_spec: &Field<'_>,
    cloud: Cloud,
    role: Role,
    max_size: u32,
) -> AwsGroup {
    let volumes = if cloud == Cloud::Aws { volume::attached(spec, cloud) } else { Vec::new() };
    let (mixed, hops) =
        (spec.get("mixedInstancesPolicy"), spec.get("instanceMetadata.httpPutResponseHopLimit"));
    let (external, security_group) = (spec.get("externalLoadBalancers"), syntax::aws_id("sg"));
    let target_group = syntax::arn("elasticloadbalancing", "targetgroup");
    AwsGroup {
        ebs_optimized: spec.get("rootVolumeOptimization").boolean(),
        volumes,
        max_price: max_price(&spec.get("maxPrice")),
        spot_duration_minutes: spec.get("spotDurationInMinutes").parse(|text| {
            let minutes = text.parse().ok().filter(|it| (60..=360).contains(it) && it % 60 == 0);
            minutes.ok_or_else(|| "write 60, 120, 180, 240, 300 or 360".into())
        }),
        interruption_behavior: spec.get("instanceInterruptionBehavior").keyword(),
        mixed_instances: mixed.is_set().then(|| mixed_instances(&mixed, max_size)),
        capacity_rebalance: spec.get("capacityRebalance").flag(false),
        cpu_credits: spec.get("cpuCredits").keyword(),
        tenancy: tenancy(spec, cloud),
        http_tokens: spec.get("instanceMetadata.httpTokens").keyword_or(HttpTokens::Required),
        http_put_response_hop_limit: hops.or(hops.number(1..=64), 1),
        detailed_monitoring: spec.get("detailedInstanceMonitoring").flag(false),
        instance_protection: spec.get("instanceProtection").flag(false),
        max_instance_lifetime: lifetime(&spec.get("maxInstanceLifetime")),
        suspend_processes: spec.get("suspendProcesses").parse_each(|it| one_of(it, &PROCESSES)),
        warm_pool: warm_pool(spec, &cluster_spec.get("warmPool"), role),
        load_balancer_names: each_once(&external, "loadBalancerName", |text| {
            let hint = "write a name of up to 32 letters, digits and dashes";
            syntax::accept(text, text.len() <= 32 && syntax::is_word(text, "-"), hint)
        }),
        target_group_arns: each_once(&external, "targetGroupArn", target_group),
        security_group_override: spec.get("securityGroupOverride").parse(&security_group),
        additional_security_groups: spec.get("additionalSecurityGroups").parse_each(security_group),
        instance_profile: spec.get("iam.profile").parse(syntax::arn("iam", "instance-profile")),
    }
}

/// The values that the blocks of a list have for one field.
fn each_once(
    list: &Field<'_>,
    field: &str,
    read: impl Fn(&str) -> syntax::Parsed<String>,
) -> Vec<Written<String>> {
    let values: Vec<_> = list.items().iter().filter_map(|it| it.get(field).parse(&read)).collect();
    refuse_repeats(&values, "load balancer", list.report);
    values
}

fn max_price(field: &Field<'_>) -> Option<Written<String>> {
    field.parse(|text| {
        let is_decimal = text.chars().all(|letter| letter.is_ascii_digit() || letter == '.');
        let is_valid = is_decimal && text.parse::<f64>().is_ok_and(|price| price > 0.0);
        syntax::accept(text, is_valid, "write dollars an hour, such as `0.10`")
    })
}

fn tenancy(spec: &Field<'_>, cloud: Cloud) -> Option<Written<Tenancy>> {
    let field = spec.get("tenancy");
    let tenancy = field.keyword()?;
    if *tenancy != Tenancy::Default {
        if cloud == Cloud::Gce {
            field.error("is not supported on GCE", "remove it: machines would share their hosts");
        } else if spec.get("machineType").raw().is_some_and(|name| name.starts_with("t2.")) {
            field.error(format!("cannot be `{tenancy}` for a t2 machine"), "choose another type");
        }
    }
    Some(tenancy).filter(|_| cloud == Cloud::Aws)
}

fn lifetime(field: &Field<'_>) -> Option<Written<Duration>> {
    let lifetime = field.parse(|text| match syntax::duration(text)?.as_secs() {
        seconds @ (0 | 86_400..=31_536_000) => Ok(Duration::from_secs(seconds)),
        _ => Err("write a time from `24h` to `8760h`, or 0 for no limit".into()),
    });
    lifetime.filter(|lifetime| !lifetime.is_zero())
}

fn mixed_instances(block: &Field<'_>, max_size: u32) -> MixedInstances {
    let needs = block.get("instanceRequirements");
    let instances = block.get("instances").parse_each(syntax::name);
    MixedInstances {
        place: block.place.clone(),
        instances,
        requirements: needs.is_set().then(|| requirements(&needs)),
        on_demand_allocation_strategy: block.get("onDemandAllocationStrategy").keyword(),
        on_demand_base: block.get("onDemandBase").number(0..=max_size),
        on_demand_above_base: block.get("onDemandAboveBase").number(0..=100),
        spot_allocation_strategy: block.get("spotAllocationStrategy").keyword(),
        spot_instance_pools: block.get("spotInstancePools").number(1..=20),
    }
}

fn requirements(block: &Field<'_>) -> InstanceRequirements {
    let bounds = |name: &str, unit: f64| {
        let fields = ["min", "max"].map(|end| block.get(name).get(end));
        let [min, max] = fields.each_ref().map(|field| {
            field.parse(|text| match (syntax::quantity(text)? / unit).ceil() {
                amount if amount <= f64::from(i32::MAX) => Ok(amount as u32),
                _ => Err("no machine has that much: lower it".into()),
            })
        });
        let min = fields[0].or(min, 0);
        if max.as_ref().is_some_and(|max| **max < *min) {
            fields[1].error("is less than `min`", "raise it, or lower that");
        }
        (min, max)
    };
    let (min_cpus, max_cpus) = bounds("cpu", 1.0);
    let (min_memory_mib, max_memory_mib) = bounds("memory", 1024.0 * 1024.0);
    InstanceRequirements {
        place: block.place.clone(),
        min_cpus,
        max_cpus,
        min_memory_mib,
        max_memory_mib,
        excluded_instance_types: block
            .get("excludedInstanceTypes")
            .parse_each(|text| syntax::name(&text.replace('*', "x")).map(|_| text.to_owned())),
    }
}

fn warm_pool(spec: &Field<'_>, inherited: &Field<'_>, role: Role) -> Option<WarmPool> {
    let own = spec.get("warmPool");
    let can_have_one = matches!(role, Role::Node | Role::ApiServer);
    let inherits = can_have_one && inherited.is_set();
    if !own.is_set() && !inherits {
        return None;
    }
    let setting = |name| match own.get(name) {
        field if inherits && !field.is_set() && inherited.get(name).is_set() => inherited.get(name),
        field => field,
    };
    let (min, max, timeout) =
        (setting("minSize"), setting("maxSize"), setting("lifecycleHookTimeout"));
    let pool = WarmPool {
        place: if own.is_set() { own.place } else { inherited.place }.clone(),
        min_size: min.or(min.number(0..=100_000), 0),
        max_size: max.number(0..=100_000),
        enable_lifecycle_hook: setting("enableLifecycleHook").flag(false),
        lifecycle_hook_timeout_seconds: timeout.or(timeout.number(30..=7200), 600),
    };
    match pool.max_size.as_deref() {
        Some(0) => return None,
        Some(size) if *size < *pool.min_size => {
            max.error(
                format!("is less than `minSize`, {}", pool.min_size),
                "raise it, or lower that",
            );
        }
        _ => {}
    }
    if !can_have_one {
        own.error("is for `Node` and `APIServer` groups", "remove it");
    }
    let (price, share) = (spec.get("maxPrice"), spec.get("mixedInstancesPolicy.onDemandAboveBase"));
    for spot in [price, share].iter().filter(|field| field.is_set()) {
        if spot.raw() != Some("100") {
            let fault = format!(
                "asks for spot machines, which the warm pool at {} cannot hold",
                pool.place
            );
            spot.error(fault, "remove it, or set the group's `warmPool.maxSize` to 0");
        }
    }
    Some(pool)
}
