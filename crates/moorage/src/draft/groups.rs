//! New instance groups.

use moorage_core::{Json, Problem};
use moorage_manifest::{Cloud, Cluster, Kind, Role, SubnetKind};
use serde_json::json;

use super::{Draft, object, subnets::Subnet, unless_empty};
use crate::{
    Result,
    arguments::{kops::NewGroup, new_cluster::Manager},
};

/// What the machines of one role have in common.
#[derive(Default)]
struct Machine<'a> {
    types: &'a [String],
    image: Option<&'a String>,
    volume_size: Option<u32>,
    volume_type: Option<&'a String>,
    security_groups: &'a [String],
    tenancy: Option<&'a String>,
    has_public_ip: Option<bool>,
}

struct Group<'a> {
    name: String,
    role: Role,
    size: Option<u32>,
    subnets: Vec<&'a str>,
    zones: Vec<&'a str>,
    machine: &'a Machine<'a>,
}

impl Group<'_> {
    fn manifest(&self, cluster: &str, cloud: Cloud) -> Json {
        let Machine { types, image, .. } = self.machine;
        let machine_type =
            types.first().map_or(self.role.default_machine_type(cloud), String::as_str);
        let spec = json!({
            "additionalSecurityGroups": unless_empty(self.machine.security_groups),
            "associatePublicIp": self.machine.has_public_ip,
            "image": image.cloned().unwrap_or_else(|| usual_image(cloud, machine_type)),
            "machineType": machine_type,
            "maxSize": self.size,
            "minSize": self.size,
            "mixedInstancesPolicy": (types.len() > 1).then(|| json!({"instances": types})),
            "role": self.role.as_str(),
            "rootVolumeSize": self.machine.volume_size,
            "rootVolumeType": self.machine.volume_type,
            "subnets": self.subnets,
            "tenancy": self.machine.tenancy,
            "zones": (cloud == Cloud::Gce).then_some(&self.zones),
        });
        object(Kind::InstanceGroup, cluster, &self.name, spec)
    }
}

/// A group of one for each member, dealt out over the zones.
pub fn control_plane(draft: &Draft) -> Vec<Json> {
    let flags = &draft.flags.machines;
    let machine = Machine {
        types: &flags.control_plane_size,
        image: flags.control_plane_image.as_ref().or(flags.image.as_ref()),
        volume_size: flags.control_plane_volume_size,
        volume_type: flags.control_plane_volume_type.as_ref(),
        security_groups: &flags.control_plane_security_groups,
        tenancy: flags.control_plane_tenancy.as_ref(),
        has_public_ip: flags.associate_public_ip,
    };
    let zones = unless_empty(&flags.control_plane_zones).unwrap_or(&draft.flags.zones);
    let count =
        flags.control_plane_count.map_or(flags.control_plane_zones.len().max(1), usize::from);
    let member = |index: usize| {
        let zone = zones[index % zones.len()].as_str();
        let name = match count > zones.len() {
            true => format!("control-plane-{zone}-{}", index / zones.len() + 1),
            false => format!("control-plane-{zone}"),
        };
        let subnet = match draft.cloud {
            Cloud::Gce => draft.region().to_owned(),
            Cloud::Aws if draft.is_private && draft.flags.network.ipv6 => {
                format!("dualstack-{zone}")
            }
            Cloud::Aws => zone.to_owned(),
        };
        let (role, subnets, zones) = (Role::ControlPlane, vec![subnet.as_str()], vec![zone]);
        Group { name, role, size: Some(1), subnets, zones, machine: &machine }
            .manifest(draft.name, draft.cloud)
    };
    (0..count).map(member).collect()
}

/// Workers, and API servers and a bastion if asked for.
pub fn others(draft: &Draft, subnets: &[Subnet]) -> Vec<Json> {
    let flags = &draft.flags.machines;
    let any = Machine {
        image: flags.image.as_ref(),
        has_public_ip: flags.associate_public_ip,
        ..Machine::default()
    };
    let worker = Machine {
        types: &flags.node_size,
        image: flags.node_image.as_ref().or(any.image),
        volume_size: flags.node_volume_size,
        volume_type: flags.node_volume_type.as_ref(),
        security_groups: &flags.node_security_groups,
        tenancy: flags.node_tenancy.as_ref(),
        ..any
    };
    let everywhere = |name: &str, role, size, machine: &Machine| {
        let all = subnets.iter().filter(|subnet| !subnet.is_further);
        let subnets = suited(role, all.map(|subnet| (subnet.name.as_str(), subnet.kind)));
        let zones = draft.zones.iter().copied().collect();
        Group { name: name.into(), role, size, subnets, zones, machine }
            .manifest(draft.name, draft.cloud)
    };

    let mut groups = match flags.instance_manager {
        Manager::Cloudgroups => {
            let count = flags.node_count.unwrap_or(draft.flags.zones.len() as u32);
            in_each_zone(draft, subnets, "nodes", Role::Node, count, &worker)
        }
        Manager::Karpenter => {
            let mut group = everywhere("nodes", Role::Node, None, &worker);
            if let Some(least) = flags.node_count {
                group["spec"]["minSize"] = least.into();
            }
            group["spec"]["manager"] = "Karpenter".into();
            vec![group]
        }
    };
    if let Some(count @ 1..) = flags.api_server_count {
        let machine = Machine { types: &flags.api_server_size, ..any };
        groups.extend(in_each_zone(draft, subnets, "apiserver", Role::ApiServer, count, &machine));
    }
    if flags.bastion {
        let machine = Machine { image: flags.bastion_image.as_ref().or(any.image), ..any };
        groups.push(everywhere("bastions", Role::Bastion, Some(1), &machine));
    }
    groups
}

/// A group for each of `--zones`. The first take what is left over of `count`.
fn in_each_zone(
    draft: &Draft,
    subnets: &[Subnet],
    prefix: &str,
    role: Role,
    count: u32,
    machine: &Machine,
) -> Vec<Json> {
    let zones = &draft.flags.zones;
    let (each, left_over) = (count / zones.len() as u32, count % zones.len() as u32);
    let group = |(zone, index): (&String, u32)| {
        let here = subnets.iter().filter(|it| it.zone.as_ref().is_none_or(|its| its == zone));
        let has_further = here.clone().any(|subnet| subnet.is_further);
        let here = here.filter(|subnet| subnet.is_further == has_further);
        let subnets = suited(role, here.map(|subnet| (subnet.name.as_str(), subnet.kind)));
        let (name, size) = (format!("{prefix}-{zone}"), Some(each + u32::from(index < left_over)));
        Group { name, role, size, subnets, zones: vec![zone], machine }
            .manifest(draft.name, draft.cloud)
    };
    zones.iter().zip(0..).map(group).collect()
}

/// The subnets of the type that suits `role` best. Only workers do without IPv4.
fn suited<'a>(
    role: Role,
    subnets: impl Iterator<Item = (&'a str, SubnetKind)> + Clone,
) -> Vec<&'a str> {
    use SubnetKind::{DualStack, Private, Public, Utility};
    let liking = match role {
        Role::Node => [Private, DualStack, Public, Utility],
        _ => [DualStack, Private, Public, Utility],
    };
    let best = liking.into_iter().find(|liked| subnets.clone().any(|(_, kind)| kind == *liked));
    subnets.filter(|(_, kind)| Some(*kind) == best).map(|(name, _)| name).collect()
}

/// For `create instancegroup`.
pub fn group(cluster: &Cluster, flags: &NewGroup) -> Result<Json> {
    let (cloud, role) = (*cluster.cloud, flags.role.into());
    let zones: Vec<_> = flags.zone.iter().map(String::as_str).collect();
    if cloud == Cloud::Gce && zones.is_empty() {
        return Err(Problem::new("a group on GCE needs --zone").into());
    }
    let is_chosen = |subnet: &&moorage_manifest::Subnet| {
        let is_in_zone = |zone: &str| zones.is_empty() || zones.contains(&zone);
        subnet.zone.as_ref().is_none_or(|zone| is_in_zone(zone))
    };
    let candidates = cluster.subnets.iter().filter(is_chosen);
    let subnets = match unless_empty(&flags.subnet) {
        Some(names) => names.iter().map(String::as_str).collect(),
        None => suited(role, candidates.map(|subnet| (subnet.name.as_str(), *subnet.kind))),
    };
    let size = Some(if role == Role::Node { 2 } else { 1 });
    let group = Group {
        name: flags.group.clone(),
        role,
        size,
        subnets,
        zones,
        machine: &Machine::default(),
    };
    let mut manifest = group.manifest(&cluster.name, cloud);
    // On AWS the subnets say it already. Written, it is checked against them.
    if !flags.zone.is_empty() {
        manifest["spec"]["zones"] = json!(flags.zone);
    }
    Ok(manifest)
}

/// One build and not the newest, so that a release of Ubuntu changes no cluster by itself.
fn usual_image(cloud: Cloud, machine_type: &str) -> String {
    let family = machine_type.split(['.', '-']).next().unwrap_or_default();
    let is_arm = match cloud {
        // Graviton's `g` follows the generation: m7g, c6gn, im4gn.
        Cloud::Aws => {
            let traits = family.split_once(|c: char| c.is_ascii_digit()).map(|(_, rest)| rest);
            family == "a1" || traits.is_some_and(|traits| traits.starts_with('g'))
        }
        Cloud::Gce => family.ends_with('a') || family == "a4x",
    };
    let chip = if is_arm { "arm64" } else { "amd64" };
    match cloud {
        Cloud::Aws => {
            format!(
                "099720109477/ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-{chip}-server-20260714"
            )
        }
        Cloud::Gce => format!("ubuntu-os-cloud/ubuntu-2404-noble-{chip}-v20260615"),
    }
}
