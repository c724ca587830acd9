//! Evaluates the provisioners of one instance.

use super::walk::Walk;
use super::{Provisioner, content, repetition};
use crate::expression::Scope;
use crate::graph::NodeKind;
use crate::module::ProvisionerBlock;
use crate::value::{Type, convert};
use crate::{Address, Attribute, Diagnostic, Key, Value, View};

impl Walk<'_> {
    pub(super) fn creation_provisioners(
        &mut self,
        address: &Address,
        own: &Value,
    ) -> Vec<Provisioner> {
        let found = self.locate(address).and_then(|(id, place)| {
            let resource = self.graph.node(id).resource()?;
            let needs = self.needs(id, place);
            let mut scope = Scope::new(self.runtime, &needs.values, address);
            let repetition = resource.repetition.as_ref();
            let (_, members) =
                repetition::members(repetition, needs.failed, &mut scope, &mut self.report);
            scope
                .bound
                .extend(members.into_iter().find(|member| member.key == address.key)?.binding);
            scope.bound.push(own.clone());
            Some(self.provisioners(&resource.creation_provisioners, &mut scope))
        });
        if found.is_none() {
            self.report.push(Diagnostic::error(format!("`{address}` is not declared")));
        }
        found.unwrap_or_default()
    }

    pub(super) fn destroy_provisioners(
        &mut self,
        address: &Address,
        own: &Value,
    ) -> Vec<Provisioner> {
        let Some((site, found)) = self.graph.destroy_provisioners(address) else {
            return Vec::new();
        };
        let references = found.references.iter().map(|reference| {
            match &self.graph.node(self.graph.site(site).names[&reference.target]).kind {
                NodeKind::Constant(path) => path.clone(),
                _ => self.workspace.clone(),
            }
        });
        let references: Vec<_> = references.collect();
        let (index, key) = match &address.key {
            Some(Key::Index(index)) => (Some(("index", Value::number(*index))), None),
            Some(Key::Name(name)) => (None, Some(("key", Value::string(name)))),
            None => (None, None),
        };
        let mut scope = Scope::new(self.runtime, &references, address);
        scope.bound.extend([Value::object(index), Value::object(key), own.clone()]);
        self.provisioners(&found.blocks, &mut scope)
    }

    fn provisioners(&mut self, blocks: &[ProvisionerBlock], scope: &mut Scope) -> Vec<Provisioner> {
        let mut provisioners = Vec::new();
        for ProvisionerBlock { span, continue_on_failure, content } in blocks {
            let errors = self.report.errors();
            let mut body = content::evaluate(content, scope, &mut self.report);
            if let Err(exceeded) = scope.budget.spend(0)
                && self.report.errors() == errors
            {
                self.report.push(Diagnostic::error(exceeded.0).at(span));
            }
            for attribute in &mut body.attributes {
                attribute.value =
                    self.report.accept(argument(attribute)).unwrap_or_else(Value::unknown);
            }
            body.attributes.retain(|attribute| !attribute.value.is_null());
            provisioners.push(Provisioner {
                body,
                span: span.clone(),
                continue_on_failure: *continue_on_failure,
            });
        }
        provisioners
    }
}

fn argument(Attribute { name, value, span }: &Attribute) -> Result<Value, Diagnostic> {
    let invalid = |cause: &str| Diagnostic::error(format!("invalid `{name}`: {cause}")).at(span);
    let to = match name.as_str() {
        "interpreter" => Type::list(Type::String),
        "environment" => Type::map(Type::String),
        "quiet" => Type::Bool,
        _ => Type::String,
    };
    let value = convert(value, &to).map_err(|cause| invalid(&cause))?;
    let present = match value.view() {
        View::Null | View::String("") if name == "command" => {
            return Err(invalid("it must not be null or empty"));
        }
        View::List(items) => Value::list_of(
            Type::String,
            items.iter().filter(|item| !item.is_null()).cloned().collect(),
        ),
        View::Map(entries) => {
            let mut entries = entries.clone();
            entries.retain(|_, item| !item.is_null());
            Value::map_of(Type::String, entries)
        }
        _ => return Ok(value),
    };
    Ok(present.marked(value.is_sensitive()))
}
