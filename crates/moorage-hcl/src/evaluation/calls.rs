//! Module calls: their instances and their outputs.

use std::rc::Rc;

use super::repetition::{self, Shape};
use super::walk::{Needs, Outcome, Place, PlaceId, Walk};
use crate::expression::Scope;
use crate::graph::{NodeId, NodeKind, SiteId};
use crate::module::Call;
use crate::{Key, ModuleStep, Value};

/// The instances of one module call.
pub struct Expanded {
    pub shape: Shape,
    pub places: Vec<(Option<Key>, PlaceId)>,
}

impl Walk<'_> {
    pub(super) fn expand(
        &mut self,
        id: NodeId,
        call: &Call,
        child: SiteId,
        parent: PlaceId,
        needs: &Needs,
    ) -> Outcome {
        let (owner, errors) = (self.owner(parent), self.report.errors());
        let mut scope = Scope::new(self.runtime, &needs.values, &owner);
        let (shape, members) = repetition::members(
            call.repetition.as_ref(),
            needs.failed,
            &mut scope,
            &mut self.report,
        );
        let around = &self.places[parent.0];
        let dependencies = self.union([&around.dependencies, &needs.dependencies]);
        let explicit = self.union([&around.explicit, &needs.explicit]);
        let placeholder = around.placeholder || shape == Shape::Unknown;
        let path = around.path.clone();

        let mut places = Vec::new();
        for member in members {
            if !self.admit_instance(id) {
                return needs.outcome(None);
            }
            let step = ModuleStep { name: call.name.clone(), key: member.key.clone() };
            places.push((member.key, PlaceId(self.places.len())));
            self.places.push(Place {
                site: child,
                parent: Some(parent),
                path: path.iter().cloned().chain([step]).collect(),
                binding: member.binding,
                dependencies: dependencies.clone(),
                explicit: explicit.clone(),
                placeholder,
                failed: placeholder && (needs.failed || self.report.errors() > errors),
            });
        }
        self.expansions.insert((id, parent), Rc::new(Expanded { shape, places }));
        needs.outcome(Some(Value::null()))
    }

    /// `None` if the evaluation was halted.
    pub(super) fn expanded(&mut self, expansion: NodeId, place: PlaceId) -> Option<Rc<Expanded>> {
        self.demand(expansion, place);
        self.expansions.get(&(expansion, place)).cloned()
    }

    pub(super) fn results(
        &mut self,
        expansion: NodeId,
        outputs: &[(String, NodeId)],
        place: PlaceId,
    ) -> Outcome {
        let mut parts = vec![self.demand(expansion, place)];
        let Some(expanded) = self.expanded(expansion, place) else {
            return self.merged(&parts, Value::unknown());
        };
        let mut instances = Vec::new();
        for (key, inner) in &expanded.places {
            if self.runtime.budget.spend(outputs.len()).is_err() {
                break;
            }
            let attributes = outputs.iter().map(|(name, output)| {
                let outcome = self.demand(*output, *inner);
                let value = outcome.value.clone();
                parts.push(outcome);
                (name, value)
            });
            instances.push((key.clone(), Value::object(attributes)));
        }
        self.merged(&parts, expanded.shape.gather(instances))
    }

    pub(super) fn complete(&mut self, expansion: NodeId, child: SiteId, place: PlaceId) -> Outcome {
        let mut parts = vec![self.demand(expansion, place)];
        for (_, inner) in
            self.expanded(expansion, place).iter().flat_map(|expanded| &expanded.places)
        {
            if self.runtime.budget.is_spent() {
                break;
            }
            for &member in &self.graph.site(child).members {
                let outcome = self.demand(member, *inner);
                let node = self.graph.node(member);
                if matches!(node.kind, NodeKind::Completion { .. })
                    || node.resource().is_some_and(|resource| resource.check.is_none())
                {
                    parts.push(outcome);
                }
            }
        }
        self.merged(&parts, Value::null())
    }

    fn merged(&self, parts: &[Outcome], value: Value) -> Outcome {
        let dependencies = self.union(parts.iter().map(|part| &part.dependencies));
        Outcome { value, dependencies, failed: parts.iter().any(|part| part.failed) }
    }
}
