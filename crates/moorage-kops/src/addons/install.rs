//! One addon's objects, each after what it must not be without.
//!
//! A removal runs the same edges backwards: webhooks, workloads, permissions, certificates,
//! definitions, and last the cloud role and queue.

use std::time::Duration;

use moorage_addons::Addon;
use moorage_core::{Fields, Value};
use moorage_kube::ObjectId;
use sha2::{Digest, Sha256};

use super::{
    CHARTS, KUBERNETES, address_of_addon, phase::Phase, rendering::Rendering, rendering_address,
};
use crate::{
    graph::{Block, Graph, Handle, keyed},
    term::Term,
};

pub(super) struct Installer<'a> {
    pub addon: &'a Addon,
    pub cluster: &'a Handle,
    pub patience: Duration,
}

impl Installer<'_> {
    /// Returns what is in place once the addon works.
    pub fn declare(
        &self,
        graph: &mut Graph,
        rendering: &Rendering,
        needed: &[Handle],
    ) -> Vec<Handle> {
        let Addon { recipe, place, .. } = self.addon;
        let whole = address_of_addon(&recipe.name);
        let record = Block::new("addon.rendering", rendering_address(&recipe.name).as_str(), place)
            .through(CHARTS)
            .after(&graph.handles_within(&whole))
            .after(needed)
            .set("_cluster", self.cluster.reference())
            .set("name", &recipe.name)
            .set("version", Term::at(place, &recipe.version))
            .set("_object_count", rendering.phases.values().map(Vec::len).sum::<usize>() as i64)
            .set("_contents", &rendering.packed);
        let record = graph.resource(record);
        let parent = self.object(format!("{whole}.inventory"), &rendering.parent);
        let parent = graph.resource(parent.after([&record]));

        // Each names these two as well, so that they go last even if a phase between is kept.
        let first = [record, parent];
        let (mut previous, mut all, mut working) = (Vec::new(), Vec::new(), Vec::new());
        for (phase, objects) in &rendering.phases {
            // An upgrade may drop a webhook and its Service, and keep the workload between them.
            let earlier = if *phase > Phase::Workloads { &all } else { &previous };
            let declare = |(id, fields): &(ObjectId, Fields)| {
                let object = self.object(keyed(&format!("{whole}.object"), id), fields);
                // With the digest, anyone could test a guess at a weak password.
                let object = if id.is("", "Secret") { object.hiding("digest") } else { object };
                graph.resource(object.after(&first).after(earlier))
            };
            previous = objects.iter().map(declare).collect();
            if let Some(wait) = self.wait_for(*phase, objects) {
                previous.push(graph.resource(wait.after(&previous)));
            }
            all.extend(previous.iter().cloned());
            if *phase >= Phase::Workloads {
                working.extend(previous.iter().cloned());
            }
        }
        if working.is_empty() { previous } else { working }
    }

    fn wait_for(&self, phase: Phase, objects: &[(ObjectId, Fields)]) -> Option<Block> {
        let (addon, objects) = (&self.addon.recipe.name, objects.iter());
        let (step, name, awaited): (_, _, Vec<_>) = match phase {
            Phase::Workloads => ("readiness", addon.clone(), objects.collect()),
            Phase::Users => {
                let jobs = objects.filter(|(id, _)| id.is("batch", "Job"));
                ("completion", format!("{addon}/hooks"), jobs.collect())
            }
            _ => return None,
        };
        let address = format!("{}.{step}", address_of_addon(addon));
        (!awaited.is_empty()).then(|| self.readiness(address, &name, &awaited))
    }

    fn block(&self, kind: &str, address: String) -> Block {
        let block = Block::new(kind, address, &self.addon.place).through(KUBERNETES);
        block.set("_cluster", self.cluster.reference())
    }

    fn object(&self, address: String, fields: &Fields) -> Block {
        let place = &self.addon.place;
        let set = |block: Block, (path, value): (&String, &Value)| {
            block.set(path, Term::at(place, value.clone()))
        };
        fields.iter().fold(self.block("kube.object", address), set)
    }

    fn readiness(&self, address: String, name: &str, workloads: &[&(ObjectId, Fields)]) -> Block {
        let digests: String =
            workloads.iter().filter_map(|(_, fields)| fields.text("digest")).collect();
        self.block("kube.readiness", address)
            .set("name", name)
            .set("digest", Term::at(&self.addon.place, hex::encode(&Sha256::digest(digests)[..8])))
            .set("_objects", Term::list(workloads.iter().map(|(id, _)| id.to_string())))
            .set("_timeout_seconds", i64::try_from(self.patience.as_secs()).unwrap_or(i64::MAX))
    }
}
