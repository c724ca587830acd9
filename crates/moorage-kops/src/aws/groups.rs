//! An instance group, as an auto scaling group.

use moorage_core::{Place, Problem, Value};
use moorage_manifest::{InstanceGroup, InstanceRequirements, MixedInstances, Role, WarmPool};

use super::{
    balancer::Balancers,
    etcd::Members,
    facts::Facts,
    firewall::Firewall,
    interruptions,
    network::Network,
    roles::Roles,
    site::{Site, Tags, plural},
    template,
};
use crate::{
    boot::{Lack, Supplies},
    graph::{Block, Graph, Handle, keyed},
    names,
    term::Term,
};

pub(super) const LONGEST_NAME: usize = 255;
const NODE_TEMPLATE: &str = "k8s.io/cluster-autoscaler/node-template";
const METRICS: [&str; 8] = [
    "GroupDesiredCapacity",
    "GroupInServiceInstances",
    "GroupMaxSize",
    "GroupMinSize",
    "GroupPendingInstances",
    "GroupStandbyInstances",
    "GroupTerminatingInstances",
    "GroupTotalInstances",
];

/// All that a group's machines are placed among.
pub(super) struct Surroundings<'a> {
    pub record: &'a Handle,
    pub facts: &'a Facts,
    pub network: &'a Network,
    pub firewall: &'a Firewall,
    pub roles: &'a Roles,
    pub balancers: &'a Balancers,
    pub members: &'a Members,
    pub key: Option<&'a Term>,
    pub supplies: &'a Result<Supplies<'a>, Lack>,
}

pub(super) fn name_of(site: &Site, group: &InstanceGroup) -> String {
    match *group.role {
        role @ (Role::ControlPlane | Role::ApiServer) => {
            site.named(format_args!("{}.{}", group.name, plural(role)))
        }
        Role::Node | Role::Bastion => site.named(&group.name),
    }
}

pub(super) fn declare(
    graph: &mut Graph,
    site: &Site,
    around: &Surroundings,
    group: &InstanceGroup,
) -> Handle {
    let (aws, role) = (&group.aws, *group.role);
    let name = name_of(site, group);
    let mut tags = machine_tags(site, group, &name);
    let template = template::declare(graph, site, around, group, &name, &tags);
    // These stay off the template, so that turning an addon on or off outdates no machine.
    tags.extend(tags_for_addons(site, group));

    let balancer = match role {
        Role::ControlPlane | Role::ApiServer => around.balancers.api.as_ref(),
        Role::Bastion => around.balancers.bastion.as_ref(),
        Role::Node => None,
    };
    let targets =
        balancer.iter().flat_map(|it| &it.target_groups).map(|targets| targets.get("arn"));
    let targets = targets.chain(aws.target_group_arns.iter().map(Term::from));
    let subnets = site.manifests.subnets_of(group).map(|subnet| &around.network.subnet(subnet).id);
    let member = around.members.get(group.name.as_str());
    let lifetime = aws.max_instance_lifetime.as_ref();
    let lifetime =
        lifetime.map(|it| it.map(|time| i64::try_from(time.as_secs()).unwrap_or(i64::MAX)));

    let block = Block::new("aws.autoscaling.group", keyed("group", &group.name), &group.place)
        .after(member.iter().flat_map(|member| member.volumes.values().chain([&member.interface])))
        .after(
            around
                .roles
                .get(&role)
                .iter()
                .flat_map(|role| role.policies.iter().chain([&role.profile])),
        )
        .after(&around.network.ways_out)
        .set("_cluster", around.record.reference())
        .set("_stateful", role == Role::ControlPlane)
        .set("name", names::fit(&name, LONGEST_NAME))
        .set("min_size", &group.min_size)
        .set("max_size", &group.max_size)
        .set("vpc_zone_identifier", Term::list(subnets))
        .set("launch_template.id", template.get("id"))
        .set_some("max_instance_lifetime", lifetime.as_ref())
        .set("protect_from_scale_in", &aws.instance_protection)
        .set("capacity_rebalance", &aws.capacity_rebalance)
        .set("target_group", Term::list(targets.map(|arn| Term::entries([("arn", arn)]))))
        .set(
            "load_balancer",
            Term::list(aws.load_balancer_names.iter().map(|name| Term::entries([("name", name)]))),
        )
        .set("enabled_metrics", Term::list(METRICS))
        .set("suspended_processes", Term::list(&aws.suspend_processes))
        .set("tags", tags);
    let block = match &aws.mixed_instances {
        Some(mixed) => with_mixed_instances(block, group, mixed),
        None => block,
    };
    let made = graph.resource(block);

    if let Some(pool) = &aws.warm_pool {
        warm_pool(graph, &made, pool);
    }
    // A bastion is no node, so nothing would ever end its pause.
    if let Some(handler) = interruptions::handler(site).filter(|_| role != Role::Bastion) {
        // Unlike a group's name, a hook's may hold no dot.
        let name = format!("{}-NTHLifecycleHook", names::dashed(&group.name));
        let hook = hook(&made, "termination", &handler.place, &name, "TERMINATING");
        graph.resource(hook.set("heartbeat_timeout", interruptions::NOTICE_SECONDS));
    }
    tell_of_outdated_machines(graph, group, &made, &template);
    made
}

/// What the cluster's controllers read off a group and its machines.
fn machine_tags(site: &Site, group: &InstanceGroup, name: &str) -> Tags {
    let mut tags = site.tags(name);
    let identity = ["Name", "KubernetesCluster", &site.cluster_tag()].map(str::to_owned);
    let own = group.cloud_labels.iter().filter(|(key, _)| !identity.contains(key));
    tags.extend(own.map(|(key, value)| (key.clone(), value.into())));
    tags.insert("kops.k8s.io/instancegroup".to_owned(), group.name.as_str().into());
    let roles: &[&str] = match *group.role {
        Role::ControlPlane => &["control-plane", "master"],
        Role::ApiServer => &["apiserver"],
        Role::Node => &["node"],
        Role::Bastion => &["bastion"],
    };
    tags.extend(roles.iter().map(|role| (format!("k8s.io/role/{role}"), "1".into())));
    tags
}

fn tags_for_addons(site: &Site, group: &InstanceGroup) -> Tags {
    let mut tags = Tags::new();
    // With these, the autoscaler knows what a node would be like in a group that has none.
    let labels = group.node_labels.iter();
    tags.extend(labels.map(|(key, value)| (format!("{NODE_TEMPLATE}/label/{key}"), value.into())));
    for taint in &group.taints {
        let value = taint.map(|taint| format!("{}:{}", taint.value, taint.effect));
        tags.insert(format!("{NODE_TEMPLATE}/taint/{}", taint.key), (&value).into());
    }
    if let Some(handler) = interruptions::handler(site).filter(|it| !it.managed_asg_tag.is_empty())
    {
        let key = handler.managed_asg_tag.as_str();
        if !group.cloud_labels.contains_key(key) && !site.cluster.cloud_labels.contains_key(key) {
            tags.insert(key.to_owned(), "".into());
        }
    }
    tags
}

fn with_mixed_instances(block: Block, group: &InstanceGroup, mixed: &MixedInstances) -> Block {
    let types = mixed.instances.iter().map(|kind| Term::entries([("instance_type", kind)]));
    let overrides = types.chain(mixed.requirements.as_ref().map(requirements));
    let price = group.aws.max_price.as_ref().filter(|price| !price.is_empty());
    let distribution = [
        (
            "on_demand_allocation_strategy",
            mixed.on_demand_allocation_strategy.as_ref().map(Term::spelt),
        ),
        ("on_demand_base_capacity", mixed.on_demand_base.as_ref().map(Term::from)),
        (
            "on_demand_percentage_above_base_capacity",
            mixed.on_demand_above_base.as_ref().map(Term::from),
        ),
        ("spot_allocation_strategy", mixed.spot_allocation_strategy.as_ref().map(Term::spelt)),
        ("spot_instance_pools", mixed.spot_instance_pools.as_ref().map(Term::from)),
        ("spot_max_price", price.map(Term::from)),
    ];
    let block = block
        .set("mixed_instances_policy", Term::at(&mixed.place, true))
        .set("mixed_instances_policy.override", Term::list(overrides));
    distribution.into_iter().fold(block, |block, (name, term)| {
        block.set_some(&format!("mixed_instances_policy.instances_distribution.{name}"), term)
    })
}

fn requirements(wanted: &InstanceRequirements) -> Term {
    let excluded = &wanted.excluded_instance_types;
    let fields = [
        ("vcpu_count.min", Some(Term::from(&wanted.min_cpus))),
        ("vcpu_count.max", wanted.max_cpus.as_ref().map(Term::from)),
        ("memory_mib.min", Some(Term::from(&wanted.min_memory_mib))),
        ("memory_mib.max", wanted.max_memory_mib.as_ref().map(Term::from)),
        ("burstable_performance", Some("included".into())),
        ("excluded_instance_types", (!excluded.is_empty()).then(|| Term::list(excluded))),
    ];
    let written = fields
        .into_iter()
        .filter_map(|(name, term)| Some((format!("instance_requirements.{name}"), term?)));
    Term::entries(written)
}

fn warm_pool(graph: &mut Graph, group: &Handle, pool: &WarmPool) {
    // The hook comes first, so that it holds the pool's first machines too.
    let hook = pool.enable_lifecycle_hook.then(|| {
        let timeout = &pool.lifecycle_hook_timeout_seconds;
        let message = format!(
            "nothing completes the hook of `warmPool.enableLifecycleHook`: a machine waits out \
             its {timeout} seconds, and is not prepared while it is warm"
        );
        let hint = "turn it off, or lower `lifecycleHookTimeout`";
        graph.warn(Problem::new(message).hint(hint).at(&pool.enable_lifecycle_hook.place));
        let hook = hook(group, "warm-pool", &pool.place, "kops-warmpool", "LAUNCHING");
        graph.resource(hook.set("heartbeat_timeout", timeout))
    });
    let block = Block::new(
        "aws.autoscaling.warm_pool",
        format!("{}.warm_pool", group.address),
        &pool.place,
    )
    .after(&hook)
    .set("autoscaling_group_arn", group.get("arn"))
    .set("min_size", &pool.min_size)
    .set_some("max_group_prepared_capacity", pool.max_size.as_ref());
    graph.resource(block);
}

/// One that nobody completes lets the machine go on. `ABANDON` would end each one that is launched.
fn hook(group: &Handle, key: &str, place: &Place, name: &str, moment: &str) -> Block {
    Block::new(
        "aws.autoscaling.lifecycle_hook",
        keyed(&format!("{}.hook", group.address), key),
        place,
    )
    .set("autoscaling_group_arn", group.get("arn"))
    .set("name", name)
    .set("lifecycle_transition", format!("autoscaling:EC2_INSTANCE_{moment}"))
    .set("default_result", "CONTINUE")
}

/// A new version of the template leaves running machines alone.
fn tell_of_outdated_machines(
    graph: &mut Graph,
    group: &InstanceGroup,
    made: &Handle,
    template: &Handle,
) {
    let Some((live, current)) = graph.live(made).zip(graph.live(template)) else { return };
    let Some(latest) = current.fields.int("latest_version") else { return };
    let machines = live.fields.list("instances").iter().filter_map(Value::as_map);
    if machines.clone().any(|machine| machine.text("lifecycle_state") == Some("Standby")) {
        graph.warn(crate::surge::warning(group));
    }
    let outdated = machines.filter(|machine| {
        let version = machine.text("launch_template_version").and_then(|it| it.parse::<i64>().ok());
        machine.text("launch_template_id").is_some_and(|id| Some(id) != current.fields.text("id"))
            || version.is_some_and(|version| version != latest)
    });
    let outdated: Vec<_> = outdated.filter_map(|machine| machine.text("id")).collect();
    if !outdated.is_empty() {
        let message = format!(
            "the group {} has machines that need an update: {}",
            group.name,
            outdated.join(", ")
        );
        let hint = "they run an earlier template, and keep it until they are replaced";
        graph.warn(Problem::new(message).hint(hint).at(&group.place));
    }
}
