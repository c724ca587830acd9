//! What the machines that are there now were booted from.

use std::collections::BTreeMap;

use moorage_core::{Fields, Problem};
use moorage_engine::World;
use moorage_manifest::InstanceGroup;

use super::{Boot, blueprints::on_record, changes};
use crate::graph::Graph;

/// By group.
pub(crate) type Fleet = BTreeMap<String, Running>;

#[derive(Default)]
pub(crate) struct Running {
    /// That of each of the group's machines that has one.
    pub machines: Vec<Boot>,
    /// Those of its templates, from which a machine may be made at any moment.
    pub templates: Vec<Boot>,
    /// Whether what some machine booted from could not be found out.
    pub is_in_doubt: bool,
    /// Whether it has stopped machines in reserve, which are not listed.
    pub has_reserve: bool,
}

impl Running {
    /// Whether a machine may yet read the blueprint that was applied as `blueprint`.
    pub(super) fn needs(&self, blueprint: &Fields) -> bool {
        self.has_reserve || self.runs(blueprint) || self.templates.iter().any(|it| it.is(blueprint))
    }

    pub(super) fn runs(&self, blueprint: &Fields) -> bool {
        self.is_in_doubt || self.machines.iter().any(|boot| boot.is(blueprint))
    }
}

/// Names the settings in which a group's machines differ from the blueprint last applied.
pub(super) fn tell_of_changes(graph: &mut Graph, group: &InstanceGroup, running: &Running) {
    if let Some(paths) = changes_for(graph.world, group, running) {
        let message = format!("machines of {} booted with other settings: {paths}", group.name);
        let hint = "`moorage rolling-update cluster` replaces them";
        graph.warn(Problem::new(message).hint(hint).at(&group.place));
    }
}

fn changes_for(world: &World, group: &InstanceGroup, running: &Running) -> Option<String> {
    let editions = on_record(world, &group.name);
    let mut contents = editions.all().rev().filter_map(|(address, applied)| {
        Some((applied, world.live_at(address)?.fields.text("content")?))
    });
    let (_, latest) = contents.next()?;
    let earlier = contents.filter(|(applied, _)| running.machines.iter().any(|it| it.is(applied)));
    let mut paths: Vec<_> = earlier
        .flat_map(|(_, earlier)| changes::between(earlier.as_bytes(), latest.as_bytes()))
        .collect();
    paths.sort();
    paths.dedup();
    (!paths.is_empty()).then(|| paths.join(", "))
}
