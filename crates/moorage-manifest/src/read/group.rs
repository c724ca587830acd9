//! An `InstanceGroup`'s `spec`.

use super::{
    aws_group, labels, node, refuse_repeats, required_text, subnets,
    volume::{self, Purpose},
};
use crate::{
    Accelerator, Cloud, Cluster, DnsKind, GceGroup, InstanceGroup, Manager, ProvisioningModel,
    Role, Subnet, SubnetKind, UserData, Written,
    field::{Field, choose, one_of},
    keyword::Keyword,
    syntax,
};

const USER_DATA_TYPES: [&str; 8] = [
    "text/x-shellscript",
    "text/cloud-config",
    "text/cloud-config-archive",
    "text/cloud-boothook",
    "text/part-handler",
    "text/upstart-job",
    "text/x-include-url",
    "text/x-include-once-url",
];

pub(super) fn read(
    name: &Written<String>,
    spec: &Field<'_>,
    cluster: &Cluster,
    cluster_spec: &Field<'_>,
) -> InstanceGroup {
    let cloud = *cluster.cloud;
    let role = role(&spec.get("role"), cluster);
    let manager = manager(&spec.get("manager"), *role, cluster);
    let (min_size, max_size) = sizes(spec, *role);
    let subnets = subnet_names(&spec.get("subnets"), *role, cluster);
    let homes: Vec<_> = subnets
        .iter()
        .filter_map(|name| subnets::find(&cluster.subnets, name, spec.report))
        .collect();
    let size_gb = match *role {
        Role::Bastion => 32,
        Role::ControlPlane => 64,
        Role::ApiServer | Role::Node => 128,
    };
    let scripts = spec.get("additionalUserData").items();
    let additional_user_data: Vec<_> = scripts.iter().map(user_data).collect();
    refuse_repeats(additional_user_data.iter().map(|part| &part.name), "user data", spec.report);
    InstanceGroup {
        place: name.place.clone(),
        name: name.clone(),
        image: spec.get("image").parse(|text| image(text, cloud)),
        machine_type: machine_type(&spec.get("machineType"), *role, cloud),
        zones: zones(spec, *role, cluster, &homes),
        associate_public_ip: public_ip(spec, &homes, *role, cloud),
        root_volume: volume::read(spec, Purpose::Root { size_gb }, cloud),
        cloud_labels: labels::cloud_labels(&spec.get("cloudLabels"), cloud, Some(name)),
        node_labels: labels::node_labels(&spec.get("nodeLabels")),
        taints: labels::taints(&spec.get("taints")),
        additional_user_data,
        node: spec.report.of_machines(|| node::read(spec, cluster_spec, *role)),
        rolling_update: spec.report.of_machines(|| node::rolling_update(spec, cluster_spec, *role)),
        autoscale: spec.get("autoscale").flag(true),
        autoscale_priority: spec.get("autoscalePriority").number(0..=32767),
        aws: aws_group::read(spec, cluster_spec, cloud, *role, *max_size),
        gce: gce(spec, cloud),
        role,
        manager,
        min_size,
        max_size,
        subnets,
    }
}

/// kOps hands a group with such labels to Spotinst, which then makes its machines.
pub(super) fn refuse_spotinst(object: &Field<'_>) {
    for (key, label) in object.get("metadata.labels").entries() {
        if key.starts_with("spotinst.io/") {
            let hint = "remove the label, and use `mixedInstancesPolicy` or `maxPrice`";
            label.error("asks for Spotinst, which is not supported", hint);
        }
    }
}

pub(super) fn role_named(text: &str) -> syntax::Parsed<Role> {
    let known =
        Role::WORDS.iter().find(|(word, _)| word.eq_ignore_ascii_case(&text.replace('-', "")));
    choose(known.map_or(text, |(word, _)| word), Role::WORDS)
}

fn role(field: &Field<'_>, cluster: &Cluster) -> Written<Role> {
    let role = field.required("write `Master`, `Node` or `Bastion`").parse(role_named);
    let role = field.or(role, Role::Node);
    if (*role, *cluster.cloud, *cluster.dns.kind) == (Role::ApiServer, Cloud::Aws, DnsKind::None) {
        field.error("cannot be `APIServer` on AWS without DNS", "set `topology.dns.type`");
    }
    role
}

fn manager(field: &Field<'_>, role: Role, cluster: &Cluster) -> Written<Manager> {
    let manager = field.keyword_or(Manager::CloudGroup);
    if *manager == Manager::Karpenter {
        if *cluster.cloud != Cloud::Aws || role != Role::Node {
            field.error("can be `Karpenter` only for `Node` groups on AWS", "remove it");
        } else if !*cluster.addons.karpenter {
            field.error("is `Karpenter`, which is off", "set the cluster's `karpenter.enabled`");
        } else {
            field.warn(
                "is `Karpenter`, and moorage writes no NodePool for it: the group gets no \
                 machines, and its settings for them have no effect",
            );
        }
    }
    manager
}

fn sizes(spec: &Field<'_>, role: Role) -> (Written<u32>, Written<u32>) {
    let fields = [spec.get("minSize"), spec.get("maxSize")];
    let [min, max] = fields.each_ref().map(|field| {
        let size = field.number(0..=100_000)?;
        if role == Role::ControlPlane && *size != 1 {
            field.error("must be 1 in a control-plane group", "add a group for each member");
            return None;
        }
        Some(size)
    });
    let usual = if matches!(role, Role::ControlPlane | Role::Bastion) { 1 } else { 2 };
    let min = fields[0].or(min, max.as_ref().map_or(usual, |max| usual.min(**max)));
    let max = fields[1].or(max, usual.max(*min));
    if *max < *min {
        fields[1].error(format!("is {max}, less than `minSize`, {min}"), "raise it, or lower that");
    }
    (min, max)
}

fn subnet_names(list: &Field<'_>, role: Role, cluster: &Cluster) -> Vec<Written<String>> {
    let mut names = list.parse_each(syntax::line);
    if list.items().is_empty() && !list.is_rejected() && !cluster.subnets.is_empty() {
        let shunned = match role {
            Role::ApiServer if cluster.is_ipv6_only() => SubnetKind::Private,
            _ => SubnetKind::DualStack,
        };
        let usable = || cluster.subnets.iter().filter(|it| *it.kind != SubnetKind::Utility);
        let has_better = usable().any(|subnet| *subnet.kind != shunned);
        let chosen = usable().filter(|subnet| !has_better || *subnet.kind != shunned);
        names = chosen.map(|subnet| list.default(subnet.name.value.clone())).collect();
        if role == Role::ControlPlane || names.is_empty() {
            list.error("is missing", "name the subnet for the group's machines");
            return Vec::new();
        }
    }
    if *cluster.cloud == Cloud::Gce && names.len() > 1 {
        list.error("must name one subnet on GCE", "name one, and spread the group with `zones`");
    }
    names
}

fn zones(
    spec: &Field<'_>,
    role: Role,
    cluster: &Cluster,
    homes: &[&Subnet],
) -> Vec<Written<String>> {
    let list = spec.get("zones");
    let zones = match *cluster.cloud {
        Cloud::Gce => {
            if list.items().is_empty() && !list.is_rejected() {
                list.error("is missing", "on GCE, list the zones for the group's machines");
            }
            let region = cluster.region.as_str();
            list.parse_each(|text| {
                let is_inside = text.rsplit_once('-').is_some_and(|(start, _)| start == region);
                let hint = format!("write a zone of the cluster's region, such as `{region}-b`");
                syntax::accept(text, is_inside || region.is_empty(), &hint)?;
                syntax::gce_name(text)
            })
        }
        Cloud::Aws => {
            let unplaced = homes.iter().find(|subnet| subnet.zone.is_none() && subnet.id.is_some());
            if let Some(subnet) = unplaced.filter(|_| role == Role::ControlPlane) {
                let message =
                    format!("the subnet `{}` has no `zone` for its etcd disks", subnet.name);
                spec.report.error(&subnet.place, message, "write the subnet's availability zone");
            }
            let mut zones: Vec<_> = homes.iter().filter_map(|subnet| subnet.zone.clone()).collect();
            zones.sort_by(|a, b| a.value.cmp(&b.value));
            zones.dedup_by(|a, b| a.value == b.value);
            list.parse_each(|text| {
                let is_known = unplaced.is_some()
                    || zones.is_empty()
                    || zones.iter().any(|zone| **zone == text);
                syntax::accept(text, is_known, "on AWS, a group's zones are those of its `subnets`")
            });
            zones
        }
    };
    if role == Role::ControlPlane && zones.len() > 1 {
        let field = if *cluster.cloud == Cloud::Gce { list } else { spec.get("subnets") };
        field.error("spans zones, but its etcd disks are in one", "add a group for each zone");
    }
    zones
}

fn public_ip(spec: &Field<'_>, homes: &[&Subnet], role: Role, cloud: Cloud) -> Written<bool> {
    let field = spec.get("associatePublicIp");
    let public = homes.iter().filter(|subnet| subnet.kind.is_public()).count();
    if public == homes.len() {
        return field.flag(true);
    }
    if public > 0 {
        spec.get("subnets").error("mixes public and private subnets", "name those of one type");
    } else if cloud == Cloud::Gce {
        // There, any subnet can have machines with public addresses.
        return field.flag(role == Role::Bastion);
    } else if *field.flag(false) {
        field.warn("has no effect: machines in a private subnet get no public address");
        return field.default(false);
    }
    field.flag(false)
}

fn image(text: &str, cloud: Cloud) -> syntax::Parsed<String> {
    match cloud {
        Cloud::Aws => syntax::line(text),
        Cloud::Gce => {
            let is_valid = syntax::is_word(text, "-._:/") && !text.contains("..");
            syntax::accept(text, is_valid, "write `PROJECT/IMAGE`, an image's name, or its URL")
        }
    }
}

fn machine_type(field: &Field<'_>, role: Role, cloud: Cloud) -> Written<String> {
    let written = field.parse(|text| {
        let first = text.split(',').next().unwrap_or_default();
        if first != text {
            field.warn("lists several types, of which only the first is used");
        }
        syntax::name(first)
    });
    field.or(written, role.default_machine_type(cloud).to_owned())
}

fn user_data(block: &Field<'_>) -> UserData {
    let content = block.get("content");
    UserData {
        name: required_text(&block.get("name"), "give it a file name", |text| {
            let hint = "write a file name, with no quote or slash";
            syntax::accept(text, !text.contains(['"', '/', '\\']), hint)?;
            syntax::line(text)
        }),
        content_type: required_text(
            &block.get("type"),
            "write `text/x-shellscript` or another",
            |it| one_of(it, &USER_DATA_TYPES),
        ),
        content: content.or(content.required("write the script").text(), String::new()),
    }
}

fn gce(spec: &Field<'_>, cloud: Cloud) -> GceGroup {
    let accelerator = |block: &Field<'_>| {
        let (kind, count) = (block.get("acceleratorType"), block.get("acceleratorCount"));
        let kind = kind.required("write one such as `nvidia-l4`").parse(syntax::gce_name);
        let count = count.required("say how many each machine has").number(1..=64);
        Some(Accelerator { kind: kind?, count: count? })
    };
    GceGroup {
        volumes: if cloud == Cloud::Gce { volume::attached(spec, cloud) } else { Vec::new() },
        provisioning_model: spec
            .get("gcpProvisioningModel")
            .keyword_or(ProvisioningModel::Standard),
        accelerators: spec
            .get("guestAccelerators")
            .items()
            .iter()
            .filter_map(accelerator)
            .collect(),
    }
}
