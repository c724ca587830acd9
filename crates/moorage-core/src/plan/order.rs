//! The steps, and which must wait for which.
//!
//! An order that the cloud insists on is *required*, and a cycle among those is an error. An order
//! that is only tidier or safer is *preferred*, and gives way where it would close a cycle.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::{
    Direction,
    acyclic::Acyclic,
    data::Build,
    graph::{DiGraph, NodeIndex},
};

use super::{Cause, Decision, Ending, Exit, Planner, Step, Work, pairing::is_scaffold};
use crate::{Address, Difference, Marking, Problem, Record, ResourceId, Succession, Tie, Type};

/// The deletion of something recorded, by its own step or by its container's.
struct Deletion<'p> {
    address: &'p Address,
    id: &'p ResourceId,
    node: NodeIndex,
}

#[derive(Default)]
struct Graph<'p> {
    steps: Acyclic<DiGraph<(Address, Work), ()>>,
    makes: BTreeMap<&'p Address, NodeIndex>,
    deletions: Vec<Deletion<'p>>,
    deletion_of: BTreeMap<&'p ResourceId, NodeIndex>,
}

impl Graph<'_> {
    fn add(&mut self, address: &Address, work: Work) -> NodeIndex {
        self.steps.add_node((address.clone(), work))
    }

    fn prefer(&mut self, first: NodeIndex, then: NodeIndex) -> bool {
        first == then || self.steps.try_update_edge(first, then, ()).is_ok()
    }

    fn require(&mut self, first: NodeIndex, then: NodeIndex) -> Result<(), Problem> {
        if self.prefer(first, then) {
            return Ok(());
        }
        let (one, other) = (&self.steps[first].0, &self.steps[then].0);
        Err(Problem::new(format!("the changes to {one} and {other} each have to come first"))
            .hint("make the change in two applies, or check create_before_destroy and depends_on"))
    }

    fn into_steps(self) -> Vec<Step> {
        let sorted: Vec<_> = self.steps.nodes_iter().collect();
        let position: BTreeMap<_, _> = sorted.iter().enumerate().map(|(i, n)| (*n, i)).collect();
        let step = |&node: &NodeIndex| {
            let (address, work) = self.steps[node].clone();
            let before = self.steps.neighbors_directed(node, Direction::Incoming);
            Step { address, work, after: before.map(|node| position[&node]).collect() }
        };
        sorted.iter().map(step).collect()
    }
}

impl Planner<'_> {
    pub(super) fn order(&self) -> Result<Vec<Step>, Problem> {
        let mut graph = Graph::default();
        self.add_makes(&mut graph)?;
        self.add_deletions(&mut graph)?;
        // Most plans delete nothing, and are spared the passes that only place a deletion.
        let deletes = !graph.deletions.is_empty();
        if deletes {
            self.free_names_and_holds(&mut graph)?;
        }
        self.add_sweeps(&mut graph)?;
        if deletes {
            self.add_preferences(&mut graph);
            self.order_around_updates(&mut graph);
        }
        Ok(graph.into_steps())
    }

    fn add_makes<'p>(&'p self, graph: &mut Graph<'p>) -> Result<(), Problem> {
        let parts = self.parts();
        for (address, decision) in &self.decisions {
            let parts =
                parts.get(address).into_iter().flatten().map(|&part| part.clone()).collect();
            let work = match decision {
                Decision::Keep { comparison, unfinished: false }
                    if comparison.updates.is_empty() =>
                {
                    Work::Keep
                }
                Decision::Replace { cause, .. } => Work::Make { cause: Some(cause.clone()), parts },
                _ => Work::Make { cause: None, parts },
            };
            let node = graph.add(address, work);
            graph.makes.insert(address, node);
        }
        for (address, needs) in self.written_dependencies() {
            for needed in needs {
                if let (Some(&first), Some(&then)) =
                    (graph.makes.get(needed), graph.makes.get(address))
                {
                    graph.require(first, then)?;
                }
            }
        }
        for (address, named) in self.named_dependencies() {
            if let (Some(&first), Some(&then)) = (graph.makes.get(named), graph.makes.get(address))
            {
                graph.prefer(first, then);
            }
        }
        Ok(())
    }

    fn add_deletions<'p>(&'p self, graph: &mut Graph<'p>) -> Result<(), Problem> {
        let going = self.ledger.records.iter().filter(|(address, _)| self.goes(address));
        let (carried, alone): (Vec<_>, Vec<_>) =
            going.partition(|(address, _)| self.carrier(address).is_some());
        for (address, record) in alone {
            let node = match self.decisions.get(address) {
                Some(Decision::Replace { cause, succession: Succession::DeleteFirst, .. }) => {
                    let vacate = graph.add(address, Work::Vacate(cause.clone()));
                    graph.require(vacate, graph.makes[address])?;
                    for needed in self.needed_to_confirm(address) {
                        graph.require(graph.makes[needed], vacate)?;
                    }
                    vacate
                }
                Some(Decision::Replace { .. })
                    if self.wanted[address].id.as_ref() != Some(&record.id) =>
                {
                    let remove = graph.add(&address.outgoing(&record.id), Work::Remove);
                    graph.require(graph.makes[address], remove)?;
                    remove
                }
                // What it holds may have to be replaced between its end and its successor.
                Some(Decision::Create(_)) => {
                    let wait = graph.add(address, Work::Vacate(Cause::Edited));
                    graph.require(wait, graph.makes[address])?;
                    wait
                }
                // The make step deletes it behind a stand-in.
                Some(_) => graph.makes[address],
                None => graph.add(address, Work::Remove),
            };
            graph.deletion_of.insert(&record.id, node);
            graph.deletions.push(Deletion { address, id: &record.id, node });
        }
        for (address, record) in carried {
            if let Some(&node) = record.within.as_ref().and_then(|id| graph.deletion_of.get(id)) {
                graph.deletions.push(Deletion { address, id: &record.id, node });
            }
        }
        for scaffold in self.wanted.values().filter(|desired| is_scaffold(desired)) {
            let Some(whole) = scaffold.birth.whole().filter(|w| self.is_renewed(w)) else {
                continue;
            };
            let remove = graph.add(&scaffold.address, Work::Remove);
            graph.require(graph.makes[whole], remove)?;
            // With its name unknown, any pool in the whole may turn out to want it.
            for (address, desired) in &self.wanted {
                let may_clash = match (&scaffold.id, &desired.id) {
                    (Some(taken), Some(wanted)) => taken == wanted,
                    _ => desired.kind == scaffold.kind && desired.depends_on.contains(whole),
                };
                if let Some(&make) = graph.makes.get(address).filter(|_| may_clash) {
                    graph.require(remove, make)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn is_renewed(&self, address: &Address) -> bool {
        matches!(self.decisions.get(address), Some(Decision::Create(_) | Decision::Replace { .. }))
    }

    /// While a replacement's only cause is an unknown value, nothing may be deleted for it until
    /// what gives that value has been made.
    fn needed_to_confirm(&self, address: &Address) -> Vec<&Address> {
        match self.decisions.get(address) {
            Some(Decision::Replace { cause: Cause::Follows(other), .. }) => {
                self.needed_to_confirm(other)
            }
            Some(Decision::Replace { cause: Cause::Edited, comparison, .. })
                if comparison.causes.iter().all(|cause| !cause.to.is_known()) =>
            {
                let needs = self.written_dependencies().remove(address).unwrap_or_default();
                needs.into_iter().filter(|needed| self.decisions.contains_key(*needed)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn free_names_and_holds(&self, graph: &mut Graph) -> Result<(), Problem> {
        let mut edges = Vec::new();
        for (address, &make) in &graph.makes {
            let id = self.wanted[*address].id.as_ref().map(|id| {
                let namesake = self.inputs.observed.get(id).and_then(Option::as_ref);
                namesake.and_then(|live| live.assigned.as_ref()).unwrap_or(id)
            });
            edges.extend(id.and_then(|id| graph.deletion_of.get(id)).map(|&gone| (gone, make)));

            let Some(live) = self.ours(address).filter(|_| !self.goes(address)) else { continue };
            for tie in self.model(&self.wanted[*address].kind).references(&live.fields) {
                if let Some(&gone) = graph.deletion_of.get(&tie.id)
                    && tie.tie == Tie::Holds
                    && self.lets_go(address, &tie.id)
                {
                    edges.push((make, gone));
                }
            }
        }
        for Deletion { address, node, .. } in &graph.deletions {
            let model = self.model(&self.ledger.records[*address].kind);
            let ties = self.ours(address).map(|live| model.references(&live.fields));
            for held in ties.iter().flatten().filter(|tie| tie.tie == Tie::Holds) {
                edges.extend(graph.deletion_of.get(&held.id).map(|&gone| (*node, gone)));
            }
        }
        edges.into_iter().try_for_each(|(first, then)| graph.require(first, then))
    }

    /// What a cluster made goes after the cluster, whose controllers would make it again, and
    /// before whatever it might hold. A last sweep looks again when all else is gone.
    fn add_sweeps(&self, graph: &mut Graph) -> Result<(), Problem> {
        let can_be_held = |deletion: &&Deletion| {
            let record = &self.ledger.records[deletion.address];
            self.model(&record.kind).holders_scope(&record.applied).is_some()
        };
        let holdable: Vec<_> = graph.deletions.iter().filter(can_be_held).map(|d| d.node).collect();
        for Ending { cluster, alive } in self.sweeps() {
            let estate = &self.ledger.estates[&cluster];
            let work = |last| Work::Sweep { cluster: cluster.clone(), last };
            let sweep = graph.add(&estate.address, work(holdable.is_empty()));
            if let Some(&gone) = alive.and(graph.deletion_of.get(&estate.id)) {
                graph.require(gone, sweep)?;
            }
            if !holdable.is_empty() {
                let last = graph.add(&estate.address, work(true));
                graph.require(sweep, last)?;
                for &held in &holdable {
                    graph.prefer(sweep, held);
                    graph.prefer(held, last);
                }
            }
        }
        Ok(())
    }

    fn add_preferences(&self, graph: &mut Graph) {
        let all: BTreeMap<_, _> = graph.deletions.iter().map(|d| (d.id, d.node)).collect();
        let mut edges = Vec::new();
        for Deletion { address, node, .. } in &graph.deletions {
            let covered = self.ledger.records[*address]
                .covers
                .as_ref()
                .filter(|_| self.carrier(address).is_none());
            edges.extend(
                covered.and_then(|covered| graph.makes.get(covered)).map(|&make| (make, *node)),
            );
        }
        // What something needed when it was applied outlives it, or at least its update.
        let deleted = graph.deletions.iter().map(|deletion| (deletion.address, deletion.node));
        let kept = graph.makes.iter().filter(|(address, _)| !self.goes(address));
        let (mut outlived, mut for_parts) = (Vec::new(), BTreeSet::new());
        for (address, node) in deleted.chain(kept.map(|(address, node)| (*address, *node))) {
            let Some(record) = self.ledger.records.get(address) else { continue };
            let is_carried = self.goes(address) && self.carrier(address).is_some();
            for &gone in record.needs.iter().filter_map(|id| all.get(id)) {
                outlived.push(((node, gone), is_carried));
                for_parts.extend(is_carried.then_some((node, gone)));
            }
        }
        // A block of pools needs every cluster of a block. No order lets each cluster outlive the
        // others' pools, and trying would delete them one at a time.
        outlived.retain(|&((first, then), is_carried)| {
            !(is_carried && for_parts.contains(&(then, first)))
        });
        edges.extend(outlived.into_iter().map(|(edge, _)| edge));
        // One block removed and a like one added is a replacement in all but address.
        let created = self.decisions.iter().filter(|(_, d)| matches!(d, Decision::Create(_)));
        let created: Vec<_> = created.map(|(address, _)| self.wanted[address]).collect();
        for Deletion { address, node, .. } in &graph.deletions {
            let record = &self.ledger.records[*address];
            if !matches!(self.exits.get(*address), Some(Exit::Delete)) {
                continue;
            }
            let model = self.model(&record.kind);
            let create_first = model.marking() == Marking::Shareable
                || model.succession(&record.applied) == Succession::CreateFirst;
            for desired in created.iter().filter(|desired| desired.kind == record.kind) {
                let make = graph.makes[&desired.address];
                let named = model.references(&desired.declared.fields);
                let are_neighbours =
                    named.iter().any(|r| r.tie != Tie::Uses && record.needs.contains(&r.id));
                if create_first
                    && (are_neighbours || record.within.is_none() || desired.lasting_id().is_none())
                {
                    edges.push((make, *node));
                } else if are_neighbours {
                    edges.push((*node, make));
                }
            }
        }
        for (first, then) in edges {
            graph.prefer(first, then);
        }
    }

    /// An update that takes entries away, such as a subnetwork's ranges, waits for the deletion of
    /// what may use them. Otherwise nothing is vacated until what its successor needs is ready, so
    /// that a failure there leaves the old one in service.
    fn order_around_updates(&self, graph: &mut Graph) {
        let mut edges = Vec::new();
        for (address, decision) in &self.decisions {
            let Decision::Keep { comparison, .. } = decision else { continue };
            let record = &self.ledger.records[address];
            let schema = self.model(&record.kind).schema();
            let takes_away = |update: &Difference| {
                let Some(row) =
                    schema.row(&update.path).filter(|row| matches!(row.ty, Type::Blocks(..)))
                else {
                    return false;
                };
                let staying = row.entries(Some(&update.to));
                row.entries(update.from.as_ref()).iter().any(|entry| !staying.contains(entry))
            };
            if !comparison.updates.iter().any(takes_away) {
                continue;
            }
            let needs_it = |other: &&Record| other.needs.contains(&record.id);
            let users: Vec<_> =
                self.ledger.records.values().filter(needs_it).map(|user| &user.id).collect();
            for Deletion { address: going, id, node } in &graph.deletions {
                let container = self.ledger.records[*going].within.as_ref();
                if users.contains(id)
                    || container.is_some_and(|container| users.contains(&container))
                {
                    edges.push((*node, graph.makes[address]));
                }
            }
        }
        let (written, named) = (self.written_dependencies(), self.named_dependencies());
        for Deletion { address, node, .. } in &graph.deletions {
            if matches!(&graph.steps[*node], (vacated, Work::Vacate(_)) if vacated == *address) {
                let by_name =
                    named.iter().filter(|(user, _)| user == address).map(|(_, needed)| needed);
                let needs = written.get(address).into_iter().flatten().chain(by_name);
                edges.extend(
                    needs.filter_map(|needed| graph.makes.get(needed)).map(|&make| (make, *node)),
                );
            }
        }
        for (first, then) in edges {
            graph.prefer(first, then);
        }
    }
}
