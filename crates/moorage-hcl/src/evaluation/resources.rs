//! Resources, data sources and providers.

use std::sync::Arc;

use super::repetition::{self, Shape};
use super::triggers::Watched;
use super::values::check_conditions;
use super::walk::{Needs, Outcome, PlaceId, Walk};
use super::{Provider, content};
use crate::diagnostic::Report;
use crate::expression::Scope;
use crate::graph::{NodeId, ProviderLink, ROOT};
use crate::module::{ProviderBlock, Resource, Route};
use crate::{Address, Body, Diagnostic, Instance, ProviderUse, Value};

impl Walk<'_> {
    pub(super) fn provider(
        &mut self,
        id: NodeId,
        block: &ProviderBlock,
        place: PlaceId,
        needs: &Needs,
    ) -> Outcome {
        let owner = self.owner(place);
        let mut scope = Scope::new(self.runtime, &needs.values, &owner);
        let body = match self.host.leaves_provider(&block.name.name) {
            true => Body::default(),
            false => content::evaluate(&block.content, &mut scope, &mut self.report),
        };
        let provider = Provider {
            key: format!("{owner}{}", block.name).into(),
            name: block.name.name.as_str().into(),
            body: Arc::new(body),
            span: block.span.clone(),
        };
        self.providers.insert(id, provider);
        needs.outcome(Some(Value::null()))
    }

    pub(super) fn resource(
        &mut self,
        id: NodeId,
        resource: &Resource,
        link: &ProviderLink,
        place: PlaceId,
        mut needs: Needs,
    ) -> Outcome {
        let configured = link.block.map(|block| self.demand(block, place));
        for &import in self.graph.imports(id) {
            self.demand(import, place);
        }
        let watched = self.watched(id, resource, place);
        let provider = ProviderUse {
            key: link.key.clone(),
            name: link.name.clone(),
            body: link.block.and_then(|block| Some(self.providers.get(&block)?.body.clone())),
        };
        let owner = self.owner(place);
        let mut scope = Scope::new(self.runtime, &needs.values, &owner);
        let is_left = self.host.leaves(resource.mode, &resource.type_name);
        let report = if is_left { &mut Report::default() } else { &mut self.report };
        let (shape, mut members) =
            repetition::members(resource.repetition.as_ref(), needs.failed, &mut scope, report);
        if let Some((_, key)) =
            self.only.as_ref().filter(|(only, _)| *only == id && shape != Shape::Unknown)
        {
            members.retain(|member| member.key == *key);
        }

        let around = &self.places[place.0];
        let inherited =
            configured.iter().map(|outcome| &outcome.dependencies).chain([&around.dependencies]);
        needs.dependencies = self.union(inherited.chain([&needs.dependencies]));
        let mut instance = Instance {
            address: Address {
                module: around.path.clone(),
                mode: resource.mode,
                type_name: resource.type_name.clone(),
                name: resource.name.clone(),
                key: None,
            },
            span: resource.span.clone(),
            body: Body::default(),
            provider,
            lifecycle: resource.lifecycle.clone(),
            depends_on: needs.dependencies.clone(),
            explicit_depends_on: self.union([&around.explicit, &needs.explicit]),
            placeholder: around.placeholder || shape == Shape::Unknown,
            import: None,
            triggers: Vec::new(),
            has_creation_provisioners: !resource.creation_provisioners.is_empty(),
            in_check: resource.check.is_some(),
        };

        let (mut addresses, mut values) = (Vec::new(), Vec::new());
        for member in members {
            if !self.admit_instance(id) {
                return needs.outcome(None);
            }
            instance.address.key = member.key.clone();
            instance.import = self.imports.claim(id, &instance);
            self.check_not_moved(&instance);
            let outer = instance.in_check.then(|| std::mem::take(&mut self.report));
            let value = if is_left {
                self.host.instance(&instance).unwrap_or_else(|_| Value::unknown())
            } else {
                self.instance(resource, &mut instance, member.binding, &needs.values, &watched)
            };
            if let Some(outer) = outer {
                let within_check = std::mem::replace(&mut self.report, outer);
                self.report.tolerate(within_check);
            }
            values.push((member.key, value));
            addresses.push(instance.address.clone());
        }
        if !addresses.is_empty() {
            needs.dependencies = addresses.into();
        }
        needs.outcome(Some(shape.gather(values)))
    }

    fn check_not_moved(&mut self, instance: &Instance) {
        let route = Route::of(&instance.address);
        if let Some((statement, _)) =
            self.graph.next_move(ROOT, &route).filter(|_| !instance.placeholder)
        {
            self.report.push(statement.still_declared(&route, &instance.span));
        }
    }

    fn instance(
        &mut self,
        resource: &Resource,
        instance: &mut Instance,
        binding: Option<Value>,
        references: &[Value],
        watched: &[Watched],
    ) -> Value {
        let address = instance.address.clone();
        let mut scope = Scope::new(self.runtime, references, &address);
        scope.bound.extend(binding);
        let subject = format_args!("precondition of {address} failed");
        check_conditions(&resource.preconditions, &subject, &mut scope, &mut self.report);
        instance.body = content::evaluate(&resource.content, &mut scope, &mut self.report);
        instance.triggers = watched
            .iter()
            .filter_map(|watched| watched.trigger(&mut scope, &mut self.report))
            .collect();
        if self.runtime.budget.is_spent() {
            return Value::unknown();
        }
        let value = match self.host.instance(instance) {
            Ok(_) if instance.placeholder => Value::unknown(),
            Ok(value) => value,
            Err(diagnostics) => {
                for diagnostic in diagnostics {
                    let span = diagnostic.span.clone().or_else(|| Some(resource.span.clone()));
                    self.report.push(Diagnostic { span, ..diagnostic });
                }
                Value::unknown()
            }
        };
        scope.bound.push(value.clone());
        let subject = format_args!("postcondition of {address} failed");
        check_conditions(&resource.postconditions, &subject, &mut scope, &mut self.report);
        value
    }
}
