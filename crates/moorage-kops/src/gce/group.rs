//! An instance group: one managed group in each of its zones.

use moorage_core::{Address, Live, Problem};
use moorage_manifest::{InstanceGroup, Role};

use super::{Ground, Site, address_of, member, names::machine_stem, sizes, template};
use crate::{
    graph::{Block, Graph, Handle, keyed},
    term::Term,
};

pub(super) struct Group<'a> {
    pub spec: &'a InstanceGroup,
    pub managers: Vec<Handle>,
}

fn address_in(group: &InstanceGroup, zone: &str) -> String {
    format!("{}.{}", address_of(group), keyed("zone", zone))
}

/// The group's manager in `zone`, if it is there and is to stay.
pub(super) fn live<'w>(graph: &Graph<'w>, group: &InstanceGroup, zone: &str) -> Option<&'w Live> {
    graph.world.live_at(&Address::new(address_in(group, zone)))
}

pub(super) fn declare<'a>(
    graph: &mut Graph,
    site: &Site,
    ground: &Ground,
    spec: &'a InstanceGroup,
) -> Group<'a> {
    let template = template::declare(graph, site, ground, spec);
    let is_member = *spec.role == Role::ControlPlane;
    let count = |zone, path| u32::try_from(live(graph, spec, zone)?.fields.int(path)?).ok();
    // A surge may pass `maxSize`. It is for the rolling update that made it to take back.
    let surges: Vec<u32> =
        spec.zones.iter().map(|zone| count(zone, "surge").unwrap_or(0)).collect();
    let now: Vec<Option<u32>> = (spec.zones.iter().zip(&surges))
        .map(|(zone, surge)| Some(count(zone, "target_size")?.saturating_sub(*surge)))
        .collect();
    let wanted = sizes::spread(&now, *spec.min_size, *spec.max_size);
    let at_first = sizes::spread(&vec![None; now.len()], *spec.min_size, *spec.max_size);

    let mut managers = Vec::new();
    for (index, zone) in spec.zones.iter().enumerate() {
        let manager =
            Block::new("gcp.compute.instance_group_manager", address_in(spec, zone), &zone.place)
                .set("name", site.names.manager(&spec.name, zone))
                .set("zone", zone)
                .set("base_instance_name", machine_stem(&spec.name))
                .set("instance_template", &template)
                .set("list_managed_instances_results", "PAGINATED")
                .set("update_policy.type", "OPPORTUNISTIC")
                .set("update_policy.minimal_action", "REPLACE")
                .set("_cluster", ground.cluster.reference())
                .set("_subnetwork", ground.network.subnet_of(spec).id)
                .set("_stateful", is_member)
                .after(&ground.amenities);
        let sized = |manager: Block, bound, size: u32| {
            manager.set("target_size", Term::at(bound, size.saturating_add(surges[index])))
        };
        let (min, max) = (&spec.min_size.place, &spec.max_size.place);
        managers.push(graph.resource(match now[index] {
            _ if is_member => for_one_member(manager),
            Some(size) if size < wanted[index] => sized(manager, min, wanted[index]),
            Some(size) if size > wanted[index] => sized(manager, max, wanted[index]),
            // It is the autoscaler's, which may change it between the plan and the apply too.
            Some(_) => sized(manager, min, at_first[index]).ignoring("target_size"),
            None => sized(manager, min, wanted[index]).ignoring("target_size"),
        }));
    }

    if is_member && let Some(size) = now.iter().flatten().find(|size| **size > 1) {
        let message = format!("group {} has {size} machines, and only one is a member", spec.name);
        let hint = "delete the others: a resize could take the member";
        graph.warn(Problem::new(message).hint(hint).at(&spec.place));
    }
    if surges.iter().any(|surge| *surge > 0) {
        graph.warn(crate::surge::warning(spec));
    }
    if let Some((member, manager)) = ground.members.get(spec.name.as_str()).zip(managers.first()) {
        member::declare(graph, site, spec, member, manager);
    }
    Group { spec, managers }
}

/// It starts empty, and is then given its one machine, which keeps its name when it is replaced.
fn for_one_member(manager: Block) -> Block {
    manager
        .set("target_size", 0)
        .ignoring("target_size")
        .set("update_policy.replacement_method", "RECREATE")
        .set("update_policy.max_surge", 0)
        .set("update_policy.max_unavailable", 1)
}
