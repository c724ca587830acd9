//! Evaluates `replace_triggered_by`.

use super::walk::{PlaceId, Walk};
use crate::diagnostic::Report;
use crate::expression::Scope;
use crate::graph::NodeId;
use crate::module::{Repetition, Resource, TriggerEntry};
use crate::syntax::StepKind;
use crate::{Address, Key, Trigger, TriggerTarget, Value};

/// An entry, with the block that it names and that block's instances.
pub struct Watched<'a> {
    entry: &'a TriggerEntry,
    block: &'a Resource,
    instances: Vec<Address>,
}

impl<'a> Walk<'a> {
    pub(super) fn watched<'r>(
        &mut self,
        id: NodeId,
        resource: &'r Resource,
        place: PlaceId,
    ) -> Vec<Watched<'r>>
    where
        'a: 'r,
    {
        let watched = resource.triggers.iter().filter_map(|entry| {
            let node = self.graph.node(id).reads[entry.reference];
            let block = self.graph.node(node).resource()?;
            let dependencies = self.demand(node, place).dependencies;
            // A block with no instances passes on its own dependencies instead.
            let module = &self.places[place.0].path;
            let instances = dependencies.iter().filter(|address| {
                (&address.name, &address.type_name, address.mode, &address.module)
                    == (&block.name, &block.type_name, block.mode, module)
            });
            _ = self.runtime.budget.spend(dependencies.len());
            Some(Watched { entry, block, instances: instances.cloned().collect() })
        });
        watched.collect()
    }
}

impl Watched<'_> {
    pub fn trigger(&self, scope: &mut Scope, report: &mut Report) -> Option<Trigger> {
        let (Watched { entry, block, instances }, steps) = (self, self.entry.steps());
        let value = scope.check(&entry.value, report)?;
        let mut text = format!("{}.{}", block.type_name, block.name);
        let mut picked = None;
        for (position, step) in steps.iter().enumerate() {
            text += &match &step.kind {
                StepKind::Attribute(name) => format!(".{name}"),
                StepKind::Splat { .. } => "[*]".into(),
                StepKind::Index(key) => {
                    let key = scope.check(key, report)?;
                    match block.repetition.as_ref().filter(|_| position == 0) {
                        Some(repetition) => {
                            picked =
                                Key::picked_by(&key, matches!(repetition, Repetition::Count(_)));
                            picked.as_ref().map_or_else(|| format!("[{key}]"), Key::to_string)
                        }
                        None => format!("[{key}]"),
                    }
                }
            };
        }
        let is_indexed = block.repetition.is_some()
            && matches!(steps, [only] if matches!(only.kind, StepKind::Index(_)));
        let target = match (picked, instances.first()) {
            _ if steps.is_empty() => {
                _ = scope.budget.spend(instances.len() / 8);
                TriggerTarget::Resources(instances.clone())
            }
            _ if !is_indexed => TriggerTarget::Attribute(value),
            (key @ Some(_), Some(any)) => {
                TriggerTarget::Resources(vec![Address { key, ..any.clone() }])
            }
            _ => TriggerTarget::Attribute(Value::unknown()),
        };
        Some(Trigger { text, span: entry.value.span.clone(), target })
    }
}
